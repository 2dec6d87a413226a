//! `gawky bench`: operations and queries on each device, side by side.

mod table;
mod workloads;

use std::io::{Write, stdout};
use std::num::NonZeroUsize;

use gawky::{Array, DType, Device, Result, concatenate};
use serde::Serialize;

use self::workloads::{DISTRIBUTIONS, DTYPES, Distribution, WORKLOADS, Workload, agree, checksum};
use crate::clock::timed;
use crate::{Fallible, Outcome, adl};

#[derive(clap::Args)]
pub struct Arguments {
    /// The devices to compare [default: the CPU and every real GPU]
    #[arg(long, value_name = "D", num_args = 1..)]
    device: Vec<String>,
    /// Numbers in each input; the queries get a quarter as many events
    #[arg(long, value_name = "N", default_value_t = 4_000_000, value_parser = clap::value_parser!(u32).range(4000..=800_000_000))]
    elements: u32,
    /// Time only the operations and queries with these names, such as sum or Q6
    #[arg(long, value_name = "NAME", num_args = 1..)]
    only: Vec<String>,
    /// Leave out the operations on float64
    #[arg(long)]
    float32: bool,
    /// Threads for the CPU [default: one for each core]
    #[arg(long, value_name = "T")]
    threads: Option<NonZeroUsize>,
    /// Time the fastest of this many runs
    #[arg(long, value_name = "R", default_value = "5")]
    repeat: NonZeroUsize,
    /// Print one JSON line for each measurement
    #[arg(long)]
    json: bool,
}

/// One operation on one device. Seconds leave out transfers and compilation, which are given apart.
#[derive(Clone, Default, Serialize)]
struct Measurement {
    operation: String,
    lists: &'static str,
    dtype: String,
    elements: usize,
    device: String,
    software: bool,
    seconds: f64,
    /// What the first run took beyond the fastest.
    compile_seconds: f64,
    transfer_seconds: f64,
    /// The bytes of the input and the result for each second, as a share of the device's copy bandwidth.
    bandwidth_share: Option<f64>,
    fallbacks: u64,
    /// Buffers that one repeat found kept from another, of which there must be none.
    reused: u64,
    checksum: f64,
}

struct Contender {
    device: Device,
    /// Bytes read and written in a second of copying.
    bandwidth: f64,
}

pub fn run(arguments: &Arguments) -> Outcome {
    crate::use_threads(arguments.threads)?;
    let mut devices = arguments.device.iter().map(|name| Device::open(&**name)).collect::<Result<Vec<_>>>()?;
    if devices.is_empty() {
        devices = Device::all().into_iter().filter(|device| !device.is_software()).collect();
    }
    let contenders = devices.into_iter().map(|device| arguments.contender(device)).collect::<Result<Vec<_>>>()?;
    let report = |row: Vec<Measurement>| -> Outcome {
        if let Some(odd) = row.iter().find(|other| !agree(other.checksum, row[0].checksum)) {
            return Err(format!("{} and {} disagree on {}", row[0].device, odd.device, odd.operation).into());
        }
        let lines =
            if arguments.json { row.iter().map(serde_json::to_string).collect() } else { Ok(vec![table::row(&row)]) };
        Ok(writeln!(stdout(), "{}", lines?.join("\n"))?)
    };
    if !arguments.json {
        writeln!(stdout(), "{}", table::head(&contenders))?;
    }

    for workload in WORKLOADS.iter().filter(|workload| arguments.wants(workload.name)) {
        let inputs = DISTRIBUTIONS.into_iter().flat_map(|lists| DTYPES.map(|dtype| (lists, dtype)));
        for (lists, dtype) in inputs.filter(|&(_, dtype)| !arguments.float32 || dtype == DType::Float32) {
            let measure = |contender| arguments.operation(workload, lists, dtype, contender);
            report(contenders.iter().map(measure).collect::<Fallible<_>>()?)?;
        }
    }
    let queries: Vec<_> =
        (1..).zip(&adl::QUERIES).filter(|(number, _)| arguments.wants(&format!("Q{number}"))).collect();
    let events = adl::synthetic::events(if queries.is_empty() { 0 } else { arguments.elements as usize / 4 })?;
    for (number, query) in queries {
        let measure = |contender: &Contender| arguments.query(number, query, &events, &contender.device);
        report(contenders.iter().map(measure).collect::<Result<_>>()?)?;
    }
    Ok(())
}

