//! Gathers from windows of up to four AVX-512 registers.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::windows::each_window;
use crate::processor::vector::recast;

/// The least and greatest of eight or sixteen.
#[inline]
#[target_feature(enable = "avx2")]
fn bounds<const ORDERED: bool, const N: usize>(index: &[u32; N]) -> (u32, u32) {
    if ORDERED {
        return (index[0], index[N - 1]);
    }
    let vectors = index.as_chunks::<8>().0;
    let (front, back): (__m256i, __m256i) = (cast(vectors[0]), cast(vectors[N / 8 - 1]));
    // The greatest is the least of the complements, so one half of a vector finds each.
    let (least, greatest) =
        (_mm256_min_epu32(front, back), _mm256_xor_si256(_mm256_max_epu32(front, back), cast([!0u32; 8])));
    let both = _mm256_min_epu32(
        _mm256_blend_epi32::<0xf0>(least, greatest),
        _mm256_permute2x128_si256::<0x21>(least, greatest),
    );
    let both = _mm256_min_epu32(both, _mm256_shuffle_epi32::<0b0100_1110>(both));
    let both: [u32; 8] = cast(_mm256_min_epu32(both, _mm256_shuffle_epi32::<0b1011_0001>(both)));
    (both[0], !both[4])
}

#[target_feature(enable = "avx512f")]
pub fn words<const ORDERED: bool, const COLUMNS: usize>(
    mut outs: [&mut [u32]; COLUMNS],
    sources: [&[u32]; COLUMNS],
    index: &[u32],
) -> usize {
    let narrow = |index: [u32; 16], first, window: [u32; 32]| {
        let (place, [a, b]): (_, [__m512i; 2]) =
            (_mm512_sub_epi32(recast(index), _mm512_set1_epi32(first)), recast(window));
        recast(_mm512_permutex2var_epi32(a, place, b))
    };
    let wide = |index: [u32; 16], first, window: [u32; 64]| {
        let (place, [a, b, c, d]): (_, [__m512i; 4]) =
            (_mm512_sub_epi32(recast(index), _mm512_set1_epi32(first)), recast(window));
        let (low, high) = (_mm512_permutex2var_epi32(a, place, b), _mm512_permutex2var_epi32(c, place, d));
        recast(_mm512_mask_blend_epi32(_mm512_test_epi32_mask(place, _mm512_set1_epi32(32)), low, high))
    };
    let bounds = |index: &[u32; 16]| bounds::<ORDERED, _>(index);
    let done = each_window(outs.each_mut().map(|out| &mut **out), sources, index, bounds, narrow);
    done + each_window(outs.map(|out| &mut out[done..]), sources, &index[done..], bounds, wide)
}

#[target_feature(enable = "avx512f")]
pub fn double_words<const ORDERED: bool>(out: &mut [u64], source: &[u64], index: &[u32]) -> usize {
    let permute = |index: [u32; 8], first, window: [u64; 16]| {
        let (place, [a, b]): (_, [__m512i; 2]) =
            (_mm256_sub_epi32(cast(index), _mm256_set1_epi32(first)), recast(window));
        recast(_mm512_permutex2var_epi64(a, _mm512_cvtepu32_epi64(place), b))
    };
    each_window([out], [source], index, |index| bounds::<ORDERED, _>(index), permute)
}
