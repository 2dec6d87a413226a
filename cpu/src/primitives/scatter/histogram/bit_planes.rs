//! Counts histogram entries with no increment for each: by population counts of bit planes, in AVX-512.
//!
//! A *plane* is a register with one bit of the slots of 512 entries. The entries in a slot are where all seven planes
//! match its bits, so a slot costs three instructions for 512 entries. Entries may be shuffled at will on the way.

use std::arch::x86_64::*;

use gawky_kernels::RegularBins;

use super::BulkCounter;
use super::bin::{self, Estimator};
use crate::memory::{PREFETCH_DISTANCE, prefetch};
use crate::processor::vector::recast;
use crate::processor::{InstructionSet, Simd};

/// The entries whose slots fill a register, as bytes.
const BLOCK: usize = 64;

/// The blocks that make a set of planes, and the sets that are counted at once.
const BLOCKS_IN_SET: usize = 8;
const SETS: usize = 2;

/// Fewer do not repay clearing and summing the totals.
const MIN_ENTRIES: usize = 1 << 12;

pub struct BitPlanes {
    simd: Simd,
    bins: RegularBins,
    estimator: Estimator,
    /// The slots of the first `filled` blocks, which wait for the rest.
    blocks: [__m512i; SETS * BLOCKS_IN_SET],
    filled: usize,
    /// For each slot, by its high bits and then its three low ones, sixteen parts of its count.
    totals: Vec<[__m512i; 8]>,
    /// The NaNs that have filled blocks up, and so were counted as overflow.
    padding: u32,
}

impl BitPlanes {
    /// `None` unless it suits the processor, the bins and so many entries.
    pub fn new(simd: Simd, bins: RegularBins, entries: usize) -> Option<BitPlanes> {
        let slots = bins.count as usize + 2;
        let has_instructions = simd.has(InstructionSet::Avx512) && is_x86_feature_detected!("avx512vpopcntdq");
        if !has_instructions || slots > Estimator::SLOTS_IN_BYTE || entries < MIN_ENTRIES {
            return None;
        }
        let zero = recast([0u32; 16]);
        Some(BitPlanes {
            simd,
            bins,
            estimator: Estimator::new(simd, bins)?,
            blocks: [zero; _],
            filled: 0,
            totals: vec![[zero; 8]; slots.div_ceil(8)],
            padding: 0,
        })
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vpopcntdq")]
    fn add_values(&mut self, values: &[f32]) {
        let ((blocks, rest), estimator) = (values.as_chunks::<BLOCK>(), self.estimator);
        for block in blocks {
            prefetch(block.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE), BLOCK);
            self.add_block(estimator, block);
        }
        if !rest.is_empty() {
            let (mut block, present) = ([_mm512_set1_ps(f32::NAN); 4], (1u64 << rest.len()) - 1);
            for (first, vector) in (0..).step_by(16).zip(&mut block) {
                let from = rest.as_ptr().wrapping_add(first);
                // SAFETY: the mask is set only in the lanes that `rest` has.
                *vector = unsafe { _mm512_mask_loadu_ps(*vector, (present >> first) as u16, from) };
            }
            self.padding = self.padding.wrapping_add((BLOCK - rest.len()) as u32);
            self.add_block(estimator, &recast(block));
        }
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512bw,avx512vpopcntdq")]
    fn add_block(&mut self, estimator: Estimator, block: &[f32; BLOCK]) {
        let (slots, is_sure) = estimate(estimator, block);
        self.blocks[self.filled] = slots;
        if !is_sure {
            self.find_exactly(block);
        }
        self.filled += 1;
        if self.filled == self.blocks.len() {
            self.count_blocks();
        }
    }

    #[inline(never)]
    #[target_feature(enable = "avx512f,avx512bw")]
    fn find_exactly(&mut self, block: &[f32; BLOCK]) {
        let mut slots = [0; BLOCK];
        bin::exactly(self.simd, &mut slots, block, self.bins);
        let [a, b, c, d] = recast(slots);
        self.blocks[self.filled] = _mm512_packus_epi16(_mm512_packus_epi32(a, b), _mm512_packus_epi32(c, d));
    }

    #[inline(never)]
    #[target_feature(enable = "avx512f,avx512vpopcntdq")]
    fn count_blocks(&mut self) {
        let (mut lows, mut highs) = ([[_mm512_setzero_si512(); 8]; SETS], [[_mm512_setzero_si512(); SETS]; 16]);
        for (set, &blocks) in self.blocks.as_chunks::<BLOCKS_IN_SET>().0.iter().enumerate() {
            let [p0, p1, p2, p3, p4, p5, p6, _] = planes(blocks);
            lows[set] = decode(p2, p1, p0);
            for (value, middle) in decode(p5, p4, p3).into_iter().enumerate() {
                highs[value][set] = _mm512_andnot_si512(p6, middle);
                highs[8 + value][set] = _mm512_and_si512(p6, middle);
            }
        }
        for (totals, highs) in self.totals.iter_mut().zip(&highs) {
            for (low, total) in totals.iter_mut().enumerate() {
                for set in 0..SETS {
                    let entries = _mm512_popcnt_epi32(_mm512_and_si512(highs[set], lows[set][low]));
                    *total = _mm512_add_epi32(*total, entries);
                }
            }
        }
        self.filled = 0;
    }
}

impl BulkCounter for BitPlanes {
    fn add(&mut self, values: &[f32]) {
        // SAFETY: `new` found the features.
        unsafe { self.add_values(values) }
    }

