//! Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).

use crate::analysis::bits::Word;
use crate::analysis::real::Real;
use crate::plan::{Domain, Node};
use crate::types::Storage;

const MULTIPLIERS: [u64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [u32; 2] = [0x9e37_79b9, 0xbb67_ae85];

/// Four random uint32 for each counter of four. The seed's low word is the first of the key.
pub(super) fn philox(counter: [Word; 4], seed: u64) -> [Word; 4] {
    let first_key = [seed as u32, (seed >> 32) as u32];
    (0..10).fold(counter, |[a, b, c, d], round| {
        let key = |half: usize| {
            Word(Node::scalar(a.0.domain(), first_key[half].wrapping_add(KEY_STEPS[half].wrapping_mul(round))))
        };
        let [low_a, high_a] = (a.cast(Storage::U64) * MULTIPLIERS[0]).halves();
        let [low_c, high_c] = (c.cast(Storage::U64) * MULTIPLIERS[1]).halves();
        [high_c ^ b ^ key(0), low_c, high_a ^ d ^ key(1), low_a]
    })
}

/// The random numbers of each element.
pub(super) struct Stream {
    counter: [Word; 4],
    seed: u64,
}

impl Stream {
    /// From the uint32 that tell an element from all others. Three go into each counter, which is encrypted before the
    /// next three join it. The last word of a counter holds `purpose`, the number of words, and the number of the block.
    pub fn new(domain: &Domain, seed: u64, purpose: u32, words: &[Word]) -> Stream {
        let mut counter =
            [0, 0, 0, purpose << 24 | (words.len() as u32) << 8].map(|word| Word(Node::constant(domain, word)));
        for (number, three) in words.chunks(3).enumerate() {
            if number > 0 {
                counter = philox(counter, seed);
            }
            counter.iter_mut().zip(three).for_each(|(own, word)| *own = own.clone() ^ word.clone());
        }
        Stream { counter, seed }
    }

    /// Two independent numbers in [0, 1) for each int32 block number below 256, on the stream's domain or below it.
    /// Those of float32 are those of float64, cut short.
    pub fn uniforms(&self, block: &Node, storage: Storage) -> [Real; 2] {
        let [a, b, c, d] = self.counter.each_ref().map(|word| Word(word.0.spread(block.domain())));
        let [a, b, c, d] = philox([a, b, c, d ^ Word(block.cast(Storage::U32))], self.seed);
        // Every step is exact, so all devices agree.
        let fraction = |word: Word, dropped: u64, place: i32| {
            (word >> dropped).cast(Storage::I32).to_real(storage) * 2f64.powi(-place)
        };
        [(a, b), (c, d)].map(|(high, low)| match storage {
            Storage::F32 => fraction(high, 8, 24),
            _ => fraction(high, 5, 27) + fraction(low, 6, 53),
        })
    }
}
