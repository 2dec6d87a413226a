//! Translates a stage into a graph.

use gawky_kernels::{Binary, DType, Domain, DomainId, Failure, Fold, Op, Output, Result, Stage, Value, ValueId};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Map, Node, NodeId, Sink, Whole, Work};
use super::schedule::generates;

impl Graph {
    pub fn new(stage: &Stage) -> Result<Graph> {
        let mut builder = Builder {
            stage,
            nodes: Vec::new(),
            known: FxHashMap::default(),
            values: Vec::new(),
            openers: vec![None; stage.domains.len()],
        };
        for value in &stage.values {
            let node = builder.value(value)?;
            builder.values.push(node);
        }
        let operands: Vec<_> = stage.outputs.iter().map(|output| builder.output_operands(output)).collect();
        let sinks = stage.outputs.iter().zip(operands);
        let outputs = sinks.map(|(output, (domain, operands))| builder.output(output, domain, &operands)).collect();
        Ok(Graph { nodes: builder.nodes, outputs, openers: builder.openers.into_iter().map(Option::flatten).collect() })
    }
}

struct Builder<'a> {
    stage: &'a Stage,
    nodes: Vec<Node>,
    known: FxHashMap<Node, NodeId>,
    values: Vec<NodeId>,
    openers: Vec<Option<Option<NodeId>>>,
}

