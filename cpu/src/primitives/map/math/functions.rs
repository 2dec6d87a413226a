//! Elementary functions without branches, so that loops over them are vectorised. They need fused multiply-add.
//!
//! Each reduces its argument to a short range, and sums a Taylor series there. It returns its result, and whether the
//! argument was *ordinary*. If not, the result means nothing.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, LOG10_2, LOG10_E, PI, SQRT_2};

use super::pair::Pair;
use super::real::Real;
use crate::primitives::map::divide::signs_differ;
use crate::processor::element::{blend, mask_of};

/// `sign^k / (first + step k)`, or the same over the factorial, for each `k` from 0.
pub const fn series(sign: f64, first: usize, step: usize, factorial: bool) -> [f64; 20] {
    let (mut terms, mut k, mut numerator) = ([0.0; 20], 0, 1.0);
    while k < terms.len() {
        let mut factor = first + step * k;
        let mut denominator = factor as f64;
        while factorial && factor > 1 {
            factor -= 1;
            denominator *= factor as f64;
        }
        terms[k] = numerator / denominator;
        (k, numerator) = (k + 1, numerator * sign);
    }
    terms
}

/// Sums as many terms as the type needs. The loop is written out, since only then is the loop around it vectorised.
#[inline(always)]
pub fn horner<T: Real>(x: T, series: &[f64], single: usize, double: usize) -> T {
    let terms = if T::IS_DOUBLE { double } else { single };
    // Each term waits for the last. So past the first, which decides the rounding, a long series is two chains in x².
    let (chains, square) = (if terms > 6 { 2 } else { 1 }, x * x);
    let mut sums = [T::narrow(series[terms - 1]), T::narrow(series[terms - 2])];
    macro_rules! add_terms {
        ($($k:literal)*) => {$(
            if $k + chains < terms {
                let chain = (terms - 1 - $k) % chains;
                sums[chain] = sums[chain].fma(if chains == 2 { square } else { x }, T::narrow(series[$k]));
            }
        )*};
    }
    add_terms!(18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1);
    let rest = if chains == 2 { sums[(terms - 1) % 2].fma(x, sums[terms % 2]) } else { sums[0] };
    rest.fma(x, T::narrow(series[0]))
}

/// The sine of `x - turns π`, which is at most `π/2` from 0.
#[inline(always)]
fn sine_past<T: Real>(x: T, turns: T) -> T {
    let [high, middle, low] = T::PI_PARTS;
    let rest = turns.fma(-low, turns.fma(-middle, turns.fma(-high, x)));
    let square = rest * rest;
    (-rest * square).fma(horner(square, &const { series(-1.0, 3, 2, true) }, 6, 10), rest)
}

/// Beyond this, three parts of π are too few.
#[inline(always)]
fn is_small_angle<T: Real>(x: T) -> bool {
    x.abs() < T::either(3e4, 1e9)
}

#[inline(always)]
pub fn sin<T: Real>(x: T) -> (T, bool) {
    let turns = x.abs().fma(T::narrow(FRAC_1_PI), T::ROUNDER);
    (sine_past(x.abs(), turns - T::ROUNDER).flip_by_sign(turns.parity()).flip_by_sign(x), is_small_angle(x))
}

#[inline(always)]
pub fn cos<T: Real>(x: T) -> (T, bool) {
    let half = T::narrow(0.5);
    let turns = x.abs().fma(T::narrow(FRAC_1_PI), half) + T::ROUNDER;
    (sine_past(x.abs(), turns - T::ROUNDER - half).flip_by_sign(turns.parity()), is_small_angle(x))
}

#[inline(always)]
pub fn tan<T: Real>(x: T) -> (T, bool) {
    (sin(x).0 / cos(x).0, is_small_angle(x))
}

/// `exp(x) - 1` for `x` at most `ln(2)/2` from 0.
#[inline(always)]
fn small_expm1<T: Real>(x: T) -> T {
    (x * x).fma(horner(x, &const { series(1.0, 2, 1, true) }, 6, 12), x)
}

/// `(scale, excess)` such that `exp(x)` is `scale (1 + excess)`, and whether `scale` is a normal number.
#[inline(always)]
fn exp_parts<T: Real>(x: T) -> (T, T, bool) {
    let rounded = x.fma(T::narrow(LOG2_E), T::ROUNDER);
    let (doublings, [high, low]) = (rounded - T::ROUNDER, T::LN_2_PARTS);
    let excess = small_expm1(doublings.fma(-low, doublings.fma(-high, x)));
    (rounded.power_of_two(), excess, x.abs() < T::either(87.0, 708.0))
}

/// Whether `exp(x)` rounds to zero.
#[inline(always)]
pub fn vanishes<T: Real>(x: T) -> bool {
    x < T::either(-104.0, -746.0)
}

