//! Runs the whole program on a piece: rows so few that positions under them fit 32 bits.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::{Domain, DomainId, Failure, InputId, Result, cancel};

use super::ahead::Ahead;
use super::column::Column;
use super::extent::{Extent, disordered};
use super::partial::Partial;
use super::{Run, pass};
use crate::kernels::{argsort, compact, expand, scan};
use crate::lower::{Action, NodeId, Whole, Work};
use crate::memory::Block;

const MOST_POSITIONS: u64 = i32::MAX as u64;

/// A piece may store this many morsels of a computed domain, since cutting it means starting again.
const MOST_STORED_MORSELS: usize = 16;

/// Why a piece stopped.
enum Stop {
    /// It must be cut into so many parts. It has added nothing to the outputs.
    TooLong(usize),
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Stop {
        Stop::Failed(failure)
    }
}

/// Runs any number of rows, a piece at a time.
pub(super) fn run_rows(run: &Run, extent: &Extent, partial: &mut Partial) -> Result<()> {
    cancel::check()?;
    let (weight, morsel) = (extent.weight(), run.morsel);
    let parts = if weight > 2 * morsel && extent.rows().len() > 1 {
        // Bounding the parts bounds the list of them. Each is cut again.
        (weight / morsel).min(1024)
    } else {
        match Piece::new(run, extent).and_then(|mut piece| piece.execute(partial)) {
            Ok(()) => return Ok(()),
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::TooLong(parts)) => parts,
        }
    };
    extent.cut_by_rows(run, parts)?.iter().try_for_each(|part| run_rows(run, part, partial))
}

pub(super) struct Piece<'a> {
    pub run: &'a Run<'a>,
    pub extent: &'a Extent,
    pub ahead: Ahead<'a>,
    /// For each domain that is open, its positions.
    lens: Vec<usize>,
    /// For each node. The step that makes a column is the only one to write it.
    columns: Vec<Column>,
    blocks: Vec<Block>,
    bytes: usize,
}

