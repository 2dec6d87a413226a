//! The partial derivatives of the scalar operations. `None` is a slope of zero.

use std::f64::consts::{LN_2, LN_10};

use gawky_kernels::{Binary, Scalar, Unary};

use super::linear::Linear::{self, Keep, Negate, Scale};
use crate::plan::Node;

/// The slope of `result = op(x)`.
pub(super) fn unary(op: Unary, x: &Node, result: &Node) -> Option<Linear> {
    let one = x.like(1);
    let number = |value| Node::constant(x.domain(), Scalar::float(x.storage(), value));
    let over = |denominator: Node| one.div(&denominator);
    let one_less_square = || one.sub(x).mul(&one.add(x));
    Some(Scale(match op {
        Unary::Floor
        | Unary::Ceil
        | Unary::Trunc
        | Unary::Rint
        | Unary::Not
        | Unary::IsNan
        | Unary::IsInf
        | Unary::Ordinal
        | Unary::FromOrdinal => {
            return None;
        }
        Unary::Neg => return Some(Negate),
        Unary::Abs => sign(x),
        Unary::Sqrt => number(0.5).div(result),
        Unary::Cbrt => over(x.like(3).mul(result).mul(result)),
        Unary::Exp => result.clone(),
        Unary::Exp2 => result.mul(&number(LN_2)),
        Unary::Expm1 => x.unary(Unary::Exp),
        Unary::Log => over(x.clone()),
        Unary::Log2 => over(x.mul(&number(LN_2))),
        Unary::Log10 => over(x.mul(&number(LN_10))),
        Unary::Log1p => over(one.add(x)),
        Unary::Sin => x.unary(Unary::Cos),
        Unary::Cos => x.unary(Unary::Sin).unary(Unary::Neg),
        Unary::Tan => one.add(&result.mul(result)),
        Unary::Asin => over(one_less_square().unary(Unary::Sqrt)),
        Unary::Acos => over(one_less_square().unary(Unary::Sqrt)).unary(Unary::Neg),
        Unary::Atan => over(one.add(&x.mul(x))),
        Unary::Sinh => x.unary(Unary::Cosh),
        Unary::Cosh => x.unary(Unary::Sinh),
        Unary::Tanh => one.sub(&result.mul(result)),
        Unary::Asinh => over(x.binary(Binary::Hypot, &one)),
        Unary::Acosh => over(x.sub(&one).unary(Unary::Sqrt).mul(&x.add(&one).unary(Unary::Sqrt))),
        Unary::Atanh => over(one_less_square()),
    }))
}

/// The slopes of `result = op(x, y)` in `x` and in `y`.
pub(super) fn binary(op: Binary, x: &Node, y: &Node, result: &Node) -> [Option<Vec<Linear>>; 2] {
    let (zero, one) = (x.like(0), x.like(1));
    let scale = |factor: Node| Some(vec![Scale(factor)]);
    let less = |factor: Node| Some(vec![Scale(factor), Negate]);
    let either = |first: Node| [Some(vec![Keep(first.clone())]), Some(vec![Keep(first.not())])];
    match op {
        Binary::Add => [Some(vec![]), Some(vec![])],
        Binary::Sub => [Some(vec![]), Some(vec![Negate])],
        Binary::Mul => [scale(y.clone()), scale(x.clone())],
        Binary::Div => [scale(one.div(y)), less(result.div(y))],
        Binary::Mod | Binary::Fmod => [Some(vec![]), less(x.sub(result).div(y).unary(Unary::Rint))],
        Binary::Pow => [
            scale(y.equal(&zero).select(&zero, &y.mul(&x.binary(Binary::Pow, &y.sub(&one))))),
            scale(x.equal(&zero).select(&zero, &result.mul(&x.unary(Unary::Log)))),
        ],
        Binary::Atan2 => {
            let square = x.mul(x).add(&y.mul(y));
            [scale(y.div(&square)), less(x.div(&square))]
        }
        Binary::Hypot => [x, y].map(|side| scale(result.equal(&zero).select(&zero, &side.div(result)))),
        Binary::CopySign => [scale(sign(x).mul(&sign(result))), None],
        // A tie goes to the second operand, so that `maximum(x, 0)` is flat at 0.
        Binary::Minimum => either(x.lt(y).or(&x.is_nan())),
        Binary::Maximum => either(x.gt(y).or(&x.is_nan())),
        Binary::FloorDiv
        | Binary::And
        | Binary::Or
        | Binary::Xor
        | Binary::Shl
        | Binary::Shr
        | Binary::Eq
        | Binary::Ne
        | Binary::Lt
        | Binary::Le
        | Binary::Binomial => [None, None],
    }
}

fn sign(x: &Node) -> Node {
    x.equal(&x.like(0)).select(&x.like(0), &x.like(1).binary(Binary::CopySign, x))
}
