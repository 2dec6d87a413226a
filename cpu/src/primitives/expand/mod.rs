//! From the starts of lists to facts about their elements, for any window of positions.

pub mod regular;
mod runs;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::DType;

pub use self::runs::{Sources, copy_columns, copy_runs, shift};
use super::gather;
use crate::lists::prefix::running_max;
use crate::lists::{Starts, Window};
use crate::memory::Aligned;
use crate::processor::{Simd, vectorized};

/// The elements that are labelled at once, on the stack.
const TILE: usize = 1024;

/// Lists with fewer items on average are so short that writing each as whole vectors would mostly write excess.
pub const MIN_MEAN_FOR_VECTORS: usize = 3;

/// From this mean length on, so many lists pass a stride of eight that one of sixteen is quicker.
const MIN_MEAN_FOR_SIXTEEN: usize = 6;

fn are_tiny(window: Window) -> bool {
    MIN_MEAN_FOR_VECTORS * (window.lists().len() - 1) > window.positions().len()
}

/// The longest list that gets one stride and not four. Where many are longer than a stride, telling them apart costs more
/// in branch misses than it spares.
fn one_stride_up_to(window: Window, stride: usize) -> usize {
    if window.positions().len() >= stride * window.lists().len() { 0 } else { stride }
}

/// Gives each element its list's `label(list, start)`, which never decreases.
#[inline(always)]
fn label_lists(simd: Simd, out: &mut [u32], window: Window, label: impl Fn(usize, u32) -> u32) {
    let (starts, lists, first) = (window.starts(), window.lists(), window.positions().start);
    assert_eq!(out.len(), window.positions().len());
    if 64 * lists.len() < out.len() {
        return vectorized!(simd => lists.for_each(|list| out[window.clip(list)].fill(label(list, starts[list]))));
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

pub fn parents(simd: Simd, out: &mut [u32], window: Window) {
    label_lists(simd, out, window, |list, _| list as u32);
}

/// Whether each element is the first of its list.
pub fn firsts(out: &mut [u8], window: Window) {
    let first = window.positions().start;
    out.fill(0);
    for &start in &window.starts()[window.lists()] {
        out.get_mut((start as usize).wrapping_sub(first)).into_iter().for_each(|is_first| *is_first = 1);
    }
}

/// Writes `element(list, place)` for each element.
///
/// A short list gets one stride or four whatever its length, which spares a branch miss. Later lists overwrite the
/// excess.
#[inline(always)]
fn fill_lists<T, const STRIDE: usize>(out: &mut [T], window: Window, element: impl Fn(usize, u32) -> T) {
    let (starts, positions, mut list) = (window.starts(), window.positions(), window.lists().start);
    assert_eq!(out.len(), positions.len());
    let one_stride = one_stride_up_to(window, STRIDE);
    let (first, roomy) = (positions.start, positions.end.saturating_sub(STRIDE));
    loop {
        let (part, mut start) = (window.clip(list), starts[list + 1] as usize);
        let skipped = (first + part.start - starts[list] as usize) as u32;
        out[part].iter_mut().enumerate().for_each(|(step, out)| *out = element(list, skipped + step as u32));
        if start >= positions.end {
            return;
        }
        list += 1;
        let origin = out.as_mut_ptr().wrapping_sub(first);
        for &end in &starts[list + 1..] {
            let len = end as usize - start;
            if start >= roomy {
                break;
            }
            let write = |place: usize| {
                let stride: [T; STRIDE] = std::array::from_fn(|step| element(list, (place + step) as u32));
                // SAFETY: starts never decrease, so this one is in the window, and each stride was found to end there.
                unsafe { origin.wrapping_add(start + place).cast::<[T; STRIDE]>().write(stride) };
            };
            write(0);
            if len > one_stride {
                if len > 4 * STRIDE || start + 3 * STRIDE >= roomy {
                    break;
                }
                write(STRIDE);
                write(2 * STRIDE);
                write(3 * STRIDE);
            }
            (start, list) = (end as usize, list + 1);
        }
        if start >= positions.end {
            return;
        }
    }
}

/// The place of each element in its list.
pub fn locals(simd: Simd, out: &mut [u32], window: Window) {
    match window.positions().len() / window.lists().len() {
        _ if are_tiny(window) => {
            label_lists(simd, out, window, |_, start| start);
            starts_to_places(simd, out, window.positions().start);
        }
        ..MIN_MEAN_FOR_SIXTEEN => vectorized!(simd => fill_lists::<_, 8>(out, window, |_, place| place)),
        _ => vectorized!(simd => fill_lists::<_, 16>(out, window, |_, place| place)),
    }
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
pub fn wide_locals(simd: Simd, out: &mut [u64], window: Window) {
    if !are_tiny(window) {
        return vectorized!(simd => fill_lists::<_, 8>(out, window, |_, place| place.into()));
    }
    let places = &mut Aligned([0; TILE]).0;
    for (out, window) in out.chunks_mut(TILE).zip(window.chunks(TILE)) {
        let places = &mut places[..out.len()];
        locals(simd, places, window);
        vectorized!(simd => out.iter_mut().zip(places).for_each(|(out, place)| *out = (*place).into()));
    }
}

/// Gives each element its list's value.
pub fn spread(simd: Simd, out: &mut [u8], dtype: DType, values: &[u8], window: Window) {
    if are_tiny(window) {
        let lists = &mut Aligned([0; TILE]).0;
        for (out, window) in out.chunks_mut(TILE * dtype.size()).zip(window.chunks(TILE)) {
            let lists = &mut lists[..out.len() / dtype.size()];
            parents(simd, lists, window);
            gather::in_order(simd, out, dtype, values, lists);
        }
        return;
    }
    with_bits!(dtype, T => {
        let (out, values): (&mut [T], &[T]) = (cast_slice_mut(out), &cast_slice(values)[..window.starts().len() - 1]);
        if size_of::<T>() == 8 && out.len() >= MIN_MEAN_FOR_SIXTEEN * window.lists().len() {
            return vectorized!(simd => fill_lists::<_, 16>(out, window, move |list, _| values[list]));
        }
        vectorized!(simd => fill_lists::<_, { runs::stride::<T>() }>(out, window, move |list, _| values[list]));
    });
}

pub fn counts(simd: Simd, out: &mut [u32], starts: &[u32]) {
    vectorized!(simd => {
        for ((out, start), end) in out.iter_mut().zip(starts).zip(&starts[1..]) {
            *out = end - start;
        }
    });
}
