// Visits every position of a domain. Neighbouring threads take neighbouring positions, so their reads coalesce.
@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    begin(thread);
    let elements = visit_count();
    let chunk = chunk_length(elements, group_count(), 256u);
    let stop = min((group.x + 1u) * chunk, elements);
    for (var position = group.x * chunk + thread; position < stop; position += 256u) {
        visit(position);
    }
    end(group.x, thread);
}
