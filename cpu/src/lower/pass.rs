//! A pass: one loop over a domain, whose maps hand each other tiles through registers.

use gawky_kernels::DomainId;
use rustc_hash::FxHashMap;

use super::graph::{Node, NodeId, Sink, Work};
use super::lanes::Lookups;
use super::select::{Code, Selected, select};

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
    pub out: PlaceId,
    pub arity: usize,
    /// Those past the arity mean nothing.
    pub operands: [PlaceId; 3],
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
    /// The places that are inputs, if there is work to hide their loading behind.
    pub prefetched: Vec<PlaceId>,
    /// Run for each span.
    pub drains: Vec<Drain>,
    /// The domain's starts, if a sink reduces its lists.
    pub starts: Option<NodeId>,
    /// The columns that it makes.
    pub columns: Vec<NodeId>,
}

impl Pass {
    pub fn new(nodes: &[Node], is_stored: &[bool], domain: DomainId, members: &[NodeId], lookups: &Lookups) -> Pass {
        let selected = select(nodes, is_stored, members, lookups);
        let mut last_reader = FxHashMap::default();
        let mut is_drained = FxHashMap::default();
        for Selected { node, reads, .. } in &selected {
            for &operand in reads {
                last_reader.insert(operand, *node);
                *is_drained.entry(operand).or_insert(false) |= !nodes[*node].is_map();
            }
        }

        let mut pass = Pass {
            domain,
            tile: 0,
            places: Vec::new(),
            constants: Vec::new(),
            instructions: Vec::new(),
            prefetched: Vec::new(),
            drains: Vec::new(),
            starts: None,
            columns: members.iter().copied().filter(|&member| is_stored[member]).collect(),
        };
        let mut place_of: FxHashMap<NodeId, PlaceId> = FxHashMap::default();
        let mut free: Vec<PlaceId> = Vec::new();
        for Selected { node: id, code, reads } in selected {
            let node = &nodes[id];
            let column = |pass: &mut Pass, id: NodeId| pass.add_place(Home::Column(id), &nodes[id]);
            let operands: Vec<PlaceId> = (reads.iter())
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
            for (&operand, &place) in reads.iter().zip(&operands) {
                let is_register = matches!(pass.places[place].home, Home::Register);
                if is_register && last_reader[&operand] == id && !nodes[operand].is_uniform() && !free.contains(&place)
                {
                    free.push(place);
                }
            }

            let (arity, operands) = (operands.len(), std::array::from_fn(|k| *operands.get(k).unwrap_or(&out)));
            let list = if in_register && node.is_uniform() { &mut pass.constants } else { &mut pass.instructions };
            list.push(Instruction { node: id, code, out, arity, operands });
        }

        let registers = pass.places.iter().filter(|place| matches!(place.home, Home::Register));
        let bytes_per_position = registers.map(|place| place.size).sum::<usize>().max(1);
        pass.tile = (REGISTER_BYTES / bytes_per_position / 128 * 128).clamp(256, 1024);
        if pass.instructions.len() > 1 {
            let is_input =
                |place: &Place| matches!(place.home, Home::Column(id) if matches!(nodes[id].work, Work::Input(_)));
            pass.prefetched = (0..pass.places.len()).filter(|&place| is_input(&pass.places[place])).collect();
        }
        pass
    }

    fn add_place(&mut self, home: Home, node: &Node) -> PlaceId {
        self.places.push(Place { home, size: node.dtype.size() });
        self.places.len() - 1
    }
}
