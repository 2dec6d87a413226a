//! Formulas of many steps, recorded inside one broadcast. As operations on arrays, each step would pay for its own.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout, Leaf, Missing};
use crate::plan::{Binary, Node, Unary};
use crate::types::{DType, Family, Storage};

/// Floats with Rust's operators. An `f64` beside them is a constant of the formula, and is compiled into kernels.
#[derive(Clone)]
pub(super) struct Real(pub Node);

impl Real {
    pub fn constant(&self, value: f64) -> Real {
        Real(self.0.like_real(value))
    }

    pub fn apply(&self, function: Unary) -> Real {
        Real(self.0.unary(function))
    }

    pub fn with(&self, function: Binary, other: &Real) -> Real {
        Real(self.0.binary(function, &other.0))
    }

    pub fn abs(&self) -> Real {
        self.apply(Unary::Abs)
    }

    pub fn sqrt(&self) -> Real {
        self.apply(Unary::Sqrt)
    }

    pub fn log(&self) -> Real {
        self.apply(Unary::Log)
    }

    pub fn square(&self) -> Real {
        self * self
    }

    pub fn lt(&self, bound: f64) -> Node {
        self.0.lt(&self.0.like_real(bound))
    }

    pub fn is_zero(&self) -> Node {
        self.0.equal(&self.0.like(0))
    }

    /// These values where the mask is true, and the others elsewhere.
    pub fn when(&self, mask: &Node, otherwise: &Real) -> Real {
        Real(mask.select(&self.0, &otherwise.0))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        operators!(@each $operator $method: Real, Real; Real, &Real; &Real, Real; &Real, &Real;);
        operators!(@constant $operator $method: Real, &Real);
    )*};
    (@each $operator:ident $method:ident: $($left:ty, $right:ty;)*) => {$(
        impl $operator<$right> for $left {
            type Output = Real;

            fn $method(self, other: $right) -> Real {
                Real(self.0.$method(&other.0))
            }
        }
    )*};
    (@constant $operator:ident $method:ident: $($real:ty),*) => {$(
        impl $operator<f64> for $real {
            type Output = Real;

            fn $method(self, constant: f64) -> Real {
                Real(self.0.$method(&self.0.like_real(constant)))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Real {
    type Output = Real;

    fn neg(self) -> Real {
        self.apply(Unary::Neg)
    }
}

/// Broadcasts arrays of real numbers, and gives `N` results in their structure. Only with [`Missing::Skipped`] may
/// the formula make checks.
#[track_caller]
pub(super) fn on_numbers<const N: usize>(
    operation: &'static str,
    operands: &[&Array],
    missing: Missing,
    formula: impl Fn(&Context, &[Leaf]) -> Result<[Node; N]>,
) -> [Array; N] {
    let results = Array::record_many(operation, operands, |cx, operands| {
        Broadcaster { missing, ..Broadcaster::new(cx) }.many(operands, &|level| {
            let Some(leaves) = real_numbers(&level.inputs)? else { return Ok(None) };
            Ok(Some(formula(cx, &leaves)?.map(Layout::leaf).into()))
        })
    });
    std::array::from_fn(|which| {
        results.as_ref().map_or_else(|error| Array::failed(error.clone()), |all| all[which].clone())
    })
}

/// [`on_numbers`] in the float dtype that the operands promote to.
#[track_caller]
pub(super) fn on_floats<const M: usize, const N: usize>(
    operation: &'static str,
    operands: [&Array; M],
    formula: impl Fn([Real; M]) -> [Real; N],
) -> [Array; N] {
    on_numbers(operation, &operands, Missing::Masked, |_, leaves| {
        let storage = common_float(leaves);
        Ok(formula(std::array::from_fn(|which| Real(leaves[which].values().cast(storage)))).map(|result| result.0))
    })
}

/// Float32, or float64 if that is needed to hold any of them.
pub(super) fn common_float(leaves: &[Leaf]) -> Storage {
    if leaves.iter().any(|leaf| leaf.dtype().inexact() == DType::Float64) { Storage::F64 } else { Storage::F32 }
}

/// The numbers at one level of a broadcast, or `None` if some lie further down.
pub(super) fn real_numbers(inputs: &[Layout]) -> Result<Option<Vec<Leaf>>> {
    let is_unreal = |input: &&Layout| match input.kind() {
        Kind::Leaf(leaf) => leaf.dtype().family() > Family::Float,
        kind => matches!(kind, Kind::Record(_)) || input.is_text(),
    };
    if let Some(input) = inputs.iter().find(is_unreal) {
        fail!(Type, "needs real numbers, not {}", input.item_type());
    }
    Ok(inputs.iter().map(Layout::numbers).collect())
}
