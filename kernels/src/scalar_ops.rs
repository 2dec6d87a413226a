//! The scalar operations that a map is made of. All are total: no argument is an error.

use std::cmp::Ordering;

use crate::{DType, Scalar, primitives};

/// Declares an enum of operations, each with its dtypes, result, tolerance in ULP, cost, definition and examples.
macro_rules! operations {
    ($(#[$about:meta])* $family:ident($($argument:ident),+) {
        $(
            $(#[doc = $doc:literal])*
            $name:ident: $dtypes:expr => $result:ident, $ulps:literal, $cost:ident, $definition:expr $(, $example:literal)*;
        )*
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

            /// Roughly how many additions it takes as long as. Plans depend on it, and results never do.
            pub fn cost(self) -> u32 {
                match self {
                    $($family::$name => $cost,)*
                }
            }

            /// Whether it is worth moving data to compute it less often.
            pub fn is_costly(self) -> bool {
                self.cost() >= DIVISION
            }

            /// The reference definition.
            pub fn apply(self, $($argument: Scalar),+) -> Scalar {
                match self {
                    $($family::$name => $definition,)*
                }
            }

            pub(crate) fn about(self) -> &'static str {
                match self {
                    $($family::$name => concat!($($doc),*),)*
                }
            }

            /// Written as [`Spec::examples`](crate::spec::Spec::examples) are.
            pub(crate) fn examples(self) -> &'static [&'static str] {
                match self {
                    $($family::$name => &[$($example),*],)*
                }
            }
        }
    };
    (@same $argument:ident) => { $argument };
    (@bool $argument:ident) => { DType::Bool };
    (@unsigned $argument:ident) => { if $argument.size() == 4 { DType::U32 } else { DType::U64 } };
    (@float $argument:ident) => { if $argument.size() == 4 { DType::F32 } else { DType::F64 } };
}

const FLOATS: &[DType] = DType::FLOATS;
const NUMBERS: &[DType] = DType::NUMBERS;

/// The costs.
const ONE_STEP: u32 = 1;
const FEW_STEPS: u32 = 2;
const DIVISION: u32 = 3;
const LONG_DIVISION: u32 = 6;
const LIBRARY: u32 = 10;

