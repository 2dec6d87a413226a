//! What a physics analysis needs beyond Awkward Array: vectors, histograms, corrections and random numbers.

mod bits;
mod correction;
mod histogram;
mod json;
mod lumi_mask;
mod plot;
mod random;
mod real;
mod search;
mod vector;

pub use correction::{Correction, CorrectionSet, Inputs, Variable, VariableType};
pub use histogram::{Bins, Histogram, Key};
pub use lumi_mask::LumiMask;
pub use plot::Plot;
pub use random::Random;
pub use vector::P4;

/// Given operators on two references, adds those that take either operand by value.
macro_rules! by_value {
    ($type:ty: $($operator:ident $method:ident),*) => {
        $(by_value!(@each $type, $operator $method: $type, $type; $type, &$type; &$type, $type;);)*
    };
    (@each $type:ty, $operator:ident $method:ident: $($left:ty, $right:ty;)*) => {
        $(impl $operator<$right> for $left {
            type Output = $type;

            #[track_caller]
            fn $method(self, other: $right) -> $type {
                <&$type as $operator<&$type>>::$method(&self, &other)
            }
        })*
    };
}

use by_value;
