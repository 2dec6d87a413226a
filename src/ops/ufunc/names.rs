//! The ufuncs, and NumPy's names for them.

macro_rules! ufuncs {
    ($($arity:literal: $($variant:ident $name:literal),*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(super) enum Ufunc {
            $($($variant,)*)*
        }

        impl Ufunc {
            pub fn named(name: &str) -> Option<Ufunc> {
                match name {
                    $($($name => Some(Ufunc::$variant),)*)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $($(Ufunc::$variant => $name,)*)*
                }
            }

            pub fn arity(self) -> usize {
                match self {
                    $($(Ufunc::$variant)|* => $arity,)*
                }
            }
        }
    };
}

ufuncs! {
    1: Absolute "absolute", Negative "negative", Positive "positive", Sign "sign", Square "square",
        Conjugate "conjugate", Invert "invert", LogicalNot "logical_not",
        IsFinite "isfinite", IsInf "isinf", IsNan "isnan", Floor "floor", Ceil "ceil", Trunc "trunc", Rint "rint",
        Sqrt "sqrt", Cbrt "cbrt", Exp "exp", Exp2 "exp2", Expm1 "expm1",
        Log "log", Log2 "log2", Log10 "log10", Log1p "log1p",
        Sin "sin", Cos "cos", Tan "tan", Arcsin "arcsin", Arccos "arccos", Arctan "arctan",
        Sinh "sinh", Cosh "cosh", Tanh "tanh", Arcsinh "arcsinh", Arccosh "arccosh", Arctanh "arctanh",
        Deg2Rad "deg2rad", Rad2Deg "rad2deg";
    2: Add "add", Subtract "subtract", Multiply "multiply", Divide "divide", FloorDivide "floor_divide",
        Remainder "remainder", Fmod "fmod", Power "power", Arctan2 "arctan2", Hypot "hypot", CopySign "copysign",
        Minimum "minimum", Maximum "maximum", Fmin "fmin", Fmax "fmax",
        BitwiseAnd "bitwise_and", BitwiseOr "bitwise_or", BitwiseXor "bitwise_xor",
        LeftShift "left_shift", RightShift "right_shift",
        LogicalAnd "logical_and", LogicalOr "logical_or", LogicalXor "logical_xor",
        Equal "equal", NotEqual "not_equal", Less "less", LessEqual "less_equal",
        Greater "greater", GreaterEqual "greater_equal";
}

use Ufunc::*;

impl Ufunc {
    pub fn is_logical(self) -> bool {
        matches!(self, LogicalNot | LogicalAnd | LogicalOr | LogicalXor)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual)
    }
}
