//! Stable sorts of lists. Keys become unsigned ranks whose order is the sort's; then short lists count the items
//! that pass each other, longer ones are sorted by radix, and the longest are first dealt into buckets for threads.

use std::array::from_fn;

use bytemuck::cast_slice;
use gawky_kernels::{DType, Extreme, Result};

use super::element::Word;
use super::lists::ranges;
use super::scan::Sharing;
use super::{Span, Spans, expand, split_front};
use crate::memory::Block;
use crate::simd::{Simd, vectorized};

/// Up to this length, comparing all pairs in vectors beats a radix sort.
const SHORT: usize = 56;
const WIDTH: usize = 8;

/// For each place in each list, the place of the item that a sort puts there.
pub fn argsort(
    sharing: Sharing,
    out: &mut [u32],
    first: Extreme,
    dtype: DType,
    keys: &[u8],
    starts: &[u32],
) -> Result<()> {
    let keys = Keys { simd: sharing.simd, first, dtype, bytes: keys };
    if dtype.size() == 8 { sort::<u64>(sharing, out, keys, starts) } else { sort::<u32>(sharing, out, keys, starts) }
}

#[derive(Clone, Copy)]
struct Keys<'a> {
    simd: Simd,
    first: Extreme,
    dtype: DType,
    bytes: &'a [u8],
}

impl Keys<'_> {
    /// The ranks of the keys from `start` on. NaN is the least in both directions, and both zeros are one.
    fn rank<W: Word>(self, out: &mut [W], start: usize) {
        let Keys { simd, first, dtype, bytes } = self;
        let (bytes, out) = (&bytes[start * dtype.size()..], bytemuck::cast_slice_mut::<W, u8>(out));
        let reverse = if first == Extreme::Min { 0 } else { u64::MAX };
        macro_rules! float {
            ($T:ident, $W:ident) => {
                vectorized!(simd => super::map::each1(out, bytes, |key: $T| {
                    let (bits, sign) = ((key + 0.0).to_bits(), 1 << ($W::BITS - 1));
                    if key.is_nan() { 0 } else { (if bits & sign == 0 { bits | sign } else { !bits }) ^ reverse as $W }
                }))
            };
        }
        let flip = reverse ^ u64::from(dtype.is_signed()) << (8 * dtype.size() - 1);
        match dtype {
            DType::F32 => float!(f32, u32),
            DType::F64 => float!(f64, u64),

            DType::I32 | DType::U32 => super::map::each1(out, bytes, |key: u32| key ^ flip as u32),
            _ => super::map::each1(out, bytes, |key: u64| key ^ flip),
        }
    }
}

fn sort<W: Word>(sharing: Sharing, mut out: &mut [u32], keys: Keys, starts: &[u32]) -> Result<()> {
    let mut jobs = Vec::new();
    for span in Spans::new(starts, sharing.share) {
        if !span.is_part {
            jobs.push((split_front(&mut out, span.elements.len()), span));
        } else if let &[start, end] = span.starts(starts)
            && start as usize == span.elements.start
        {
            sort_longest::<W>(sharing, split_front(&mut out, (end - start) as usize), keys, start as usize)?;
        }
    }
    let sort_span = |(out, span): (&mut [u32], Span)| {
        let mut padded = Block::new(SHORT + out.len() + SHORT + WIDTH, size_of::<W>())?;
        keys.rank::<W>(&mut padded.elements_mut()[SHORT..][..out.len()], span.elements.start);
        let (padded, starts) = (padded.elements::<W>(), span.starts(starts));
        if ranges(starts).any(|list| list.len() <= SHORT) {
            sort_short(keys.simd, out, padded, starts)?;
        }
        ranges(starts).filter(|list| list.len() > SHORT).try_for_each(|list| {
            sort_long(keys.simd, &mut out[list.clone()], &padded[SHORT..][list], |place| place as u32)
        })
    };
    sharing.workers.try_map(jobs, &sort_span).map(drop)
}

