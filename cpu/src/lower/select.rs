//! Chooses the code of each map in a pass: a native loop, or else a kernel, which may serve a pair of maps.

use gawky_kernels::{Binary, DType};
use rustc_hash::FxHashMap;

use super::graph::{Map, Node, NodeId, Work};
use super::lanes::{Lookup, Lookups};
use super::runs::{self, Pointee};
use crate::InstructionSet;
use crate::kernels::fused::{self, Side};
use crate::kernels::lanes::{self, Finish, LookupKernel};
use crate::kernels::map::MapKernel;
use crate::kernels::{cast, map};
use crate::native::Loop;
use crate::processor::Processor;

/// More would not keep their pointers in registers.
const MOST_BUNDLED: usize = 4;

pub enum Code {
    /// For the maps that need nothing but their operands' tiles.
    Plain(MapKernel),
    /// Also computes this operand.
    Fused(MapKernel, NodeId),
    Lookup(LookupKernel, Vec<Lookup>, Finish),
    /// In lanes: adds its operand to a table of sums, where a second table says that the lane's list has begun.
    Deposit([Lookup; 2]),
    Native {
        code: Loop,
        pointees: Vec<Pointee>,
        members: Vec<NodeId>,
    },
    /// Gathers of words, or slots, that have one operand.
    Bundle(Vec<NodeId>),
    /// The node says what to do.
    InContext,
}

pub struct Selected {
    pub node: NodeId,
    pub code: Code,
    pub reads: Vec<NodeId>,
    /// The maps whose elements it writes.
    pub outs: Vec<NodeId>,
}

/// The maps and sinks of one pass, in the graph's order.
pub struct Members<'a> {
    pub processor: Processor,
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
        processor: Processor,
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
        Members { processor, nodes, is_stored, unread, all, lookups, readers }
    }

    /// The nodes whose tiles a member reads.
    pub fn reads(&self, id: NodeId) -> &'a [NodeId] {
        self.lookups.reads(self.nodes, id)
    }

    /// Whether a native loop could write it around the caches.
    pub fn may_stream(&self, id: NodeId) -> bool {
        self.nodes[id].dtype != DType::Bool && self.unread.contains(&id)
    }

    pub fn readers(&self, id: NodeId) -> usize {
        self.readers.get(&id).copied().unwrap_or(0)
    }

    /// What needs an instruction or a drain, in order.
    pub fn select(&self) -> Vec<Selected> {
        if !self.processor.simd.has(InstructionSet::Avx2) {
            return kernels(self, self.all);
        }
        let select = |(group, width): (Vec<NodeId>, Option<usize>)| {
            let native = width.and_then(|width| runs::compile(self, &group, width));
            native.map_or_else(|| kernels(self, &group), |native| vec![native])
        };
        runs::groups(self).into_iter().flat_map(select).collect()
    }
}

fn kernels(members: &Members, group: &[NodeId]) -> Vec<Selected> {
    let Members { nodes, is_stored, lookups, .. } = *members;
    let (mut selected, mut joined) = (Vec::new(), Vec::new());
    for &id in group.iter().rev() {
        if let Some(place) = joined.iter().position(|&inner| inner == id) {
            joined.swap_remove(place);
            continue;
        }
        let node = &nodes[id];
        let is_private = |inner: NodeId, readers: usize| {
            members.readers(inner) == readers && !is_stored[inner] && group.binary_search(&inner).is_ok()
        };
        let can_join = |inner: NodeId| is_private(inner, 1) && lookups.get(&inner).is_none();
        let (mut code, mut reads) = match lookups.get(&id) {
            Some(&[sums, present]) if !node.is_map() => (Code::Deposit([sums, present]), members.reads(id).to_vec()),
            Some(terms) => (lookup(node, terms, Finish::Keep), Vec::new()),
            None => fuse(nodes, node, can_join).unwrap_or_else(|| (alone(nodes, node), node.each.clone())),
        };
        if let Code::Fused(_, inner) = code {
            joined.push(inner);
        }
        // A spread finds the lists by itself, if nothing else reads their parents.
        if let (Work::Map(Map::Spread), &[parents]) = (node.work, &reads[..])
            && nodes[parents].work == Work::Map(Map::Parent)
            && can_join(parents)
        {
            joined.push(parents);
            reads.clear();
        }
        // Places are a short step from parents that are computed anyway.
        let is_its_parents =
            |other: &NodeId| (nodes[*other].work, &nodes[*other].whole) == (Work::Map(Map::Parent), &node.whole);
        if node.work == Work::Map(Map::Local) {
            reads.extend(
                group.iter().copied().filter(|&other| other < id && !is_private(other, 1)).find(is_its_parents),
            );
        }
        // Users see places as int64.
        if let (Work::Map(Map::Cast), DType::I64, &[places]) = (node.work, node.dtype, &reads[..])
            && nodes[places].work == Work::Map(Map::Local)
            && can_join(places)
        {
            joined.push(places);
            (code, reads) = (Code::InContext, Vec::new());
        }
        // The square of a sum of lookups is taken before the sum is stored.
        let finish = match (node.work, &code) {
            (Work::Map(Map::Binary(Binary::Mul)), Code::Plain(_)) if reads[0] == reads[1] => Some(Finish::Square),
            (Work::Map(Map::Binary(Binary::Add)), Code::Fused(..)) if reads.len() == 2 => Some(Finish::AddSquare),
            (Work::Map(Map::Binary(Binary::Sub)), &Code::Fused(_, inner))
                if reads.len() == 2 && inner == node.each[1] =>
            {
                Some(Finish::SubtractSquare)
            }
            _ => None,
        };
        if let Some(finish) = finish.filter(|_| node.dtype.is_float() && is_private(reads[0], 2))
            && let Some(terms) = lookups.get(&reads[0]).filter(|terms| terms.len() > 1)
        {
            joined.push(reads[0]);
            (code, reads) =
                (lookup(node, terms, finish), reads[if finish == Finish::Square { 2 } else { 1 }..].to_vec());
        }
        selected.push(Selected { node: id, code, reads, outs: Vec::from_iter(node.is_map().then_some(id)) });
    }
    bundled(nodes, selected.into_iter().rev())
}

