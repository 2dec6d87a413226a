// Visits every task. Neighbouring threads take neighbouring ones, so their reads coalesce.
@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    begin(thread);
    let tasks = visit_count();
    let chunk = chunk_length(tasks, group_count(), 256u);
    let start = min(group.x * chunk + thread, tasks);
    let stop = min((group.x + 1u) * chunk, tasks);
    // A compiler can unroll a counted loop, and so keep several reads in flight.
    let turns = (stop + 255u - start) / 256u;
    for (var turn = 0u; turn < turns; turn++) {
        visit(start + 256u * turn);
    }
    end(group.x, thread);
}
