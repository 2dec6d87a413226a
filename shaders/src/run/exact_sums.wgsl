// Rounds each exact sum to the nearest float64.

struct Arguments { slots: u32, groups: u32 }
var<immediate> arguments: Arguments;
@group(0) @binding(0) var<storage, read> sums: array<u32>;
@group(0) @binding(1) var<storage, read_write> floats: array<vec2<u32>>;

fn rounded(slot: u32) -> vec2<u32> {
    let infinities = sums[DIGITS * arguments.slots + slot];
    if infinities != 0u {
        return with_sign_f64(nan_or_infinity_f64(infinities == 3u), u32(infinities == 2u) << 31u);
    }
    let fill = 0u - (sums[(DIGITS - 1u) * arguments.slots + slot] >> 31u);
    var carry = fill & 1u;
    // The last three digits of the magnitude, after one that is set if any before them was.
    var recent = vec4(0u);
    var leading = vec4(0u);
    var place = 0;
    for (var word = 0u; word < DIGITS; word++) {
        let digit = (sums[word * arguments.slots + slot] ^ fill) + carry;
        carry &= u32(digit == 0u);
        recent = vec4(recent.x | recent.y, recent.z, recent.w, digit);
        if digit != 0u {
            leading = recent;
            place = i32(word);
        }
    }
    let zeros = countLeadingZeros(leading.w | 1u);
    var significand = (leading.zw << vec2(zeros)) | ((leading.yz >> vec2(1u)) >> vec2(31u - zeros));
    significand.x |= u32((leading.x | (leading.y << zeros)) != 0u);
    return with_sign_f64(nearest_f64(significand, 32 * (place - 1) - i32(zeros) - 1074), fill);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    for (var slot = group.x * THREADS + thread; slot < arguments.slots; slot += arguments.groups * THREADS) {
        floats[slot] = rounded(slot);
    }
}
