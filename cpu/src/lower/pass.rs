//! A pass: one loop over a domain, whose maps hand each other tiles.

use gawky_kernels::DomainId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::select::{Code, Selected, select};
use crate::graph::{Map, Members, Node, NodeId, Sink, Walk, Work, with_indexes_in_range};
use crate::processor::Processor;

/// The bytes of first-level cache that a pass's tiles may fill.
const TILE_BYTES: usize = 16 << 10;

/// A place in [`Pass::locations`].
pub type LocationId = usize;

/// Where a node's elements are while a pass runs.
#[derive(Clone, Copy, Debug)]
pub enum Storage {
    /// One tile, used again for the next.
    Tile,
    /// A few vectors of a constant that nothing reads as a tile.
    Vectors,
    /// One span, for a sink to read.
    Span,
    Column(NodeId),
}

#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub storage: Storage,
    /// The bytes of an element.
    pub size: usize,
}

pub struct Instruction {
    pub node: NodeId,
    pub code: Code,
    pub outs: Vec<LocationId>,
    pub operands: Vec<LocationId>,
}

pub struct SinkCall {
    pub node: NodeId,
    pub sink: Sink,
    pub operands: Vec<LocationId>,
}

pub struct Pass {
    pub domain: DomainId,
    /// The positions in a tile.
    pub tile: usize,
    pub locations: Vec<Location>,
    /// Fill tiles that never change.
    pub constants: Vec<Instruction>,
    /// Run for each tile.
    pub instructions: Vec<Instruction>,
    /// Run for each span.
    pub sinks: Vec<SinkCall>,
    /// The domain's starts, if a sink reduces its lists.
    pub starts: Option<NodeId>,
    /// The columns that it makes.
    pub columns: Vec<NodeId>,
    /// The narrowest of the columns that its native loops can stream.
    pub streamed: Option<NodeId>,
    /// If some code guesses, the pass that takes over where it is wrong.
    pub careful: Option<Box<Pass>>,
}

impl Pass {
    pub fn new(processor: Processor, domain: DomainId, members: &Members) -> Pass {
        let Members { is_stored, unread, walk, .. } = *members;
        let mut pass = match with_indexes_in_range(members) {
            Some((nodes, all)) => {
                Pass::of_members(processor, domain, &Members::new(&nodes, is_stored, unread, &all, walk))
            }
            None => Pass::of_members(processor, domain, members),
        };
        if pass.instructions.iter().any(|instruction| instruction.code.guesses()) {
            pass.careful = Some(Box::new(Pass::of_members(processor, domain, &members.without_guesses())));
        }
        pass
    }

