//! What every part of a run needs to know.

use gawky_kernels::{Arguments, Failure, HostBuffer, InputId, ParamId, Result, Stage};

use crate::graph::{Sink, Work};
use crate::lower::Program;
use crate::memory::{Block, Column, MemoryBudget, Pace};
use crate::processor::{Parallel, Simd, StorePolicy, Workers};

/// A morsel's columns fit the second-level cache, and its fixed costs are a few percent of the cheapest stage.
pub const MORSEL: usize = 1 << 14;

/// Enough to balance many threads, and few enough that merging them costs nothing.
const MAX_TASKS: usize = 256;

/// The slots that all tasks' scatter targets may have together.
const MAX_SLOTS: usize = 1 << 25;

/// What runs programs.
pub struct Executor {
    pub simd: Simd,
    pub stores: StorePolicy,
    pub workers: Workers,
    /// [`MORSEL`], except in tests.
    pub morsel: usize,
}

/// What all pieces of one run share.
pub struct Run<'a> {
    pub cpu: &'a Executor,
    pub stage: &'a Stage,
    pub program: &'a Program,
    pub arguments: &'a Arguments,
    /// The elements in a piece.
    pub morsel: usize,
    pub budget: &'a MemoryBudget,
    pub pace: &'a Pace,
    /// Whether the outputs are too long for the caches.
    pub is_streaming: bool,
    /// For each kept node, its final buffer if its domain is addressable.
    pub finals: Vec<Option<Column>>,
}

impl Run<'_> {
    /// An input that has at least `len` elements.
    pub fn input(&self, input: InputId, len: usize) -> Result<&HostBuffer> {
        let buffer = self.arguments.inputs[input.index()].host()?;
        if buffer.len() < len {
            return Err(Failure::Invalid(format!("{input} has {} elements, and {len} are needed", buffer.len())));
        }
        Ok(buffer)
    }

    pub fn output(&self, count: usize, size: usize) -> Result<Block> {
        self.budget.claim(count.saturating_mul(size)).and_then(|()| Block::new(count, size))
    }

    /// A parameter that counts something.
    pub fn size(&self, param: ParamId) -> usize {
        usize::try_from(self.arguments.params[param.index()].as_int().max(0)).unwrap_or(usize::MAX)
    }

    pub fn parallel(&self) -> Parallel<'_> {
        Parallel { simd: self.cpu.simd, workers: &self.cpu.workers, share: 8 * self.cpu.morsel }
    }

    /// How many partial results may be alive at once, if each has so many slots beside the summaries'.
    pub fn max_partials(&self, other_slots: usize) -> usize {
        let slots = self.program.summaries.iter().map(|&id| match self.program.nodes[id].work {
            Work::Sink(Sink::Scatter(_, length) | Sink::Histogram(_, length)) => self.size(length),
            _ => 1,
        });
        (MAX_SLOTS / slots.fold(1 + other_slots, usize::saturating_add)).clamp(1, MAX_TASKS)
    }
}
