//! Finds histogram slots.

use bytemuck::cast_slice;
use gawky_kernels::{DType, RegularBins};

use crate::processor::element::Element;
use crate::processor::{Simd, vectorized};

/// The slot of each float.
pub fn bin(simd: Simd, out: &mut [i32], dtype: DType, values: &[u8], bins: RegularBins) {
    if dtype == DType::F64 {
        return exactly::<f64>(simd, out, cast_slice(values), bins);
    }
    let (values, estimated) = (cast_slice(values), &mut *out);
    if !Estimator::new(simd, bins).is_some_and(|estimator| vectorized!(simd => estimator.estimate(estimated, values))) {
        exactly::<f32>(simd, out, values, bins);
    }
}

#[inline(never)]
pub(super) fn exactly<T: Element<Wide = f64>>(simd: Simd, out: &mut [i32], values: &[T], bins: RegularBins) {
    let overflow = f64::from(bins.count.min(i32::MAX as u32 - 1));
    vectorized!(simd => {
        for (out, value) in out.iter_mut().zip(values) {
            let bin = clamp((value.widen() - bins.low) * bins.scale, -1.0, overflow);
            // SAFETY: it is clamped, so it is not NaN and fits. A saturating cast is not vectorised.
            *out = unsafe { bin.floor().to_int_unchecked::<i32>() } + 1;
        }
    });
}

/// Works in float32, which is twice as fast. A value's slot is the integer nearest to `value * scale + shift`.
#[derive(Clone, Copy)]
pub(super) struct Estimator {
    scale: f32,
    shift: f32,
    overflow: f32,
    /// Twice a bound on the rounding of the scale, the shift and the result, wherever the result is not clamped.
    doubt: f32,
}

impl Estimator {
    pub fn new(simd: Simd, bins: RegularBins) -> Option<Estimator> {
        let (scale, shift, overflow) =
            (bins.scale as f32, (0.5 - bins.low * bins.scale) as f32, bins.count as f32 + 1.0);
        let doubt = 2.0 * f32::EPSILON * (overflow + 1.0 + shift.abs());
        (simd.has_fma() && scale.is_normal() && doubt < 1e-4).then_some(Estimator { scale, shift, overflow, doubt })
    }

    /// Tells whether every value was too far from an edge for the rounding to matter.
    #[inline(always)]
    pub fn estimate(self, out: &mut [i32], values: &[f32]) -> bool {
        const ROUNDER: f32 = (3 << 22) as f32;
        let mut are_sure = true;
        for (out, value) in out.iter_mut().zip(values) {
            let position = clamp(value.mul_add(self.scale, self.shift), 0.0, self.overflow);
            let rounded = position + ROUNDER;
            *out = (rounded.to_bits() - ROUNDER.to_bits()) as i32;
            are_sure &= (position - (rounded - ROUNDER)).abs() < 0.5 - self.doubt;
        }
        are_sure
    }
}

/// NaN becomes `high`.
#[inline(always)]
fn clamp<T: PartialOrd>(value: T, low: T, high: T) -> T {
    let value = if value < high { value } else { high };
    if value > low { value } else { low }
}
