//! Turns the nodes that one stage computes into a [`Stage`] and its arguments.

use std::sync::Mutex;

use gawky_kernels as ir;
use gawky_kernels::{Binary, DomainId, InputId, Output, ParamId, Stage, ValueId};
use rustc_hash::FxHashMap;

use super::cache::{Numbering, Slot};
use super::rewrite;
use super::schedule::Available;
use crate::plan::graph::domain::Kind;
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::{Part, walk};
use crate::plan::{Domain, Node};
use crate::types::Storage;

/// A stage, and the parts of a plan that give its arguments.
pub(in crate::plan) struct Lowered {
    pub stage: Stage,
    pub rows: Slot,
    pub inputs: Vec<Slot>,
    /// Each is a known node, a scalar that an earlier round stores, or a regular domain for its size.
    pub params: Vec<Slot>,
    pub bins: Vec<Slot>,
    pub outputs: Vec<Slot>,
    /// The nodes that it computes, which name the user's calls that it comes from.
    pub credited: Vec<Slot>,
    /// Why its last run fell back to the CPU, if it did. `explain` cannot foresee a cause that lies in the data.
    pub last_fallback: Mutex<Option<String>>,
}

struct Builder<'a> {
    lowered: Lowered,
    available: Available<'a>,
    numbering: &'a mut Numbering,
    inputs: FxHashMap<Slot, InputId>,
    params: FxHashMap<Slot, ParamId>,
}

pub(in crate::plan) fn lower(
    rows: &Domain,
    outputs: &[&Node],
    available: Available,
    numbering: &mut Numbering,
    optimise: bool,
) -> Lowered {
    let mut ids = FxHashMap::from_iter([(Part::Domain(rows.clone()), DomainId::ROWS.0)]);
    let rows = numbering.number(Part::Domain(rows.clone()));
    let (stage, inputs, params, bins, credited) = Default::default();
    let lowered =
        Lowered { stage, rows, inputs, params, bins, outputs: Vec::new(), credited, last_fallback: Mutex::default() };
    let (inputs, params) = Default::default();
    let mut builder = Builder { lowered, available, numbering, inputs, params };
    for &node in outputs {
        let mut value = |node: &Node| {
            let needs = |part: &Part| available.parts_before(part);
            ValueId(walk(Part::Node(node.clone()), &mut ids, needs, |part, ids| match part {
                Part::Node(node) => builder.value(node, ids).0,
                Part::Domain(domain) => builder.domain(domain, ids).0,
            }))
        };
        let output = match (node.op(), node.operands()) {
            (Op::Offsets, [counts]) => Output::Offsets(value(counts)),
            (Op::Total(fold), [items]) => Output::Total { fold: *fold, value: value(items) },
            (Op::Scatter(fold), [index, weight @ ..]) => Output::Scatter {
                fold: *fold,
                index: value(index),
                weight: weight.first().map(value),
                length: builder.param(Part::Node(node.domain().length()), Storage::I64),
            },
            _ => Output::Values(value(node)),
        };
        builder.lowered.stage.outputs.push(output);
        let slot = builder.credit(node);
        builder.lowered.outputs.push(slot);
    }
    let Lowered { stage, .. } = &builder.lowered;
    let stage = if optimise { rewrite::optimised(stage) } else { rewrite::pruned(stage) };
    Lowered { stage, ..builder.lowered }
}

impl Builder<'_> {
    fn credit(&mut self, node: &Node) -> Slot {
        let slot = self.numbering.number(Part::Node(node.clone()));
        self.lowered.credited.push(slot);
        slot
    }

    fn input(&mut self, node: &Node) -> InputId {
        *self.inputs.entry(self.numbering.number(Part::Node(node.clone()))).or_insert_with_key(|&slot| {
            self.lowered.inputs.push(slot);
            self.lowered.stage.add_input(node.storage())
        })
    }

    /// Numbers on different domains stay apart even if they are equal, which they may not be in the next variation.
    fn param(&mut self, part: Part, storage: Storage) -> ParamId {
        *self.params.entry(self.numbering.number(part)).or_insert_with_key(|&slot| {
            self.lowered.params.push(slot);
            self.lowered.stage.add_param(storage)
        })
    }

    fn domain(&mut self, domain: &Domain, ids: &[u32]) -> DomainId {
        let parent = DomainId(ids[0]);
        let lowered = match (domain.kind(), ids.get(1).copied().map(ValueId)) {
            (Kind::Regular(_), _) => {
                ir::Domain::Regular { parent, size: self.param(Part::Domain(domain.clone()), Storage::I32) }
            }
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
            Op::Param(_) => ir::Op::Param(self.param(Part::Node(node.clone()), node.storage())),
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
            Op::Bin { .. } => {
                self.lowered.bins.push(self.numbering.number(Part::Node(node.clone())));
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
            Op::Source(_) | Op::Offsets | Op::Total(_) | Op::Scatter(_) | Op::Concatenate => {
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
