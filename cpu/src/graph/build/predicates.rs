//! Finds the predicates that need no number for each position: of a single byte, and of being first in a list.

use gawky_kernels::{Binary, DType, Domain, Scalar};

use super::Builder;
use crate::graph::node::{ByteRanges, Map, Node, NodeId, Work};

/// A function of one node of bytes: its value for each of the 256.
pub(super) struct ByteTable {
    bytes: NodeId,
    values: Vec<Scalar>,
}

impl Builder<'_> {
    /// Stages compute on bytes as words. A predicate of one byte is tabulated instead, and tests four times as many at once.
    pub(super) fn as_byte_test(&mut self, id: NodeId) -> NodeId {
        let Some(table) = self.tabulate(id) else { return id };
        let Node { domain, dtype, .. } = self.nodes[id];
        let ranges = (dtype == DType::Bool).then(|| ranges(&table.values)).flatten();
        let id = ranges.map_or(id, |ranges| self.map(domain, dtype, Map::InRanges(ranges), &[table.bytes]));
        self.byte_tables.insert(id, table);
        id
    }

    fn tabulate(&self, id: NodeId) -> Option<ByteTable> {
        let Node { dtype, work: Work::Map(map), ref each, .. } = self.nodes[id] else { return None };
        // Kernels may round floats otherwise than the definitions do.
        if dtype.is_float() {
            return None;
        }
        if let (Map::Cast, from @ (DType::U8 | DType::I8)) = (map, self.nodes[*each.first()?].dtype) {
            let values = (0..256).map(|byte| Scalar::from_bits(from, byte).cast(dtype)).collect();
            return Some(ByteTable { bytes: each[0], values });
        }
        let bytes = each.iter().find_map(|operand| self.byte_tables.get(operand))?.bytes;
        let value = |byte: usize| {
            let operand = |k: usize| match self.nodes[each[k]].work {
                Work::Map(Map::Const(constant)) => Some(constant),
                _ => self.byte_tables.get(&each[k]).filter(|it| it.bytes == bytes).map(|it| it.values[byte]),
            };
            match map {
                Map::Cast => Some(operand(0)?.cast(dtype)),
                Map::Unary(op) => Some(op.apply(operand(0)?)),
                Map::Binary(op) => Some(op.apply(operand(0)?, operand(1)?)),
                _ => None,
            }
        };
        Some(ByteTable { bytes, values: (0..256).map(value).collect::<Option<_>>()? })
    }

    pub(super) fn as_first_test(&mut self, id: NodeId) -> Option<NodeId> {
        let Node { domain, work, ref each, .. } = self.nodes[id];
        let (Work::Map(Map::Binary(Binary::Eq)), &[x, y]) = (work, &each[..]) else { return None };
        // Regular lists find their places without their starts.
        if matches!(self.stage[domain], Domain::Regular { .. }) {
            return None;
        }
        let is_test = |&(place, zero): &(NodeId, NodeId)| {
            [place, zero].map(|id| self.nodes[id].work) == [Map::Local, Map::Const(0i32.into())].map(Work::Map)
        };
        let starts = self.nodes[[(x, y), (y, x)].into_iter().find(is_test)?.0].whole[0];
        Some(self.add(domain, DType::Bool, Work::Map(Map::IsFirst), &[], &[starts]))
    }
}

/// Where a predicate holds, unless that is nowhere or in too many ranges.
fn ranges(holds: &[Scalar]) -> Option<ByteRanges> {
    let bytes = Vec::from_iter((0..=u8::MAX).filter(|&byte| holds[usize::from(byte)].bits() != 0));
    let found = Vec::from_iter(bytes.chunk_by(|&a, &b| b - a == 1).map(|run| (run[0], run[run.len() - 1])));
    let mut ranges: ByteRanges = [*found.first()?; _];
    ranges.get_mut(..found.len())?.copy_from_slice(&found);
    Some(ranges)
}
