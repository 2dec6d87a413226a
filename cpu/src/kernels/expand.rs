//! From the starts of lists to facts about their elements, for any window of positions.

use crate::simd::{Simd, vectorized};

/// A list is written this many elements at a time, past its end if need be, so that short lists cost no branch miss.
pub const STRIDE: usize = 16;

/// The list that holds a position.
pub fn list_at(starts: &[u32], position: usize) -> usize {
    starts.partition_point(|&start| start as usize <= position) - 1
}

/// Fills the window that begins at position `first` from `stride(list, local)`: a list's elements from `local` on.
#[inline(always)]
pub fn fill_lists<T: Copy>(
    out: &mut [T],
    starts: &[u32],
    first: usize,
    mut stride: impl FnMut(usize, usize) -> [T; STRIDE],
) {
    let first_list = list_at(starts, first);
    let (mut filled, mut local) = (0, first - starts[first_list] as usize);
    for (list, &end) in (first_list..).zip(&starts[first_list + 1..]) {
        let end = end as usize - first;
        loop {
            let elements = stride(list, local);
            match &mut out[filled..] {
                rest if rest.len() >= STRIDE => rest[..STRIDE].copy_from_slice(&elements),
                [] => return,
                rest => copy_front(rest, elements),
            }
            if end.min(out.len()) <= filled + STRIDE {
                break;
            }
            (filled, local) = (filled + STRIDE, local + STRIDE);
        }
        (filled, local) = (end.min(out.len()), 0);
    }
}

#[cold]
fn copy_front<T: Copy>(out: &mut [T], elements: [T; STRIDE]) {
    out.copy_from_slice(&elements[..out.len()]);
}

pub fn parents(simd: Simd, out: &mut [u32], starts: &[u32], first: usize) {
    vectorized!(simd => fill_lists(out, starts, first, |list, _| [list as u32; STRIDE]));
}

pub fn locals(simd: Simd, out: &mut [u32], starts: &[u32], first: usize) {
    vectorized!(simd => fill_lists(out, starts, first, |_, local| std::array::from_fn(|step| local as u32 + step as u32)));
}

pub fn counts(simd: Simd, out: &mut [u32], starts: &[u32]) {
    vectorized!(simd => {
        for ((out, start), end) in out.iter_mut().zip(starts).zip(&starts[1..]) {
            *out = end - start;
        }
    });
}

/// Turns a slice of stored offsets into starts, and tells whether they never decrease.
pub fn rebase(simd: Simd, out: &mut [u32], dtype: gawky_kernels::DType, offsets: &[u8]) -> bool {
    with_type!(dtype, T => {
        let offsets: &[T] = bytemuck::cast_slice(offsets);
        vectorized!(simd => {
            let (first, mut ordered) = (offsets[0], true);
            out[0] = 0;
            for ((out, start), end) in out[1..].iter_mut().zip(offsets).zip(&offsets[1..]) {
                *out = end.wrapping_sub(first) as _;
                ordered &= start <= end;
            }
            ordered
        })
    }; I32 | U32: u32; i64)
}

/// The starts of lists of one size, modulo 2^32.
pub fn regular_starts(simd: Simd, out: &mut [u32], size: u32) {
    vectorized!(simd => out.iter_mut().enumerate().for_each(|(list, out)| *out = size.wrapping_mul(list as u32)));
}
