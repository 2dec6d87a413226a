//! A stage as a graph over positions inside a piece, in which every move between domains is a plain gather.

use gawky_kernels::{
    Binary, BinsId, DType, Domain, DomainId, Extreme, Failure, Fold, InputId, Op, Output, ParamId, Result, Scalar,
    Stage, Unary, Value, ValueId,
};
use rustc_hash::FxHashMap;

/// A place in [`Graph::nodes`].
pub type NodeId = usize;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// The domain that it loops over.
    pub domain: DomainId,
    pub dtype: DType,
    pub work: Work,
    /// The operands that it reads position by position.
    pub each: Vec<NodeId>,
    /// The operands that must be stored for the whole piece first.
    pub whole: Vec<NodeId>,
    /// The node that finds the length of the domain that it needs, unless that is addressable.
    pub after: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Work {
    Input(InputId),
    Map(Map),
    Sink(Sink),
    Whole(Whole),
}

/// Computes any window of its domain, so it need not be stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Map {
    Param(ParamId),
    Const(Scalar),
    Position,
    Unary(Unary),
    Binary(Binary),
    Cast,
    Select,
    /// The number of ways to choose so many items.
    Ways(u32),
    Unrank {
        n: u32,
        slot: u32,
    },
    Bin(BinsId),
    Take(InputId),
    /// From a whole operand.
    Gather,
    /// A gather at each position's parent.
    Spread,
    /// A gather of the item in a slot. The second whole operand says where each list's items begin in the first.
    Member {
        slot: u32,
    },
    // These read whole starts.
    Parent,
    Local,
    Count,
    Slot {
        n: u32,
        slot: u32,
    },
}

/// Consumes its domain a span at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sink {
    /// The sum of booleans is their int32 count, which is cheap enough to serve "any" and "all" too.
    Reduce(Fold),
    ArgReduce(Extreme),
    Total(Fold),
    Scatter(ParamId),
}

/// Makes a whole column from whole columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Whole {
    /// Where each list of its domain starts, and where the last ends.
    Starts,
    /// The parent of each position of a filter.
    Survivors,
    Scan(Fold),
    ArgSort(Extreme),
}

/// Nodes come after their operands, and no two are equal.
#[derive(Clone)]
pub struct Graph {
    pub nodes: Vec<Node>,
    /// For each output, the node whose elements or sums it is made of.
    pub outputs: Vec<NodeId>,
    /// For each computed domain that is used, the node that finds its length.
    pub openers: Vec<Option<NodeId>>,
}

impl Node {
    pub fn operands(&self) -> impl Iterator<Item = NodeId> {
        self.each.iter().chain(&self.whole).chain(&self.after).copied()
    }

    pub fn is_map(&self) -> bool {
        matches!(self.work, Work::Map(_))
    }

    /// Whether it has the same value at every position.
    pub fn is_uniform(&self) -> bool {
        matches!(self.work, Work::Map(Map::Const(_) | Map::Param(_)))
    }

    /// Whether it ends in a partial output, and not in a column.
    pub fn is_summary(&self) -> bool {
        matches!(self.work, Work::Sink(Sink::Total(_) | Sink::Scatter(_)))
    }

    /// Whether it takes several times as long as copying its result.
    pub fn is_costly(&self) -> bool {
        match self.work {
            Work::Map(Map::Unary(op)) => op.ulps() > 0,
            Work::Map(Map::Binary(op)) => op.ulps() > 0,
            Work::Map(Map::Slot { .. } | Map::Parent | Map::Local)
            | Work::Whole(Whole::Scan(_) | Whole::ArgSort(_)) => true,
            Work::Sink(Sink::ArgReduce(_)) => true,
            _ => false,
        }
    }

