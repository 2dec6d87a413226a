// What is particular to float32: its layout, constants and polynomials.

const WIDTH_T = 32u;
const FRACTION_T = 23u;
const BIAS_T = 127i;
const SIGN_T = 0x80000000u;
const FRACTION_MASK_T = 0x007fffffu;
const ONE_T = 0x3f800000u;
const INFINITY_T = 0x7f800000u;
const NAN_T = 0x7fc00000u;

// Past this, e^x and 2^x are 0 or infinite. Holding an argument to it keeps the power of two within `scale`'s range.
const EXP_LIMIT_T = 160.0f;

// Double words.
const LN2_T = vec2(0.6931472f, -1.9046542e-09f);
const LOG10_E_T = vec2(0.4342945f, -1.010305e-08f);
const TWO_THIRDS_T = vec2(0.6666667f, -1.9868216e-08f);
const HALF_PI_T = vec2(1.5707964f, -4.371139e-08f);

// Sums whose leading parts are short, so that their products with an exponent or a few quarter turns are exact.
const LN2_HIGH_T = 0.69314575f;
const LN2_LOW_T = 1.4286068e-06f;
const HALF_PI_PARTS_T = vec3(1.5706787f, 0.000117614865f, 9.920936e-10f);
const FEW_TURNS_T = 0x1p10f;

// The binary fraction of 2/pi, after a word of zeros.
const TWO_OVER_PI_T = array(
    0x00000000u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu,
);

// The polynomials interpolate at the Chebyshev nodes of their ranges.

// (e^r - 1 - r) / r^2, for |r| <= ln(2) / 2.
fn exp_series_T(r: T) -> T {
    var sum = fma(0.00019891017f, r, 0.0013933674f);
    sum = fma(sum, r, 0.0083333105f);
    sum = fma(sum, r, 0.041666463f);
    sum = fma(sum, r, 0.16666667f);
    return fma(sum, r, 0.5f);
}

// (2 atanh(s) - 2 s - 2 s^3 / 3) / s^5, for z = s^2 <= (3 - sqrt(8))^2.
fn log_series_T(z: T) -> T {
    var sum = fma(0.23048232f, z, 0.28562236f);
    return fma(sum, z, 0.40000015f);
}

// (sin(r) - r) / r^3, for z = r^2 <= (pi/4)^2.
fn sin_series_T(z: T) -> T {
    var sum = fma(-0.00019587422f, z, 0.008332746f);
    return fma(sum, z, -0.16666664f);
}

// (cos(r) - 1 + r^2 / 2) / r^4, likewise.
fn cos_series_T(z: T) -> T {
    var sum = fma(2.4547471e-05f, z, -0.0013888301f);
    return fma(sum, z, 0.041666664f);
}

// (atan(t) - t) / t^3, for z = t^2 <= tan(pi/8)^2.
fn atan_series_T(z: T) -> T {
    var sum = fma(-0.06451597f, z, 0.107436314f);
    sum = fma(sum, z, -0.14263946f);
    sum = fma(sum, z, 0.1999954f);
    return fma(sum, z, -0.3333333f);
}

// Some drivers round a uint32 twice. Here both halves are exact, and their sum is rounded once.
fn u32_to_T(x: u32) -> T { return add_T(T(x >> 16u) * 65536.0, T(x & 0xffffu)); }

// Keeps 31 bits, the last of which records whether any that were dropped is set.
fn u64_to_T(x: vec2<u32>) -> T {
    let dropped = vec2(max(bit_length_u64(x), 31u) - 31u, 0u);
    let kept = shr_u64(x, dropped);
    return mul_T(T(i32(kept.x | u32(!eq_u64(shl_u64(kept, dropped), x)))), power_of_two_T(i32(dropped.x)));
}

// NaN comes first, and the two zeros tie.
fn sort_key_T(x: T, flip: u32) -> u32 {
    return select(sort_key_i32(negate_if_i32(has_sign_T(x), i32(magnitude_T(x))), flip), 0u, is_nan_T(x));
}

fn ordinal_T(x: T) -> u32 { return select(bitcast<u32>(x) ^ select(SIGN_T, 0xffffffffu, has_sign_T(x)), 0u, is_nan_T(x)); }
fn from_ordinal_T(x: u32) -> T { return bitcast<T>(x ^ select(0xffffffffu, SIGN_T, x >= SIGN_T)); }
