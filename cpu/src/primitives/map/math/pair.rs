//! Numbers with about twice the digits of a float.

use super::real::Real;

/// The sum of a float and a much smaller one, which holds what rounding took from the first.
#[derive(Clone, Copy)]
pub struct Pair<T> {
    pub high: T,
    pub low: T,
}

impl<T: Real> Pair<T> {
    #[inline(always)]
    pub fn of(high: T) -> Self {
        // Unlike +0, the compiler may drop it from a sum.
        Pair { high, low: -T::ZERO }
    }

    /// From the nearest float64, and the nearest to what that leaves.
    #[inline(always)]
    pub fn constant(high: f64, low: f64) -> Self {
        Pair { high: T::narrow(high), low: T::narrow(high - T::narrow(high).widen() + low) }
    }

    #[inline(always)]
    pub fn product(x: T, y: T) -> Self {
        Pair { high: x * y, low: x.fma(y, -(x * y)) }
    }

    #[inline(always)]
    pub fn scaled(self, factor: T) -> Self {
        let Pair { high, low } = Pair::product(self.high, factor);
        Pair { high, low: self.low.fma(factor, low) }
    }

    #[inline(always)]
    pub fn times(self, factor: Self) -> Self {
        let Pair { high, low } = self.scaled(factor.high);
        Pair { high, low: self.high.fma(factor.low, low) }
    }

    /// `self` must be zero, or no nearer to zero than `term`.
    #[inline(always)]
    pub fn plus_smaller(self, term: Self) -> Self {
        let high = self.high + term.high;
        Pair { high, low: (self.high - high + term.high) + (self.low + term.low) }
    }
}
