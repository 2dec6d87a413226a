//! The functions on vectors in NEON, which every aarch64 has. A vector is two registers of 32-bit lanes, or four of
//! 64-bit lanes.

use std::arch::aarch64::*;

use bytemuck::{Pod, cast_slice, cast_slice_mut, pod_read_unaligned};
use gawky_kernels::{DType, Fold};

use super::{Carry, LANES, Mask, Vector, recast};
use crate::processor::Simd;
use crate::processor::element::{Element, Folder};

#[inline(always)]
fn register<T: Pod>(elements: &[T], number: usize) -> uint32x4_t {
    recast(pod_read_unaligned::<[u32; 4]>(&cast_slice(elements)[16 * number..][..16]))
}

/// Makes a vector of `$T` from an expression of each register of some vectors, or returns `None` for bytes.
macro_rules! each_register {
    ($T:ty, |$($vector:ident),*| $body:expr) => {{
        if size_of::<$T>() < 4 {
            return None;
        }
        let mut result = [<$T>::ZERO; LANES];
        for number in 0..size_of::<$T>() / 2 {
            $(let $vector = register(&$vector, number);)*
            // SAFETY: the target has NEON.
            let bytes: [u8; 16] = unsafe { $body };
            cast_slice_mut(&mut result)[16 * number..][..16].copy_from_slice(&bytes);
        }
        Some(result)
    }};
}

/// Applies an intrinsic to registers, whatever lanes it takes them to have.
macro_rules! apply {
    ($intrinsic:expr, $($register:expr),*) => { recast($intrinsic($(recast($register)),*)) };
}

#[inline(always)]
pub fn less<T: Element, const OR_EQUAL: bool>(_: Simd, x: Vector<T>, y: Vector<T>) -> Option<Mask<T>> {
    each_register!(T::Bits, |x, y| match (T::DTYPE, OR_EQUAL) {
        (DType::F32, false) => apply!(vcltq_f32, x, y),
        (DType::F32, true) => apply!(vcleq_f32, x, y),
        (DType::F64, false) => apply!(vcltq_f64, x, y),
        (DType::F64, true) => apply!(vcleq_f64, x, y),
        (DType::I32, false) => apply!(vcltq_s32, x, y),
        (DType::I32, true) => apply!(vcleq_s32, x, y),
        (DType::I64, false) => apply!(vcltq_s64, x, y),
        (DType::I64, true) => apply!(vcleq_s64, x, y),
        (DType::U32, false) => apply!(vcltq_u32, x, y),
        (DType::U32, true) => apply!(vcleq_u32, x, y),
        (_, false) => apply!(vcltq_u64, x, y),
        (_, true) => apply!(vcleq_u64, x, y),
    })
}

#[inline(always)]
pub fn choose<T: Element>(_: Simd, mask: Mask<T>, then: Vector<T>, otherwise: Vector<T>) -> Option<Vector<T>> {
    each_register!(T, |mask, then, otherwise| recast(vbslq_u32(mask, then, otherwise)))
}

#[inline(always)]
pub fn keep<T: Element>(_: Simd, mask: Mask<T>, vector: Vector<T>) -> Option<Vector<T>> {
    each_register!(T, |mask, vector| apply!(vandq_u32, mask, vector))
}

#[inline(always)]
pub fn any(_: Simd, mask: Mask<u32>) -> Option<bool> {
    let [low, high]: [uint32x4_t; 2] = recast(mask);
    // SAFETY: the target has NEON.
    Some(unsafe { vmaxvq_u32(vorrq_u32(low, high)) } != 0)
}

