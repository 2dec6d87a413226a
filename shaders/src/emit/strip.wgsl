// The lane whose list holds an item of a strip. Each lane gives the number of items up to the end of its own list.
fn owner_of(item: u32, end_of_own: u32) -> u32 {
    var owner = 0u;
    for (var stride = lanes / 2u; stride > 0u; stride /= 2u) {
        owner += select(0u, stride, subgroupShuffle(end_of_own, owner + stride - 1u) <= item);
    }
    return owner;
}
