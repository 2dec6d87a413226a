//! `gawky adl`: runs the ADL queries, and prints their histograms or their result lines.

mod files;
mod queries;
pub mod synthetic;

use std::io::{Write, stdout};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use gawky::{Array, Bins, Counters, Device, Histogram, Result, zip};
use serde_json::json;

pub use self::queries::{QUERIES, Query};
use crate::Outcome;
use crate::clock::{self, Elapsed, timed};

const BINS: usize = 100;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files of events, with columns such as Jet_pt or records such as Jet
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with = "events")]
    input: Vec<PathBuf>,
    /// Report a file that cannot be read, and go on without it
    #[arg(long, requires = "input", conflicts_with = "repeat")]
    skip_bad_files: bool,
    /// How many synthetic events to make
    #[arg(long, value_name = "N", default_value_t = 100_000, value_parser = clap::value_parser!(u32).range(..=200_000_000))]
    events: u32,
    /// Save the synthetic events to this file, and run nothing
    #[arg(long, value_name = "FILE", conflicts_with = "input")]
    save: Option<PathBuf>,
    /// The jets' b-tag column, if it is not Jet_btag
    #[arg(long, value_name = "COLUMN")]
    btag: Option<String>,
    /// Run one query, not all eight
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=8))]
    query: Option<u8>,
    /// auto, cpu, wgpu[:N] or cuda[:N]
    #[arg(long, value_name = "D", default_value = "auto")]
    device: String,
    /// Threads for reading and for the CPU [default: one for each core]
    #[arg(long, value_name = "T")]
    threads: Option<NonZeroUsize>,
    /// Keep the columns on the device, and time the fastest of this many further runs
    #[arg(long, value_name = "R")]
    repeat: Option<NonZeroUsize>,
    /// Print one JSON line for each query
    #[arg(long)]
    json: bool,
    /// Print each query's stages and kernels, and run nothing
    #[arg(long)]
    explain: bool,
    /// Also write each histogram to this folder, as SVG
    #[arg(long, value_name = "DIR")]
    plot: Option<PathBuf>,
}

/// One query's histograms, and what they cost.
struct Measurement {
    events: usize,
    counts: Vec<Vec<i64>>,
    load: Elapsed,
    first: Elapsed,
    fastest: Elapsed,
    work: Counters,
}

pub fn run(arguments: &Arguments) -> Outcome {
    crate::use_threads(arguments.threads)?;
    if let Some(path) = &arguments.save {
        return Ok(synthetic::events(arguments.events as usize)?.save(path)?);
    }
    let device = Device::open(&*arguments.device)?;
    let made = arguments.input.is_empty().then(|| synthetic::events(arguments.events as usize)).transpose()?;
    // Files are opened for each query, so that each pays for its own columns and then frees them.
    let events =
        || made.as_ref().map_or_else(|| files::open(&arguments.input, &device), |all| Ok(all.to_device(&device)));

    for (number, query) in (1..).zip(&QUERIES).filter(|(number, _)| arguments.query.is_none_or(|only| only == *number))
    {
        let analysis = Analysis { query, btag: arguments.btag.as_deref() };
        let text = if arguments.explain {
            format!("Q{number}: {}\n{}", query.title, analysis.record(&events()?).explain()?)
        } else {
            let run = match arguments.repeat {
                None if made.is_none() => analysis.streamed(&arguments.input, &device, arguments.skip_bad_files)?,
                repeat => analysis.resident(&events()?, repeat.map_or(0, NonZeroUsize::get))?,
            };
            if let Some(folder) = &arguments.plot {
                std::fs::create_dir_all(folder)
                    .map_err(|cause| format!("cannot create {}: {cause}", folder.display()))?;
                for (name, histogram) in histograms(query, &run) {
                    histogram.save_svg(folder.join(format!("q{number}_{name}.svg")))?;
                }
            }
            if arguments.json {
                result_line(number, query, &run, &device)
            } else {
                charts(number, query, &run, &device)?
            }
        };
        writeln!(stdout(), "{text}")?;
    }
    Ok(())
}

