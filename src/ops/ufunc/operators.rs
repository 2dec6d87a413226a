//! Rust's operators on arrays. They are NumPy's: `/` gives floats, and `%` has the sign of the divisor.

use std::ops;

use super::Ufunc;
use crate::array::{Array, Operand};

macro_rules! binary_operators {
    ($($operator:ident $method:ident $ufunc:ident;)*) => {$(
        binary_operators!(@one $operator $method $ufunc: [T: Into<Operand>] Array, T);
        binary_operators!(@one $operator $method $ufunc: [T: Into<Operand>] &Array, T);
        // With a second float or integer type on the left, the type of `2.0 * &array` could not be inferred.
        binary_operators!(@one $operator $method $ufunc: [] f64, Array);
        binary_operators!(@one $operator $method $ufunc: [] f64, &Array);
        binary_operators!(@one $operator $method $ufunc: [] i64, Array);
        binary_operators!(@one $operator $method $ufunc: [] i64, &Array);
    )*};
    (@one $operator:ident $method:ident $ufunc:ident: [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> ops::$operator<$right> for $left {
            type Output = Array;

            #[track_caller]
            fn $method(self, right: $right) -> Array {
                Ufunc::$ufunc.call(&[self.into(), right.into()])
            }
        }
    };
}

binary_operators! {
    Add add Add;
    Sub sub Subtract;
    Mul mul Multiply;
    Div div Divide;
    Rem rem Remainder;
    BitAnd bitand BitwiseAnd;
    BitOr bitor BitwiseOr;
    BitXor bitxor BitwiseXor;
    Shl shl LeftShift;
    Shr shr RightShift;
}

macro_rules! unary_operators {
    ($($operator:ident $method:ident $ufunc:ident $operand:ty;)*) => {$(
        impl ops::$operator for $operand {
            type Output = Array;

            #[track_caller]
            fn $method(self) -> Array {
                Ufunc::$ufunc.call(&[self.into()])
            }
        }
    )*};
}

unary_operators! {
    Neg neg Negative Array;
    Neg neg Negative &Array;
    Not not Invert Array;
    Not not Invert &Array;
}
