//! The functions on vectors in AVX2. A vector is one register of 32-bit lanes, or two of 64-bit lanes.

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut, pod_read_unaligned};
use gawky_kernels::{DType, Fold};

use super::{Carry, LANES, Mask, Vector};
use crate::processor::InstructionSet::Avx2;
use crate::processor::Simd;
use crate::processor::element::{Element, Folder};

#[inline(always)]
fn register<T: Pod, V: Pod>(vector: &Vector<T>, half: usize) -> V {
    pod_read_unaligned(&cast_slice(vector)[32 * half..][..32])
}

/// Makes a vector of `$T` from an expression of each register of some vectors, or returns `None` without AVX2.
macro_rules! each_register {
    ($simd:ident, $T:ty, |$($vector:ident),*| $body:expr) => {{
        if !$simd.has(Avx2) || size_of::<$T>() < 4 {
            return None;
        }
        let mut result = [<$T>::ZERO; LANES];
        for half in 0..size_of::<$T>() / 4 {
            $(let $vector: __m256i = register(&$vector, half);)*
            // SAFETY: `simd` proves the feature.
            let bytes: [u8; 32] = unsafe { $body };
            cast_slice_mut(&mut result)[32 * half..][..32].copy_from_slice(&bytes);
        }
        Some(result)
    }};
}

