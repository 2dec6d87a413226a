//! The nodes that one pass computes, and what each of them reads.

use gawky_kernels::DType;
use rustc_hash::{FxHashMap, FxHashSet};

use super::node::{Node, NodeId};

/// The lists that [tuple lanes](crate::tuples) walk at once: as many as the widest register has words.
pub const TUPLE_LANES: usize = 16;

/// In tuple lanes, reads a table: at the item in a slot, or else at the list.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub table: usize,
    pub slot: Option<u32>,
}

/// The maps that are sums of lookups, each with its terms, and the sinks that are deposits.
#[derive(Default)]
pub struct Lookups(pub FxHashMap<NodeId, Vec<Lookup>>);

impl Lookups {
    pub fn get(&self, id: &NodeId) -> Option<&[Lookup]> {
        self.0.get(id).map(Vec::as_slice)
    }
}

/// The ways to walk a domain.
#[derive(Clone, Copy)]
pub enum Walk<'a> {
    /// Every gather has an index.
    Positions,
    /// The gathers that can do so copy a list at a time.
    Lists,
    Tuples(&'a Lookups),
}

impl<'a> Walk<'a> {
    pub fn lookups(self, id: NodeId) -> Option<&'a [Lookup]> {
        if let Walk::Tuples(lookups) = self { lookups.get(&id) } else { None }
    }

    /// The operands whose tiles a node still reads.
    pub fn reads(self, nodes: &[Node], id: NodeId) -> &[NodeId] {
        match (self, self.lookups(id)) {
            (Walk::Lists, _) if nodes[id].can_walk_lists() => &[],
            (_, None) => &nodes[id].each,
            (_, Some(_)) if nodes[id].is_map() => &[],
            (_, Some(_)) => &nodes[id].each[1..],
        }
    }

    /// The members of a pass that are still needed.
    pub fn needed(self, nodes: &[Node], is_stored: &[bool], members: &[NodeId]) -> Vec<NodeId> {
        let mut needed: FxHashSet<NodeId> =
            members.iter().copied().filter(|&id| is_stored[id] || !nodes[id].is_map()).collect();
        for id in members.iter().rev() {
            if needed.contains(id) {
                needed.extend(self.reads(nodes, *id));
            }
        }
        members.iter().copied().filter(|id| needed.contains(id)).collect()
    }
}

/// The maps and sinks of one pass, in the graph's order.
#[derive(Clone)]
pub struct Members<'a> {
    pub nodes: &'a [Node],
    pub is_stored: &'a [bool],
    /// The outputs that no node reads.
    pub unread: &'a [NodeId],
    pub all: &'a [NodeId],
    pub walk: Walk<'a>,
    /// Whether code may assume the usual arguments, if it checks them. Lanes deposit as they go, so cannot start again.
    pub may_guess: bool,
    readers: FxHashMap<NodeId, usize>,
}

impl<'a> Members<'a> {
    pub fn new(
        nodes: &'a [Node],
        is_stored: &'a [bool],
        unread: &'a [NodeId],
        all: &'a [NodeId],
        walk: Walk<'a>,
    ) -> Self {
        let mut readers = FxHashMap::default();
        for &operand in all.iter().flat_map(|&id| walk.reads(nodes, id)) {
            *readers.entry(operand).or_default() += 1;
        }
        Members { nodes, is_stored, unread, all, walk, may_guess: !matches!(walk, Walk::Tuples(_)), readers }
    }

    pub fn without_guesses(&self) -> Members<'a> {
        Members { may_guess: false, ..self.clone() }
    }

    /// The nodes whose tiles a member reads.
    pub fn reads(&self, id: NodeId) -> &'a [NodeId] {
        self.walk.reads(self.nodes, id)
    }

    /// Whether a native loop could write it with non-temporal stores.
    pub fn may_stream(&self, id: NodeId) -> bool {
        self.nodes[id].dtype != DType::Bool && self.unread.contains(&id)
    }

    pub fn readers(&self, id: NodeId) -> usize {
        self.readers.get(&id).copied().unwrap_or(0)
    }
}
