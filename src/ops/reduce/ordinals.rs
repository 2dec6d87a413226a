//! Numbers as unsigned integers of the same width, of which the greatest is the one that `Min` or `Max` looks for.

use crate::plan::{Fold, Node, Scalar, Unary};
use crate::types::Storage;

/// NaN is 0.
pub(super) fn ordinal(fold: Fold, numbers: &Node) -> Node {
    let (storage, numbers) = (numbers.storage(), reversed_for_min(fold, numbers));
    if storage.is_float() {
        return numbers.unary(Unary::Ordinal);
    }
    numbers.sub(&lowest(&numbers)).cast(if storage.size() == 4 { Storage::U32 } else { Storage::U64 })
}

pub(super) fn from_ordinal(fold: Fold, ordinals: &Node, storage: Storage) -> Node {
    if storage.is_float() {
        return reversed_for_min(fold, &ordinals.unary(Unary::FromOrdinal));
    }
    let distances = ordinals.cast(storage);
    reversed_for_min(fold, &distances.add(&lowest(&distances)))
}

/// It is its own inverse. Negating the least integer would wrap.
fn reversed_for_min(fold: Fold, numbers: &Node) -> Node {
    match fold {
        Fold::Min if numbers.storage().is_float() => numbers.unary(Unary::Neg),
        Fold::Min => numbers.like(-1).sub(numbers),
        _ => numbers.clone(),
    }
}

fn lowest(like: &Node) -> Node {
    Node::constant(like.domain(), Scalar::lowest(like.storage()))
}
