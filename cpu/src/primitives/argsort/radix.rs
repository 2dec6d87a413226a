//! Sorts one list by radix.

use gawky_kernels::Result;

use crate::memory::Block;
use crate::processor::element::Word;
use crate::processor::{Simd, vectorized};

/// The least rank and the greatest.
pub(super) fn bounds<W: Word>(simd: Simd, ranks: &[W]) -> (u64, u64) {
    let (least, greatest) = vectorized!(simd => {
        ranks.iter().fold((W::HIGHEST, W::LOWEST), |(least, greatest), &rank| (least.min(rank), greatest.max(rank)))
    });
    (least.into(), greatest.into())
}

/// Sorts one list by the leading bits in which its ranks differ, a byte at a time, and then the few ties by
/// comparison. The item at each place is written as `name(place)`.
pub(super) fn sort_long<W: Word>(simd: Simd, out: &mut [u32], ranks: &[W], name: impl Fn(usize) -> u32) -> Result<()> {
    let (least, greatest) = bounds(simd, ranks);
    let bits = u64::BITS - greatest.saturating_sub(least).leading_zeros();
    if bits == 0 {
        out.iter_mut().enumerate().for_each(|(place, out)| *out = name(place));
        return Ok(());
    }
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

pub(super) fn into_starts(counts: &mut [u32]) {
    let mut total = 0;
    counts.iter_mut().for_each(|count| total += std::mem::replace(count, total));
}