/// Joins the gathers of words that share an index, and the slots of the same tuples, which then share their loads.
fn bundled(nodes: &[Node], selected: impl Iterator<Item = Selected>) -> Vec<Selected> {
    let (mut bundles, mut open) = (Vec::<Selected>::new(), FxHashMap::default());
    for next in selected {
        let Node { work, dtype, ref each, .. } = nodes[next.node];
        let is_slot = match (work, &next.code) {
            (Work::Map(Map::Slot { .. }), Code::InContext) => Some(true),
            (Work::Map(Map::Gather | Map::Member { .. }), Code::InContext) => {
                (dtype.size() == 4 && nodes[each[0]].dtype.size() == 4).then_some(false)
            }
            _ => None,
        };
        let place = is_slot.map(|is_slot| open.entry((is_slot, each[0])).or_insert(bundles.len()));
        match place {
            Some(&mut place) if bundles.get(place).is_some_and(|bundle| bundle.outs.len() < MOST_BUNDLED) => {
                let bundle = &mut bundles[place];
                bundle.outs.push(next.node);
                bundle.code = Code::Bundle(bundle.outs.clone());
            }
            _ => {
                place.into_iter().for_each(|place| *place = bundles.len());
                bundles.push(next);
            }
        }
    }
    bundles
}

fn lookup(node: &Node, terms: &[Lookup], finish: Finish) -> Code {
    Code::Lookup(lanes::lookup(node.dtype, terms.len(), finish), terms.to_vec(), finish)
}

fn fuse(nodes: &[Node], node: &Node, can_join: impl Fn(NodeId) -> bool) -> Option<(Code, Vec<NodeId>)> {
    node.each.iter().zip([Side::Left, Side::Right]).rev().find_map(|(&inner, side)| {
        let (Work::Map(Map::Binary(op)), true) = (nodes[inner].work, can_join(inner)) else { return None };
        let mut reads = nodes[inner].each.clone();
        let kernel = match node.work {
            Work::Map(Map::Unary(outer)) => fused::unary_of_binary(outer, op, node.dtype),
            Work::Map(Map::Binary(outer)) => {
                let is_square = op == Binary::Mul && reads[0] == reads[1];
                reads.truncate(if is_square { 1 } else { 2 });
                reads.push(node.each[usize::from(side == Side::Left)]);
                fused::binary_of_binary(outer, side, (!is_square).then_some(op), node.dtype)
            }
            _ => None,
        };
        Some((Code::Fused(kernel?, inner), reads))
    })
}

fn alone(nodes: &[Node], node: &Node) -> Code {
    let operand = || nodes[node.each[0]].dtype;
    Code::Plain(match node.work {
        Work::Map(Map::Unary(op)) => map::unary(op, operand()),
        Work::Map(Map::Binary(op)) => map::binary(op, operand()),
        Work::Map(Map::Cast) => cast::cast(operand(), node.dtype),
        Work::Map(Map::Select) => map::select(node.dtype),
        _ => return Code::InContext,
    })
}