fn bytes(array: &Array) -> Result<f64> {
    Ok(array.to_buffers()?.2.iter().map(|(_, bytes)| bytes.len() as f64).sum())
}

impl Arguments {
    fn wants(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|wanted| wanted.eq_ignore_ascii_case(name))
    }

    /// Moves the input to the device, and times the work there.
    fn measure<T>(
        &self,
        input: &Array,
        device: &Device,
        work: impl Fn(&Array) -> Result<T>,
    ) -> Result<(T, Measurement)> {
        let (input, transfer) = timed(|| {
            let moved = input.to_device(device);
            device.synchronize().map(|()| moved)
        })?;
        let before = device.counters();
        let afresh = || {
            device.forget_kept();
            timed(|| work(&input))
        };
        let (result, first) = afresh()?;
        let fallbacks = device.counters().since(&before).fallbacks;
        let again = |best: f64, _| afresh().map(|(_, elapsed)| best.min(elapsed.wall));
        let seconds = (0..self.repeat.get()).try_fold(first.wall, again)?;
        let measurement = Measurement {
            device: device.to_string(),
            software: device.is_software(),
            seconds,
            compile_seconds: first.wall - seconds,
            transfer_seconds: transfer.wall,
            fallbacks,
            reused: device.counters().since(&before).reused,
            ..Default::default()
        };
        Ok((result, measurement))
    }

    fn contender(&self, device: Device) -> Result<Contender> {
        let half = Array::from(vec![1.0f32; self.elements as usize]);
        let copy = |half: &Array| concatenate([half, half], 0).eval().and_then(|_copy| device.synchronize());
        let bandwidth = 4.0 * bytes(&half)? / self.measure(&half, &device, copy)?.1.seconds;
        Ok(Contender { device, bandwidth })
    }

    fn operation(
        &self,
        workload: &Workload,
        lists: Distribution,
        dtype: DType,
        on: &Contender,
    ) -> Fallible<Measurement> {
        let elements = workload.elements(lists, self.elements as usize);
        let input = lists.input(elements, dtype)?;
        let (result, measurement) = self.measure(&input, &on.device, |input| workload.run(input))?;
        if !workload.is_right(lists, dtype, &on.device)? {
            return Err(format!("{} gives a wrong {} of {} lists", on.device, workload.name, lists.name).into());
        }
        let bandwidth_share = Some((bytes(&input)? + bytes(&result)?) / measurement.seconds / on.bandwidth);
        let (operation, lists, dtype) = (workload.name.into(), lists.name, dtype.to_string());
        Ok(Measurement {
            operation,
            lists,
            dtype,
            elements,
            bandwidth_share,
            checksum: checksum(&result)?,
            ..measurement
        })
    }

    fn query(&self, number: u8, query: &adl::Query, events: &Array, device: &Device) -> Result<Measurement> {
        let analysis = adl::Analysis { query, btag: None };
        let (counts, measurement) = self.measure(events, device, |events| analysis.counts(events))?;
        // Rounding may move an entry to the next bin, or across a cut, so devices need only have as many in all.
        let checksum = counts.iter().flatten().sum::<i64>() as f64;
        let (operation, dtype) = (format!("Q{number}"), DType::Float32.to_string());
        Ok(Measurement { operation, lists: "events", dtype, elements: events.len()?, checksum, ..measurement })
    }
}
