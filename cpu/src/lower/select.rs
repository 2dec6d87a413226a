//! Chooses the kernel of each map in a pass, and joins pairs of maps that have one between them.

use gawky_kernels::Binary;
use rustc_hash::FxHashMap;

use super::graph::{Map, Node, NodeId, Work};
use super::lanes::{Lookup, Lookups};
use crate::kernels::fused::{self, Side};
use crate::kernels::lanes::{self, Finish, LookupKernel};
use crate::kernels::map::MapKernel;
use crate::kernels::{cast, map};

pub enum Code {
    /// For the maps that need nothing but their operands' tiles.
    Plain(MapKernel),
    /// Also computes this operand.
    Fused(MapKernel, NodeId),
    Lookup(LookupKernel, Vec<Lookup>, Finish),
    /// The node says what to do.
    InContext,
}

pub struct Selected {
    pub node: NodeId,
    pub code: Code,
    pub reads: Vec<NodeId>,
}

/// The members that need an instruction or a drain, in order.
pub fn select(nodes: &[Node], is_stored: &[bool], members: &[NodeId], lookups: &Lookups) -> Vec<Selected> {
    let mut readers: FxHashMap<NodeId, usize> = FxHashMap::default();
    for &operand in members.iter().filter(|id| !lookups.contains_key(id)).flat_map(|&id| &nodes[id].each) {
        *readers.entry(operand).or_default() += 1;
    }
    let (mut selected, mut joined) = (Vec::new(), Vec::new());
    for &id in members.iter().rev() {
        if let Some(place) = joined.iter().position(|&inner| inner == id) {
            joined.swap_remove(place);
            continue;
        }
        let node = &nodes[id];
        let can_join = |inner: NodeId| readers[&inner] == 1 && !is_stored[inner] && !lookups.contains_key(&inner);
        let (mut code, mut reads) = match lookups.get(&id) {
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
        if let Some(finish) = finish.filter(|_| node.dtype.is_float() && readers[&reads[0]] == 2)
            && let Some(terms) = lookups.get(&reads[0]).filter(|terms| terms.len() > 1)
        {
            joined.push(reads[0]);
            (code, reads) =
                (lookup(node, terms, finish), reads[if finish == Finish::Square { 2 } else { 1 }..].to_vec());
        }
        selected.push(Selected { node: id, code, reads });
    }
    selected.reverse();
    selected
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
