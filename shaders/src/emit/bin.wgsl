// The slot of a float32. Arithmetic gives it unless rounding could have moved the value across an edge. It is then the
// number of edges that do not exceed the value, by their bits, which is exact on every device.
fn BIN(x: f32) -> i32 {
    let magnitude = bitcast<i32>(x) & 0x7fffffff;
    // Each slot has a whole number at its middle.
    let estimate = clamp((x - LOW) * SCALE + 0.5, 0.0, f32(COUNT + 1u));
    let nearest = round(estimate);
    var low = u32(nearest);
    if !(abs(estimate - nearest) < CERTAIN) | (magnitude >= 0x7f800000) {
        let key = select(magnitude, -magnitude, (bitcast<i32>(x) < 0) & (magnitude <= 0x7f800000));
        // Even so, the estimate is seldom more than one slot off.
        var high = min(low, COUNT) + 2u;
        low = max(high, 3u) - 3u;
        if (key < EDGE(low)) | (key >= EDGE(high)) {
            low = 0u;
            high = COUNT + 2u;
        }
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