#[inline(always)]
pub fn fold<F: Folder, T: Element>(simd: Simd, totals: Vector<T>, items: Vector<T>) -> Option<Vector<T>> {
    // NEON's own float extremes order the zeros, and `F::apply` keeps the first.
    if matches!(F::FOLD, Fold::Min | Fold::Max) && !matches!(T::DTYPE, DType::I32 | DType::U32) {
        let (low, high) = if F::FOLD == Fold::Min { (items, totals) } else { (totals, items) };
        return choose(simd, less::<T, false>(simd, low, high)?, items, totals);
    }
    each_register!(T, |totals, items| match (F::FOLD, T::DTYPE) {
        (Fold::Sum, DType::F32) => apply!(vaddq_f32, totals, items),
        (Fold::Sum, DType::F64) => apply!(vaddq_f64, totals, items),
        (Fold::Sum, DType::I32 | DType::U32) => apply!(vaddq_u32, totals, items),
        (Fold::Sum, _) => apply!(vaddq_u64, totals, items),
        (Fold::Product, DType::F32) => apply!(vmulq_f32, totals, items),
        (Fold::Product, DType::F64) => apply!(vmulq_f64, totals, items),
        (Fold::Min, DType::I32) => apply!(vminq_s32, totals, items),
        (Fold::Min, DType::U32) => apply!(vminq_u32, totals, items),
        (Fold::Max, DType::I32) => apply!(vmaxq_s32, totals, items),
        (Fold::Max, DType::U32) => apply!(vmaxq_u32, totals, items),
        _ => return None,
    })
}

#[inline(always)]
pub fn swap_lanes<T: Element>(_: Simd, vector: Vector<T>, distance: usize) -> Option<Vector<T>> {
    match distance * size_of::<T>() {
        4 => each_register!(T, |vector| recast(vrev64q_u32(vector))),
        8 => each_register!(T, |vector| recast(vextq_u32::<2>(vector, vector))),
        // Whole registers trade places, which takes no instruction.
        _ => None,
    }
}

#[inline(always)]
pub fn lens<W: Element>(simd: Simd, starts: &[u32]) -> Option<Vector<W>> {
    let lens = subtract(simd, *starts[1..].first_chunk()?, *starts.first_chunk()?)?;
    let (low, high) = (register(&lens, 0), register(&lens, 1));
    match size_of::<W>() {
        4 => Some(recast(lens)),
        // SAFETY: the target has NEON.
        8 => Some(recast(unsafe {
            [vmovl_u32(vget_low_u32(low)), vmovl_high_u32(low), vmovl_u32(vget_low_u32(high)), vmovl_high_u32(high)]
        })),
        _ => None,
    }
}

/// Transposes squares as wide as a register: of four 32-bit lanes, or two 64-bit lanes.
#[inline(always)]
pub fn transpose<T: Pod>(_: Simd, lists: [&Vector<T>; LANES]) -> Option<[Vector<T>; LANES]> {
    if size_of::<T>() < 4 {
        return None;
    }
    let (mut rows, side) = ([[T::zeroed(); LANES]; LANES], 16 / size_of::<T>());
    for across in 0..LANES / side {
        for down in 0..LANES / side {
            let read = |k: usize| register(lists[side * across + k], down);
            let mut write = |k: usize, bytes: [u8; 16]| {
                cast_slice_mut(&mut rows[side * down + k])[16 * across..][..16].copy_from_slice(&bytes);
            };
            // SAFETY: the target has NEON.
            unsafe {
                if side == 2 {
                    write(0, apply!(vzip1q_u64, read(0), read(1)));
                    write(1, apply!(vzip2q_u64, read(0), read(1)));
                } else {
                    let even = [vtrn1q_u32(read(0), read(1)), vtrn1q_u32(read(2), read(3))];
                    let odd = [vtrn2q_u32(read(0), read(1)), vtrn2q_u32(read(2), read(3))];
                    write(0, apply!(vzip1q_u64, even[0], even[1]));
                    write(1, apply!(vzip1q_u64, odd[0], odd[1]));
                    write(2, apply!(vzip2q_u64, even[0], even[1]));
                    write(3, apply!(vzip2q_u64, odd[0], odd[1]));
                }
            }
        }
    }
    Some(rows)
}

#[inline(always)]
pub fn subtract<W: Element>(_: Simd, x: Vector<W>, y: Vector<W>) -> Option<Vector<W>> {
    each_register!(W, |x, y| match W::DTYPE {
        DType::F32 => apply!(vsubq_f32, x, y),
        DType::F64 => apply!(vsubq_f64, x, y),
        DType::I32 | DType::U32 => apply!(vsubq_u32, x, y),
        _ => apply!(vsubq_u64, x, y),
    })
}

/// A table lookup takes the place of each byte.
#[inline(always)]
fn byte_places(places: uint32x4_t) -> uint8x16_t {
    // SAFETY: the target has NEON.
    recast(unsafe { vmlaq_n_u32(vdupq_n_u32(0x0302_0100), places, 0x0404_0404) })
}