operations! {
    /// An operation on one value.
    Unary(x) {
        /// Integers wrap.
        Neg: NUMBERS => same, 0, ONE_STEP, number(x, x, |a, _| -a, |a, _| -a),
            "int32: 5 -2147483648 -> -5 -2147483648", "float32: 1.5 0 -> -1.5 -0";
        /// The least integer stays as it is.
        Abs: NUMBERS => same, 0, ONE_STEP, number(x, x, |a, _| a.abs(), |a, _| a.abs()),
            "int32: -5 -2147483648 -> 5 -2147483648", "float32: -1.5 -0 -> 1.5 0";
        /// Logical for booleans, bitwise for integers.
        Not: DType::BITS => same, 0, ONE_STEP,
            Scalar::int(x.dtype(), x.dtype().range().0 + x.dtype().range().1 - x.as_int()),
            "bool: 0 1 -> 1 0", "int32: 0 5 -> -1 -6", "uint32: 1 -> 4294967294";
        Floor: FLOATS => same, 0, ONE_STEP, real(x, f64::floor), "float32: -2.5 -0.5 0.5 1.5 2.75 -> -3 -1 0 1 2";
        Ceil: FLOATS => same, 0, ONE_STEP, real(x, f64::ceil), "float32: -2.5 -0.5 0.5 1.5 2.75 -> -2 -0 1 2 3";
        Trunc: FLOATS => same, 0, ONE_STEP, real(x, f64::trunc), "float32: -2.5 -0.5 0.5 1.5 2.75 -> -2 -0 0 1 2";
        /// Halves go to the even neighbour.
        Rint: FLOATS => same, 0, ONE_STEP, real(x, f64::round_ties_even),
            "float32: -2.5 -0.5 0.5 1.5 2.75 -> -2 -0 0 2 3";
        IsNan: FLOATS => bool, 0, ONE_STEP, x.is_nan().into(), "float32: nan inf 1 -> 1 0 0";
        IsInf: FLOATS => bool, 0, ONE_STEP, x.as_float().is_infinite().into(), "float32: nan -inf 1 -> 0 1 0";
        Sqrt: FLOATS => same, 3, DIVISION, real(x, f64::sqrt), "float64: 2 -1 -0 -> 1.4142135623730951 nan -0";
        Cbrt: FLOATS => same, 4, LIBRARY, real(x, f64::cbrt), "float64: 2 -27 -> 1.2599210498948732 -3";
        Exp: FLOATS => same, 4, LIBRARY, real(x, f64::exp), "float64: 1 -inf 710 -> 2.718281828459045 0 inf";
        Exp2: FLOATS => same, 4, LIBRARY, real(x, f64::exp2), "float64: 0.5 -3 -> 1.4142135623730951 0.125";
        Expm1: FLOATS => same, 4, LIBRARY, real(x, f64::exp_m1), "float64: 1e-10 -inf -> 1.00000000005e-10 -1";
        Log: FLOATS => same, 4, LIBRARY, real(x, f64::ln), "float64: 2 0 -1 -> 0.6931471805599453 -inf nan";
        Log2: FLOATS => same, 4, LIBRARY, real(x, f64::log2), "float64: 3 8 -> 1.584962500721156 3";
        Log10: FLOATS => same, 4, LIBRARY, real(x, f64::log10), "float64: 2 1000 -> 0.3010299956639812 3";
        Log1p: FLOATS => same, 4, LIBRARY, real(x, f64::ln_1p), "float64: 1e-10 -1 -> 9.999999999500001e-11 -inf";
        Sin: FLOATS => same, 4, LIBRARY, real(x, f64::sin), "float64: 1000.25 inf -> 0.9403086681560692 nan";
        Cos: FLOATS => same, 4, LIBRARY, real(x, f64::cos), "float64: 1e+22 0 -> 0.523214785395139 1";
        Tan: FLOATS => same, 6, LIBRARY, real(x, f64::tan), "float64: 1.5 -0 -> 14.101419947171719 -0";
        Asin: FLOATS => same, 6, LIBRARY, real(x, f64::asin), "float64: 0.5 2 -> 0.5235987755982989 nan";
        Acos: FLOATS => same, 6, LIBRARY, real(x, f64::acos), "float64: 0.5 1 -> 1.0471975511965976 0";
        Atan: FLOATS => same, 6, LIBRARY, real(x, f64::atan), "float32: 2 -inf -> 1.1071488 -1.5707964";
        Sinh: FLOATS => same, 6, LIBRARY, real(x, f64::sinh), "float32: 1e-05 89 -> 1e-05 2.2448064e+38";
        Cosh: FLOATS => same, 6, LIBRARY, real(x, f64::cosh), "float64: -2 0 -> 3.7621956910836314 1";
        Tanh: FLOATS => same, 6, LIBRARY, real(x, f64::tanh), "float64: 0.5 -1000 -> 0.46211715726000974 -1";
        Asinh: FLOATS => same, 6, LIBRARY, real(x, libm::asinh), "float32: -2 1e+30 -> -1.4436355 69.7707";
        Acosh: FLOATS => same, 6, LIBRARY, real(x, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
            "float64: 2 0.5 -1e9 -> 1.3169578969248168 nan nan";
        Atanh: FLOATS => same, 6, LIBRARY, real(x, libm::atanh), "float64: 0.5 -1 -> 0.5493061443340549 -inf";
        /// The float's place in the order of all floats, in which -0 comes just before 0. NaN is 0, before every number.
        Ordinal: FLOATS => unsigned, 0, FEW_STEPS, ordinal(x),
            "float32: nan -inf -0 0 inf -> 0 8388607 2147483647 2147483648 4286578688";
        /// The inverse of `Ordinal`.
        FromOrdinal: &[DType::U32, DType::U64] => float, 0, FEW_STEPS, from_ordinal(x),
            "uint32: 0 8388607 2147483647 3212836864 -> nan -inf -0 1";
    }
}

operations! {
    /// An operation on two values of one dtype. Integers wrap.
    Binary(x, y) {
        Add: NUMBERS => same, 0, ONE_STEP, number(x, y, |a, b| a + b, |a, b| a + b),
            "int32: 2 2147483647 | 3 1 -> 5 -2147483648", "float64: 0.1 | 0.2 -> 0.30000000000000004";
        Sub: NUMBERS => same, 0, ONE_STEP, number(x, y, |a, b| a - b, |a, b| a - b),
            "uint32: 5 0 | 3 1 -> 2 4294967295", "float32: inf | inf -> nan";
        Mul: NUMBERS => same, 0, ONE_STEP, number(x, y, i128::wrapping_mul, |a, b| a * b),
            "int32: -4 65536 | 3 65537 -> -12 65536", "float32: inf -2 | 0 0 -> nan -0";
        Div: FLOATS => same, 3, DIVISION, reals(x, y, |a, b| a / b), "float32: 1 -1 0 | 3 0 0 -> 0.33333334 -inf nan";
        /// Rounds towards minus infinity. An integer divided by 0 is 0.
        FloorDiv: NUMBERS => same, 3, LONG_DIVISION, number(x, y, |a, b| divide(a, b).0, |a, b| divide_floats(a, b).0),
            "int32: 7 -7 7 -2147483648 | 2 2 0 -1 -> 3 -4 0 -2147483648", "float64: 1 -1 | 0.1 inf -> 9 -1";
        /// The remainder of `FloorDiv`, with the sign of the divisor. An integer modulo 0 is 0.
        Mod: NUMBERS => same, 0, LONG_DIVISION, number(x, y, |a, b| divide(a, b).1, |a, b| divide_floats(a, b).1),
            "int32: -7 7 7 | 3 -3 0 -> 2 -2 0", "float64: -5.5 4 1 | 2 -2 0 -> 0.5 -0 nan";
        /// The remainder with the sign of the dividend. An integer modulo 0 is 0.
        Fmod: NUMBERS => same, 0, LONG_DIVISION, number(x, y, |a, b| a.checked_rem(b).unwrap_or(0), |a, b| a % b),
            "int32: -7 7 7 | 3 -3 0 -> -1 1 0", "float64: -5.5 1e+22 | 2 7 -> -1.5 4";
        /// An integer to a negative power is 0.
        Pow: NUMBERS => same, 8, LIBRARY, number(x, y, power, real_power),
            "int32: -2 0 3 | 3 0 21 -> -8 1 1870418611",
            "float32: -2 -2 2 1 | 2 0.5 0.5 nan -> 4 nan 1.4142135 1",
            "int32: 2 1 | -1 -1 -> 0 0";
        Atan2: FLOATS => same, 6, LIBRARY, reals(x, y, f64::atan2),
            "float32: 1 0 -0 | -2 0 -1 -> 2.6779451 0 -3.1415927";
        Hypot: FLOATS => same, 4, LIBRARY, reals(x, y, f64::hypot), "float32: 3 3e+30 inf | 4 4e+30 nan -> 5 5e+30 inf";
        CopySign: FLOATS => same, 0, ONE_STEP, reals(x, y, f64::copysign), "float32: 2 -3 | -0 1 -> -2 3";
        /// NaN if either is NaN. Of two zeros, either.
        Minimum: NUMBERS => same, 0, ONE_STEP, if x.is_nan() || x.compare(y) == Some(Ordering::Less) { x } else { y },
            "float32: 1 nan 1 | 2 1 nan -> 1 nan nan";
        /// NaN if either is NaN. Of two zeros, either.
        Maximum: NUMBERS => same, 0, ONE_STEP,
            if x.is_nan() || x.compare(y) == Some(Ordering::Greater) { x } else { y },
            "float32: 1 nan 1 | 2 1 nan -> 2 nan nan";
        And: DType::BITS => same, 0, ONE_STEP, integers(x, y, |a, b| a & b), "int32: 12 -1 | 10 7 -> 8 7";
        Or: DType::BITS => same, 0, ONE_STEP, integers(x, y, |a, b| a | b), "int32: 12 -8 | 10 1 -> 14 -7";
        Xor: DType::BITS => same, 0, ONE_STEP, integers(x, y, |a, b| a ^ b), "int32: 12 -1 | 10 7 -> 6 -8";
        /// A shift that is negative, or as large as the width, gives 0.
        Shl: DType::INTEGERS => same, 0, ONE_STEP, integers(x, y, |a, b| a << shift(x, b)),
            "int32: 3 1 1 1 | 2 31 32 -1 -> 12 -2147483648 0 0";
        /// A shift that is negative, or as large as the width, leaves only the sign.
        Shr: DType::INTEGERS => same, 0, ONE_STEP, integers(x, y, |a, b| a >> shift(x, b)),
            "int32: -9 -9 9 | 1 32 32 -> -5 -1 0", "uint32: 4294967295 | 31 -> 1";
        Eq: DType::COMPUTE => bool, 0, ONE_STEP, x.compare(y).is_some_and(Ordering::is_eq).into(),
            "float32: 1 1 nan -0 | 1 2 nan 0 -> 1 0 0 1";
        /// True if either is NaN.
        Ne: DType::COMPUTE => bool, 0, ONE_STEP, x.compare(y).is_none_or(Ordering::is_ne).into(),
            "float32: 1 1 nan -0 | 1 2 nan 0 -> 0 1 1 0";
        Lt: NUMBERS => bool, 0, ONE_STEP, x.compare(y).is_some_and(Ordering::is_lt).into(),
            "float32: 1 1 nan -0 | 1 2 nan 0 -> 0 1 0 0";
        Le: NUMBERS => bool, 0, ONE_STEP, x.compare(y).is_some_and(Ordering::is_le).into(),
            "float32: 1 1 nan -0 | 1 2 nan 0 -> 1 1 0 1";
        /// The number of ways to choose `y` of `x` items: 0 unless `0 <= y <= x`, and -1 if int32 cannot hold it.
        Binomial: &[DType::I32] => same, 0, FEW_STEPS,
            primitives::binomial(x.as_int() as i32, y.as_int() as i32).into(),
            "int32: 5 2 2345 2346 | 2 3 3 3 -> 10 0 2146453540 -1",
            "int32: 1300 1700 | 3 3 -> 365322100 817388900",
            "int32: 46342 65536 | 2 2 -> 1073767311 2147450880";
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

    /// Those that a scatter can fold with it.
    pub fn scattered_dtypes(self) -> &'static [DType] {
        match self {
            Fold::Sum => &[DType::I64, DType::F32, DType::F64],
            Fold::Max => &[DType::U32],
            Fold::Product | Fold::Min => &[],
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
    pub const ALL: &[Extreme] = &[Extreme::Min, Extreme::Max];

    /// Whether `item` is strictly nearer this end than `other`. Never, if either is NaN.
    pub fn prefers(self, item: Scalar, other: Scalar) -> bool {
        item.compare(other) == Some(if self == Extreme::Min { Ordering::Less } else { Ordering::Greater })
    }
}

fn ordinal(x: Scalar) -> Scalar {
    let sign = 1 << (8 * x.dtype().size() - 1);
    let flipped = if x.bits() & sign == 0 { sign } else { sign | (sign - 1) };
    Scalar::from_bits(Unary::Ordinal.result(x.dtype()), if x.is_nan() { 0 } else { x.bits() ^ flipped })
}

fn from_ordinal(x: Scalar) -> Scalar {
    let sign = 1 << (8 * x.dtype().size() - 1);
    let flipped = if x.bits() & sign != 0 { sign } else { sign | (sign - 1) };
    Scalar::from_bits(Unary::FromOrdinal.result(x.dtype()), x.bits() ^ flipped)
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

/// MinGW's own is off by several units in the last place, even where the power is exact.
fn real_power(base: f64, exponent: f64) -> f64 {
    if cfg!(all(windows, target_env = "gnu")) { libm::pow(base, exponent) } else { base.powf(exponent) }
}

fn power(base: i128, exponent: i128) -> i128 {
    if exponent < 0 {
        return 0;
    }
    (0..64).rev().fold(1i128, |power, bit| {
        power.wrapping_mul(power).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}
