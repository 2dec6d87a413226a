//! Gathers with a load for each element, and prefetches what the processor could not guess.

use bytemuck::Pod;

use super::windows::clamped;
use crate::memory::{CACHE_LINE, PREFETCH_DISTANCE, prefetch};
use crate::processor::element::{Word, mask_of};
use crate::processor::{Simd, vector, vectorized};

/// A source of more bytes does not stay in the second-level cache.
const MAX_CACHED_BYTES: usize = 512 << 10;

/// Loads wait for a few dozen misses at most, and prefetches into the second-level cache for so many.
const SCATTERED_AHEAD: usize = 128;

/// How an index moves through its sources.
#[derive(Clone, Copy, PartialEq)]
enum Access {
    Cached,
    /// As a selection does, with gaps that defeat the processor's own prefetcher. It needs a good share of the cache
    /// lines that it passes, and moves so far in eight steps.
    Sweep(usize),
    /// Each element is on a cache line of its own.
    Scattered,
}

impl Access {
    fn of<T, I: Word>(source: &[T], index: &[I]) -> Access {
        if size_of_val(source) <= MAX_CACHED_BYTES || index.len() < 64 {
            return Access::Cached;
        }
        let [first, middle, last] = [0, index.len() / 2, index.len() - 1].map(|place| index[place].into() as usize);
        let bytes = (first.max(middle).max(last) - first.min(middle).min(last)) * size_of::<T>();
        if bytes > CACHE_LINE * index.len() {
            Access::Scattered
        } else if first < middle && middle < last {
            Access::Sweep((8 * (last - first)).div_ceil(index.len()))
        } else {
            Access::Cached
        }
    }
}

/// Plain loads are as fast as gather instructions at best, and five times as fast where microcode guards those.
#[inline(never)]
pub(super) fn anywhere<T: Pod, I: Word, const N: usize>(
    simd: Simd,
    outs: [&mut [T]; N],
    sources: [&[T]; N],
    index: &[I],
) {
    let shortest = sources.iter().fold(I::HIGHEST.into() as usize, |shortest, source| shortest.min(source.len()));
    let outside = move |any: I, &index: &I| any | mask_of(index >= I::from_usize(shortest));
    if vectorized!(simd => index.iter().fold(I::ZERO, outside)) != I::ZERO {
        return outs.into_iter().zip(sources).for_each(|(out, source)| clamped(out, source, index));
    }
    let outs = outs.map(|out| out[..index.len()].as_mut_ptr());
    // SAFETY: every index is in range.
    let read = |column: usize, index: I| unsafe { *sources[column].get_unchecked(index.into() as usize) };
    let prefetch_all = |from: usize, count: usize| {
        sources.iter().for_each(|source| prefetch(source.as_ptr().wrapping_add(from), count));
    };
    let ((chunks, tail), access) = (index.as_chunks::<8>(), Access::of(sources[0], index));
    let ahead = SCATTERED_AHEAD / N / 8;
    if access == Access::Scattered {
        index.iter().take(8 * ahead).for_each(|&index| prefetch_all(index.into() as usize, 1));
    }
    for (number, chunk) in chunks.iter().enumerate() {
        match access {
            Access::Sweep(stride) => {
                prefetch_all(index[0].into() as usize + number * stride + PREFETCH_DISTANCE / size_of::<T>(), stride)
            }
            Access::Scattered if let Some(later) = chunks.get(number + ahead) => {
                later.iter().for_each(|&index| prefetch_all(index.into() as usize, 1))
            }
            Access::Scattered | Access::Cached => {}
        }
        for step in [0, 4] {
            let [a, b, c, d] = [chunk[step], chunk[step + 1], chunk[step + 2], chunk[step + 3]];
            for (column, out) in outs.into_iter().enumerate() {
                let items = [read(column, a), read(column, b), read(column, c), read(column, d)];
                // SAFETY: each result has room for all the indexes.
                vector::write_four(unsafe { &mut *out.add(8 * number + step).cast() }, items);
            }
        }
    }
    for (place, &index) in (8 * chunks.len()..).zip(tail) {
        // SAFETY: as above.
        (0..N).for_each(|column| unsafe { outs[column].add(place).write(read(column, index)) });
    }
}
