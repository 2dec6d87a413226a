// float64 for devices that lack it, as its low word `x` and high word `y`.
//
// Sums, products, quotients, roots and casts are rounded as IEEE 754 says, with subnormal numbers. The rest of the
// library is rewritten in terms of these, by `software.rs`. Nothing here branches, so the threads of a subgroup stay
// together.

fn opaque_T(x: T) -> T { return x; }
fn abs_T(x: T) -> T { return vec2(x.x, x.y & 0x7fffffffu); }
fn negate_if_T(negate: bool, x: T) -> T { return vec2(x.x, x.y ^ (u32(negate) << 31u)); }
fn has_sign_T(x: T) -> bool { return x.y >= 0x80000000u; }
fn is_finite_T(x: T) -> bool { return (x.y & 0x7ff00000u) != 0x7ff00000u; }
fn is_nan_T(x: T) -> bool { return ((x.y & 0x7fffffffu) | u32(x.x != 0u)) > 0x7ff00000u; }
fn is_nonzero_T(x: T) -> bool { return (x.x | (x.y << 1u)) != 0u; }
fn either_nan_T(x: T, y: T) -> bool { return is_nan_T(x) | is_nan_T(y); }
fn exponent_T(x: T) -> i32 { return max(i32((x.y >> 20u) & 0x7ffu), 1) - 1023; }
fn significand_T(x: T) -> T { return vec2(x.x, (x.y & 0xfffffu) | min(x.y & 0x7ff00000u, 0x100000u)); }

// A magnitude, with the sign that is in the highest bit of a word.
fn with_sign_T(size: T, word: u32) -> T { return vec2(size.x, size.y | (word & 0x80000000u)); }
fn nan_or_infinity_T(is_nan: bool) -> T { return vec2(0u, select(0x7ff00000u, 0x7ff80000u, is_nan)); }

// By 1 to 31 bits.
fn short_shl_T(x: T, count: u32) -> T { return vec2(x.x << count, (x.y << count) | (x.x >> (32u - count))); }

// Shifts right, and sets the last bit, the sticky bit, if any that was dropped is set. That is all that rounding needs.
fn sticky_shr_T(x: T, count: u32) -> T {
    let words = select(vec3(0u, x), vec3(x, 0u), count >= 32u);
    let shift = min(count, 63u) & 31u;
    let crossing = (words.yz << vec2(1u)) << vec2(31u - shift);
    return vec2((words.y >> shift) | crossing.y | u32((words.x | crossing.x) != 0u), words.z >> shift);
}

// Rounds a significand whose unit is bit 63 to the nearest, and halves to even. `field` is one less than the biased
// exponent: the unit bit, which a subnormal number lacks, adds to it, and so does a carry out of the rounding.
fn pack_T(significand: T, field: i32) -> T {
    let kept = vec2((significand.x >> 11u) | (significand.y << 21u), significand.y >> 11u);
    let rounds_up = (significand.x & 0x7ffu) + (kept.x & 1u) > 0x400u;
    return select(add_u64(kept, vec2(u32(rounds_up), u32(field) << 20u)), nan_or_infinity_T(false), field >= 2046);
}

// The float nearest to m 2^n. If the last bit of `m` is sticky, `m` has at least 55 bits.
fn nearest_T(m: T, n: i32) -> T {
    let zeros = 64u - bit_length_u64(m);
    let field = select(0, n + 1085 - i32(zeros), zeros < 64u);
    return pack_T(sticky_shr_T(shl_u64(m, vec2(zeros, 0u)), u32(max(-field, 0))), max(field, 0));
}

// The `m` of 53 bits, or 0, and then the `n` for which |x| = m 2^n.
fn unpack_T(x: T) -> vec3<u32> {
    let significand = significand_T(x);
    let shift = 53u - bit_length_u64(significand);
    return vec3(shl_u64(significand, vec2(shift, 0u)), bitcast<u32>(exponent_T(x) - 52) - shift);
}

