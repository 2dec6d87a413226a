//! Records a plan again for a few of its rows, so that a slice of a lazy result computes only what it shows.
//!
//! Everything row-local is simply done for the selected rows. What is stored, or depends on all the rows, is taken
//! from where it is, by the position that each new element had among the old.

use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::node::Op;
use super::rerecord::Rerecording;
use super::walk::{Part, walk};
use super::{Domain, Node};
use crate::types::Storage;

/// Selected rows are gathered one element at a time, so this pays only for so small a share of them.
const MIN_ROWS_FOR_EACH_SELECTED: usize = 8;

pub(crate) struct RowSelection {
    index: Node,
    changed: Rerecording,
    visited: FxHashMap<Part, ()>,
}

impl RowSelection {
    /// The rows at some int32 or int64 positions, if they are few enough.
    pub fn new(rows: &Domain, index: &Node) -> Option<RowSelection> {
        let Kind::Rows(length) = *rows.kind() else { return None };
        (index.domain().known_length()?.max(1) <= length / MIN_ROWS_FOR_EACH_SELECTED).then(|| {
            let mut changed = Rerecording::default();
            changed.replace_domain(rows, index.domain().clone());
            let visited = FxHashMap::from_iter([(Part::Domain(rows.clone()), ())]);
            RowSelection { index: index.cast(Storage::I64), changed, visited }
        })
    }

    /// The elements of a node under the selected rows.
    pub fn node(&mut self, old: &Node) -> Node {
        self.visit(Part::Node(old.clone()));
        self.changed.node(old)
    }

    pub fn domain(&mut self, old: &Domain) -> Domain {
        self.visit(Part::Domain(old.clone()));
        self.changed.domain(old)
    }

    fn visit(&mut self, start: Part) {
        let RowSelection { index, changed, visited } = self;
        walk(start, visited, row_local_parts, |part, _| match part {
            Part::Node(old) if is_global(old) => {
                changed.replace_node(old, |changed| old.take(&old_positions(changed, index, old.domain())));
            }
            Part::Node(old) if let (Op::Take, [from, at]) = (old.op(), old.operands()) => {
                changed.replace_node(old, |changed| from.take(&changed.node(at)));
            }
            Part::Domain(old) if let (Kind::Stored { .. }, Some(parent)) = (old.kind(), old.parent()) => {
                let counts = old.counts().take(&old_positions(changed, index, parent));
                // An index out of range is for a check to report, and meanwhile must not make a count negative.
                changed.replace_domain(old, Domain::expand(&counts.max_int(0)));
            }
            _ => changed.rerecord(part),
        });
    }
}

/// Whether its elements cannot be computed from the selected rows alone. A variable stays whole for its derivative.
fn is_global(node: &Node) -> bool {
    node.op().is_whole() || matches!(node.op(), Op::Position | Op::Variable { .. })
}

fn row_local_parts(part: &Part) -> Vec<Part> {
    match part {
        Part::Node(node) if is_global(node) => vec![Part::Domain(node.domain().clone())],
        Part::Node(node) if let (Op::Take, [_, at]) = (node.op(), node.operands()) => vec![Part::Node(at.clone())],
        Part::Domain(domain) if let (Kind::Stored { .. }, Some(parent)) = (domain.kind(), domain.parent()) => {
            vec![Part::Domain(parent.clone())]
        }
        _ => part.parts(),
    }
}

/// For each position under the selected rows, its int64 position in the old domain.
fn old_positions(changed: &Rerecording, index: &Node, old: &Domain) -> Node {
    let Some(parent) = old.parent() else { return index.clone() };
    let (starts, lists) =
        (old.counts().sum_before().take(&old_positions(changed, index, parent)), changed.lists_of(old));
    starts.spread(lists.inner()).add(&lists.local().cast(Storage::I64))
}
