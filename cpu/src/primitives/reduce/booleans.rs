//! Counts the true booleans of each list, as differences of ranks in a vector of bits.

use gawky_kernels::Result;

#[cfg(target_arch = "x86_64")]
use super::avx512;
use super::ranks::{PADDING, Ranks};
use crate::lists::Starts;
use crate::memory::Block;
use crate::processor::element::Sum;
use crate::processor::vector::{self, LANES};
use crate::processor::{Simd, on_avx512, vectorized};

/// `mask` begins with the first list.
pub fn count_lists(simd: Simd, out: &mut [u32], mask: &[u8], starts: Starts) -> Result<()> {
    let (chunks, tail) = mask.as_chunks::<32>();
    let mut scratch = Block::new(2 * (chunks.len() + 1 + PADDING), size_of::<u32>())?;
    let (words, before) = scratch.elements_mut::<u32>().split_at_mut(chunks.len() + 1 + PADDING);
    let mut last = [0; 32];
    last[..tail.len()].copy_from_slice(tail);
    vectorized!(simd => {
        let (mut total, mut places) = (0, words.iter_mut().zip(&mut *before));
        for chunks in [chunks, &[last]] {
            for (chunk, (word, before)) in chunks.iter().zip(&mut places) {
                *word = vector::bits(simd, chunk);
                (*before, total) = (total, total + word.count_ones());
            }
        }
        let ranks = Ranks { words, before };
        let done = match starts.are_mostly_empty() {
            _ if !simd.has_shuffles() => 0,
            true => count_vectors::<true>(simd, out, ranks, starts),
            false => match on_avx512!(simd, count_vectors(out, ranks, starts)) {
                Some(done) => done,
                None => count_vectors::<false>(simd, out, ranks, starts),
            },
        };
        let mut earlier = ranks.at(starts[done] - starts[0]);
        for (out, end) in out[done..].iter_mut().zip(&starts[done + 1..]) {
            let rank = ranks.at(end - starts[0]);
            (*out, earlier) = (rank - earlier, rank);
        }
    });
    Ok(())
}

/// Counts a vector of lists at a time, since the ends of short ones lie in as many words. Returns how many it has done.
#[inline(always)]
fn count_vectors<const SKIPS_EMPTY: bool>(simd: Simd, out: &mut [u32], ranks: Ranks, starts: Starts) -> usize {
    let (out, first, ends) = (out.as_chunks_mut::<LANES>().0, starts[0], starts[1..].as_chunks::<LANES>().0);
    let last = ends.last().map_or(0, |ends| (ends[LANES - 1] - first) as usize / 32);
    assert!(last + PADDING <= ranks.words.len().min(ranks.before.len()));
    // SAFETY: ends never decrease, so no window starts after that last word.
    let window =
        |words: &[u32], start: u32| unsafe { words.as_ptr().add(start as usize).cast::<[u32; LANES]>().read() };
    let (mut earlier, mut start) = ([0; LANES], first);
    for (out, ends) in out.iter_mut().zip(ends) {
        if SKIPS_EMPTY && std::mem::replace(&mut start, ends[LANES - 1]) == ends[LANES - 1] {
            *out = [0; LANES];
            continue;
        }
        let (least, greatest) = ((ends[0] - first) / 32, (ends[LANES - 1] - first) / 32);
        let found = if greatest - least < LANES as u32 {
            let places = vector::subtract(simd, *ends, [first + 32 * least; LANES]);
            let words = vector::shift_right(simd, places, [u32::BITS.ilog2(); LANES]);
            let within = vector::ones_below(simd, vector::permute(simd, window(ranks.words, least), words), places);
            vector::fold::<Sum, _>(simd, vector::permute(simd, window(ranks.before, least), words), within)
        } else {
            ranks.at_each(ends, first)
        };
        *out = vector::subtract(simd, found, vector::shift_in(simd, earlier, found));
        earlier = found;
    }
    LANES * out.len()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InstructionSet;

    /// Lists of about 32 items end where a vector's window of words does.
    #[test]
    fn lists_are_counted_on_both_sides_of_a_window() {
        for (&set, mean) in InstructionSet::ALL.iter().flat_map(|set| (0..70).map(move |mean| (set, mean))) {
            let starts: Vec<u32> = (0..=100).map(|list| 5 + list * mean + list * list % 7 * mean / 7).collect();
            let mask: Vec<u8> = (starts[0]..starts[100]).map(|item| u8::from(item * item % 11 < 4)).collect();
            let list = |ends: &[u32]| &mask[(ends[0] - starts[0]) as usize..(ends[1] - starts[0]) as usize];
            let expected = starts.windows(2).map(|ends| list(ends).iter().map(|&item| u32::from(item)).sum::<u32>());
            let mut counts = vec![0; 100];
            count_lists(Simd::detect(Some(set)), &mut counts, &mask, Starts::new(&starts)).unwrap();
            assert_eq!(counts, Vec::from_iter(expected), "{set:?}, {mean} items");
        }
    }
}
