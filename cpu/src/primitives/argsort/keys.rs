//! Turns keys into unsigned ranks whose order is the sort's.

use gawky_kernels::{DType, Extreme};

use crate::primitives::map::{each1, ordinal};
use crate::processor::element::Word;
use crate::processor::{Simd, vectorized};

#[derive(Clone, Copy)]
pub(super) struct Keys<'a> {
    pub simd: Simd,
    pub first: Extreme,
    pub dtype: DType,
    pub bytes: &'a [u8],
    /// Whether the ranks are in order as signed integers instead.
    pub is_signed: bool,
}

impl Keys<'_> {
    /// The ranks of the keys from `start` on. NaN is the least in both directions, and both zeros are one.
    pub fn rank<W: Word>(self, out: &mut [W], start: usize) {
        let Keys { simd, first, dtype, bytes, is_signed } = self;
        let bias = u64::from(is_signed) << (8 * dtype.size() - 1);
        let (bytes, out) = (&bytes[start * dtype.size()..], bytemuck::cast_slice_mut::<W, u8>(out));
        let reverse = if first == Extreme::Min { 0 } else { u64::MAX };
        macro_rules! float {
            ($T:ident, $W:ident) => {
                vectorized!(simd => each1(out, bytes, |key: $T| {
                    bias as $W ^ if key.is_nan() { 0 } else { ordinal(key + 0.0) ^ reverse as $W }
                }))
            };
        }
        let flip = bias ^ reverse ^ u64::from(dtype.is_signed()) << (8 * dtype.size() - 1);
        match dtype {
            DType::F32 => float!(f32, u32),
            DType::F64 => float!(f64, u64),

            DType::I32 | DType::U32 => vectorized!(simd => each1(out, bytes, |key: u32| key ^ flip as u32)),
            _ => vectorized!(simd => each1(out, bytes, |key: u64| key ^ flip)),
        }
    }
}
