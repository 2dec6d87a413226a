//! What the elementary functions need of a float type.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::processor::element::Element;

pub trait Real:
    Element<Wide = f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    const IS_DOUBLE: bool = size_of::<Self>() == 8;
    /// Adding it rounds a small number to an integer, which is then in the low bits of the sum.
    const ROUNDER: Self;
    const MIN_POSITIVE: Self;
    /// Each part is the nearest float to what the parts before it leave.
    const PI_PARTS: [Self; 3];
    const LN_2_PARTS: [Self; 2];

    /// `self * factor + term`, rounded once.
    fn fma(self, factor: Self, term: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    fn trunc(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    /// Negates `self` if the sign bit of `other` is set.
    fn flip_by_sign(self, other: Self) -> Self;
    /// Of a sum with `ROUNDER`: a zero that is negative if the integer is odd.
    fn parity(self) -> Self;
    /// Of a sum with `ROUNDER`: two to the power of the integer.
    fn power_of_two(self) -> Self;
    /// Of a positive normal number: `(k, m)` such that it is `2^k m`, with `m` between `sqrt(1/2)` and `sqrt(2)`.
    fn split(self) -> (Self, Self);

    /// The constant for float32, or the one for float64.
    #[inline(always)]
    fn either(single: f64, double: f64) -> Self {
        Self::narrow(if Self::IS_DOUBLE { double } else { single })
    }
}

macro_rules! real {
    ($T:ident, $Bits:ident, $pi:expr, $ln_2:expr) => {
        impl Real for $T {
            const ROUNDER: $T = (3u64 << ($T::MANTISSA_DIGITS - 2)) as $T;
            const MIN_POSITIVE: $T = $T::MIN_POSITIVE;
            const PI_PARTS: [$T; 3] = [std::$T::consts::PI, $pi[0], $pi[1]];
            const LN_2_PARTS: [$T; 2] = [std::$T::consts::LN_2, $ln_2];

            real!(@same $T: abs() sqrt() trunc() copysign(sign));

            #[inline(always)]
            fn fma(self, factor: $T, term: $T) -> $T {
                self.mul_add(factor, term)
            }

            #[inline(always)]
            fn flip_by_sign(self, other: $T) -> $T {
                $T::from_bits(self.to_bits() ^ other.to_bits() & 1 << ($Bits::BITS - 1))
            }

            #[inline(always)]
            fn parity(self) -> $T {
                $T::from_bits(self.to_bits() << ($Bits::BITS - 1))
            }

            #[inline(always)]
            fn power_of_two(self) -> $T {
                $T::from_bits((self.to_bits() << ($T::MANTISSA_DIGITS - 1)).wrapping_add($T::to_bits(1.0)))
            }

            #[inline(always)]
            fn split(self) -> ($T, $T) {
                const FRACTION: u32 = $T::MANTISSA_DIGITS - 1;
                let (least, one) = (std::$T::consts::FRAC_1_SQRT_2.to_bits(), $T::to_bits(1.0));
                let shifted = self.to_bits().wrapping_add(one - least);
                let biased = $T::from_bits(Self::ROUNDER.to_bits() | shifted >> FRACTION);
                let bias = Self::ROUNDER + (one >> FRACTION) as $T;
                (biased - bias, $T::from_bits((shifted & ((1 << FRACTION) - 1)) + least))
            }
        }
    };
    (@same $T:ident: $($name:ident($($argument:ident)?))*) => {$(
        #[inline(always)]
        fn $name(self $(, $argument: $T)?) -> $T {
            $T::$name(self $(, $argument)?)
        }
    )*};
}

real!(f32, u32, [-8.742278e-8, -3.430249e-15], -1.9046542e-9);
real!(f64, u64, [1.2246467991473532e-16, -2.9947698097183397e-33], 2.3190468138462996e-17);
