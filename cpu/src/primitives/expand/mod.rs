//! From the starts of lists to facts about their elements, for any window of positions.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use super::gather;
use crate::lists::Starts;
use crate::lists::prefix::running_max;
use crate::processor::{Simd, vectorized};

/// The elements that are labelled at once, on the stack.
const TILE: usize = 1024;

/// Gives each element in the window that begins at `first` its list's `label(list, start)`, which never decreases.
#[inline(always)]
fn label_lists(simd: Simd, out: &mut [u32], starts: Starts, first: usize, label: impl Fn(usize, u32) -> u32) {
    let window = first..first + out.len();
    let lists = starts.lists_in(window.clone());
    if 64 * lists.len() < out.len() {
        return vectorized!(simd => lists.for_each(|list| out[starts.clip(list, &window)].fill(label(list, starts[list]))));
    }
    // A loop over a short list costs a branch miss. So each list marks its start, and a running maximum does the rest.
    out.fill(0);
    out[0] = label(lists.start, starts[lists.start]);
    let (later, marks) = (&starts[lists.start + 1..lists.end], out.as_mut_ptr().wrapping_sub(first));
    // SAFETY: starts never decrease, so those after the first list's and up to the last list's lie in the window.
    let mark = |list: usize, start: u32| unsafe { marks.wrapping_add(start as usize).write(label(list, start)) };
    let (chunks, tail) = later.as_chunks::<8>();
    let chunks = (lists.start + 1..).step_by(8).zip(chunks);
    let mark_chunk = |(list, chunk): (usize, &[u32; 8])| (0..8).for_each(|step| mark(list + step, chunk[step]));
    if starts.of(lists.clone()).are_mostly_empty() {
        chunks.filter(|&(list, chunk)| chunk[0] != starts[list + 8]).for_each(mark_chunk);
    } else {
        chunks.for_each(mark_chunk);
    }
    (lists.end - tail.len()..).zip(tail).for_each(|(list, &start)| mark(list, start));
    running_max(simd, out);
}

pub fn parents(simd: Simd, out: &mut [u32], starts: Starts, first: usize) {
    label_lists(simd, out, starts, first, |list, _| list as u32);
}

/// Writes `element(list, place)` for each element in the window that begins at `first`.
///
/// A short list gets one stride or four whatever its length, which spares a branch miss. Later lists overwrite the
/// excess.
#[inline(always)]
fn fill_lists<T, const STRIDE: usize>(out: &mut [T], starts: Starts, first: usize, element: impl Fn(usize, u32) -> T) {
    let (window, mut list) = (first..first + out.len(), starts.list_at(first));
    let roomy = window.end.saturating_sub(4 * STRIDE);
    loop {
        let (part, mut start) = (starts.clip(list, &window), starts[list + 1] as usize);
        let skipped = (first + part.start - starts[list] as usize) as u32;
        out[part].iter_mut().enumerate().for_each(|(step, out)| *out = element(list, skipped + step as u32));
        if start >= window.end {
            return;
        }
        list += 1;
        let origin = out.as_mut_ptr().wrapping_sub(first);
        for &end in &starts[list + 1..] {
            let len = end as usize - start;
            if start >= roomy || len > 4 * STRIDE {
                break;
            }
            let write = |place: usize| {
                let stride: [T; STRIDE] = std::array::from_fn(|step| element(list, (place + step) as u32));
                // SAFETY: starts never decrease, so this one is in the window, and four strides from it are too.
                unsafe { origin.wrapping_add(start + place).cast::<[T; STRIDE]>().write(stride) };
            };
            write(0);
            if len > STRIDE {
                (1..4).for_each(|stride| write(stride * STRIDE));
            }
            (start, list) = (end as usize, list + 1);
        }
        if start >= window.end {
            return;
        }
    }
}

/// The place in its list of each element in the window that begins at `first`.
pub fn locals(simd: Simd, out: &mut [u32], starts: Starts, first: usize) {
    if !are_tiny(starts, first..first + out.len()) {
        return vectorized!(simd => fill_lists::<_, 8>(out, starts, first, |_, place| place));
    }
    label_lists(simd, out, starts, first, |_, start| start);
    starts_to_places(simd, out, first);
}

/// As [`locals`], given the list of each element.
pub fn locals_of_parents(simd: Simd, out: &mut [u32], starts: Starts, first: usize, parents: &[u32]) {
    gather::in_order(simd, cast_slice_mut(out), DType::U32, cast_slice(&starts), parents);
    starts_to_places(simd, out, first);
}

fn starts_to_places(simd: Simd, out: &mut [u32], first: usize) {
    vectorized!(simd => out.iter_mut().enumerate().for_each(|(step, out)| *out = (first + step) as u32 - *out));
}

/// As [`locals`], without a pass to widen them if the lists are not tiny.
pub fn wide_locals(simd: Simd, out: &mut [u64], starts: Starts, first: usize) {
    if !are_tiny(starts, first..first + out.len()) {
        return vectorized!(simd => fill_lists::<_, 8>(out, starts, first, |_, place| place.into()));
    }
    let mut places = [0; TILE];
    for (out, first) in out.chunks_mut(TILE).zip((first..).step_by(TILE)) {
        let places = &mut places[..out.len()];
        locals(simd, places, starts, first);
        vectorized!(simd => out.iter_mut().zip(places).for_each(|(out, place)| *out = (*place).into()));
    }
}

/// Whether the lists in a window are so short that [`fill_lists`] would mostly write excess.
fn are_tiny(starts: Starts, window: Range<usize>) -> bool {
    const MEAN: usize = 3;
    let later = starts.get(starts.list_at(window.start) + window.len() / MEAN);
    later.is_some_and(|&start| (start as usize) < window.end)
}

/// Gives each element in the window that begins at `first` its list's value.
pub fn spread(simd: Simd, out: &mut [u8], dtype: DType, values: &[u8], starts: Starts, first: usize) {
    if are_tiny(starts, first..first + out.len() / dtype.size()) {
        let mut lists = [0; TILE];
        for (out, first) in out.chunks_mut(TILE * dtype.size()).zip((first..).step_by(TILE)) {
            let lists = &mut lists[..out.len() / dtype.size()];
            parents(simd, lists, starts, first);
            gather::in_order(simd, out, dtype, values, lists);
        }
        return;
    }
    with_bits!(dtype, T => {
        let (out, values): (&mut [T], &[T]) = (cast_slice_mut(out), &cast_slice(values)[..starts.len() - 1]);
        const STRIDE: usize = if size_of::<T>() == 8 { 8 } else { 16 };
        vectorized!(simd => fill_lists::<_, STRIDE>(out, starts, first, move |list, _| values[list]));
    });
}

/// For each element, where its list starts.
pub fn list_starts(simd: Simd, out: &mut [u32], starts: Starts) {
    label_lists(simd, out, starts, starts[0] as usize, |_, start| start);
}

/// For each element, where its list ends.
pub fn list_ends(simd: Simd, out: &mut [u32], starts: Starts) {
    label_lists(simd, out, starts, starts[0] as usize, |list, _| starts[list + 1]);
}

pub fn counts(simd: Simd, out: &mut [u32], starts: &[u32]) {
    vectorized!(simd => {
        for ((out, start), end) in out.iter_mut().zip(starts).zip(&starts[1..]) {
            *out = end - start;
        }
    });
}
