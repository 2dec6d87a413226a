//! Divides integers. Processors have no vector instruction for it, so tiles of small ones are divided as floats.
//!
//! A quotient that is not whole is at least 1/y from one that is. Rounding cannot bridge that while x and y are both
//! under half of the greatest whole number that the float holds, so the truncated quotient is exact.

use bytemuck::cast_slice;
use gawky_kernels::{Binary, DType};

use super::kernel::{MapKernel, each2};
use crate::processor::element::Element;
use crate::processor::vectorized;

const FITS_FLOAT32: u32 = 1 << 22;
const FITS_FLOAT64: u32 = 1 << 30;

/// `op` is `FloorDiv`, `Mod` or `Fmod`. Dividing by 0 gives 0.
pub fn kernel(op: Binary, dtype: DType) -> MapKernel {
    macro_rules! dividing {
        (|$quotient:pat_param, $rest:ident, $y:pat_param| $result:expr) => {
            with_type!(dtype, T => |simd, out, operands| {
                macro_rules! through {
                    ($Float:ty) => {
                        each2(out, operands, |x: T, y: T| {
                            let (x, y) = (x as i32, y as i32);
                            // SAFETY: no divisor is 0 and no operand is past 2^30, so each quotient fits.
                            let quotient: i32 = unsafe { (x as $Float / y as $Float).to_int_unchecked() };
                            let ($quotient, $rest, $y) = (quotient, x - quotient * y, y);
                            ($result) as T
                        })
                    };
                }
                vectorized!(simd => {
                    let pairs = cast_slice::<u8, T>(operands[0]).iter().zip(cast_slice::<u8, T>(operands[1]));
                    let magnitude = |x: T| if T::MIN == 0 { x } else { x ^ x >> (T::BITS - 1) };
                    let bits = pairs.fold(0, |bits, (&x, &y)| bits | magnitude(x) | magnitude(y) | T::from(y == 0) << 30);
                    if bits < FITS_FLOAT32 as T {
                        through!(f32)
                    } else if bits < FITS_FLOAT64 as T {
                        through!(f64)
                    } else {
                        each2(out, operands, |x: T, y: T| {
                            if y == 0 {
                                return 0;
                            }
                            let ($quotient, $rest, $y) = (x.wrapping_div(y), x.wrapping_rem(y), y);
                            $result
                        })
                    }
                })
            }; I32: i32, I64: i64, U32: u32; u64)
        };
    }
    match op {
        Binary::FloorDiv => dividing!(|quotient, rest, y| if signs_differ(rest, y) { quotient - 1 } else { quotient }),
        Binary::Mod => dividing!(|_, rest, y| if signs_differ(rest, y) { rest + y } else { rest }),
        _ => dividing!(|_, rest, _| rest),
    }
}

/// Whether a truncated division must step down to be a floored one.
#[inline(always)]
pub fn signs_differ<T: Element>(rest: T, divisor: T) -> bool {
    (rest != T::ZERO) & ((rest < T::ZERO) != (divisor < T::ZERO))
}
