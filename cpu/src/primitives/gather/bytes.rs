//! Reads four bytes at each index.

use bytemuck::cast_slice;
use gawky_kernels::DType;

use crate::memory::{PREFETCH_DISTANCE, prefetch};
use crate::processor::element::Word;
use crate::processor::{Simd, vectorized};

/// `index` is int32 or int64. Each byte that is out of range is 0, and leaves the others of its word as they are.
pub fn words_of_bytes(simd: Simd, out: &mut [u32], source: &[u8], index_dtype: DType, index: &[u8]) {
    with_type!(index_dtype, I => each_word::<I>(simd, out, source, cast_slice(index)); I32 | U32: u32; u64);
}

fn each_word<I: Word>(simd: Simd, out: &mut [u32], source: &[u8], index: &[I]) {
    let greatest = vectorized!(simd => index.iter().copied().fold(I::ZERO, I::max));
    if greatest.into().saturating_add(4) <= source.len() as u64 {
        let word = |index: I| {
            // SAFETY: the word at the greatest index ends in the source.
            u32::from_le(unsafe { source.as_ptr().add(index.into() as usize).cast::<u32>().read_unaligned() })
        };
        let ((outs, last_outs), (chunks, tail)) = (out.as_chunks_mut::<4>(), index.as_chunks::<4>());
        for (out, chunk) in outs.iter_mut().zip(chunks) {
            // Strings are mostly read in order.
            prefetch(source.as_ptr().wrapping_add(chunk[0].into() as usize + PREFETCH_DISTANCE), 1);
            *out = chunk.map(word);
        }
        return last_outs.iter_mut().zip(tail).for_each(|(out, &index)| *out = word(index));
    }
    let rest = |index: I| usize::try_from(index.into()).ok().and_then(|index| source.get(index..)).unwrap_or_default();
    for (out, &index) in out.iter_mut().zip(index) {
        let byte = |step: usize| rest(index.plus(I::from_usize(step))).first().copied().unwrap_or(0);
        *out = u32::from_le_bytes(rest(index).first_chunk().copied().unwrap_or_else(|| std::array::from_fn(byte)));
    }
}
