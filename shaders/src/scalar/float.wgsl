// float32 and float64: classification, arithmetic, remainders, roots and casts.
//
// NaN, infinity and the sign of zero are handled by their bits, since a driver may assume that they do not occur.

// The same number, of which a compiler knows nothing: so it is rounded here, and not merged into what follows.
fn opaque_T(x: T) -> T { return bitcast<T>(bitcast<Bits>(x) + Bits(opaque_zero())); }
fn infinity_T() -> T { return bitcast<T>(INFINITY_T + Bits(opaque_zero())); }
fn nan_T() -> T { return bitcast<T>(NAN_T + Bits(opaque_zero())); }

fn magnitude_T(x: T) -> Bits { return bitcast<Bits>(x) & ~SIGN_T; }
fn has_sign_T(x: T) -> bool { return bitcast<Bits>(x) >= SIGN_T; }
fn is_nan_T(x: T) -> bool { return magnitude_T(x) > INFINITY_T; }
fn is_inf_T(x: T) -> bool { return magnitude_T(x) == INFINITY_T; }
fn is_finite_T(x: T) -> bool { return magnitude_T(x) < INFINITY_T; }
fn is_nonzero_T(x: T) -> bool { return magnitude_T(x) != 0; }
fn either_nan_T(x: T, y: T) -> bool { return max(magnitude_T(x), magnitude_T(y)) > INFINITY_T; }
fn keep_nan_T(x: T, result: T) -> T { return select(result, x, is_nan_T(x)); }

fn abs_T(x: T) -> T { return bitcast<T>(magnitude_T(x)); }
fn neg_T(x: T) -> T { return negate_if_T(true, x); }
fn negate_if_T(negate: bool, x: T) -> T { return bitcast<T>(bitcast<Bits>(x) ^ select(Bits(0), SIGN_T, negate)); }
fn copy_sign_T(x: T, y: T) -> T { return bitcast<T>(magnitude_T(x) | (bitcast<Bits>(y) & SIGN_T)); }

// Rounding works on the bits, since the built-in functions are wrong on some drivers: without AVX-512, lavapipe rounds
// the float64 -1.5 to -1, and does not truncate past 2^24.

// The bits of the significand that lie below the binary point, for |x| >= 1. Large numbers, infinity and NaN have none.
fn below_point_T(x: T) -> Bits { return FRACTION_MASK_T >> u32(clamp(exponent_T(x), 0, i32(FRACTION_T))); }

// Adds to the magnitude's bits and then drops its fraction. A carry out of the significand rightly raises the exponent.
// A magnitude below 1 has no unit bit, and becomes 1 or 0.
fn to_whole_T(x: T, increment: Bits, small_is_one: bool) -> T {
    let large = (magnitude_T(x) + increment) & ~below_point_T(x);
    let size = select(large, select(Bits(0), ONE_T, small_is_one), magnitude_T(x) < ONE_T);
    return copy_sign_T(bitcast<T>(size), x);
}

fn directed_round_T(x: T, away: bool) -> T {
    return to_whole_T(x, select(Bits(0), below_point_T(x), away), away & is_nonzero_T(x));
}

fn floor_T(x: T) -> T { return directed_round_T(x, has_sign_T(x)); }
fn ceil_T(x: T) -> T { return directed_round_T(x, !has_sign_T(x)); }
fn trunc_T(x: T) -> T { return directed_round_T(x, false); }

// Adds a half to an odd number, and one bit less to an even one. From 1 to 2 the exponent's last bit stands in for the
// unit bit, and is set.
fn rint_T(x: T) -> T {
    let below = below_point_T(x);
    let is_odd = (magnitude_T(x) & (below + 1)) != 0;
    return to_whole_T(x, (below + Bits(is_odd)) >> 1u, magnitude_T(x) > ONE_T - FRACTION_MASK_T - 1);
}

// Hiding `y` stops `x - x` and `x / x` from being folded.
fn add_T(x: T, y: T) -> T { return opaque_T(x + y); }
fn sub_T(x: T, y: T) -> T { return opaque_T(x - opaque_T(y)); }
fn mul_T(x: T, y: T) -> T { return opaque_T(x * y); }

