//! Casts, over tiles. Rust's `as` wraps, rounds and saturates as the specification does.

use gawky_kernels::DType;
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::kernel::{MapKernel, each1, kernel};
use crate::processor::element::Element;
use crate::processor::vectorized;

/// AVX2 cannot convert int64 to float64. Each half becomes the low digits of a float instead: of 2^52, and of 2^84 with
/// the sign flipped, which adds 2^63. Taking those away is exact, so only the sum of the halves rounds.
pub const LOW_FRAME: u64 = 0x4330_0000_0000_0000;
pub const HIGH_FRAME: u64 = 0x4530_0000_8000_0000;
pub const FRAMES: u64 = 0x4530_0000_8010_0000;

pub fn cast(from: DType, to: DType) -> MapKernel {
    use DType::*;
    match (from, to) {
        (F16, _) => {
            |_, out, [x, ..]| bytemuck::cast_slice::<_, f16>(x).convert_to_f32_slice(bytemuck::cast_slice_mut(out))
        }
        (_, F16) => {
            |_, out, [x, ..]| bytemuck::cast_slice_mut::<_, f16>(out).convert_from_f32_slice(bytemuck::cast_slice(x))
        }
        (I8, _) => kernel!(|x: i8| i32::from(x)),
        (I16, _) => kernel!(|x: i16| i32::from(x)),
        (U16, _) => kernel!(|x: u16| u32::from(x)),
        (_, I8 | U8) => kernel!(|x: u32| x as u8),
        (_, I16 | U16) => kernel!(|x: u32| x as u16),
        (_, Bool) => {
            with_wrapping!(from, T => kernel!(|x: T| u8::from(x != T::ZERO)))
        }
        (F32, F64) => kernel!(|x: f32| f64::from(x)),
        (F64, F32) => kernel!(|x: f64| x as f32),
        (I64, F64) => kernel!(|x: u64| {
            let [low, high, frames] =
                [x & u64::from(u32::MAX) | LOW_FRAME, x >> 32 ^ HIGH_FRAME, FRAMES].map(f64::from_bits);
            high - frames + low
        }),
        (F32 | F64, _) => with_type!(from, T => {
            // The same as `x as U`, which is not vectorised.
            with_type!(to, U => kernel!(|x: T| {
                let (is_low, is_high) = (x <= U::MIN as T, x >= U::MAX as T);
                let inside = if is_low | is_high | x.is_nan() { 0.0 } else { x };
                // SAFETY: it is a number between the least and the greatest integer.
                let whole = unsafe { inside.to_int_unchecked::<U>() };
                whole | if is_low { U::MIN } else { 0 } | if is_high { U::MAX } else { 0 }
            }); I32: i32, I64: i64, U32: u32; u64)
        }; F32: f32; f64),
        (_, F32 | F64) => with_type!(from, T => {
            with_type!(to, U => kernel!(|x: T| x as U); F32: f32; f64)
        }; Bool: u8, I32: i32, I64: i64, U32: u32; u64),
        (Bool | U8, I32 | U32) => kernel!(|x: u8| u32::from(x)),
        (Bool | U8, _) => kernel!(|x: u8| u64::from(x)),
        (I32, I64 | U64) => kernel!(|x: i32| i64::from(x)),
        (U32, I64 | U64) => kernel!(|x: u32| u64::from(x)),
        (I64 | U64, I32 | U32) => kernel!(|x: u64| x as u32),
        _ => |_, out, [x, ..]| out.copy_from_slice(x),
    }
}
