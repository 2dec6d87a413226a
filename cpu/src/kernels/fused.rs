//! Two float operations in one loop, which spares storing a tile and loading it again. Each still rounds by itself.

use gawky_kernels::{Binary, DType, Unary};

use super::map::{MapKernel, each2, each3, kernel, maximum};
use crate::simd::vectorized;

/// `outer(inner(x, y))`.
pub fn unary_of_binary(outer: Unary, inner: Binary, dtype: DType) -> Option<MapKernel> {
    dtype.is_float().then_some(with_float!(dtype, T => match (outer, inner) {
        (Unary::Abs, Binary::Sub) => kernel!(|x: T, y| (x - y).abs()),
        (Unary::Sqrt, Binary::Add) => kernel!(|x: T, y| (x + y).sqrt()),
        (Unary::Sqrt, Binary::Maximum) => kernel!(|x: T, y| maximum(x, y).sqrt()),
        _ => return None,
    }))
}

/// Where the inner result goes among the outer operation's operands.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Left,
    Right,
}

/// `outer` of `inner(x, y)` and `z`. If `inner` is `None`, it is `outer` of the square of `x`, and `y`.
pub fn binary_of_binary(outer: Binary, side: Side, inner: Option<Binary>, dtype: DType) -> Option<MapKernel> {
    macro_rules! around {
        (|$($operand:ident $(: $A:ty)?),*; $other:ident| $inner:expr) => {
            match (outer, side) {
                (Binary::Add, _) => kernel!(|$($operand $(: $A)?,)* $other| $inner + $other),
                (Binary::Mul, _) => kernel!(|$($operand $(: $A)?,)* $other| $inner * $other),
                (Binary::Sub, Side::Left) => kernel!(|$($operand $(: $A)?,)* $other| $inner - $other),
                (Binary::Sub, Side::Right) => kernel!(|$($operand $(: $A)?,)* $other| $other - $inner),
                _ => return None,
            }
        };
    }
    dtype.is_float().then_some(with_float!(dtype, T => match inner {
        None => around!(|x: T; y| x * x),
        Some(Binary::Add) => around!(|x: T, y: T; z| x + y),
        Some(Binary::Sub) => around!(|x: T, y: T; z| x - y),
        Some(Binary::Mul) => around!(|x: T, y: T; z| x * y),
        _ => return None,
    }))
}
