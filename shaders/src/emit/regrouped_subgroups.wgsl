// As in `subgroups.wgsl`, the lanes of a subgroup stay in step, and one that is left without a position is not active.

var<private> lane: u32;
var<private> lanes: u32;
// The number of this subgroup, and how many the workgroup has.
var<private> seat: vec2<u32>;

fn visit_sorted(positions: u32, thread: u32) {
    let turn = min(lanes, positions_per_turn());
    for (var first = seat.x * turn; first < positions; first += seat.y * turn) {
        let is_active = lane < min(turn, positions - first);
        visit_position(sorted[first + select(0u, lane, is_active)], is_active);
    }
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(num_subgroups) subgroups: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) place: u32,
) {
    lane = place;
    lanes = size;
    seat = vec2(subgroup, subgroups);
    visit_regrouped(group.x, thread);
}
