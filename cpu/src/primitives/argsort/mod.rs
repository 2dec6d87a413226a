//! Stable sorts of lists. Keys become unsigned ranks whose order is the sort's; then short lists count the items
//! that pass each other, longer ones are sorted by radix, and the longest are first partitioned into buckets for threads.

mod keys;
mod radix;
mod sample;
mod short;

use bytemuck::cast_slice;
use gawky_kernels::{DType, Extreme, Result};

use self::keys::Keys;
use self::radix::{bounds, sort_long};
use self::sample::sort_longest;
use self::short::{MAX_SHORT, PADDING, sort_short, sort_shortest};
use crate::lists::{Span, Spans, Starts};
use crate::memory::{Block, split_front};
use crate::processor::element::Word;
use crate::processor::vector::LANES;
use crate::processor::{Parallel, Simd, vectorized};

/// For each place in each list, the place of the item that a sort puts there.
pub fn argsort(
    parallel: Parallel,
    out: &mut [u32],
    first: Extreme,
    dtype: DType,
    keys: &[u8],
    starts: Starts,
) -> Result<()> {
    let keys = Keys { simd: parallel.simd, first, dtype, bytes: keys, is_signed: false };
    if dtype.size() == 8 { sort::<u64>(parallel, out, keys, starts) } else { sort::<u32>(parallel, out, keys, starts) }
}

fn sort<W: Word>(parallel: Parallel, mut out: &mut [u32], keys: Keys, starts: Starts) -> Result<()> {
    let mut jobs = Vec::new();
    for span in Spans::new(starts, parallel.share) {
        if !span.is_part {
            jobs.push((split_front(&mut out, span.elements.len()), span));
        } else if let [start, end] = *span.starts(starts)
            && start as usize == span.elements.start
        {
            sort_longest::<W>(parallel, split_front(&mut out, (end - start) as usize), keys, start as usize)?;
        }
    }
    let sort_span =
        |(out, span): (&mut [u32], Span)| sort_lists::<W>(out, keys, span.elements.start, span.starts(starts));
    parallel.workers.try_map(jobs, &sort_span).map(drop)
}

fn sort_lists<W: Word>(out: &mut [u32], keys: Keys, start: usize, starts: Starts) -> Result<()> {
    let (simd, mut padded) = (keys.simd, Block::new(out.len() + PADDING, size_of::<W>())?);
    let (padded, longest) = (padded.elements_mut::<W>(), starts.longest(simd));
    if starts.ranges().any(|list| list.len() <= MAX_SHORT) {
        // Vectors compare int32 fastest. Those of wider ranks mostly tell their order, and where they tie the ranks do.
        let is_wide = size_of::<W>() == 8;
        Keys { is_signed: !is_wide, ..keys }.rank(&mut padded[..out.len()], start);
        let narrowed = is_wide.then(|| leading_words(simd, padded, out.len())).transpose()?;
        let (words, is_exact) = narrowed
            .as_ref()
            .map_or_else(|| (cast_slice(padded), true), |(words, is_exact)| (words.elements(), *is_exact));
        if is_exact {
            sort_shortest(simd, out, words, starts)
        } else {
            sort_shortest::<u64>(simd, out, cast_slice(padded), starts)
        }?;
        let break_ties = |order: &mut [u32], start: usize| {
            if !is_exact {
                order.sort_unstable_by_key(|&place| (padded[start + place as usize], place));
            }
        };
        if longest > LANES {
            sort_short(simd, out, words, starts, &break_ties);
        }
    }
    if longest <= MAX_SHORT {
        return Ok(());
    }
    starts.ranges().filter(|list| list.len() > MAX_SHORT).try_for_each(|list| {
        keys.rank(&mut padded[list.clone()], start + list.start);
        sort_long(simd, &mut out[list.clone()], &padded[list], |place| place as u32)
    })
}

/// The leading 32 bits in which the first `len` ranks differ, as int32, and whether they differ in no others.
fn leading_words<W: Word>(simd: Simd, padded: &[W], len: usize) -> Result<(Block, bool)> {
    let (mut words, (least, greatest)) = (Block::new(padded.len(), size_of::<u32>())?, bounds(simd, &padded[..len]));
    let dropped = u32::BITS.saturating_sub(greatest.saturating_sub(least).leading_zeros());
    let pairs = words.elements_mut::<u32>().iter_mut().zip(padded);
    vectorized!(simd => pairs.for_each(|(word, &rank)| *word = (rank.into().wrapping_sub(least) >> dropped) as u32 ^ u32::SIGN));
    Ok((words, dropped == 0))
}
