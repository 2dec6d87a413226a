//! Nodes that depend on a whole domain. Each ends a stage, and later stages read it from memory.

use gawky_kernels::Fold;

use super::domain::Kind;
use super::node::Op;
use super::{Domain, Node};
use crate::types::Storage;

impl Node {
    /// Folds every element of a compute type into one, on [`Domain::unit`].
    pub fn total(&self, fold: Fold) -> Node {
        debug_assert!(fold.dtypes().contains(&self.storage()), "{fold:?} of {}", self.storage());
        Node::new(&Domain::unit(), self.storage(), Op::Total(fold), &[self])
    }

    /// For int32 counts, the int64 sum of all those before each one.
    pub fn sum_before(&self) -> Node {
        match self.known() {
            Some(count) => self.domain().position().mul(&Node::scalar(self.domain(), count.cast(Storage::I64))),
            None => {
                let offsets = self.offsets();
                Node::new(self.domain(), offsets.storage(), Op::Starts, &[&offsets]).cast(Storage::I64)
            }
        }
    }

    /// For int32 counts, offsets from 0. The buffer is one longer than the domain, so it is only for export.
    pub fn offsets(&self) -> Node {
        debug_assert_eq!(self.storage(), Storage::I32);
        match self.op() {
            Op::Count(child) if matches!(child.kind(), Kind::Stored { .. }) => child.offsets(),
            _ => Node::new(self.domain(), Storage::I64, Op::Offsets, &[self]),
        }
    }

    /// As [`Node::offsets`], on any domain. Stored lists that are joined end to end only have theirs shifted.
    pub fn exported_offsets(&self) -> Node {
        let shifted = || {
            let (mut lists, mut items, mut parts) = (0usize, 0i64, Vec::new());
            for counts in self.operands() {
                let Op::Count(child) = counts.op() else { return None };
                let (starts, length) = (counts.sum_before(), child.known_length()?);
                parts.push(if items == 0 { starts } else { starts.add(&Node::scalar(counts.domain(), items)) });
                (lists, items) = (lists + counts.domain().known_length()?, items + length as i64);
            }
            parts.push(Node::scalar(&Domain::unit(), items));
            Some(Node::concatenate(&Domain::rows(lists + 1), &parts))
        };
        matches!(self.op(), Op::Concatenate).then(shifted).flatten().unwrap_or_else(|| self.offsets())
    }

    /// Adds each weight (int64, float32 or float64; by default an int64 1) at the position of `onto` that this int32
    /// or int64 index names. An index out of range adds nothing.
    pub fn scatter(&self, weights: Option<&Node>, onto: &Domain) -> Node {
        let operands: Vec<&Node> = std::iter::once(self).chain(weights).collect();
        Node::new(onto, weights.map_or(Storage::I64, Node::storage), Op::Scatter(Fold::Sum), &operands)
    }

    /// For each position of `onto`, the greatest of the uint32 weights whose index names it, or 0.
    pub fn scatter_max(&self, weights: &Node, onto: &Domain) -> Node {
        Node::new(onto, Storage::U32, Op::Scatter(Fold::Max), &[self, weights])
    }

    /// Joins nodes of one storage type end to end, on a domain that is exactly as long as all of them.
    pub fn concatenate(onto: &Domain, parts: &[Node]) -> Node {
        debug_assert!(parts.iter().all(|part| part.storage() == parts[0].storage()));
        Node::new(onto, parts[0].storage(), Op::Concatenate, &parts.iter().collect::<Vec<_>>())
    }
}

impl Domain {
    /// The offsets of its lists in its parent.
    pub(in crate::plan) fn offsets(&self) -> Node {
        match self.kind() {
            Kind::Stored { offsets, .. } => offsets.clone(),
            _ => self.counts().offsets(),
        }
    }
}
