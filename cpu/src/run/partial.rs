//! What some of the rows add to the outputs.

use gawky_kernels::{DType, Fold, HostBuffer, Result, Scalar};

use super::Run;
use super::column::Column;
use crate::Room;
use crate::kernels::compensated::CompensatedSum;
use crate::kernels::reduce;
use crate::kernels::scatter::Tally;
use crate::lower::{NodeId, Sink, Work};
use crate::memory::Block;

pub enum Summary {
    Total(Fold, Scalar),
    Float64Sum(CompensatedSum),
    Scatter(Tally),
}

impl Summary {
    pub fn finish(self, dtype: DType) -> Result<HostBuffer> {
        match self {
            Summary::Total(_, total) => Ok(HostBuffer::from_scalars(dtype, [total.cast(dtype)])),
            Summary::Float64Sum(sum) => Ok(vec![sum.value()].into()),
            Summary::Scatter(tally) => tally.finish(),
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
            (Work::Sink(Sink::Scatter(length) | Sink::Histogram(_, length)), dtype) => {
                Some(Summary::Scatter(Tally::mergeable(dtype, run.size(length))))
            }
            _ => None,
        };
        Summaries(run.program.summaries.iter().filter_map(empty).collect())
    }

    pub fn of(&mut self, run: &Run, id: NodeId) -> &mut Summary {
        &mut self.0[run.program.summaries.partition_point(|&other| other < id)]
    }

    /// Frees the working memory for the next task, while it is still in the cache.
    pub fn settle(&mut self) -> Result<()> {
        self.0
            .iter_mut()
            .try_for_each(|summary| if let Summary::Scatter(tally) = summary { tally.settle() } else { Ok(()) })
    }

    pub fn absorb(&mut self, later: Summaries) -> Result<()> {
        for pair in self.0.iter_mut().zip(later.0) {
            match pair {
                (Summary::Total(fold, total), Summary::Total(_, later)) => *total = fold.apply(*total, later),
                (Summary::Float64Sum(sum), Summary::Float64Sum(later)) => sum.absorb(later),
                (Summary::Scatter(tally), Summary::Scatter(later)) => tally.absorb(later)?,
                _ => unreachable!("both follow one program"),
            }
        }
        Ok(())
    }
}

/// A task's elements of an output on a computed domain. Pieces compute them in place.
#[derive(Default)]
pub struct Pile {
    /// Its part of the final buffer, if the domain has been measured.
    measured: Option<Column>,
    full: Vec<Block>,
    open: Block,
    /// Elements, in the open block or in the measured part.
    used: usize,
    reserved: usize,
    size: usize,
}

impl Pile {
    pub fn measured(part: Column) -> Pile {
        Pile { measured: Some(part), ..Pile::default() }
    }

    /// Room for a piece's elements, which count only once they are committed.
    pub fn reserve(&mut self, count: usize, size: usize, room: &Room) -> Result<Column> {
        (self.reserved, self.size) = (count, size);
        if self.measured.is_none() && ((self.used + count) * size > self.open.len() || self.open.is_empty()) {
            let next = Block::new(count.max((2 * self.open.len()).min(1 << 20) / size).max(1), size)?;
            // Joining the piles takes as much again.
            room.claim(2 * next.len())?;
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
    pub piles: Vec<Pile>,
    /// For each domain, the positions that it has run.
    pub lens: Vec<usize>,
    /// The most bytes that one of its pieces held.
    pub peak_bytes: usize,
}

impl Partial {
    pub fn new(run: &Run) -> Partial {
        let piles = run.program.kept.iter().map(|_| Pile::default()).collect();
        Partial { summaries: Summaries::new(run), piles, lens: vec![0; run.stage.domains.len()], peak_bytes: 0 }
    }
}
