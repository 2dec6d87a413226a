//! Powers and cube roots, in the manner of [`super::functions`].
//!
//! Before its last rounding a result is within a small fraction of a unit in the last place, so that one that a float
//! can hold comes out exactly.

use std::f64::consts::LOG2_E;

use super::functions::{horner, is_positive_normal, series, vanishes};
use super::pair::Pair;
use super::real::Real;

/// Half the logarithm of a positive normal number.
#[inline(always)]
fn half_log<T: Real>(x: T) -> Pair<T> {
    let ((doublings, mantissa), [high, low], half) = (x.split(), T::LN_2_PARTS, T::narrow(0.5));
    // log(m) / 2 = atanh(ratio + rest), where atanh has the slope 1 / (1 - ratio²).
    let (excess, inverse) = (mantissa - T::ONE, T::ONE / (mantissa + T::ONE));
    let ratio = excess * inverse;
    let rest = ratio.fma(-excess, ratio.fma(T::narrow(-2.0), excess)) * inverse;
    let square = Pair::product(ratio, ratio);
    let linear = Pair { high: ratio, low: square.high.fma(square.high, square.high).fma(rest, rest) };
    let tail = square.high * horner(square.high, &const { series(1.0, 5, 2, false) }, 5, 11);
    let coefficient = Pair::constant(1.0 / 3.0, f64::EPSILON / 12.0).plus_smaller(Pair::of(tail));
    let atanh = linear.plus_smaller(square.scaled(ratio).times(coefficient));
    Pair { high: high * half, low: low * half }.scaled(doublings).plus_smaller(atanh)
}

/// The result must be a normal number.
#[inline(always)]
fn exp_of_pair<T: Real>(x: Pair<T>) -> T {
    let rounded = x.high.fma(T::narrow(LOG2_E), T::ROUNDER);
    let (doublings, [high, low]) = (rounded - T::ROUNDER, T::LN_2_PARTS);
    let (near, rest) = (doublings.fma(-high, x.high), doublings.fma(-low, x.low));
    let head = Pair::of(T::ONE).plus_smaller(Pair::of(near)).plus_smaller(Pair::product(near, near * T::narrow(0.5)));
    let tail = (near * near * near).fma(horner(near, &const { series(1.0, 3, 1, true) }, 6, 12), head.low);
    (head.high + rest.fma(head.high + tail, tail)) * rounded.power_of_two()
}

#[inline(always)]
pub fn pow<T: Real>(x: T, y: T) -> (T, bool) {
    let (exponent, is_normal) = (half_log(x.abs()).scaled(y + y), is_positive_normal(x.abs()));
    let is_zero = is_normal & vanishes(exponent.high) | (x == T::ZERO) & (y > T::ZERO);
    let size = if is_zero { T::ZERO } else { exp_of_pair(exponent) };
    let half = y * T::narrow(0.5);
    let (is_whole, is_even) = (y.trunc() == y, half.trunc() == half);
    let power = if is_whole & !is_even { size.copysign(x) } else { size };
    let in_range = is_normal & (exponent.high.abs() < T::either(87.0, 708.0));
    (if (x < T::ZERO) & !is_whole { T::narrow(f64::NAN) } else { power }, in_range | is_zero)
}

/// Improves a guess at `x^(-1/3)` by the binomial series of what the guess leaves.
#[inline(always)]
fn refine_inverse_cbrt<T: Real>(x: T, guess: T) -> T {
    let excess = (x * guess).fma(guess * guess, -T::ONE);
    guess * horner(excess, &[1.0, -1.0 / 3.0, 2.0 / 9.0, -14.0 / 81.0, 35.0 / 243.0], 3, 5)
}

#[inline(always)]
pub fn cbrt<T: Real>(x: T) -> (T, bool) {
    let ((doublings, mantissa), third) = (x.abs().split(), T::narrow(1.0 / 3.0));
    let rounded = doublings.fma(third, T::ROUNDER);
    let spare = (rounded - T::ROUNDER).fma(T::narrow(-3.0), doublings);
    let cube = mantissa * (spare + T::ROUNDER).power_of_two();
    // The parabola meets `2^(-spare/3)` at -1, 0 and 1.
    let guess = horner(spare, &[1.0, -0.2331, 0.0268], 3, 3);
    let inverse = refine_inverse_cbrt(cube, refine_inverse_cbrt(cube, guess));
    // A step of Newton's method, with a residue that is not lost to rounding.
    let root = cube * (inverse * inverse);
    let square = Pair::product(root, root);
    let residue = square.low.fma(-root, square.high.fma(-root, cube));
    let root = residue.fma(inverse * inverse * third, root) * rounded.power_of_two();
    (if x == T::ZERO { x } else { root.copysign(x) }, is_positive_normal(x.abs()) | (x == T::ZERO))
}
