// Exponentials, logarithms, powers and hyperbolic functions.

const LOG2_E_T = T(1.4426950408889634);

fn limit_exponent_T(x: T) -> T { return select(copy_sign_T(EXP_LIMIT_T, x), x, lt_T(abs_T(x), EXP_LIMIT_T)); }

// e^r - 1 - r, for |r| <= ln(2) / 2.
fn exp_tail_T(r: T) -> T { return mul_T(r * r, exp_series_T(r)); }

// The `e` and the whole `n` for which e^x = (1 + e) 2^n.
fn exp_parts_T(x: T) -> vec2<T> {
    let limited = limit_exponent_T(x);
    let n = round(limited * LOG2_E_T);
    let r = opaque_T(opaque_T(limited - n * LN2_HIGH_T) - n * LN2_LOW_T);
    return vec2(add_T(r, exp_tail_T(r)), n);
}

// e^x 2^n, without overflowing on the way.
fn scaled_exp_T(x: T, n: i32) -> T {
    let parts = exp_parts_T(x);
    return keep_nan_T(x, opaque_T(scale_T(add_T(1.0, parts.x), i32(parts.y) + n)));
}

fn exp_T(x: T) -> T { return scaled_exp_T(x, 0); }

fn exp2_T(x: T) -> T {
    let limited = limit_exponent_T(x);
    let n = round(limited);
    let r = mul_T(sub_T(limited, n), LN2_T.x);
    return keep_nan_T(x, opaque_T(scale_T(add_T(1.0, add_T(r, exp_tail_T(r))), i32(n))));
}

// (e^x - 1) 2^-n = e + (1 - 2^-n), whose inner difference is exact wherever it matters.
fn unscaled_expm1_T(parts: vec2<T>) -> T {
    return add_T(parts.x, sub_T(1.0, power_of_two_T(-min(i32(parts.y), BIAS_T - 1))));
}

fn expm1_T(x: T) -> T {
    let parts = exp_parts_T(select(x, T(-50), x < -50.0));
    return keep_nan_T(x, copy_sign_T(scale_T(unscaled_expm1_T(parts), i32(parts.y)), x));
}

// Past this, e^-x is lost beside e^x.
const HYPERBOLIC_LIMIT_T = T(20);

// With e = e^|x| - 1, it is (e + e / (e + 1)) / 2. Halving before scaling keeps it from overflowing early.
fn sinh_T(x: T) -> T {
    let parts = exp_parts_T(abs_T(x));
    let sum = unscaled_expm1_T(parts);
    let half = opaque_T(scale_T(sum, i32(parts.y) - 1));
    let rest = select(0.5 * sum / add_T(1.0, parts.x), T(0.5), abs_T(x) > HYPERBOLIC_LIMIT_T);
    return keep_nan_T(x, select(copy_sign_T(half + rest, x), x, exponent_T(x) < -30));
}

fn cosh_T(x: T) -> T {
    let half = scaled_exp_T(abs_T(x), -1);
    return keep_nan_T(x, opaque_T(half + select(0.25 / half, T(0), abs_T(x) > HYPERBOLIC_LIMIT_T)));
}

fn tanh_T(x: T) -> T {
    let e = expm1_T(2.0 * minimum_T(abs_T(x), HYPERBOLIC_LIMIT_T));
    return keep_nan_T(x, copy_sign_T(select(e / add_T(e, 2.0), T(1), abs_T(x) >= HYPERBOLIC_LIMIT_T), x));
}

// The `f` and the whole `n` for which |x| = (1 + f) 2^n, with 1 + f between sqrt(1/2) and sqrt(2).
fn log_parts_T(x: T) -> vec2<T> {
    let parts = normalize_T(x);
    let above = parts.x > 1.4142135623730951;
    return vec2(sub_T(select(parts.x, 0.5 * parts.x, above), 1.0), parts.y + T(above));
}

// log(1 + f) = 2 atanh(s), for s = f / (2 + f). It is arranged so that the error of `s` reaches only a small term.
fn log_near_one_T(f: T) -> T {
    let s = f / (2.0 + f);
    let z = s * s;
    let half_square = 0.5 * f * f;
    return sub_T(f, half_square - s * (half_square + z * fma(z, log_series_T(z), TWO_THIRDS_T.x)));
}

