// The teams of offsets.wgsl as single threads.

const lane = 0u;
const lanes = 1u;

var<workgroup> running: array<vec2<u32>, THREADS>;

fn through_lane(own: u32) -> vec2<u32> { return vec2(own, 0u); }
fn of_last_lane(own: vec2<u32>) -> vec2<u32> { return own; }

// Sums the values of the threads before this one, and of all.
fn across_teams(thread: u32, own: vec2<u32>) -> Sums {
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
    scan_chunk(group.x, thread, thread);
}
