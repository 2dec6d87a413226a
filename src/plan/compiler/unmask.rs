//! Records a plan again without the masks that turn out, once they are read, to hide nothing.
//!
//! Each domain keeps its positions, so each node keeps its elements. But a filter that keeps everything becomes its
//! parent, which removes the work that it caused.

use gawky_kernels::Scalar;
use rustc_hash::FxHashMap;

use crate::plan::Node;
use crate::plan::graph::node::Op;
use crate::plan::graph::rerecord::Rerecording;
use crate::plan::graph::walk::{Part, walk};

/// Nodes with the same elements as these.
pub(in crate::plan) fn unmasked(nodes: &[Node]) -> Vec<Node> {
    let (mut has_changed, mut changed) = (FxHashMap::default(), Rerecording::default());
    for node in nodes {
        walk(Part::Node(node.clone()), &mut has_changed, Part::parts, |part, parts: &[bool]| {
            match part {
                Part::Node(mask) if is_full_mask(mask) => changed.replace_node(mask, |changed| {
                    Node::constant(&changed.domain(mask.domain()), Scalar::int(mask.storage(), 1))
                }),
                _ if parts.contains(&true) => changed.rerecord(part),
                _ => return false,
            }
            true
        });
    }
    nodes.iter().map(|node| if let Op::Source(_) = node.op() { node.clone() } else { changed.node(node) }).collect()
}

fn is_full_mask(node: &Node) -> bool {
    matches!(node.op(), Op::Source(source) if source.is_full_mask())
}