// The logarithm of |x| to a dozen bits more than a float holds.
fn double_log_T(x: T) -> vec2<T> {
    let parts = log_parts_T(x);
    let s = double_div_T(parts.x, ordered_sum_T(2.0, parts.x));
    let z = double_mul_T(s, s);
    let series = double_mul_T(z, double_add_T(TWO_THIRDS_T, vec2(mul_T(z.x, log_series_T(z.x)), 0.0)));
    let near_one = double_mul_T(s, double_add_T(vec2<T>(2.0, 0.0), series));
    return double_add_T(double_mul_T(vec2(parts.y, 0.0), LN2_T), near_one);
}

// `result`, if `x` is positive and finite.
fn log_edges_T(x: T, result: T) -> T {
    let positive = select(x, opaque_T(result), is_finite_T(x));
    return select(neg_T(infinity_T()), select(positive, nan_T(), has_sign_T(x)), is_nonzero_T(x));
}

fn log_T(x: T) -> T {
    let parts = log_parts_T(x);
    return log_edges_T(x, parts.y * LN2_HIGH_T + opaque_T(log_near_one_T(parts.x) + parts.y * LN2_LOW_T));
}

fn log2_T(x: T) -> T {
    let parts = log_parts_T(x);
    return log_edges_T(x, parts.y + log_near_one_T(parts.x) * LOG2_E_T);
}

// The extra precision makes powers of ten exact.
fn log10_T(x: T) -> T { return log_edges_T(x, double_mul_T(double_log_T(x), LOG10_E_T).x); }

// The second term restores what rounding 1 + x lost.
fn log1p_T(x: T) -> T {
    let sum = add_T(1.0, x);
    let lost = select(T(0), sub_T(x, sub_T(sum, 1.0)) / sum, lt_T(0.0, sum) & (exponent_T(sum) < 60));
    return select(add_T(log_T(sum), lost), x, exponent_T(x) < -60);
}

// Past 2^30 the square would add nothing, and might overflow.
fn asinh_T(x: T) -> T {
    let a = abs_T(x);
    let large = exponent_T(x) >= 30;
    let excess = select(a + a * a / (1.0 + sqrt(1.0 + a * a)), a - 1.0, large);
    return copy_sign_T(log1p_T(opaque_T(excess)) + select(T(0), LN2_T.x, large), x);
}

fn acosh_T(x: T) -> T {
    let t = sub_T(x, 1.0);
    let large = exponent_T(x) >= 30;
    let excess = select(t + sqrt_T(t * (t + 2.0)), t, large);
    return select(nan_T(), add_T(log1p_T(opaque_T(excess)), select(T(0), LN2_T.x, large)), le_T(1.0, x));
}

fn atanh_T(x: T) -> T {
    let a = abs_T(x);
    let excess = select(infinity_T(), opaque_T(2.0 * a / sub_T(1.0, a)), a < 1.0);
    return select(nan_T(), copy_sign_T(0.5 * log1p_T(excess), x), le_T(a, 1.0));
}

// |x|^y, for a finite `x` other than 0. It is rounded well enough that a power which a float can hold is exact.
fn positive_pow_T(x: T, y: T) -> T {
    let logarithm = double_log_T(x);
    let estimate = mul_T(logarithm.x, y);
    var exponent = double_mul_T(logarithm, vec2(y, 0.0));
    if !lt_T(abs_T(estimate), EXP_LIMIT_T) {
        exponent = vec2(copy_sign_T(EXP_LIMIT_T, estimate), 0.0);
    }
    let n = round(exponent.x * LOG2_E_T);
    let r = ordered_sum_T(opaque_T(exponent.x - n * LN2_HIGH_T), opaque_T(exponent.y - n * LN2_LOW_T));
    let leading = ordered_sum_T(1.0, r.x);
    return opaque_T(scale_T(add_T(leading.x, opaque_T(leading.y + r.y * leading.x + exp_tail_T(r.x))), i32(n)));
}

fn pow_T(x: T, y: T) -> T {
    // This comes first, so that the flags below take no registers meanwhile.
    var size = positive_pow_T(x, y);
    let whole = trunc_T(y) == y;
    let odd = whole & (trunc_T(0.5 * y) != 0.5 * y);
    if !is_nonzero_T(x) | is_inf_T(x) {
        size = select(T(0), infinity_T(), is_inf_T(x) != has_sign_T(y));
    } else if has_sign_T(x) & !whole {
        size = nan_T();
    } else if magnitude_T(x) == ONE_T {
        size = 1.0;
    }
    let power = select(negate_if_T(odd & has_sign_T(x), size), nan_T(), either_nan_T(x, y));
    return select(power, T(1), !is_nonzero_T(y) | (bitcast<Bits>(x) == ONE_T));
}
