//! Reads elements by index. An index out of range reads the last element, or 0 if there is none.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::simd::{Simd, vectorized};

/// `index` is int32 or int64.
pub fn gather(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index_dtype: DType, index: &[u8]) {
    with_bits!(dtype, T => match index_dtype.size() {
        4 => nearby::<T, false>(simd, cast_slice_mut(out), cast_slice(source), cast_slice(index)),
        _ => anywhere::<T, u64>(simd, cast_slice_mut(out), cast_slice(source), cast_slice(index)),
    });
}

/// For indexes that never decrease.
pub fn in_order(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index: &[u32]) {
    let has_long_runs = matches!(index, [first, .., last] if LONG_RUN * (last - first + 1) as usize <= index.len());
    with_bits!(dtype, T => match has_long_runs {
        true => in_runs::<T>(simd, cast_slice_mut(out), cast_slice(source), index),
        false => nearby::<T, true>(simd, cast_slice_mut(out), cast_slice(source), index),
    });
}

/// Searching for the end of a run of equal indexes pays from this length.
const LONG_RUN: usize = 128;

fn in_runs<T: Pod>(simd: Simd, mut out: &mut [T], source: &[T], mut index: &[u32]) {
    vectorized!(simd => {
        while let [first, .., last] | [first @ last] = *index {
            let len = if first == last { index.len() } else { index.partition_point(|&other| other == first) };
            let element = source.get(first as usize).or(source.last()).copied().unwrap_or(T::zeroed());
            super::split_front(&mut out, len).fill(element);
            index = &index[len..];
        }
    });
}

/// For indexes that are consecutive positions where a mask is true.
pub fn survivors(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], mask: &[u8], index: &[u32]) {
    // Sifting every element is quicker than fetching the survivors, if there is one in so many.
    const SPARSEST: usize = 8;
    let range = index[0] as usize..index[index.len() - 1] as usize + 1;
    let (_, done): (usize, usize) = match dtype.size() == 4 && range.len() <= SPARSEST * index.len() {
        true => on_x86!(keep(simd, cast_slice_mut(out), &cast_slice(source)[range.clone()], &mask[range])),
        false => (0, 0),
    };
    in_order(simd, &mut out[done * dtype.size()..], dtype, source, &index[done..]);
}

fn nearby<T: Pod, const ORDERED: bool>(simd: Simd, out: &mut [T], source: &[T], index: &[u32]) {
    // Permuting pays only if neighbouring indexes are close, and a wrong guess costs a branch miss for each vector.
    const SPARSEST: usize = 2;
    let are_dense = matches!(index, [first, .., last] if first.abs_diff(*last) as usize <= SPARSEST * index.len());
    let done: usize = if are_dense { on_x86!(gather::<T, ORDERED>(simd, out, source, index)) } else { 0 };
    if done < out.len() {
        anywhere(simd, &mut out[done..], source, &index[done..]);
    }
}

/// The reverse of a gather: writes each value at its index, which is in range.
pub fn place(out: &mut [u8], dtype: DType, values: &[u8], index: &[u32]) {
    with_bits!(dtype, T => {
        let out: &mut [T] = cast_slice_mut(out);
        index.iter().zip(cast_slice(values)).for_each(|(&index, &value)| out[index as usize] = value);
    });
}

/// Plain loads are as fast as gather instructions at best, and five times as fast where microcode guards those.
#[inline(never)]
fn anywhere<T: Pod, I: Pod + Ord + Into<u64>>(simd: Simd, out: &mut [T], source: &[T], index: &[I]) {
    let greatest = vectorized!(simd => index.iter().copied().fold(I::zeroed(), I::max));
    if greatest.into() >= source.len() as u64 {
        return clamped(out, source, index);
    }
    let ((out_chunks, out_tail), (chunks, tail)) = (out.as_chunks_mut::<8>(), index.as_chunks::<8>());
    for (out, index) in out_chunks.iter_mut().zip(chunks) {
        // SAFETY: no index is greater than `greatest`, which is in range.
        (0..8).for_each(|k| out[k] = unsafe { *source.get_unchecked(index[k].into() as usize) });
    }
    clamped(out_tail, source, tail);
}

#[inline(never)]
pub(super) fn clamped<T: Pod, I: Pod + Into<u64>>(out: &mut [T], source: &[T], index: &[I]) {
    let Some(last) = source.len().checked_sub(1) else { return out.fill(T::zeroed()) };
    for (out, &index) in out.iter_mut().zip(index) {
        *out = source[index.into().min(last as u64) as usize];
    }
}
