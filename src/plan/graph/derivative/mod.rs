//! Differentiation of plans. Derivatives are ordinary nodes, so they fuse, run on every device, and can be
//! differentiated again. Integers that come from floats, and with them all structure, are constants. Arithmetic on an
//! integer variable has the derivative of the same arithmetic on real numbers.

mod checkpoint;
mod edges;
mod hoist;
mod linear;
mod slopes;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gawky_kernels::Scalar;
use rustc_hash::FxHashMap;

pub(crate) use self::checkpoint::checkpoint;
use super::Node;
use super::node::Op;
use super::walk::walk;
use crate::types::Storage;

/// One differentiation, from when its variables are made until their derivatives are recorded.
pub(crate) struct Trace {
    id: u64,
    variables: u32,
    has_integers: bool,
}

/// A tangent or an adjoint for some nodes. Each is on its node's domain, in its node's [`real`] type.
#[derive(Default)]
pub(crate) struct Derivatives(FxHashMap<Node, Node>);

fn open_traces() -> MutexGuard<'static, BTreeSet<u64>> {
    static OPEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Trace {
    pub fn begin() -> Trace {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let id = NEXT.fetch_add(1, Relaxed);
        open_traces().insert(id);
        Trace { id, variables: 0, has_integers: false }
    }

    /// Whether any of some nodes may depend on a variable that is yet to be differentiated by. To replace such a
    /// node with its stored value would silently lose a derivative.
    pub fn follows<I: IntoIterator<Item = Node>>(nodes: impl FnOnce() -> I) -> bool {
        let oldest = open_traces().first().copied();
        oldest.is_some_and(|oldest| nodes().into_iter().any(|node| node.latest_trace() >= oldest))
    }

    /// How many times a node may yet be differentiated: once by each open trace whose variables it depends on.
    fn order(node: &Node) -> usize {
        let open = open_traces().clone();
        if open.len() < 2 {
            return open.len();
        }
        let mut found = BTreeSet::new();
        let operands = |node: &Node| {
            let all = node.operands().iter().cloned().chain(checkpoint::origin(node));
            all.filter(|operand| operand.latest_trace() > 0).collect()
        };
        walk(node.clone(), &mut FxHashMap::default(), operands, |node, _: &[()]| {
            if let Op::Variable { trace, .. } = *node.op() {
                found.insert(trace);
            }
        });
        found.intersection(&open).count()
    }

    /// The same numbers, as something to differentiate by.
    pub fn variable(&mut self, values: &Node) -> Node {
        self.variables += 1;
        self.has_integers |= values.storage().is_integer();
        Node::new(values.domain(), values.storage(), Op::Variable { trace: self.id, number: self.variables }, &[values])
    }

    /// From the tangents of the variables, those of `outputs`.
    pub fn forward(&self, mut tangents: Derivatives, outputs: &[Node]) -> Derivatives {
        for node in self.dependents(outputs).iter().filter(|node| !self.is_variable(node)) {
            for (operand, edge) in edges::of(node) {
                if let Some(tangent) = tangents.0.get(&operand) {
                    tangents.add(node, &edge.iter().fold(tangent.clone(), |tangent, step| step.apply(&tangent)));
                }
            }
        }
        tangents
    }

    /// From the adjoints of `outputs`, those of the variables.
    pub fn reverse(&self, seeds: Derivatives, outputs: &[Node]) -> Derivatives {
        let mut hoisted = FxHashMap::default();
        for node in self.dependents(outputs).into_iter().filter(|node| !self.is_variable(node)) {
            hoisted.insert(node.clone(), hoist::hoisted(&node, &hoisted));
        }
        let (mut adjoints, mut seeds) = (Derivatives::default(), seeds.0);
        let outputs: Vec<Node> = (outputs.iter())
            .filter_map(|output| {
                let same = hoisted.get(output).unwrap_or(output);
                adjoints.add(same, &seeds.remove(output)?);
                Some(same.clone())
            })
            .collect();
        for node in self.dependents(&outputs).iter().rev().filter(|node| !self.is_variable(node)) {
            let Some(adjoint) = adjoints.0.remove(node) else { continue };
            for (operand, edge) in edges::of(node).into_iter().filter(|(operand, _)| self.may_affect(operand)) {
                adjoints
                    .add(&operand, &edge.iter().rev().fold(adjoint.clone(), |adjoint, step| step.transpose(&adjoint)));
            }
        }
        adjoints
    }

    fn is_variable(&self, node: &Node) -> bool {
        matches!(*node.op(), Op::Variable { trace, .. } if trace == self.id)
    }

    fn may_affect(&self, node: &Node) -> bool {
        (node.storage().is_float() || self.has_integers && node.storage().is_integer())
            && node.latest_trace() >= self.id
    }

    /// The nodes between the variables and the outputs, operands first.
    fn dependents(&self, outputs: &[Node]) -> Vec<Node> {
        let (mut order, mut seen) = (Vec::new(), FxHashMap::default());
        let operands = |node: &Node| {
            let all = node.operands().iter().cloned().chain(checkpoint::origin(node));
            all.filter(|operand| self.may_affect(operand)).collect()
        };
        for output in outputs.iter().filter(|output| self.may_affect(output)) {
            walk(output.clone(), &mut seen, operands, |node, _: &[()]| order.push(node.clone()));
        }
        order
    }
}

impl Drop for Trace {
    fn drop(&mut self) {
        let mut open = open_traces();
        open.remove(&self.id);
        checkpoint::forget_before(open.first().copied().unwrap_or(u64::MAX));
    }
}

impl Derivatives {
    pub fn add(&mut self, node: &Node, term: &Node) {
        let term = term.cast(real(node).carrier());
        self.0.entry(node.clone()).and_modify(|sum| *sum = sum.add(&term)).or_insert(term);
    }

    /// The derivative in the node's [`real`] type; zeros of its own type if it has none.
    pub fn of(&self, node: &Node) -> Node {
        let zeros = || Node::constant(node.domain(), Scalar::zero(node.storage()));
        self.0.get(node).map_or_else(zeros, |derivative| derivative.cast(real(node)))
    }
}

/// The type of a node's derivative.
fn real(node: &Node) -> Storage {
    if node.storage().is_float() { node.storage() } else { Storage::F64 }
}
