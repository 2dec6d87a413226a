//! The nodes that one pass computes, and what each of them reads.

use gawky_kernels::DType;
use rustc_hash::FxHashMap;

use super::node::{Node, NodeId};

/// In [tuple lanes](crate::tuples), reads a table: at the item in a slot, or else at the list.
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

    /// The operands whose tiles a node still reads.
    pub fn reads<'a>(&self, nodes: &'a [Node], id: NodeId) -> &'a [NodeId] {
        match self.get(&id) {
            None => &nodes[id].each,
            Some(_) if nodes[id].is_map() => &[],
            Some(_) => &nodes[id].each[1..],
        }
    }
}

/// The maps and sinks of one pass, in the graph's order.
pub struct Members<'a> {
    pub nodes: &'a [Node],
    pub is_stored: &'a [bool],
    /// The outputs that no node reads.
    pub unread: &'a [NodeId],
    pub all: &'a [NodeId],
    pub lookups: &'a Lookups,
    readers: FxHashMap<NodeId, usize>,
}

impl<'a> Members<'a> {
    pub fn new(
        nodes: &'a [Node],
        is_stored: &'a [bool],
        unread: &'a [NodeId],
        all: &'a [NodeId],
        lookups: &'a Lookups,
    ) -> Self {
        let mut readers = FxHashMap::default();
        for &operand in all.iter().flat_map(|&id| lookups.reads(nodes, id)) {
            *readers.entry(operand).or_default() += 1;
        }
        Members { nodes, is_stored, unread, all, lookups, readers }
    }

    /// The nodes whose tiles a member reads.
    pub fn reads(&self, id: NodeId) -> &'a [NodeId] {
        self.lookups.reads(self.nodes, id)
    }

    /// Whether a native loop could write it with non-temporal stores.
    pub fn may_stream(&self, id: NodeId) -> bool {
        self.nodes[id].dtype != DType::Bool && self.unread.contains(&id)
    }

    pub fn readers(&self, id: NodeId) -> usize {
        self.readers.get(&id).copied().unwrap_or(0)
    }
}