    fn finish(mut self: Box<Self>) -> Vec<u32> {
        while self.filled > 0 {
            self.add(&[f32::NAN; BLOCK]);
            self.padding = self.padding.wrapping_add(BLOCK as u32);
        }
        // A count fits 32 bits without its padding, so it may wrap with it.
        let sum = |&total| recast::<_, [u32; 16]>(total).into_iter().fold(0, u32::wrapping_add);
        let overflow = self.bins.count as usize + 1;
        let mut counts = Vec::from_iter(self.totals.as_flattened()[..=overflow].iter().map(sum));
        counts[overflow] = counts[overflow].wrapping_sub(self.padding);
        counts
    }
}

/// Transposes the bits of each byte with the eight registers.
#[inline]
#[target_feature(enable = "avx512f")]
fn planes(mut rows: [__m512i; 8]) -> [__m512i; 8] {
    /// The truth table of "the second where the first is set, and else the third".
    const SELECT: i32 = 0xca;
    macro_rules! exchange {
        ($distance:literal, $low_bits:literal, $($row:literal)*) => {$(
            let (a, b, low_bits) = (rows[$row], rows[$row + $distance], _mm512_set1_epi8($low_bits));
            rows[$row] = _mm512_ternarylogic_epi32::<SELECT>(low_bits, a, _mm512_slli_epi32::<$distance>(b));
            rows[$row + $distance] = _mm512_ternarylogic_epi32::<SELECT>(low_bits, _mm512_srli_epi32::<$distance>(a), b);
        )*};
    }
    exchange!(4, 0x0f, 0 1 2 3);
    exchange!(2, 0x33, 0 1 4 5);
    exchange!(1, 0x55, 0 2 4 6);
    rows
}

/// For each number of three bits, where the planes spell it.
#[inline]
#[target_feature(enable = "avx512f")]
fn decode(high: __m512i, middle: __m512i, low: __m512i) -> [__m512i; 8] {
    macro_rules! numbers {
        ($($number:literal)*) => { [$(_mm512_ternarylogic_epi32::<{ 1 << $number }>(high, middle, low)),*] };
    }
    numbers!(0 1 2 3 4 5 6 7)
}

/// As [`Estimator::estimate`], but the slots are bytes, in some order.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn estimate(estimator: Estimator, block: &[f32; BLOCK]) -> (__m512i, bool) {
    let Estimator { scale, shift, underflow, overflow, least_sure_fraction, .. } = estimator;
    let position = |values| {
        let position = _mm512_fmadd_ps(values, _mm512_set1_ps(scale), _mm512_set1_ps(shift));
        // This order of operands makes NaN overflow.
        let position = _mm512_min_ps(position, _mm512_set1_ps(overflow));
        _mm512_castps_si512(_mm512_max_ps(position, _mm512_set1_ps(underflow)))
    };
    let [a, b, c, d] = recast(*block);
    let [a, b, c, d] = [position(a), position(b), position(c), position(d)];
    // The low halves are the fractions. The high ones hold the exponent, and so are never small.
    let least = _mm512_min_epu16(_mm512_min_epu16(a, b), _mm512_min_epu16(c, d));
    let is_sure = _mm512_cmplt_epu16_mask(least, _mm512_set1_epi16(least_sure_fraction as i16)) == 0;

    const FIRST_BYTES: u64 = 0x1111_1111_1111_1111;
    let third_bytes = _mm512_set4_epi32(0x0e0e_0e0e, 0x0a0a_0a0a, 0x0606_0606, 0x0202_0202);
    let slots = _mm512_mask_shuffle_epi8(c, FIRST_BYTES, a, third_bytes);
    let slots = _mm512_mask_shuffle_epi8(slots, FIRST_BYTES << 1, b, third_bytes);
    (_mm512_mask_shuffle_epi8(slots, FIRST_BYTES << 3, d, third_bytes), is_sure)
}
