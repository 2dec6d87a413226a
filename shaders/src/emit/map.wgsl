// Visits every task. Neighbouring threads take neighbouring ones, so their reads coalesce.
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    begin(thread);
    let tasks = visit_count();
    let chunk = chunk_length(tasks, group_count(), THREADS);
    let start = min(group.x * chunk + thread, tasks);
    let stop = min((group.x + 1u) * chunk, tasks);
    // A compiler can unroll a counted loop, and so keep several reads in flight.
    let turns = (stop + THREADS - 1u - start) / THREADS;
    for (var turn = 0u; turn < turns; turn++) {
        visit(start + THREADS * turn);
    }
    end(group.x, thread);
}
