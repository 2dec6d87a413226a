//! Cheap reductions under a selection that is known to keep many of its rows.
//!
//! The lists of selected rows are gathered item by item, while stored lists are read as they lie. So once `len` has
//! shown that a selection is dense, it is quicker to reduce every list and select the results. Each list is still
//! folded in the same order.

use std::cell::Cell;

use gawky_kernels::Binary;
use rustc_hash::FxHashMap;

use super::substitute::selects_rows;
use crate::plan::compiler::cost;
use crate::plan::graph::domain::Kind;
use crate::plan::graph::node::Op;
use crate::plan::graph::rerecord::Rerecording;
use crate::plan::graph::walk::{Part, walk};
use crate::plan::{Domain, Node};

/// Gathering an item takes about this many times as long as the cheap work on it.
const MAX_ROWS_FOR_EACH_SELECTED: usize = 4;

/// Of the work on each item and list, which is now done for the dropped rows too.
const MAX_COST: u32 = 32;

/// Whether a node reduces the lists of a selection of rows.
pub(super) fn reduces_selected_lists(node: &Node) -> bool {
    matches!(node.op(), Op::Reduce(_) | Op::ArgReduce(_))
        && selects_rows(node.domain())
        && !node.operands()[0].domain().is_filter()
}

/// An equal of such a reduction, if the selection keeps enough rows and the work is cheap.
pub(super) fn selected_afterwards(reduction: &Node, selected: usize) -> Option<Node> {
    let rows = reduction.domain().above();
    if selected < rows.known_length()? / MAX_ROWS_FOR_EACH_SELECTED {
        return None;
    }
    let is_selected = |domain: &Domain| domain.level() > 0 && domain.ancestor_at(1).is_filter();
    // What is left of the cost, until something rules it out.
    let allowance = Cell::new(Some(MAX_COST));
    let needs = |part: &Part| {
        let cost = match part {
            Part::Domain(domain) if selects_rows(domain) || !is_selected(domain) => return Vec::new(),
            Part::Node(node) if !is_selected(node.domain()) => return Vec::new(),
            Part::Domain(domain) => (!domain.is_tuples() && !matches!(domain.kind(), Kind::Regular(_))).then_some(0),
            Part::Node(node) => lifted_cost(node),
        };
        allowance.set(allowance.get().zip(cost).and_then(|(left, cost)| left.checked_sub(cost)));
        if allowance.get().is_some() { part.parts() } else { Vec::new() }
    };
    let mut changed = Rerecording::default();
    walk(Part::Node(reduction.clone()), &mut FxHashMap::default(), needs, |part, _: &[()]| match part {
        _ if allowance.get().is_none() => {}
        Part::Domain(domain) if selects_rows(domain) => changed.replace_domain(domain, rows.clone()),
        Part::Domain(domain) if is_selected(domain) => {
            changed.rerecord(part);
            // Other counts may be harmless only for the rows that were kept.
            if changed.domain(domain).computed_links().any(|link| !link.is_filter()) {
                allowance.set(None);
            }
        }
        Part::Node(node) if is_selected(node.domain()) => changed.rerecord(part),
        _ => {}
    });
    allowance.get().map(|_| changed.node(reduction).spread(reduction.domain()))
}

/// `None` for what depends on more than its own row, or is better done for fewer.
fn lifted_cost(node: &Node) -> Option<u32> {
    match node.op() {
        // These mostly cancel, once the lists are the stored ones.
        Op::Spread | Op::Pick { .. } | Op::Local | Op::Const(_) | Op::Param(_) => Some(0),
        Op::Binary(Binary::Binomial) => None,
        Op::Unary(_) | Op::Binary(_) | Op::Cast | Op::Select | Op::Reduce(_) | Op::ArgReduce(_) => {
            Some(cost::own(node))
        }
        _ => None,
    }
}
