//! Translates the values of a stage into nodes.

use gawky_kernels::{Binary, DType, Domain, DomainId, Failure, Fold, Op, Result, Value, ValueId};

use super::Builder;
use crate::graph::node::{Map, Node, NodeId, Sink, Whole, Work};

impl Builder<'_> {
    pub(super) fn value(&mut self, value: &Value) -> Result<NodeId> {
        let Value { domain, dtype, op } = *value;
        let mut operands: Vec<NodeId> = op.operands().map(|operand| self.node(operand)).collect();
        let map = match op {
            Op::Param(param) => Map::Param(param),
            Op::Const(constant) => Map::Const(constant),
            Op::Position => Map::Position,
            Op::Unary(op, _) => Map::Unary(op),
            Op::Binary(op, _, y) => match (op, self.stage[y].op) {
                (Binary::Binomial, Op::Const(n)) => {
                    operands.pop();
                    Map::Ways(n.as_int() as u32)
                }
                _ => Map::Binary(op),
            },
            Op::Cast(_) if let Some(byte) = self.byte_of_word(operands[0]) => return Ok(byte),
            Op::Cast(x) if self.stage[x].op == Op::Position && dtype == DType::I32 => {
                operands.clear();
                Map::NarrowPosition
            }
            Op::Cast(_) => Map::Cast,
            Op::Select { .. } => Map::Select,
            Op::Unrank { n, slot, .. } => Map::Unrank { n, slot },
            Op::Bin { bins, .. } => Map::Bin(bins),
            Op::Take { from, index } if let Op::Const(place) = self.stage[index].op => {
                operands.clear();
                Map::Element(from, place.as_int() as usize)
            }
            Op::Take { from, index } if self.is_run(index) => return Ok(self.take_run(dtype, from, index)),
            Op::Take { from, .. } if let Some(shift) = self.shift_of_positions(operands[0]) => {
                operands = vec![shift];
                Map::TakeShifted(from)
            }
            Op::Take { from, .. } => Map::Take(from),
            Op::Input(input) => return Ok(self.add(domain, dtype, Work::Input(input), &[], &[])),
            Op::Local => return Ok(self.local(domain)),
            Op::Count(child) => return Ok(self.count(child)),
            Op::Slot(slot) => return self.slot(domain, slot),
            Op::Spread(from) => return Ok(self.spread(operands[0], self.stage[from].domain, domain)),
            Op::Pick { from, within, local } => return Ok(self.pick(from, within, local)),
            Op::Reduce { fold, value } => return Ok(self.reduce(fold, self.stage[value].domain, operands[0])),
            Op::ArgReduce { extreme, value, .. } => {
                operands[0] = self.as_number(value);
                return Ok(self.per_list(self.stage[value].domain, dtype, Sink::ArgReduce(extreme), &operands));
            }
            Op::Scan { fold, value } => {
                let number = self.as_number(value);
                let scan = self.in_lists(domain, self.nodes[number].dtype, Whole::Scan(fold), number);
                return Ok(if dtype == DType::Bool { self.map(domain, dtype, Map::Cast, &[scan]) } else { scan });
            }
            Op::ArgSort { first, key } => {
                let key = self.as_number(key);
                return Ok(self.in_lists(domain, dtype, Whole::ArgSort(first), key));
            }
        };
        let node = self.map(domain, dtype, map, &operands);
        Ok(self.as_first_test(node).unwrap_or_else(|| self.as_byte_test(node)))
    }

    /// Booleans are ordered as the numbers 0 and 1.
    pub(super) fn as_number(&mut self, value: ValueId) -> NodeId {
        let (Value { domain, dtype, .. }, node) = (self.stage[value], self.node(value));
        if dtype == DType::Bool { self.map(domain, DType::U32, Map::Cast, &[node]) } else { node }
    }

    pub(super) fn node(&self, value: ValueId) -> NodeId {
        self.values[value.index()]
    }

    pub(super) fn add(
        &mut self,
        domain: DomainId,
        dtype: DType,
        work: Work,
        each: &[NodeId],
        whole: &[NodeId],
    ) -> NodeId {
        let needed = match work {
            Work::Whole(Whole::Starts | Whole::Survivors) => self.stage[domain].parent(),
            _ => Some(domain),
        };
        let after = needed.and_then(|domain| self.opener(domain));
        let node = Node { domain, dtype, work, each: each.to_vec(), whole: whole.to_vec(), after };
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }

    pub(super) fn opener(&mut self, domain: DomainId) -> Option<NodeId> {
        if let Some(opener) = self.openers[domain.index()] {
            return opener;
        }
        let opener = match self.stage[domain] {
            _ if self.stage.is_addressable(domain) => None,
            Domain::Filter { .. } => Some(self.parent(domain)),
            _ => Some(self.starts(domain)),
        };
        *self.openers[domain.index()].insert(opener)
    }

    pub(super) fn starts(&mut self, domain: DomainId) -> NodeId {
        let counts = match self.stage[domain] {
            Domain::Choose { parent, items, n } => {
                Some(self.map(parent, DType::I32, Map::Ways(n), &[self.node(items)]))
            }
            other => other.operand().map(|operand| self.node(operand)),
        };
        self.add(domain, DType::I32, Work::Whole(Whole::Starts), &[], counts.as_slice())
    }

    pub(super) fn parent(&mut self, domain: DomainId) -> NodeId {
        let (work, operand) = match self.stage[domain] {
            Domain::Filter { mask, .. } => (Work::Whole(Whole::Survivors), self.node(mask)),
            _ => (Work::Map(Map::Parent), self.starts(domain)),
        };
        self.add(domain, DType::I32, work, &[], &[operand])
    }

    pub(super) fn local(&mut self, domain: DomainId) -> NodeId {
        match self.stage[domain] {
            Domain::Rows => self.map(domain, DType::I32, Map::NarrowPosition, &[]),
            Domain::Filter { .. } => self.map(domain, DType::I32, Map::Const(0i32.into()), &[]),
            _ => {
                // Parents come first, so that places can be found from them in a pass that has both.
                let (_, starts) = (self.parent(domain), self.starts(domain));
                self.add(domain, DType::I32, Work::Map(Map::Local), &[], &[starts])
            }
        }
    }

    pub(super) fn slot(&mut self, domain: DomainId, slot: u32) -> Result<NodeId> {
        match self.stage[domain] {
            Domain::Choose { items, n, .. } if slot < n => {
                let (parent, whole) = (self.parent(domain), [self.starts(domain), self.node(items)]);
                Ok(self.add(domain, DType::I32, Work::Map(Map::Slot { n, slot }), &[parent], &whole))
            }
            _ => Err(Failure::Invalid(format!("{domain} has no slot {slot}"))),
        }
    }

    pub(super) fn reduce(&mut self, fold: Fold, domain: DomainId, node: NodeId) -> NodeId {
        let parent = self.stage[domain].parent().unwrap_or(domain);
        let Node { dtype, work, ref each, .. } = self.nodes[node];
        let is_indicator = work == Work::Map(Map::Cast) && self.nodes[each[0]].dtype == DType::Bool;
        let is_widened = work == Work::Map(Map::Cast) && (self.nodes[each[0]].dtype, dtype) == (DType::I32, DType::I64);
        match fold {
            Fold::Sum if is_indicator => {
                let count = self.per_list(domain, DType::I32, Sink::Reduce(Fold::Sum), &[each[0]]);
                if dtype == DType::I32 { count } else { self.map(parent, dtype, Map::Cast, &[count]) }
            }
            Fold::Min | Fold::Max if dtype == DType::Bool => {
                let count = self.per_list(domain, DType::I32, Sink::Reduce(Fold::Sum), &[node]);
                if fold == Fold::Max {
                    return self.map(parent, dtype, Map::Cast, &[count]);
                }
                let all = self.count(domain);
                self.map(parent, dtype, Map::Binary(Binary::Eq), &[count, all])
            }
            // Counts and places are int64 only to the user, and their extremes need half the lanes.
            Fold::Min | Fold::Max if is_widened => {
                let narrow = self.per_list(domain, DType::I32, Sink::Reduce(fold), &[each[0]]);
                let (count, identity) = (self.count(domain), Map::Const(fold.identity(dtype)));
                let operands = [
                    self.map(parent, DType::Bool, Map::Cast, &[count]),
                    self.map(parent, dtype, Map::Cast, &[narrow]),
                    self.map(parent, dtype, identity, &[]),
                ];
                self.map(parent, dtype, Map::Select, &operands)
            }
            _ => self.per_list(domain, dtype, Sink::Reduce(fold), &[node]),
        }
    }

    pub(super) fn count(&mut self, child: DomainId) -> NodeId {
        let (parent, starts) = (self.stage[child].parent().unwrap_or(child), self.starts(child));
        self.add(parent, DType::I32, Work::Map(Map::Count), &[], &[starts])
    }

    pub(super) fn map(&mut self, domain: DomainId, dtype: DType, map: Map, operands: &[NodeId]) -> NodeId {
        self.add(domain, dtype, Work::Map(map), operands, &[])
    }

    pub(super) fn per_list(&mut self, domain: DomainId, dtype: DType, sink: Sink, operands: &[NodeId]) -> NodeId {
        let starts = self.starts(domain);
        self.add(domain, dtype, Work::Sink(sink), operands, &[starts])
    }

    pub(super) fn in_lists(&mut self, domain: DomainId, dtype: DType, whole: Whole, operand: NodeId) -> NodeId {
        let starts = self.starts(domain);
        self.add(domain, dtype, Work::Whole(whole), &[], &[starts, operand])
    }
}