/// Sorts every short list at once, with no branch for each list: an item moves back past each earlier one that is
/// greater, and on past each later one that is less. `padded` has [`SHORT`] ranks to spare at each end.
fn sort_short<W: Word>(simd: Simd, out: &mut [u32], padded: &[W], starts: &[u32]) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let (len, first) = (out.len(), starts[0] as usize);
    let mut scratch = Block::zeroed(3 * len.next_multiple_of(WIDTH), size_of::<u32>())?;
    let (locals, rest) = scratch.elements_mut::<u32>().split_at_mut(len.next_multiple_of(WIDTH));
    let (ends, targets) = rest.split_at_mut(locals.len());
    expand::list_starts(simd, &mut targets[..len], starts);
    expand::locals(simd, &mut locals[..len], starts, first);
    expand::list_ends(simd, &mut ends[..len], starts);
    let (before, after, room) =
        (cast_slice::<u32, i32>(locals), bytemuck::cast_slice_mut::<u32, i32>(ends), &mut *targets);
    vectorized!(simd => {
        for (after, position) in after[..len].iter_mut().zip(first as i32..) {
            *after -= position + 1;
        }
        for (targets, start) in room.as_chunks_mut::<WIDTH>().0.iter_mut().zip((0..).step_by(WIDTH)) {
            let (before, after): ([i32; WIDTH], [i32; WIDTH]) = (vector(before, start), vector(after, start));
            let (mut reach_before, mut reach_after) = (0, 0);
            for lane in 0..WIDTH {
                let is_short = -i32::from(before[lane] + after[lane] < SHORT as i32);
                reach_before = reach_before.max(before[lane] & is_short);
                reach_after = reach_after.max(after[lane] & is_short);
            }
            let (own, mut moves) = (vector(padded, SHORT + start), [0i32; WIDTH]);
            // These stay negative while the neighbour is in the same list.
            let (mut before, mut after) = (from_fn::<_, WIDTH, _>(|lane| -before[lane]), from_fn::<_, WIDTH, _>(|lane| -after[lane]));
            for distance in 1..reach_before as usize + 1 {
                let other: [W; WIDTH] = vector(padded, SHORT + start - distance);
                for lane in 0..WIDTH {
                    moves[lane] += (if other[lane] > own[lane] { before[lane] } else { 0 }) >> 31;
                    before[lane] += 1;
                }
            }
            for distance in 1..reach_after as usize + 1 {
                let other: [W; WIDTH] = vector(padded, SHORT + start + distance);
                for lane in 0..WIDTH {
                    moves[lane] -= (if other[lane] < own[lane] { after[lane] } else { 0 }) >> 31;
                    after[lane] += 1;
                }
            }
            // An item of a long list lands somewhere in its own list, which is sorted later.
            for lane in 0..WIDTH {
                targets[lane] = ((start + lane) as u32).wrapping_add_signed(moves[lane]);
            }
        }
    });
    targets.iter().zip(&locals[..len]).for_each(|(&target, &place)| out[target as usize] = place);
    Ok(())
}

#[inline(always)]
fn vector<T: Copy>(elements: &[T], start: usize) -> [T; WIDTH] {
    elements[start..start + WIDTH].try_into().expect("it has that length")
}

/// The least rank, and how many bits it takes to tell the others from it.
fn spread<W: Word>(simd: Simd, ranks: &[W]) -> (u64, u32) {
    let (least, greatest) = vectorized!(simd => {
        ranks.iter().fold((W::HIGHEST, W::LOWEST), |(least, greatest), &rank| (least.min(rank), greatest.max(rank)))
    });
    (least.into(), u64::BITS - greatest.into().saturating_sub(least.into()).leading_zeros())
}

