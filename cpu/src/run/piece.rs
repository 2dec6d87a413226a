//! A piece: rows so few that positions under them fit 32 bits, and their columns.

use bytemuck::{Pod, cast_slice};
use gawky_kernels::{DomainId, Failure, InputId, Result};

use super::context::Run;
use super::extent::Extent;
use super::partial::Partial;
use crate::graph::{NodeId, Whole, Work};
use crate::lists::{Starts, StartsBuffer};
use crate::memory::{Block, Column, Prefetcher};

const MAX_POSITIONS: u64 = i32::MAX as u64;

/// A piece may store this many morsels of a computed domain, since cutting it means starting again.
const MAX_STORED_MORSELS: usize = 16;

/// Why a piece stopped.
pub(super) enum Stop {
    /// It must be cut into so many parts. It has added nothing to the outputs.
    TooLong(usize),
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Failed(failure)
    }
}

pub(super) struct Piece<'a> {
    pub run: &'a Run<'a>,
    pub extent: &'a Extent,
    pub prefetcher: Prefetcher<'a>,
    /// For each domain that is open, its positions.
    lens: Vec<usize>,
    /// For each node. The step that makes a column is the only one to write it.
    columns: Vec<Column>,
    blocks: Vec<Block>,
    /// For each domain whose starts are in use.
    starts: Vec<Option<StartsBuffer>>,
    bytes: usize,
}

impl<'a> Piece<'a> {
    pub fn new(run: &'a Run, extent: &'a Extent) -> std::result::Result<Piece<'a>, Stop> {
        let nodes = &run.program.nodes;
        let stream = |&(input, domain): &(InputId, DomainId)| {
            let (buffer, own) = (run.input(input, 0).ok()?, extent.of(domain));
            Some((buffer.bytes().get(own.start * buffer.dtype().size()..)?, own.len() * buffer.dtype().size()))
        };
        let mut piece = Piece {
            run,
            extent,
            prefetcher: Prefetcher::new(run.program.streams.iter().filter_map(stream), run.pace),
            lens: vec![0; run.stage.domains.len()],
            columns: vec![Column::default(); nodes.len()],
            blocks: nodes.iter().map(|_| Block::default()).collect(),
            starts: run.stage.domains.iter().map(|_| None).collect(),
            bytes: 0,
        };
        for domain in run.stage.domain_ids() {
            piece.open(domain, extent.of(domain).len() as u64)?;
        }
        for &id in &run.program.inputs {
            if let Work::Input(input) = nodes[id].work {
                let whole = Column::reading(run.input(input, 0)?.bytes(), nodes[id].dtype.size());
                piece.columns[id] = whole.slice(extent.of(nodes[id].domain));
            }
        }
        Ok(piece)
    }

    pub fn len(&self, domain: DomainId) -> usize {
        self.lens[domain.index()]
    }

    pub fn column(&self, id: NodeId) -> Column {
        self.columns[id]
    }

    /// A column that an earlier step made.
    pub fn bytes(&self, id: NodeId) -> &[u8] {
        // SAFETY: its memory is released only through `&mut self`, and the schedule puts its writer before its readers.
        unsafe { self.columns[id].bytes() }
    }

    pub fn elements<T: Pod>(&self, id: NodeId) -> &[T] {
        cast_slice(self.bytes(id))
    }

    /// The column of a [`Whole::Starts`] that an earlier step made.
    pub fn starts(&self, id: NodeId) -> Starts<'_> {
        let buffer = &self.starts[self.run.program.nodes[id].domain.index()];
        buffer.as_ref().expect("the schedule finds starts before their readers").starts()
    }

    /// Finds memory for an element at each position of a node's home, and `spare` more. An output is made in place.
    pub fn allocate(&mut self, id: NodeId, spare: usize, partial: &mut Partial) -> Result<Column> {
        let node = &self.run.program.nodes[id];
        let (home, size) = (node.home(self.run.stage), node.dtype.size());
        self.columns[id] = match self.run.program.kept.binary_search(&id) {
            Ok(kept) => match self.run.finals[kept] {
                Some(whole) => whole.slice(self.extent.of(home)),
                None => partial.chunks[kept].reserve(self.len(home), size, self.run.budget)?,
            },
            Err(_) => {
                self.run.budget.require(self.bytes + self.len(home) * size)?;
                self.blocks[id] = Block::new(self.len(home) + spare, size)?;
                self.bytes += self.blocks[id].len();
                partial.peak_bytes = partial.peak_bytes.max(self.bytes);
                Column::writing(&mut self.blocks[id], size)
            }
        };
        Ok(self.columns[id])
    }

    pub fn open(&mut self, domain: DomainId, len: u64) -> std::result::Result<(), Stop> {
        let most_stored = (MAX_STORED_MORSELS * self.run.morsel) as u64;
        let most = if self.run.program.stores[domain.index()] { most_stored } else { MAX_POSITIONS };
        if len > most && self.extent.rows().len() > 1 {
            return Err(Stop::TooLong(len.div_ceil(most / 4).min(1024) as usize));
        }
        if len > MAX_POSITIONS {
            let row = self.extent.rows().start;
            let cause = format!("row {row} holds {len} elements at one depth, and the limit is {MAX_POSITIONS}");
            return Err(Failure::Limit(cause).into());
        }
        self.lens[domain.index()] = len as usize;
        Ok(())
    }

    /// Takes the memory of a column that has just been allocated, to make starts of it.
    pub fn take_block(&mut self, id: NodeId) -> Block {
        self.columns[id] = Column::default();
        std::mem::take(&mut self.blocks[id])
    }

    /// Makes these starts a node's column, and opens its domain.
    pub fn set_starts(&mut self, id: NodeId, buffer: StartsBuffer) -> std::result::Result<(), Stop> {
        let (domain, len) = (self.run.program.nodes[id].domain, buffer.starts().last().copied().unwrap_or(0));
        self.columns[id] = Column::reading(self.starts[domain.index()].insert(buffer).bytes(), size_of::<u32>());
        self.open(domain, len.into())
    }

    /// Shortens a filter's column of survivors to their number, which is its domain's length.
    pub fn set_survivors(&mut self, id: NodeId, len: usize) {
        self.columns[id] = self.columns[id].slice(0..len);
        self.lens[self.run.program.nodes[id].domain.index()] = len;
    }

    pub fn release(&mut self, id: NodeId) {
        let node = &self.run.program.nodes[id];
        let starts = self.starts[node.domain.index()].take_if(|_| node.work == Work::Whole(Whole::Starts));
        self.bytes -= self.take_block(id).len() + starts.map_or(0, |starts| starts.bytes().len());
    }

    /// Adds what it has made to its task's outputs.
    pub fn commit(&self, partial: &mut Partial) {
        self.prefetcher.teach(self.run.pace);
        partial.chunks.iter_mut().for_each(|chunks| chunks.commit());
        partial.lens.iter_mut().zip(&self.lens).for_each(|(total, len)| *total += len);
    }
}
