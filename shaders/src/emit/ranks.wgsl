// A ranked filter is a bit for each position, and for each word of bits the number of survivors before it.
fn survives(bits: u32, position: u32) -> bool {
    return ((scratch[bits + position / 32u] >> (position % 32u)) & 1u) != 0u;
}

fn survivors_before(ranks: u32, bits: u32, position: u32) -> u32 {
    let earlier = scratch[bits + position / 32u] & ((1u << (position % 32u)) - 1u);
    return scratch[ranks + position / 32u] + countOneBits(earlier);
}
