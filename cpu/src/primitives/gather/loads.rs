//! Gathers with a load for each element, and prefetches what the processor could not guess.

use bytemuck::Pod;

use super::windows::clamped;
use crate::memory::{CACHE_LINE, PREFETCH_DISTANCE, prefetch, prefetch_line};
use crate::processor::element::{Word, mask_of};
use crate::processor::{Simd, vector, vectorized};

/// A source of more bytes does not stay in the second-level cache.
const MAX_CACHED_BYTES: usize = 512 << 10;

/// A source of more bytes does not stay in the third-level cache.
const MAX_SHARED_CACHE_BYTES: usize = 16 << 20;

/// How an index moves is judged by so many of its first, since the later ones may not have been prefetched yet.
const SAMPLE: usize = 1024;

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
        let index = &index[..index.len().min(SAMPLE)];
        let [first, middle, last] = [0, index.len() / 2, index.len() - 1].map(|place| index[place].into() as usize);
        if first.max(middle).max(last) - first.min(middle).min(last) > CACHE_LINE / size_of::<T>() * index.len() {
            Access::Scattered
        } else if first < middle && middle < last {
            Access::Sweep((8 * (last - first)).div_ceil(index.len()))
        } else {
            Access::Cached
        }
    }
}

pub(super) fn anywhere<T: Pod, I: Word, const N: usize>(
    simd: Simd,
    mut outs: [&mut [T]; N],
    sources: [&[T]; N],
    index: &[I],
) {
    if !within(simd, outs.each_mut().map(|out| &mut **out), sources, index) {
        outs.into_iter().zip(sources).for_each(|(out, source)| clamped(out, source, index));
    }
}

/// Gives up, and says so, if an index is out of range.
///
/// Plain loads are as fast as gather instructions at best, and five times as fast where microcode guards those.
#[inline(never)]
pub(super) fn within<T: Pod, I: Word, const N: usize>(
    simd: Simd,
    outs: [&mut [T]; N],
    sources: [&[T]; N],
    index: &[I],
) -> bool {
    let access = Access::of(sources[0], index);
    if access == Access::Scattered {
        // Prefetching into the first cache spares a second miss, but only a few dozen such prefetches can be under way.
        // That covers the latency of the third cache, and not that of memory.
        return outs.into_iter().zip(sources).all(|(out, source)| match size_of_val(source) {
            ..=MAX_SHARED_CACHE_BYTES => scattered::<T, I, 1, 40>(out, source, index),
            _ => scattered::<T, I, 2, 128>(out, source, index),
        });
    }
    let shortest = sources.iter().fold(I::HIGHEST.into() as usize, |shortest, source| shortest.min(source.len()));
    let outside = move |any: I, &index: &I| any | mask_of(index >= I::from_usize(shortest));
    if vectorized!(simd => index.iter().fold(I::ZERO, outside)) != I::ZERO {
        return false;
    }
    let outs = outs.map(|out| out[..index.len()].as_mut_ptr());
    // SAFETY: every index is in range.
    let read = |column: usize, index: I| unsafe { *sources[column].get_unchecked(index.into() as usize) };
    let (chunks, tail) = index.as_chunks::<8>();
    for (number, chunk) in chunks.iter().enumerate() {
        if let Access::Sweep(stride) = access {
            let ahead = index[0].into() as usize + number * stride + PREFETCH_DISTANCE / size_of::<T>();
            sources.iter().for_each(|source| prefetch(source.as_ptr().wrapping_add(ahead), stride));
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
    true
}

/// Prefetches `AHEAD` elements into a `LEVEL` of cache. It waits for memory anyway, so it tests each index as it comes.
#[inline(never)]
fn scattered<T: Pod, I: Word, const LEVEL: usize, const AHEAD: usize>(
    out: &mut [T],
    source: &[T],
    index: &[I],
) -> bool {
    #[inline(always)]
    fn copy<T: Pod, I: Word>(out: &mut [T], source: &[T], index: &[I]) -> bool {
        out.iter_mut().zip(index).all(|(out, &index)| source.get(index.into() as usize).map(|&it| *out = it).is_some())
    }
    let fetch = |&index: &I| prefetch_line::<LEVEL, T>(source.as_ptr().wrapping_add(index.into() as usize));
    let fetch_index = |index: &[I]| prefetch(index.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE), index.len());
    let (first, later) = index.split_at(index.len().min(AHEAD));
    first.iter().for_each(fetch);
    let later = later.as_chunks::<8>().0;
    for ((out, index), later) in out.as_chunks_mut::<8>().0.iter_mut().zip(index.as_chunks::<8>().0).zip(later) {
        fetch_index(index);
        later.iter().for_each(fetch);
        if !copy(out, source, index) {
            return false;
        }
    }
    let done = 8 * later.len();
    fetch_index(&index[done..]);
    copy(&mut out[done..], source, &index[done..])
}
