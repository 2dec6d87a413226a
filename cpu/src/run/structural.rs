//! Computes a tile of the maps that need more than their operands' tiles: the piece's columns, lists or arguments.

use std::array::from_fn;
use std::cell::Cell;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{Domain, InputId, Scalar};

use super::piece::Piece;
use crate::graph::{Map, Node, NodeId, Work};
use crate::lists::Window;
use crate::lower::Instruction;
use crate::primitives::combinations::{self, TupleLists};
use crate::primitives::expand::{self, Sources, regular};
use crate::primitives::map::{self, Operands};
use crate::primitives::{gather, scatter};

/// For one pass, and so for one domain.
pub(super) struct TileContext<'a> {
    piece: &'a Piece<'a>,
    /// That of the latest tile.
    window: Cell<Option<Window<'a>>>,
}

impl<'a> TileContext<'a> {
    pub fn new(piece: &'a Piece<'a>) -> TileContext<'a> {
        TileContext { piece, window: Cell::new(None) }
    }

    fn window(&self, starts: NodeId, first: usize, len: usize) -> Window<'a> {
        let window = match self.window.get() {
            Some(latest) => latest.moved(first..first + len),
            None => Window::new(self.piece.starts(starts), first..first + len),
        };
        self.window.set(Some(window));
        window
    }

    #[inline(never)]
    pub fn bundle<const N: usize>(
        &self,
        members: &[NodeId],
        first: usize,
        outs: [&mut [u32]; N],
        index: Option<&[u32]>,
    ) {
        let (piece, nodes) = (self.piece, &self.piece.run.program.nodes);
        let (Node { work, whole, .. }, mut sources) = (&nodes[members[0]], [&[][..]; N]);
        for k in 0..N {
            sources[k] = piece.elements(nodes[members[k]].whole[0]);
        }
        let Some(index) = index else {
            let (simd, window) = (piece.run.cpu.simd, self.window(whole[1], first, outs[0].len()));
            return expand::copy_columns(simd, outs, sources, window, piece.elements(whole[2]));
        };
        let (simd, n) = match *work {
            Work::Map(Map::Slot { n, .. }) => (piece.run.cpu.simd, n),
            Work::Map(Map::Spread) => return gather::several::<true, N>(piece.run.cpu.simd, outs, sources, index),
            _ => return gather::several::<false, N>(piece.run.cpu.simd, outs, sources, index),
        };
        let slots = from_fn(|k| if let Work::Map(Map::Slot { slot, .. }) = nodes[members[k]].work { slot } else { 0 });
        let lists = TupleLists { starts: piece.starts(whole[0]), items: piece.elements(whole[1]), n };
        lists.slots(simd, outs.map(cast_slice_mut), first, index, slots);
    }

    /// Tells whether the guess holds.
    #[inline(never)]
    pub fn take_within(&self, id: NodeId, from: InputId, out: &mut [u8], index: &[u8], length: &[u8]) -> bool {
        let (run, node) = (self.piece.run, &self.piece.run.program.nodes[id]);
        let index_dtype = run.program.nodes[node.each[0]].dtype;
        let length = with_type!(index_dtype, I => usize::try_from(cast_slice::<u8, I>(length)[0]); I32: i32; i64);
        let source =
            length.ok().and_then(|length| Some(&run.input(from, length).ok()?.bytes()[..length * node.dtype.size()]));
        source.is_some_and(|source| gather::if_in_range(run.cpu.simd, out, node.dtype, source, index_dtype, index))
    }

    #[inline(never)]
    pub fn map(&self, instruction: &Instruction, first: usize, out: &mut [u8], [x, y, _]: &Operands) {
        let (piece, run) = (self.piece, self.piece.run);
        let (simd, nodes) = (run.cpu.simd, &run.program.nodes);
        let node = &nodes[instruction.node];
        let Work::Map(work) = node.work else { return };
        let operand_dtype = || nodes[node.each[0]].dtype;
        let starts = || piece.starts(node.whole[0]);
        let (len, has_index) = (out.len() / node.dtype.size(), !instruction.operands.is_empty());
        let (source, window) = (|| piece.bytes(node.whole[0]), |starts| self.window(starts, first, len));
        let input = |input: InputId| run.input(input, 1).map_or(cast_slice::<u64, u8>(&[]), |input| input.bytes());
        let size = || match run.stage[node.domain] {
            Domain::Regular { size, .. } => Some(run.size(size)).filter(|size| size + len <= regular::LIMIT),
            _ => None,
        };
        match work {
            Map::Const(constant) => map::fill(simd, out, node.dtype, constant),
            Map::Param(param) => map::fill(simd, out, node.dtype, run.arguments.params[param.index()]),
            Map::Element(input, place) => {
                let input = run.arguments.inputs[input.index()].host().ok().filter(|input| place < input.len());
                map::fill(simd, out, node.dtype, input.map_or(Scalar::zero(node.dtype), |input| input.get(place)));
            }
            Map::Word(from) => {
                gather::words_of_bytes(simd, cast_slice_mut(out), from.map_or_else(source, input), operand_dtype(), x)
            }
            Map::Position => {
                map::positions(simd, cast_slice_mut(out), (piece.extent.of(node.domain).start + first) as i64)
            }
            Map::NarrowPosition => {
                map::places(simd, cast_slice_mut(out), (piece.extent.of(node.domain).start + first) as u32)
            }
            Map::Origin(domain) => {
                map::fill(simd, out, node.dtype, Scalar::from(piece.extent.of(domain).start as i64).cast(node.dtype));
            }
            Map::Place => map::places(simd, cast_slice_mut(out), first as u32),
            Map::Bin(bins) => {
                scatter::bin(simd, cast_slice_mut(out), operand_dtype(), x, run.arguments.bins[bins.index()])
            }
            Map::InRanges(ranges) => map::in_ranges(simd, out, x, ranges),
            Map::Strided => {
                let Domain::Regular { size, .. } = run.stage[nodes[node.whole[0]].home(run.stage)] else {
                    unreachable!("only regular lists have a stride")
                };
                let (size, place) = (run.size(size), cast_slice::<u8, u32>(x)[0] as usize);
                gather::strided(simd, out, node.dtype, &source()[first * size * node.dtype.size()..], size, place);
            }
            Map::Repeat => {
                if !size().is_some_and(|size| regular::repeat(simd, out, node.dtype, source(), first, size)) {
                    expand::spread(simd, out, node.dtype, source(), window(node.whole[1]));
                }
            }
            Map::IsFirst => expand::firsts(out, window(node.whole[0])),
            Map::Copy => out.copy_from_slice(&source()[first * node.dtype.size()..][..out.len()]),
            Map::Shift(by) => expand::shift(out, node.dtype, source(), first as i64 + i64::from(by)),
            Map::TakeShifted(from) => {
                let position = (piece.extent.of(node.domain).start + first) as i64;
                expand::shift(out, node.dtype, input(from), position.wrapping_add(cast_slice(x)[0]));
            }
            Map::Spread if !has_index => expand::spread(simd, out, node.dtype, source(), window(node.whole[1])),
            Map::Spread => gather::in_order(simd, out, node.dtype, source(), cast_slice(x)),
            Map::Compact => {
                gather::survivors(simd, out, node.dtype, source(), piece.bytes(node.whole[1]), cast_slice(x))
            }
            Map::Run if !has_index => {
                let distances = Sources::Distances(piece.elements(node.whole[2]));
                expand::copy_runs(simd, out, node.dtype, source(), window(node.whole[1]), distances);
            }
            Map::Gather | Map::Run | Map::Member { .. } => {
                gather::gather(simd, out, node.dtype, source(), operand_dtype(), x)
            }
            Map::TakeRun(from) if !has_index => {
                let firsts = Sources::Firsts(piece.elements(node.whole[1]));
                expand::copy_runs(simd, out, node.dtype, input(from), window(node.whole[0]), firsts);
            }
            Map::Take(from) | Map::TakeRun(from) => {
                gather::gather(simd, out, node.dtype, input(from), operand_dtype(), x)
            }
            Map::Parent if let Some(size) = size() => regular::parents(simd, cast_slice_mut(out), first, size),
            Map::Local if let Some(size) = size() => regular::locals(simd, cast_slice_mut(out), first, size),
            Map::Parent => expand::parents(simd, cast_slice_mut(out), window(node.whole[0])),
            Map::Local if !has_index => expand::locals(simd, cast_slice_mut(out), window(node.whole[0])),
            Map::Local => expand::locals_of_parents(simd, cast_slice_mut(out), starts(), first, cast_slice(x)),
            Map::Cast => expand::wide_locals(simd, cast_slice_mut(out), window(nodes[node.each[0]].whole[0])),
            Map::Count => expand::counts(simd, cast_slice_mut(out), &starts()[first..]),
            Map::Ways(n) => combinations::ways(simd, cast_slice_mut(out), cast_slice(x), n as i32),
            Map::Unrank { n, slot } => {
                combinations::unrank(simd, cast_slice_mut(out), cast_slice(x), cast_slice(y), n, slot)
            }
            Map::Slot { n, slot } => {
                let lists = TupleLists { starts: starts(), items: piece.elements(node.whole[1]), n };
                lists.slots(simd, [cast_slice_mut(out)], first, cast_slice(x), [slot]);
            }
            Map::Unary(_) | Map::Binary(_) | Map::Select | Map::TakeWithin(_) => unreachable!("these have kernels"),
        }
    }
}
