// The slot of a float32: the number of edges that do not exceed it. Comparing bits is exact on every device.
fn BIN(x: f32) -> i32 {
    let magnitude = bitcast<i32>(x) & 0x7fffffff;
    let key = select(magnitude, -magnitude, (bitcast<i32>(x) < 0) & (magnitude <= 0x7f800000));
    // Rounding seldom makes the guess wrong.
    var low = min(u32(max((x - LOW) * SCALE + 1.0, 0.0)), COUNT + 1u);
    if (key < EDGE(low)) | (key >= EDGE(low + 1u)) {
        low = 0u;
        var high = COUNT + 2u;
        while high - low > 1u {
            let middle = low + (high - low) / 2u;
            if EDGE(middle) <= key {
                low = middle;
            } else {
                high = middle;
            }
        }
    }
    return i32(low);
}
