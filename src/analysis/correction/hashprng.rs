//! correctionlib's `hashprng`: the XXH64 of some inputs seeds a PCG32, whose numbers are drawn as libstdc++ draws them.

use crate::analysis::bits::{MAX_ATTEMPTS, Word, first_accepted};
use crate::analysis::real::Real;
use crate::plan::Node;
use crate::types::Storage;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Distribution {
    /// `std::uniform_real_distribution`.
    StdFlat,
    /// `std::normal_distribution`.
    StdNormal,
    Normal,
}

const PCG_MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const PCG_INCREMENT: u64 = 1_442_695_040_888_963_407;

/// There is at least one input: int64, or a float.
pub(super) fn draw(distribution: Distribution, inputs: &[Node]) -> Real {
    let seed = xxh64(&inputs.iter().map(Word::of).collect::<Vec<_>>());
    let start = Pcg((seed + PCG_INCREMENT) * PCG_MULTIPLIER + PCG_INCREMENT);
    if distribution == Distribution::StdFlat {
        return { start }.canonical();
    }
    // Marsaglia's polar method: points are drawn until one is inside the unit circle.
    first_accepted(&Node::constant(inputs[0].domain(), true), |attempt| {
        let [x, y] = if distribution == Distribution::Normal {
            let mut generator = start.skipped(attempt, 2);
            [(); 2].map(|()| generator.next() * 2f64.powi(-31) - 1.0)
        } else {
            let mut generator = start.skipped(attempt, 4);
            let [x, y] = [(); 2].map(|()| generator.canonical() * 2.0 - 1.0);
            [y, x]
        };
        let square = x.square() + y.square();
        (square.lt(1.0).and(&square.is_zero().not()), x * (square.log() * -2.0 / square).sqrt())
    })
}

/// The state of O'Neill's PCG32 with one stream.
struct Pcg(Word);

impl Pcg {
    /// The next uint32, as a float64.
    fn next(&mut self) -> Real {
        let state = self.0.clone();
        self.0 = state.clone() * PCG_MULTIPLIER + PCG_INCREMENT;
        let mixed = (((state.clone() >> 18) ^ state.clone()) >> 27).cast(Storage::U32).cast(Storage::U64);
        (((mixed.clone() << 32) | mixed) >> (state >> 59)).cast(Storage::U32).to_real(Storage::F64)
    }

    /// From 0 up to 1, of two draws.
    fn canonical(&mut self) -> Real {
        let low = self.next();
        let sum = (low + self.next() * 2f64.powi(32)) * 2f64.powi(-64);
        sum.when(&sum.lt(1.0), &sum.constant(1f64.next_down()))
    }

    /// After so many draws for each of an int32 number of attempts. Any number of steps is one multiplication and addition.
    fn skipped(&self, attempts: &Node, draws: usize) -> Pcg {
        let step = |&(times, plus): &(u64, u64)| {
            Some((times.wrapping_mul(PCG_MULTIPLIER), plus.wrapping_mul(PCG_MULTIPLIER).wrapping_add(PCG_INCREMENT)))
        };
        let (times, plus): (Vec<u64>, Vec<u64>) =
            std::iter::successors(Some((1, 0)), step).step_by(draws).take(MAX_ATTEMPTS).unzip();
        let [times, plus] = [times, plus].map(|table| Word(Node::from_host(table).take(attempts)));
        Pcg(Word(self.0.0.spread(attempts.domain())) * times + plus)
    }
}

/// Collet's XXH64 with seed 0, of whole 64-bit words.
fn xxh64(words: &[Word]) -> Word {
    const PRIMES: [u64; 5] = [
        0x9e37_79b1_85eb_ca87,
        0xc2b2_ae3d_27d4_eb4f,
        0x1656_67b1_9e37_79f9,
        0x85eb_ca77_c2b2_ae63,
        0x27d4_eb2f_1656_67c5,
    ];
    let [p1, p2, p3, p4, p5] = PRIMES;
    let constant = |value| words[0].constant(value);
    let round = |sum: Word, word: &Word| (sum + word.clone() * p2).rotate_left(31) * p1;

    let (stripes, rest) = words.as_chunks::<4>();
    let mut hash = constant(p5);
    if !stripes.is_empty() {
        let first = [p1.wrapping_add(p2), p2, 0, p1.wrapping_neg()];
        let lanes = [0, 1, 2, 3]
            .map(|lane| stripes.iter().fold(constant(first[lane]), |sum, stripe| round(sum, &stripe[lane])));
        hash = lanes
            .iter()
            .zip([1, 7, 12, 18])
            .fold(constant(0), |sum, (lane, bits)| sum + lane.clone().rotate_left(bits));
        hash = lanes.iter().fold(hash, |hash, lane| (hash ^ round(constant(0), lane)) * p1 + p4);
    }
    hash = rest
        .iter()
        .fold(hash + 8 * words.len() as u64, |hash, word| (hash ^ round(constant(0), word)).rotate_left(27) * p1 + p4);
    let folded = |hash: Word, bits: u64| hash.clone() ^ (hash >> bits);
    folded(folded(folded(hash, 33) * p2, 29) * p3, 32)
}
