//! Gathers one place of every regular list, as a component of vectors or a part of complex numbers.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::memory::{PREFETCH_DISTANCE, prefetch};
use crate::processor::{Simd, vectorized};

/// `source` begins with the first list. A place out of range reads the last item, or 0 if there is none.
pub fn strided(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], size: usize, place: usize) {
    let Some(last) = size.checked_sub(1) else { return out.fill(0) };
    with_bits!(dtype, T => {
        let (out, source): (&mut [T], &[T]) = (cast_slice_mut(out), &cast_slice(source)[place.min(last)..]);
        match size {
            2 => of_size::<T, 2>(simd, out, source),
            3 => of_size::<T, 3>(simd, out, source),
            4 => of_size::<T, 4>(simd, out, source),
            _ => one_by_one(out, source, size),
        }
    });
}

/// With the size known, compilers shuffle whole vectors.
fn of_size<T: Pod, const SIZE: usize>(simd: Simd, out: &mut [T], source: &[T]) {
    let (lists, done) = (source.as_chunks::<SIZE>().0, out.len().min(source.len() / SIZE));
    let whole = &mut out[..done];
    vectorized!(simd => whole.iter_mut().zip(lists).for_each(|(out, list)| *out = list[0]));
    one_by_one(&mut out[done..], &source[done * SIZE..], SIZE);
}

fn one_by_one<T: Pod>(out: &mut [T], source: &[T], size: usize) {
    for (out, item) in out.iter_mut().zip(source.iter().step_by(size)) {
        prefetch(std::ptr::from_ref(item).wrapping_byte_add(PREFETCH_DISTANCE), 1);
        *out = *item;
    }
}