impl Builder<'_> {
    fn value(&mut self, value: &Value) -> Result<NodeId> {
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
            Op::Cast(_) => Map::Cast,
            Op::Select { .. } => Map::Select,
            Op::Unrank { n, slot, .. } => Map::Unrank { n, slot },
            Op::Bin { bins, .. } => Map::Bin(bins),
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
        Ok(self.map(domain, dtype, map, &operands))
    }

    /// The node that an output is made of, or the operands of its sink.
    fn output_operands(&mut self, output: &Output) -> (DomainId, Vec<NodeId>) {
        let operands: Vec<NodeId> = output.operands().map(|operand| self.node(operand)).collect();
        let domain = self.nodes[operands[0]].home(self.stage);
        match (*output, self.stage[domain]) {
            // Tuples are reduced fastest list by list. A product could overflow in one list and not in all.
            (Output::Total { fold, .. }, Domain::Choose { parent, .. }) if fold != Fold::Product => {
                (parent, vec![self.reduce(fold, domain, operands[0])])
            }
            (Output::Scatter { weight: None, .. }, _) => (domain, self.unmasked(domain, operands[0])),
            _ => (domain, operands),
        }
    }

    /// An index, and then a mask if the index is negative wherever that is false.
    fn unmasked(&mut self, domain: DomainId, mut index: NodeId) -> Vec<NodeId> {
        let mut mask = None;
        while let (Work::Map(Map::Select), &[condition, then, otherwise]) =
            (self.nodes[index].work, &self.nodes[index].each[..])
            && matches!(self.nodes[otherwise].work, Work::Map(Map::Const(nowhere)) if nowhere.as_int() < 0)
        {
            let both = |mask| self.map(domain, DType::Bool, Map::Binary(Binary::And), &[mask, condition]);
            (index, mask) = (then, Some(mask.map_or(condition, both)));
        }
        [index].into_iter().chain(mask).collect()
    }

    fn output(&mut self, output: &Output, domain: DomainId, operands: &[NodeId]) -> NodeId {
        let sink = match *output {
            Output::Values(_) | Output::Offsets(_) => return operands[0],
            Output::Total { fold, .. } => Sink::Total(fold),
            Output::Scatter { length, weight: None, .. }
                if let &[index, ref mask @ ..] = operands
                    && let (Work::Map(Map::Bin(bins)), &[value]) =
                        (self.nodes[index].work, &self.nodes[index].each[..])
                    && self.nodes[value].dtype == DType::F32 =>
            {
                let operands = [&[value], mask].concat();
                return self.add(domain, DType::I64, Work::Sink(Sink::Histogram(bins, length)), &operands, &[]);
            }
            Output::Scatter { length, .. } => match self.collect(domain, operands) {
                Some(collect) => return collect,
                None => Sink::Scatter(length),
            },
        };
        self.add(domain, self.stage.output_dtype(output), Work::Sink(sink), operands, &[])
    }

    /// A scatter to gathered positions stays inside the piece, and so makes a column.
    fn collect(&mut self, domain: DomainId, operands: &[NodeId]) -> Option<NodeId> {
        let &[index, weight] = operands else { return None };
        let (Node { work, each, whole, .. }, dtype) = (self.nodes[index].clone(), self.nodes[weight].dtype);
        let (slot, lists) = match work {
            Work::Map(Map::Gather) => (None, vec![]),
            Work::Map(Map::Member { slot }) => (Some(slot), vec![self.starts(domain), whole[1]]),
            _ => return None,
        };
        let Node { domain: onto, work, .. } = self.nodes[whole[0]];
        (work == Work::Map(Map::Position) && dtype != DType::Bool)
            .then(|| self.add(domain, dtype, Work::Sink(Sink::Collect { onto, slot }), &[each[0], weight], &lists))
    }

    /// Booleans are ordered as the numbers 0 and 1.
    fn as_number(&mut self, value: ValueId) -> NodeId {
        let (Value { domain, dtype, .. }, node) = (self.stage[value], self.node(value));
        if dtype == DType::Bool { self.map(domain, DType::U32, Map::Cast, &[node]) } else { node }
    }

    fn pick(&mut self, from: ValueId, within: DomainId, local: ValueId) -> NodeId {
        let (domain, dtype, column) = (self.stage[local].domain, self.stage[from].dtype, self.node(from));
        let first = self.first_under(within, self.stage[from].domain);
        if let Domain::Expand { parent, counts } = self.stage[domain]
            && (parent, self.stage[local].op) == (within, Op::Local)
            && self.nodes[first].work == Work::Whole(Whole::Before)
            && self.nodes[first].whole == [self.node(counts)]
        {
            return self.copy(domain, column);
        }
        // The place of a survivor in its list needs no place for the others.
        if let (Op::Spread(places), Domain::Filter { parent: all, .. }) =
            (self.stage[from].op, self.stage[self.stage[from].domain])
            && (self.stage[places].op, self.stage[places].domain) == (Op::Local, all)
            && self.stage[all].parent() == Some(within)
        {
            let (survivors, starts) = (self.parent(self.stage[from].domain), self.starts(all));
            let terms = [self.spread(first, within, domain), self.node(local)];
            let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
            let ends = [
                self.add(domain, dtype, Work::Map(Map::Gather), &[index], &[survivors]),
                self.spread(starts, within, domain),
            ];
            return self.map(domain, dtype, Map::Binary(Binary::Sub), &ends);
        }
        // Where lists multiply their parents, it is cheaper to reach the parent first.
        let step = match self.stage[domain] {
            Domain::Expand { parent, .. } | Domain::Choose { parent, .. } if domain != within => parent,
            _ => within,
        };
        let first = self.spread(first, within, step);
        // Items that keep their places in their lists are all one distance from where they come from.
        if self.stage[local].op == Op::Local
            && self.stage[domain].parent() == Some(step)
            && generates(self.stage[domain])
        {
            let ends = [first, self.starts(domain)];
            let distance = self.map(step, DType::I32, Map::Binary(Binary::Sub), &ends);
            let terms = [self.spread(distance, step, domain), self.map(domain, DType::I32, Map::Place, &[])];
            let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
            return self.gather(domain, column, index);
        }
        let terms = [self.spread(first, step, domain), self.node(local)];
        let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
        match self.nodes[terms[1]].work {
            Work::Map(Map::Slot { slot, .. }) if domain != within => {
                self.add(domain, dtype, Work::Map(Map::Member { slot }), &[index], &[column, first])
            }
            _ => self.gather(domain, column, index),
        }
    }

    /// A node's elements on a domain that has the same positions, such as the lists of a filter's survivors.
    fn copy(&mut self, domain: DomainId, id: NodeId) -> NodeId {
        let Node { dtype, work, ref each, ref whole, .. } = self.nodes[id];
        if work == Work::Map(Map::Spread) && !self.nodes[each[0]].is_map() {
            return self.gather(domain, whole[0], each[0]);
        }
        self.add(domain, dtype, Work::Map(Map::Copy), &[], &[id])
    }

    fn node(&self, value: ValueId) -> NodeId {
        self.values[value.index()]
    }

    fn add(&mut self, domain: DomainId, dtype: DType, work: Work, each: &[NodeId], whole: &[NodeId]) -> NodeId {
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

    fn opener(&mut self, domain: DomainId) -> Option<NodeId> {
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

    fn starts(&mut self, domain: DomainId) -> NodeId {
        let counts = match self.stage[domain] {
            Domain::Choose { parent, items, n } => {
                Some(self.map(parent, DType::I32, Map::Ways(n), &[self.node(items)]))
            }
            other => other.operand().map(|operand| self.node(operand)),
        };
        self.add(domain, DType::I32, Work::Whole(Whole::Starts), &[], counts.as_slice())
    }

    fn parent(&mut self, domain: DomainId) -> NodeId {
        let (work, operand) = match self.stage[domain] {
            Domain::Filter { mask, .. } => (Work::Whole(Whole::Survivors), self.node(mask)),
            _ => (Work::Map(Map::Parent), self.starts(domain)),
        };
        self.add(domain, DType::I32, work, &[], &[operand])
    }

    fn local(&mut self, domain: DomainId) -> NodeId {
        match self.stage[domain] {
            Domain::Rows => {
                let position = self.map(domain, DType::I64, Map::Position, &[]);
                self.map(domain, DType::I32, Map::Cast, &[position])
            }
            Domain::Filter { .. } => self.map(domain, DType::I32, Map::Const(0i32.into()), &[]),
            _ => {
                let starts = self.starts(domain);
                self.add(domain, DType::I32, Work::Map(Map::Local), &[], &[starts])
            }
        }
    }

    fn slot(&mut self, domain: DomainId, slot: u32) -> Result<NodeId> {
        match self.stage[domain] {
            Domain::Choose { items, n, .. } if slot < n => {
                let (parent, whole) = (self.parent(domain), [self.starts(domain), self.node(items)]);
                Ok(self.add(domain, DType::I32, Work::Map(Map::Slot { n, slot }), &[parent], &whole))
            }
            _ => Err(Failure::Invalid(format!("{domain} has no slot {slot}"))),
        }
    }

    fn gather(&mut self, domain: DomainId, from: NodeId, index: NodeId) -> NodeId {
        let Node { dtype, work, .. } = self.nodes[from];
        if self.nodes[from].is_uniform() {
            return self.add(domain, dtype, work, &[], &[]);
        }
        // A filter of gathered elements gathers only its own.
        if self.nodes[index].work == Work::Whole(Whole::Survivors)
            && matches!(work, Work::Map(Map::Gather | Map::Member { .. }))
        {
            let (column, index_of_all) = (self.nodes[from].whole[0], self.nodes[from].each[0]);
            let index = self.gather(domain, index_of_all, index);
            return self.gather(domain, column, index);
        }
        let (map, whole) = match self.nodes[index].work {
            Work::Map(Map::Parent) => (Map::Spread, vec![from]),
            Work::Whole(Whole::Survivors) => (Map::Spread, vec![from, self.nodes[index].whole[0]]),
            _ => (Map::Gather, vec![from]),
        };
        self.add(domain, dtype, Work::Map(map), &[index], &whole)
    }

    /// Gives each position of `inner` the element that its ancestor has in a node on `outer`.
    fn spread(&mut self, node: NodeId, outer: DomainId, inner: DomainId) -> NodeId {
        let path: Vec<DomainId> = self.stage.lineage(inner).take_while(|&domain| domain != outer).collect();
        // What filters have thinned out is quicker to repeat than what is far apart.
        if let Some(&thinned) = path.iter().skip(1).find(|&&domain| matches!(self.stage[domain], Domain::Filter { .. }))
            && !matches!(self.stage[inner], Domain::Filter { .. })
        {
            let node = self.spread(node, outer, thinned);
            return self.spread(node, thinned, inner);
        }
        let ancestor = path.into_iter().rev().fold(None, |above, domain| {
            let parent = self.parent(domain);
            Some(above.map_or(parent, |above| self.gather(domain, above, parent)))
        });
        ancestor.map_or(node, |ancestor| self.gather(inner, node, ancestor))
    }

    /// For each position of `outer`, the first position under it in `inner`.
    fn first_under(&mut self, outer: DomainId, inner: DomainId) -> NodeId {
        // The survivors of each list have usually been counted already.
        if let Domain::Filter { parent, mask } = self.stage[inner]
            && self.stage[parent].parent() == Some(outer)
        {
            let counts = self.per_list(parent, DType::I32, Sink::Reduce(Fold::Sum), &[self.node(mask)]);
            return self.add(outer, DType::I32, Work::Whole(Whole::Before), &[], &[counts]);
        }
        let starts = self.starts(inner);
        match self.stage[inner].parent() {
            Some(parent) if parent != outer => {
                let first = self.first_under(outer, parent);
                self.gather(outer, starts, first)
            }
            _ => starts,
        }
    }

    fn reduce(&mut self, fold: Fold, domain: DomainId, node: NodeId) -> NodeId {
        let parent = self.stage[domain].parent().unwrap_or(domain);
        let Node { dtype, work, ref each, .. } = self.nodes[node];
        let is_indicator = work == Work::Map(Map::Cast) && self.nodes[each[0]].dtype == DType::Bool;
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
            _ => self.per_list(domain, dtype, Sink::Reduce(fold), &[node]),
        }
    }

    fn count(&mut self, child: DomainId) -> NodeId {
        let (parent, starts) = (self.stage[child].parent().unwrap_or(child), self.starts(child));
        self.add(parent, DType::I32, Work::Map(Map::Count), &[], &[starts])
    }

    fn map(&mut self, domain: DomainId, dtype: DType, map: Map, operands: &[NodeId]) -> NodeId {
        self.add(domain, dtype, Work::Map(map), operands, &[])
    }

    fn per_list(&mut self, domain: DomainId, dtype: DType, sink: Sink, operands: &[NodeId]) -> NodeId {
        let starts = self.starts(domain);
        self.add(domain, dtype, Work::Sink(sink), operands, &[starts])
    }

    fn in_lists(&mut self, domain: DomainId, dtype: DType, whole: Whole, operand: NodeId) -> NodeId {
        let starts = self.starts(domain);
        self.add(domain, dtype, Work::Whole(whole), &[], &[starts, operand])
    }
}
