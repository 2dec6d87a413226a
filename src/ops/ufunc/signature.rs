//! The dtype that NumPy computes a ufunc in.

use super::Ufunc::{self, *};
use super::real;
use crate::array::Operand;
use crate::error::Result;
use crate::layout::Leaf;
use crate::types::{DType, Family};

/// The dtype that real or complex operands are all cast to.
pub(super) fn working_dtype(ufunc: Ufunc, dtypes: impl Iterator<Item = DType>) -> Option<DType> {
    let needs_floats =
        real::float_function(ufunc).is_some() || matches!(ufunc, Deg2Rad | Rad2Deg | Arctan2 | Hypot | CopySign);
    let mut dtypes = dtypes.map(|dtype| if needs_floats { dtype.inexact() } else { dtype });
    let common = dtypes.next().and_then(|first| dtypes.try_fold(first, DType::promote))?;
    match (ufunc, common.family()) {
        (Divide, Family::Bool | Family::Integer) => Some(DType::Float64),
        (Negative | Positive | Sign | Subtract, Family::Bool) => None,
        (Square | Conjugate | FloorDivide | Remainder | Fmod | Power | LeftShift | RightShift, Family::Bool) => {
            Some(DType::Int8)
        }
        (Invert | BitwiseAnd | BitwiseOr | BitwiseXor | LeftShift | RightShift, Family::Float) => None,
        _ => Some(common),
    }
}

/// Gives a plain number the dtype that the other operand has the ufunc work in. An integer must fit it.
pub(super) fn with_plain_numbers(ufunc: Ufunc, mut leaves: Vec<Leaf>, operands: &[Operand]) -> Result<Vec<Leaf>> {
    let (weak, plain) = match operands.iter().map(|operand| operand.plain).collect::<Vec<_>>()[..] {
        _ if ufunc.is_logical() => return Ok(leaves),
        [Some(plain), None] => (0, plain),
        [None, Some(plain)] => (1, plain),
        _ => return Ok(leaves),
    };
    let strong = leaves[1 - weak].dtype();
    let adopted = strong.adopt(plain.dtype());
    let working = working_dtype(ufunc, [strong, adopted].into_iter()).filter(|_| strong.time_unit().is_none());
    let number = plain.on(leaves[weak].values().domain(), working.unwrap_or(adopted))?;
    leaves[weak] = number.numbers().expect("a plain number is a leaf");
    Ok(leaves)
}
