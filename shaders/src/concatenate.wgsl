// Copies bytes to a place that is not a multiple of four. Each thread writes whole words.

struct Arguments {
    // In the source, the first byte to copy.
    source_start: u32,
    // In the destination, the bytes to fill.
    start: u32,
    stop: u32,
    groups: u32,
}

var<immediate> arguments: Arguments;
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let first = arguments.start / 4u + group.x * THREADS + thread;
    for (var word = first; word * 4u < arguments.stop; word += arguments.groups * THREADS) {
        // The first word keeps the bytes of the part before.
        var bits = destination[word];
        for (var byte = max(word * 4u, arguments.start); byte < min(word * 4u + 4u, arguments.stop); byte++) {
            let at = byte - arguments.start + arguments.source_start;
            let value = (source[at / 4u] >> (at % 4u * 8u)) & 0xffu;
            bits = (bits & ~(0xffu << (byte % 4u * 8u))) | (value << (byte % 4u * 8u));
        }
        destination[word] = bits;
    }
}
