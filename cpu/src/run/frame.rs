//! Computes a pass's maps over a span, tile by tile.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::Result;

use super::piece::Piece;
use super::structural::TileContext;
use crate::graph::{Lookup, NodeId, TUPLE_LANES};
use crate::jit::{NativeLoop, Pointee};
use crate::lower::{Code, Instruction, LocationId, Pass, Storage};
use crate::memory::{Block, CACHE_LINE, Column};
use crate::primitives::map::Operands;
use crate::processor::vector::LANES;
use crate::processor::{Simd, StorePolicy, store_fence, vectorized};
use crate::tuples::tables::{self, MAX_TERMS, Term};

/// One thread's memory for one pass.
pub(super) struct Frame<'a> {
    pub piece: &'a Piece<'a>,
    pub pass: &'a Pass,
    /// For each of the pass's locations, its elements in the current span.
    locations: Vec<Column>,
    /// For each location, a mask that turns a position in the span into a position in the location.
    moves: Vec<usize>,
    /// In lanes: the tables, and for each cell of the span its row by list, and then by each slot.
    pub tables: Vec<Column>,
    pub rows: Vec<Block>,
    /// See [`Pointee::Guard`].
    guard: Column,
    tile: usize,
    span: usize,
    simd: Simd,
    /// The pass's, if the run streams.
    streamed: Option<NodeId>,
    /// The outputs whose lines are prefetched before a tile writes them.
    prefetched: Vec<LocationId>,
    /// Whether a native loop prefetches its inputs and outputs. More prefetches would only wait behind those.
    loop_prefetches: bool,
    context: TileContext<'a>,
    _memory: Block,
}

