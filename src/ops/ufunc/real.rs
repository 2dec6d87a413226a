//! Ufuncs of booleans, integers and floats. `None` means that NumPy does not define one for the dtypes.

use std::f64::consts::PI;

use super::Ufunc::{self, *};
use super::signature::working_dtype;
use crate::layout::Leaf;
use crate::plan::{Binary, Node, Unary};
use crate::types::Storage;

pub(super) fn apply(ufunc: Ufunc, leaves: &[Leaf]) -> Option<Node> {
    if let ([a, b], true) = (leaves, ufunc.is_comparison())
        && let Some(exact) = compare_across_signs(ufunc, a.values(), b.values())
    {
        return Some(exact);
    }
    let storage = working_dtype(ufunc, leaves.iter().map(Leaf::dtype))?.storage();
    match &leaves.iter().map(|leaf| leaf.values().cast(storage)).collect::<Vec<_>>()[..] {
        [a, b] => binary(ufunc, a, b),
        operands => unary(ufunc, &operands[0]),
    }
}

pub(super) fn logical(ufunc: Ufunc, leaves: &[Leaf]) -> Option<Node> {
    match (ufunc, &leaves.iter().map(Leaf::truth).collect::<Vec<_>>()[..]) {
        (LogicalNot, [x]) => Some(x.not()),
        (LogicalAnd, [a, b]) => Some(a.and(b)),
        (LogicalOr, [a, b]) => Some(a.or(b)),
        (LogicalXor, [a, b]) => Some(a.not_equal(b)),
        _ => None,
    }
}

/// The scalar operation of a ufunc that computes integers as floats.
pub(super) fn float_function(ufunc: Ufunc) -> Option<Unary> {
    Some(match ufunc {
        Rint => Unary::Rint,
        Sqrt => Unary::Sqrt,
        Cbrt => Unary::Cbrt,
        Exp => Unary::Exp,
        Exp2 => Unary::Exp2,
        Expm1 => Unary::Expm1,
        Log => Unary::Log,
        Log2 => Unary::Log2,
        Log10 => Unary::Log10,
        Log1p => Unary::Log1p,
        Sin => Unary::Sin,
        Cos => Unary::Cos,
        Tan => Unary::Tan,
        Arcsin => Unary::Asin,
        Arccos => Unary::Acos,
        Arctan => Unary::Atan,
        Sinh => Unary::Sinh,
        Cosh => Unary::Cosh,
        Tanh => Unary::Tanh,
        Arcsinh => Unary::Asinh,
        Arccosh => Unary::Acosh,
        Arctanh => Unary::Atanh,
        _ => return None,
    })
}

pub(super) fn unary(ufunc: Ufunc, x: &Node) -> Option<Node> {
    let is_float = x.storage().is_float();
    let is_inf = || if is_float { x.unary(Unary::IsInf) } else { Node::constant(x.domain(), false) };
    Some(match ufunc {
        Positive | Conjugate => x.clone(),
        Absolute if !is_float && !x.storage().is_signed() => x.clone(),
        Floor | Ceil | Trunc if !is_float => x.clone(),
        Absolute => x.unary(Unary::Abs),
        Floor => x.unary(Unary::Floor),
        Ceil => x.unary(Unary::Ceil),
        Trunc => x.unary(Unary::Trunc),
        Negative => x.unary(Unary::Neg),
        Sign => x.gt(&x.like(0)).select(&x.like(1), &x.lt(&x.like(0)).select(&x.like(-1), x)),
        Square => x.mul(x),
        Invert => x.not(),
        IsNan => x.is_nan(),
        IsInf => is_inf(),
        IsFinite => x.is_nan().or(&is_inf()).not(),
        Deg2Rad => scaled(x, PI / 180.0),
        Rad2Deg => scaled(x, 180.0 / PI),
        _ => x.unary(float_function(ufunc)?),
    })
}

/// Float16 is too coarse to hold the factor.
fn scaled(x: &Node, factor: f64) -> Node {
    let wide = x.cast(x.storage().carrier());
    wide.mul(&wide.like_real(factor)).cast(x.storage())
}

pub(super) fn binary(ufunc: Ufunc, a: &Node, b: &Node) -> Option<Node> {
    let is_bool = a.storage() == Storage::Bool;
    let b_is = |number: f64| b.known().is_some_and(|known| known.as_float() == number);
    let skipping_nan = |extreme: Node| a.is_nan().select(b, &b.is_nan().select(a, &extreme));
    let op = match ufunc {
        Add | Maximum | Fmax if is_bool => Binary::Or,
        Multiply | Minimum | Fmin if is_bool => Binary::And,
        Less if is_bool => return Some(a.not().and(b)),
        LessEqual if is_bool => return Some(a.not().or(b)),
        Greater => return binary(Less, b, a),
        GreaterEqual => return binary(LessEqual, b, a),
        Fmin => return Some(skipping_nan(a.minimum(b))),
        Fmax => return Some(skipping_nan(a.maximum(b))),
        Power if b_is(2.0) => return Some(a.mul(a)),
        Power if b_is(-1.0) && a.storage().is_float() => return Some(a.like(1).div(a)),
        Power => Binary::Pow,
        Add => Binary::Add,
        Subtract => Binary::Sub,
        Multiply => Binary::Mul,
        Divide => Binary::Div,
        FloorDivide => Binary::FloorDiv,
        Remainder => Binary::Mod,
        Fmod => Binary::Fmod,
        Arctan2 => Binary::Atan2,
        Hypot => Binary::Hypot,
        CopySign => Binary::CopySign,
        Minimum => Binary::Minimum,
        Maximum => Binary::Maximum,
        BitwiseAnd => Binary::And,
        BitwiseOr => Binary::Or,
        BitwiseXor => Binary::Xor,
        LeftShift => Binary::Shl,
        RightShift => Binary::Shr,
        Equal => Binary::Eq,
        NotEqual => Binary::Ne,
        Less => Binary::Lt,
        LessEqual => Binary::Le,
        _ => return None,
    };
    Some(a.binary(op, b))
}

/// A signed integer and a uint64 promote to float64, which would round them.
fn compare_across_signs(ufunc: Ufunc, a: &Node, b: &Node) -> Option<Node> {
    let (signed, less) = match (a.storage(), b.storage()) {
        (signed, Storage::U64) if signed.is_signed() => (a, true),
        (Storage::U64, signed) if signed.is_signed() => (b, false),
        _ => return None,
    };
    let if_negative = binary(ufunc, &signed.like((!less).into()), &signed.like(less.into()))?;
    let otherwise = binary(ufunc, &a.cast(Storage::U64), &b.cast(Storage::U64))?;
    Some(signed.lt(&signed.like(0)).select(&if_negative, &otherwise))
}
