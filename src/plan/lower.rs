//! Turns the nodes that one stage computes into a [`Stage`] and its arguments.

use gawky_kernels as ir;
use gawky_kernels::{Binary, DomainId, InputId, Output, ParamId, RegularBins, Scalar, Stage, ValueId};
use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::node::Op;
use super::schedule::Available;
use super::walk::{Part, walk};
use super::{Domain, Node, rewrite};
use crate::error::Call;
use crate::types::Storage;

pub(super) struct Lowered {
    pub stage: Stage,
    pub rows: Domain,
    pub inputs: Vec<Node>,
    /// Scalars, each known or stored by an earlier round.
    pub params: Vec<Node>,
    pub bins: Vec<RegularBins>,
    pub outputs: Vec<Node>,
    /// The user's calls that it comes from, each once.
    pub calls: Vec<Call>,
}

struct Builder<'a> {
    lowered: Lowered,
    available: &'a Available<'a>,
    inputs: FxHashMap<Node, InputId>,
    params: FxHashMap<Node, ParamId>,
}

pub(super) fn lower(rows: Domain, outputs: Vec<Node>, available: &Available, optimise: bool) -> Lowered {
    let mut ids = FxHashMap::from_iter([(Part::Domain(rows.clone()), DomainId::ROWS.0)]);
    let (inputs, params, bins) = Default::default();
    let lowered =
        Lowered { stage: Stage::default(), rows, inputs, params, bins, outputs: Vec::new(), calls: Vec::new() };
    let mut builder = Builder { lowered, available, inputs: FxHashMap::default(), params: FxHashMap::default() };
    for node in &outputs {
        let mut value = |node: &Node| {
            let needs = |part: &Part| parts_before(part, available);
            ValueId(walk(Part::Node(node.clone()), &mut ids, needs, |part, ids| match part {
                Part::Node(node) => builder.value(node, ids).0,
                Part::Domain(domain) => builder.domain(domain, ids).0,
            }))
        };
        let output = match (node.op(), node.operands()) {
            (Op::Offsets, [counts]) => Output::Offsets(value(counts)),
            (Op::Total(fold), [items]) => Output::Total { fold: *fold, value: value(items) },
            (Op::Scatter, [index, weight @ ..]) => Output::Scatter {
                index: value(index),
                weight: weight.first().map(value),
                length: builder.param(node.domain().length()),
            },
            _ => Output::Values(value(node)),
        };
        builder.lowered.stage.outputs.push(output);
        builder.credit(node);
    }
    let Lowered { stage, .. } = &builder.lowered;
    let stage = if optimise { rewrite::optimised(stage) } else { rewrite::pruned(stage) };
    Lowered { stage, outputs, ..builder.lowered }
}

/// A node's domain comes first, and a domain's parent.
fn parts_before(part: &Part, available: &Available) -> Vec<Part> {
    match part {
        Part::Domain(domain) => {
            let operand = domain.kind().operand().filter(|_| !available.has_offsets(domain));
            domain.parent().cloned().map(Part::Domain).into_iter().chain(operand.cloned().map(Part::Node)).collect()
        }
        Part::Node(node) => {
            let mut parts = vec![Part::Domain(node.domain().clone())];
            if !available.has_elements(node) {
                let inline = &node.operands()[usize::from(matches!(node.op(), Op::Take))..];
                parts.extend(inline.iter().cloned().map(Part::Node));
                if let Op::Count(domain) | Op::Pick { within: domain } = node.op() {
                    parts.push(Part::Domain(domain.clone()));
                }
            }
            parts
        }
    }
}

