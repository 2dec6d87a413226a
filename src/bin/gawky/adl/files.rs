//! The queries on files: loaded whole, or streamed in chunks.

use std::path::PathBuf;

use gawky::{Array, Dataset, Device, OpenOptions, Result, concatenate};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{Analysis, Measurement};
use crate::clock::{Elapsed, timed};

const PROGRESS_STEPS: u64 = 1000;

fn options() -> OpenOptions {
    OpenOptions::new().group_by_prefix(true)
}

/// All the files as one array, whose columns are yet to be read.
pub fn open(paths: &[PathBuf], device: &Device) -> Result<Array> {
    let open = |path| gawky::open_with(path, &options().device(device));
    let mut files = paths.iter().map(open).collect::<Result<Vec<_>>>()?;
    Ok(if files.len() == 1 { files.remove(0) } else { concatenate(files, 0) })
}

impl Analysis<'_> {
    /// Reading overlaps computing, so one time covers both.
    pub(super) fn streamed(&self, paths: &[PathBuf], device: &Device, skip_bad_files: bool) -> Result<Measurement> {
        // It draws only on a terminal.
        let bar = ProgressBar::new(PROGRESS_STEPS)
            .with_style(ProgressStyle::with_template("{wide_bar} {percent:>3}% {msg}").expect("the template is valid"))
            .with_finish(ProgressFinish::AndClear);
        // A file that lacks a column of the query is a bad one, and not one of events that pass no cut.
        let mut dataset =
            Dataset::new(paths).options(options()).merge_types(false).device(device).progress(|progress| {
                bar.set_position((progress.fraction * PROGRESS_STEPS as f64) as u64);
                bar.set_message(format!("{} events", progress.rows));
            });
        if skip_bad_files {
            dataset = dataset.skip_bad_files(|_, error| bar.suspend(|| eprintln!("skipped a file: {error:#}")));
        }
        let nothing = (0, vec![vec![0; super::BINS + 2]; self.query.histograms.len()]);
        let fill = |events: &Array| Ok((events.len()?, self.counts(events)?));
        let add = |(events, mut total): (usize, Vec<Vec<i64>>), (more, counts): (usize, Vec<Vec<i64>>)| {
            total.iter_mut().flatten().zip(counts.iter().flatten()).for_each(|(total, count)| *total += count);
            Ok((events + more, total))
        };
        let before = device.counters();
        let ((events, counts), first) = timed(|| dataset.fold(nothing, fill, add))?;
        let work = device.counters().since(&before);
        Ok(Measurement { events, counts, load: Elapsed::default(), first, fastest: first, work })
    }
}
