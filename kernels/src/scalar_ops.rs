//! The scalar operations that a map is made of. All are total: no argument is an error.

use std::cmp::Ordering;

use crate::{DType, Scalar, primitives};

/// Declares an enum of operations, each with its dtypes, result, tolerance in ULP and definition.
macro_rules! operations {
    ($(#[$about:meta])* $family:ident($($argument:ident),+) {
        $($(#[doc = $doc:literal])* $name:ident: $dtypes:expr => $result:ident, $ulps:literal, $definition:expr;)*
    }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $family {
            $($(#[doc = $doc])* $name,)*
        }

        impl $family {
            pub const ALL: &[$family] = &[$($family::$name),*];

            /// The dtypes that the operation takes. Its arguments share one.
            pub fn dtypes(self) -> &'static [DType] {
                match self {
                    $($family::$name => $dtypes,)*
                }
            }

            pub fn result(self, argument: DType) -> DType {
                match self {
                    $($family::$name => operations!(@$result argument),)*
                }
            }

            /// How far a back end's float result may be from [`Self::apply`], in units in the last place.
            pub fn ulps(self) -> u32 {
                match self {
                    $($family::$name => $ulps,)*
                }
            }

            /// The reference definition.
            pub fn apply(self, $($argument: Scalar),+) -> Scalar {
                match self {
                    $($family::$name => $definition,)*
                }
            }
        }
    };
    (@same $argument:ident) => { $argument };
    (@bool $argument:ident) => { DType::Bool };
}

const FLOATS: &[DType] = DType::FLOATS;
const NUMBERS: &[DType] = DType::NUMBERS;

operations! {
    /// An operation on one value.
    Unary(x) {
        /// Integers wrap.
        Neg: NUMBERS => same, 0, number(x, x, |a, _| -a, |a, _| -a);
        /// The least integer stays as it is.
        Abs: NUMBERS => same, 0, number(x, x, |a, _| a.abs(), |a, _| a.abs());
        /// Logical for booleans, bitwise for integers.
        Not: DType::BITS => same, 0, Scalar::int(x.dtype(), x.dtype().range().0 + x.dtype().range().1 - x.as_int());
        Floor: FLOATS => same, 0, real(x, f64::floor);
        Ceil: FLOATS => same, 0, real(x, f64::ceil);
        Trunc: FLOATS => same, 0, real(x, f64::trunc);
        /// Halves go to the even neighbour.
        Rint: FLOATS => same, 0, real(x, f64::round_ties_even);
        IsNan: FLOATS => bool, 0, x.is_nan().into();
        IsInf: FLOATS => bool, 0, x.as_float().is_infinite().into();
        Sqrt: FLOATS => same, 3, real(x, f64::sqrt);
        Cbrt: FLOATS => same, 4, real(x, f64::cbrt);
        Exp: FLOATS => same, 4, real(x, f64::exp);
        Exp2: FLOATS => same, 4, real(x, f64::exp2);
        Expm1: FLOATS => same, 4, real(x, f64::exp_m1);
        Log: FLOATS => same, 4, real(x, f64::ln);
        Log2: FLOATS => same, 4, real(x, f64::log2);
        Log10: FLOATS => same, 4, real(x, f64::log10);
        Log1p: FLOATS => same, 4, real(x, f64::ln_1p);
        Sin: FLOATS => same, 4, real(x, f64::sin);
        Cos: FLOATS => same, 4, real(x, f64::cos);
        Tan: FLOATS => same, 6, real(x, f64::tan);
        Asin: FLOATS => same, 6, real(x, f64::asin);
        Acos: FLOATS => same, 6, real(x, f64::acos);
        Atan: FLOATS => same, 6, real(x, f64::atan);
        Sinh: FLOATS => same, 6, real(x, f64::sinh);
        Cosh: FLOATS => same, 6, real(x, f64::cosh);
        Tanh: FLOATS => same, 6, real(x, f64::tanh);
        Asinh: FLOATS => same, 6, real(x, libm::asinh);
        Acosh: FLOATS => same, 6, real(x, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) });
        Atanh: FLOATS => same, 6, real(x, libm::atanh);
    }
}

operations! {
    /// An operation on two values of one dtype. Integers wrap.
    Binary(x, y) {
        Add: NUMBERS => same, 0, number(x, y, |a, b| a + b, |a, b| a + b);
        Sub: NUMBERS => same, 0, number(x, y, |a, b| a - b, |a, b| a - b);
        Mul: NUMBERS => same, 0, number(x, y, i128::wrapping_mul, |a, b| a * b);
        Div: FLOATS => same, 3, reals(x, y, |a, b| a / b);
        /// Rounds towards minus infinity. An integer divided by 0 is 0.
        FloorDiv: NUMBERS => same, 3, number(x, y, |a, b| divide(a, b).0, |a, b| divide_floats(a, b).0);
        /// The remainder of `FloorDiv`, with the sign of the divisor. An integer modulo 0 is 0.
        Mod: NUMBERS => same, 0, number(x, y, |a, b| divide(a, b).1, |a, b| divide_floats(a, b).1);
        /// The remainder with the sign of the dividend. An integer modulo 0 is 0.
        Fmod: NUMBERS => same, 0, number(x, y, |a, b| a.checked_rem(b).unwrap_or(0), |a, b| a % b);
        /// An integer to a negative power is 0.
        Pow: NUMBERS => same, 8, number(x, y, power, f64::powf);
        Atan2: FLOATS => same, 6, reals(x, y, f64::atan2);
        Hypot: FLOATS => same, 4, reals(x, y, f64::hypot);
        CopySign: FLOATS => same, 0, reals(x, y, f64::copysign);
        /// NaN if either is NaN. Of two zeros, either.
        Minimum: NUMBERS => same, 0, if x.is_nan() || x.compare(y) == Some(Ordering::Less) { x } else { y };
        /// NaN if either is NaN. Of two zeros, either.
        Maximum: NUMBERS => same, 0, if x.is_nan() || x.compare(y) == Some(Ordering::Greater) { x } else { y };
        And: DType::BITS => same, 0, integers(x, y, |a, b| a & b);
        Or: DType::BITS => same, 0, integers(x, y, |a, b| a | b);
        Xor: DType::BITS => same, 0, integers(x, y, |a, b| a ^ b);
        /// A shift that is negative, or as large as the width, gives 0.
        Shl: DType::INTEGERS => same, 0, integers(x, y, |a, b| a << shift(x, b));
        /// A shift that is negative, or as large as the width, leaves only the sign.
        Shr: DType::INTEGERS => same, 0, integers(x, y, |a, b| a >> shift(x, b));
        Eq: DType::COMPUTE => bool, 0, x.compare(y).is_some_and(Ordering::is_eq).into();
        /// True if either is NaN.
        Ne: DType::COMPUTE => bool, 0, x.compare(y).is_none_or(Ordering::is_ne).into();
        Lt: NUMBERS => bool, 0, x.compare(y).is_some_and(Ordering::is_lt).into();
        Le: NUMBERS => bool, 0, x.compare(y).is_some_and(Ordering::is_le).into();
        /// The number of ways to choose `y` of `x` items: 0 unless `0 <= y <= x`, and -1 if int32 cannot hold it.
        Binomial: &[DType::I32] => same, 0, primitives::binomial(x.as_int() as i32, y.as_int() as i32).into();
    }
}

/// An associative operation with an identity, for reductions and scans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Product,
    /// Skips NaN. On booleans it is "all".
    Min,
    /// Skips NaN. On booleans it is "any".
    Max,
}