// A GPU multiplies by the reciprocal, which for the largest divisors is flushed to zero.
fn div_T(x: T, y: T) -> T {
    let factor = select(T(1), T(0.25), exponent_T(y) >= BIAS_T - 1);
    return opaque_T(mul_T(x, factor) / mul_T(y, factor));
}

// That product misses even whole quotients, such as 41 / 41. Its exact residual corrects it. Between significands, no
// part of the residual is flushed.
fn corrected_div_T(x: T, y: T) -> T {
    if (min(magnitude_T(x), magnitude_T(y)) <= FRACTION_MASK_T) | !is_finite_T(x) | !is_finite_T(y) {
        return div_T(x, y);
    }
    let a = bitcast<T>((bitcast<Bits>(x) & ~INFINITY_T) | ONE_T);
    let b = bitcast<T>((bitcast<Bits>(y) & ~INFINITY_T) | ONE_T);
    let reciprocal = opaque_T(1.0 / b);
    let quotient = mul_T(a, reciprocal);
    let product = exact_product_T(quotient, b);
    let corrected = add_T(quotient, sub_T(sub_T(a, product.x), product.y) * reciprocal);
    return opaque_T(scale_T(corrected, exponent_T(x) - exponent_T(y)));
}

fn eq_T(x: T, y: T) -> bool { return (x == y) & !either_nan_T(x, y); }
fn lt_T(x: T, y: T) -> bool { return (x < y) & !either_nan_T(x, y); }
fn le_T(x: T, y: T) -> bool { return (x <= y) & !either_nan_T(x, y); }

// Choosing between the bits keeps a compiler from turning a comparison into its own `min`, which drops NaN.
fn choose_T(first: bool, x: T, y: T) -> T { return bitcast<T>(select(bitcast<Bits>(y), bitcast<Bits>(x), first)); }
fn minimum_T(x: T, y: T) -> T { return choose_T(is_nan_T(x) | lt_T(x, y), x, y); }
fn maximum_T(x: T, y: T) -> T { return choose_T(is_nan_T(x) | lt_T(y, x), x, y); }
fn fold_min_T(total: T, item: T) -> T { return choose_T(lt_T(item, total), item, total); }
fn fold_max_T(total: T, item: T) -> T { return choose_T(lt_T(total, item), item, total); }

// Subnormal numbers have the least normal exponent.
fn exponent_T(x: T) -> i32 { return max(i32(magnitude_T(x) >> FRACTION_T), 1) - BIAS_T; }

// The integer `m` for which |x| = m 2^(exponent - FRACTION).
fn significand_T(x: T) -> Bits { return magnitude_T(x) - (Bits(exponent_T(x) + BIAS_T - 1) << FRACTION_T); }

fn power_of_two_T(n: i32) -> T { return bitcast<T>(Bits(n + BIAS_T) << FRACTION_T); }

// x 2^n, for `n` up to twice the range of exponents.
fn scale_T(x: T, n: i32) -> T { return mul_T(x, power_of_two_T(n >> 1u)) * power_of_two_T(n - (n >> 1u)); }

// The `m` in [1, 2) and the `n` for which |x| = m 2^n.
fn normalize_T(x: T) -> vec2<T> {
    let whole = bitcast<Bits>(T(significand_T(x)));
    let n = exponent_T(x) - i32(FRACTION_T) + i32(whole >> FRACTION_T) - BIAS_T;
    return vec2(bitcast<T>((whole & FRACTION_MASK_T) | ONE_T), T(n));
}

// The high word of a product of two words as wide as the float.
fn mul_high_T(x: Bits, y: Bits) -> Bits {
    const HALF = WIDTH_T / 2u;
    let mask = (Bits(1) << HALF) - 1;
    let first = (x >> HALF) * (y & mask) + (((x & mask) * (y & mask)) >> HALF);
    let second = (x & mask) * (y >> HALF) + (first & mask);
    return (x >> HALF) * (y >> HALF) + (first >> HALF) + (second >> HALF);
}

// The exact remainder of |x| >= |y|, or what it lacks of |y|: the long division of the significands, by as many bits at
// a time as a word has to spare.
fn remainder_T(x: T, y: T, complement: bool) -> T {
    const SPARE = i32(WIDTH_T - FRACTION_T) - 1;
    var rest = significand_T(x);
    for (var shift = exponent_T(x) - exponent_T(y); shift >= 0; shift -= SPARE) {
        rest = (rest << u32(min(shift, SPARE))) % significand_T(y);
    }
    rest = select(rest, significand_T(y) - rest, complement & (rest != 0));
    return scale_T(T(rest), exponent_T(y) - i32(FRACTION_T));
}

