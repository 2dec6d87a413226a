//! The functions of `kernels::cell` in AVX2. A cell is one vector of 32-bit lanes, or two of 64-bit lanes.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut, pod_read_unaligned};
use gawky_kernels::{DType, Fold};

use super::transpose_words;
use crate::InstructionSet::Avx2;
use crate::kernels::cell::{Cell, LANES, Mask};
use crate::kernels::element::{Element, Folder};
use crate::simd::Simd;

#[inline(always)]
fn vector<T: Pod, V: Pod>(cell: &Cell<T>, half: usize) -> V {
    pod_read_unaligned(&cast_slice(cell)[32 * half..][..32])
}

/// Makes a cell of `$T` from an expression of each vector of some cells, or returns `None` without AVX2.
macro_rules! each_vector {
    ($simd:ident, $T:ty, |$($cell:ident),*| $body:expr) => {{
        if !$simd.has(Avx2) || size_of::<$T>() < 4 {
            return None;
        }
        let mut result = [<$T>::ZERO; LANES];
        for half in 0..size_of::<$T>() / 4 {
            $(let $cell: __m256i = vector(&$cell, half);)*
            // SAFETY: `simd` proves the feature.
            let bytes: [u8; 32] = unsafe { $body };
            cast_slice_mut(&mut result)[32 * half..][..32].copy_from_slice(&bytes);
        }
        Some(result)
    }};
}

#[inline(always)]
pub fn less<T: Element, const OR_EQUAL: bool>(simd: Simd, x: Cell<T>, y: Cell<T>) -> Option<Mask<T>> {
    each_vector!(simd, T::Bits, |x, y| match (T::DTYPE, OR_EQUAL) {
        (DType::F32, false) => cast(_mm256_cmp_ps::<_CMP_LT_OQ>(cast(x), cast(y))),
        (DType::F32, true) => cast(_mm256_cmp_ps::<_CMP_LE_OQ>(cast(x), cast(y))),
        (DType::F64, false) => cast(_mm256_cmp_pd::<_CMP_LT_OQ>(cast(x), cast(y))),
        (DType::F64, true) => cast(_mm256_cmp_pd::<_CMP_LE_OQ>(cast(x), cast(y))),
        (dtype, _) => {
            // Only signed integers compare, and only strictly.
            let signs = match dtype {
                DType::U32 => _mm256_set1_epi32(i32::MIN),
                DType::U64 => _mm256_set1_epi64x(i64::MIN),
                _ => _mm256_setzero_si256(),
            };
            let (high, low) = if OR_EQUAL { (x, y) } else { (y, x) };
            let (high, low) = (_mm256_xor_si256(high, signs), _mm256_xor_si256(low, signs));
            let greater =
                if size_of::<T>() == 4 { _mm256_cmpgt_epi32(high, low) } else { _mm256_cmpgt_epi64(high, low) };
            cast(_mm256_xor_si256(greater, _mm256_set1_epi32(-i32::from(OR_EQUAL))))
        }
    })
}

#[inline(always)]
pub fn choose<T: Element>(simd: Simd, mask: Mask<T>, then: Cell<T>, otherwise: Cell<T>) -> Option<Cell<T>> {
    each_vector!(simd, T, |mask, then, otherwise| match size_of::<T>() {
        4 => cast(_mm256_blendv_ps(cast(otherwise), cast(then), cast(mask))),
        _ => cast(_mm256_blendv_pd(cast(otherwise), cast(then), cast(mask))),
    })
}