    fn of_members(processor: Processor, domain: DomainId, members: &Members) -> Pass {
        let Members { nodes, is_stored, .. } = *members;
        let selected = select(processor, members);
        let sink_of = |selected: &Selected| match (nodes[selected.node].work, &selected.code) {
            (Work::Sink(sink), Code::InContext) => Some(sink),
            _ => None,
        };
        let (mut last_reader, mut sunk) = (FxHashMap::default(), FxHashSet::default());
        for (number, selected) in selected.iter().enumerate() {
            last_reader.extend(selected.reads.iter().map(|&operand| (operand, number)));
            sunk.extend(selected.reads.iter().copied().filter(|_| sink_of(selected).is_some()));
        }

        let others = selected.iter().filter(|selected| !matches!(selected.code, Code::Native(_) | Code::TakeWithin(_)));
        let read_as_tiles: FxHashSet<NodeId> = others.flat_map(|selected| &selected.reads).copied().collect();
        let loops = selected.iter().filter(|selected| matches!(selected.code, Code::Native(_)));
        let streamed = loops.flat_map(|selected| &selected.outs).copied().filter(|&id| members.may_stream(id));

        let mut pass = Pass {
            domain,
            tile: 0,
            locations: Vec::new(),
            constants: Vec::new(),
            instructions: Vec::new(),
            sinks: Vec::new(),
            starts: None,
            columns: members.all.iter().copied().filter(|&member| is_stored[member]).collect(),
            streamed: streamed.min_by_key(|&id| nodes[id].dtype.size()),
            careful: None,
        };
        let mut location_of: FxHashMap<NodeId, LocationId> = FxHashMap::default();
        let mut free: Vec<LocationId> = Vec::new();
        for (number, selected) in selected.into_iter().enumerate() {
            let (sink, Selected { node: id, code, reads, outs }) = (sink_of(&selected), selected);
            let column = |pass: &mut Pass, id: NodeId| pass.add_location(Storage::Column(id), &nodes[id]);
            let operands: Vec<LocationId> = (reads.iter())
                .map(|&operand| *location_of.entry(operand).or_insert_with(|| column(&mut pass, operand)))
                .collect();
            if nodes[id].work == Work::Map(Map::Copy) && !is_stored[id] {
                location_of.insert(id, column(&mut pass, nodes[id].whole[0]));
                continue;
            }
            if let Some(sink) = sink {
                pass.starts = pass.starts.or(nodes[id].whole.first().copied());
                pass.sinks.push(SinkCall { node: id, sink, operands });
                continue;
            }

            let location = |id: NodeId| {
                let node = &nodes[id];
                let location = match free
                    .iter()
                    .rposition(|&location| pass.locations[location].size == node.dtype.size())
                {
                    _ if is_stored[id] => column(&mut pass, id),
                    _ if sunk.contains(&id) => pass.add_location(Storage::Span, node),
                    _ if node.is_uniform() && !read_as_tiles.contains(&id) => pass.add_location(Storage::Vectors, node),
                    Some(reusable) if !node.is_uniform() => free.remove(reusable),
                    _ => pass.add_location(Storage::Tile, node),
                };
                *location_of.entry(id).or_insert(location)
            };
            let outs: Vec<LocationId> = outs.into_iter().map(location).collect();
            let is_tile = |location: LocationId| matches!(pass.locations[location].storage, Storage::Tile);
            for (&operand, &location) in reads.iter().zip(&operands) {
                let is_spent = last_reader[&operand] == number && !nodes[operand].is_uniform();
                free.extend((is_tile(location) && is_spent && !free.contains(&location)).then_some(location));
            }

            let is_constant =
                nodes[id].is_uniform() && matches!(pass.locations[outs[0]].storage, Storage::Tile | Storage::Vectors);
            let list = if is_constant { &mut pass.constants } else { &mut pass.instructions };
            list.push(Instruction { node: id, code, outs, operands });
        }

        let tiles = pass.locations.iter().filter(|location| matches!(location.storage, Storage::Tile));
        let bytes_per_position = tiles.map(|location| location.size).sum::<usize>().max(1);
        // The tiles have the cache to themselves where no input streams through it.
        let reads_inputs =
            members.all.iter().flat_map(|&id| members.reads(id)).any(|&id| matches!(nodes[id].work, Work::Input(_)));
        let shares = if reads_inputs || matches!(members.walk, Walk::Tuples(_)) { 1 } else { 2 };
        pass.tile = (shares * TILE_BYTES / bytes_per_position / 128 * 128).clamp(512, shares * 1024);
        // A lone instruction that only writes hands nothing on, so nothing has to stay in the cache.
        // Nor does a lone take, which starts its prefetches anew with each tile.
        if pass.locations.len() == 1 && pass.sinks.is_empty() || pass.only_takes() {
            pass.tile *= 8;
        }
        pass
    }

    pub fn only_takes(&self) -> bool {
        matches!(self.instructions[..], [Instruction { code: Code::TakeWithin(_), .. }])
    }

    fn add_location(&mut self, storage: Storage, node: &Node) -> LocationId {
        self.locations.push(Location { storage, size: node.dtype.size() });
        self.locations.len() - 1
    }
}
