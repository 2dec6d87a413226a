//! A pass: one loop over a domain, whose maps hand each other tiles through registers.

use gawky_kernels::DomainId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Node, NodeId, Sink, Work};
use super::select::{Code, Members, Selected};

/// The bytes of first-level cache that a pass's registers may fill.
const REGISTER_BYTES: usize = 16 << 10;

/// A place in [`Pass::places`].
pub type PlaceId = usize;

/// Where a node's elements are while a pass runs.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    /// One tile, used again for the next.
    Register,
    /// One span, for a sink to read.
    Span,
    Column(NodeId),
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub home: Home,
    /// The bytes of an element.
    pub size: usize,
}

pub struct Instruction {
    pub node: NodeId,
    pub code: Code,
    pub outs: Vec<PlaceId>,
    pub operands: Vec<PlaceId>,
}

pub struct Drain {
    pub node: NodeId,
    pub sink: Sink,
    pub operands: Vec<PlaceId>,
}

pub struct Pass {
    pub domain: DomainId,
    /// The positions in a tile.
    pub tile: usize,
    pub places: Vec<Place>,
    /// Fill registers that never change.
    pub constants: Vec<Instruction>,
    /// Run for each tile.
    pub instructions: Vec<Instruction>,
    /// Run for each span.
    pub drains: Vec<Drain>,
    /// The domain's starts, if a sink reduces its lists.
    pub starts: Option<NodeId>,
    /// The columns that it makes.
    pub columns: Vec<NodeId>,
    /// The narrowest of the columns that its native loops can stream.
    pub streamed: Option<NodeId>,
}

impl Pass {
    pub fn new(domain: DomainId, members: &Members) -> Pass {
        let Members { nodes, is_stored, .. } = *members;
        let selected = members.select();
        let sink_of = |selected: &Selected| match (nodes[selected.node].work, &selected.code) {
            (Work::Sink(sink), Code::InContext) => Some(sink),
            _ => None,
        };
        let (mut last_reader, mut drained) = (FxHashMap::default(), FxHashSet::default());
        for (number, selected) in selected.iter().enumerate() {
            last_reader.extend(selected.reads.iter().map(|&operand| (operand, number)));
            drained.extend(selected.reads.iter().copied().filter(|_| sink_of(selected).is_some()));
        }

        let loops = selected.iter().filter(|selected| matches!(selected.code, Code::Native { .. }));
        let streamed = loops.flat_map(|selected| &selected.outs).copied().filter(|&id| members.may_stream(id));

        let mut pass = Pass {
            domain,
            tile: 0,
            places: Vec::new(),
            constants: Vec::new(),
            instructions: Vec::new(),
            drains: Vec::new(),
            starts: None,
            columns: members.all.iter().copied().filter(|&member| is_stored[member]).collect(),
            streamed: streamed.min_by_key(|&id| nodes[id].dtype.size()),
        };
        let mut place_of: FxHashMap<NodeId, PlaceId> = FxHashMap::default();
        let mut free: Vec<PlaceId> = Vec::new();
        for (number, selected) in selected.into_iter().enumerate() {
            let (sink, Selected { node: id, code, reads, outs }) = (sink_of(&selected), selected);
            let column = |pass: &mut Pass, id: NodeId| pass.add_place(Home::Column(id), &nodes[id]);
            let operands: Vec<PlaceId> = (reads.iter())
                .map(|&operand| *place_of.entry(operand).or_insert_with(|| column(&mut pass, operand)))
                .collect();
            if let Some(sink) = sink {
                pass.starts = pass.starts.or(nodes[id].whole.first().copied());
                pass.drains.push(Drain { node: id, sink, operands });
                continue;
            }

            let place = |id: NodeId| {
                let node = &nodes[id];
                let place = match free.iter().rposition(|&place| pass.places[place].size == node.dtype.size()) {
                    _ if is_stored[id] => column(&mut pass, id),
                    _ if drained.contains(&id) => pass.add_place(Home::Span, node),
                    Some(reusable) if !node.is_uniform() => free.remove(reusable),
                    _ => pass.add_place(Home::Register, node),
                };
                *place_of.entry(id).or_insert(place)
            };
            let outs: Vec<PlaceId> = outs.into_iter().map(place).collect();
            let is_register = |place: PlaceId| matches!(pass.places[place].home, Home::Register);
            for (&operand, &place) in reads.iter().zip(&operands) {
                let is_spent = last_reader[&operand] == number && !nodes[operand].is_uniform();
                free.extend((is_register(place) && is_spent && !free.contains(&place)).then_some(place));
            }

            let is_constant = nodes[id].is_uniform() && is_register(outs[0]);
            let list = if is_constant { &mut pass.constants } else { &mut pass.instructions };
            list.push(Instruction { node: id, code, outs, operands });
        }

        let registers = pass.places.iter().filter(|place| matches!(place.home, Home::Register));
        let bytes_per_position = registers.map(|place| place.size).sum::<usize>().max(1);
        pass.tile = (REGISTER_BYTES / bytes_per_position / 128 * 128).clamp(256, 1024);
        // A lone instruction that only writes hands nothing on, so nothing has to stay in the cache.
        if pass.places.len() == 1 && pass.drains.is_empty() {
            pass.tile *= 16;
        }
        pass
    }

    fn add_place(&mut self, home: Home, node: &Node) -> PlaceId {
        self.places.push(Place { home, size: node.dtype.size() });
        self.places.len() - 1
    }
}
