//! A sample sort, by which threads share one very long list.

use std::array::from_fn;

use bytemuck::cast_slice;
use gawky_kernels::Result;

use super::keys::Keys;
use super::radix::{bounds, into_starts, sort_long};
use crate::memory::{Block, split_front};
use crate::processor::Parallel;
use crate::processor::element::Word;

const MAX_BUCKETS: usize = 1024;

/// How a rank's bucket is found.
enum Cuts<W> {
    /// Where there are few ranks, each has its own, from this one on. That makes it a counting sort.
    EachRank { least: u64, buckets: usize },
    /// The least rank of each bucket but the first. Their number is a power of two.
    Limits(Vec<W>),
}

impl<W> Cuts<W> {
    fn buckets(&self) -> usize {
        match self {
            Cuts::EachRank { buckets, .. } => *buckets,
            Cuts::Limits(limits) => limits.len(),
        }
    }
}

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
        let bounds = bounds::<W>(simd, ranks.elements());
        Ok((first, ranks, bounds))
    })?;

    let (least, greatest) = ranked.iter().fold((u64::MAX, 0), |all, (_, _, own)| (all.0.min(own.0), all.1.max(own.1)));
    let cuts = if greatest - least < MAX_BUCKETS as u64 {
        Cuts::EachRank { least, buckets: (greatest - least) as usize + 1 }
    } else {
        // Buckets are cut at ranks of a sample, so they are even however the keys are spread.
        let buckets = (len / (share / 16).max(1)).next_power_of_two().min(MAX_BUCKETS);
        let sampled = |sample: usize| {
            let place = (sample as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) as usize % len;
            ranked[place / share].1.elements::<W>()[place % share]
        };
        let mut sample: Vec<W> = (0..8 * buckets).map(sampled).collect();
        sample.sort_unstable();
        Cuts::Limits(sample.into_iter().step_by(8).collect())
    };
    let buckets = cuts.buckets();

    let partitioned = workers.try_map(ranked, &|(first, ranks, _)| partition::<W>(first, ranks.elements(), &cuts))?;
    let part = |partitioned: &Partitioned, bucket: usize| {
        partitioned.starts[bucket] as usize..partitioned.starts[bucket + 1] as usize
    };
    let size = |bucket| partitioned.iter().map(|partitioned| part(partitioned, bucket).len()).sum();
    let jobs = (0..buckets).map(|bucket| (bucket, split_front(&mut out, size(bucket)))).collect();
    let sort_bucket = |(bucket, mut out): (usize, &mut [u32])| {
        if let Cuts::EachRank { .. } = cuts {
            for share in &partitioned {
                let places = &share.places.elements()[part(share, bucket)];
                split_front(&mut out, places.len()).copy_from_slice(places);
            }
            return Ok(());
        }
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

/// Several searches run together, since each step waits for the last.
fn search<W: Word>(buckets: &mut [u16], ranks: &[W], limits: &[W]) {
    for (buckets, ranks) in buckets.chunks_mut(8).zip(ranks.chunks(8)) {
        let ranks: [W; 8] = from_fn(|search| ranks.get(search).copied().unwrap_or(W::ZERO));
        let mut found = [0usize; 8];
        for step in (0..limits.len().ilog2()).rev().map(|level| 1 << level) {
            for (found, rank) in found.iter_mut().zip(ranks) {
                *found = std::hint::select_unpredictable(limits[*found + step] <= rank, *found + step, *found);
            }
        }
        buckets.iter_mut().zip(found).for_each(|(bucket, found)| *bucket = found as u16);
    }
}

fn partition<W: Word>(first: usize, ranks: &[W], cuts: &Cuts<W>) -> Result<Partitioned> {
    let mut buckets = Block::new(ranks.len(), size_of::<u16>())?;
    match *cuts {
        Cuts::EachRank { least, .. } => {
            buckets
                .elements_mut::<u16>()
                .iter_mut()
                .zip(ranks)
                .for_each(|(bucket, &rank)| *bucket = (rank.into() - least) as u16);
        }
        Cuts::Limits(ref limits) => search(buckets.elements_mut(), ranks, limits),
    }
    let mut next = vec![0u32; cuts.buckets() + 1];
    buckets.elements::<u16>().iter().for_each(|&bucket| next[usize::from(bucket)] += 1);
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
