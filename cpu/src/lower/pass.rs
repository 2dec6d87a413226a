//! A pass: one loop over a domain, whose maps hand each other tiles through registers.

use gawky_kernels::DomainId;
use rustc_hash::FxHashMap;

use super::graph::{Map, Node, NodeId, Sink, Work};
use crate::kernels::map::MapKernel;
use crate::kernels::{cast, map};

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
    /// For the maps that need nothing but their operands' tiles.
    pub kernel: Option<MapKernel>,
    pub out: PlaceId,
    /// Unused operands repeat the first.
    pub operands: Option<[PlaceId; 3]>,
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
}

impl Pass {
    pub fn new(nodes: &[Node], is_stored: &[bool], domain: DomainId, members: &[NodeId]) -> Pass {
        let mut last_reader = FxHashMap::default();
        let mut is_drained = FxHashMap::default();
        for &member in members {
            for &operand in &nodes[member].each {
                last_reader.insert(operand, member);
                *is_drained.entry(operand).or_insert(false) |= !nodes[member].is_map();
            }
        }

        let mut pass = Pass {
            domain,
            tile: 0,
            places: Vec::new(),
            constants: Vec::new(),
            instructions: Vec::new(),
            drains: Vec::new(),
            starts: None,
            columns: members.iter().copied().filter(|&member| is_stored[member]).collect(),
        };
        let mut place_of: FxHashMap<NodeId, PlaceId> = FxHashMap::default();
        let mut free: Vec<PlaceId> = Vec::new();
        for &id in members {
            let node = &nodes[id];
            let column = |pass: &mut Pass, id: NodeId| pass.add_place(Home::Column(id), &nodes[id]);
            let operands: Vec<PlaceId> = (node.each.iter())
                .map(|&operand| *place_of.entry(operand).or_insert_with(|| column(&mut pass, operand)))
                .collect();
            if let Work::Sink(sink) = node.work {
                pass.starts = pass.starts.or(node.whole.first().copied());
                pass.drains.push(Drain { node: id, sink, operands });
                continue;
            }

            let in_register = !is_stored[id] && !is_drained[&id];
            let reusable = free.iter().rposition(|&place| pass.places[place].size == node.dtype.size());
            let out = match reusable {
                _ if is_stored[id] => column(&mut pass, id),
                _ if !in_register => pass.add_place(Home::Span, node),
                Some(reusable) if !node.is_uniform() => free.remove(reusable),
                _ => pass.add_place(Home::Register, node),
            };
            place_of.insert(id, out);
            for (&operand, &place) in node.each.iter().zip(&operands) {
                let is_register = matches!(pass.places[place].home, Home::Register);
                if is_register && last_reader[&operand] == id && !nodes[operand].is_uniform() && !free.contains(&place)
                {
                    free.push(place);
                }
            }

            let operands = operands.first().map(|&first| std::array::from_fn(|k| *operands.get(k).unwrap_or(&first)));
            let list = if in_register && node.is_uniform() { &mut pass.constants } else { &mut pass.instructions };
            list.push(Instruction { node: id, kernel: kernel(nodes, node), out, operands });
        }

        let registers = pass.places.iter().filter(|place| matches!(place.home, Home::Register));
        let bytes_per_position = registers.map(|place| place.size).sum::<usize>().max(1);
        pass.tile = (REGISTER_BYTES / bytes_per_position / 128 * 128).clamp(256, 2048);
        pass
    }

    fn add_place(&mut self, home: Home, node: &Node) -> PlaceId {
        self.places.push(Place { home, size: node.dtype.size() });
        self.places.len() - 1
    }
}

fn kernel(nodes: &[Node], node: &Node) -> Option<MapKernel> {
    let operand = nodes[*node.each.first()?].dtype;
    match node.work {
        Work::Map(Map::Unary(op)) => Some(map::unary(op, operand)),
        Work::Map(Map::Binary(op)) => Some(map::binary(op, operand)),
        Work::Map(Map::Cast) => Some(cast::cast(operand, node.dtype)),
        Work::Map(Map::Select) => Some(map::select(node.dtype)),
        _ => None,
    }
}
