//! Feeds a span to a sink, and merges what several spans leave of one result.

use std::collections::hash_map::Entry;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Result, Scalar};
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::partial::{Summaries, Summary};
use super::piece::Piece;
use crate::kernels::arg_reduce::Contest;
use crate::kernels::scatter::{Entries, Tally, Weights};
use crate::kernels::{Span, reduce};
use crate::lower::{Drain, NodeId, Sink};

/// What a part of a long list gives to a reduction: its fold, or an item that could win and its place.
struct Share {
    node: NodeId,
    sink: Sink,
    list: usize,
    value: Option<(Scalar, usize)>,
}

/// What some spans leave to be merged with the rest.
#[derive(Default)]
pub(super) struct Unfinished {
    shares: Vec<Share>,
    collected: FxHashMap<NodeId, Tally>,
}

impl Unfinished {
    pub fn absorb(&mut self, later: Unfinished) -> Result<()> {
        self.shares.extend(later.shares);
        later.collected.into_iter().try_for_each(|(node, tally)| match self.collected.entry(node) {
            Entry::Occupied(earlier) => earlier.into_mut().absorb(tally),
            Entry::Vacant(first) => Ok(_ = first.insert(tally)),
        })
    }

    pub fn finish(mut self, piece: &Piece) -> Result<()> {
        self.shares.sort_by_key(|share| share.node);
        self.shares.chunk_by(|a, b| (a.node, a.list) == (b.node, b.list)).for_each(|shares| finish_list(piece, shares));
        // SAFETY: the pass makes these columns, and all its spans have ended.
        self.collected.into_iter().try_for_each(|(node, tally)| tally.add_to(unsafe { piece.column(node).bytes_mut() }))
    }
}

pub(super) fn drain(
    frame: &Frame,
    drain: &Drain,
    span: &Span,
    summaries: &mut Summaries,
    later: &mut Unfinished,
) -> Result<()> {
    let Unfinished { shares, collected } = later;
    let (piece, run) = (frame.piece, frame.piece.run);
    let (simd, node) = (run.cpu.simd, &run.program.nodes[drain.node]);
    let operand = |number: usize| drain.operands.get(number).map(|&place| frame.read(place, 0..span.elements.len()));
    let (values, dtype) = (operand(0).unwrap_or_default(), run.program.nodes[node.each[0]].dtype);
    let starts = || span.starts(piece.elements(node.whole[0]));
    // SAFETY: the pass makes this column, nothing reads it before the pass ends, and no other span has these lists.
    let out = || unsafe { piece.column(drain.node).slice(span.lists.clone()).bytes_mut() };
    let share = |value| Share { node: drain.node, sink: drain.sink, list: span.lists.start, value };
    // Counting takes twice as long as a map.
    let meanwhile = |elements: usize| piece.ahead.request(2 * elements);
    match drain.sink {
        Sink::Reduce(fold) if span.is_part => shares.push(share(Some((reduce::total(simd, fold, dtype, values), 0)))),
        Sink::Reduce(fold) => reduce::reduce(simd, out(), fold, dtype, values, starts())?,
        Sink::ArgReduce(extreme) => {
            let contest = Contest { extreme, dtype, values, mask: operand(1) };
            if span.is_part {
                let skipped = span.elements.start - starts()[0] as usize;
                let finalists = contest.finalists(simd)?.map(|(place, value)| Some((value, skipped + place)));
                shares.extend(finalists.chain([None]).map(share));
            } else {
                contest.winners(simd, cast_slice_mut(out()), starts())?;
            }
        }
        Sink::Collect { onto, .. } => {
            let tally = collected.entry(drain.node).or_insert_with(|| Tally::new(node.dtype, piece.len(onto)));
            let weights = Weights::Numbers(operand(1).unwrap_or_default());
            tally.add(simd, Entries { index_dtype: dtype, index: values, weights }, &meanwhile)?;
        }
        Sink::Total(_) | Sink::Scatter(_) | Sink::Histogram(..) => match summaries.of(run, drain.node) {
            Summary::Scatter(tally) if let Sink::Histogram(bins, _) = drain.sink => {
                let values = (cast_slice(values), run.arguments.bins[bins.index()]);
                tally.add_values(simd, values, operand(1), &meanwhile)?;
            }
            Summary::Total(fold, total) => *total = fold.apply(*total, reduce::total(simd, *fold, dtype, values)),
            Summary::Float64Sum(sum) => sum.add_all(simd, cast_slice(values)),
            Summary::Scatter(tally) => {
                let weights = match operand(1) {
                    Some(mask) if run.program.nodes[node.each[1]].dtype == DType::Bool => Weights::Mask(mask),
                    weights => weights.map_or(Weights::Ones, Weights::Numbers),
                };
                tally.add(simd, Entries { index_dtype: dtype, index: values, weights }, &meanwhile)?;
            }
        },
    }
    Ok(())
}

/// Writes the result of one reduction of one long list.
fn finish_list(piece: &Piece, shares: &[Share]) {
    let Share { node, sink, list, .. } = shares[0];
    let values: Vec<(Scalar, usize)> = shares.iter().filter_map(|share| share.value).collect();
    let result = match sink {
        Sink::ArgReduce(extreme) => {
            let best =
                values.into_iter().reduce(|best, item| if extreme.prefers(item.0, best.0) { item } else { best });
            Scalar::from(best.map_or(-1, |(_, place)| place as i32))
        }
        Sink::Reduce(fold) => fold_pairwise(fold, &values).cast(piece.run.program.nodes[node].dtype),
        Sink::Total(_) | Sink::Scatter(_) | Sink::Histogram(..) | Sink::Collect { .. } => return,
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