#[inline(always)]
pub fn exp<T: Real>(x: T) -> (T, bool) {
    let (scale, excess, ordinary) = exp_parts(x);
    (if vanishes(x) { T::ZERO } else { scale.fma(excess, scale) }, ordinary | vanishes(x))
}

#[inline(always)]
pub fn exp2<T: Real>(x: T) -> (T, bool) {
    let rounded = x + T::ROUNDER;
    let (scale, excess) = (rounded.power_of_two(), small_expm1((x - (rounded - T::ROUNDER)) * T::narrow(LN_2)));
    (scale.fma(excess, scale), x.abs() < T::either(125.0, 1021.0))
}

#[inline(always)]
pub fn expm1<T: Real>(x: T) -> (T, bool) {
    let (scale, excess, ordinary) = exp_parts(x);
    (scale.fma(excess, scale - T::ONE).copysign(x), ordinary)
}

#[inline(always)]
pub fn sinh<T: Real>(x: T) -> (T, bool) {
    let (growth, ordinary) = expm1(x.abs());
    ((growth + growth / (growth + T::ONE)) * T::narrow(0.5).copysign(x), ordinary)
}

#[inline(always)]
pub fn cosh<T: Real>(x: T) -> (T, bool) {
    let ((power, ordinary), half) = (exp(x.abs()), T::narrow(0.5));
    (power.fma(half, half / power), ordinary)
}

#[inline(always)]
pub fn tanh<T: Real>(x: T) -> (T, bool) {
    let saturated = T::narrow(20.0);
    let size = if x.abs() < saturated { x.abs() } else { saturated };
    let growth = expm1(size + size).0;
    ((growth / (growth + T::narrow(2.0))).copysign(x), !x.is_nan())
}

#[inline(always)]
pub fn is_positive_normal<T: Real>(x: T) -> bool {
    (x >= T::MIN_POSITIVE) & (x < T::HIGHEST)
}

/// Of a positive normal number: `(k, rest)` such that `log(x)` is `k ln(2) + rest`.
#[inline(always)]
fn log_parts<T: Real>(x: T) -> (T, T) {
    let (doublings, mantissa) = x.split();
    let excess = mantissa - T::ONE;
    // log(m) = 2 atanh(ratio), and 2 ratio = excess - ratio excess, whose first term is exact.
    let ratio = excess / (mantissa + T::ONE);
    let square = ratio * ratio;
    let tail = (square + square).fma(horner(square, &const { series(1.0, 3, 2, false) }, 4, 10), -excess);
    (doublings, ratio.fma(tail, excess))
}

#[inline(always)]
fn normal_log<T: Real>(x: T) -> T {
    let ((doublings, rest), [high, low]) = (log_parts(x), T::LN_2_PARTS);
    doublings.fma(high, doublings.fma(low, rest))
}

/// Extends a logarithm to zero, negative numbers and NaN, of which data can be full.
#[inline(always)]
fn for_any_sign<T: Real>(x: T, logarithm: T) -> (T, bool) {
    let (is_positive, otherwise) = (x > T::ZERO, if x == T::ZERO { T::LOWEST } else { T::narrow(f64::NAN) });
    (if is_positive { logarithm } else { otherwise }, is_positive_normal(x) | !is_positive)
}

#[inline(always)]
pub fn log<T: Real>(x: T) -> (T, bool) {
    for_any_sign(x, normal_log(x))
}

#[inline(always)]
pub fn log2<T: Real>(x: T) -> (T, bool) {
    let (doublings, rest) = log_parts(x);
    for_any_sign(x, rest.fma(T::narrow(LOG2_E), doublings))
}

/// Powers of ten give whole numbers, which `floor` relies on: only the last rounding is as coarse as the result.
#[inline(always)]
pub fn log10<T: Real>(x: T) -> (T, bool) {
    let ((doublings, rest), Pair { high, low }) = (log_parts(x), Pair::constant(LOG10_2, -2.8037281277851704e-18));
    for_any_sign(x, doublings.fma(high, rest.fma(T::narrow(LOG10_E), doublings * low)))
}

#[inline(always)]
pub fn log1p<T: Real>(x: T) -> (T, bool) {
    let sum = x + T::ONE;
    ((normal_log(sum) + (x - (sum - T::ONE)) / sum).copysign(x), is_positive_normal(sum))
}

/// Whether its square is far from overflow.
#[inline(always)]
fn can_square<T: Real>(x: T) -> bool {
    x.abs() < T::either(1e18, 1e150)
}

#[inline(always)]
pub fn asinh<T: Real>(x: T) -> (T, bool) {
    (log1p(x.abs() + x * x / (T::ONE + x.fma(x, T::ONE).sqrt())).0.copysign(x), can_square(x))
}

