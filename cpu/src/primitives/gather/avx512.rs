//! Gathers from windows of up to eight AVX-512 registers.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::windows::{each_window, is_dense, span};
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
    let places = |index: [u32; 16], first| _mm512_sub_epi32(recast(index), _mm512_set1_epi32(first));
    let either = |places, bit, low, high| {
        _mm512_mask_blend_epi32(_mm512_test_epi32_mask(places, _mm512_set1_epi32(bit)), low, high)
    };
    let of_two = |places, [a, b]: [__m512i; 2]| _mm512_permutex2var_epi32(a, places, b);
    let of_four = |places, [low, high]: [_; 2]| either(places, 32, of_two(places, low), of_two(places, high));
    let of_eight = |places, [low, high]: [_; 2]| either(places, 64, of_four(places, low), of_four(places, high));

    // The narrowest window that a vector mostly fits is tried first, and a wider one takes over if it often does not.
    let (mut done, mean_span) = (0, 16 * span(index) / index.len().max(1));
    macro_rules! try_window {
        ($window:literal, $permute:ident) => {
            if 2 * mean_span <= $window + 8 {
                done += each_window(
                    outs.each_mut().map(|out| &mut out[done..]),
                    sources,
                    &index[done..],
                    |index| bounds::<ORDERED, _>(index),
                    |index, first, window: [u32; $window]| recast($permute(places(index, first), recast(window))),
                );
            }
        };
    }
    try_window!(32, of_two);
    try_window!(64, of_four);
    try_window!(128, of_eight);
    done
}

#[target_feature(enable = "avx512f")]
pub fn double_words<const ORDERED: bool>(out: &mut [u64], source: &[u64], index: &[u32]) -> usize {
    if !is_dense(index) {
        return 0;
    }
    let permute = |index: [u32; 8], first, window: [u64; 16]| {
        let (place, [a, b]): (_, [__m512i; 2]) =
            (_mm256_sub_epi32(cast(index), _mm256_set1_epi32(first)), recast(window));
        recast(_mm512_permutex2var_epi64(a, _mm512_cvtepu32_epi64(place), b))
    };
    each_window([out], [source], index, |index| bounds::<ORDERED, _>(index), permute)
}
