//! Loops over booleans as bits.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::recast;
use crate::InstructionSet::{Avx2, Avx512};
use crate::kernels::compact::SET_BITS;
use crate::kernels::expand::are_mostly_empty;
use crate::kernels::ranks::{PADDING, Ranks};
use crate::simd::Simd;

#[inline]
#[target_feature(enable = "avx2")]
fn to_bits(mask: [u8; 32]) -> u32 {
    _mm256_movemask_epi8(_mm256_slli_epi16::<7>(cast(mask))) as u32
}

#[inline(always)]
pub fn bits(simd: Simd, mask: &[u8; 32]) -> Option<u32> {
    // SAFETY: `simd` proves the feature.
    if simd.has(Avx2) { Some(unsafe { to_bits(*mask) }) } else { None }
}

/// Counts a vector of lists at a time, since the ends of short ones lie in as many words. Returns how many it has done.
pub fn count_lists(simd: Simd, out: &mut [u32], ranks: Ranks, starts: &[u32]) -> usize {
    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn run<const SKIPS: bool>(out: &mut [[u32; 8]], ranks: Ranks, first: u32, ends: &[[u32; 8]]) -> usize {
        let splat = |value: u32| _mm256_set1_epi32(value as i32);
        let last = ends.last().map_or(0, |ends| (ends[7] - first) as usize / 32);
        assert!(last + PADDING <= ranks.words.len().min(ranks.before.len()));
        // SAFETY: ends never decrease, so no window starts after that last word.
        let window =
            |words: &[u32], start: u32| unsafe { _mm256_loadu_si256(words.as_ptr().add(start as usize).cast()) };
        let (mut earlier, mut start) = (splat(0), first);
        for (out, ends) in out.iter_mut().zip(ends) {
            if SKIPS && std::mem::replace(&mut start, ends[7]) == ends[7] {
                *out = [0; 8];
                continue;
            }
            let (least, greatest) = ((ends[0] - first) / 32, (ends[7] - first) / 32);
            let found = if greatest - least < 8 {
                let places = _mm256_sub_epi32(cast(*ends), splat(first + 32 * least));
                let read = |words| _mm256_permutevar8x32_epi32(window(words, least), _mm256_srli_epi32::<5>(places));
                let later = _mm256_sllv_epi32(splat(!0), _mm256_and_si256(places, splat(31)));
                _mm256_add_epi32(read(ranks.before), count_ones(_mm256_andnot_si256(later, read(ranks.words))))
            } else {
                cast(ends.map(|end| ranks.at(end - first)))
            };
            let turned = _mm256_permutevar8x32_epi32(found, cast([7u32, 0, 1, 2, 3, 4, 5, 6]));
            *out = cast(_mm256_sub_epi32(found, _mm256_blend_epi32::<1>(turned, earlier)));
            earlier = turned;
        }
        8 * out.len()
    }
    let (skips, ends) = (are_mostly_empty(out.len(), (starts[out.len()] - starts[0]) as usize), &starts[1..]);
    let run = if skips { run::<true> } else { run::<false> };
    // SAFETY: `simd` proves the features.
    unsafe {
        match (simd.has(Avx512) && !skips, simd.has(Avx2)) {
            (true, _) => count_sixteen_lists(out.as_chunks_mut().0, ranks, starts[0], ends.as_chunks().0),
            (_, true) => run(out.as_chunks_mut().0, ranks, starts[0], ends.as_chunks().0),
            _ => 0,
        }
    }
}

#[target_feature(enable = "avx512f,avx512bw,bmi2,popcnt")]
fn count_sixteen_lists(out: &mut [[u32; 16]], ranks: Ranks, first: u32, ends: &[[u32; 16]]) -> usize {
    let splat = |value: u32| _mm512_set1_epi32(value as i32);
    let last = ends.last().map_or(0, |ends| (ends[15] - first) as usize / 32);
    assert!(last + PADDING <= ranks.words.len().min(ranks.before.len()));
    // SAFETY: ends never decrease, so no window starts after that last word.
    let window = |words: &[u32], start: u32| unsafe { _mm512_loadu_si512(words.as_ptr().add(start as usize).cast()) };
    let mut earlier = splat(0);
    for (out, ends) in out.iter_mut().zip(ends) {
        let (least, greatest) = ((ends[0] - first) / 32, (ends[15] - first) / 32);
        let found = if greatest - least < 16 {
            let places = _mm512_sub_epi32(recast(*ends), splat(first + 32 * least));
            let read = |words| _mm512_permutexvar_epi32(_mm512_srli_epi32::<5>(places), window(words, least));
            let later = _mm512_sllv_epi32(splat(!0), _mm512_and_si512(places, splat(31)));
            _mm512_add_epi32(read(ranks.before), count_ones_wide(_mm512_andnot_si512(later, read(ranks.words))))
        } else {
            recast(ends.map(|end| ranks.at(end - first)))
        };
        *out = recast(_mm512_sub_epi32(found, _mm512_alignr_epi32::<15>(found, earlier)));
        earlier = found;
    }
    16 * out.len()
}

