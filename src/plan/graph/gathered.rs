//! The sources that a node only selects from.

use rustc_hash::FxHashSet;

use super::node::Op;
use super::{Node, Source};

impl Node {
    /// The [comparisons](Source::comparison) that are yet to be made for the columns that it gathers from.
    pub fn pending_comparisons(&self) -> Vec<(String, Source)> {
        let (mut found, mut pending, mut joins) = (Vec::new(), vec![self], FxHashSet::default());
        while let Some(node) = pending.pop() {
            match node.op() {
                Op::Source(source) => found.extend(source.comparison()),
                Op::Spread | Op::Pick { .. } | Op::Take | Op::Cast => pending.push(&node.operands()[0]),
                Op::Concatenate if joins.insert(node) => pending.extend(node.operands()),
                _ => {}
            }
        }
        found
    }
}
