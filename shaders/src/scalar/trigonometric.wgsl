// Trigonometric functions and their inverses.

// The `r` in [-pi/4, pi/4] and a whole `q` for which |x| = r + q pi/2, modulo a turn.
//
// Cody and Waite's subtraction has exact products while `q` is small, and is accurate unless `x` nearly all cancels.
fn quarter_turns_T(x: T) -> vec2<T> {
    let a = abs_T(x);
    let q = round(a * 0.6366197723675814);
    let r = opaque_T(opaque_T(opaque_T(a - q * HALF_PI_PARTS_T.x) - q * HALF_PI_PARTS_T.y) - q * HALF_PI_PARTS_T.z);
    if is_finite_T(x) & ((a > FEW_TURNS_T) | (abs_T(r) < a * power_of_two_T(-i32(FRACTION_T) - 1))) {
        return exact_quarter_turns_T(a);
    }
    return vec2(r, q);
}

// The word that starts at a bit of one word, counted from its highest, and runs on into the next.
fn straddling_T(first: Bits, second: Bits, start: u32) -> Bits {
    return (first << (start % WIDTH_T)) | ((second >> 1u) >> (WIDTH_T - 1u - start % WIDTH_T));
}

// Payne and Hanek's reduction: the significand times the three words of 2/pi that reach the last two whole bits.
fn exact_quarter_turns_T(a: T) -> vec2<T> {
    let start = u32(exponent_T(a) + i32(WIDTH_T - FRACTION_T) - 2);
    let word = start / WIDTH_T;
    let words = vec4(TWO_OVER_PI_T[word], TWO_OVER_PI_T[word + 1u], TWO_OVER_PI_T[word + 2u], TWO_OVER_PI_T[word + 3u]);
    let window = vec3(
        straddling_T(words.x, words.y, start), straddling_T(words.y, words.z, start), straddling_T(words.z, words.w, start),
    );

    let m = significand_T(a);
    let low = m * window.y + mul_high_T(m, window.z);
    let high = m * window.x + mul_high_T(m, window.y) + Bits(low < m * window.y);
    let q = (high + (SIGN_T >> 2u)) >> (WIDTH_T - 2u);
    let rest = vec2(high - (q << (WIDTH_T - 2u)), low);
    let negative = rest.x >= SIGN_T;
    let size = vec2(select(rest.x, ~rest.x, negative), select(rest.y, ~rest.y, negative));

    // Splitting off the bits that a float may not hold leaves one rounding in the product and one in the sum.
    let spare = select(Bits(0), size.x & 0x3ff, size.x > FRACTION_MASK_T);
    let leading = T(size.x - spare);
    let trailing = T(spare) + T(size.y >> 1u) * power_of_two_T(1 - i32(WIDTH_T));
    let r = leading * HALF_PI_T.x + opaque_T(trailing * HALF_PI_T.x + leading * HALF_PI_T.y);
    return vec2(negate_if_T(negative, mul_T(r, power_of_two_T(2 - i32(WIDTH_T)))), T(q));
}

// sin(r + q pi/2).
fn sine_of_turns_T(r: T, q: i32) -> T {
    let z = r * r;
    let sine = r + mul_T(r * z, sin_series_T(z));
    let cosine = 1.0 + opaque_T(z * fma(z, cos_series_T(z), T(-0.5)));
    return negate_if_T((q & 2) != 0, select(sine, cosine, (q & 1) != 0));
}

fn sin_T(x: T) -> T {
    let turns = quarter_turns_T(x);
    return select(nan_T(), negate_if_T(has_sign_T(x), sine_of_turns_T(turns.x, i32(turns.y))), is_finite_T(x));
}

fn cos_T(x: T) -> T {
    let turns = quarter_turns_T(x);
    return select(nan_T(), sine_of_turns_T(turns.x, i32(turns.y) + 1), is_finite_T(x));
}

fn tan_T(x: T) -> T {
    let turns = quarter_turns_T(x);
    let ratio = sine_of_turns_T(turns.x, i32(turns.y)) / sine_of_turns_T(turns.x, i32(turns.y) + 1);
    return select(nan_T(), negate_if_T(has_sign_T(x), ratio), is_finite_T(x));
}

// The angle is a whole number of eighths of a turn, plus or minus the arctangent of a ratio within tan(pi/8).
fn atan2_T(y: T, x: T) -> T {
    let steep = magnitude_T(y) > magnitude_T(x);
    var small = abs_T(select(y, x, steep));
    var large = abs_T(select(x, y, steep));
    // A device may take a subnormal as zero, and would then divide by it.
    if is_inf_T(large) | (magnitude_T(large) <= FRACTION_MASK_T) {
        small = T(is_inf_T(small));
        large = 1.0;
    }
    // Away from both ends of the range, the sum cannot overflow nor the difference be flushed.
    let factor = power_of_two_T(-clamp(exponent_T(large), -60, 60));
    small = mul_T(small, factor);
    large = mul_T(large, factor);

    let diagonal = small > 0.41421356237309503 * large;
    let t = opaque_T(select(small, small - large, diagonal) / select(large, small + large, diagonal));
    let rest = add_T(t, mul_T(t * t * t, atan_series_T(t * t)));
    let in_quadrant = select(T(diagonal), 2.0 - T(diagonal), steep);
    let eighths = select(in_quadrant, 4.0 - in_quadrant, has_sign_T(x));
    let offset = opaque_T(negate_if_T(steep != has_sign_T(x), rest) + eighths * (0.5 * HALF_PI_T.y));
    return select(copy_sign_T(eighths * (0.5 * HALF_PI_T.x) + offset, y), nan_T(), either_nan_T(x, y));
}

fn atan_T(x: T) -> T { return atan2_T(x, 1.0); }

// sqrt(1 - x^2), and NaN past 1.
fn other_leg_T(x: T) -> T { return sqrt_T(mul_T(sub_T(1.0, x), add_T(1.0, x))); }
fn asin_T(x: T) -> T { return atan2_T(x, other_leg_T(x)); }
fn acos_T(x: T) -> T { return atan2_T(other_leg_T(x), x); }
