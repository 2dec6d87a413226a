//! Counts the true booleans of each list, as differences of ranks in a vector of bits.

use gawky_kernels::Result;

use super::compact::bits;
use crate::memory::Block;
use crate::simd::{Simd, vectorized};

/// The words that may be read past the last.
pub(super) const PADDING: usize = 16;

/// Booleans as bits, 32 to a word, and for each word how many are set before it.
#[derive(Clone, Copy)]
pub(super) struct Ranks<'a> {
    pub words: &'a [u32],
    pub before: &'a [u32],
}

impl Ranks<'_> {
    /// How many are set before a position.
    #[inline(always)]
    pub fn at(self, position: u32) -> u32 {
        let word = position as usize / 32;
        self.before[word] + (self.words[word] & ((1 << (position % 32)) - 1)).count_ones()
    }
}

/// `mask` begins with the first list.
pub fn count_lists(simd: Simd, out: &mut [u32], mask: &[u8], starts: &[u32]) -> Result<()> {
    let (chunks, tail) = mask.as_chunks::<32>();
    let mut scratch = Block::new(2 * (chunks.len() + 1 + PADDING), size_of::<u32>())?;
    let (words, before) = scratch.elements_mut::<u32>().split_at_mut(chunks.len() + 1 + PADDING);
    let mut last = [0; 32];
    last[..tail.len()].copy_from_slice(tail);
    vectorized!(simd => {
        let (mut total, mut places) = (0, words.iter_mut().zip(&mut *before));
        for chunks in [chunks, &[last]] {
            for (chunk, (word, before)) in chunks.iter().zip(&mut places) {
                *word = bits(simd, chunk);
                (*before, total) = (total, total + word.count_ones());
            }
        }
        let ranks = Ranks { words, before };
        let done: usize = on_x86!(count_lists(simd, out, ranks, starts));
        let mut earlier = ranks.at(starts[done] - starts[0]);
        for (out, end) in out[done..].iter_mut().zip(&starts[done + 1..]) {
            let rank = ranks.at(end - starts[0]);
            (*out, earlier) = (rank - earlier, rank);
        }
    });
    Ok(())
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
            count_lists(Simd::detect(Some(set)), &mut counts, &mask, &starts).unwrap();
            assert_eq!(counts, Vec::from_iter(expected), "{set:?}, {mean} items");
        }
    }
}
