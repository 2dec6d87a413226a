//! A sample sort, by which threads share one very long list.

use std::array::from_fn;

use bytemuck::cast_slice;
use gawky_kernels::Result;

use super::keys::Keys;
use super::radix::{into_starts, sort_long};
use crate::memory::{Block, split_front};
use crate::processor::Parallel;
use crate::processor::element::Word;

/// One share of a list, in the order of its buckets.
struct Partitioned {
    ranks: Block,
    places: Block,
    starts: Vec<u32>,
}

/// Threads partition their shares into buckets, and then sort the buckets.
pub(super) fn sort_longest<W: Word>(parallel: Parallel, mut out: &mut [u32], keys: Keys, start: usize) -> Result<()> {
    let Parallel { simd, workers, share } = parallel;
    let (len, share) = (out.len(), share.max(out.len() / 1024));
    let ranked = workers.try_map((0..len).step_by(share).collect(), &|first| {
        let mut ranks = Block::new(share.min(len - first), size_of::<W>())?;
        keys.rank::<W>(ranks.elements_mut(), start + first);
        Ok((first, ranks))
    })?;

    // Buckets are cut at ranks of a sample, so they are even however the keys are spread.
    let buckets = (len / (share / 16).max(1)).next_power_of_two().min(1024);
    let sampled = |sample: usize| {
        let place = (sample as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) as usize % len;
        ranked[place / share].1.elements::<W>()[place % share]
    };
    let mut sample: Vec<W> = (0..8 * buckets).map(sampled).collect();
    sample.sort_unstable();
    let limits: Vec<W> = sample.into_iter().step_by(8).collect();

    let partitioned = workers.try_map(ranked, &|(first, ranks)| partition::<W>(first, ranks.elements(), &limits))?;
    let part = |partitioned: &Partitioned, bucket: usize| {
        partitioned.starts[bucket] as usize..partitioned.starts[bucket + 1] as usize
    };
    let size = |bucket| partitioned.iter().map(|partitioned| part(partitioned, bucket).len()).sum();
    let jobs = (0..buckets).map(|bucket| (bucket, split_front(&mut out, size(bucket)))).collect();
    let sort_bucket = |(bucket, out): (usize, &mut [u32])| {
        let (mut ranks, mut places) =
            (Block::new(out.len(), size_of::<W>())?, Block::new(out.len(), size_of::<u32>())?);
        let (mut free_ranks, mut free_places) = (ranks.elements_mut::<W>(), places.elements_mut::<u32>());
        for partitioned in &partitioned {
            let part = part(partitioned, bucket);
            split_front(&mut free_ranks, part.len()).copy_from_slice(&partitioned.ranks.elements()[part.clone()]);
            split_front(&mut free_places, part.len()).copy_from_slice(&partitioned.places.elements()[part]);
        }
        let places: &[u32] = cast_slice(&places);
        sort_long::<W>(simd, out, ranks.elements(), |place| places[place])
    };
    workers.try_map(jobs, &sort_bucket).map(drop)
}

/// `limits` holds the least rank of each bucket but the first, and its length is a power of two.
fn partition<W: Word>(first: usize, ranks: &[W], limits: &[W]) -> Result<Partitioned> {
    let mut buckets = Block::new(ranks.len(), size_of::<u16>())?;
    let mut next = vec![0u32; limits.len() + 1];
    // Several searches run together, since each step waits for the last.
    for (buckets, ranks) in buckets.elements_mut::<u16>().chunks_mut(8).zip(ranks.chunks(8)) {
        let ranks: [W; 8] = from_fn(|search| ranks.get(search).copied().unwrap_or(W::ZERO));
        let mut found = [0usize; 8];
        for step in (0..limits.len().ilog2()).rev().map(|level| 1 << level) {
            for (found, rank) in found.iter_mut().zip(ranks) {
                *found = std::hint::select_unpredictable(limits[*found + step] <= rank, *found + step, *found);
            }
        }
        for (bucket, found) in buckets.iter_mut().zip(found) {
            *bucket = found as u16;
            next[found] += 1;
        }
    }
    into_starts(&mut next);
    let mut partitioned = Partitioned {
        ranks: Block::new(ranks.len(), size_of::<W>())?,
        places: Block::new(ranks.len(), size_of::<u32>())?,
        starts: next.clone(),
    };
    let (out_ranks, out_places) = (partitioned.ranks.elements_mut::<W>(), partitioned.places.elements_mut::<u32>());
    for ((&bucket, &rank), place) in buckets.elements::<u16>().iter().zip(ranks).zip(first as u32..) {
        let next = &mut next[usize::from(bucket)];
        (out_ranks[*next as usize], out_places[*next as usize]) = (rank, place);
        *next += 1;
    }
    Ok(partitioned)
}
