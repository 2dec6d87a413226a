//! Eight numbers as one value, for the loops that compilers do not vectorise: those that move data across lanes, and
//! those whose state would be scattered over scalar registers.
//!
//! Each function is defined here lane by lane. `avx2` and `neon` have the same functions in a few instructions each,
//! and give `None` for the types that they lack. Kernels are written once, over this module.

#[cfg(target_arch = "x86_64")]
#[path = "avx2.rs"]
mod native;
#[cfg(target_arch = "aarch64")]
#[path = "neon.rs"]
mod native;

use std::array::from_fn;

use bytemuck::Pod;
use gawky_kernels::Fold;

use super::dispatch::Simd;
use super::element::{Element, Folder, Word, blend, mask_of};

pub const LANES: usize = 8;

pub type Vector<T> = [T; LANES];

/// All bits or none in each lane.
pub type Mask<T> = Vector<<T as Element>::Bits>;

/// Returns what the target's own version of a function gives, if it has one.
macro_rules! return_native {
    ($($call:tt)*) => {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if let Some(result) = native::$($call)* {
            return result;
        }
    };
}

/// Only between arrays of numbers and the target's vector types, most of which `bytemuck` does not know by default.
#[inline(always)]
pub(crate) fn recast<A: Copy, B: Copy>(value: A) -> B {
    assert!(size_of::<A>() == size_of::<B>());
    // SAFETY: the sizes are equal, and any bits are a valid vector or number.
    unsafe { std::mem::transmute_copy(&value) }
}

/// Where `x` is less than `y`, or if `OR_EQUAL` no greater.
#[inline(always)]
pub fn less<T: Element, const OR_EQUAL: bool>(simd: Simd, x: Vector<T>, y: Vector<T>) -> Mask<T> {
    return_native!(less::<T, OR_EQUAL>(simd, x, y));
    from_fn(|lane| {
        let holds = if OR_EQUAL { x[lane] <= y[lane] } else { x[lane] < y[lane] };
        if holds { !T::Bits::ZERO } else { T::Bits::ZERO }
    })
}

/// Where `x` is nearer than `y` to the extreme that `F` finds, or if `OR_EQUAL` as near.
#[inline(always)]
pub fn beats<F: Folder, T: Element, const OR_EQUAL: bool>(simd: Simd, x: Vector<T>, y: Vector<T>) -> Mask<T> {
    if F::FOLD == Fold::Min { less::<T, OR_EQUAL>(simd, x, y) } else { less::<T, OR_EQUAL>(simd, y, x) }
}

#[inline(always)]
pub fn choose<T: Element>(simd: Simd, mask: Mask<T>, then: Vector<T>, otherwise: Vector<T>) -> Vector<T> {
    return_native!(choose(simd, mask, then, otherwise));
    from_fn(|lane| blend(mask[lane], then[lane], otherwise[lane]))
}

/// As [`choose`] with zeros, for which compilers would test the mask again, or make a masked store, which AMD's
/// processors are slow at.
#[inline(always)]
pub fn keep<T: Element>(simd: Simd, mask: Mask<T>, vector: Vector<T>) -> Vector<T> {
    return_native!(keep(simd, mask, vector));
    from_fn(|lane| blend(mask[lane], vector[lane], T::ZERO))
}

/// Whether a mask is set in any lane.
#[inline(always)]
pub fn any(simd: Simd, mask: Mask<u32>) -> bool {
    return_native!(any(simd, mask));
    mask != [0; LANES]
}

#[inline(always)]
pub fn fold<F: Folder, T: Element>(simd: Simd, totals: Vector<T>, items: Vector<T>) -> Vector<T> {
    return_native!(fold::<F, T>(simd, totals, items));
    from_fn(|lane| F::apply(totals[lane], items[lane]))
}

/// Gives every lane the fold of all lanes.
#[inline(always)]
pub fn fold_across<F: Folder, T: Element>(simd: Simd, mut vector: Vector<T>) -> Vector<T> {
    for distance in [4, 2, 1] {
        vector = fold::<F, T>(simd, vector, swap_lanes(simd, vector, distance));
    }
    vector
}

/// Gives each lane the fold of one whole vector.
#[inline(always)]
pub fn fold_each<F: Folder, T: Element>(simd: Simd, vectors: &[Vector<T>; LANES]) -> Vector<T> {
    macro_rules! join {
        ($distance:literal, $a:expr, $b:expr) => {{
            let (a, b, from_b) = ($a, $b, from_fn(|lane| mask_of(lane & $distance != 0)));
            fold::<F, T>(simd, choose(simd, from_b, b, a), swap_lanes(simd, choose(simd, from_b, a, b), $distance))
        }};
    }
    let even = join!(2, join!(4, vectors[0], vectors[4]), join!(4, vectors[2], vectors[6]));
    let odd = join!(2, join!(4, vectors[1], vectors[5]), join!(4, vectors[3], vectors[7]));
    join!(1, even, odd)
}

/// Exchanges the lanes that are 1, 2 or 4 apart.
#[inline(always)]
fn swap_lanes<T: Element>(simd: Simd, vector: Vector<T>, distance: usize) -> Vector<T> {
    return_native!(swap_lanes(simd, vector, distance));
    from_fn(|lane| vector[lane ^ distance])
}

