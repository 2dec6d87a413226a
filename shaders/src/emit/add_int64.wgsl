// Adds to a 64-bit integer with 32-bit atomics: whoever wraps the low word carries into the high one.
fn ADD(slot: u32, weight: vec2<u32>) {
    let before = atomicAdd(&ARRAY[2u * slot], weight.x);
    let high = weight.y + u32(before + weight.x < before);
    if high != 0u {
        atomicAdd(&ARRAY[2u * slot + 1u], high);
    }
}
