//! The one index that a chain of gathers amounts to.
//!
//! Each field of a selection goes through the same filters, sorts and picks. Once the positions that the chain ends at
//! are kept, any field, even one that no evaluation has met, is a single `take`.

use crate::plan::Node;
use crate::plan::graph::node::Op;
use crate::types::Storage;

/// A gather's elements are `origin.take(index)`.
#[derive(Clone)]
pub(super) struct Composed {
    pub origin: Node,
    pub index: Node,
}

/// For gathers from an addressable domain through computed ones. The index is the same chain, of the origin's positions.
pub(super) fn composed(gather: &Node) -> Option<Composed> {
    let mut chain = Vec::new();
    let mut origin = gather;
    while is_gather(origin) && (chain.is_empty() || !origin.domain().is_addressable()) {
        chain.push(origin);
        origin = &origin.operands()[0];
    }
    let is_computed = |link: &&Node| !link.domain().is_addressable();
    let is_index = |node: &Node| matches!(node.op(), Op::Position);
    if !origin.domain().is_addressable()
        || !chain.iter().any(is_computed)
        || chain.iter().any(|link| link.domain().is_tuples())
        || is_index(origin)
        || origin.operands().iter().any(is_index)
    {
        return None;
    }
    let is_short = origin.domain().known_length().is_some_and(|length| i32::try_from(length).is_ok());
    let positions = origin.domain().position().cast(if is_short { Storage::I32 } else { Storage::I64 });
    let index = chain.iter().rev().try_fold(positions, |index, link| {
        let operands: Vec<&Node> = std::iter::once(&index).chain(&link.operands()[1..]).collect();
        index.known().is_none().then(|| Node::new(link.domain(), index.storage(), link.op().clone(), &operands))
    })?;
    Some(Composed { origin: origin.clone(), index })
}

impl Composed {
    /// The index, and those of the chain's shorter beginnings.
    pub fn indexes(&self) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(&self.index), |index| index.operands().first()).take_while(|index| is_gather(index))
    }
}

fn is_gather(node: &Node) -> bool {
    matches!(node.op(), Op::Spread | Op::Pick { .. })
}
