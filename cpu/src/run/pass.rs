//! Runs a pass on a piece: cuts its domain into spans, and shares them out if they are many.

use gawky_kernels::{Result, cancel};

use super::drain::{Unfinished, drain};
use super::frame::Frame;
use super::partial::Summaries;
use super::piece::Piece;
use crate::kernels::{Span, Spans};
use crate::lower::{Drain, Lanes, Pass, Sink};

/// Sorting lists into lanes pays only if they have this many tuples on average.
const TUPLES_FOR_LANES: usize = 3;

/// A check for cancellation may read the clock, which would show in a pass of short spans.
const SPANS_IN_CHECK: usize = 32;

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
        for (number, span) in (1..).zip(spans) {
            if number % SPANS_IN_CHECK == 0 {
                cancel::check()?;
            }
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
