//! Reads elements by index. An index out of range reads the last element, or 0 if there is none.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::simd::{Simd, vectorized};

/// `index` is int32 or int64.
pub fn gather(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index_dtype: DType, index: &[u8]) {
    with_bits!(dtype, T => {
        let (out, source): (&mut [T], &[T]) = (cast_slice_mut(out), cast_slice(source));
        match index_dtype.size() {
            4 => {
                let index: &[u32] = cast_slice(index);
                let done = windows::gather(simd, out, source, index);
                anywhere(simd, &mut out[done..], source, &index[done..]);
            }
            _ => anywhere::<T, u64>(simd, out, source, cast_slice(index)),
        }
    });
}

/// For indexes that are known not to lie close together.
pub fn scattered(simd: Simd, out: &mut [u8], dtype: DType, source: &[u8], index: &[u32]) {
    with_bits!(dtype, T => anywhere::<T, u32>(simd, cast_slice_mut(out), cast_slice(source), index));
}

/// The reverse of a gather: writes each value at its index, which is in range.
pub fn place(out: &mut [u8], dtype: DType, values: &[u8], index: &[u32]) {
    with_bits!(dtype, T => {
        let out: &mut [T] = cast_slice_mut(out);
        index.iter().zip(cast_slice(values)).for_each(|(&index, &value)| out[index as usize] = value);
    });
}

/// Plain loads are as fast as gather instructions at best, and five times as fast where microcode guards those.
#[inline(never)]
fn anywhere<T: Pod, I: Pod + Ord + Into<u64>>(simd: Simd, out: &mut [T], source: &[T], index: &[I]) {
    let greatest = vectorized!(simd => index.iter().copied().fold(I::zeroed(), I::max));
    if greatest.into() >= source.len() as u64 {
        return clamped(out, source, index);
    }
    let ((out_chunks, out_tail), (chunks, tail)) = (out.as_chunks_mut::<8>(), index.as_chunks::<8>());
    for (out, index) in out_chunks.iter_mut().zip(chunks) {
        // SAFETY: no index is greater than `greatest`, which is in range.
        (0..8).for_each(|k| out[k] = unsafe { *source.get_unchecked(index[k].into() as usize) });
    }
    clamped(out_tail, source, tail);
}

#[inline(never)]
fn clamped<T: Pod, I: Pod + Into<u64>>(out: &mut [T], source: &[T], index: &[I]) {
    let Some(last) = source.len().checked_sub(1) else { return out.fill(T::zeroed()) };
    for (out, &index) in out.iter_mut().zip(index) {
        *out = source[index.into().min(last as u64) as usize];
    }
}

#[cfg(not(target_arch = "x86_64"))]
mod windows {
    pub fn gather<T>(_: super::Simd, _: &mut [T], _: &[T], _: &[u32]) -> usize {
        0
    }
}

/// Indexes that come from structure lie close together, so a vector of them is a permutation of a few loads.
#[cfg(target_arch = "x86_64")]
mod windows {
    use std::arch::x86_64::*;

    use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

    use crate::InstructionSet::{Avx2, Avx512};
    use crate::simd::Simd;

    /// Returns how many elements it has gathered. It gives up if the indexes are scattered.
    pub fn gather<T: Pod>(simd: Simd, out: &mut [T], source: &[T], index: &[u32]) -> usize {
        // SAFETY: `simd` proves the features that each is compiled for.
        unsafe {
            match size_of::<T>() {
                4 if simd.has(Avx512) => words_avx512(cast_slice_mut(out), cast_slice(source), index),
                8 if simd.has(Avx512) => double_words_avx512(cast_slice_mut(out), cast_slice(source), index),
                4 if simd.has(Avx2) => words_avx2(cast_slice_mut(out), cast_slice(source), index),
                _ => 0,
            }
        }
    }

