// The lane whose list holds an item of a strip, and the list's first item. Each lane gives where its own list starts
// and ends in the strip.
fn list_of(item: u32, start_of_own: u32, end_of_own: u32) -> vec2<u32> {
    var owner = 0u;
    for (var stride = lanes / 2u; stride > 0u; stride /= 2u) {
        owner += select(0u, stride, subgroupShuffle(end_of_own, owner + stride - 1u) <= item);
    }
    return vec2(owner, subgroupShuffle(start_of_own, owner));
}
