//! Gathers in which each list reads consecutive elements, as slices, padding, products and strings do. They need no
//! index: each list is one short copy.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::lists::Window;
use crate::memory::prefetch;
use crate::processor::{Simd, vectorized};

/// The lists may come from far apart, so the processor cannot guess what they read.
const LISTS_AHEAD: usize = 16;

/// The most that a list copies as whole strides.
const MAX_STRIDE_BYTES: usize = 4 * stride::<u64>() * size_of::<u64>();

/// The elements that a short list writes at once.
pub(super) const fn stride<T>() -> usize {
    match size_of::<T>() {
        1 => 32,
        8 => 8,
        _ => 16,
    }
}

/// Where each list reads from.
#[derive(Clone, Copy)]
pub enum Sources<'a> {
    /// What is added to each of its positions, wrapping.
    Distances(&'a [i32]),
    /// What its first position reads.
    Firsts(&'a [i64]),
}

/// An element that is out of range is any element, or 0.
pub fn copy_runs(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], window: Window, sources: Sources) {
    // Lists near the end of the source cannot copy whole strides, and in a short table every list is.
    let mut padded;
    let source = if source.len() <= MAX_STRIDE_BYTES {
        padded = [0u64; 2 * MAX_STRIDE_BYTES / 8];
        cast_slice_mut(&mut padded)[..source.len()].copy_from_slice(source);
        cast_slice(&padded)
    } else {
        source
    };
    with_bits!(dtype, T => {
        let (outs, source) = ([cast_slice_mut::<u8, T>(out)], [cast_slice(source)]);
        match sources {
            Sources::Distances(distances) => copy_at::<T, 1, { stride::<T>() }>(simd, outs, source, window, distances),
            Sources::Firsts(firsts) => {
                vectorized!(simd => each_run::<T, 1, { stride::<T>() }>(outs, source, window, move |list| firsts[list]))
            }
        }
    });
}

/// As [`copy_runs`] for several columns of words, which then wait for memory together.
pub fn copy_columns<const N: usize>(
    simd: Simd,
    outs: [&mut [u32]; N],
    sources: [&[u32]; N],
    window: Window,
    distances: &[i32],
) {
    copy_at::<u32, N, { stride::<u32>() }>(simd, outs, sources, window, distances);
}

fn copy_at<T: Pod, const N: usize, const STRIDE: usize>(
    simd: Simd,
    outs: [&mut [T]; N],
    sources: [&[T]; N],
    window: Window,
    distances: &[i32],
) {
    let starts = window.starts();
    let first_of = move |list: usize| distances[list].wrapping_add(starts[list] as i32).into();
    vectorized!(simd => each_run::<T, N, STRIDE>(outs, sources, window, first_of));
}

/// Reads the elements from `first` on. Those that are out of range are 0.
pub fn shift(out: &mut [u8], dtype: DType, source: &[u8], first: i64) {
    copy_in_range(out, source, first.saturating_mul(dtype.size() as i64));
}

/// As in `fill_lists`, a short list gets one stride or four, and later lists overwrite the excess.
#[inline(always)]
fn each_run<T: Pod, const N: usize, const STRIDE: usize>(
    outs: [&mut [T]; N],
    sources: [&[T]; N],
    window: Window,
    first_of: impl Fn(usize) -> i64,
) {
    let (starts, lists, positions) = (window.starts(), window.lists(), window.positions());
    let mut outs = outs.map(|out| &mut out[..positions.len()]);
    let first = first_of(lists.start).saturating_add((positions.start - starts[lists.start] as usize) as i64);
    (0..N).for_each(|column| copy_in_range(&mut outs[column][window.clip(lists.start)], sources[column], first));

    let (one_stride, shortest) = (super::one_stride_up_to(window, STRIDE), sources.map(<[T]>::len).into_iter().min());
    let (last, later) = (starts.len() - 2, &starts[lists.start + 1..=lists.end]);
    for (list, bounds) in (lists.start + 1..).zip(later.windows(2)) {
        let ahead = first_of(last.min(list + LISTS_AHEAD)) as usize;
        sources.iter().for_each(|source| prefetch(source.as_ptr().wrapping_add(ahead), 4 * STRIDE));
        let (start, len, first) =
            (bounds[0] as usize - positions.start, (bounds[1] - bounds[0]) as usize, first_of(list));
        let (room, from) = (positions.len() - start, usize::try_from(first).unwrap_or(usize::MAX));
        let fits = room.min(shortest.unwrap_or(0).saturating_sub(from));
        macro_rules! copy {
            ($count:expr) => {
                for (out, source) in outs.iter_mut().zip(sources) {
                    // SAFETY: the count is at most `fits`, so those elements lie in every result and in every source.
                    unsafe { out.as_mut_ptr().add(start).copy_from_nonoverlapping(source.as_ptr().add(from), $count) };
                }
            };
        }
        if len <= one_stride && fits >= STRIDE {
            copy!(STRIDE);
        } else if len <= 4 * STRIDE && fits >= 4 * STRIDE {
            copy!(4 * STRIDE);
        } else {
            (0..N)
                .for_each(|column| copy_in_range(&mut outs[column][start..][..len.min(room)], sources[column], first));
        }
    }
}

#[inline(never)]
fn copy_in_range<T: Pod>(out: &mut [T], source: &[T], first: i64) {
    let before = usize::try_from(first.min(0).unsigned_abs()).unwrap_or(usize::MAX).min(out.len());
    let source = source.get(usize::try_from(first.max(0)).unwrap_or(usize::MAX)..).unwrap_or_default();
    let (head, rest) = out.split_at_mut(before);
    let (body, tail) = rest.split_at_mut(rest.len().min(source.len()));
    body.copy_from_slice(&source[..body.len()]);
    [head, tail].into_iter().filter(|outside| !outside.is_empty()).for_each(|outside| outside.fill(T::zeroed()));
}