pub struct Analysis<'a> {
    pub query: &'a Query,
    pub btag: Option<&'a str>,
}

impl Analysis<'_> {
    /// The histograms as the fields of one array, so that one pass fills them all.
    fn record(&self, events: &Array) -> Array {
        let events = match self.btag.map(|column| column.strip_prefix("Jet_").unwrap_or(column)) {
            Some(field) => events.with_field(["Jet", "btag"], events.field("Jet").field(field)),
            None => events.clone(),
        };
        let fill = |(values, &(name, high)): (Array, _)| (name, values.histogram(Bins::regular(BINS, 0.0, high)));
        zip((self.query.values)(&events).into_iter().zip(self.query.histograms).map(fill))
    }

    pub fn counts(&self, events: &Array) -> Result<Vec<Vec<i64>>> {
        // A move from a GPU runs the plan, and one within the CPU does not.
        self.record(events).to_device(&Device::cpu()).eval()?.unzip_all()?.iter().map(Array::to_vec).collect()
    }

    fn resident(&self, events: &Array, repeats: usize) -> Result<Measurement> {
        let device = events.device()?;
        let ((), load) = timed(|| self.record(events).preload().and_then(|()| device.synchronize()))?;
        let before = device.counters();
        device.forget_kept();
        let (mut counts, first) = timed(|| self.counts(events))?;
        let mut work = device.counters().since(&before);
        let mut fastest = None;
        for _ in 0..repeats {
            let elapsed;
            device.forget_kept();
            (counts, elapsed) = timed(|| self.counts(events))?;
            fastest = Some(elapsed.least(fastest));
        }
        // Of every repeat, to show that none gained from another.
        work.reused = device.counters().since(&before).reused;
        Ok(Measurement { events: events.len()?, counts, load, first, fastest: fastest.unwrap_or(first), work })
    }
}

fn result_line(number: u8, query: &Query, run: &Measurement, device: &Device) -> String {
    let histogram =
        |(&(name, high), counts)| json!({"name": name, "bins": BINS, "low": 0, "high": high, "counts": counts});
    let line = json!({
        "engine": "gawky",
        "query": number,
        "events": run.events,
        "threads": rayon::current_num_threads(),
        "device": device.to_string(),
        "load_seconds": run.load.wall,
        "first_seconds": run.first.wall,
        "compute_seconds": run.fastest.wall,
        "load_cpu_seconds": run.load.cpu,
        "first_cpu_seconds": run.first.cpu,
        "compute_cpu_seconds": run.fastest.cpu,
        "peak_rss_bytes": clock::peak_memory(),
        "launches": run.work.launches,
        "readbacks": run.work.readbacks,
        "fallbacks": run.work.fallbacks,
        "reused": run.work.reused,
        "histograms": query.histograms.iter().zip(&run.counts).map(histogram).collect::<Vec<_>>(),
    });
    line.to_string()
}

fn histograms(query: &Query, run: &Measurement) -> impl Iterator<Item = (&'static str, Histogram)> {
    query.histograms.iter().zip(&run.counts).map(|(&(name, high), counts)| {
        (name, Histogram::from_parts([Bins::regular(BINS, 0.0, high).label(name)], counts.clone(), counts.clone()))
    })
}

fn charts(number: u8, query: &Query, run: &Measurement, device: &Device) -> Result<String> {
    let emulated = if device.is_software() { " (software)" } else { "" };
    let milliseconds = 1e3 * run.fastest.wall;
    let head =
        format!("Q{number}: {}\n{} events in {milliseconds:.2} ms on {device}{emulated}\n", query.title, run.events);
    histograms(query, run).try_fold(head, |text, (_, histogram)| Ok(text + "\n" + &histogram.to_text()?))
}
