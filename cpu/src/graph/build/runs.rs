//! Finds the gathers whose index is each position's place plus something that is the same for its whole list.

use gawky_kernels::{Binary, DType, Domain, DomainId, InputId, Op, Scalar, Value, ValueId};

use super::Builder;
use crate::graph::node::{Map, NodeId, Work};

/// An index is looked into so deep.
const MAX_DEPTH: usize = 6;

impl Builder<'_> {
    pub(super) fn is_run(&self, index: ValueId) -> bool {
        let domain = self.stage[self.stage[index].domain];
        let has_lists = domain.parent().is_some() && !matches!(domain, Domain::Filter { .. });
        has_lists && self.slope(index, MAX_DEPTH) == Some(1)
    }

    /// How much an index grows from one position of a list to the next, if that is constant.
    fn slope(&self, index: ValueId, depth: usize) -> Option<i32> {
        let of = |operand| self.slope(operand, depth.checked_sub(1)?);
        match self.stage[index].op {
            Op::Local => Some(1),
            Op::Spread(_) | Op::Const(_) | Op::Param(_) => Some(0),
            Op::Binary(Binary::Add, x, y) => Some(of(x)? + of(y)?),
            Op::Binary(Binary::Sub, x, y) => Some(of(x)? - of(y)?),
            // Anything but a place might wrap before it is widened.
            Op::Cast(x) => of(x)
                .filter(|&slope| slope == 0 || self.stage[x].op == Op::Local && self.stage[index].dtype == DType::I64),
            _ => None,
        }
    }

    /// For each list, what an index with a slope is at its first place. `None` for 0.
    fn at_first_place(&mut self, index: ValueId, lists: DomainId) -> Option<NodeId> {
        let Value { dtype, op, .. } = self.stage[index];
        match op {
            Op::Local => None,
            Op::Spread(from) => Some(self.spread(self.node(from), self.stage[from].domain, lists)),
            Op::Cast(x) => self.at_first_place(x, lists).map(|x| self.map(lists, dtype, Map::Cast, &[x])),
            Op::Binary(op, x, y) => match (self.at_first_place(x, lists), self.at_first_place(y, lists)) {
                (x, None) => x,
                (None, y) if op == Binary::Add => y,
                (x, Some(y)) => {
                    let x = x.unwrap_or_else(|| self.zero(lists, dtype));
                    Some(self.map(lists, dtype, Map::Binary(op), &[x, y]))
                }
            },
            _ => Some(self.add(lists, dtype, self.nodes[self.node(index)].work, &[], &[])),
        }
    }

    /// What an index adds to the positions of its domain, if that is the same everywhere.
    pub(super) fn shift_of_positions(&mut self, index: NodeId) -> Option<NodeId> {
        let is_position = |id: NodeId| self.nodes[id].work == Work::Map(Map::Position);
        match (self.nodes[index].work, &self.nodes[index].each[..]) {
            (Work::Map(Map::Position), _) => Some(self.zero(self.nodes[index].domain, DType::I64)),
            (Work::Map(Map::Binary(Binary::Add)), &[x, y]) => [(x, y), (y, x)]
                .into_iter()
                .find_map(|(x, y)| (is_position(x) && self.nodes[y].is_uniform()).then_some(y)),
            _ => None,
        }
    }

    fn zero(&mut self, domain: DomainId, dtype: DType) -> NodeId {
        self.map(domain, dtype, Map::Const(Scalar::zero(dtype)), &[])
    }

    /// A pick whose places are a run. For each list, `first` is where those count from in the column.
    pub(super) fn pick_run(&mut self, column: NodeId, first: NodeId, lists: DomainId, local: ValueId) -> NodeId {
        let (domain, dtype) = (self.stage[local].domain, self.nodes[column].dtype);
        let (starts, place) = (self.starts(domain), self.at_first_place(local, lists));
        // The reverse of a gather needs the index of the positions that it gathered.
        if let Some(Work::Map(Map::Const(by))) = place.map(|place| self.nodes[place].work)
            && first == starts
            && self.nodes[column].work != Work::Map(Map::Position)
        {
            return self.add(domain, dtype, Work::Map(Map::Shift(by.as_int() as i32)), &[], &[column]);
        }
        let distance = match place {
            Some(place) if first == starts => place,
            _ => {
                let first =
                    place.map_or(first, |place| self.map(lists, DType::I32, Map::Binary(Binary::Add), &[first, place]));
                self.map(lists, DType::I32, Map::Binary(Binary::Sub), &[first, starts])
            }
        };
        let terms = [self.spread(distance, lists, domain), self.map(domain, DType::I32, Map::Place, &[])];
        let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
        self.add(domain, dtype, Work::Map(Map::Run), &[index], &[column, starts, distance])
    }

    pub(super) fn take_run(&mut self, dtype: DType, from: InputId, index: ValueId) -> NodeId {
        let domain = self.stage[index].domain;
        let lists = self.stage[domain].parent().unwrap_or(domain);
        let firsts = match self.at_first_place(index, lists) {
            Some(firsts) if self.nodes[firsts].dtype == DType::I64 => firsts,
            Some(firsts) => self.map(lists, DType::I64, Map::Cast, &[firsts]),
            None => self.zero(lists, DType::I64),
        };
        let whole = [self.starts(domain), firsts];
        self.add(domain, dtype, Work::Map(Map::TakeRun(from)), &[self.node(index)], &whole)
    }
}
