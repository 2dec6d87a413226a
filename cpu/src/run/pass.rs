//! Runs a pass on a piece: cuts its domain into spans, shares them out if they are many, and feeds the sinks.

use bytemuck::cast_slice_mut;
use gawky_kernels::{DType, Result, Scalar};

use super::frame::Frame;
use super::partial::{Summaries, Summary};
use super::piece::Piece;
use crate::kernels::arg_reduce::Contest;
use crate::kernels::reduce;
use crate::kernels::scatter::{Entries, Weights};
use crate::kernels::{Span, Spans};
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

pub(super) fn run(piece: &Piece, pass: &Pass, lanes: Option<&Lanes>, summaries: &mut Summaries) -> Result<()> {
    let (run, len) = (piece.run, piece.len(pass.domain));
    // Spans of lists must be long to hold whole lists. A histogram is filled while its indexes are in the first cache.
    let is_histogram = pass.starts.is_none() && pass.drains.iter().any(|drain| matches!(drain.sink, Sink::Scatter(_)));
    let size = if is_histogram { (2 * pass.tile).min(run.cpu.morsel) } else { 2 * run.cpu.morsel };
    let one_list = [0, len as u32];
    let starts = pass.starts.map_or(&one_list[..], |starts| piece.elements(starts));
    let lanes = lanes.filter(|_| len >= TUPLES_FOR_LANES * (starts.len() - 1));
    let spans: Vec<Span> = match lanes.map(|lanes| super::lanes::run(piece, lanes)).transpose()? {
        Some(left_out) => left_out.into_iter().flat_map(|list| Spans::of_list(starts, size, list as usize)).collect(),
        None => Spans::new(starts, size).collect(),
    };
    if spans.is_empty() {
        return Ok(());
    }

    let job = |spans: &[Span], summaries: &mut Summaries| {
        let (mut frame, mut shares) = (Frame::new(piece, pass, size.min(len))?, Vec::new());
        for span in spans {
            frame.compute(span.elements.clone());
            pass.drains.iter().try_for_each(|sink| drain(&frame, sink, span, summaries, &mut shares))?;
        }
        Ok(shares)
    };
    let mut shares = Vec::new();
    let spans_in_job = spans.len().div_ceil(run.most_partials()).max(run.sharing().share / size);
    if len <= 2 * run.sharing().share {
        shares = job(&spans, summaries)?;
    } else {
        let jobs = spans.chunks(spans_in_job).collect();
        let results = run.cpu.workers.try_map(jobs, &|spans| {
            let mut summaries = Summaries::new(run);
            Ok((job(spans, &mut summaries)?, summaries))
        })?;
        for (later_shares, later_summaries) in results {
            shares.extend(later_shares);
            summaries.absorb(later_summaries)?;
        }
    }
    shares.sort_by_key(|share| share.node);
    shares.chunk_by(|a, b| (a.node, a.list) == (b.node, b.list)).for_each(|shares| finish_list(piece, shares));
    Ok(())
}

fn drain(frame: &Frame, drain: &Drain, span: &Span, summaries: &mut Summaries, shares: &mut Vec<Share>) -> Result<()> {
    let (piece, run) = (frame.piece, frame.piece.run);
    let (simd, node) = (run.cpu.simd, &run.program.nodes[drain.node]);
    let operand = |number: usize| drain.operands.get(number).map(|&place| frame.read(place, 0..span.elements.len()));
    let (values, dtype) = (operand(0).unwrap_or_default(), run.program.nodes[node.each[0]].dtype);
    let starts = || span.starts(piece.elements(node.whole[0]));
    // SAFETY: the pass makes this column, nothing reads it before the pass ends, and no other span has these lists.
    let out = || unsafe { piece.column(drain.node).slice(span.lists.clone()).bytes_mut() };
    let share = |value| Share { node: drain.node, sink: drain.sink, list: span.lists.start, value };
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
        Sink::Total(_) | Sink::Scatter(_) => match summaries.of(run, drain.node) {
            Summary::Total(fold, total) => *total = fold.apply(*total, reduce::total(simd, *fold, dtype, values)),
            Summary::Scatter(tally) => {
                let weights = match operand(1) {
                    Some(mask) if run.program.nodes[node.each[1]].dtype == DType::Bool => Weights::Mask(mask),
                    weights => weights.map_or(Weights::Ones, Weights::Numbers),
                };
                tally.add(simd, Entries { index_dtype: dtype, index: values, weights })?;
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
        Sink::Total(_) | Sink::Scatter(_) => return,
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