fn add_T(x: T, y: T) -> T {
    let is_swapped = lt_u64(vec2(x.x, x.y << 1u), vec2(y.x, y.y << 1u));
    let large = select(x, y, is_swapped);
    let small = select(y, x, is_swapped);
    let subtracts = has_sign_T(x ^ y);

    // Ten bits below the significands guard the rounding, and one above them takes a carry.
    let exponent = exponent_T(large);
    let a = short_shl_T(significand_T(large), 10u);
    let b = sticky_shr_T(short_shl_T(significand_T(small), 10u), u32(exponent - exponent_T(small)));
    let sum = add_u64(a, select(b, ~b + vec2(1u, u32(b.x == 0u)), subtracts));
    let shift = min(64 - i32(bit_length_u64(sum)), exponent + 1023);
    let size = pack_T(shl_u64(sum, vec2(u32(shift), 0u)), exponent + 1023 - shift);

    let finite = select(with_sign_T(T(), x.y & y.y), with_sign_T(size, large.y), is_nonzero_u64(sum));
    let infinite = with_sign_T(nan_or_infinity_T(is_nan_T(large) | (subtracts & !is_finite_T(small))), large.y);
    return select(infinite, finite, is_finite_T(large));
}

fn sub_T(x: T, y: T) -> T { return add_T(x, negate_if_T(true, y)); }

fn wide_product_T(x: u32, y: u32) -> T { return vec2(x * y, mul_high_f32(x, y)); }

// The 106 bits of a product of significands, lowest word first.
fn full_product_T(a: T, b: T) -> vec4<u32> {
    let low = wide_product_T(a.x, b.x);
    let middle = add_u64(add_u64(wide_product_T(a.x, b.y), wide_product_T(a.y, b.x)), vec2(low.y, 0u));
    return vec4(low.x, middle.x, add_u64(wide_product_T(a.y, b.y), vec2(middle.y, 0u)));
}

fn mul_T(x: T, y: T) -> T {
    let a = unpack_T(x);
    let b = unpack_T(y);
    let product = full_product_T(a.xy, b.xy);
    let sticky = vec2(u32((product.x | (product.y << 22u)) != 0u), 0u);
    let size = nearest_T((product.yz >> vec2(10u)) | (product.zw << vec2(22u)) | sticky, bitcast<i32>(a.z + b.z) + 42);
    let infinite = nan_or_infinity_T(either_nan_T(x, y) | !is_nonzero_T(x) | !is_nonzero_T(y));
    return with_sign_T(select(infinite, size, is_finite_T(x) & is_finite_T(y)), x.y ^ y.y);
}

// Of finite numbers. Cutting the integer product in two takes a tenth of the code of Dekker's method.
fn exact_product_T(x: T, y: T) -> array<T, 2> {
    let a = unpack_T(x);
    let b = unpack_T(y);
    let product = full_product_T(a.xy, b.xy);
    let high = nearest_T((product.yz >> vec2(21u)) | (product.zw << vec2(11u)), bitcast<i32>(a.z + b.z) + 53);
    let low = nearest_T(vec2(product.x, product.y & 0x1fffffu), bitcast<i32>(a.z + b.z));
    return array(with_sign_T(high, x.y ^ y.y), with_sign_T(low, x.y ^ y.y));
}

// Quotients and roots are found digit by digit, with an exact remainder. float32 guesses each digit, and this factor,
// far outside any device's error, makes the guess low. The next digit, or a last comparison, makes up for it.
const LOW_GUESS_T = 1.0f - 0x1p-18f;

fn roughly_T(whole: T) -> f32 { return f32(whole.y) * 0x1p32f + f32(whole.x); }

fn div_T(x: T, y: T) -> T {
    let a = unpack_T(x);
    let b = unpack_T(y);
    let digits_per_unit = LOW_GUESS_T * 0x1p14f / max(roughly_T(b.xy), 1.0);
    var quotient = T();
    var rest = a.xy;
    for (var digits = 0; digits < 4; digits++) {
        let digit = vec2(u32(min(roughly_T(rest) * digits_per_unit, 0x1p16f)), 0u);
        // Both terms wrap, and their difference is below twice the divisor.
        rest = sub_u64(short_shl_T(rest, 14u), mul_u64(b.xy, digit));
        quotient = add_u64(short_shl_T(quotient, 14u), digit);
    }
    quotient = add_u64(quotient, vec2(u32(le_u64(b.xy, rest)), 0u));
    quotient.x |= u32(is_nonzero_u64(rest) & !eq_u64(rest, b.xy));
    let size = select(T(), nearest_T(quotient, bitcast<i32>(a.z - b.z) - 56), is_finite_T(y));

    let is_nan = either_nan_T(x, y) | !(is_nonzero_T(x) | is_nonzero_T(y)) | !(is_finite_T(x) | is_finite_T(y));
    return with_sign_T(select(nan_or_infinity_T(is_nan), size, !is_nan & is_finite_T(x) & is_nonzero_T(y)), x.y ^ y.y);
}

fn corrected_div_T(x: T, y: T) -> T { return div_T(x, y); }

