// Turns counts into offsets, in 64 bits. The kernel that stored the counts also summed each workgroup's chunk.
//
// A team is a subgroup, or one thread where there are none. It takes RUN consecutive counts for each of its lanes.

struct Sums {
    before: vec2<u32>,
    whole: vec2<u32>,
}

fn plus(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x));
}

fn scan_chunk(group: u32, thread: u32, team: u32) {
    var earlier = vec2(0u);
    var every = vec2(0u);
    for (var chunk = thread; chunk < group_count(); chunk += THREADS) {
        let sum = chunk_sum(chunk);
        earlier = plus(earlier, select(vec2(0u), sum, chunk < group));
        every = plus(every, sum);
    }
    var base = across_teams(team, earlier).whole;
    let total = across_teams(team, every).whole;
    if (group == 0u) & (thread == 0u) {
        publish(total);
    }

    let elements = made_uniform(thread, element_count());
    let chunk_start = min(group << chunk_shift(), elements);
    let chunk_stop = min(chunk_start + (1u << chunk_shift()), elements);
    for (var tile = chunk_start; tile < chunk_stop; tile += THREADS * RUN) {
        let start = min(tile + team * lanes * RUN, chunk_stop);
        let stop = min(start + lanes * RUN, chunk_stop);
        var own = vec2(0u);
        for (var position = start + lane; position < stop; position += lanes) {
            own = plus(own, vec2(count_at(position), 0u));
        }
        let sums = across_teams(team, own);
        var offset = plus(base, sums.before);
        for (var first = start; first < stop; first += lanes) {
            var count = 0u;
            if first + lane < stop {
                count = count_at(first + lane);
            }
            offset = plus(offset, through_lane(count));
            if first + lane < stop {
                set_stop(first + lane, offset, total);
            }
            offset = of_last_lane(offset);
        }
        base = plus(base, sums.whole);
    }
}