impl<'a> Piece<'a> {
    fn new(run: &'a Run, extent: &'a Extent) -> std::result::Result<Piece<'a>, Stop> {
        let nodes = &run.program.nodes;
        let stream = |&(input, domain): &(InputId, DomainId)| {
            let (buffer, own) = (run.input(input, 0).ok()?, extent.of(domain));
            Some((buffer.bytes().get(own.start * buffer.dtype().size()..)?, own.len() * buffer.dtype().size()))
        };
        let mut piece = Piece {
            run,
            extent,
            ahead: Ahead::new(run.program.streams.iter().filter_map(stream)),
            lens: vec![0; run.stage.domains.len()],
            columns: vec![Column::default(); nodes.len()],
            blocks: nodes.iter().map(|_| Block::default()).collect(),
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

    fn execute(&mut self, partial: &mut Partial) -> std::result::Result<(), Stop> {
        for step in &self.run.program.steps {
            match &step.action {
                Action::Whole(id, whole) => self.whole(*id, *whole, partial)?,
                Action::Pass(pass, lanes) => {
                    for &id in &pass.columns {
                        self.allocate(id, 0, partial)?;
                    }
                    pass::run(self, pass, lanes.as_deref(), &mut partial.summaries)?;
                }
            }
            for &id in &step.releases {
                self.columns[id] = Column::default();
                self.bytes -= std::mem::take(&mut self.blocks[id]).len();
            }
        }
        partial.piles.iter_mut().for_each(|pile| pile.commit());
        partial.lens.iter_mut().zip(&self.lens).for_each(|(total, len)| *total += len);
        Ok(())
    }

    /// Finds memory for an element at each position of a node's home, and `spare` more. An output is made in place.
    fn allocate(&mut self, id: NodeId, spare: usize, partial: &mut Partial) -> Result<Column> {
        let node = &self.run.program.nodes[id];
        let (home, size) = (node.home(self.run.stage), node.dtype.size());
        self.columns[id] = match self.run.program.kept.binary_search(&id) {
            Ok(kept) => match self.run.finals[kept] {
                Some(whole) => whole.slice(self.extent.of(home)),
                None => partial.piles[kept].reserve(self.len(home), size, self.run.room)?,
            },
            Err(_) => {
                self.run.room.require(self.bytes + self.len(home) * size)?;
                self.blocks[id] = Block::new(self.len(home) + spare, size)?;
                self.bytes += self.blocks[id].len();
                partial.peak_bytes = partial.peak_bytes.max(self.bytes);
                Column::writing(&mut self.blocks[id], size)
            }
        };
        Ok(self.columns[id])
    }

    fn open(&mut self, domain: DomainId, len: u64) -> std::result::Result<(), Stop> {
        let most_stored = (MOST_STORED_MORSELS * self.run.morsel) as u64;
        let most = if self.run.program.stores[domain.index()] { most_stored } else { MOST_POSITIONS };
        if len > most && self.extent.rows().len() > 1 {
            return Err(Stop::TooLong(len.div_ceil(most / 4).min(1024) as usize));
        }
        if len > MOST_POSITIONS {
            let row = self.extent.rows().start;
            let cause = format!("row {row} holds {len} elements at one depth, and the limit is {MOST_POSITIONS}");
            return Err(Failure::Limit(cause).into());
        }
        self.lens[domain.index()] = len as usize;
        Ok(())
    }

    fn whole(&mut self, id: NodeId, whole: Whole, partial: &mut Partial) -> std::result::Result<(), Stop> {
        let (run, node) = (self.run, &self.run.program.nodes[id]);
        let spare = match whole {
            Whole::Starts | Whole::Before => 1,
            Whole::Survivors => self.bytes(node.whole[0]).len() + compact::OVERRUN,
            Whole::Scan(_) | Whole::ArgSort(_) => 0,
        };
        // SAFETY: the column is new, no other piece has these positions, and it is not among its own operands.
        let out = unsafe { self.allocate(id, spare, partial)?.bytes_mut() };
        match whole {
            Whole::Starts => {
                let len = self.starts(node.domain, node.whole.first().copied(), cast_slice_mut(out))?;
                self.open(node.domain, len)?;
            }
            Whole::Survivors => {
                let len = compact::compact(run.cpu.simd, cast_slice_mut(out), self.bytes(node.whole[0]));
                self.columns[id] = self.columns[id].slice(0..len);
                self.lens[node.domain.index()] = len;
            }
            Whole::Before => {
                _ = scan::starts_of_counts(run.cpu.simd, cast_slice_mut(out), self.elements(node.whole[0]))
            }
            Whole::Scan(fold) => {
                let (starts, values) = (self.elements(node.whole[0]), self.bytes(node.whole[1]));
                scan::scan(run.sharing(), out, fold, node.dtype, values, starts);
            }
            Whole::ArgSort(first) => {
                let (starts, keys) = (self.elements(node.whole[0]), node.whole[1]);
                let dtype = run.program.nodes[keys].dtype;
                argsort::argsort(run.sharing(), cast_slice_mut(out), first, dtype, self.bytes(keys), starts)?;
            }
        }
        Ok(())
    }

    /// Writes the starts of a domain's lists, and returns its length. Past 32 bits, only the length is right.
    fn starts(&self, domain: DomainId, operand: Option<NodeId>, out: &mut [u32]) -> Result<u64> {
        let (run, simd) = (self.run, self.run.cpu.simd);
        Ok(match (run.stage[domain], operand) {
            (Domain::Stored { parent, offsets }, _) => {
                let lists = self.extent.of(parent);
                let buffer = run.input(offsets, lists.end + 1)?;
                let bytes =
                    &buffer.bytes()[lists.start * buffer.dtype().size()..(lists.end + 1) * buffer.dtype().size()];
                if !expand::rebase(simd, out, buffer.dtype(), bytes) {
                    return Err(disordered(offsets));
                }
                self.len(domain) as u64
            }
            (Domain::Regular { parent, size }, _) => {
                expand::regular_starts(simd, out, run.size(size) as u32);
                (self.len(parent) as u64).saturating_mul(run.size(size) as u64)
            }
            (Domain::Filter { .. }, Some(mask)) => {
                scan::starts_of_mask(simd, out, self.bytes(mask));
                out[out.len() - 1].into()
            }
            (_, Some(counts)) => scan::starts_of_counts(simd, out, self.elements(counts)),
            (_, None) => return Err(Failure::Invalid("the rows are not in lists".into())),
        })
    }
}
