//! Nodes that move elements between domains. Where an index is out of range, the element is unspecified.

use gawky_kernels::Binary;

use super::domain::Kind;
use super::node::Op;
use super::{Domain, Node};
use crate::types::Storage;

/// The most nodes that a gather looks through, to avoid storing what is cheap to compute from stored buffers.
const MAX_FORMULA_NODES: usize = 24;

/// How deep a filter's mask is searched for what it makes true.
const MAX_CONJUNCTION_DEPTH: u32 = 3;

impl Node {
    /// Gives each position of a descendant domain its ancestor's element.
    pub fn spread(&self, to: &Domain) -> Node {
        debug_assert!(self.domain().contains(to), "spreading to a domain that is not a descendant");
        if self.domain() == to {
            return self.clone();
        }
        let below = to.ancestor_at(self.domain().level() + 1);
        let mask = if let Kind::Filter(mask) = below.kind() { Some(mask) } else { None };
        self.uniform_on(to).unwrap_or_else(|| match (self.op(), self.operands()) {
            _ if mask.is_some_and(|mask| mask.implies(self, MAX_CONJUNCTION_DEPTH)) => Node::constant(to, true),
            (Op::Spread, [inner]) => inner.spread(to),
            // What was computed for the survivors, and brought back up, returns to them.
            (Op::Pick { within }, [inner, _])
                if mask.is_some() && (within, inner.domain()) == (self.domain(), below) =>
            {
                inner.spread(to)
            }
            // Moving the narrow values is cheaper, and keeps in sight that they are narrow.
            (Op::Cast, [inner]) if is_widened(self, inner) => inner.spread(to).cast(self.storage()),
            _ => Node::new(to, self.storage(), Op::Spread, &[self]),
        })
    }

    /// Gives the one element of a node on [`Domain::unit`] to every position of any domain.
    pub fn everywhere(&self, to: &Domain) -> Node {
        if self.domain().contains(to) { self.spread(to) } else { self.take(&Node::constant(to, 0)) }
    }

    /// For each position of `local` (int32), the element at that place among those under the position's ancestor in
    /// `within`. It is row-local, so it fuses.
    pub fn pick(&self, within: &Domain, local: &Node) -> Node {
        let to = local.domain();
        debug_assert!(within.contains(self.domain()) && within.contains(to) && local.storage() == Storage::I32);
        if self.domain() == within {
            return self.spread(to);
        }
        if is_identity(self.domain(), within, local) {
            return self.clone();
        }
        self.uniform_on(to).unwrap_or_else(|| match (self.op(), self.operands()) {
            (Op::Spread, [inner]) if inner.domain().contains(within) => inner.spread(to),
            (Op::Local, _) if self.domain().parent() == Some(within) => local.clone(),
            (Op::Cast, [inner]) if is_widened(self, inner) => inner.pick(within, local).cast(self.storage()),
            _ => Node::new(to, self.storage(), Op::Pick { within: within.clone() }, &[self, local]),
        })
    }

    /// For each int32 or int64 index, the element at that position of the whole node, which an earlier stage stores.
    pub fn take(&self, index: &Node) -> Node {
        debug_assert!(matches!(index.storage(), Storage::I32 | Storage::I64));
        if *index == self.domain().position() {
            return self.clone();
        }
        if !self.is_cheap_to_take() || self.op().is_whole() {
            return Node::new(index.domain(), self.storage(), Op::Take, &[self, index]);
        }
        let taken = || self.operands().iter().map(|operand| operand.take(index)).collect::<Vec<_>>();
        match self.op() {
            Op::Position => index.cast(Storage::I64),
            Op::Starts => taken().remove(0),
            Op::Take => self.operands()[0].take(&self.operands()[1].take(index)),
            Op::Count(child) => {
                let [start, stop] = [index.clone(), index.add(&index.like(1))].map(|at| child.offsets().take(&at));
                stop.sub(&start).cast(Storage::I32)
            }
            op => Node::new(index.domain(), self.storage(), op.clone(), &taken().iter().collect::<Vec<_>>()),
        }
    }

    /// Whether [`Node::take`] computes only the elements that it gives.
    pub fn is_cheap_to_take(&self) -> bool {
        self.is_formula(&mut { MAX_FORMULA_NODES })
    }

    fn implies(&self, other: &Node, depth: u32) -> bool {
        let is_and = depth > 0 && matches!(self.op(), Op::Binary(Binary::And));
        self == other || is_and && self.operands().iter().any(|term| term.implies(other, depth - 1))
    }

    /// Whether any one element is a few steps from whole buffers and its own position.
    fn is_formula(&self, budget: &mut usize) -> bool {
        let Some(rest) = budget.checked_sub(1) else { return false };
        *budget = rest;
        match self.op() {
            Op::Const(_) | Op::Param(_) | Op::Position => true,
            Op::Count(child) => matches!(child.kind(), Kind::Stored { .. }),
            Op::Take => self.operands()[1].is_formula(budget),
            Op::Unary(op) if op.is_costly() => false,
            Op::Binary(op) if op.is_costly() && self.storage().is_float() => false,
            Op::Unary(_) | Op::Binary(_) | Op::Cast | Op::Select | Op::Starts => {
                self.operands().iter().all(|operand| operand.is_formula(budget))
            }
            op => op.is_whole(),
        }
    }
}

fn is_widened(wide: &Node, narrow: &Node) -> bool {
    (narrow.storage(), wide.storage()) == (Storage::I32, Storage::I64)
}

/// Whether picking by `local` leaves every element of `from` where it is.
pub(in crate::plan) fn is_identity(from: &Domain, within: &Domain, local: &Node) -> bool {
    local.domain() == from && (from == within || from.parent() == Some(within) && *local == from.local())
}
