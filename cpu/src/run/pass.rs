//! Runs a pass on a piece: cuts its domain into spans, and shares them out if they are many.

use gawky_kernels::{Result, cancel};

use super::frame::Frame;
use super::partial::Summaries;
use super::piece::Piece;
use super::sinks::{Deferred, feed};
use super::tuple_pass;
use crate::graph::Sink;
use crate::lists::{Span, Spans, Starts};
use crate::lower::{Passes, SinkCall};

/// Sorting lists into lanes pays only if they have this many tuples on average.
const MIN_TUPLES_FOR_LANES: usize = 3;

/// A check for cancellation may read the clock, which would show in a pass of short spans.
const SPANS_IN_CHECK: usize = 32;

pub(super) fn run(piece: &Piece, passes: &Passes, summaries: &mut Summaries) -> Result<()> {
    let (run, domain) = (piece.run, passes.by_positions.domain);
    let (len, lists) = (piece.len(domain), run.stage[domain].parent().map_or(0, |parent| piece.len(parent)));
    let by_lists = passes.by_lists.as_ref().filter(|by_lists| len >= by_lists.min_mean * lists);
    let pass = by_lists.map_or(&passes.by_positions, |by_lists| &by_lists.pass);
    let mut collected_slots = 0;
    for call in &pass.sinks {
        if let Sink::Collect { onto, .. } = call.sink {
            // SAFETY: the pass makes this column, and has not begun.
            unsafe { piece.column(call.node).bytes_mut() }.fill(0);
            collected_slots += piece.len(onto);
        }
    }
    // A histogram is filled while its indexes are in the first cache.
    let is_scatter =
        |call: &SinkCall| matches!(call.sink, Sink::Scatter(..) | Sink::Histogram(..) | Sink::Collect { .. });
    let is_histogram = pass.starts.is_none() && !pass.instructions.is_empty() && pass.sinks.iter().any(is_scatter);
    // Several totals read a span in turn, and while it is short the processor fetches the next by itself.
    let is_totals = pass.starts.is_none() && pass.sinks.len() > 1 && pass.instructions.is_empty();
    let size = if is_histogram || is_totals {
        (4 * pass.tile).min(run.cpu.morsel)
    } else if pass.only_takes() {
        // What a take reads would push a longer span out of the cache.
        run.cpu.morsel.div_ceil(2)
    } else {
        // Spans of lists must be long to hold whole lists.
        2 * run.cpu.morsel
    };
    let one_list = [0, len as u32];
    let starts = pass.starts.map_or(Starts::new(&one_list), |starts| piece.starts(starts));
    let tuples = passes
        .tuples
        .as_ref()
        .filter(|tuples| tuples.plan.collects() || len >= MIN_TUPLES_FOR_LANES * (starts.len() - 1));
    let spans: Vec<Span> = match tuples.map(|tuples| tuple_pass::run(piece, tuples)).transpose()? {
        Some(left_out) => left_out.into_iter().flat_map(|list| Spans::of_list(starts, size, list as usize)).collect(),
        None => Spans::new(starts, size).collect(),
    };
    if spans.is_empty() {
        return Ok(());
    }

    let job = |spans: &[Span], summaries: &mut Summaries| {
        let (mut frame, mut deferred) = (Frame::new(piece, pass, size.min(len))?, Deferred::default());
        for (number, span) in (1..).zip(spans) {
            if number % SPANS_IN_CHECK == 0 {
                cancel::check()?;
            }
            frame.compute(span.elements.clone())?;
            frame.pass.sinks.iter().try_for_each(|sink| feed(&frame, sink, span, summaries, &mut deferred))?;
        }
        Ok(deferred)
    };
    if len <= 2 * run.parallel().share {
        return job(&spans, summaries)?.finish(piece);
    }
    let spans_in_job = spans.len().div_ceil(run.max_partials(collected_slots)).max(run.parallel().share / size);
    let results = run.cpu.workers.try_map(spans.chunks(spans_in_job).collect(), &|spans| {
        let mut summaries = Summaries::new(run);
        Ok((job(spans, &mut summaries)?, summaries))
    })?;
    let mut deferred = Deferred::default();
    for (later, later_summaries) in results {
        deferred.merge(later)?;
        summaries.merge(later_summaries)?;
    }
    deferred.finish(piece)
}
