// Visits every position with all the lanes of a subgroup in step, so that they can share the work of each other's lists.
//
// A subgroup takes consecutive positions, a few in each turn. A lane that is left without one goes along at the turn's
// first position, and is not active: it stores nothing and has empty lists, but helps with those of the others.

// The compiler chooses the size of a subgroup, which is a power of two from 4 to 64.
var<private> lane: u32;
var<private> lanes: u32;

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
    begin(thread);
    let positions = position_count();
    let turn = min(lanes, positions_per_turn());
    let chunk = chunk_length(positions, group_count() * subgroups, turn);
    let start = min((group.x * subgroups + subgroup) * chunk, positions);
    let stop = min(start + chunk, positions);
    for (var first = start; first < stop; first += turn) {
        let is_active = lane < min(turn, stop - first);
        visit_position(first + select(0u, lane, is_active), is_active);
    }
    end(group.x, thread);
}
