//! Prefix sums and maxima of sixteen words at a time, with as many shuffles as AVX2 needs for eight.

use std::arch::x86_64::*;

use gawky_kernels::Fold;

use crate::processor::element::{Folder, Max, Sum};
use crate::processor::vector::recast;

/// The fold of each lane with all before it, and with `carry`, which becomes that of the last.
#[inline]
#[target_feature(enable = "avx512f")]
fn running<F: Folder>(vector: __m512i, carry: &mut __m512i) -> [u32; 16] {
    let join = |a, b| if F::FOLD == Fold::Sum { _mm512_add_epi32(a, b) } else { _mm512_max_epu32(a, b) };
    let zero = _mm512_setzero_si512();
    let totals = join(vector, _mm512_alignr_epi32::<15>(vector, zero));
    let totals = join(totals, _mm512_alignr_epi32::<14>(totals, zero));
    let totals = join(totals, _mm512_alignr_epi32::<12>(totals, zero));
    let totals = join(totals, _mm512_alignr_epi32::<8>(totals, zero));
    let last = _mm512_permutexvar_epi32(_mm512_set1_epi32(15), totals);
    recast(join(totals, std::mem::replace(carry, join(*carry, last))))
}

/// Returns how many elements it has replaced.
#[target_feature(enable = "avx512f")]
pub fn running_max(elements: &mut [u32]) -> usize {
    let (vectors, mut carry) = (elements.as_chunks_mut::<16>().0, _mm512_setzero_si512());
    vectors.iter_mut().for_each(|vector| *vector = running::<Max>(recast(*vector), &mut carry));
    16 * vectors.len()
}

#[target_feature(enable = "avx512f")]
pub fn ends_of_counts(out: &mut [u32], counts: &[i32]) -> (usize, u32) {
    let (out, counts) = (out.as_chunks_mut::<16>().0, counts.as_chunks::<16>().0);
    let [zero, mut carry, mut most] = [_mm512_setzero_si512(); 3];
    for (out, &counts) in out.iter_mut().zip(counts) {
        let counts = _mm512_max_epi32(recast(counts), zero);
        (*out, most) = (running::<Sum>(counts, &mut carry), _mm512_max_epi32(most, counts));
    }
    (16 * out.len().min(counts.len()), _mm512_reduce_max_epu32(most))
}
