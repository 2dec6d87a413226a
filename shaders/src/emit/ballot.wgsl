// A ballot has a bit for each of up to 64 lanes, in two words. These two take one that is not empty.
fn last_lane(ballot: vec2<u32>) -> u32 {
    return select(firstLeadingBit(ballot.x), 32u + firstLeadingBit(ballot.y), ballot.y != 0u);
}

fn without_last_lane(ballot: vec2<u32>) -> vec2<u32> {
    let bit = 1u << (last_lane(ballot) % 32u);
    return ballot ^ select(vec2(bit, 0u), vec2(0u, bit), ballot.y != 0u);
}
