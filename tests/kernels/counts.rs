//! Bounds on what the benchmark's kernels do, as the CUDA stand-in counts it. The tests print the tables of
//! `docs/performance.md`.
//!
//! ```text
//! STAND_IN_COUNTS=target/counts.jsonl scripts/cuda-stand-in cargo test --release --test kernels -- --nocapture counts::
//! ```

#[path = "../../benches/hand_written/loops.rs"]
mod loops;
#[path = "../../src/bin/gawky/adl/queries.rs"]
#[allow(dead_code, reason = "the command prints the titles")]
mod queries;
#[path = "../../src/bin/gawky/adl/synthetic.rs"]
mod synthetic;
#[path = "../../src/bin/gawky/bench/workloads.rs"]
#[allow(dead_code, reason = "the benchmarks use the rest")]
mod workloads;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs};

use gawky::{Array, Bins, DType, Device, zip};
use gawky_cuda::CudaDriver;
use gawky_shaders::Driver;
use serde::Deserialize;

use self::loops::{Fallible, HandWritten};
use self::queries::{QUERIES, Query};
use self::workloads::{DISTRIBUTIONS, WORKLOADS, agree, checksum};
use crate::harness::skip;

const EVENTS: usize = 20_000;

/// As many as gawky gives a software device.
const WORKGROUPS: u32 = 32;

/// One launch, or a copy or fill, which has no blocks. `cuda/stand-in/counts.h` defines the fields.
#[derive(Deserialize)]
struct Command {
    blocks: u64,
    read_bytes: u64,
    written_bytes: u64,
    store_sectors: u64,
    store_used_bytes: u64,
    barriers: u64,
    busy_lanes: u64,
    lanes: u64,
}

struct Counts(Vec<Command>);

impl Counts {
    fn sum(&self, field: impl Fn(&Command) -> u64) -> f64 {
        self.0.iter().map(field).sum::<u64>() as f64
    }

    fn launches(&self) -> usize {
        self.0.iter().filter(|command| command.blocks > 0).count()
    }

    fn bytes(&self) -> f64 {
        self.sum(|command| command.read_bytes + command.written_bytes)
    }

    fn store_fill(&self) -> f64 {
        self.sum(|command| command.store_used_bytes) / self.sum(|command| 32 * command.store_sectors)
    }

    fn lanes_at_work(&self) -> f64 {
        self.sum(|command| command.busy_lanes) / self.sum(|command| command.lanes)
    }
}

/// The stand-in, while it counts for one test alone.
struct Counter {
    file: PathBuf,
    device: Device,
    /// The bounds that do not hold. They are reported together, after the table.
    misses: Vec<String>,
    _turn: MutexGuard<'static, ()>,
}

impl Counter {
    fn open() -> Fallible<Option<Counter>> {
        static TURN: Mutex<()> = Mutex::new(());
        let Some(file) = env::var_os("STAND_IN_COUNTS") else {
            skip("counts", "they need the CUDA stand-in, with STAND_IN_COUNTS set");
            return Ok(None);
        };
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Some(Counter { file: file.into(), device: Device::open("cuda")?, misses: Vec::new(), _turn }))
    }

    fn count<T>(&self, work: impl FnOnce() -> Fallible<T>) -> Fallible<(T, Counts)> {
        self.device.forget_kept();
        self.device.synchronize()?;
        fs::write(&self.file, "")?;
        let result = work()?;
        self.device.synchronize()?;
        let commands = fs::read_to_string(&self.file)?.lines().map(serde_json::from_str).collect::<Result<_, _>>()?;
        Ok((result, Counts(commands)))
    }

    fn require(&mut self, holds: bool, bound: &str, of: &str) {
        self.misses.extend((!holds).then(|| format!("{of}: {bound}")));
    }

    fn finish(self) -> Fallible<()> {
        assert!(self.misses.is_empty(), "{:#?}", self.misses);
        Ok(())
    }
}

/// The bytes of an array's lists and numbers, apart.
fn bytes(array: &Array) -> Fallible<(f64, f64)> {
    let buffers = array.to_buffers()?.2;
    let of = |is_offsets| {
        let chosen = buffers.iter().filter(|(name, _)| name.ends_with("offsets") == is_offsets);
        chosen.map(|(_, bytes)| bytes.len() as f64).sum()
    };
    Ok((of(true), of(false)))
}

#[test]
fn operations_move_little_more_than_their_inputs_and_results() -> Fallible<()> {
    let Some(mut counter) = Counter::open()? else { return Ok(()) };
    println!("| operation | lists | launches | bytes | store fill | barriers | lanes at work |");
    for name in ["map", "sum", "argmin", "scan", "broadcast", "expand", "mask"] {
        let workload = WORKLOADS.iter().find(|workload| workload.name == name).ok_or(name)?;
        for lists in DISTRIBUTIONS {
            // A subgroup takes fewer lists when there are too few to go around, and then stores less than a sector.
            let elements = if lists.name == "long" && ["sum", "argmin"].contains(&name) { 1_100_000 } else { 140_000 };
            let host = lists.input(elements, DType::Float32)?;
            let input = host.to_device(&counter.device);
            let (result, counts) = counter.count(|| Ok(workload.run(&input)?))?;
            assert!(agree(checksum(&result)?, checksum(&workload.run(&host)?)?), "{name} of {} lists", lists.name);

            // Only what the operation must touch: a result shares its input's offsets unless it is masked.
            let ((offsets, numbers), (new_offsets, results)) = (bytes(&host)?, bytes(&result)?);
            let needed = match name {
                "map" => numbers + results,
                "expand" => offsets + results,
                "mask" => offsets + numbers + new_offsets + results,
                _ => offsets + numbers + results,
            };
            let (launches, moved, fill) = (counts.launches(), counts.bytes() / needed, counts.store_fill());
            let barriers = counts.sum(|command| command.barriers) * 2048.0 / elements as f64;
            let (of, lanes) = (format!("{name} | {}", lists.name), counts.lanes_at_work());
            println!("| {of} | {launches} | {moved:.2} | {fill:.2} | {barriers:.1} | {lanes:.2} |");
            counter.require(launches == if name == "mask" { 4 } else { 1 }, "its known launches", &of);
            counter.require((0.95..=if name == "mask" { 1.9 } else { 1.1 }).contains(&moved), "few bytes", &of);
            counter.require(fill >= 2.0 / 3.0, "full sectors", &of);
            counter.require(barriers <= 2.0, "few barriers", &of);
        }
    }
    counter.finish()
}

