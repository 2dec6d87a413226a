//! Counts the true booleans of sixteen lists at a time.

use std::arch::x86_64::*;

use super::ranks::{PADDING, Ranks};
use crate::lists::Starts;
use crate::processor::vector::recast;

#[target_feature(enable = "avx512f,avx512bw,bmi2,popcnt")]
pub(super) fn count_vectors(out: &mut [u32], ranks: Ranks, starts: Starts) -> usize {
    let (out, first, ends) = (out.as_chunks_mut::<16>().0, starts[0], starts[1..].as_chunks::<16>().0);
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
            _mm512_add_epi32(read(ranks.before), count_ones(_mm512_andnot_si512(later, read(ranks.words))))
        } else {
            recast(ranks.at_each(ends, first))
        };
        *out = recast(_mm512_sub_epi32(found, _mm512_alignr_epi32::<15>(found, earlier)));
        earlier = found;
    }
    16 * out.len()
}

const ONES_IN_NIBBLE: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];

#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn count_ones(words: __m512i) -> __m512i {
    let table: __m512i = recast([ONES_IN_NIBBLE; 4]);
    let count = |halves| _mm512_shuffle_epi8(table, _mm512_and_si512(halves, _mm512_set1_epi8(15)));
    let bytes = _mm512_add_epi8(count(words), count(_mm512_srli_epi16::<4>(words)));
    _mm512_madd_epi16(_mm512_maddubs_epi16(bytes, _mm512_set1_epi8(1)), _mm512_set1_epi16(1))
}