const ONES_IN_HALF_BYTE: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];

#[inline]
#[target_feature(enable = "avx2")]
fn count_ones(words: __m256i) -> __m256i {
    let table: __m256i = cast([ONES_IN_HALF_BYTE; 2]);
    let count = |halves| _mm256_shuffle_epi8(table, _mm256_and_si256(halves, _mm256_set1_epi8(15)));
    let bytes = _mm256_add_epi8(count(words), count(_mm256_srli_epi16::<4>(words)));
    _mm256_madd_epi16(_mm256_maddubs_epi16(bytes, _mm256_set1_epi8(1)), _mm256_set1_epi16(1))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn count_ones_wide(words: __m512i) -> __m512i {
    let table: __m512i = recast([ONES_IN_HALF_BYTE; 4]);
    let count = |halves| _mm512_shuffle_epi8(table, _mm512_and_si512(halves, _mm512_set1_epi8(15)));
    let bytes = _mm512_add_epi8(count(words), count(_mm512_srli_epi16::<4>(words)));
    _mm512_madd_epi16(_mm512_maddubs_epi16(bytes, _mm512_set1_epi8(1)), _mm512_set1_epi16(1))
}

/// Copies the values where a mask is true, while `out` has room for a whole block. Returns how many it has read, and
/// how many it has kept.
pub fn keep(simd: Simd, out: &mut [u32], values: &[u32], mask: &[u8]) -> (usize, usize) {
    /// `sift` gets a vector and its bits of the mask, and moves the chosen lanes to the front.
    #[inline(always)]
    fn each_block<const N: usize>(
        (out, values, mask): (&mut [u32], &[u32], &[u8]),
        bits: impl Fn([u8; 32]) -> u32,
        sift: impl Fn([u32; N], u32) -> [u32; N],
    ) -> (usize, usize) {
        let (mut read, mut found) = (0, 0);
        for (values, &mask) in values.as_chunks::<32>().0.iter().zip(mask.as_chunks().0) {
            if out.len() - found < 32 {
                break;
            }
            let mut bits = bits(mask);
            for &vector in values.as_chunks::<N>().0 {
                let own = bits & ((1 << N) - 1);
                // SAFETY: there was room for the whole block, and each vector before this one has taken `N` at most.
                unsafe { out.as_mut_ptr().add(found).cast::<[u32; N]>().write(sift(vector, own)) };
                (found, bits) = (found + own.count_ones() as usize, bits >> N);
            }
            read += 32;
        }
        (read, found)
    }
    #[target_feature(enable = "avx2,popcnt")]
    fn avx2(slices: (&mut [u32], &[u32], &[u8])) -> (usize, usize) {
        let sift = |vector, own: u32| cast(_mm256_permutevar8x32_epi32(cast(vector), cast(SET_BITS[own as usize])));
        each_block::<8>(slices, |mask| to_bits(mask), sift)
    }
    #[target_feature(enable = "avx512f,popcnt")]
    fn avx512(slices: (&mut [u32], &[u32], &[u8])) -> (usize, usize) {
        // Merging spares some processors a false dependency on the result's register.
        let sift = |vector, own: u32| recast(_mm512_mask_compress_epi32(recast(vector), own as u16, recast(vector)));
        each_block::<16>(slices, |mask| to_bits(mask), sift)
    }
    // SAFETY: `simd` proves the features.
    unsafe {
        match (simd.has(Avx512), simd.has(Avx2)) {
            (true, _) => avx512((out, values, mask)),
            (_, true) => avx2((out, values, mask)),
            _ => (0, 0),
        }
    }
}
