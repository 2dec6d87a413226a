//! A lazy buffer: one element for each position of a domain.

use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use gawky_kernels::{Binary, Extreme, Fold, HostBuffer, Scalar, Unary};
use rustc_hash::FxHasher;

use super::key::{Key, identified_by_key};
use super::source::Anchor;
use super::{Domain, Source};
use crate::device::Kept;
use crate::error::Call;
use crate::types::Storage;

#[derive(Clone)]
pub(crate) struct Node(Arc<NodeData>);

struct NodeData {
    key: Key,
    shape: u64,
    domain: Domain,
    storage: Storage,
    op: Op,
    operands: Vec<Node>,
    depth: u32,
    latest_trace: u64,
    call: Option<Call>,
    anchor: Option<Anchor>,
    /// These two are all that evaluation changes. They bear on speed alone: see `keep`.
    was_evaluated: AtomicBool,
    kept: Mutex<Option<Kept>>,
}

identified_by_key!(Node);

/// Those without a comment are defined by the [`gawky_kernels::Op`] or [`gawky_kernels::Output`] of the same name.
#[derive(Clone, Hash)]
pub(in crate::plan) enum Op {
    Source(Source),
    Const(Scalar),
    Param(Scalar),
    /// Its operand, marked as something that one [`Trace`](super::Trace) differentiates by.
    Variable {
        trace: u64,
        number: u32,
    },
    Position,
    Local,
    /// The length of each list of a stored or `Choose` child.
    Count(Domain),
    Unary(Unary),
    Binary(Binary),
    Cast,
    Select,
    Unrank {
        n: u32,
        slot: u32,
    },
    Bin {
        count: u32,
        low: Scalar,
        scale: Scalar,
    },
    Spread,
    Pick {
        within: Domain,
    },
    Take,
    Reduce(Fold),
    ArgReduce(Extreme),
    Scan(Fold),
    ArgSort(Extreme),
    /// Its buffer is one longer than its domain, as that of stored offsets is.
    Offsets,
    /// All but the last of some offsets.
    Starts,
    Total(Fold),
    Scatter(Fold),
    /// Its operands, whole, end to end.
    Concatenate,
}

impl Op {
    /// Whether the node is stored before any stage can read it.
    pub fn is_whole(&self) -> bool {
        matches!(self, Op::Source(_) | Op::Offsets | Op::Total(_) | Op::Scatter(_) | Op::Concatenate)
    }

    /// Hashes what a stage holds of it: not its buffer, its domains or the user's numbers.
    pub fn hash_shape(&self, storage: Storage, state: &mut impl Hasher) {
        (storage, std::mem::discriminant(self)).hash(state);
        match self {
            Op::Source(_) | Op::Param(_) | Op::Variable { .. } | Op::Count(_) | Op::Bin { .. } | Op::Pick { .. } => {}
            _ => self.hash(state),
        }
    }
}

impl Node {
    pub(in crate::plan) fn new(domain: &Domain, storage: Storage, op: Op, operands: &[&Node]) -> Node {
        let own_trace = match &op {
            Op::Variable { trace, .. } => *trace,
            Op::Source(source) => source.latest_trace(),
            _ => 0,
        };
        let mut shape = FxHasher::default();
        op.hash_shape(storage, &mut shape);
        operands.iter().map(|operand| operand.shape()).chain([domain.shape()]).for_each(|part| shape.write_u64(part));
        let own_anchor = match &op {
            Op::Source(source) => Some(Anchor::new(source, domain)),
            Op::Count(child) => child.anchor().cloned(),
            _ => None,
        };
        let anchors = operands.iter().map(|operand| operand.anchor()).chain([domain.anchor(), own_anchor.as_ref()]);
        Node(Arc::new(NodeData {
            shape: shape.finish(),
            anchor: Anchor::largest(anchors.flatten()),
            was_evaluated: false.into(),
            kept: Mutex::default(),
            latest_trace: operands.iter().map(|operand| operand.latest_trace()).fold(own_trace, u64::max),
            key: Key::of((domain, storage, &op, operands)),
            depth: 1 + operands.iter().map(|operand| operand.depth()).fold(domain.depth(), u32::max),
            call: Call::current(),
            domain: domain.clone(),
            storage,
            op,
            operands: operands.iter().copied().cloned().collect(),
        }))
    }

