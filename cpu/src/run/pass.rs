//! Runs a pass on a piece: cuts its domain into spans, shares them out if they are many, and feeds the sinks.

use std::collections::hash_map::Entry;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Result, Scalar};
use rustc_hash::FxHashMap;

use super::frame::Frame;
use super::partial::{Summaries, Summary};
use super::piece::Piece;
use crate::kernels::arg_reduce::Contest;
use crate::kernels::scatter::{Entries, Tally, Weights};
use crate::kernels::{Span, Spans, reduce};
use crate::lower::{Drain, Lanes, NodeId, Pass, Sink};

/// Sorting lists into lanes pays only if they have this many tuples on average.
const TUPLES_FOR_LANES: usize = 3;

/// What a part of a long list gives to a reduction: its fold, or an item that could win and its place.
struct Share {
    node: NodeId,
    sink: Sink,
    list: usize,
    value: Option<(Scalar, usize)>,
}

/// What some spans leave to be merged with the rest.
#[derive(Default)]
struct Unfinished {
    shares: Vec<Share>,
    collected: FxHashMap<NodeId, Tally>,
}

pub(super) fn run(piece: &Piece, pass: &Pass, lanes: Option<&Lanes>, summaries: &mut Summaries) -> Result<()> {
    let (run, len) = (piece.run, piece.len(pass.domain));
    let mut collected_slots = 0;
    for drain in &pass.drains {
        if let Sink::Collect { onto, .. } = drain.sink {
            // SAFETY: the pass makes this column, and has not begun.
            unsafe { piece.column(drain.node).bytes_mut() }.fill(0);
            collected_slots += piece.len(onto);
        }
    }
    // Spans of lists must be long to hold whole lists. A histogram is filled while its indexes are in the first cache.
    let is_scatter =
        |drain: &Drain| matches!(drain.sink, Sink::Scatter(_) | Sink::Histogram(..) | Sink::Collect { .. });
    let is_histogram = pass.starts.is_none() && !pass.instructions.is_empty() && pass.drains.iter().any(is_scatter);
    let size = if is_histogram { (2 * pass.tile).min(run.cpu.morsel) } else { 2 * run.cpu.morsel };
    let one_list = [0, len as u32];
    let starts = pass.starts.map_or(&one_list[..], |starts| piece.elements(starts));
    let lanes = lanes.filter(|lanes| lanes.collects() || len >= TUPLES_FOR_LANES * (starts.len() - 1));
    let spans: Vec<Span> = match lanes.map(|lanes| super::lanes::run(piece, lanes)).transpose()? {
        Some(left_out) => left_out.into_iter().flat_map(|list| Spans::of_list(starts, size, list as usize)).collect(),
        None => Spans::new(starts, size).collect(),
    };
    if spans.is_empty() {
        return Ok(());
    }

    let job = |spans: &[Span], summaries: &mut Summaries| {
        let (mut frame, mut unfinished) = (Frame::new(piece, pass, size.min(len))?, Unfinished::default());
        for span in spans {
            frame.compute(span.elements.clone());
            pass.drains.iter().try_for_each(|sink| drain(&frame, sink, span, summaries, &mut unfinished))?;
        }
        Ok(unfinished)
    };
    if len <= 2 * run.sharing().share {
        return job(&spans, summaries)?.finish(piece);
    }
    let spans_in_job = spans.len().div_ceil(run.most_partials(collected_slots)).max(run.sharing().share / size);
    let results = run.cpu.workers.try_map(spans.chunks(spans_in_job).collect(), &|spans| {
        let mut summaries = Summaries::new(run);
        Ok((job(spans, &mut summaries)?, summaries))
    })?;
    let mut unfinished = Unfinished::default();
    for (later, later_summaries) in results {
        unfinished.absorb(later)?;
        summaries.absorb(later_summaries)?;
    }
    unfinished.finish(piece)
}

impl Unfinished {
    fn absorb(&mut self, later: Unfinished) -> Result<()> {
        self.shares.extend(later.shares);
        later.collected.into_iter().try_for_each(|(node, tally)| match self.collected.entry(node) {
            Entry::Occupied(earlier) => earlier.into_mut().absorb(tally),
            Entry::Vacant(first) => Ok(_ = first.insert(tally)),
        })
    }

    fn finish(mut self, piece: &Piece) -> Result<()> {
        self.shares.sort_by_key(|share| share.node);
        self.shares.chunk_by(|a, b| (a.node, a.list) == (b.node, b.list)).for_each(|shares| finish_list(piece, shares));
        // SAFETY: the pass makes these columns, and all its spans have ended.
        self.collected.into_iter().try_for_each(|(node, tally)| tally.add_to(unsafe { piece.column(node).bytes_mut() }))
    }
}

fn drain(frame: &Frame, drain: &Drain, span: &Span, summaries: &mut Summaries, later: &mut Unfinished) -> Result<()> {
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
