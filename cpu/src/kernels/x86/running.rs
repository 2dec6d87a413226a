//! Running sums and maxima of 32-bit words.

use std::arch::x86_64::*;

use bytemuck::cast;
use gawky_kernels::Fold;

use super::recast;
use crate::InstructionSet::{Avx2, Avx512};
use crate::kernels::element::{Folder, Max, Sum};
use crate::simd::Simd;

/// The sum or the maximum of each lane with all before it, and with `carry`, which becomes that of the last.
#[inline]
#[target_feature(enable = "avx2")]
fn running<F: Folder>(vector: __m256i, carry: &mut __m256i) -> [u32; 8] {
    let join = |a, b| if F::FOLD == Fold::Sum { _mm256_add_epi32(a, b) } else { _mm256_max_epu32(a, b) };
    let totals = join(vector, _mm256_slli_si256::<4>(vector));
    let totals = join(totals, _mm256_slli_si256::<8>(totals));
    let halves = _mm256_shuffle_epi32::<0xff>(totals);
    let swapped = _mm256_permute2x128_si256::<1>(halves, halves);
    let totals = join(totals, _mm256_blend_epi32::<0xf0>(_mm256_setzero_si256(), swapped));
    let before = std::mem::replace(carry, join(*carry, join(halves, swapped)));
    cast(join(totals, before))
}

/// As [`running`], with as many shuffles for twice the lanes.
#[inline]
#[target_feature(enable = "avx512f")]
fn running_wide<F: Folder>(vector: __m512i, carry: &mut __m512i) -> [u32; 16] {
    let join = |a, b| if F::FOLD == Fold::Sum { _mm512_add_epi32(a, b) } else { _mm512_max_epu32(a, b) };
    let zero = _mm512_setzero_si512();
    let totals = join(vector, _mm512_alignr_epi32::<15>(vector, zero));
    let totals = join(totals, _mm512_alignr_epi32::<14>(totals, zero));
    let totals = join(totals, _mm512_alignr_epi32::<12>(totals, zero));
    let totals = join(totals, _mm512_alignr_epi32::<8>(totals, zero));
    let last = _mm512_permutexvar_epi32(_mm512_set1_epi32(15), totals);
    recast(join(totals, std::mem::replace(carry, join(*carry, last))))
}

/// Replaces each element by the maximum of all up to it. Returns how many it has replaced.
pub fn running_max(simd: Simd, elements: &mut [u32]) -> usize {
    #[target_feature(enable = "avx2")]
    fn avx2(vectors: &mut [[u32; 8]]) -> usize {
        let mut carry = _mm256_setzero_si256();
        vectors.iter_mut().for_each(|vector| *vector = running::<Max>(cast(*vector), &mut carry));
        8 * vectors.len()
    }
    #[target_feature(enable = "avx512f")]
    fn avx512(vectors: &mut [[u32; 16]]) -> usize {
        let mut carry = _mm512_setzero_si512();
        vectors.iter_mut().for_each(|vector| *vector = running_wide::<Max>(recast(*vector), &mut carry));
        16 * vectors.len()
    }
    // SAFETY: `simd` proves the features.
    unsafe {
        match (simd.has(Avx512), simd.has(Avx2)) {
            (true, _) => avx512(elements.as_chunks_mut().0),
            (_, true) => avx2(elements.as_chunks_mut().0),
            _ => 0,
        }
    }
}

/// Where lists with these counts end, modulo 2^32. A negative count is 0. Returns how many it has written, and the
/// greatest of those counts.
pub fn ends_of_counts(simd: Simd, out: &mut [u32], counts: &[i32]) -> (usize, u32) {
    #[target_feature(enable = "avx2")]
    fn avx2(out: &mut [[u32; 8]], counts: &[[i32; 8]]) -> (usize, u32) {
        let [zero, mut carry, mut most] = [_mm256_setzero_si256(); 3];
        for (out, &counts) in out.iter_mut().zip(counts) {
            let counts = _mm256_max_epi32(cast(counts), zero);
            (*out, most) = (running::<Sum>(counts, &mut carry), _mm256_max_epi32(most, counts));
        }
        (8 * out.len().min(counts.len()), cast::<_, [u32; 8]>(most).into_iter().fold(0, u32::max))
    }
    #[target_feature(enable = "avx512f")]
    fn avx512(out: &mut [[u32; 16]], counts: &[[i32; 16]]) -> (usize, u32) {
        let [zero, mut carry, mut most] = [_mm512_setzero_si512(); 3];
        for (out, &counts) in out.iter_mut().zip(counts) {
            let counts = _mm512_max_epi32(recast(counts), zero);
            (*out, most) = (running_wide::<Sum>(counts, &mut carry), _mm512_max_epi32(most, counts));
        }
        (16 * out.len().min(counts.len()), _mm512_reduce_max_epu32(most))
    }
    // SAFETY: `simd` proves the features.
    unsafe {
        match (simd.has(Avx512), simd.has(Avx2)) {
            (true, _) => avx512(out.as_chunks_mut().0, counts.as_chunks().0),
            (_, true) => avx2(out.as_chunks_mut().0, counts.as_chunks().0),
            _ => (0, 0),
        }
    }
}
