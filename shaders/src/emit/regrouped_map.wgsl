fn visit_sorted(positions: u32, thread: u32) {
    for (var place = thread; place < positions; place += THREADS) {
        visit_position(sorted[place]);
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    visit_regrouped(group.x, thread);
}