#[inline(always)]
pub fn less<T: Element, const OR_EQUAL: bool>(simd: Simd, x: Vector<T>, y: Vector<T>) -> Option<Mask<T>> {
    each_register!(simd, T::Bits, |x, y| match (T::DTYPE, OR_EQUAL) {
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
pub fn choose<T: Element>(simd: Simd, mask: Mask<T>, then: Vector<T>, otherwise: Vector<T>) -> Option<Vector<T>> {
    each_register!(simd, T, |mask, then, otherwise| match size_of::<T>() {
        4 => cast(_mm256_blendv_ps(cast(otherwise), cast(then), cast(mask))),
        _ => cast(_mm256_blendv_pd(cast(otherwise), cast(then), cast(mask))),
    })
}

#[inline(always)]
pub fn keep<T: Element>(simd: Simd, mask: Mask<T>, vector: Vector<T>) -> Option<Vector<T>> {
    each_register!(simd, T, |mask, vector| cast(_mm256_and_si256(mask, vector)))
}

#[inline(always)]
pub fn fold<F: Folder, T: Element>(simd: Simd, totals: Vector<T>, items: Vector<T>) -> Option<Vector<T>> {
    // The float extremes give their second operand if either is NaN or both are zeros, as `F::apply` does.
    each_register!(simd, T, |totals, items| match (F::FOLD, T::DTYPE) {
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
pub fn swap_lanes<T: Element>(simd: Simd, vector: Vector<T>, distance: usize) -> Option<Vector<T>> {
    let bytes = distance * size_of::<T>();
    if bytes == 32 {
        return Some(cast([register::<T, __m256i>(&vector, 1), register(&vector, 0)]));
    }
    each_register!(simd, T, |vector| match bytes {
        4 => cast(_mm256_shuffle_epi32::<0b1011_0001>(vector)),
        8 => cast(_mm256_shuffle_epi32::<0b0100_1110>(vector)),
        _ => cast(_mm256_permute2x128_si256::<1>(vector, vector)),
    })
}

#[inline(always)]
pub fn lens<W: Element>(simd: Simd, starts: &[u32]) -> Option<Vector<W>> {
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
pub fn transpose<T: Pod>(simd: Simd, lists: [&Vector<T>; LANES]) -> Option<[Vector<T>; LANES]> {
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

/// # Safety
///
/// The processor has AVX, and four words can be read at `half(lane, item)` for each of eight lanes and items 0 and 4.
#[inline(always)]
unsafe fn transpose_words(half: impl Fn(usize, usize) -> *const f32) -> [__m256; 8] {
    // SAFETY: the caller promises it.
    unsafe {
        let mut transposed = [_mm256_setzero_ps(); 8];
        for item in [0, 4] {
            let a = _mm256_loadu2_m128(half(4, item), half(0, item));
            let b = _mm256_loadu2_m128(half(5, item), half(1, item));
            let c = _mm256_loadu2_m128(half(6, item), half(2, item));
            let d = _mm256_loadu2_m128(half(7, item), half(3, item));
            let (ab, cd) = (_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d));
            transposed[item] = _mm256_shuffle_ps::<0x44>(ab, cd);
            transposed[item + 1] = _mm256_shuffle_ps::<0xee>(ab, cd);
            let (ab, cd) = (_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d));
            transposed[item + 2] = _mm256_shuffle_ps::<0x44>(ab, cd);
            transposed[item + 3] = _mm256_shuffle_ps::<0xee>(ab, cd);
        }
        transposed
    }
}

/// Evaluates an expression of some `Vector<u32>` as registers, or returns `None` without AVX2.
macro_rules! on_words {
    ($simd:ident, |$($vector:ident),*| $body:expr) => {{
        if !$simd.has(Avx2) {
            return None;
        }
        $(let $vector: __m256i = cast($vector);)*
        // SAFETY: `simd` proves the feature.
        Some(unsafe { $body })
    }};
}

#[inline(always)]
pub fn subtract<W: Element>(simd: Simd, x: Vector<W>, y: Vector<W>) -> Option<Vector<W>> {
    each_register!(simd, W, |x, y| match W::DTYPE {
        DType::F32 => cast(_mm256_sub_ps(cast(x), cast(y))),
        DType::F64 => cast(_mm256_sub_pd(cast(x), cast(y))),
        DType::I32 | DType::U32 => cast(_mm256_sub_epi32(x, y)),
        _ => cast(_mm256_sub_epi64(x, y)),
    })
}

#[inline(always)]
pub fn any(simd: Simd, mask: Mask<u32>) -> Option<bool> {
    on_words!(simd, |mask| _mm256_movemask_ps(cast(mask)) != 0)
}

#[inline(always)]
pub fn permute(simd: Simd, table: Vector<u32>, places: Vector<u32>) -> Option<Vector<u32>> {
    on_words!(simd, |table, places| cast(_mm256_permutevar8x32_epi32(table, places)))
}

#[inline(always)]
pub fn permute_two(simd: Simd, table: [u32; 2 * LANES], places: Vector<u32>) -> Option<Vector<u32>> {
    let [low, high]: [__m256; 2] = cast(table);
    on_words!(simd, |places| {
        let (low, high) = (_mm256_permutevar8x32_ps(low, places), _mm256_permutevar8x32_ps(high, places));
        cast(_mm256_blendv_ps(low, high, cast(_mm256_slli_epi32::<28>(places))))
    })
}

#[inline(always)]
pub fn shift_in(simd: Simd, earlier: Vector<u32>, vector: Vector<u32>) -> Option<Vector<u32>> {
    on_words!(simd, |earlier, vector| cast(_mm256_alignr_epi8::<12>(
        vector,
        _mm256_permute2x128_si256::<0x21>(earlier, vector)
    )))
}

#[inline(always)]
pub fn bounds(simd: Simd, vector: Vector<u32>) -> Option<(u32, u32)> {
    on_words!(simd, |vector| {
        // The greatest is the least of the complements, so one half of a register finds each.
        let complements = _mm256_xor_si256(vector, cast([!0u32; 8]));
        let both = _mm256_min_epu32(
            _mm256_blend_epi32::<0xf0>(vector, complements),
            _mm256_permute2x128_si256::<0x21>(vector, complements),
        );
        let both = _mm256_min_epu32(both, _mm256_shuffle_epi32::<0b0100_1110>(both));
        let both: [u32; 8] = cast(_mm256_min_epu32(both, _mm256_shuffle_epi32::<0b1011_0001>(both)));
        (both[0], !both[4])
    })
}

#[inline(always)]
pub fn running<F: Folder>(simd: Simd, vector: Vector<u32>, carry: Carry) -> Option<(Vector<u32>, Carry)> {
    macro_rules! join {
        ($a:expr, $b:expr) => {
            if F::FOLD == Fold::Sum { _mm256_add_epi32($a, $b) } else { _mm256_max_epu32($a, $b) }
        };
    }
    let carry = carry.0;
    on_words!(simd, |vector| {
        let totals = join!(vector, _mm256_slli_si256::<4>(vector));
        let totals = join!(totals, _mm256_slli_si256::<8>(totals));
        let halves = _mm256_shuffle_epi32::<0xff>(totals);
        let swapped = _mm256_permute2x128_si256::<1>(halves, halves);
        let totals = join!(totals, _mm256_blend_epi32::<0xf0>(_mm256_setzero_si256(), swapped));
        (cast(join!(totals, carry)), Carry(join!(carry, join!(halves, swapped))))
    })
}

#[inline(always)]
pub fn shift_left(simd: Simd, x: Vector<u32>, bits: Vector<u32>) -> Option<Vector<u32>> {
    on_words!(simd, |x, bits| cast(_mm256_sllv_epi32(x, bits)))
}

#[inline(always)]
pub fn shift_right(simd: Simd, x: Vector<u32>, bits: Vector<u32>) -> Option<Vector<u32>> {
    on_words!(simd, |x, bits| cast(_mm256_srlv_epi32(x, bits)))
}

#[inline(always)]
pub fn narrow<W: Element>(simd: Simd, x: Vector<W>) -> Option<Vector<u32>> {
    match size_of::<W>() {
        4 => Some(cast(x)),
        // SAFETY: `simd` proves the feature.
        8 if simd.has(Avx2) => Some(unsafe {
            let lows = _mm256_shuffle_ps::<0b1000_1000>(register(&x, 0), register(&x, 1));
            cast(_mm256_permute4x64_epi64::<0b1101_1000>(cast(lows)))
        }),
        _ => None,
    }
}

#[inline(always)]
pub fn ones_below(simd: Simd, words: Vector<u32>, places: Vector<u32>) -> Option<Vector<u32>> {
    let ones_in_nibble: __m256i = cast([[0u8, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]; 2]);
    on_words!(simd, |words, places| {
        let later = _mm256_sllv_epi32(_mm256_set1_epi32(-1), _mm256_and_si256(places, _mm256_set1_epi32(31)));
        let (below, nibble) = (_mm256_andnot_si256(later, words), _mm256_set1_epi8(15));
        let low = _mm256_shuffle_epi8(ones_in_nibble, _mm256_and_si256(below, nibble));
        let high = _mm256_shuffle_epi8(ones_in_nibble, _mm256_and_si256(_mm256_srli_epi16::<4>(below), nibble));
        let pairs = _mm256_maddubs_epi16(_mm256_add_epi8(low, high), _mm256_set1_epi8(1));
        cast(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
    })
}

#[inline(always)]
pub fn bits(simd: Simd, &booleans: &[u8; 32]) -> Option<u32> {
    on_words!(simd, |booleans| _mm256_movemask_epi8(_mm256_slli_epi16::<7>(booleans)) as u32)
}
