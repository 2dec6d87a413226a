//! From the starts of lists to facts about their elements, for any window of positions.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use super::gather;
use super::scan::running_max;
use crate::simd::{Simd, vectorized};

/// The elements that are labelled at once, on the stack.
const TILE: usize = 1024;

/// The list that holds a position.
fn list_at(starts: &[u32], position: usize) -> usize {
    starts.partition_point(|&start| start as usize <= position) - 1
}

/// The lists that hold some of a window of positions, and the empty ones between them.
pub fn lists_in(starts: &[u32], window: Range<usize>) -> Range<usize> {
    let first = list_at(starts, window.start);
    // The last is probably near, and galloping there spares the cache.
    let rest = &starts[first..];
    let mut reach = window.len().min(rest.len());
    while reach < rest.len() && (rest[reach - 1] as usize) < window.end {
        reach = (2 * reach).min(rest.len());
    }
    first..first + list_at(&rest[..reach], window.end - 1) + 1
}

/// Whether a branch that skips eight empty lists would seldom be missed.
pub(super) fn are_mostly_empty(lists: usize, elements: usize) -> bool {
    lists > 32 * elements
}

/// Each list's part of a window, counted from the window's start.
#[inline(always)]
pub fn clip(starts: &[u32], list: usize, window: &Range<usize>) -> Range<usize> {
    let clip = |position: u32| (position as usize).max(window.start).min(window.end) - window.start;
    clip(starts[list])..clip(starts[list + 1])
}

/// Gives each element in the window that begins at `first` its list's `label(list, start)`, which never decreases.
#[inline(always)]
fn label_lists(simd: Simd, out: &mut [u32], starts: &[u32], first: usize, label: impl Fn(usize, u32) -> u32) {
    let window = first..first + out.len();
    let lists = lists_in(starts, window.clone());
    if 64 * lists.len() < out.len() {
        return vectorized!(simd => lists.for_each(|list| out[clip(starts, list, &window)].fill(label(list, starts[list]))));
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
    if are_mostly_empty(lists.len(), out.len()) {
        chunks.filter(|&(list, chunk)| chunk[0] != starts[list + 8]).for_each(mark_chunk);
    } else {
        chunks.for_each(mark_chunk);
    }
    (lists.end - tail.len()..).zip(tail).for_each(|(list, &start)| mark(list, start));
    running_max(simd, out);
}

pub fn parents(simd: Simd, out: &mut [u32], starts: &[u32], first: usize) {
    label_lists(simd, out, starts, first, |list, _| list as u32);
}

/// Writes `element(list, place)` for each element in the window that begins at `first`.
///
/// A short list gets one stride or four whatever its length, which spares a branch miss. Later lists overwrite the
/// excess.
#[inline(always)]
fn fill_lists<T, const STRIDE: usize>(out: &mut [T], starts: &[u32], first: usize, element: impl Fn(usize, u32) -> T) {
    let (window, mut list) = (first..first + out.len(), list_at(starts, first));
    let roomy = window.end.saturating_sub(4 * STRIDE);
    loop {
        let (part, mut start) = (clip(starts, list, &window), starts[list + 1] as usize);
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
pub fn locals(simd: Simd, out: &mut [u32], starts: &[u32], first: usize) {
    if !are_tiny(starts, first..first + out.len()) {
        return vectorized!(simd => fill_lists::<_, 8>(out, starts, first, |_, place| place));
    }
    label_lists(simd, out, starts, first, |_, start| start);
    starts_to_places(simd, out, first);
}

/// As [`locals`], given the list of each element.
pub fn locals_of_parents(simd: Simd, out: &mut [u32], starts: &[u32], first: usize, parents: &[u32]) {
    gather::in_order(simd, cast_slice_mut(out), DType::U32, cast_slice(starts), parents);
    starts_to_places(simd, out, first);
}

fn starts_to_places(simd: Simd, out: &mut [u32], first: usize) {
    vectorized!(simd => out.iter_mut().enumerate().for_each(|(step, out)| *out = (first + step) as u32 - *out));
}

/// As [`locals`], without a pass to widen them if the lists are not tiny.
pub fn wide_locals(simd: Simd, out: &mut [u64], starts: &[u32], first: usize) {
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
fn are_tiny(starts: &[u32], window: Range<usize>) -> bool {
    const MEAN: usize = 3;
    let later = starts.get(list_at(starts, window.start) + window.len() / MEAN);
    later.is_some_and(|&start| (start as usize) < window.end)
}

/// Gives each element in the window that begins at `first` its list's value.
pub fn spread(simd: Simd, out: &mut [u8], dtype: DType, values: &[u8], starts: &[u32], first: usize) {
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
pub fn list_starts(simd: Simd, out: &mut [u32], starts: &[u32]) {
    label_lists(simd, out, starts, starts[0] as usize, |_, start| start);
}

/// For each element, where its list ends.
pub fn list_ends(simd: Simd, out: &mut [u32], starts: &[u32]) {
    label_lists(simd, out, starts, starts[0] as usize, |list, _| starts[list + 1]);
}

pub fn counts(simd: Simd, out: &mut [u32], starts: &[u32]) {
    vectorized!(simd => {
        for ((out, start), end) in out.iter_mut().zip(starts).zip(&starts[1..]) {
            *out = end - start;
        }
    });
}

/// Turns a slice of stored offsets into starts, and tells whether they never decrease.
pub fn rebase(simd: Simd, out: &mut [u32], dtype: DType, offsets: &[u8]) -> bool {
    with_type!(dtype, T => {
        let offsets: &[T] = cast_slice(offsets);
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
