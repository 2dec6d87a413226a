//! Finds the positions where a mask is true.

use crate::simd::{Simd, vectorized};

/// The elements that [`compact`] may write past the last position.
pub const OVERRUN: usize = 8;

/// For each byte, the places of its set bits.
pub(super) static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut rest, mut found) = (byte as u32, 0);
        while rest != 0 {
            table[byte][found] = rest.trailing_zeros();
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        byte += 1;
    }
    table
};

/// Eight booleans as the bits of a byte.
#[inline(always)]
pub(super) fn pack(booleans: [u8; 8]) -> u8 {
    (u64::from_le_bytes(booleans).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Thirty-two booleans as the bits of a word.
#[inline(always)]
pub(super) fn bits(simd: Simd, booleans: &[u8; 32]) -> u32 {
    let bits: Option<u32> = on_x86!(bits(simd, booleans));
    bits.unwrap_or_else(|| u32::from_le_bytes(std::array::from_fn(|byte| pack(booleans.as_chunks().0[byte]))))
}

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
                let places = SET_BITS[usize::from(bits)];
                out[found..found + 8].copy_from_slice(&std::array::from_fn::<_, 8, _>(|k| first + places[k]));
                (found, first) = (found + bits.count_ones() as usize, first + 8);
            }
        }
        found
    })
}

/// Copies the values where a mask is true, and returns how many there are. `out` has room for all of them.
pub fn keep(simd: Simd, out: &mut [u32], values: &[u32], mask: &[u8]) -> usize {
    let (done, mut found): (usize, usize) = on_x86!(keep(simd, out, values, mask));
    for (&value, &kept) in values[done..].iter().zip(&mask[done..]) {
        out[found] = value;
        found += usize::from(kept);
    }
    found
}
