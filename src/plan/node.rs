//! A lazy buffer: one element for each position of a domain.

use std::sync::Arc;

use gawky_kernels::{Binary, Extreme, Fold, HostBuffer, Scalar, Unary};

use super::key::{Key, identified_by_key};
use super::{Domain, Source};
use crate::error::Call;
use crate::types::Storage;

#[derive(Clone)]
pub(crate) struct Node(Arc<NodeData>);

struct NodeData {
    key: Key,
    domain: Domain,
    storage: Storage,
    op: Op,
    operands: Vec<Node>,
    depth: u32,
    latest_trace: u64,
    call: Option<Call>,
}

identified_by_key!(Node);

/// Those without a comment are defined by the [`gawky_kernels::Op`] or [`gawky_kernels::Output`] of the same name.
#[derive(Clone, Hash)]
pub(super) enum Op {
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
    Scatter,
    /// Its operands, whole, end to end.
    Concatenate,
}

impl Op {
    /// Whether the node is stored before any stage can read it.
    pub fn is_whole(&self) -> bool {
        matches!(self, Op::Source(_) | Op::Offsets | Op::Total(_) | Op::Scatter | Op::Concatenate)
    }
}

impl Node {
    pub(super) fn new(domain: &Domain, storage: Storage, op: Op, operands: &[&Node]) -> Node {
        let own_trace = match &op {
            Op::Variable { trace, .. } => *trace,
            Op::Source(source) => source.latest_trace(),
            _ => 0,
        };
        Node(Arc::new(NodeData {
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

    /// The latest trace whose variables it is computed from, or 0.
    pub(super) fn latest_trace(&self) -> u64 {
        self.0.latest_trace
    }

    /// The user's call that recorded it.
    pub(super) fn call(&self) -> Option<Call> {
        self.0.call
    }

    pub(super) fn op(&self) -> &Op {
        &self.0.op
    }

    pub(super) fn operands(&self) -> &[Node] {
        &self.0.operands
    }

    /// A [known](Node::known) node on another domain.
    pub(super) fn uniform_on(&self, domain: &Domain) -> Option<Node> {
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
