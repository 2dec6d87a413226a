//! The ufuncs that are not operators, as methods. Each line holds a method's summary and its example.

use super::Ufunc;
use crate::array::{Array, Operand};

macro_rules! methods {
    ($(
        $(#[$about:meta])*
        $method:ident($($other:ident = $argument:literal)?) $ufunc:ident: $input:literal => $output:literal;
    )*) => {
        impl Array {$(
            $(#[$about])*
            ///
            /// ```
            #[doc = concat!("let x = gawky::Array::from_json(\"", $input, "\")?;")]
            #[doc = concat!("let expected = gawky::Array::from_json(\"", $output, "\")?;")]
            #[doc = concat!("let y = x.", stringify!($method), "(", $(stringify!($argument),)? ");")]
            /// assert!(y.almost_equal(&expected).item::<bool>()?);
            /// # Ok::<(), gawky::Error>(())
            /// ```
            #[track_caller]
            pub fn $method(&self $(, $other: impl Into<Operand>)?) -> Array {
                Ufunc::$ufunc.call_as(stringify!($method), &[self.into() $(, $other.into())?])
            }
        )*}
    };
}

methods! {
    /// Whether each number is greater than the other, like `>` in NumPy.
    gt(other = 2) Greater: "[[1, 2], [3]]" => "[[false, false], [true]]";
    /// Whether each number is at least the other, like `>=` in NumPy.
    ge(other = 2) GreaterEqual: "[[1, 2], [3]]" => "[[false, true], [true]]";
    /// Whether each number is less than the other, like `<` in NumPy.
    lt(other = 2) Less: "[[1, 2], [3]]" => "[[true, false], [false]]";
    /// Whether each number is at most the other, like `<=` in NumPy.
    le(other = 2) LessEqual: "[[1, 2], [3]]" => "[[true, true], [false]]";
    /// Whether each number or string equals the other, like `==` in NumPy.
    eq(other = 2) Equal: "[[1, 2], [null]]" => "[[false, true], [null]]";
    /// Whether each number or string differs from the other, like `!=` in NumPy.
    ne(other = 2) NotEqual: "[[1, 2], [null]]" => "[[true, false], [null]]";

    /// Whether each number is zero.
    logical_not() LogicalNot: "[0, 5]" => "[true, false]";
    /// Whether neither number is zero.
    logical_and(other = true) LogicalAnd: "[0, 5]" => "[false, true]";
    /// Whether either number is other than zero.
    logical_or(other = false) LogicalOr: "[0, 5]" => "[false, true]";
    /// Whether just one of the numbers is zero.
    logical_xor(other = true) LogicalXor: "[0, 5]" => "[true, false]";

    /// Whether each number is NaN, or each time is "not a time".
    isnan() IsNan: "[1.5]" => "[false]";
    /// Whether each number is infinite.
    isinf() IsInf: "[1.5]" => "[false]";
    /// Whether each number is neither infinite nor NaN.
    isfinite() IsFinite: "[1.5]" => "[true]";

    /// The lesser of two numbers, or NaN if either is NaN.
    minimum(other = 2) Minimum: "[[1, 2], [3]]" => "[[1, 2], [2]]";
    /// The greater of two numbers, or NaN if either is NaN.
    maximum(other = 2) Maximum: "[[1, 2], [3]]" => "[[2, 2], [3]]";
    /// The lesser of two numbers, leaving out one that is NaN.
    fmin(other = 2) Fmin: "[1.5, 2.5]" => "[1.5, 2.0]";
    /// The greater of two numbers, leaving out one that is NaN.
    fmax(other = 2) Fmax: "[1.5, 2.5]" => "[2.0, 2.5]";

    /// The absolute value, like `np.absolute`. That of a complex number is real.
    abs() Absolute: "[[-1, 2], []]" => "[[1, 2], []]";
    /// -1, 0 or 1. A complex number is divided by its absolute value.
    sign() Sign: "[-7, 0, 3]" => "[-1, 0, 1]";
    /// Each number with the sign of the other.
    copysign(sign = -1) CopySign: "[1.5, -2.5]" => "[-1.5, -2.5]";
    /// The complex conjugate. A real number is its own.
    conjugate() Conjugate: "[1.5]" => "[1.5]";

    /// Rounds down.
    floor() Floor: "[-1.5, 1.5]" => "[-2.0, 1.0]";
    /// Rounds up.
    ceil() Ceil: "[-1.5, 1.5]" => "[-1.0, 2.0]";
    /// Rounds towards zero.
    trunc() Trunc: "[-1.5, 1.5]" => "[-1.0, 1.0]";
    /// Rounds to the nearest whole float. A half goes to the even one.
    rint() Rint: "[1.5, 2.5]" => "[2.0, 2.0]";
    /// Divides and rounds down, like `//` in NumPy. An integer divided by 0 is 0.
    floor_divide(divisor = 2) FloorDivide: "[7, -7]" => "[3, -4]";
    /// The remainder with the sign of the dividend. That of `%` has the sign of the divisor.
    fmod(divisor = 2) Fmod: "[7, -7]" => "[1, -1]";

    /// Raises to a power. A negative integer power of an integer is an error.
    power(exponent = 3) Power: "[[1, 2], [3]]" => "[[1, 8], [27]]";
    /// Each number times itself.
    square() Square: "[-3, 4]" => "[9, 16]";
    /// The square root.
    sqrt() Sqrt: "[[4, 9], []]" => "[[2.0, 3.0], []]";
    /// The cube root.
    cbrt() Cbrt: "[-8]" => "[-2.0]";
    /// `sqrt(x * x + other * other)`, without overflow on the way.
    hypot(other = 4) Hypot: "[3]" => "[5.0]";

    /// e to the power of each number.
    exp() Exp: "[0, 1]" => "[1.0, 2.718282]";
    /// 2 to the power of each number.
    exp2() Exp2: "[-1, 3]" => "[0.5, 8.0]";
    /// `exp(x) - 1`, which is accurate near 0.
    expm1() Expm1: "[0, 1]" => "[0.0, 1.718282]";
    /// The natural logarithm.
    log() Log: "[1, 2]" => "[0.0, 0.693147]";
    /// The logarithm to base 2.
    log2() Log2: "[8]" => "[3.0]";
    /// The logarithm to base 10.
    log10() Log10: "[1000]" => "[3.0]";
    /// `log(1 + x)`, which is accurate near 0.
    log1p() Log1p: "[0, 1]" => "[0.0, 0.693147]";

    /// The sine of angles in radians.
    sin() Sin: "[0, 1]" => "[0.0, 0.841471]";
    /// The cosine of angles in radians.
    cos() Cos: "[0, 1]" => "[1.0, 0.540302]";
    /// The tangent of angles in radians.
    tan() Tan: "[0, 1]" => "[0.0, 1.557408]";
    /// The inverse sine, in radians.
    arcsin() Arcsin: "[1]" => "[1.570796]";
    /// The inverse cosine, in radians.
    arccos() Arccos: "[-1]" => "[3.141593]";
    /// The inverse tangent, in radians.
    arctan() Arctan: "[1]" => "[0.785398]";
    /// The angle in radians of the point that has this y and the other x.
    arctan2(x = -1) Arctan2: "[0, 1]" => "[3.141593, 2.356194]";
    /// The hyperbolic sine.
    sinh() Sinh: "[1]" => "[1.175201]";
    /// The hyperbolic cosine.
    cosh() Cosh: "[1]" => "[1.543081]";
    /// The hyperbolic tangent.
    tanh() Tanh: "[1]" => "[0.761594]";
    /// The inverse hyperbolic sine.
    arcsinh() Arcsinh: "[1]" => "[0.881374]";
    /// The inverse hyperbolic cosine.
    arccosh() Arccosh: "[2]" => "[1.316958]";
    /// The inverse hyperbolic tangent.
    arctanh() Arctanh: "[0.5]" => "[0.549306]";
    /// Degrees as radians.
    deg2rad() Deg2Rad: "[180]" => "[3.141593]";
    /// Radians as degrees.
    rad2deg() Rad2Deg: "[1]" => "[57.29578]";
}
