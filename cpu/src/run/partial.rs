//! What some of the rows add to the outputs.

use gawky_kernels::{DType, Fold, HostBuffer, Result, Scalar};

use super::context::Run;
use crate::graph::{NodeId, Sink, Work};
use crate::memory::{Block, Column, MemoryBudget};
use crate::primitives::reduce::{self, compensated::CompensatedSum};
use crate::primitives::scatter::{ScatterMaxima, ScatterSums};

pub enum Summary {
    Total(Fold, Scalar),
    Float64Sum(CompensatedSum),
    Scatter(Box<ScatterSums>),
    Maxima(ScatterMaxima),
}

impl Summary {
    pub fn finish(self, dtype: DType) -> Result<HostBuffer> {
        match self {
            Summary::Total(_, total) => Ok(HostBuffer::from_scalars(dtype, [total.cast(dtype)])),
            Summary::Float64Sum(sum) => Ok(vec![sum.value()].into()),
            Summary::Scatter(sums) => sums.finish(),
            Summary::Maxima(maxima) => maxima.finish(),
        }
    }
}

/// The program's summaries, in its order.
pub struct Summaries(pub Vec<Summary>);

impl Summaries {
    pub fn new(run: &Run) -> Summaries {
        let empty = |&id: &NodeId| match (run.program.nodes[id].work, run.program.nodes[id].dtype) {
            (Work::Sink(Sink::Total(Fold::Sum)), DType::F64) => Some(Summary::Float64Sum(CompensatedSum::default())),
            (Work::Sink(Sink::Total(fold)), dtype) => Some(Summary::Total(fold, fold.identity(reduce::wide(dtype)))),
            (Work::Sink(Sink::Scatter(Fold::Max, length)), _) => {
                Some(Summary::Maxima(ScatterMaxima::new(run.size(length))))
            }
            (Work::Sink(Sink::Scatter(_, length) | Sink::Histogram(_, length)), dtype) => {
                Some(Summary::Scatter(Box::new(ScatterSums::mergeable(dtype, run.size(length)))))
            }
            _ => None,
        };
        Summaries(run.program.summaries.iter().filter_map(empty).collect())
    }

    pub fn of(&mut self, run: &Run, id: NodeId) -> &mut Summary {
        &mut self.0[run.program.summaries.partition_point(|&other| other < id)]
    }

    pub fn swap_counts(&mut self, other: &mut Summaries) {
        for pair in self.0.iter_mut().zip(&mut other.0) {
            if let (Summary::Scatter(sums), Summary::Scatter(other)) = pair {
                sums.swap_counts(other);
            }
        }
    }

    pub fn merge(&mut self, later: Summaries) -> Result<()> {
        for pair in self.0.iter_mut().zip(later.0) {
            match pair {
                (Summary::Total(fold, total), Summary::Total(_, later)) => *total = fold.apply(*total, later),
                (Summary::Float64Sum(sum), Summary::Float64Sum(later)) => sum.merge(later),
                (Summary::Scatter(sums), Summary::Scatter(later)) => sums.merge(*later)?,
                (Summary::Maxima(maxima), Summary::Maxima(later)) => maxima.merge(later)?,
                _ => unreachable!("both follow one program"),
            }
        }
        Ok(())
    }
}

/// A task's elements of an output on a computed domain. Pieces compute them in place.
#[derive(Default)]
pub struct OutputChunks {
    /// Its part of the final buffer, if the domain has been measured.
    measured: Option<Column>,
    full: Vec<Block>,
    open: Block,
    /// Elements, in the open block or in the measured part.
    used: usize,
    reserved: usize,
    size: usize,
}

impl OutputChunks {
    pub fn measured(part: Column) -> OutputChunks {
        OutputChunks { measured: Some(part), ..OutputChunks::default() }
    }

    /// Room for a piece's elements, which count only once they are committed.
    pub fn reserve(&mut self, count: usize, size: usize, budget: &MemoryBudget) -> Result<Column> {
        (self.reserved, self.size) = (count, size);
        if self.measured.is_none() && ((self.used + count) * size > self.open.len() || self.open.is_empty()) {
            let next = Block::new(count.max((2 * self.open.len()).min(1 << 20) / size).max(1), size)?;
            // Joining the chunks takes as much again.
            budget.claim(2 * next.len())?;
            self.close(next);
        }
        let space = self.measured.unwrap_or_else(|| Column::writing(&mut self.open, size));
        Ok(space.slice(self.used..self.used + count))
    }

    pub fn commit(&mut self) {
        self.used += std::mem::take(&mut self.reserved);
    }

    pub fn into_blocks(mut self) -> Vec<Block> {
        self.close(Block::default());
        self.full
    }

    fn close(&mut self, next: Block) {
        let mut block = std::mem::replace(&mut self.open, next);
        block.truncate(std::mem::take(&mut self.used) * self.size);
        if !block.is_empty() {
            self.full.push(block);
        }
    }
}

/// What one task has added to the outputs.
pub struct Partial {
    pub summaries: Summaries,
    /// For each kept node. Those on addressable domains leave theirs empty.
    pub chunks: Vec<OutputChunks>,
    /// For each domain, the positions that it has run.
    pub lens: Vec<usize>,
    /// The most bytes that one of its pieces held.
    pub peak_bytes: usize,
}

impl Partial {
    pub fn new(run: &Run) -> Partial {
        let chunks = run.program.kept.iter().map(|_| OutputChunks::default()).collect();
        Partial { summaries: Summaries::new(run), chunks, lens: vec![0; run.stage.domains.len()], peak_bytes: 0 }
    }
}
