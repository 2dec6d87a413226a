//! Chooses the sink of each output.

use gawky_kernels::{Binary, DType, Domain, DomainId, Fold, Output, Unary};

use super::Builder;
use crate::graph::node::{Map, Node, NodeId, Sink, Work};

impl Builder<'_> {
    /// The node that an output is made of, or the operands of its sink.
    pub(super) fn output_operands(&mut self, output: &Output) -> (DomainId, Vec<NodeId>) {
        let operands: Vec<NodeId> = output.operands().map(|operand| self.node(operand)).collect();
        let domain = self.nodes[operands[0]].home(self.stage);
        match (*output, self.stage[domain]) {
            // Tuples are reduced fastest list by list. A product could overflow in one list and not in all.
            (Output::Total { fold, .. }, Domain::Choose { parent, .. }) if fold != Fold::Product => {
                (parent, vec![self.reduce(fold, domain, operands[0])])
            }
            (Output::Total { fold: Fold::Sum, .. }, _) if let Some(mask) = self.indicated(operands[0]) => {
                (domain, vec![mask])
            }
            (Output::Total { fold: Fold::Max, .. }, _)
                if self.nodes[operands[0]].work == Work::Map(Map::Unary(Unary::IsNan)) =>
            {
                (domain, self.nodes[operands[0]].each.clone())
            }
            (Output::Scatter { weight: None, .. }, _) => (domain, self.unmasked(domain, operands[0])),
            _ => (domain, operands),
        }
    }

    /// The booleans that some integers are casts of. Counting those is quicker than adding these.
    fn indicated(&self, mut id: NodeId) -> Option<NodeId> {
        while self.nodes[id].work == Work::Map(Map::Cast) && self.nodes[id].dtype.is_integer() {
            id = self.nodes[id].each[0];
        }
        (self.nodes[id].dtype == DType::Bool).then_some(id)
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

    pub(super) fn output(&mut self, output: &Output, domain: DomainId, operands: &[NodeId]) -> NodeId {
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
            Output::Scatter { fold, length, .. } if self.nodes[operands[0]].work == Work::Map(Map::Local) => {
                let dtype = self.stage.output_dtype(output);
                let widened = |&weights: &NodeId| match self.nodes[weights].dtype {
                    DType::Bool => self.map(domain, dtype, Map::Cast, &[weights]),
                    _ => weights,
                };
                let weights: Vec<NodeId> = operands[1..].iter().map(widened).collect();
                return self.per_list(domain, dtype, Sink::Scatter(fold, length), &weights);
            }
            Output::Scatter { fold, length, .. } => match self.collect(domain, operands) {
                Some(collect) => return collect,
                None => Sink::Scatter(fold, length),
            },
        };
        self.add(domain, self.stage.output_dtype(output), Work::Sink(sink), operands, &[])
    }

    /// A scatter to gathered positions stays inside the piece, and so makes a column.
    fn collect(&mut self, domain: DomainId, operands: &[NodeId]) -> Option<NodeId> {
        let &[index, weight] = operands else { return None };
        let (Node { work, each, whole, .. }, dtype) = (self.nodes[index].clone(), self.nodes[weight].dtype);
        let (slot, lists) = match work {
            Work::Map(Map::Gather | Map::Run) => (None, vec![]),
            Work::Map(Map::Member { slot }) => (Some(slot), vec![self.starts(domain), whole[1]]),
            _ => return None,
        };
        let Node { domain: onto, work, .. } = self.nodes[whole[0]];
        (work == Work::Map(Map::Position) && Fold::Sum.scattered_dtypes().contains(&dtype))
            .then(|| self.add(domain, dtype, Work::Sink(Sink::Collect { onto, slot }), &[each[0], weight], &lists))
    }
}
