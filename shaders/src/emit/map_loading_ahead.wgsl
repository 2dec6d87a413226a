// Visits every position of a kernel that does little but wait for memory. Each thread loads the inputs of several
// positions before it stores anything, which a compiler cannot arrange unless it knows that no store changes an input.
const IN_FLIGHT = 4u;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    begin(thread);
    let positions = position_count();
    let chunk = chunk_length(positions, group_count(), THREADS);
    let stop = min((group.x + 1u) * chunk, positions);
    for (var first = group.x * chunk + thread; first < stop; first += IN_FLIGHT * THREADS) {
        var inputs: array<Inputs, IN_FLIGHT>;
        for (var turn = 0u; turn < IN_FLIGHT; turn++) {
            // A load is clamped, since a branch around it would keep it from starting early.
            inputs[turn] = load_inputs(min(first + turn * THREADS, stop - 1u));
        }
        for (var turn = 0u; turn < IN_FLIGHT; turn++) {
            if first + turn * THREADS < stop {
                visit_position(first + turn * THREADS, inputs[turn]);
            }
        }
    }
    end(group.x, thread);
}
