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

/// Finds slots in float32, which is twice as fast, and tells when that may be wrong.
///
/// A value's *position* is `value * scale + shift`, clamped between a power of two and the next. Floats are evenly
/// spaced there, so its digits are a fixed-point number: the slot, and then a fraction. The shift is too great by a
/// bound on the rounding, so only a small fraction leaves doubt about the slot.
#[derive(Clone, Copy)]
pub(super) struct Estimator {
    pub scale: f32,
    pub shift: f32,
    /// The positions in the middle of those two slots.
    pub underflow: f32,
    pub overflow: f32,
    pub fraction_bits: u32,
    pub least_sure_fraction: u32,
}

impl Estimator {
    /// With up to so many slots, a position's slot is its third byte.
    pub const SLOTS_IN_BYTE: usize = 128;

    const DIGITS: u32 = f32::MANTISSA_DIGITS - 1;

    /// With more, most blocks of values would be binned twice.
    const MAX_SHARE_IN_DOUBT: f64 = 1.0 / 2048.0;

    pub fn new(simd: Simd, bins: RegularBins) -> Option<Estimator> {
        let origin = (u64::from(bins.count) + 2).next_power_of_two().max(Self::SLOTS_IN_BYTE as u64);
        let (fraction_bits, origin) = (Self::DIGITS.checked_sub(origin.ilog2())?, origin as f64);
        let (shift, unit) = (origin + 1.0 - bins.low * bins.scale, origin * f64::from(f32::EPSILON));
        // Of the scale times any value that is not clamped, of the shift, and of the result.
        let rounding = (shift.abs() + origin) * f64::from(f32::EPSILON) + unit / 2.0;
        let (units, scale) = ((rounding / unit).floor() + 1.0, bins.scale as f32);
        (simd.has_fma() && scale.is_normal() && 2.0 * units * unit <= Self::MAX_SHARE_IN_DOUBT).then(|| Estimator {
            scale,
            shift: (shift + units * unit) as f32,
            underflow: (origin + 0.5) as f32,
            overflow: (origin + f64::from(bins.count) + 1.5) as f32,
            fraction_bits,
            least_sure_fraction: 2 * units as u32,
        })
    }

    /// Tells whether every slot is sure.
    #[inline(always)]
    pub fn estimate(self, out: &mut [i32], values: &[f32]) -> bool {
        let (fraction_mask, mut least_fraction) = ((1 << self.fraction_bits) - 1, u32::MAX);
        for (out, value) in out.iter_mut().zip(values) {
            let position = clamp(value.mul_add(self.scale, self.shift), self.underflow, self.overflow).to_bits();
            *out = ((position & ((1 << Self::DIGITS) - 1)) >> self.fraction_bits) as i32;
            least_fraction = least_fraction.min(position & fraction_mask);
        }
        least_fraction >= self.least_sure_fraction
    }
}

/// NaN becomes `high`.
#[inline(always)]
fn clamp<T: PartialOrd>(value: T, low: T, high: T) -> T {
    let value = if value < high { value } else { high };
    if value > low { value } else { low }
}