impl Fold {
    pub const ALL: &[Fold] = &[Fold::Sum, Fold::Product, Fold::Min, Fold::Max];

    pub fn dtypes(self) -> &'static [DType] {
        match self {
            Fold::Sum | Fold::Product => DType::NUMBERS,
            Fold::Min | Fold::Max => DType::COMPUTE,
        }
    }

    pub fn identity(self, dtype: DType) -> Scalar {
        match self {
            Fold::Sum => Scalar::zero(dtype),
            Fold::Product => Scalar::int(dtype, 1),
            Fold::Min => Scalar::highest(dtype),
            Fold::Max => Scalar::lowest(dtype),
        }
    }

    pub fn apply(self, total: Scalar, item: Scalar) -> Scalar {
        match self {
            Fold::Sum => Binary::Add.apply(total, item),
            Fold::Product => Binary::Mul.apply(total, item),
            Fold::Min if Extreme::Min.prefers(item, total) => item,
            Fold::Max if Extreme::Max.prefers(item, total) => item,
            Fold::Min | Fold::Max => total,
        }
    }
}

/// The end of the order that an arg reduction looks for, or that a sort puts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extreme {
    Min,
    Max,
}

impl Extreme {
    /// Whether `item` is strictly nearer this end than `other`. Never, if either is NaN.
    pub fn prefers(self, item: Scalar, other: Scalar) -> bool {
        item.compare(other) == Some(if self == Extreme::Min { Ordering::Less } else { Ordering::Greater })
    }
}

fn real(x: Scalar, function: impl Fn(f64) -> f64) -> Scalar {
    Scalar::float(x.dtype(), function(x.as_float()))
}

fn reals(x: Scalar, y: Scalar, function: impl Fn(f64, f64) -> f64) -> Scalar {
    Scalar::float(x.dtype(), function(x.as_float(), y.as_float()))
}

fn integers(x: Scalar, y: Scalar, function: impl Fn(i128, i128) -> i128) -> Scalar {
    Scalar::int(x.dtype(), function(x.as_int(), y.as_int()))
}

fn number(x: Scalar, y: Scalar, exact: impl Fn(i128, i128) -> i128, rounded: impl Fn(f64, f64) -> f64) -> Scalar {
    if x.dtype().is_float() { reals(x, y, rounded) } else { integers(x, y, exact) }
}

fn shift(shifted: Scalar, by: i128) -> i128 {
    let width = 8 * shifted.dtype().size() as i128;
    if (0..width).contains(&by) { by } else { width }
}

fn divide(a: i128, b: i128) -> (i128, i128) {
    match a.checked_rem(b) {
        None => (0, 0),
        Some(rest) if rest != 0 && (rest < 0) != (b < 0) => (a / b - 1, rest + b),
        Some(rest) => (a / b, rest),
    }
}

/// The quotient comes from the exact remainder, so that `1.0 // 0.1` is 9, as in Python.
fn divide_floats(a: f64, b: f64) -> (f64, f64) {
    let rest = a % b;
    if b == 0.0 {
        return (a / b, rest);
    }
    let quotient = ((a - rest) / b).round();
    if rest == 0.0 {
        (quotient.copysign(a / b), rest.copysign(b))
    } else if (rest < 0.0) != (b < 0.0) {
        (quotient - 1.0, rest + b)
    } else {
        (quotient.copysign(a / b), rest)
    }
}

fn power(base: i128, exponent: i128) -> i128 {
    if exponent < 0 {
        return 0;
    }
    (0..64).rev().fold(1i128, |power, bit| {
        power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}