/// The lengths of the lists that have these starts.
#[inline(always)]
pub fn lens<W: Word>(simd: Simd, starts: &[u32]) -> Vector<W> {
    return_native!(lens(simd, starts));
    from_fn(|lane| W::from_usize((starts[lane + 1] - starts[lane]) as usize))
}

/// For each place, the item of each list.
#[inline(always)]
pub fn transpose<T: Element>(simd: Simd, lists: [&Vector<T>; LANES]) -> [Vector<T>; LANES] {
    return_native!(transpose(simd, lists));
    from_fn(|place| from_fn(|lane| lists[lane][place]))
}

/// Integers wrap.
#[inline(always)]
pub fn subtract<W: Element>(simd: Simd, x: Vector<W>, y: Vector<W>) -> Vector<W> {
    return_native!(subtract(simd, x, y));
    from_fn(|lane| x[lane].minus(y[lane]))
}

/// The lanes of `table` at some places, each less than 8.
#[inline(always)]
pub fn permute(simd: Simd, table: Vector<u32>, places: Vector<u32>) -> Vector<u32> {
    return_native!(permute(simd, table, places));
    from_fn(|lane| table[places[lane] as usize % LANES])
}

/// As [`permute`], for places less than 16.
#[inline(always)]
pub fn permute_two(simd: Simd, table: [u32; 2 * LANES], places: Vector<u32>) -> Vector<u32> {
    return_native!(permute_two(simd, table, places));
    from_fn(|lane| table[places[lane] as usize % (2 * LANES)])
}

/// Moves each lane up by one. The first gets the last of `earlier`.
#[inline(always)]
pub fn shift_in(simd: Simd, earlier: Vector<u32>, vector: Vector<u32>) -> Vector<u32> {
    return_native!(shift_in(simd, earlier, vector));
    from_fn(|lane| if lane == 0 { earlier[LANES - 1] } else { vector[lane - 1] })
}

/// The least lane and the greatest.
#[inline(always)]
pub fn bounds(simd: Simd, vector: Vector<u32>) -> (u32, u32) {
    return_native!(bounds(simd, vector));
    (vector.into_iter().fold(u32::MAX, u32::min), vector.into_iter().fold(0, u32::max))
}

/// The total of the vectors so far, in every lane. As an array, compilers would keep it in a scalar register.
#[derive(Clone, Copy)]
pub struct Carry(
    #[cfg(target_arch = "x86_64")] std::arch::x86_64::__m256i,
    #[cfg(not(target_arch = "x86_64"))] Vector<u32>,
);

impl Default for Carry {
    #[inline(always)]
    fn default() -> Carry {
        Carry(bytemuck::Zeroable::zeroed())
    }
}

/// The sum or the maximum of each lane with all before it and with `carry`, and the carry for the next vector.
#[inline(always)]
pub fn running<F: Folder>(simd: Simd, vector: Vector<u32>, carry: Carry) -> (Vector<u32>, Carry) {
    return_native!(running::<F>(simd, vector, carry));
    let mut total = recast::<Carry, Vector<u32>>(carry)[0];
    let totals = vector.map(|item| {
        total = F::apply(total, item);
        total
    });
    (totals, recast([total; LANES]))
}

/// By less than 32.
#[inline(always)]
pub fn shift_left(simd: Simd, x: Vector<u32>, bits: Vector<u32>) -> Vector<u32> {
    return_native!(shift_left(simd, x, bits));
    from_fn(|lane| x[lane].wrapping_shl(bits[lane]))
}

/// By less than 32.
#[inline(always)]
pub fn shift_right(simd: Simd, x: Vector<u32>, bits: Vector<u32>) -> Vector<u32> {
    return_native!(shift_right(simd, x, bits));
    from_fn(|lane| x[lane].wrapping_shr(bits[lane]))
}

/// The low 32 bits of each lane.
#[inline(always)]
pub fn narrow<W: Word>(simd: Simd, x: Vector<W>) -> Vector<u32> {
    return_native!(narrow(simd, x));
    from_fn(|lane| x[lane].into() as u32)
}

/// How many bits of each word are set below a place, which is taken modulo 32.
#[inline(always)]
pub fn ones_below(simd: Simd, words: Vector<u32>, places: Vector<u32>) -> Vector<u32> {
    return_native!(ones_below(simd, words, places));
    from_fn(|lane| (words[lane] & ((1 << (places[lane] % u32::BITS)) - 1)).count_ones())
}

/// Writes four words with one store, since stores that take turns among cache lines go one to a cycle.
#[inline(always)]
pub fn write_four<T: Pod>(out: &mut [T; 4], items: [T; 4]) {
    #[cfg(target_arch = "x86_64")]
    if size_of::<T>() == 4 {
        let [a, b, c, d] = recast(items);
        // SAFETY: every x86-64 processor has SSE2, and `out` has these 16 bytes.
        return unsafe {
            std::arch::x86_64::_mm_storeu_si128(out.as_mut_ptr().cast(), std::arch::x86_64::_mm_setr_epi32(a, b, c, d))
        };
    }
    *out = items;
}

/// Eight booleans as the bits of a byte.
#[inline(always)]
pub fn pack(booleans: [u8; 8]) -> u8 {
    (u64::from_le_bytes(booleans).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Thirty-two booleans as the bits of a word.
#[inline(always)]
pub fn bits(simd: Simd, booleans: &[u8; 32]) -> u32 {
    return_native!(bits(simd, booleans));
    u32::from_le_bytes(from_fn(|byte| pack(booleans.as_chunks().0[byte])))
}
