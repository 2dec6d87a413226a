//! The operations, under Awkward Array's names. Each records nodes through the layout views, reads no data, and
//! never asks how a list is stored or which device holds it.

mod axis;
mod combinatorics;
mod combine;
mod compare;
mod differentiate;
mod fields;
mod identities;
mod per_list;
mod records;
mod reduce;
mod slice;
mod sort;
mod statistics;
mod strings;
mod structure;
mod types;
mod ufunc;

pub use axis::Axis;
use axis::from_axis;
pub use combinatorics::{Cartesian, Combinations, argcartesian, cartesian};
pub use combine::{
    Broadcast, Concatenate, Condition, FieldPath, Zip, ZipField, broadcast, concatenate, if_else, transform, zip,
    zip_no_broadcast,
};
pub use compare::Compare;
pub use differentiate::{grad, jvp, value_and_grad, vjp};
pub use per_list::{Interp, Side};
pub use records::broadcast_fields;
pub use reduce::Reduce;
pub use slice::{Ellipsis, NewAxis, Selector, Slice, Span};
pub use sort::Sort;
pub(crate) use statistics::inertia;
pub use strings::{Pattern, Strings, ValueSet};
pub use structure::Padding;
pub use types::{AsType, ItemKind, Like};
pub use ufunc::{NanToNum, divmod, ufunc};

/// Lets a count stand for the options that a constructor makes from it.
macro_rules! from_integers {
    ($options:ident::$constructor:ident) => {
        $crate::ops::from_integers!($options::$constructor, i32, i64, usize);
    };
    ($options:ident::$constructor:ident, $($integer:ty),*) => {$(
        impl From<$integer> for $options {
            fn from(count: $integer) -> $options {
                $options::$constructor($crate::ops::saturated(count))
            }
        }
    )*};
}

use from_integers;

fn saturated(integer: impl TryInto<i64>) -> i64 {
    integer.try_into().unwrap_or(i64::MAX)
}
