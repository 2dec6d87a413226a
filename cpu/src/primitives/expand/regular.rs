//! Lists of one size need no starts: an element's list and place are the quotient and the remainder of its position.
//!
//! Processors divide only floats in vectors. Half a position more is at least `0.5 / size` from a whole quotient, which
//! rounding cannot bridge while the numbers stay under [`LIMIT`].

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::memory::split_front;
use crate::processor::{Simd, vectorized};

/// Of a list's size and the length of a result together.
pub const LIMIT: usize = 1 << 20;

pub fn parents(simd: Simd, out: &mut [u32], first: usize, size: usize) {
    let first_list = (first / size) as u32;
    vectorized!(simd => divide(out, first, size, #[inline(always)] |_, lists| first_list + lists));
}

pub fn locals(simd: Simd, out: &mut [u32], first: usize, size: usize) {
    vectorized!(simd => divide(out, first, size, #[inline(always)] |position, lists| position - lists * size as u32));
}

/// Gives each element its list's value. It does nothing, and says so, unless the lists are too short for whole vectors.
pub fn repeat(simd: Simd, out: &mut [u8], dtype: DType, values: &[u8], first: usize, size: usize) -> bool {
    with_bits!(dtype, T => {
        let (out, values) = (cast_slice_mut::<u8, T>(out), cast_slice(values));
        match size {
            1 => repeat_times::<T, 1>(simd, out, values, first),
            2 => repeat_times::<T, 2>(simd, out, values, first),
            3 => repeat_times::<T, 3>(simd, out, values, first),
            4 => repeat_times::<T, 4>(simd, out, values, first),
            _ => return false,
        }
    });
    true
}

fn repeat_times<T: Pod, const SIZE: usize>(simd: Simd, mut out: &mut [T], values: &[T], first: usize) {
    let head = (first.next_multiple_of(SIZE) - first).min(out.len());
    split_front(&mut out, head).fill(values[first / SIZE]);
    let ((lists, tail), values) = (out.as_chunks_mut::<SIZE>(), &values[first.div_ceil(SIZE)..]);
    tail.iter_mut().for_each(|out| *out = values[lists.len()]);
    vectorized!(simd => lists.iter_mut().zip(values).for_each(|(list, &value)| *list = [value; SIZE]));
}

/// `result` gets each position and its list, both counted from the first list.
#[inline(always)]
fn divide(out: &mut [u32], first: usize, size: usize, result: impl Fn(u32, u32) -> u32) {
    assert!(size + out.len() <= LIMIT);
    let inverse = 1.0 / size as f32;
    for (out, position) in out.iter_mut().zip((first % size) as i32..) {
        // SAFETY: the quotient is finite, and under the limit.
        let lists = unsafe { ((position as f32 + 0.5) * inverse).to_int_unchecked::<i32>() };
        *out = result(position as u32, lists as u32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_divide_exactly_up_to_the_limit() {
        let (simd, mut out) = (Simd::detect(None), vec![0; 1 << 14]);
        for size in (1..300).chain((300..LIMIT - out.len()).step_by(9973)).chain([LIMIT - out.len()]) {
            let first = 1000 * size - 1;
            parents(simd, &mut out, first, size);
            assert!(out.iter().zip(first..).all(|(&list, position)| list as usize == position / size), "{size}");
            locals(simd, &mut out, first, size);
            assert!(out.iter().zip(first..).all(|(&place, position)| place as usize == position % size), "{size}");
        }
    }
}
