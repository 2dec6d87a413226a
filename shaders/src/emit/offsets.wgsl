// Turns counts into offsets, in 64 bits. The kernel that stored the counts also summed each workgroup's chunk.

struct Sums {
    before: vec2<u32>,
    whole: vec2<u32>,
}

var<workgroup> running: array<vec2<u32>, THREADS>;

fn plus(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x + b.x, a.y + b.y + u32(a.x + b.x < a.x));
}

// Sums the values of the threads before this one, and of all.
fn across_threads(thread: u32, own: vec2<u32>) -> Sums {
    var before = vec2(0u);
    for (var stride = 1u; stride <= THREADS; stride *= 2u) {
        // The barrier before the write lets every thread finish reading the last step.
        workgroupBarrier();
        running[thread] = plus(before, own);
        workgroupBarrier();
        if thread >= stride {
            before = plus(before, running[thread - stride]);
        }
    }
    return Sums(before, running[THREADS - 1u]);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    var earlier = vec2(0u);
    var every = vec2(0u);
    for (var chunk = thread; chunk < group_count(); chunk += THREADS) {
        let sum = chunk_sum(chunk);
        earlier = plus(earlier, select(vec2(0u), sum, chunk < group.x));
        every = plus(every, sum);
    }
    var base = across_threads(thread, earlier).whole;
    let total = across_threads(thread, every).whole;
    if (group.x == 0u) & (thread == 0u) {
        publish(total);
    }

    let elements = made_uniform(thread, element_count());
    let chunk_start = min(group.x << chunk_shift(), elements);
    let chunk_stop = min(chunk_start + (1u << chunk_shift()), elements);
    for (var tile = chunk_start; tile < chunk_stop; tile += THREADS * RUN) {
        let start = min(tile + thread * RUN, chunk_stop);
        let stop = min(start + RUN, chunk_stop);
        var own = vec2(0u);
        for (var position = start; position < stop; position++) {
            own = plus(own, vec2(count_at(position), 0u));
        }
        let sums = across_threads(thread, own);
        var offset = plus(base, sums.before);
        for (var position = start; position < stop; position++) {
            offset = plus(offset, vec2(count_at(position), 0u));
            set_stop(position, offset, total);
        }
        base = plus(base, sums.whole);
    }
}
