//! Guesses at what nodes cost to compute, in additions for each element. They never change a result.

use crate::plan::graph::node::Op;
use crate::plan::{Domain, Node};

/// The guesses for the length of a list, and for the number of its tuples.
pub(in crate::plan) const TYPICAL_COUNT: u32 = 4;
const TYPICAL_TUPLES: u32 = 16;

pub(in crate::plan) const TAKE: u32 = 4;
const BIN: u32 = 3;

/// Of its own operation.
pub(in crate::plan) fn own(node: &Node) -> u32 {
    let links = |outer: &Domain, inner: &Domain| inner.level() - outer.level();
    match node.op() {
        Op::Source(_) | Op::Const(_) | Op::Param(_) | Op::Starts | Op::Variable { .. } => 0,
        Op::Position | Op::Local | Op::Count(_) | Op::Cast | Op::Select => 1,
        Op::Unary(op) => op.cost(),
        Op::Binary(op) => op.cost(),
        Op::Bin { .. } => BIN,
        Op::Spread => 2 * links(node.operands()[0].domain(), node.domain()),
        Op::Pick { within } => 1 + 2 * links(within, node.operands()[0].domain()),
        Op::Take | Op::Unrank { .. } | Op::Offsets | Op::Concatenate => TAKE,
        Op::Reduce(_) if node.operands()[0].domain().is_filter() => 1,
        Op::Reduce(_) | Op::Scan(_) | Op::Total(_) | Op::Scatter(_) => 8,
        Op::ArgReduce(_) => 12,
        Op::ArgSort(_) => 40,
    }
}

/// With that of its operands. Work that they share counts for each, which errs towards storing what is much used.
pub(in crate::plan) fn total(node: &Node, operands: impl Iterator<Item = u32>) -> u32 {
    let items = match (node.op(), node.operands().first().map(Node::domain)) {
        (Op::Reduce(_) | Op::ArgReduce(_), Some(items)) if !items.is_filter() => {
            if items.is_tuples() {
                TYPICAL_TUPLES
            } else {
                TYPICAL_COUNT
            }
        }
        _ => 1,
    };
    operands.fold(0, u32::saturating_add).saturating_mul(items).saturating_add(own(node))
}

/// Whether it only moves or relabels its operand's elements, so that storing the operand may serve more uses.
pub(in crate::plan) fn is_transparent(node: &Node) -> bool {
    matches!(node.op(), Op::Spread | Op::Pick { .. } | Op::Cast | Op::Starts | Op::Variable { .. })
}
