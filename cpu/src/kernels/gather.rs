//! Reads elements by index. An index out of range reads the last element, or 0 if there is none.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::simd::Simd;

/// `index` is int32 or int64.
pub fn gather(_simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index_dtype: DType, index: &[u8]) {
    with_bits!(dtype, T => match index_dtype.size() {
        4 => one_by_one::<T, u32>(cast_slice_mut(out), cast_slice(source), cast_slice(index)),
        _ => one_by_one::<T, u64>(cast_slice_mut(out), cast_slice(source), cast_slice(index)),
    });
}

/// Plain loads are faster than gather instructions.
#[inline(never)]
fn one_by_one<T: Pod, I: Pod + Into<u64>>(out: &mut [T], source: &[T], index: &[I]) {
    let Some(last) = source.len().checked_sub(1) else { return out.fill(T::zeroed()) };
    for (out, &index) in out.iter_mut().zip(index) {
        *out = source[(index.into() as usize).min(last)];
    }
}
