//! The ways in which one pass can run.

use gawky_kernels::DomainId;

use super::pass::Pass;
use crate::graph::{Members, Node, NodeId, Walk};
use crate::primitives::expand::MIN_MEAN_FOR_VECTORS;
use crate::processor::Processor;
use crate::tuples::TuplePlan;

/// Words are gathered by permuting vectors, which only lists of this mean length beat.
const MIN_MEAN_FOR_WORDS: usize = 10;

/// One pass, in each of the [ways](Walk) that it can run. A piece chooses by the lengths of its lists.
pub struct Passes {
    pub by_positions: Pass,
    pub by_lists: Option<ListPass>,
    pub tuples: Option<TuplePass>,
}

pub struct ListPass {
    pub pass: Pass,
    /// It pays from this mean length on.
    pub min_mean: usize,
}

/// A pass in [tuple lanes](crate::tuples).
pub struct TuplePass {
    pub pass: Pass,
    pub plan: TuplePlan,
}

impl Passes {
    pub fn new(
        processor: Processor,
        domain: DomainId,
        nodes: &[Node],
        is_stored: &[bool],
        unread: &[NodeId],
        members: &[NodeId],
    ) -> Passes {
        let pass = |members: &[NodeId], walk: Walk| {
            Pass::new(processor, domain, &Members::new(nodes, is_stored, unread, members, walk))
        };
        let min_mean = |id: &NodeId| match nodes[*id].dtype.size() {
            4 if processor.simd.has_shuffles() => MIN_MEAN_FOR_WORDS,
            _ => MIN_MEAN_FOR_VECTORS,
        };
        let by_lists = members.iter().filter(|&&id| nodes[id].can_walk_lists()).map(min_mean).min();
        Passes {
            by_positions: pass(members, Walk::Positions),
            by_lists: by_lists.map(|min_mean| ListPass {
                pass: pass(&Walk::Lists.needed(nodes, is_stored, members), Walk::Lists),
                min_mean,
            }),
            tuples: TuplePlan::new(nodes, is_stored, members)
                .map(|plan| TuplePass { pass: pass(&plan.members, Walk::Tuples(&plan.lookups)), plan }),
        }
    }
}
