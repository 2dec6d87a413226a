// The teams of offsets.wgsl as subgroups.

var<private> lane: u32;
var<private> lanes: u32;

var<workgroup> team_sums: array<vec2<u32>, THREADS / 4u>;

// Sums the values of the lanes up to this one. Their halves are summed apart, so that no carry is lost.
fn through_lane(own: u32) -> vec2<u32> {
    let low = subgroupInclusiveAdd(own & 0xffffu);
    let high = subgroupInclusiveAdd(own >> 16u);
    return plus(vec2(low, 0u), vec2(high << 16u, high >> 16u));
}

fn of_last_lane(own: vec2<u32>) -> vec2<u32> {
    return vec2(subgroupShuffle(own.x, lanes - 1u), subgroupShuffle(own.y, lanes - 1u));
}

// Sums the values of all lanes: of the subgroups before this one, and of every subgroup.
fn across_teams(team: u32, own: vec2<u32>) -> Sums {
    let sum = through_lane(own.x) + vec2(0u, subgroupInclusiveAdd(own.y));
    // The barrier before the write lets every thread finish reading the last call's sums.
    workgroupBarrier();
    if lane == lanes - 1u {
        team_sums[team] = sum;
    }
    workgroupBarrier();
    var sums = Sums(vec2(0u), vec2(0u));
    for (var other = 0u; other < THREADS / lanes; other++) {
        sums.before = select(sums.before, sums.whole, other == team);
        sums.whole = plus(sums.whole, team_sums[other]);
    }
    return sums;
}

@compute @workgroup_size(THREADS)
fn main(
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) thread: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) size: u32,
    @builtin(subgroup_invocation_id) place: u32,
) {
    lane = place;
    lanes = size;
    scan_chunk(group.x, thread, subgroup);
}
