//! The eight primitives, each defined by the plainest loop that works. Every back end is tested against them.
//!
//! Lists are given by offsets that start at 0 and never decrease. A whole array is one list.

mod argsort;
mod compact;
mod concatenate;
mod expand;
mod map;
mod reduce;
mod scan;
mod scatter;

pub use argsort::argsort;
pub use compact::compact;
pub use concatenate::concatenate;
pub use expand::{Expanded, expand};
pub use map::{binomial, gather, unrank};
pub use reduce::{arg_reduce, reduce};
pub use scan::{offsets, scan};
pub use scatter::scatter;

fn lists(offsets: &[usize]) -> impl Iterator<Item = std::ops::Range<usize>> {
    offsets.windows(2).map(|list| list[0]..list[1])
}
