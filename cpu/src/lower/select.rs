//! Chooses the code of each map in a pass: a native loop, or else a kernel.

use gawky_kernels::{DType, InputId};
use rustc_hash::FxHashMap;

use crate::graph::{Lookup, Map, Members, Node, NodeId, Work};
use crate::jit::{self, NativeLoop, Pointee};
use crate::primitives::map::{self, MapKernel};
use crate::processor::Processor;
use crate::tuples::tables::{self, LookupKernel};

/// More would not keep their pointers in registers.
const MAX_BUNDLED: usize = 4;

pub enum Code {
    /// For the maps that need nothing but their operands' tiles.
    Plain(MapKernel),
    Lookup(LookupKernel, Vec<Lookup>),
    /// In lanes: adds its operand to a table of sums, where a second table says that the lane's list has begun.
    Deposit([Lookup; 2]),
    Native(NativeLoop),
    /// See [`Map::TakeWithin`]. The program's own node is the plain take.
    TakeWithin(InputId),
    /// Gathers of words, spreads of words, or slots, that have one operand; or runs of words that have none.
    Bundle(Vec<NodeId>),
    /// The node says what to do.
    InContext,
}

impl Code {
    /// Whether its results are right only if it says so when it has run.
    pub fn guesses(&self) -> bool {
        match self {
            Code::Native(native) => native.pointees.last() == Some(&Pointee::Guard),
            code => matches!(code, Code::TakeWithin(_)),
        }
    }
}

pub struct Selected {
    pub node: NodeId,
    pub code: Code,
    pub reads: Vec<NodeId>,
    /// The maps whose elements it writes.
    pub outs: Vec<NodeId>,
}

/// What needs an instruction or a call of a sink, in order.
pub fn select(processor: Processor, members: &Members) -> Vec<Selected> {
    if !jit::is_available(processor.simd) {
        return kernels(members, members.all);
    }
    let select = |(group, width): (Vec<NodeId>, Option<usize>)| match width {
        Some(width) => loops(processor, members, &group, width),
        None => kernels(members, &group),
    };
    jit::groups(members).into_iter().flat_map(select).collect()
}

/// One native loop, or several if its pointers or spilled values would not fit its workspace.
fn loops(processor: Processor, members: &Members, group: &[NodeId], width: usize) -> Vec<Selected> {
    /// No such limit stops a loop of so few maps, so the system has refused it.
    const FEW: usize = 8;
    match jit::compile(processor, members, group, width) {
        Some(native) => {
            let (reads, outs) = (native.reads.clone(), native.outs.clone());
            vec![Selected { node: group[0], code: Code::Native(native), reads, outs }]
        }
        None if group.len() <= FEW => kernels(members, group),
        None => group.chunks(group.len().div_ceil(2)).flat_map(|half| loops(processor, members, half, width)).collect(),
    }
}

fn kernels(members: &Members, group: &[NodeId]) -> Vec<Selected> {
    let Members { nodes, is_stored, walk, .. } = *members;
    let (mut selected, mut joined) = (Vec::new(), Vec::new());
    for &id in group.iter().rev() {
        if let Some(place) = joined.iter().position(|&inner| inner == id) {
            joined.swap_remove(place);
            continue;
        }
        let node = &nodes[id];
        let is_private =
            |inner: NodeId| members.readers(inner) == 1 && !is_stored[inner] && group.binary_search(&inner).is_ok();
        let can_join = |inner: NodeId| is_private(inner) && walk.lookups(inner).is_none();
        let (mut code, mut reads) = match walk.lookups(id) {
            Some(&[sums, present]) if !node.is_map() => (Code::Deposit([sums, present]), members.reads(id).to_vec()),
            Some(terms) => (Code::Lookup(tables::lookup(node.dtype, terms.len()), terms.to_vec()), Vec::new()),
            None => (alone(nodes, node), members.reads(id).to_vec()),
        };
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
            reads.extend(group.iter().copied().filter(|&other| other < id && !is_private(other)).find(is_its_parents));
        }
        // Users see places as int64.
        if let (Work::Map(Map::Cast), DType::I64, &[places]) = (node.work, node.dtype, &reads[..])
            && nodes[places].work == Work::Map(Map::Local)
            && can_join(places)
        {
            joined.push(places);
            (code, reads) = (Code::InContext, Vec::new());
        }
        selected.push(Selected { node: id, code, reads, outs: Vec::from_iter(node.is_map().then_some(id)) });
    }
    bundled(nodes, selected.into_iter().rev())
}

#[derive(PartialEq, Eq, Hash)]
enum Bundled {
    Slots,
    Gathers,
    Spreads,
    Runs,
}

/// Joins the gathers of words that share an index or distances, and the slots of the same tuples, which then share their loads.
fn bundled(nodes: &[Node], selected: impl Iterator<Item = Selected>) -> Vec<Selected> {
    let (mut bundles, mut open) = (Vec::<Selected>::new(), FxHashMap::default());
    for next in selected {
        let Node { work, dtype, ref whole, .. } = nodes[next.node];
        let kind = match (work, &next.code, &next.reads[..]) {
            (Work::Map(Map::Slot { .. }), Code::InContext, &[parents]) => Some((Bundled::Slots, parents)),
            (Work::Map(Map::Run), Code::InContext, []) if dtype.size() == 4 => Some((Bundled::Runs, whole[2])),
            (Work::Map(map), Code::InContext, &[index]) if dtype.size() == 4 && nodes[index].dtype.size() == 4 => {
                match map {
                    Map::Gather | Map::Run | Map::Member { .. } => Some((Bundled::Gathers, index)),
                    Map::Spread => Some((Bundled::Spreads, index)),
                    _ => None,
                }
            }
            _ => None,
        };
        let place = kind.map(|kind| open.entry(kind).or_insert(bundles.len()));
        match place {
            Some(&mut place) if bundles.get(place).is_some_and(|bundle| bundle.outs.len() < MAX_BUNDLED) => {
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

fn alone(nodes: &[Node], node: &Node) -> Code {
    let operand = || nodes[node.each[0]].dtype;
    Code::Plain(match node.work {
        Work::Map(Map::Unary(op)) => map::unary(op, operand()),
        Work::Map(Map::Binary(op)) => map::binary(op, operand()),
        Work::Map(Map::Cast) => map::cast(operand(), node.dtype),
        Work::Map(Map::Select) => map::select(node.dtype),
        Work::Map(Map::TakeWithin(from)) => return Code::TakeWithin(from),
        _ => return Code::InContext,
    })
}
