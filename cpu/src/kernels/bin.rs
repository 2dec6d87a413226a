//! Finds histogram slots.

use bytemuck::cast_slice;
use gawky_kernels::{DType, RegularBins};

use super::element::Element;
use crate::simd::{Simd, vectorized};

/// The slot of each float.
pub fn bin(simd: Simd, out: &mut [i32], dtype: DType, values: &[u8], bins: RegularBins) {
    if dtype == DType::F64 {
        exactly::<f64>(simd, out, cast_slice(values), bins);
    } else if !estimate(simd, out, cast_slice(values), bins) {
        exactly::<f32>(simd, out, cast_slice(values), bins);
    }
}

fn exactly<T: Element<Wide = f64>>(simd: Simd, out: &mut [i32], values: &[T], bins: RegularBins) {
    let overflow = f64::from(bins.count.min(i32::MAX as u32 - 1));
    vectorized!(simd => {
        for (out, value) in out.iter_mut().zip(values) {
            let bin = clamp((value.widen() - bins.low) * bins.scale, -1.0, overflow);
            // SAFETY: it is clamped, so it is not NaN and fits. A saturating cast is not vectorised.
            *out = unsafe { bin.floor().to_int_unchecked::<i32>() } + 1;
        }
    });
}

/// Works in float32, which is twice as fast, and tells whether every value was too far from an edge for that to matter.
fn estimate(simd: Simd, out: &mut [i32], values: &[f32], bins: RegularBins) -> bool {
    const ROUNDER: f32 = (3 << 22) as f32;
    // A value's slot is the integer nearest to `value * scale + shift`.
    let (scale, shift, overflow) = (bins.scale as f32, (0.5 - bins.low * bins.scale) as f32, bins.count as f32 + 1.0);
    // Twice a bound on the rounding of the scale, the shift and the result, wherever the result is not clamped.
    let doubt = 2.0 * f32::EPSILON * (overflow + 1.0 + shift.abs());
    if !(simd.has_fma() && scale.is_normal() && doubt < 1e-4) {
        return false;
    }
    let farthest = vectorized!(simd => {
        out.iter_mut().zip(values).fold(0, |farthest, (out, value)| {
            let position = clamp(value.mul_add(scale, shift), 0.0, overflow);
            let rounded = position + ROUNDER;
            *out = (rounded.to_bits() - ROUNDER.to_bits()) as i32;
            (position - (rounded - ROUNDER)).abs().to_bits().max(farthest)
        })
    });
    f32::from_bits(farthest) < 0.5 - doubt
}

/// NaN becomes `high`.
#[inline(always)]
fn clamp<T: PartialOrd>(value: T, low: T, high: T) -> T {
    let value = if value < high { value } else { high };
    if value > low { value } else { low }
}