#[inline(always)]
pub fn acosh<T: Real>(x: T) -> (T, bool) {
    let excess = x - T::ONE;
    (log1p(excess + excess.fma(excess, excess + excess).sqrt()).0, can_square(x) & (x >= T::ONE))
}

#[inline(always)]
pub fn atanh<T: Real>(x: T) -> (T, bool) {
    let size = x.abs();
    (log1p((size + size) / (T::ONE - size)).0 * T::narrow(0.5).copysign(x), size < T::ONE)
}

#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> (T, bool) {
    let steep = y.abs() > x.abs();
    let (short, long) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    let from_diagonal = short > long * T::narrow(SQRT_2 - 1.0);
    let (rise, run, base) =
        if from_diagonal { (short - long, short + long, T::narrow(FRAC_PI_4)) } else { (short, long, T::ZERO) };
    let slope = rise / run;
    let square = slope * slope;
    let angle = base + (-slope * square).fma(horner(square, &const { series(-1.0, 3, 2, false) }, 8, 19), slope);
    let angle = if steep { T::narrow(FRAC_PI_2) - angle } else { angle };
    let angle = if x < T::ZERO { T::narrow(PI) - angle } else { angle };
    (angle.copysign(y), (long > T::either(1e-30, 1e-290)) & (short + long < T::HIGHEST))
}

#[inline(always)]
pub fn atan<T: Real>(x: T) -> (T, bool) {
    atan2(x, T::ONE)
}

/// The Taylor series of `(asin(x) - x) / x³`, in `x²`.
const ASIN: [f64; 8] = [
    1.0 / 6.0,
    3.0 / 40.0,
    5.0 / 112.0,
    35.0 / 1152.0,
    63.0 / 2816.0,
    231.0 / 13312.0,
    143.0 / 10240.0,
    6435.0 / 557056.0,
];

#[inline(always)]
pub fn asin<T: Real>(x: T) -> (T, bool) {
    if T::IS_DOUBLE {
        return atan2(x, x.fma(-x, T::ONE).sqrt());
    }
    // The series is short up to 1/2, and past that asin(x) = π/2 - 2 asin(sqrt((1 - x) / 2)).
    let (size, half) = (x.abs(), T::narrow(0.5));
    let (is_steep, folded) = (size > half, size.fma(-half, half));
    let (sine, square) = if is_steep { (folded.sqrt(), folded) } else { (size, x * x) };
    let angle = (sine * square).fma(horner(square, &ASIN, 8, 8), sine);
    (if is_steep { angle.fma(T::narrow(-2.0), T::narrow(FRAC_PI_2)) } else { angle }.copysign(x), size <= T::ONE)
}

#[inline(always)]
pub fn acos<T: Real>(x: T) -> (T, bool) {
    atan2(x.fma(-x, T::ONE).sqrt(), x)
}

#[inline(always)]
pub fn hypot<T: Real>(x: T, y: T) -> (T, bool) {
    let square = x.fma(x, y * y);
    let is_origin = (x == T::ZERO) & (y == T::ZERO);
    (square.sqrt(), (square > T::either(1e-30, 1e-290)) & (square < T::HIGHEST) | is_origin)
}

/// The truncated quotient and its exact remainder, and whether the quotient is small enough to be exact.
#[inline(always)]
fn divide<T: Real>(x: T, y: T) -> (T, T, bool) {
    let (size, step) = (x.abs(), y.abs());
    let guess = (size / step).trunc();
    // Rounding can lift the quotient to the next integer.
    let steps = if guess.fma(-step, size) < T::ZERO { guess - T::ONE } else { guess };
    let ordinary = (guess < T::either(4e6, 2e15)) & (step < T::HIGHEST);
    (steps.copysign(x).flip_by_sign(y), steps.fma(-step, size).copysign(x), ordinary)
}

#[inline(always)]
pub fn fmod<T: Real>(x: T, y: T) -> (T, bool) {
    let (_, rest, ordinary) = divide(x, y);
    (rest, ordinary)
}

#[inline(always)]
pub fn modulo<T: Real>(x: T, y: T) -> (T, bool) {
    let (_, rest, ordinary) = divide(x, y);
    (if signs_differ(rest, y) { rest + y } else { rest }.copysign(y), ordinary)
}

/// [`modulo`], for `x` between `-y` and `2 y`. The subtraction is exact there, and adding 0 turns -0 into 0.
#[inline(always)]
pub fn wrapped<T: Real>(x: T, y: T) -> (T, bool) {
    let (below, above) = (blend(mask_of(x < T::ZERO), y, T::ZERO), blend(mask_of(x >= y), y, T::ZERO));
    (x - above + below, x.abs() - above < y)
}

#[inline(always)]
pub fn floor_div<T: Real>(x: T, y: T) -> (T, bool) {
    let (quotient, rest, ordinary) = divide(x, y);
    (if signs_differ(rest, y) { quotient - T::ONE } else { quotient }, ordinary)
}
