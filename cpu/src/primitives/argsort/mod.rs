//! Stable sorts of lists. Keys become unsigned ranks whose order is the sort's; then short lists count the items
//! that pass each other, longer ones are sorted by radix, and the longest are first partitioned into buckets for threads.

mod keys;
mod radix;
mod sample;
mod short;

use gawky_kernels::{DType, Extreme, Result};

use self::keys::Keys;
use self::radix::sort_long;
use self::sample::sort_longest;
use self::short::{PADDING, max_short, sort_short};
use crate::lists::{Span, Spans, Starts};
use crate::memory::{Block, split_front};
use crate::processor::Parallel;
use crate::processor::element::Word;

/// For each place in each list, the place of the item that a sort puts there.
pub fn argsort(
    parallel: Parallel,
    out: &mut [u32],
    first: Extreme,
    dtype: DType,
    keys: &[u8],
    starts: Starts,
) -> Result<()> {
    let keys = Keys { simd: parallel.simd, first, dtype, bytes: keys };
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
    let sort_span = |(out, span): (&mut [u32], Span)| {
        let mut padded = Block::new(out.len() + PADDING, size_of::<W>())?;
        keys.rank::<W>(&mut padded.elements_mut()[..out.len()], span.elements.start);
        let (padded, starts) = (padded.elements::<W>(), span.starts(starts));
        if starts.ranges().any(|list| list.len() <= max_short::<W>()) {
            sort_short(keys.simd, out, padded, starts)?;
        }
        if starts.longest(keys.simd) <= max_short::<W>() {
            return Ok(());
        }
        starts
            .ranges()
            .filter(|list| list.len() > max_short::<W>())
            .try_for_each(|list| sort_long(keys.simd, &mut out[list.clone()], &padded[list], |place| place as u32))
    };
    parallel.workers.try_map(jobs, &sort_span).map(drop)
}