#[test]
fn sorts_make_few_passes() -> Fallible<()> {
    const ELEMENTS: usize = 100_000;
    let Some(mut counter) = Counter::open()? else { return Ok(()) };
    println!("| argsort of | launches | passes | bytes for each element | store fill |");
    let mut inputs = DISTRIBUTIONS
        .iter()
        .map(|lists| Ok((lists.name, lists.input(ELEMENTS, DType::Float32)?)))
        .collect::<Fallible<Vec<_>>>()?;
    inputs.push(("flat", inputs[0].1.flatten(1).eval()?));
    for (name, host) in inputs {
        let input = host.to_device(&counter.device);
        let (order, counts) = counter.count(|| Ok(input.argsort(-1).eval()?))?;
        assert_eq!(checksum(&order)?, checksum(&host.argsort(-1))?, "of {name} lists");

        // A pass is a launch that reads all the keys. The last launch only widens the places to int64.
        let sorting = &counts.0[..counts.0.len() - 1];
        let passes = sorting.iter().filter(|command| command.read_bytes >= 4 * ELEMENTS as u64).count();
        let (bytes, fill) = (counts.bytes() / ELEMENTS as f64, counts.store_fill());
        println!("| {name} | {} | {passes} | {bytes:.0} | {fill:.2} |", counts.launches());
        counter.require((1..=if name == "flat" { 8 } else { 1 }).contains(&passes), "few passes", name);
    }
    counter.finish()
}

/// The stand-in does a stream's work only once something waits for it.
#[test]
fn a_large_upload_waits_only_for_work_on_its_own_memory() -> Fallible<()> {
    const BYTES: u64 = 20 << 20;
    let Some(counter) = Counter::open()? else { return Ok(()) };
    let (driver, host) = (CudaDriver::open(0)?, vec![1; BYTES as usize]);
    let (busy, other) = (driver.allocate(BYTES)?, driver.allocate(BYTES)?);
    driver.clear(&busy, 0..BYTES)?;
    for (destination, waited_for) in [(&other, 0), (&busy, 1)] {
        let ((), counts) = counter.count(|| Ok(driver.write(destination, 0, &host)?))?;
        assert_eq!(counts.0.len(), waited_for);
    }
    Ok(())
}

fn histograms(query: &Query, events: &Array) -> Fallible<Vec<Vec<i64>>> {
    let fill = |(values, &(name, high)): (Array, _)| (name, values.histogram(Bins::regular(100, 0.0, high)));
    let all = zip((query.values)(events).into_iter().zip(query.histograms).map(fill)).to_device(&Device::cpu());
    Ok(all.eval()?.unzip_all()?.iter().map(Array::to_vec).collect::<Result<_, _>>()?)
}

/// Rounding may move a few entries to the next bin.
fn assert_close(counts: &[Vec<i64>], expected: &[Vec<i64>], number: usize) {
    let moved: u64 = counts.concat().into_iter().zip(expected.concat()).map(|(a, b)| a.abs_diff(b)).sum();
    assert!(moved <= 4, "Q{number} differs from the CPU's by {moved}");
}

#[test]
fn queries_move_little_more_than_hand_written_cuda() -> Fallible<()> {
    let Some(mut counter) = Counter::open()? else { return Ok(()) };
    let source = include_str!("../../race/queries/loops.cu");
    let (host, driver) = (synthetic::events(EVENTS)?, CudaDriver::open(0)?);
    let events = host.to_device(&counter.device);
    println!("| query | launches | bytes for each event | by hand | lanes at work | by hand |");
    for (number, query) in (1..).zip(&QUERIES) {
        let (of, expected) = (format!("Q{number}"), histograms(query, &host)?);
        let (found, counts) = counter.count(|| histograms(query, &events))?;
        assert_close(&found, &expected, number);
        counter.require(counts.launches() == [1, 1, 1, 1, 2, 2, 1, 2][number - 1], "its known launches", &of);

        let kernel = HandWritten::new(&driver, source, number, &host)?;
        let (found, by_hand) = counter.count(|| kernel.run(WORKGROUPS))?;
        assert_close(&found, &expected, number);
        let (bytes, lanes) = (by_hand.bytes(), by_hand.lanes_at_work());
        counter.require(counts.bytes() <= 3.0 * bytes, "few bytes", &of);
        counter.require(counts.lanes_at_work() >= lanes * if number < 5 { 0.95 } else { 1.5 }, "lanes at work", &of);
        let [own, bytes] = [counts.bytes(), bytes].map(|bytes| bytes / EVENTS as f64);
        println!(
            "| {of} | {} | {own:.1} | {bytes:.1} | {:.2} | {lanes:.2} |",
            counts.launches(),
            counts.lanes_at_work()
        );
    }
    counter.finish()
}