fn sqrt_T(x: T) -> T {
    let parts = unpack_T(x);
    let square = shl_u64(parts.xy, vec2(parts.z & 1u, 0u));
    let guess = sqrt(max(roughly_T(square), 1.0));
    var root = vec2(u32(guess * LOW_GUESS_T), 0u);
    var rest = sub_u64(square, wide_product_T(root.x, root.x));
    // (r + d)^2 = r^2 + d (2 r + d), for digits `d` of ten bits.
    var digits_per_unit = LOW_GUESS_T * 0x1p9f / guess;
    for (var digits = 0; digits < 3; digits++) {
        let digit = vec2(u32(min(roughly_T(rest) * digits_per_unit, 0x1p21f)), 0u);
        let shifted = short_shl_T(root, 10u);
        root = add_u64(shifted, digit);
        rest = sub_u64(short_shl_T(rest, 20u), mul_u64(add_u64(shifted, root), digit));
        digits_per_unit *= 0x1p-10f;
    }
    let next = add_u64(root, root) | vec2(1u, 0u);
    root = add_u64(root, vec2(u32(le_u64(next, rest)), 0u));
    root.x |= u32(is_nonzero_u64(rest) & !eq_u64(rest, next));
    let size = select(x, nearest_T(root, (bitcast<i32>(parts.z) >> 1u) - 30), is_finite_T(x));
    return select(x, select(size, nan_or_infinity_T(true), has_sign_T(x)), is_nonzero_T(x));
}

fn scale_T(x: T, n: i32) -> T {
    return select(x, with_sign_T(nearest_T(significand_T(x), exponent_T(x) - 52 + n), x.y), is_finite_T(x));
}

// An int64 with the order of a float that is not NaN, in which the two zeros tie.
fn ordered_T(x: T) -> T { return negate_if_i64(has_sign_T(x), abs_T(x)); }
fn eq_T(x: T, y: T) -> bool { return (eq_u64(x, y) | !is_nonzero_T(x | y)) & !is_nan_T(x); }
fn lt_T(x: T, y: T) -> bool { return lt_i64(ordered_T(x), ordered_T(y)) & !either_nan_T(x, y); }
fn le_T(x: T, y: T) -> bool { return le_i64(ordered_T(x), ordered_T(y)) & !either_nan_T(x, y); }

// m 2^n, which needs no rounding.
fn widen_T(m: u32, n: i32) -> T {
    let zeros = countLeadingZeros(m | 1u);
    let bits = m << zeros;
    return select(T(), vec2(bits << 21u, (bits >> 11u) + ((u32(n + 1053) - zeros) << 20u)), m != 0u);
}

fn u32_to_T(x: u32) -> T { return widen_T(x, 0); }
fn i32_to_T(x: i32) -> T { return with_sign_T(u32_to_T(bitcast<u32>(abs_i32(x))), bitcast<u32>(x)); }
fn u64_to_T(x: T) -> T { return nearest_T(x, 0); }

// Infinity and NaN go to the greatest exponent.
fn f32_to_T(x: f32) -> T {
    let exponent = select(1024, exponent_f32(x), is_finite_f32(x));
    return with_sign_T(widen_T(significand_f32(x), exponent - 23), bitcast<u32>(x));
}

fn f32_from_T(x: T) -> f32 {
    let field = exponent_T(x) + 126;
    // Seven bits guard the rounding.
    let kept = sticky_shr_T(significand_T(x), u32(22 + max(-field, 0))).x;
    let size = (u32(clamp(field, 0, 254)) << 23u) + ((kept + 0x3fu + ((kept >> 7u) & 1u)) >> 7u);
    let bits = select(min(size, INFINITY_f32), NAN_f32, is_nan_T(x)) | (x.y & SIGN_f32);
    return bitcast<f32>(bits + opaque_zero());
}

fn u64_from_T(x: T) -> T {
    let whole = shr_u64(short_shl_T(significand_T(x), 11u), vec2(bitcast<u32>(63 - exponent_T(x)), 0u));
    return select(select(whole, T(0xffffffffu), exponent_T(x) >= 64), T(), is_nan_T(x) | has_sign_T(x));
}

fn u32_from_T(x: T) -> u32 {
    let whole = u64_from_T(x);
    return select(whole.x, 0xffffffffu, whole.y != 0u);
}

fn i32_from_T(x: T) -> i32 {
    let size = min(u32_from_T(abs_T(x)), 0x7fffffffu + u32(has_sign_T(x)));
    return bitcast<i32>(select(size, 0u - size, has_sign_T(x)));
}
