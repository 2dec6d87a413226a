//! Reductions of lists and of whole columns.

mod arg;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod booleans;
pub mod compensated;
mod fold;
mod ranks;

pub use self::arg::{ArgReduction, NOWHERE};
pub use self::fold::{fold_long, has_nan, reduce, total, wide};
