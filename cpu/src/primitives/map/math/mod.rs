//! Elementary functions over tiles. The specification's own definition serves the arguments that are not ordinary,
//! and processors without fused multiply-add.

mod functions;
mod pair;
mod powers;
mod real;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use gawky_kernels::{Binary, Unary};

use self::functions::*;
use self::powers::{cbrt, pow};
use self::real::Real;
use super::kernel::{MapKernel, Operands};
use crate::processor::element::{Element, mask_of};
use crate::processor::{Simd, vectorized};

pub fn unary<T: Real>(op: Unary) -> MapKernel {
    macro_rules! kernels {
        ($($name:ident: $function:ident),*) => {
            match op {
                $(Unary::$name => |simd, out, &[x, ..]| {
                    let exact = |x: T, _| T::narrow(Unary::$name.apply(x.into()).as_float());
                    apply(simd, out, &[x; 3], #[inline(always)] |x, _| $function(x), exact)
                },)*
                _ => unreachable!("{op:?} is not an elementary function"),
            }
        };
    }
    kernels!(
        Exp: exp, Exp2: exp2, Expm1: expm1, Log: log, Log2: log2, Log10: log10, Log1p: log1p, Cbrt: cbrt,
        Sin: sin, Cos: cos, Tan: tan, Asin: asin, Acos: acos, Atan: atan,
        Sinh: sinh, Cosh: cosh, Tanh: tanh, Asinh: asinh, Acosh: acosh, Atanh: atanh
    )
}

pub fn binary<T: Real>(op: Binary) -> MapKernel {
    macro_rules! kernels {
        ($($name:ident: $function:ident),*) => {
            match op {
                $(Binary::$name => |simd, out, operands| {
                    if Binary::$name == Binary::Mod && wraps_once::<T>(simd, out, operands) {
                        return;
                    }
                    let exact = |x: T, y: T| T::narrow(Binary::$name.apply(x.into(), y.into()).as_float());
                    apply(simd, out, operands, #[inline(always)] |x, y| $function(x, y), exact)
                },)*
                _ => unreachable!("{op:?} is not an elementary function"),
            }
        };
    }
    kernels!(Pow: pow, Atan2: atan2, Hypot: hypot, Fmod: fmod, Mod: modulo, FloorDiv: floor_div)
}

/// Takes the remainders without dividing, and says so, if all are less than one period out of range, as angles are.
fn wraps_once<T: Real>(simd: Simd, out: &mut [u8], [x, y, _]: &Operands) -> bool {
    /// Trying so few costs little if they fail.
    const SAMPLE: usize = 8;
    let (out, x, y): (&mut [T], &[T], &[T]) = (cast_slice_mut(out), cast_slice(x), cast_slice(y));
    vectorized!(simd => {
        if !x.iter().zip(y).take(SAMPLE).all(|(&x, &y)| wrapped(x, y).1) {
            return false;
        }
        let mut any_far = T::Bits::ZERO;
        for ((out, &x), &y) in out.iter_mut().zip(x).zip(y) {
            let (result, is_near) = wrapped(x, y);
            (*out, any_far) = (result, any_far | mask_of(!is_near));
        }
        any_far == T::Bits::ZERO
    })
}

/// Marks with NaN the results that `fast` cannot give, and then asks `exact` for those.
#[inline(always)]
fn apply<T: Real>(
    simd: Simd,
    out: &mut [u8],
    operands: &Operands,
    fast: impl Fn(T, T) -> (T, bool),
    exact: fn(T, T) -> T,
) {
    let (out, x, y): (&mut [T], &[T], &[T]) = (cast_slice_mut(out), cast_slice(operands[0]), cast_slice(operands[1]));
    let (results, unknown) = (&mut *out, T::narrow(f64::NAN));
    let all_ordinary = vectorized!(simd => {
        if !simd.has_fma() {
            results.fill(unknown);
            return false;
        }
        let mut any_marked = T::Bits::ZERO;
        for ((out, &x), &y) in results.iter_mut().zip(x).zip(y) {
            let (result, ordinary) = fast(x, y);
            // A float whose bits are all set is NaN.
            let mark: T::Bits = mask_of(!ordinary);
            (*out, any_marked) = (cast(cast::<T, T::Bits>(result) | mark), any_marked | mark);
        }
        any_marked == T::Bits::ZERO
    });
    if !all_ordinary {
        complete(out, x, y, exact);
    }
}

#[inline(never)]
fn complete<T: Real>(out: &mut [T], x: &[T], y: &[T], exact: fn(T, T) -> T) {
    for ((out, &x), &y) in out.iter_mut().zip(x).zip(y).filter(|((out, _), _)| out.is_nan()) {
        *out = exact(x, y);
    }
}
