//! The loops that move data across lanes, which compilers do not vectorise.
//!
//! Each does what it can with the instructions that `simd` proves, and says how much that was. Its caller has a plain
//! loop for the rest.

mod cell;
mod mask;
mod running;

use std::arch::x86_64::*;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};

pub use self::cell::{choose, fold, lens, less, side_by_side, swap_lanes};
pub use self::mask::{bits, count_lists, keep};
pub use self::running::{ends_of_counts, running_max};
use crate::InstructionSet::{Avx2, Avx512};
use crate::simd::Simd;

/// Only between arrays of integers and the widest vectors, which `bytemuck` does not know by default.
#[inline(always)]
fn recast<A: Copy, B: Copy>(value: A) -> B {
    const { assert!(size_of::<A>() == size_of::<B>()) };
    // SAFETY: the sizes are equal, and any bits are a valid vector or integer.
    unsafe { std::mem::transmute_copy(&value) }
}

/// Indexes that come from structure lie close together, so a vector of them is a permutation of a few loads.
/// Returns how many elements it has gathered: it gives up if the indexes are scattered.
pub fn gather<T: Pod, const ORDERED: bool>(simd: Simd, out: &mut [T], source: &[T], index: &[u32]) -> usize {
    // SAFETY: `simd` proves the features that each is compiled for.
    unsafe {
        match size_of::<T>() {
            4 if simd.has(Avx512) => words_avx512::<ORDERED>(cast_slice_mut(out), cast_slice(source), index),
            8 if simd.has(Avx512) => double_words_avx512::<ORDERED>(cast_slice_mut(out), cast_slice(source), index),
            4 if simd.has(Avx2) => words_avx2::<ORDERED>(cast_slice_mut(out), cast_slice(source), index),
            _ => 0,
        }
    }
}

/// `permute` gets each vector's indexes, and the start and the elements of a window that holds them all.
#[inline(always)]
fn each_window<T: Pod, const N: usize, const WINDOW: usize>(
    out: &mut [T],
    source: &[T],
    index: &[u32],
    bounds: impl Fn(&[u32; N]) -> (u32, u32),
    permute: impl Fn([u32; N], i32, [T; WINDOW]) -> [T; N],
) -> usize {
    let (mut done, mut misses) = (0, 0);
    let last_window = u32::try_from(source.len().saturating_sub(WINDOW)).unwrap_or(u32::MAX);
    for (out, index) in out.as_chunks_mut().0.iter_mut().zip(index.as_chunks().0) {
        let (least, greatest) = bounds(index);
        let least = least.min(last_window);
        match source.get(least as usize..least as usize + WINDOW).and_then(<[T]>::first_chunk) {
            Some(window) if greatest.wrapping_sub(least) < WINDOW as u32 => {
                *out = permute(*index, least as i32, *window)
            }
            _ if misses > 1 + done / (8 * N) => break,
            _ => {
                super::gather::clamped(out, source, index);
                misses += 1;
            }
        }
        done += N;
    }
    done
}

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

#[target_feature(enable = "avx2")]
fn words_avx2<const ORDERED: bool>(out: &mut [u32], source: &[u32], index: &[u32]) -> usize {
    let permute = |index: [u32; 8], first, window: [u32; 16]| {
        let (place, [low, high]): (_, [__m256; 2]) =
            (_mm256_sub_epi32(cast(index), _mm256_set1_epi32(first)), cast(window));
        let (low, high) = (_mm256_permutevar8x32_ps(low, place), _mm256_permutevar8x32_ps(high, place));
        cast(_mm256_blendv_ps(low, high, cast(_mm256_slli_epi32::<28>(place))))
    };
    each_window(out, source, index, |index| bounds::<ORDERED, _>(index), permute)
}

#[target_feature(enable = "avx512f")]
fn words_avx512<const ORDERED: bool>(out: &mut [u32], source: &[u32], index: &[u32]) -> usize {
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
    let done = each_window(out, source, index, bounds, narrow);
    done + each_window(&mut out[done..], source, &index[done..], bounds, wide)
}

#[target_feature(enable = "avx512f")]
fn double_words_avx512<const ORDERED: bool>(out: &mut [u64], source: &[u64], index: &[u32]) -> usize {
    let permute = |index: [u32; 8], first, window: [u64; 16]| {
        let (place, [a, b]): (_, [__m512i; 2]) =
            (_mm256_sub_epi32(cast(index), _mm256_set1_epi32(first)), recast(window));
        recast(_mm512_permutex2var_epi64(a, _mm512_cvtepu32_epi64(place), b))
    };
    each_window(out, source, index, |index| bounds::<ORDERED, _>(index), permute)
}

/// Gives each lane of `rows` the consecutive elements from that lane's start. Returns whether it could.
#[inline(always)]
pub fn transpose<T: Pod>(simd: Simd, rows: &mut [[T; 8]], source: &[T], starts: [usize; 8]) -> bool {
    let mut fits = size_of::<T>() == 4 && simd.has(Avx2);
    for start in starts {
        fits &= start.saturating_add(rows.len().next_multiple_of(8)) <= source.len();
    }
    if !fits {
        return false;
    }
    for (block, rows) in rows.chunks_mut(8).enumerate() {
        // SAFETY: `simd` proves the feature, and each lane's whole blocks were just found to lie in the source.
        let transposed =
            unsafe { transpose_words(|lane, item| source.as_ptr().add(starts[lane] + 8 * block + item).cast()) };
        // Counting to eight keeps this from becoming a call to copy memory.
        for (number, vector) in transposed.into_iter().enumerate() {
            if let Some(row) = rows.get_mut(number) {
                *row = cast(vector);
            }
        }
    }
    true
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

/// Copies without reading the target's cache lines first, or keeping them. Returns how many bytes it has copied.
pub fn copy_past_caches(out: &mut [u8], source: &[u8]) -> usize {
    let (front, vectors, _) = bytemuck::pod_align_to_mut::<u8, __m128i>(out);
    let (head, rest) = source.split_at(front.len());
    let chunks = rest.as_chunks::<16>().0;
    front.copy_from_slice(head);
    // SAFETY: every x86-64 has SSE2, the vectors are aligned, and the fence comes before any other use of them.
    unsafe {
        vectors.iter_mut().zip(chunks).for_each(|(out, &chunk)| _mm_stream_si128(out, cast(chunk)));
        _mm_sfence();
    }
    head.len() + size_of_val(vectors)
}