impl Builder<'_> {
    fn credit(&mut self, node: &Node) {
        let calls = &mut self.lowered.calls;
        calls.extend(node.call().filter(|call| !calls.iter().rev().any(|known| known == call)));
    }

    fn input(&mut self, node: &Node) -> InputId {
        *self.inputs.entry(node.clone()).or_insert_with(|| {
            self.lowered.inputs.push(node.clone());
            self.lowered.stage.add_input(node.storage())
        })
    }

    fn param(&mut self, scalar: Node) -> ParamId {
        *self.params.entry(scalar).or_insert_with_key(|scalar| {
            self.lowered.params.push(scalar.clone());
            self.lowered.stage.add_param(scalar.storage())
        })
    }

    fn known_param(&mut self, value: impl Into<Scalar>) -> ParamId {
        self.param(Node::scalar(&Domain::unit(), value))
    }

    fn domain(&mut self, domain: &Domain, ids: &[u32]) -> DomainId {
        let parent = DomainId(ids[0]);
        let lowered = match (domain.kind(), ids.get(1).copied().map(ValueId)) {
            (Kind::Regular(size), _) => ir::Domain::Regular { parent, size: self.known_param(*size as i32) },
            (Kind::Expand(_), Some(counts)) => ir::Domain::Expand { parent, counts },
            (Kind::Choose { n, .. }, Some(items)) => ir::Domain::Choose { parent, items, n: *n },
            (Kind::Filter(_), Some(mask)) => ir::Domain::Filter { parent, mask },
            _ => ir::Domain::Stored { parent, offsets: self.input(&domain.offsets()) },
        };
        self.lowered.stage.add_domain(lowered)
    }

    fn value(&mut self, node: &Node, ids: &[u32]) -> ValueId {
        let (domain, value) = (DomainId(ids[0]), |place: usize| ValueId(ids[place + 1]));
        if !self.available.has_elements(node) {
            self.credit(node);
        }
        let op = match *node.op() {
            _ if self.available.has_elements(node) => ir::Op::Input(self.input(node)),
            Op::Const(constant) => ir::Op::Const(constant),
            Op::Param(scalar) => ir::Op::Param(self.known_param(scalar)),
            Op::Position => ir::Op::Position,
            Op::Local => ir::Op::Local,
            Op::Count(_) => self.count(domain, DomainId(ids[1])),
            Op::Unary(op) => ir::Op::Unary(op, value(0)),
            Op::Binary(op) => ir::Op::Binary(op, value(0), value(1)),
            Op::Cast => ir::Op::Cast(value(0)),
            Op::Select => ir::Op::Select { condition: value(0), then: value(1), otherwise: value(2) },
            Op::Unrank { slot, .. } if matches!(self.lowered.stage[domain], ir::Domain::Choose { .. }) => {
                ir::Op::Slot(slot)
            }
            Op::Unrank { n, slot } => ir::Op::Unrank { items: value(0), rank: value(1), n, slot },
            Op::Bin { count, low, scale } => {
                self.lowered.bins.push(RegularBins { count, low: low.as_float(), scale: scale.as_float() });
                ir::Op::Bin { value: value(0), bins: ir::BinsId(self.lowered.bins.len() as u32 - 1) }
            }
            Op::Spread => ir::Op::Spread(value(0)),
            Op::Pick { .. } => ir::Op::Pick { from: value(0), local: value(1), within: DomainId(ids[3]) },
            Op::Take => ir::Op::Take { from: self.input(&node.operands()[0]), index: value(0) },
            Op::Reduce(fold) => ir::Op::Reduce { fold, value: value(0) },
            Op::ArgReduce(extreme) => {
                ir::Op::ArgReduce { extreme, value: value(0), mask: ids.get(2).copied().map(ValueId) }
            }
            Op::Scan(fold) => ir::Op::Scan { fold, value: value(0) },
            Op::ArgSort(first) => ir::Op::ArgSort { first, key: value(0) },
            Op::Starts | Op::Variable { .. } => return value(0),
            Op::Source(_) | Op::Offsets | Op::Total(_) | Op::Scatter | Op::Concatenate => {
                unreachable!("whole nodes are always available")
            }
        };
        self.lowered.stage.add_value(domain, node.storage(), op)
    }

    fn count(&mut self, parent: DomainId, child: DomainId) -> ir::Op {
        let stage = &mut self.lowered.stage;
        let ir::Domain::Choose { items, n, .. } = stage[child] else { return ir::Op::Count(child) };
        let mut add = |op| stage.add_value(parent, Storage::I32, op);
        let [n, zero] = [n as i32, 0].map(|constant| add(ir::Op::Const(constant.into())));
        ir::Op::Binary(Binary::Maximum, add(ir::Op::Binary(Binary::Binomial, items, n)), zero)
    }
}
