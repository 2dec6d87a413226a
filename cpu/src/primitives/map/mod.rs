//! The scalar operations, over tiles.

mod cast;
mod divide;
mod kernel;
mod math;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{Binary, DType, Scalar, Unary};

pub use self::cast::{FRAMES, HIGH_FRAME, LOW_FRAME, cast};
pub use self::kernel::{MapKernel, Operands, each1};
use self::kernel::{each2, each3, kernel};
use super::combinations;
use crate::processor::element::{Element, Word};
use crate::processor::{Simd, vectorized};

macro_rules! with_integer {
    ($dtype:expr, $T:ident => $body:expr) => { with_type!($dtype, $T => $body; I32: i32, I64: i64, U32: u32; u64) };
}

macro_rules! with_word {
    ($dtype:expr, $T:ident => $body:expr) => { with_type!($dtype, $T => $body; Bool: u8, I32 | U32: u32; u64) };
}

pub fn unary(op: Unary, dtype: DType) -> MapKernel {
    use Unary::*;
    match op {
        Neg if dtype.is_float() => with_float!(dtype, T => kernel!(|x: T| -x)),
        Neg => with_type!(dtype, T => kernel!(|x: T| x.wrapping_neg()); I32 | U32: u32; u64),
        Abs if dtype.is_float() => with_float!(dtype, T => kernel!(|x: T| x.abs())),
        Abs if dtype.is_signed() => with_type!(dtype, T => kernel!(|x: T| x.wrapping_abs()); I32: i32; i64),
        Abs => |_, out, operands| out.copy_from_slice(operands[0]),
        Not if dtype == DType::Bool => kernel!(|x: u8| x ^ 1),
        Not => kernel!(|x: u32| !x),
        Floor => with_float!(dtype, T => kernel!(|x: T| x.floor())),
        Ceil => with_float!(dtype, T => kernel!(|x: T| x.ceil())),
        Trunc => with_float!(dtype, T => kernel!(|x: T| x.trunc())),
        Rint => with_float!(dtype, T => kernel!(|x: T| x.round_ties_even())),
        IsNan => with_float!(dtype, T => kernel!(|x: T| u8::from(x.is_nan()))),
        IsInf => with_float!(dtype, T => kernel!(|x: T| u8::from(x.abs() == T::INFINITY))),
        Ordinal => with_float!(dtype, T => kernel!(|x: T| ordinal(x))),
        FromOrdinal => with_type!(dtype, T => kernel!(|x: T| {
            x ^ if x.leading_zeros() == 0 { 1 << (T::BITS - 1) } else { T::MAX }
        }); U32: u32; u64),
        Sqrt => with_float!(dtype, T => kernel!(|x: T| x.sqrt())),
        Cbrt | Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh
        | Tanh | Asinh | Acosh | Atanh => with_float!(dtype, T => math::unary::<T>(op)),
    }
}

