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
        let (out, source, starts) = (cast_slice_mut::<u8, T>(out), cast_slice(source), window.starts());
        vectorized!(simd => match sources {
            Sources::Distances(distances) => each_run::<T, { stride::<T>() }>(out, source, window, move |list| {
                distances[list].wrapping_add(starts[list] as i32).into()
            }),
            Sources::Firsts(firsts) => each_run::<T, { stride::<T>() }>(out, source, window, move |list| firsts[list]),
        })
    });
}

/// Reads the elements from `first` on. Those that are out of range are 0.
pub fn shift(out: &mut [u8], dtype: DType, source: &[u8], first: i64) {
    copy_in_range(out, source, first.saturating_mul(dtype.size() as i64));
}

/// As in `fill_lists`, a short list gets one stride or four, and later lists overwrite the excess.
#[inline(always)]
fn each_run<T: Pod, const STRIDE: usize>(out: &mut [T], source: &[T], window: Window, first_of: impl Fn(usize) -> i64) {
    let (starts, lists, positions) = (window.starts(), window.lists(), window.positions());
    let skipped = (positions.start - starts[lists.start] as usize) as i64;
    copy_in_range(&mut out[window.clip(lists.start)], source, first_of(lists.start).saturating_add(skipped));
    let one_stride = super::one_stride_up_to(window, STRIDE);
    let (last, later) = (starts.len() - 2, &starts[lists.start + 1..=lists.end]);
    for (list, bounds) in (lists.start + 1..).zip(later.windows(2)) {
        prefetch(source.as_ptr().wrapping_add(first_of(last.min(list + LISTS_AHEAD)) as usize), 2 * STRIDE);
        let (start, len, first) =
            (bounds[0] as usize - positions.start, (bounds[1] - bounds[0]) as usize, first_of(list));
        let (room, items) =
            (&mut out[start..], source.get(usize::try_from(first).unwrap_or(usize::MAX)..).unwrap_or_default());
        let fits = room.len().min(items.len());
        if len <= one_stride && fits >= STRIDE {
            room[..STRIDE].copy_from_slice(&items[..STRIDE]);
        } else if len <= 4 * STRIDE && fits >= 4 * STRIDE {
            room[..4 * STRIDE].copy_from_slice(&items[..4 * STRIDE]);
        } else {
            let len = len.min(room.len());
            copy_in_range(&mut room[..len], source, first);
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