impl<'a> Frame<'a> {
    /// A frame for spans of up to `span` positions.
    pub fn new(piece: &'a Piece, pass: &'a Pass, span: usize) -> Result<Frame<'a>> {
        let tile = pass.tile.min(span).max(1);
        let len = |storage| match storage {
            Storage::Tile => tile,
            Storage::Vectors => 4 * LANES,
            Storage::Span => span,
            Storage::Column(_) => 0,
        };
        // A line between locations keeps their elements from falling into the same cache sets. It also lets a native
        // loop read a whole vector of a constant.
        let room = |storage, size: usize| (len(storage) * size).next_multiple_of(CACHE_LINE) + CACHE_LINE;
        let guard = if pass.careful.is_some() { room(Storage::Tile, 1) } else { 0 };
        let mut memory = Block::new(
            guard + pass.locations.iter().map(|location| room(location.storage, location.size)).sum::<usize>(),
            1,
        )?;
        let (guard, mut rest) = memory.split_at_mut(guard);
        let locations = pass.locations.iter().map(|location| {
            let own = rest.split_off_mut(..room(location.storage, location.size)).unwrap_or_default();
            Column::writing(own, location.size)
        });
        let locations = locations.collect();
        let moves = pass
            .locations
            .iter()
            .map(|location| if let Storage::Tile | Storage::Vectors = location.storage { 0 } else { usize::MAX });
        let run = piece.run;
        let prefetches = run.is_streaming && run.cpu.stores == StorePolicy::Prefetched;
        let loop_prefetches = prefetches && pass.streamed.is_some();
        let is_output = |storage| matches!(storage, Storage::Column(id) if run.program.kept.binary_search(&id).is_ok());
        let written = pass.instructions.iter().flat_map(|instruction| &instruction.outs).copied();
        let prefetched =
            written.filter(|&location| prefetches && !loop_prefetches && is_output(pass.locations[location].storage));
        let frame = Frame {
            piece,
            pass,
            locations,
            moves: moves.collect(),
            tables: Vec::new(),
            rows: Vec::new(),
            guard: Column::writing(guard, 1),
            tile,
            span,
            simd: run.cpu.simd,
            streamed: pass.streamed.filter(|_| run.is_streaming),
            prefetched: prefetched.collect(),
            loop_prefetches,
            context: TileContext::new(piece),
            _memory: memory,
        };
        for constant in &pass.constants {
            // SAFETY: a constant reads nothing and fills its location.
            unsafe { frame.execute(constant, 0, 0, len(pass.locations[constant.outs[0]].storage)) };
        }
        Ok(frame)
    }

    /// Computes the maps at these positions, which no other frame has.
    pub fn compute(&mut self, span: Range<usize>) -> Result<()> {
        while !self.try_compute(span.clone())
            && let Some(careful) = &self.pass.careful
        {
            *self = Frame::new(self.piece, careful, self.span)?;
        }
        Ok(())
    }

    /// Stops, and says so, at a tile in which some code has guessed wrong.
    fn try_compute(&mut self, span: Range<usize>) -> bool {
        assert!(span.len() <= self.span, "the span outgrows its frame");
        for (column, location) in self.locations.iter_mut().zip(&self.pass.locations) {
            if let Storage::Column(node) = location.storage {
                *column = self.piece.column(node).slice(span.clone());
            }
        }
        // A short first tile lets the others stream whole cache lines.
        let head = self.streamed.map_or(0, |id| self.piece.column(id).slice(span.clone()).before_next_line());
        let (mut start, mut most) = (0, if head == 0 { self.tile } else { head.min(self.tile) });
        let mut holds = true;
        while start < span.len() && holds {
            let len = most.min(span.len() - start);
            self.prefetched
                .iter()
                .for_each(|&location| self.locations[location].slice(start..start + len).prefetch_ahead());
            for instruction in &self.pass.instructions {
                if !self.loop_prefetches {
                    self.piece.prefetcher.advance(len);
                }
                // SAFETY: each location holds a tile or the span. No node reads what is streamed.
                holds = holds && unsafe { self.execute(instruction, span.start + start, start, len) };
            }
            (start, most) = (start + len, self.tile);
        }
        if self.streamed.is_some() {
            store_fence();
        }
        holds
    }

    fn guard_holds(&self, len: usize) -> bool {
        // SAFETY: the frame owns the tile, and the loop that writes it has returned.
        let (simd, guard) = (self.simd, unsafe { self.guard.slice(0..len).bytes() });
        vectorized!(simd => guard.iter().fold(1, |all, holds| all & holds)) == 1
    }

    /// The elements at some positions of the span, in a location that holds more than a tile.
    pub fn read(&self, location: LocationId, positions: Range<usize>) -> &[u8] {
        // SAFETY: the frame or the piece owns the memory, and it is written only through `&mut self`.
        unsafe { self.locations[location].slice(positions).bytes() }
    }

    /// # Safety
    ///
    /// As for [`Self::execute`].
    #[inline(always)]
    unsafe fn operands(&self, instruction: &Instruction, start: usize, len: usize) -> Operands<'_> {
        let mut operands: Operands = [&[]; 3];
        for (operand, &location) in operands.iter_mut().zip(&instruction.operands) {
            // SAFETY: the caller promises the range, and nothing writes an operand now.
            *operand = unsafe { self.locations[location].slice_unchecked(start & self.moves[location], len).bytes() };
        }
        operands
    }

    /// Computes `len` positions from `first` in the piece, which is `start` in the span. Tells whether its guesses hold.
    ///
    /// # Safety
    ///
    /// The instruction's locations hold those positions.
    #[inline(always)]
    unsafe fn execute(&self, instruction: &Instruction, first: usize, start: usize, len: usize) -> bool {
        // SAFETY: the caller promises the range.
        let window = |location: LocationId| unsafe {
            self.locations[location].slice_unchecked(start & self.moves[location], len)
        };
        let rows =
            |slot: Option<u32>| &self.rows[slot.map_or(0, |slot| slot as usize + 1)].elements()[start / TUPLE_LANES..];
        // SAFETY: a result's location is this frame's, or this span's part of a column that the pass makes, and is no
        // operand's. Operands are the frame's or the piece's, and nothing writes them now. The tables have a row for
        // each group, or for each item of each group's longest list, and a table of sums has one sink alone.
        unsafe {
            let term = |lookup: &Lookup| (self.tables[lookup.table].bytes(), rows(lookup.slot));
            let operand = || window(instruction.operands[0]).bytes();
            let out = || window(instruction.outs[0]).bytes_mut();
            match &instruction.code {
                Code::Plain(kernel) => kernel(self.simd, out(), &self.operands(instruction, start, len)),
                Code::Lookup(kernel, lookups) => {
                    let terms: [Term; MAX_TERMS] = from_fn(|k| lookups.get(k).map(term).unwrap_or_default());
                    kernel(self.simd, out(), &terms);
                }
                Code::Deposit([sums, present]) => {
                    let dtype = self.piece.run.program.nodes[instruction.node].dtype;
                    let sums = (self.tables[sums.table].bytes_mut(), rows(sums.slot));
                    tables::deposit(self.simd, dtype, sums, term(present), operand());
                }
                Code::Native(NativeLoop { code, pointees, .. }) => {
                    code.run(
                        #[inline(always)]
                        |number: usize| match pointees[number] {
                            Pointee::Operand(k) => window(instruction.operands[k]).address(),
                            Pointee::Out(k) => window(instruction.outs[k]).address(),
                            Pointee::Guard => self.guard.address(),
                            Pointee::Table(table) => self.tables[table].address(),
                            Pointee::Rows(slot) => <[u32]>::as_ptr(rows(slot)).cast_mut().cast(),
                        },
                        len,
                        self.streamed.is_some(),
                    );
                    return !instruction.code.guesses() || self.guard_holds(len);
                }
                &Code::TakeWithin(from) => {
                    let length = self.locations[instruction.operands[1]].slice(0..1).bytes();
                    return self.context.take_within(instruction.node, from, out(), operand(), length);
                }
                Code::Bundle(members) => {
                    let out = |k: usize| cast_slice_mut(window(instruction.outs[k]).bytes_mut());
                    let index = instruction.operands.first().map(|_| cast_slice(operand()));
                    match members.len() {
                        2 => self.context.bundle(members, first, [out(0), out(1)], index),
                        3 => self.context.bundle(members, first, [out(0), out(1), out(2)], index),
                        _ => self.context.bundle(members, first, [out(0), out(1), out(2), out(3)], index),
                    }
                }
                Code::InContext => self.context.map(instruction, first, out(), &self.operands(instruction, start, len)),
            }
        }
        true
    }
}
