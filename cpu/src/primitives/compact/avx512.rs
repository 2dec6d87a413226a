//! Compacts with AVX-512's own instruction for it.

use std::arch::x86_64::_mm512_mask_compress_epi32;

use crate::processor::Simd;
use crate::processor::vector::recast;

#[inline]
#[target_feature(enable = "avx512f,popcnt")]
pub fn keep_blocks(simd: Simd, out: &mut [u32], values: &[u32], mask: &[u8]) -> (usize, usize) {
    // Merging spares some processors a false dependency on the result's register.
    let compress = |items, bits: u32| recast(_mm512_mask_compress_epi32(recast(items), bits as u16, recast(items)));
    super::each_block::<16>(simd, out, values, mask, compress)
}