    #[inline(always)]
    fn each_vector<T: Pod, const N: usize>(
        out: &mut [T],
        source: &[T],
        index: &[u32],
        permute: impl Fn([u32; N]) -> Option<[T; N]>,
    ) -> usize {
        let (mut done, mut misses) = (0, 0);
        for (out, index) in out.as_chunks_mut().0.iter_mut().zip(index.as_chunks().0) {
            match permute(*index) {
                Some(elements) => *out = elements,
                None if misses > 1 + done / (8 * N) => break,
                None => {
                    super::clamped(out, source, index);
                    misses += 1;
                }
            }
            done += N;
        }
        done
    }

    /// The least of eight, in each of them.
    #[target_feature(enable = "avx2")]
    fn least(x: __m256i) -> __m256i {
        let x = _mm256_min_epu32(x, _mm256_permute2x128_si256::<1>(x, x));
        let x = _mm256_min_epu32(x, _mm256_shuffle_epi32::<0b0100_1110>(x));
        _mm256_min_epu32(x, _mm256_shuffle_epi32::<0b1011_0001>(x))
    }

    #[target_feature(enable = "avx2")]
    fn window<T: Pod, const N: usize>(source: &[T], first: __m256i) -> Option<[T; N]> {
        let first = _mm256_cvtsi256_si32(first) as u32 as usize;
        source.get(first..first + N)?.try_into().ok()
    }

    #[target_feature(enable = "avx2")]
    fn words_avx2(out: &mut [u32], source: &[u32], index: &[u32]) -> usize {
        each_vector(out, source, index, |index: [u32; 8]| {
            let first = least(cast(index));
            let place = _mm256_sub_epi32(cast(index), first);
            let [low, high]: [__m256; 2] = cast(window::<u32, 16>(source, first)?);
            let (low, high) = (_mm256_permutevar8x32_ps(low, place), _mm256_permutevar8x32_ps(high, place));
            let elements = _mm256_blendv_ps(low, high, cast(_mm256_slli_epi32::<28>(place)));
            (_mm256_testz_si256(place, _mm256_set1_epi32(!15)) != 0).then_some(cast(elements))
        })
    }

    /// Only between arrays of integers and vectors, for which `bytemuck` needs a feature.
    #[inline(always)]
    fn recast<A: Copy, B: Copy>(value: A) -> B {
        const { assert!(size_of::<A>() == size_of::<B>()) };
        // SAFETY: the sizes are equal, and any bits are a valid vector or integer.
        unsafe { std::mem::transmute_copy(&value) }
    }

    #[target_feature(enable = "avx512f")]
    fn words_avx512(out: &mut [u32], source: &[u32], index: &[u32]) -> usize {
        each_vector(out, source, index, |index: [u32; 16]| {
            let [front, back]: [__m256i; 2] = cast(index);
            let first = least(_mm256_min_epu32(front, back));
            let place = _mm512_sub_epi32(recast(index), _mm512_broadcastd_epi32(_mm256_castsi256_si128(first)));
            let [a, b, c, d]: [__m512i; 4] = recast(window::<u32, 64>(source, first)?);
            let has = |bits| _mm512_test_epi32_mask(place, _mm512_set1_epi32(bits));
            let (low, high) = (_mm512_permutex2var_epi32(a, place, b), _mm512_permutex2var_epi32(c, place, d));
            (has(!63) == 0).then_some(recast(_mm512_mask_blend_epi32(has(32), low, high)))
        })
    }

    #[target_feature(enable = "avx512f")]
    fn double_words_avx512(out: &mut [u64], source: &[u64], index: &[u32]) -> usize {
        each_vector(out, source, index, |index: [u32; 8]| {
            let first = least(cast(index));
            let place = _mm512_cvtepu32_epi64(_mm256_sub_epi32(cast(index), first));
            let [a, b]: [__m512i; 2] = recast(window::<u64, 16>(source, first)?);
            let is_near = _mm512_test_epi64_mask(place, _mm512_set1_epi64(!15)) == 0;
            is_near.then_some(recast(_mm512_permutex2var_epi64(a, place, b)))
        })
    }
}