#[inline(always)]
pub fn fold<F: Folder, T: Element>(simd: Simd, totals: Cell<T>, items: Cell<T>) -> Option<Cell<T>> {
    // The float extremes give their second operand if either is NaN or both are zeros, as `F::apply` does.
    each_vector!(simd, T, |totals, items| match (F::FOLD, T::DTYPE) {
        (Fold::Sum, DType::F32) => cast(_mm256_add_ps(cast(totals), cast(items))),
        (Fold::Sum, DType::F64) => cast(_mm256_add_pd(cast(totals), cast(items))),
        (Fold::Sum, DType::I32 | DType::U32) => cast(_mm256_add_epi32(totals, items)),
        (Fold::Sum, _) => cast(_mm256_add_epi64(totals, items)),
        (Fold::Product, DType::F32) => cast(_mm256_mul_ps(cast(totals), cast(items))),
        (Fold::Product, DType::F64) => cast(_mm256_mul_pd(cast(totals), cast(items))),
        (Fold::Min, DType::F32) => cast(_mm256_min_ps(cast(items), cast(totals))),
        (Fold::Min, DType::F64) => cast(_mm256_min_pd(cast(items), cast(totals))),
        (Fold::Min, DType::I32) => cast(_mm256_min_epi32(items, totals)),
        (Fold::Min, DType::U32) => cast(_mm256_min_epu32(items, totals)),
        (Fold::Max, DType::F32) => cast(_mm256_max_ps(cast(items), cast(totals))),
        (Fold::Max, DType::F64) => cast(_mm256_max_pd(cast(items), cast(totals))),
        (Fold::Max, DType::I32) => cast(_mm256_max_epi32(items, totals)),
        (Fold::Max, DType::U32) => cast(_mm256_max_epu32(items, totals)),
        _ => return None,
    })
}

/// Exchanges the lanes that are 1, 2 or 4 apart.
#[inline(always)]
pub fn swap_lanes<T: Element>(simd: Simd, cell: Cell<T>, distance: usize) -> Option<Cell<T>> {
    let bytes = distance * size_of::<T>();
    if bytes == 32 {
        return Some(cast([vector::<T, __m256i>(&cell, 1), vector(&cell, 0)]));
    }
    each_vector!(simd, T, |cell| match bytes {
        4 => cast(_mm256_shuffle_epi32::<0b1011_0001>(cell)),
        8 => cast(_mm256_shuffle_epi32::<0b0100_1110>(cell)),
        _ => cast(_mm256_permute2x128_si256::<1>(cell, cell)),
    })
}

#[inline(always)]
pub fn lens<W: Element>(simd: Simd, starts: &[u32]) -> Option<Cell<W>> {
    if !simd.has(Avx2) || size_of::<W>() < 4 {
        return None;
    }
    let (ends, starts) = (starts[1..=LANES].as_ptr().cast(), starts.as_ptr().cast());
    // SAFETY: `simd` proves the feature, and there are eight starts and eight ends.
    Some(unsafe {
        let lens = _mm256_sub_epi32(_mm256_loadu_si256(ends), _mm256_loadu_si256(starts));
        let (low, high) = (_mm256_castsi256_si128(lens), _mm256_extracti128_si256::<1>(lens));
        if size_of::<W>() == 4 { cast(lens) } else { cast([_mm256_cvtepu32_epi64(low), _mm256_cvtepu32_epi64(high)]) }
    })
}

#[inline(always)]
pub fn side_by_side<T: Pod>(simd: Simd, lists: [&Cell<T>; LANES]) -> Option<[Cell<T>; LANES]> {
    let mut rows = [[T::zeroed(); LANES]; LANES];
    let item = |lane: usize, place: usize| lists[lane].as_ptr().wrapping_add(place);
    match size_of::<T>() {
        // SAFETY: `simd` proves the feature, and each list has eight items.
        4 if simd.has(Avx2) => rows = cast(unsafe { transpose_words(|lane, place| item(lane, place).cast()) }),
        8 if simd.has(Avx2) => {
            for place in [0, 2, 4, 6] {
                // SAFETY: as above.
                unsafe {
                    let pairs = |lane| _mm256_loadu2_m128d(item(lane + 2, place).cast(), item(lane, place).cast());
                    let (a, b, c, d) = (pairs(0), pairs(1), pairs(4), pairs(5));
                    rows[place] = cast([_mm256_unpacklo_pd(a, b), _mm256_unpacklo_pd(c, d)]);
                    rows[place + 1] = cast([_mm256_unpackhi_pd(a, b), _mm256_unpackhi_pd(c, d)]);
                }
            }
        }
        _ => return None,
    }
    Some(rows)
}
