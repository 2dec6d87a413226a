//! Feeds a span to a sink, and merges what several spans leave of one result.

use std::collections::hash_map::Entry;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Result, Scalar};
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::partial::{Summaries, Summary};
use super::piece::Piece;
use crate::graph::{NodeId, Sink};
use crate::lists::{Span, Starts};
use crate::lower::SinkCall;
use crate::primitives::reduce::{self, ArgReduction};
use crate::primitives::scatter::{Entries, Places, ScatterSums, Weights};

/// What a part of a long list gives to a reduction: its fold, or an item that could win and its place.
struct ListPart {
    node: NodeId,
    sink: Sink,
    list: usize,
    value: Option<(Scalar, usize)>,
}

/// What some spans leave to be merged with the rest.
#[derive(Default)]
pub(super) struct Deferred {
    parts: Vec<ListPart>,
    collected: FxHashMap<NodeId, ScatterSums>,
}

impl Deferred {
    pub fn merge(&mut self, later: Deferred) -> Result<()> {
        self.parts.extend(later.parts);
        later.collected.into_iter().try_for_each(|(node, sums)| match self.collected.entry(node) {
            Entry::Occupied(earlier) => earlier.into_mut().merge(sums),
            Entry::Vacant(first) => Ok(_ = first.insert(sums)),
        })
    }

    pub fn finish(mut self, piece: &Piece) -> Result<()> {
        self.parts.sort_by_key(|part| part.node);
        self.parts.chunk_by(|a, b| (a.node, a.list) == (b.node, b.list)).for_each(|parts| finish_list(piece, parts));
        // SAFETY: the pass makes these columns, and all its spans have ended.
        self.collected.into_iter().try_for_each(|(node, sums)| sums.add_to(unsafe { piece.column(node).bytes_mut() }))
    }
}

pub(super) fn feed(
    frame: &Frame,
    call: &SinkCall,
    span: &Span,
    summaries: &mut Summaries,
    later: &mut Deferred,
) -> Result<()> {
    let Deferred { parts, collected } = later;
    let (piece, run) = (frame.piece, frame.piece.run);
    let (simd, node) = (run.cpu.simd, &run.program.nodes[call.node]);
    let operand =
        |number: usize| call.operands.get(number).map(|&location| frame.read(location, 0..span.elements.len()));
    let (values, dtype) =
        (operand(0).unwrap_or_default(), node.each.first().map_or(node.dtype, |&id| run.program.nodes[id].dtype));
    let starts = || span.starts(piece.starts(node.whole[0]));
    let skipped = || span.elements.start - starts()[0] as usize;
    // SAFETY: the pass makes this column, nothing reads it before the pass ends, and no other span has these lists.
    let out = || unsafe { piece.column(call.node).slice(span.lists.clone()).bytes_mut() };
    let part = |value| ListPart { node: call.node, sink: call.sink, list: span.lists.start, value };
    // Counting takes twice as long as a map.
    let prefetch = |elements: usize| piece.prefetcher.advance(2 * elements);
    match call.sink {
        Sink::Reduce(fold) if span.is_part => parts.push(part(Some((reduce::total(simd, fold, dtype, values), 0)))),
        Sink::Reduce(fold) => reduce::reduce(simd, out(), fold, dtype, values, starts())?,
        Sink::ArgReduce(extreme) => {
            let reduction = ArgReduction { extreme, dtype, values, mask: operand(1) };
            if span.is_part {
                let candidates = reduction.candidates(simd)?.map(|(place, value)| Some((value, skipped() + place)));
                parts.extend(candidates.chain([None]).map(part));
            } else {
                reduction.of_lists(simd, cast_slice_mut(out()), starts())?;
            }
        }
        Sink::Collect { onto, .. } => {
            let sums = collected.entry(call.node).or_insert_with(|| ScatterSums::new(node.dtype, piece.len(onto)));
            let weights = Weights::Numbers(operand(1).unwrap_or_default());
            sums.add(simd, Entries { index_dtype: dtype, index: values, weights }, &prefetch)?;
        }
        Sink::Scatter(..) if !node.whole.is_empty() => {
            let part = [0, span.elements.len() as u32];
            let places = Places { starts: if span.is_part { Starts::new(&part) } else { starts() }, first: skipped() };
            match summaries.of(run, call.node) {
                Summary::Scatter(sums) => sums.add_by_place(simd, places, operand(0))?,
                Summary::Maxima(maxima) => maxima.raise_by_place(simd, places, cast_slice(values))?,
                Summary::Total(..) | Summary::Float64Sum(_) => unreachable!("these are totals"),
            }
        }
        Sink::Total(_) | Sink::Scatter(..) | Sink::Histogram(..) => match summaries.of(run, call.node) {
            Summary::Scatter(sums) if let Sink::Histogram(bins, _) = call.sink => {
                let values = (cast_slice(values), run.arguments.bins[bins.index()]);
                sums.add_values(simd, values, operand(1), &prefetch)?;
            }
            Summary::Total(fold, any) if node.dtype == DType::Bool && dtype.is_float() => {
                *any = fold.apply(*any, reduce::has_nan(simd, dtype, values).into());
            }
            Summary::Total(fold, total) => {
                *total = fold.apply(*total, reduce::total(simd, *fold, dtype, values).cast(total.dtype()))
            }
            Summary::Maxima(maxima) => maxima.raise(dtype, values, cast_slice(operand(1).unwrap_or_default()))?,
            Summary::Float64Sum(sum) => sum.add_all(simd, cast_slice(values)),
            Summary::Scatter(sums) => {
                let weights = match operand(1) {
                    Some(mask) if run.program.nodes[node.each[1]].dtype == DType::Bool => Weights::Mask(mask),
                    weights => weights.map_or(Weights::Ones, Weights::Numbers),
                };
                sums.add(simd, Entries { index_dtype: dtype, index: values, weights }, &prefetch)?;
            }
        },
    }
    Ok(())
}

/// Writes the result of one reduction of one long list.
fn finish_list(piece: &Piece, parts: &[ListPart]) {
    let ListPart { node, sink, list, .. } = parts[0];
    let values: Vec<(Scalar, usize)> = parts.iter().filter_map(|part| part.value).collect();
    let result = match sink {
        Sink::ArgReduce(extreme) => {
            let best =
                values.into_iter().reduce(|best, item| if extreme.prefers(item.0, best.0) { item } else { best });
            Scalar::from(best.map_or(-1, |(_, place)| place as i32))
        }
        Sink::Reduce(fold) => fold_pairwise(fold, &values).cast(piece.run.program.nodes[node].dtype),
        Sink::Total(_) | Sink::Scatter(..) | Sink::Histogram(..) | Sink::Collect { .. } => return,
    };
    // SAFETY: the pass makes this column, and all its spans have ended.
    let out = unsafe { piece.column(node).slice(list..list + 1).bytes_mut() };
    out.copy_from_slice(&result.bits().to_le_bytes()[..out.len()]);
}

fn fold_pairwise(fold: gawky_kernels::Fold, values: &[(Scalar, usize)]) -> Scalar {
    match values.split_at(values.len() / 2) {
        ([], _) => values[0].0,
        (left, right) => fold.apply(fold_pairwise(fold, left), fold_pairwise(fold, right)),
    }
}
