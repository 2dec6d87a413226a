//! Prefix sums and maxima of 32-bit words.

#[cfg(target_arch = "x86_64")]
mod avx512;

use bytemuck::cast;

use crate::memory::Aligned;
use crate::processor::element::{Max, Sum};
use crate::processor::vector::{self, Carry, LANES};
use crate::processor::{Simd, on_avx512, vectorized};

/// The starts of lists with these counts, modulo 2^32, and their true total. A negative count is 0.
pub fn starts_of_counts(simd: Simd, out: &mut [u32], counts: &[i32]) -> u64 {
    out[0] = 0;
    let ends = &mut out[1..];
    let (done, most) =
        on_avx512!(simd, ends_of_counts(ends, counts)).unwrap_or_else(|| ends_of_counts(simd, ends, counts));
    let may_have_wrapped = u64::from(most) * done as u64 > u64::from(u32::MAX);
    let mut total = if may_have_wrapped { sum_counts(simd, &counts[..done]) } else { out[done].into() };
    for (end, &count) in out[done + 1..].iter_mut().zip(&counts[done..]) {
        total += u64::from(count.max(0) as u32);
        *end = total as u32;
    }
    total
}

/// Does whole vectors. Returns how many ends it has written, and the greatest of their counts.
fn ends_of_counts(simd: Simd, out: &mut [u32], counts: &[i32]) -> (usize, u32) {
    vectorized!(simd => {
        let counts = if simd.has_shuffles() { counts.as_chunks::<LANES>().0 } else { &[] };
        let (out, mut carry, mut most) = (&mut out.as_chunks_mut().0[..counts.len()], Carry::default(), [0u32; LANES]);
        for (out, &counts) in out.iter_mut().zip(counts) {
            let counts = cast(vector::fold::<Max, i32>(simd, counts, [0; LANES]));
            (*out, carry) = vector::running::<Sum>(simd, counts, carry);
            most = vector::fold::<Max, u32>(simd, most, counts);
        }
        (LANES * counts.len(), vector::bounds(simd, most).1)
    })
}

/// The wrapping sum of the elements before each, and of all.
pub fn exclusive_sums(simd: Simd, out: &mut [u32], elements: &[u32]) {
    out[0] = 0;
    let ends = out[1..].as_chunks_mut::<LANES>().0;
    let done = vectorized!(simd => {
        let (vectors, mut carry) = (if simd.has_shuffles() { elements.as_chunks().0 } else { &[] }, Carry::default());
        for (ends, &items) in ends.iter_mut().zip(vectors) {
            (*ends, carry) = vector::running::<Sum>(simd, items, carry);
        }
        LANES * vectors.len()
    });
    let mut total = out[done];
    for (end, &element) in out[done + 1..].iter_mut().zip(&elements[done..]) {
        total = total.wrapping_add(element);
        *end = total;
    }
}

/// Replaces each element by the maximum of all up to it.
#[inline(never)]
pub fn running_max(simd: Simd, elements: &mut [u32]) {
    let done = on_avx512!(simd, running_max(elements)).unwrap_or_else(|| {
        let vectors = elements.as_chunks_mut::<LANES>().0;
        vectorized!(simd => {
            if !simd.has_shuffles() {
                return 0;
            }
            let mut carry = Carry::default();
            for items in &mut *vectors {
                (*items, carry) = vector::running::<Max>(simd, *items, carry);
            }
            LANES * vectors.len()
        })
    });
    let mut most = elements[..done].last().copied().unwrap_or(0);
    for element in &mut elements[done..] {
        most = most.max(*element);
        *element = most;
    }
}

/// The starts of lists that hold one position where a mask is true.
pub fn starts_of_mask(simd: Simd, out: &mut [u32], mask: &[u8]) {
    out[0] = 0;
    let ((ends, last_ends), (chunks, tail)) = (out[1..].as_chunks_mut::<8>(), mask.as_chunks::<8>());
    vectorized!(simd => {
        let mut total = 0;
        for (ends, &chunk) in ends.iter_mut().zip(chunks) {
            let bits = vector::pack(chunk);
            let running = RUNNING_COUNTS.0[usize::from(bits)];
            *ends = std::array::from_fn(|place| total + running[place]);
            total += bits.count_ones();
        }
        for (end, &kept) in last_ends.iter_mut().zip(tail) {
            total += u32::from(kept);
            *end = total;
        }
    });
}

/// For each byte and each place in it, the set bits up to that place.
static RUNNING_COUNTS: Aligned<[[u32; 8]; 256]> = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = ((entry / 8) & ((2 << (entry % 8)) - 1)).count_ones();
        entry += 1;
    }
    Aligned(table)
};

pub fn sum_counts(simd: Simd, counts: &[i32]) -> u64 {
    vectorized!(simd => counts.iter().map(|&count| u64::from(count.max(0) as u32)).sum())
}