pub fn binary(op: Binary, dtype: DType) -> MapKernel {
    use Binary::*;
    match op {
        Add => with_wrapping!(dtype, T => kernel!(|x: T, y| x.plus(y))),
        Sub => with_wrapping!(dtype, T => kernel!(|x: T, y| x.minus(y))),
        Mul => with_wrapping!(dtype, T => kernel!(|x: T, y| x.times(y))),
        Div => with_float!(dtype, T => kernel!(|x: T, y| x / y)),
        CopySign => with_float!(dtype, T => kernel!(|x: T, y| x.copysign(y))),
        Minimum => with_number!(dtype, T => kernel!(|x: T, y| minimum(x, y))),
        Maximum => with_number!(dtype, T => kernel!(|x: T, y| maximum(x, y))),
        And => with_word!(dtype, T => kernel!(|x: T, y| x & y)),
        Or => with_word!(dtype, T => kernel!(|x: T, y| x | y)),
        Xor => with_word!(dtype, T => kernel!(|x: T, y| x ^ y)),
        Shl => {
            with_type!(dtype, T => kernel!(|x: T, y| if y < T::BITS as T { x << y } else { 0 }); I32 | U32: u32; u64)
        }
        Shr => with_integer!(dtype, T => kernel!(|x: T, y| {
            if (0..T::BITS as T).contains(&y) { x >> y } else { x >> (T::BITS - 1) >> 1 }
        })),
        Eq if dtype.is_float() => with_float!(dtype, T => kernel!(|x: T, y| u8::from(x == y))),
        Ne if dtype.is_float() => with_float!(dtype, T => kernel!(|x: T, y| u8::from(x != y))),
        Eq => with_word!(dtype, T => kernel!(|x: T, y| u8::from(x == y))),
        Ne => with_word!(dtype, T => kernel!(|x: T, y| u8::from(x != y))),
        Lt => with_number!(dtype, T => kernel!(|x: T, y| u8::from(x < y))),
        Le => with_number!(dtype, T => kernel!(|x: T, y| u8::from(x <= y))),
        Binomial => |simd, out, operands| {
            combinations::binomials(simd, cast_slice_mut(out), cast_slice(operands[0]), cast_slice(operands[1]));
        },
        Atan2 | Hypot => with_float!(dtype, T => math::binary::<T>(op)),
        Pow | Fmod | Mod | FloorDiv if dtype.is_float() => with_float!(dtype, T => math::binary::<T>(op)),
        Pow => with_integer!(dtype, T => kernel!(scalar |x: T, y| {
            u64::try_from(i128::from(y)).map_or(0, |exponent| power(x as u64, exponent) as T)
        })),
        Fmod | Mod | FloorDiv => divide::kernel(op, dtype),
    }
}

pub fn select(dtype: DType) -> MapKernel {
    with_bits!(dtype, T => kernel!(|condition: u8, then: T, otherwise| {
        std::hint::select_unpredictable(condition != 0, then, otherwise)
    }))
}

#[inline(always)]
pub fn ordinal<T: Element>(x: T) -> T::Bits {
    let (bits, sign) = (bytemuck::cast::<T, T::Bits>(x), T::Bits::SIGN);
    if x.is_nan() {
        T::Bits::ZERO
    } else if bits < sign {
        bits | sign
    } else {
        !bits
    }
}

#[inline(always)]
fn minimum<T: Element>(x: T, y: T) -> T {
    let least = if x < y { x } else { y };
    if x.is_nan() { x } else { least }
}

#[inline(always)]
fn maximum<T: Element>(x: T, y: T) -> T {
    let greatest = if x > y { x } else { y };
    if x.is_nan() { x } else { greatest }
}

fn power(mut base: u64, mut exponent: u64) -> u64 {
    let mut product = 1u64;
    while exponent != 0 {
        product = product.wrapping_mul(if exponent & 1 == 1 { base } else { 1 });
        (base, exponent) = (base.wrapping_mul(base), exponent >> 1);
    }
    product
}

pub fn fill(simd: Simd, out: &mut [u8], dtype: DType, value: Scalar) {
    with_bits!(dtype, T => vectorized!(simd => cast_slice_mut(out).fill(value.bits() as T)));
}

/// Whether each byte lies between the bounds of one of the ranges.
pub fn in_ranges(simd: Simd, out: &mut [u8], bytes: &[u8], ranges: [(u8, u8); 4]) {
    let [a, b, c, d] = ranges.map(|(least, greatest)| move |byte: u8| byte.wrapping_sub(least) <= greatest - least);
    vectorized!(simd => each1(out, bytes, |byte: u8| u8::from(a(byte) | b(byte) | c(byte) | d(byte))));
}

pub fn places(simd: Simd, out: &mut [u32], first: u32) {
    vectorized!(simd => out.iter_mut().enumerate().for_each(|(step, out)| *out = first.wrapping_add(step as u32)));
}

pub fn positions(simd: Simd, out: &mut [i64], first: i64) {
    vectorized!(simd => out.iter_mut().zip(first..).for_each(|(out, position)| *out = position));
}
