//! What a program and its loops are fitted to.

use crate::long_writes::LongWrites;
use crate::simd::Simd;

#[derive(Clone, Copy)]
pub struct Processor {
    pub simd: Simd,
    pub long_writes: LongWrites,
}
