//! Reads elements by index. An index out of range reads the last element, or 0 if there is none.

#[cfg(target_arch = "x86_64")]
mod avx512;
mod bytes;
mod loads;
mod strided;
mod windows;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

pub use self::bytes::words_of_bytes;
use self::loads::{anywhere, within};
pub use self::strided::strided;
use self::windows::{each_window, is_dense};
use super::compact;
use crate::memory::split_front;
use crate::processor::vector::{self, LANES};
use crate::processor::{Simd, on_avx512, vectorized};

/// `index` is int32 or int64.
pub fn gather(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index_dtype: DType, index: &[u8]) {
    with_bits!(dtype, T => match index_dtype.size() {
        4 => nearby::<T, false>(simd, cast_slice_mut(out), cast_slice(source), cast_slice(index)),
        _ => anywhere::<T, u64, 1>(simd, [cast_slice_mut(out)], [cast_slice(source)], cast_slice(index)),
    });
}

/// As [`gather`], unless an index is out of range: then it says so, and writes anything.
pub fn if_in_range(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index_dtype: DType, index: &[u8]) -> bool {
    with_bits!(dtype, T => match index_dtype.size() {
        4 => within::<T, u32, 1>(simd, [cast_slice_mut(out)], [cast_slice(source)], cast_slice(index)),
        _ => within::<T, u64, 1>(simd, [cast_slice_mut(out)], [cast_slice(source)], cast_slice(index)),
    })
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
            split_front(&mut out, len).fill(element);
            index = &index[len..];
        }
    });
}

/// For indexes that are consecutive positions where a mask is true.
pub fn survivors(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], mask: &[u8], index: &[u32]) {
    // Compacting every element is quicker than fetching the survivors, if there is one in so many.
    const MAX_SPARSITY: usize = 8;
    let range = index[0] as usize..index[index.len() - 1] as usize + 1;
    let (_, done): (usize, usize) = match dtype.size() == 4 && range.len() <= MAX_SPARSITY * index.len() {
        true => compact::keep_blocks(simd, cast_slice_mut(out), &cast_slice(source)[range.clone()], &mask[range]),
        false => (0, 0),
    };
    in_order(simd, &mut out[done * dtype.size()..], dtype, source, &index[done..]);
}

/// Gathers from several sources by one index, which if `ORDERED` never decreases.
pub fn several<const ORDERED: bool, const N: usize>(
    simd: Simd,
    mut outs: [&mut [u32]; N],
    sources: [&[u32]; N],
    index: &[u32],
) {
    let done = words::<ORDERED, N>(simd, outs.each_mut().map(|out| &mut **out), sources, index);
    if done < index.len() {
        anywhere(simd, outs.map(|out| &mut out[done..]), sources, &index[done..]);
    }
}

fn nearby<T: Pod, const ORDERED: bool>(simd: Simd, out: &mut [T], source: &[T], index: &[u32]) {
    let done = by_permutation::<T, ORDERED>(simd, out, source, index);
    if done < out.len() {
        anywhere(simd, [&mut out[done..]], [source], &index[done..]);
    }
}

/// Returns how many elements it has gathered.
fn by_permutation<T: Pod, const ORDERED: bool>(simd: Simd, out: &mut [T], source: &[T], index: &[u32]) -> usize {
    match size_of::<T>() {
        4 => words::<ORDERED, 1>(simd, [cast_slice_mut(out)], [cast_slice(source)], index),
        8 => on_avx512!(simd, double_words::<ORDERED>(cast_slice_mut(out), cast_slice(source), index)).unwrap_or(0),
        _ => 0,
    }
}

fn words<const ORDERED: bool, const N: usize>(
    simd: Simd,
    mut outs: [&mut [u32]; N],
    sources: [&[u32]; N],
    index: &[u32],
) -> usize {
    if let Some(done) = on_avx512!(simd, words::<ORDERED, N>(outs.each_mut().map(|out| &mut **out), sources, index)) {
        return done;
    }
    if !simd.has_shuffles() || !is_dense(index) {
        return 0;
    }
    // Where a spread repeats each element, one vector mostly holds all that a vector of it reads.
    let repeats = ORDERED && matches!(index, [first, .., last] if 2 * (last - first) as usize <= index.len());
    let narrow = outs.each_mut().map(|out| &mut **out);
    let repeated = if repeats { index } else { &[] };
    let done = vectorized!(simd => {
        each_window(
            narrow,
            sources,
            repeated,
            #[inline(always)] |index| (index[0], index[LANES - 1]),
            #[inline(always)] |index, first, window| vector::permute(simd, window, vector::subtract(simd, index, [first as u32; LANES])),
        )
    });
    if index.len() - done < LANES {
        return done;
    }
    let (outs, index) = (outs.map(|out| &mut out[done..]), &index[done..]);
    done + vectorized!(simd => {
        each_window(
            outs,
            sources,
            index,
            #[inline(always)] |index| if ORDERED { (index[0], index[LANES - 1]) } else { vector::bounds(simd, *index) },
            #[inline(always)] |index, first, window| vector::permute_two(simd, window, vector::subtract(simd, index, [first as u32; LANES])),
        )
    })
}

/// The reverse of a gather: writes each value at its index, which is in range.
pub fn place(out: &mut [u8], dtype: DType, values: &[u8], index: &[u32]) {
    with_bits!(dtype, T => {
        let out: &mut [T] = cast_slice_mut(out);
        index.iter().zip(cast_slice(values)).for_each(|(&index, &value)| out[index as usize] = value);
    });
}