#[inline(always)]
pub fn permute(_: Simd, table: Vector<u32>, places: Vector<u32>) -> Option<Vector<u32>> {
    each_register!(u32, |places| recast(vqtbl2q_u8(recast(table), byte_places(places))))
}

#[inline(always)]
pub fn permute_two(_: Simd, table: [u32; 2 * LANES], places: Vector<u32>) -> Option<Vector<u32>> {
    each_register!(u32, |places| recast(vqtbl4q_u8(recast(table), byte_places(places))))
}

#[inline(always)]
pub fn shift_in(_: Simd, earlier: Vector<u32>, vector: Vector<u32>) -> Option<Vector<u32>> {
    let (low, high) = (register(&vector, 0), register(&vector, 1));
    // SAFETY: the target has NEON.
    Some(recast(unsafe { [vextq_u32::<3>(register(&earlier, 1), low), vextq_u32::<3>(low, high)] }))
}

#[inline(always)]
pub fn bounds(_: Simd, vector: Vector<u32>) -> Option<(u32, u32)> {
    let (low, high) = (register(&vector, 0), register(&vector, 1));
    // SAFETY: the target has NEON.
    Some(unsafe { (vminvq_u32(vminq_u32(low, high)), vmaxvq_u32(vmaxq_u32(low, high))) })
}

#[inline(always)]
pub fn running<F: Folder>(_: Simd, vector: Vector<u32>, carry: Carry) -> Option<(Vector<u32>, Carry)> {
    // SAFETY: the target has NEON.
    unsafe {
        let join = |a, b| if F::FOLD == Fold::Sum { vaddq_u32(a, b) } else { vmaxq_u32(a, b) };
        let within = |items| {
            let totals = join(items, vextq_u32::<3>(vdupq_n_u32(0), items));
            join(totals, vextq_u32::<2>(vdupq_n_u32(0), totals))
        };
        let (low, carry) = (within(register(&vector, 0)), register(&carry.0, 0));
        let high = join(within(register(&vector, 1)), vdupq_laneq_u32::<3>(low));
        Some((recast([join(low, carry), join(high, carry)]), recast([join(carry, vdupq_laneq_u32::<3>(high)); 2])))
    }
}

#[inline(always)]
pub fn shift_left(_: Simd, x: Vector<u32>, bits: Vector<u32>) -> Option<Vector<u32>> {
    each_register!(u32, |x, bits| apply!(vshlq_u32, x, bits))
}

#[inline(always)]
pub fn shift_right(_: Simd, x: Vector<u32>, bits: Vector<u32>) -> Option<Vector<u32>> {
    each_register!(u32, |x, bits| recast(vshlq_u32(x, vnegq_s32(recast(bits)))))
}

#[inline(always)]
pub fn narrow<W: Element>(_: Simd, x: Vector<W>) -> Option<Vector<u32>> {
    match size_of::<W>() {
        4 => Some(recast(x)),
        // SAFETY: the target has NEON.
        8 => Some(recast(unsafe { [0, 2].map(|low| vuzp1q_u32(register(&x, low), register(&x, low + 1))) })),
        _ => None,
    }
}

#[inline(always)]
pub fn ones_below(_: Simd, words: Vector<u32>, places: Vector<u32>) -> Option<Vector<u32>> {
    each_register!(u32, |words, places| {
        let later = vshlq_u32(vdupq_n_u32(!0), recast(vandq_u32(places, vdupq_n_u32(31))));
        recast(vpaddlq_u16(vpaddlq_u8(vcntq_u8(recast(vbicq_u32(words, later))))))
    })
}

/// NEON cannot collect a bit from each byte, so each is shifted to its place, and neighbours are added.
#[inline(always)]
pub fn bits(_: Simd, booleans: &[u8; 32]) -> Option<u32> {
    let shifts: int8x16_t = recast([[0i8, 1, 2, 3, 4, 5, 6, 7]; 2]);
    // SAFETY: the target has NEON.
    Some(unsafe {
        let shifted = |number| vshlq_u8(recast(register(booleans, number)), shifts);
        let twos = vpaddq_u8(shifted(0), shifted(1));
        let fours = vpaddq_u8(twos, twos);
        vgetq_lane_u32::<0>(recast(vpaddq_u8(fours, fours)))
    })
}
