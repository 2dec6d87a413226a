//! Finds the positions where a mask is true.

#[cfg(target_arch = "x86_64")]
mod avx512;

use crate::memory::{Aligned, PREFETCH_DISTANCE, prefetch};
use crate::processor::vector::{self, LANES, pack};
use crate::processor::{Simd, on_avx512, vectorized};

/// The elements that [`compact`] may write past the last position.
pub const OVERRUN: usize = 8;

/// For each byte, the places of its set bits.
static SET_BITS: Aligned<[[u32; 8]; 256]> = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut found) = (byte as u32, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros();
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    Aligned(table)
};

/// Returns how many positions there are. `out` has room for one for each boolean, and [`OVERRUN`] more.
pub fn compact(simd: Simd, out: &mut [u32], mask: &[u8]) -> usize {
    let (chunks, tail) = mask.as_chunks();
    let mut last = [0; 8];
    last[..tail.len()].copy_from_slice(tail);
    vectorized!(simd => {
        let (mut found, mut first) = (0, 0);
        for chunks in [chunks, &[last]] {
            for &chunk in chunks {
                let bits = pack(chunk);
                let places = SET_BITS.0[usize::from(bits)];
                out[found..found + 8].copy_from_slice(&std::array::from_fn::<_, 8, _>(|k| first + places[k]));
                (found, first) = (found + bits.count_ones() as usize, first + 8);
            }
        }
        found
    })
}

/// Copies the values where a mask is true, and returns how many there are. `out` has room for all of them.
pub fn keep(simd: Simd, out: &mut [u32], values: &[u32], mask: &[u8]) -> usize {
    let (done, mut found): (usize, usize) = keep_blocks(simd, out, values, mask);
    for (&value, &kept) in values[done..].iter().zip(&mask[done..]) {
        out[found] = value;
        found += usize::from(kept);
    }
    found
}

/// As [`keep`], for blocks of 32 while `out` has room for a whole one, and only with vectors. Returns how many values
/// it has read, and how many it has kept.
pub fn keep_blocks(simd: Simd, out: &mut [u32], values: &[u32], mask: &[u8]) -> (usize, usize) {
    vectorized!(simd => {
        if let Some(done) = on_avx512!(simd, keep_blocks(simd, out, values, mask)) {
            return done;
        }
        if !simd.has_shuffles() {
            return (0, 0);
        }
        each_block::<LANES>(simd, out, values, mask, #[inline(always)] |items, bits| vector::permute(simd, items, SET_BITS.0[bits as usize]))
    })
}

/// `compress` gets a vector and its bits of the mask, and moves the chosen lanes to the front.
#[inline(always)]
fn each_block<const N: usize>(
    simd: Simd,
    out: &mut [u32],
    values: &[u32],
    mask: &[u8],
    compress: impl Fn([u32; N], u32) -> [u32; N],
) -> (usize, usize) {
    let (mut read, mut found) = (0, 0);
    for (values, mask) in values.as_chunks::<32>().0.iter().zip(mask.as_chunks().0) {
        if out.len() - found < 32 {
            break;
        }
        prefetch(values.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE / 2), values.len());
        let mut bits = vector::bits(simd, mask);
        for &items in values.as_chunks::<N>().0 {
            let own = bits & ((1 << N) - 1);
            // SAFETY: there was room for the whole block, and each vector before this one has taken `N` at most.
            unsafe { out.as_mut_ptr().add(found).cast::<[u32; N]>().write(compress(items, own)) };
            (found, bits) = (found + own.count_ones() as usize, bits >> N);
        }
        read += 32;
    }
    (read, found)
}
