//! Host memory: pooled blocks, the budget that they must fit, views that threads share, and prefetching.

mod budget;
mod column;
mod pool;
mod prefetch;

pub use self::budget::MemoryBudget;
pub use self::column::Column;
pub use self::pool::{Block, prefer_huge_pages};
pub use self::prefetch::{CACHE_LINE, PREFETCH_DISTANCE, Pace, Prefetcher, prefetch, prefetch_line};

/// Starts on a cache line. The stack is aligned to 16 bytes and starts at random, so vectors in a plain array cross
/// lines in some processes and not in others. A load that follows such a store waits until it is done.
#[repr(align(64))]
pub struct Aligned<T>(pub T);

/// Removes the first `len` elements from a slice, and returns them.
pub fn split_front<'a, T>(slice: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    let (front, rest) = std::mem::take(slice).split_at_mut(len);
    *slice = rest;
    front
}
