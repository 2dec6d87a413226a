//! What a map's kernel is, and how one is made of a function on elements.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::processor::Simd;

/// The bytes of up to three operands.
pub type Operands<'a> = [&'a [u8]; 3];

/// Computes each element of a result from the operands' elements at the same position.
pub type MapKernel = fn(Simd, &mut [u8], &Operands);

#[inline(always)]
pub fn each1<A: Pod, R: Pod>(out: &mut [u8], x: &[u8], function: impl Fn(A) -> R) {
    for (out, &x) in cast_slice_mut(out).iter_mut().zip(cast_slice(x)) {
        *out = function(x);
    }
}

#[inline(always)]
pub fn each2<A: Pod, B: Pod, R: Pod>(out: &mut [u8], [x, y, _]: &Operands, function: impl Fn(A, B) -> R) {
    for ((out, &x), &y) in cast_slice_mut(out).iter_mut().zip(cast_slice(x)).zip(cast_slice(y)) {
        *out = function(x, y);
    }
}

#[inline(always)]
pub fn each3<A: Pod, B: Pod, R: Pod>(out: &mut [u8], [x, y, z]: &Operands, function: impl Fn(A, B, B) -> R) {
    for (((out, &x), &y), &z) in cast_slice_mut(out).iter_mut().zip(cast_slice(x)).zip(cast_slice(y)).zip(cast_slice(z))
    {
        *out = function(x, y, z);
    }
}

/// Makes a [`MapKernel`] of a closure over elements. `scalar` spares compiling a loop that cannot be vectorised.
macro_rules! kernel {
    (|$x:ident: $A:ty| $body:expr) => {
        (|simd, out, operands| vectorized!(simd => each1(out, operands[0], |$x: $A| $body))) as MapKernel
    };
    (|$x:ident: $A:ty, $y:ident| $body:expr) => {
        (|simd, out, operands| vectorized!(simd => each2(out, operands, |$x: $A, $y: $A| $body))) as MapKernel
    };
    (|$x:ident: $A:ty, $y:ident: $B:ty, $z:ident| $body:expr) => {
        (|simd, out, operands| vectorized!(simd => each3(out, operands, |$x: $A, $y: $B, $z: $B| $body))) as MapKernel
    };
    (scalar |$x:ident: $A:ty| $body:expr) => {
        (|_, out, operands| each1(out, operands[0], |$x: $A| $body)) as MapKernel
    };
    (scalar |$x:ident: $A:ty, $y:ident| $body:expr) => {
        (|_, out, operands| each2(out, operands, |$x: $A, $y: $A| $body)) as MapKernel
    };
}
pub(super) use kernel;