/// Sorts one list by the leading bits in which its ranks differ, a byte at a time, and then the few ties by
/// comparison. The item at each place is written as `name(place)`.
fn sort_long<W: Word>(simd: Simd, out: &mut [u32], ranks: &[W], name: impl Fn(usize) -> u32) -> Result<()> {
    let (least, bits) = spread(simd, ranks);
    let digits = bits.div_ceil(8).min((ranks.len().max(1).ilog2() + 15) / 8).min(4) as usize;
    let dropped = bits.saturating_sub(8 * digits as u32);

    let mut scratch = Block::new(2 * ranks.len(), size_of::<u64>())?;
    let (mut items, mut spare) = scratch.elements_mut::<u64>().split_at_mut(ranks.len());
    let mut counts = [[0u32; 256]; 4];
    for ((item, &rank), place) in items.iter_mut().zip(ranks).zip(0..) {
        let prefix = ((rank.into() - least) >> dropped) as u32;
        *item = u64::from(prefix) << 32 | place;
        counts
            .iter_mut()
            .zip(prefix.to_le_bytes())
            .take(digits)
            .for_each(|(counts, byte)| counts[usize::from(byte)] += 1);
    }
    for (digit, next) in counts.iter_mut().enumerate().take(digits) {
        into_starts(next);
        for &item in &*items {
            let next = &mut next[usize::from((item >> (32 + 8 * digit)) as u8)];
            spare[*next as usize] = item;
            *next += 1;
        }
        std::mem::swap(&mut items, &mut spare);
    }
    if dropped > 0 {
        let ties = items.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tie| tie.len() > 1);
        ties.for_each(|tie| tie.sort_unstable_by_key(|&item| (ranks[item as u32 as usize], item)));
    }
    out.iter_mut().zip(items).for_each(|(out, item)| *out = name(*item as u32 as usize));
    Ok(())
}

fn into_starts(counts: &mut [u32]) {
    let mut total = 0;
    counts.iter_mut().for_each(|count| total += std::mem::replace(count, total));
}

/// One share of a list, in the order of its buckets.
struct Dealt {
    ranks: Block,
    places: Block,
    starts: Vec<u32>,
}

/// Threads deal their shares into buckets, and then sort the buckets.
fn sort_longest<W: Word>(sharing: Sharing, mut out: &mut [u32], keys: Keys, start: usize) -> Result<()> {
    let Sharing { simd, workers, share } = sharing;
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

    let dealt = workers.try_map(ranked, &|(first, ranks)| deal::<W>(first, ranks.elements(), &limits))?;
    let part = |dealt: &Dealt, bucket: usize| dealt.starts[bucket] as usize..dealt.starts[bucket + 1] as usize;
    let size = |bucket| dealt.iter().map(|dealt| part(dealt, bucket).len()).sum();
    let jobs = (0..buckets).map(|bucket| (bucket, split_front(&mut out, size(bucket)))).collect();
    let sort_bucket = |(bucket, out): (usize, &mut [u32])| {
        let (mut ranks, mut places) =
            (Block::new(out.len(), size_of::<W>())?, Block::new(out.len(), size_of::<u32>())?);
        let (mut free_ranks, mut free_places) = (ranks.elements_mut::<W>(), places.elements_mut::<u32>());
        for dealt in &dealt {
            let part = part(dealt, bucket);
            split_front(&mut free_ranks, part.len()).copy_from_slice(&dealt.ranks.elements()[part.clone()]);
            split_front(&mut free_places, part.len()).copy_from_slice(&dealt.places.elements()[part]);
        }
        let places: &[u32] = cast_slice(&places);
        sort_long::<W>(simd, out, ranks.elements(), |place| places[place])
    };
    workers.try_map(jobs, &sort_bucket).map(drop)
}

/// `limits` holds the least rank of each bucket but the first, and its length is a power of two.
fn deal<W: Word>(first: usize, ranks: &[W], limits: &[W]) -> Result<Dealt> {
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
    let mut dealt = Dealt {
        ranks: Block::new(ranks.len(), size_of::<W>())?,
        places: Block::new(ranks.len(), size_of::<u32>())?,
        starts: next.clone(),
    };
    let (dealt_ranks, dealt_places) = (dealt.ranks.elements_mut::<W>(), dealt.places.elements_mut::<u32>());
    for ((&bucket, &rank), place) in buckets.elements::<u16>().iter().zip(ranks).zip(first as u32..) {
        let next = &mut next[usize::from(bucket)];
        (dealt_ranks[*next as usize], dealt_places[*next as usize]) = (rank, place);
        *next += 1;
    }
    Ok(dealt)
}
