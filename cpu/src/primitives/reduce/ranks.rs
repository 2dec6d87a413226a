//! A vector of bits that answers rank queries.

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

    /// The same for several positions, which count from `first`.
    #[inline(always)]
    pub fn at_each<const N: usize>(self, positions: &[u32; N], first: u32) -> [u32; N] {
        let mut ranks = [0; N];
        for (rank, position) in ranks.iter_mut().zip(positions) {
            *rank = self.at(position - first);
        }
        ranks
    }
}
