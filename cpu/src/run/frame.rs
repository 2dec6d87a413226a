//! Computes a pass's maps over a span, tile by tile.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{Result, Scalar};

use super::column::Column;
use super::piece::Piece;
use crate::kernels::lanes::{self, LANES, MOST_TERMS, Term};
use crate::kernels::map::Operands;
use crate::kernels::{bin, combinations, expand, gather, map};
use crate::long_writes::LongWrites;
use crate::lower::{Code, Home, Instruction, Lookup, Map, Node, NodeId, Pass, PlaceId, Pointee, Work};
use crate::memory::{Block, CACHE_LINE};
use crate::native::end_streaming;
use crate::simd::Simd;

/// One thread's memory for one pass.
pub(super) struct Frame<'a> {
    pub piece: &'a Piece<'a>,
    pub pass: &'a Pass,
    /// For each of the pass's places, its elements in the current span.
    places: Vec<Column>,
    /// For each place, a mask that turns a position in the span into a position in the place.
    moves: Vec<usize>,
    /// In lanes: the tables, and for each cell of the span its row by list, and then by each slot.
    pub tables: Vec<Column>,
    pub rows: Vec<Block>,
    tile: usize,
    span: usize,
    simd: Simd,
    /// The pass's, if the run streams.
    streamed: Option<NodeId>,
    /// The outputs whose lines are asked for before a tile writes them.
    requested: Vec<PlaceId>,
    /// Whether a native loop asks for its inputs' and outputs' lines. More requests would only wait behind those.
    loop_requests: bool,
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
        // A line between places keeps their elements from falling into the same cache sets. It also lets a native
        // loop read a whole vector of a constant.
        let room = |home, size: usize| (len(home) * size).next_multiple_of(CACHE_LINE) + CACHE_LINE;
        let mut memory = Block::new(pass.places.iter().map(|place| room(place.home, place.size)).sum(), 1)?;
        let mut rest = &mut memory[..];
        let places = pass.places.iter().map(|place| {
            let own = rest.split_off_mut(..room(place.home, place.size)).unwrap_or_default();
            Column::writing(own, place.size)
        });
        let places = places.collect();
        let moves = pass.places.iter().map(|place| if let Home::Register = place.home { 0 } else { usize::MAX });
        let run = piece.run;
        let requests = run.is_streaming && run.cpu.long_writes == LongWrites::Requested;
        let loop_requests = requests && pass.streamed.is_some();
        let is_output = |home| matches!(home, Home::Column(id) if run.program.kept.binary_search(&id).is_ok());
        let written = pass.instructions.iter().flat_map(|instruction| &instruction.outs).copied();
        let requested = written.filter(|&place| requests && !loop_requests && is_output(pass.places[place].home));
        let frame = Frame {
            piece,
            pass,
            places,
            moves: moves.collect(),
            tables: Vec::new(),
            rows: Vec::new(),
            tile,
            span,
            simd: run.cpu.simd,
            streamed: pass.streamed.filter(|_| run.is_streaming),
            requested: requested.collect(),
            loop_requests,
            _memory: memory,
        };
        // SAFETY: a constant reads nothing and fills a register, which holds a tile.
        pass.constants.iter().for_each(|constant| unsafe { frame.execute(constant, 0, 0, tile) });
        Ok(frame)
    }

    /// Computes the maps at these positions, which no other frame has.
    pub fn compute(&mut self, span: Range<usize>) {
        assert!(span.len() <= self.span, "the span outgrows its frame");
        for (column, place) in self.places.iter_mut().zip(&self.pass.places) {
            if let Home::Column(node) = place.home {
                *column = self.piece.column(node).slice(span.clone());
            }
        }
        // A short first tile lets the others stream whole cache lines.
        let head = self.streamed.map_or(0, |id| self.piece.column(id).slice(span.clone()).before_next_line());
        let (mut start, mut most) = (0, if head == 0 { self.tile } else { head.min(self.tile) });
        while start < span.len() {
            let len = most.min(span.len() - start);
            self.requested.iter().for_each(|&place| self.places[place].slice(start..start + len).request_ahead());
            for instruction in &self.pass.instructions {
                if !self.loop_requests {
                    self.piece.ahead.request(len);
                }
                // SAFETY: a register holds a tile, and every other place the span. No node reads what is streamed.
                unsafe { self.execute(instruction, span.start + start, start, len) };
            }
            (start, most) = (start + len, self.tile);
        }
        if self.streamed.is_some() {
            end_streaming();
        }
    }

    /// The elements at some positions of the span, in a place that is not a register.
    pub fn read(&self, place: PlaceId, positions: Range<usize>) -> &[u8] {
        // SAFETY: the frame or the piece owns the memory, and it is written only through `&mut self`.
        unsafe { self.places[place].slice(positions).bytes() }
    }

    /// Computes `len` positions from `first` in the piece, which is `start` in the span.
    ///
    /// # Safety
    ///
    /// The instruction's places hold those positions.
    #[inline(always)]
    unsafe fn execute(&self, instruction: &Instruction, first: usize, start: usize, len: usize) {
        // SAFETY: the caller promises the range.
        let window = |place: PlaceId| unsafe { self.places[place].slice_unchecked(start & self.moves[place], len) };
        let rows = |slot: Option<u32>| &self.rows[slot.map_or(0, |slot| slot as usize + 1)].elements()[start / LANES..];
        // SAFETY: a result's place is this frame's, or this span's part of a column that the pass makes, and is no
        // operand's. Operands are the frame's or the piece's, and nothing writes them now. The tables have a row for
        // each group, or for each item of each group's longest list, and a table of sums has one sink alone.
        unsafe {
            let term = |lookup: &Lookup| (self.tables[lookup.table].bytes(), rows(lookup.slot));
            let operand = |k: usize| instruction.operands.get(k).map_or(&[][..], |&place| window(place).bytes());
            let (out, operands) = (|| window(instruction.outs[0]).bytes_mut(), || [0, 1, 2].map(operand));
            match &instruction.code {
                Code::Plain(kernel) | Code::Fused(kernel, _) => kernel(self.simd, out(), &operands()),
                Code::Lookup(kernel, lookups, _) => {
                    let terms: [Term; MOST_TERMS] = from_fn(|k| lookups.get(k).map(term).unwrap_or_default());
                    kernel(self.simd, out(), &terms, operand(0));
                }
                Code::Deposit([sums, present]) => {
                    let dtype = self.piece.run.program.nodes[instruction.node].dtype;
                    let sums = (self.tables[sums.table].bytes_mut(), rows(sums.slot));
                    lanes::deposit(self.simd, dtype, sums, term(present), operand(0));
                }
                Code::Native { code, pointees, .. } => {
                    let pointer = |pointee: &Pointee| match *pointee {
                        Pointee::Operand(k) => window(instruction.operands[k]).address(),
                        Pointee::Out(k) => window(instruction.outs[k]).address(),
                        Pointee::Table(table) => self.tables[table].address(),
                        Pointee::Rows(slot) => <[u32]>::as_ptr(rows(slot)).cast_mut().cast(),
                    };
                    code.run(pointees.iter().map(pointer), len, self.streamed.is_some());
                }
                Code::Bundle(members) => {
                    let (out, index) = (|k: usize| cast_slice_mut(window(instruction.outs[k]).bytes_mut()), operand(0));
                    match members.len() {
                        2 => self.execute_bundle::<2>(members, first, from_fn(out), cast_slice(index)),
                        3 => self.execute_bundle::<3>(members, first, from_fn(out), cast_slice(index)),
                        _ => self.execute_bundle::<4>(members, first, from_fn(out), cast_slice(index)),
                    }
                }
                Code::InContext => self.execute_in_context(instruction, first, out(), &operands()),
            }
        }
    }

    #[inline(never)]
    fn execute_bundle<const N: usize>(&self, members: &[NodeId], first: usize, outs: [&mut [i32]; N], index: &[u32]) {
        let (piece, nodes) = (self.piece, &self.piece.run.program.nodes);
        let Node { work: Work::Map(Map::Slot { n, .. }), ref whole, .. } = nodes[members[0]] else {
            return gather::several(self.simd, outs, from_fn(|k| piece.elements(nodes[members[k]].whole[0])), index);
        };
        let slots = from_fn(|k| if let Work::Map(Map::Slot { slot, .. }) = nodes[members[k]].work { slot } else { 0 });
        let lists = combinations::Lists { starts: piece.elements(whole[0]), items: piece.elements(whole[1]), n };
        lists.slots(self.simd, outs, first, index, slots);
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
            Map::First(input) => {
                let first = run.input(input, 1).map_or(Scalar::zero(node.dtype), |input| input.get(0));
                map::fill(simd, out, node.dtype, first);
            }
            Map::Position => {
                map::positions(simd, cast_slice_mut(out), (piece.extent.of(node.domain).start + first) as i64)
            }
            Map::Place => map::places(simd, cast_slice_mut(out), first as u32),
            Map::Bin(bins) => bin::bin(simd, cast_slice_mut(out), operand_dtype(), x, run.arguments.bins[bins.index()]),
            Map::Copy => out.copy_from_slice(&piece.bytes(node.whole[0])[first * node.dtype.size()..][..out.len()]),
            Map::Spread if instruction.operands.is_empty() => {
                let starts = piece.elements(nodes[node.each[0]].whole[0]);
                expand::spread(simd, out, node.dtype, piece.bytes(node.whole[0]), starts, first);
            }
            Map::Spread if let &[source, mask] = &node.whole[..] => {
                gather::survivors(simd, out, node.dtype, piece.bytes(source), piece.bytes(mask), cast_slice(x));
            }
            Map::Spread => gather::in_order(simd, out, node.dtype, piece.bytes(node.whole[0]), cast_slice(x)),
            Map::Gather | Map::Member { .. } => {
                gather::gather(simd, out, node.dtype, piece.bytes(node.whole[0]), operand_dtype(), x)
            }
            Map::Take(input) => {
                let source = run.input(input, 1).map_or(cast_slice::<u64, u8>(&[]), |input| input.bytes());
                gather::gather(simd, out, node.dtype, source, operand_dtype(), x);
            }
            Map::Parent => expand::parents(simd, cast_slice_mut(out), starts(), first),
            Map::Local if instruction.operands.is_empty() => expand::locals(simd, cast_slice_mut(out), starts(), first),
            Map::Local => expand::locals_of_parents(simd, cast_slice_mut(out), starts(), first, cast_slice(x)),
            Map::Cast => {
                expand::wide_locals(simd, cast_slice_mut(out), piece.elements(nodes[node.each[0]].whole[0]), first)
            }
            Map::Count => expand::counts(simd, cast_slice_mut(out), &starts()[first..]),
            Map::Ways(n) => combinations::ways(simd, cast_slice_mut(out), cast_slice(x), n as i32),
            Map::Unrank { n, slot } => {
                combinations::unrank(simd, cast_slice_mut(out), cast_slice(x), cast_slice(y), n, slot)
            }
            Map::Slot { n, slot } => {
                let lists = combinations::Lists { starts: starts(), items: piece.elements(node.whole[1]), n };
                lists.slots(simd, [cast_slice_mut(out)], first, cast_slice(x), [slot]);
            }
            Map::Unary(_) | Map::Binary(_) | Map::Select => unreachable!("these have kernels"),
        }
    }
}