    /// The source has an element for each position of the domain.
    pub fn source(domain: &Domain, source: &Source) -> Node {
        Node::new(domain, source.storage(), Op::Source(source.clone()), &[])
    }

    /// A buffer as a flat array of its own.
    pub fn from_host(buffer: impl Into<HostBuffer>) -> Node {
        let buffer = buffer.into();
        Node::source(&Domain::rows(buffer.len()), &buffer.into())
    }

    /// One value everywhere, compiled into kernels. It is for values that an operation fixes, such as 0 and 1.
    pub fn constant(domain: &Domain, value: impl Into<Scalar>) -> Node {
        let value = value.into();
        Node::new(domain, value.dtype(), Op::Const(value), &[])
    }

    /// One value everywhere, passed to kernels. It is for users' numbers and for lengths, which vary between runs.
    pub fn scalar(domain: &Domain, value: impl Into<Scalar>) -> Node {
        let value = value.into();
        Node::new(domain, value.dtype(), Op::Param(value), &[])
    }

    pub fn domain(&self) -> &Domain {
        &self.0.domain
    }

    pub fn storage(&self) -> Storage {
        self.0.storage
    }

    /// The longest chain of nodes that it is computed through.
    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// Its value, if that is the same everywhere and known without running anything.
    pub fn known(&self) -> Option<Scalar> {
        match self.op() {
            Op::Const(value) | Op::Param(value) => Some(*value),
            _ => None,
        }
    }

    /// Whether it is much shorter than a large source that nothing but plans can reach any longer, such as the total
    /// of a file that the user has let go of. Evaluating it would free that source.
    pub fn summarises_abandoned_source(&self) -> bool {
        let length = self.domain().known_length();
        self.anchor().zip(length).is_some_and(|(anchor, length)| anchor.dwarfs(length) && anchor.is_abandoned())
    }

    /// Whether both have the same largest source.
    pub fn has_anchor_of(&self, other: &Node) -> bool {
        self.anchor() == other.anchor()
    }

    pub(in crate::plan) fn key(&self) -> Key {
        self.0.key
    }

    /// A hash of how it is computed, whatever the buffers and the user's numbers. It is the same for a result's
    /// variations. Nothing but speed may depend on it, since it can collide.
    pub(in crate::plan) fn shape(&self) -> u64 {
        self.0.shape
    }

    pub(in crate::plan) fn anchor(&self) -> Option<&Anchor> {
        self.0.anchor.as_ref()
    }

    /// Whether an evaluation has met this very node, and not just an equal one.
    pub(in crate::plan) fn was_evaluated(&self) -> bool {
        self.0.was_evaluated.load(Relaxed)
    }

    pub(in crate::plan) fn set_evaluated(&self) {
        self.0.was_evaluated.store(true, Relaxed);
    }

    /// Keeps its elements in a device's store for as long as it lives.
    pub(in crate::plan) fn hold(&self, kept: &Kept) {
        let _earlier = self.0.kept.lock().unwrap_or_else(PoisonError::into_inner).replace(kept.clone());
    }

    /// The latest trace whose variables it is computed from, or 0.
    pub(in crate::plan) fn latest_trace(&self) -> u64 {
        self.0.latest_trace
    }

    /// Whether a derivative may be taken through it.
    pub fn is_traced(&self) -> bool {
        self.latest_trace() != 0
    }

    /// The user's call that recorded it.
    pub(in crate::plan) fn call(&self) -> Option<Call> {
        self.0.call
    }

    pub(in crate::plan) fn op(&self) -> &Op {
        &self.0.op
    }

    pub(in crate::plan) fn operands(&self) -> &[Node] {
        &self.0.operands
    }

    /// A [known](Node::known) node on another domain.
    pub(in crate::plan) fn uniform_on(&self, domain: &Domain) -> Option<Node> {
        self.known().map(|_| Node::new(domain, self.storage(), self.op().clone(), &[]))
    }
}

impl Drop for NodeData {
    /// Uses its own stack, since a chain of nodes can be longer than the thread's.
    fn drop(&mut self) {
        let mut orphans = std::mem::take(&mut self.operands);
        while let Some(Node(orphan)) = orphans.pop() {
            if let Some(mut last) = Arc::into_inner(orphan) {
                orphans.append(&mut last.operands);
            }
        }
    }
}
