//! Folds weights into a target, at indexes.

mod histogram;
mod listed;
mod maxima;
mod places;
mod sums;

pub use self::histogram::bin;
pub use self::maxima::ScatterMaxima;
pub use self::places::Places;
pub use self::sums::{Entries, ScatterSums, Weights};
