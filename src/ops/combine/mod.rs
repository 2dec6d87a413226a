//! Operations that make one array of several, by broadcasting or by merging.

mod broadcast;
mod concatenate;
mod fill_none;
mod if_else;
mod mask;
mod nonzero;
mod plain;
mod transform;
mod with_field;
mod zip;

pub use broadcast::{Broadcast, broadcast};
pub(super) use concatenate::join;
pub use concatenate::{Concatenate, concatenate};
pub use if_else::{Condition, if_else};
pub use transform::transform;
pub use with_field::FieldPath;
pub use zip::{Zip, ZipField, zip, zip_no_broadcast};

use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, fail};

fn arrays_of(operands: impl IntoIterator<Item = impl Into<Operand>>) -> Vec<Array> {
    operands.into_iter().map(|operand| operand.into().array).collect()
}

/// A scalar as an array of one item. One that may be missing stays a scalar, so that it makes no list optional.
fn as_arrays(operands: &[Shaped]) -> Vec<Shaped> {
    operands.iter().map(|it| Shaped { layout: it.layout.clone(), scalar: it.scalar && it.layout.is_option() }).collect()
}

/// The last axis that a depth limit lets a broadcast reach.
fn last_axis(depth_limit: Option<usize>) -> Result<Option<usize>> {
    if depth_limit == Some(0) {
        fail!(Value, "the depth limit must be at least 1");
    }
    Ok(depth_limit.map(|limit| limit - 1))
}