    /// The domain that its column has an element for each position of.
    pub fn home(&self, stage: &Stage) -> DomainId {
        match self.work {
            Work::Sink(Sink::Reduce(_) | Sink::ArgReduce(_)) | Work::Whole(Whole::Starts) => {
                stage[self.domain].parent().unwrap_or(self.domain)
            }
            _ => self.domain,
        }
    }
}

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

    /// For each node, how many of the outputs and of the nodes that they need read it.
    pub fn readers(&self) -> Vec<usize> {
        let mut readers = vec![0; self.nodes.len()];
        self.outputs.iter().for_each(|&output| readers[output] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if readers[id] > 0 {
                node.operands().for_each(|operand| readers[operand] += 1);
            }
        }
        readers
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
            Op::Binary(op, ..) => Map::Binary(op),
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
            // Tuples are reduced fastest list by list, and an exact total does not mind.
            (Output::Total { fold, value }, Domain::Choose { parent, .. }) if !self.stage[value].dtype.is_float() => {
                (parent, vec![self.reduce(fold, domain, operands[0])])
            }
            _ => (domain, operands),
        }
    }

    fn output(&mut self, output: &Output, domain: DomainId, operands: &[NodeId]) -> NodeId {
        let sink = match *output {
            Output::Values(_) | Output::Offsets(_) => return operands[0],
            Output::Total { fold, .. } => Sink::Total(fold),
            Output::Scatter { length, .. } => Sink::Scatter(length),
        };
        self.add(domain, self.stage.output_dtype(output), Work::Sink(sink), operands, &[])
    }

    /// Booleans are ordered as the numbers 0 and 1.
    fn as_number(&mut self, value: ValueId) -> NodeId {
        let (Value { domain, dtype, .. }, node) = (self.stage[value], self.node(value));
        if dtype == DType::Bool { self.map(domain, DType::U32, Map::Cast, &[node]) } else { node }
    }

    fn pick(&mut self, from: ValueId, within: DomainId, local: ValueId) -> NodeId {
        let (domain, dtype, column) = (self.stage[local].domain, self.stage[from].dtype, self.node(from));
        let first = self.first_under(within, self.stage[from].domain);
        // Where lists multiply their parents, it is cheaper to reach the parent first.
        let step = match self.stage[domain] {
            Domain::Expand { parent, .. } | Domain::Choose { parent, .. } if domain != within => parent,
            _ => within,
        };
        let first = self.spread(first, within, step);
        let terms = [self.spread(first, step, domain), self.node(local)];
        let index = self.map(domain, DType::I32, Map::Binary(Binary::Add), &terms);
        match self.nodes[terms[1]].work {
            Work::Map(Map::Slot { slot, .. }) if domain != within => {
                self.add(domain, dtype, Work::Map(Map::Member { slot }), &[index], &[column, first])
            }
            _ => self.gather(domain, column, index),
        }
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
                let whole = [self.starts(domain), self.node(items)];
                Ok(self.add(domain, DType::I32, Work::Map(Map::Slot { n, slot }), &[], &whole))
            }
            _ => Err(Failure::Invalid(format!("{domain} has no slot {slot}"))),
        }
    }

    fn gather(&mut self, domain: DomainId, from: NodeId, index: NodeId) -> NodeId {
        let Node { dtype, work, .. } = self.nodes[from];
        if self.nodes[from].is_uniform() {
            return self.add(domain, dtype, work, &[], &[]);
        }
        let map = if self.nodes[index].work == Work::Map(Map::Parent) { Map::Spread } else { Map::Gather };
        self.add(domain, dtype, Work::Map(map), &[index], &[from])
    }

    /// Gives each position of `inner` the element that its ancestor has in a node on `outer`.
    fn spread(&mut self, node: NodeId, outer: DomainId, inner: DomainId) -> NodeId {
        let path: Vec<DomainId> = self.stage.lineage(inner).take_while(|&domain| domain != outer).collect();
        let ancestor = path.into_iter().rev().fold(None, |above, domain| {
            let parent = self.parent(domain);
            Some(above.map_or(parent, |above| self.gather(domain, above, parent)))
        });
        ancestor.map_or(node, |ancestor| self.gather(inner, node, ancestor))
    }

    /// For each position of `outer`, the first position under it in `inner`.
    fn first_under(&mut self, outer: DomainId, inner: DomainId) -> NodeId {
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
