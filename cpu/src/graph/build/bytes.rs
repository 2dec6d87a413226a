//! Gathers bytes a word at a time, so that the neighbouring letters of a string cost one load between them.

use gawky_kernels::{Binary, DType, Scalar};

use super::Builder;
use crate::graph::{Map, Node, NodeId, Work};

impl Builder<'_> {
    /// Gathered bytes as uint32, or `None` for any other node.
    pub(super) fn byte_of_word(&mut self, bytes: NodeId) -> Option<NodeId> {
        let Node { domain, dtype, work, each, whole, .. } = self.nodes[bytes].clone();
        let input = match (dtype, work) {
            (DType::U8, Work::Map(Map::Gather)) => None,
            (DType::U8, Work::Map(Map::Take(input))) => Some(input),
            _ => return None,
        };
        let (base, offset) = self.split_offset(each[0]);
        let byte = offset.rem_euclid(4);
        let index = self.with_constant(Binary::Add, base, offset - byte);
        let word = self.add(domain, DType::U32, Work::Map(Map::Word(input)), &[index], &whole);
        let shifted = self.with_constant(Binary::Shr, word, 8 * byte);
        Some(self.with_constant(Binary::And, shifted, 0xff))
    }

    /// A constant of 0 changes nothing.
    fn with_constant(&mut self, op: Binary, x: NodeId, y: i128) -> NodeId {
        if y == 0 {
            return x;
        }
        let Node { domain, dtype, .. } = self.nodes[x];
        let constant = self.map(domain, dtype, Map::Const(Scalar::int(dtype, y)), &[]);
        self.map(domain, dtype, Map::Binary(op), &[x, constant])
    }

    /// An index as a node and a constant that is added to it.
    fn split_offset(&mut self, index: NodeId) -> (NodeId, i128) {
        let addends = |id: NodeId| match (self.nodes[id].work, &self.nodes[id].each[..]) {
            (Work::Map(Map::Binary(Binary::Add)), &[x, y]) => Some((x, y)),
            _ => None,
        };
        let plus_constant = |id: NodeId| match addends(id).map(|(x, y)| (x, self.nodes[y].work)) {
            Some((x, Work::Map(Map::Const(offset)))) => Some((x, offset.as_int())),
            _ => None,
        };
        let Some((first, (place, offset))) = addends(index).and_then(|(x, y)| Some((x, plus_constant(y)?))) else {
            return plus_constant(index).unwrap_or((index, 0));
        };
        let Node { domain, dtype, .. } = self.nodes[index];
        (self.map(domain, dtype, Map::Binary(Binary::Add), &[first, place]), offset)
    }
}
