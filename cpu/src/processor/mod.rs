//! The processor: its instruction set, its vectors, its way of writing to memory, and its threads.

mod dispatch;
pub mod element;
mod stores;
pub mod vector;
mod workers;

pub use self::dispatch::{InstructionSet, Simd};
pub(crate) use self::dispatch::{on_avx512, vectorized};
pub use self::stores::{MAX_CACHED_BYTES, StorePolicy, store_fence};
pub use self::workers::{Parallel, Workers};

/// What a program and its loops are fitted to.
#[derive(Clone, Copy)]
pub struct Processor {
    pub simd: Simd,
    pub stores: StorePolicy,
}
