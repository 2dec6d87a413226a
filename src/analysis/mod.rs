//! What a physics analysis needs beyond Awkward Array: four-vectors and histograms.

mod bins;
mod fill;
mod four_vector;
mod histogram;
mod plot;

pub use bins::Bins;
pub use four_vector::P4;
pub use histogram::Histogram;

/// Given the sum of two references, adds the sums that take either operand by value.
macro_rules! sums_by_value {
    ($type:ty) => {
        sums_by_value!($type: $type, $type; $type, &$type; &$type, $type;);
    };
    ($type:ty: $($left:ty, $right:ty;)*) => {
        $(impl Add<$right> for $left {
            type Output = $type;

            #[track_caller]
            fn add(self, other: $right) -> $type {
                <&$type as Add<&$type>>::add(&self, &other)
            }
        })*
    };
}

use sums_by_value;