fn signed_remainder_T(x: T, y: T, sign: T) -> T {
    let wraps = is_nonzero_T(x) & (has_sign_T(x) != has_sign_T(sign));
    var rest = select(x, add_T(x, y), wraps);
    if !is_finite_T(x) | is_nan_T(y) | !is_nonzero_T(y) {
        rest = nan_T();
    } else if magnitude_T(x) >= magnitude_T(y) {
        rest = remainder_T(x, y, wraps);
    }
    return copy_sign_T(rest, sign);
}

fn fmod_T(x: T, y: T) -> T { return signed_remainder_T(x, y, x); }
fn mod_T(x: T, y: T) -> T { return signed_remainder_T(x, y, y); }

fn floor_div_T(x: T, y: T) -> T {
    let rest = fmod_T(x, y);
    let negative = has_sign_T(x) != has_sign_T(y);
    let quotient = rint_T(abs_T(corrected_div_T(select(x, sub_T(x, rest), is_nonzero_T(y)), y)));
    return negate_if_T(negative, quotient + T(negative & is_nonzero_T(rest)));
}

fn sqrt_T(x: T) -> T {
    let root = select(opaque_T(sqrt(x)), nan_T(), has_sign_T(x));
    return select(root, x, !is_nonzero_T(x) | (bitcast<Bits>(x) == INFINITY_T) | is_nan_T(x));
}

// A line through [1, 8) is within 13% of the root. Each of Halley's steps triples the digits, and Newton's rounds well.
fn cbrt_T(x: T) -> T {
    let parts = normalize_T(x);
    let thirds = floor_T((parts.y + 0.5) * (1.0 / 3.0));
    let cube = parts.x * power_of_two_T(i32(parts.y - 3.0 * thirds));
    var root = 0.95 + 0.15 * cube;
    for (var steps = 0; steps < 2; steps++) {
        let guess = root * root * root;
        root *= (guess + 2.0 * cube) / (2.0 * guess + cube);
    }
    root -= opaque_T(sub_T(root, cube / mul_T(root, root)) * (1.0 / 3.0));
    let result = copy_sign_T(mul_T(root, power_of_two_T(i32(thirds))), x);
    return select(x, result, is_finite_T(x) & is_nonzero_T(x));
}

fn hypot_T(x: T, y: T) -> T {
    let n = min(max(exponent_T(x), exponent_T(y)), BIAS_T - 1);
    let a = mul_T(x, power_of_two_T(-n));
    let b = mul_T(y, power_of_two_T(-n));
    let size = mul_T(sqrt_T(a * a + b * b), power_of_two_T(n));
    return select(select(size, nan_T(), either_nan_T(x, y)), infinity_T(), is_inf_T(x) | is_inf_T(y));
}

// Casts to integers truncate and saturate, and give 0 for NaN.

fn i32_from_T(x: T) -> i32 { return select(select(i32(x), 0x7fffffff, x >= 0x1p31), 0, is_nan_T(x)); }

fn u32_from_T(x: T) -> u32 { return select(select(u32(x), 0xffffffffu, x >= 0x1p32), 0u, is_nan_T(x) | has_sign_T(x)); }

fn u64_from_T(x: T) -> vec2<u32> {
    let high = trunc_T(x * 0x1p-32);
    let words = vec2(u32_from_T(x - mul_T(high, 0x1p32)), u32_from_T(high));
    return select(select(words, vec2(0xffffffffu), x >= 0x1p64), vec2(0u), is_nan_T(x) | has_sign_T(x));
}

fn i64_from_T(x: T) -> vec2<u32> {
    let limit = select(vec2(0xffffffffu, 0x7fffffffu), vec2(0u, 0x80000000u), has_sign_T(x));
    return negate_if_i64(has_sign_T(x), minimum_u64(u64_from_T(abs_T(x)), limit));
}

fn i64_to_T(x: vec2<u32>) -> T { return negate_if_T(is_negative_i64(x), u64_to_T(abs_i64(x))); }
