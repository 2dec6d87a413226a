//! Computes a pass's maps over a span, tile by tile.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::Result;

use super::column::Column;
use super::piece::Piece;
use crate::kernels::map::Operands;
use crate::kernels::{combinations, expand, gather, map};
use crate::lower::{Home, Instruction, Map, Pass, PlaceId, Work};
use crate::memory::{Block, CACHE_LINE};

/// One thread's memory for one pass.
pub(super) struct Frame<'a> {
    pub piece: &'a Piece<'a>,
    pub pass: &'a Pass,
    /// For each of the pass's places, its elements in the current span.
    places: Vec<Column>,
    /// For each place, a mask that turns a position in the span into a position in the place.
    moves: Vec<usize>,
    tile: usize,
    _memory: Block,
}

impl<'a> Frame<'a> {
    /// A frame for spans of up to `span` positions.
    pub fn new(piece: &'a Piece, pass: &'a Pass, span: usize) -> Result<Frame<'a>> {
        let tile = pass.tile.min(span).max(1);
        let len = |home| match home {
            Home::Register => tile,
            Home::Span => span,
            Home::Column(_) => 0,
        };
        // A line between places keeps their elements from falling into the same cache sets.
        let room = |home, size: usize| (len(home) * size).next_multiple_of(CACHE_LINE) + CACHE_LINE;
        let mut memory = Block::new(pass.places.iter().map(|place| room(place.home, place.size)).sum(), 1)?;
        let mut rest = &mut memory[..];
        let places = pass.places.iter().map(|place| {
            let own = rest.split_off_mut(..room(place.home, place.size)).unwrap_or_default();
            Column::writing(own, place.size)
        });
        let places = places.collect();
        let moves = pass.places.iter().map(|place| if let Home::Register = place.home { 0 } else { usize::MAX });
        let frame = Frame { piece, pass, places, moves: moves.collect(), tile, _memory: memory };
        pass.constants.iter().for_each(|constant| frame.execute(constant, 0, 0..tile));
        Ok(frame)
    }

    /// Computes the maps at these positions, which no other frame has.
    pub fn compute(&mut self, span: Range<usize>) {
        for (column, place) in self.places.iter_mut().zip(&self.pass.places) {
            if let Home::Column(node) = place.home {
                *column = self.piece.column(node).slice(span.clone());
            }
        }
        for start in (0..span.len()).step_by(self.tile) {
            let tile = start..span.len().min(start + self.tile);
            for instruction in &self.pass.instructions {
                self.execute(instruction, span.start + start, tile.clone());
            }
        }
    }

    /// A place's elements at some positions of the span.
    #[inline(always)]
    pub fn read(&self, place: PlaceId, positions: Range<usize>) -> &[u8] {
        // SAFETY: the frame or the piece owns the memory. Only `execute` writes it, and never to a place that it reads.
        unsafe { self.window(place, positions).bytes() }
    }

    #[inline(always)]
    fn window(&self, place: PlaceId, positions: Range<usize>) -> Column {
        let start = positions.start & self.moves[place];
        self.places[place].slice(start..start + (positions.end - positions.start))
    }

    /// `first` is the tile's position in the piece, and `tile` its positions in the span.
    #[inline(always)]
    fn execute(&self, instruction: &Instruction, first: usize, tile: Range<usize>) {
        let operands = match instruction.operands {
            Some([x, y, z]) => [self.read(x, tile.clone()), self.read(y, tile.clone()), self.read(z, tile.clone())],
            None => [&[][..]; 3],
        };
        // SAFETY: the place is this frame's, or this span's part of a column that the pass makes. It is no operand's.
        let out = unsafe { self.window(instruction.out, tile).bytes_mut() };
        match instruction.kernel {
            Some(kernel) => kernel(self.piece.run.cpu.simd, out, &operands),
            None => self.execute_in_context(instruction, first, out, &operands),
        }
    }

    /// The maps that need more than their operands' tiles.
    #[inline(never)]
    fn execute_in_context(&self, instruction: &Instruction, first: usize, out: &mut [u8], [x, y, _]: &Operands) {
        let (piece, run) = (self.piece, self.piece.run);
        let (simd, nodes) = (run.cpu.simd, &run.program.nodes);
        let node = &nodes[instruction.node];
        let Work::Map(work) = node.work else { return };
        let operand_dtype = || nodes[node.each[0]].dtype;
        let starts = || piece.elements::<u32>(node.whole[0]);
        match work {
            Map::Const(constant) => map::fill(simd, out, node.dtype, constant),
            Map::Param(param) => map::fill(simd, out, node.dtype, run.arguments.params[param.index()]),
            Map::Position => {
                map::positions(simd, cast_slice_mut(out), (piece.extent.of(node.domain).start + first) as i64)
            }
            Map::Bin(bins) => map::bin(simd, out, operand_dtype(), x, run.arguments.bins[bins.index()]),
            Map::Gather => gather::gather(simd, out, node.dtype, piece.bytes(node.whole[0]), operand_dtype(), x),
            Map::Take(input) => {
                let source = run.input(input, 1).map_or(cast_slice::<u64, u8>(&[]), |input| input.bytes());
                gather::gather(simd, out, node.dtype, source, operand_dtype(), x);
            }
            Map::Parent => expand::parents(simd, cast_slice_mut(out), starts(), first),
            Map::Local => expand::locals(simd, cast_slice_mut(out), starts(), first),
            Map::Count => expand::counts(simd, cast_slice_mut(out), &starts()[first..]),
            Map::Ways(n) => combinations::ways(simd, cast_slice_mut(out), cast_slice(x), n as i32),
            Map::Unrank { n, slot } => combinations::unrank(cast_slice_mut(out), cast_slice(x), cast_slice(y), n, slot),
            Map::Slot { n, slot } => {
                combinations::slots(simd, cast_slice_mut(out), starts(), first, piece.elements(node.whole[1]), n, slot);
            }
            Map::Unary(_) | Map::Binary(_) | Map::Cast | Map::Select => unreachable!("these have kernels"),
        }
    }
}
