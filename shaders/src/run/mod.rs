//! Runs stages: each in one block of rows if that fits the device, and otherwise in as many as it takes.

mod block;
mod exact_sums;
mod extent;
mod layout;
mod merge;
mod work;

use std::sync::Arc;

use gawky_kernels::{Arguments, Backend, Buffer, DType, DomainId, Failure, Result, Stage};
use rustc_hash::FxHashMap;

use self::block::{Block, Launched, Outcome, Part};
use self::extent::Extent;
use self::layout::{Capacities, Layout};
use self::work::Work;
use crate::Gpu;
use crate::emit::{Array, Source};
use crate::limits::MAX_POSITIONS;
use crate::lower::{Estimates, Lowering, Strategy};
use crate::memory::{Lease, Resident};

/// What all the blocks of one run share.
struct StageRun<'a> {
    gpu: &'a Gpu,
    stage: &'a Stage,
    arguments: &'a Arguments,
    /// Of all the rows.
    whole: Extent,
    estimates: Estimates,
    work: Work,
    lowering: Arc<Lowering>,
    /// The sources that every block reads whole and that came from the host, so that they are sent once.
    tables: FxHashMap<Source, Buffer>,
    /// For each scatter.
    targets: Vec<Option<Target>>,
    /// Takes the pages of a host input in turn.
    page: Option<Lease>,
}

/// What a scatter adds to.
struct Target {
    sums: Lease,
    slots: u64,
    bytes: u64,
    /// If the sums are exact, the floats that they will be rounded to.
    rounded: Option<Lease>,
}

impl Target {
    fn new(gpu: &Gpu, dtype: DType, slots: u64) -> Result<Target> {
        let bytes = slots * exact_sums::slot_bytes(gpu, dtype);
        let sums = gpu.lease(bytes)?;
        gpu.driver.clear(&sums.allocation, 0..sums.bytes)?;
        let rounded = gpu.limits.sums_exactly(dtype).then(|| gpu.lease(slots * dtype.size() as u64)).transpose()?;
        Ok(Target { sums, slots, bytes, rounded })
    }

    fn into_buffer(self, gpu: &Gpu, dtype: DType) -> Result<Buffer> {
        if let Some(floats) = &self.rounded {
            exact_sums::round(gpu, &self.sums, self.slots, floats)?;
        }
        Ok(Resident::new(self.rounded.unwrap_or(self.sums)).into_buffer(dtype, self.slots))
    }
}

/// A block's parts, and the share of the device's limits that it took.
struct Finished {
    parts: Vec<Part>,
    fill: f64,
}

/// A stage before its first launch.
enum Start<'a> {
    Ready(Box<StageRun<'a>>),
    /// The targets of these scatters do not fit.
    InWindows(Vec<bool>),
}

/// Launches every stage that fits in one block before it waits for any. The others then run one after another.
pub(crate) fn run_all(gpu: &Gpu, runs: &[(&Stage, &Arguments)]) -> Vec<Result<Vec<Buffer>>> {
    let starts: Vec<Result<Start>> = runs.iter().map(|(stage, arguments)| start(gpu, stage, arguments)).collect();
    let attempts = match attempt_whole(gpu, &starts) {
        Ok(attempts) => attempts,
        Err(failure) => return vec![Err(failure); runs.len()],
    };
    let finish = |((start, attempt), (stage, arguments)): ((Result<Start>, _), &(&Stage, &Arguments))| match start? {
        Start::Ready(run) => run.finish(attempt),
        Start::InWindows(is_large) => merge::in_windows(gpu, stage, arguments, &is_large),
    };
    starts.into_iter().zip(attempts).zip(runs).map(finish).collect()
}

/// For each stage, how it went in a single block, if it fits in one.
fn attempt_whole(gpu: &Gpu, starts: &[Result<Start>]) -> Result<Vec<Option<Outcome>>> {
    let has_work = |run: &StageRun| run.arguments.rows > 0 && !run.stage.outputs.is_empty();
    let layouts: Vec<Option<(&StageRun, Layout)>> = (starts.iter())
        .map(|start| match start {
            Ok(Start::Ready(run)) if has_work(run) => {
                Some((&**run, Layout::new(run, &run.whole, &Capacities::default())))
            }
            _ => None,
        })
        .collect();
    let bases = vec![0; layouts.iter().flatten().map(|(run, _)| run.stage.outputs.len()).max().unwrap_or(0)];
    let (mut launched, mut fitted) = (Vec::new(), Vec::new());
    for ready in &layouts {
        let block = ready.as_ref().and_then(|(run, layout)| run.prepare(layout, &bases).ok());
        fitted.push(block.is_some());
        launched.extend(block.map(|(block, _)| block.launch_all()).transpose()?);
    }
    let mut outcomes = Launched::outcomes(gpu, launched)?.into_iter();
    Ok(fitted.into_iter().map(|fitted| fitted.then(|| outcomes.next()).flatten()).collect())
}

fn start<'a>(gpu: &'a Gpu, stage: &'a Stage, arguments: &'a Arguments) -> Result<Start<'a>> {
    let (facts, whole) = extent::survey(gpu, stage, arguments)?;
    let target_bytes = |output| {
        let slot_bytes = exact_sums::slot_bytes(gpu, stage.output_dtype(output));
        // One slot cannot be cut.
        merge::slots(output, arguments).filter(|&slots| slots > 1).map(|slots| slots.saturating_mul(slot_bytes))
    };
    let room = merge::target_room(gpu, stage);
    let is_large: Vec<bool> = stage.outputs.iter().map(|output| target_bytes(output) > Some(room)).collect();
    if is_large.contains(&true) {
        return Ok(Start::InWindows(is_large));
    }

    let estimates = Estimates::new(stage, &facts);
    let strategy = Strategy::new(stage, &facts, &estimates, &gpu.limits);
    let pages_host = strategy.paged.iter().zip(&facts.inputs).any(|(&paged, input)| paged && input.on_host);
    let lowering = gpu.lower(stage, strategy)?;
    let target = |output| Some(Target::new(gpu, stage.output_dtype(output), merge::slots(output, arguments)?));
    let targets = stage.outputs.iter().map(|output| target(output).transpose());
    let (targets, tables) = (targets.collect::<Result<_>>()?, tables(gpu, stage, arguments, &lowering)?);
    let page = pages_host.then(|| gpu.lease(gpu.limits.device.largest_binding.min(gpu.pool.available() / 4)));
    let work = Work::new(stage, &gpu.limits);
    let run =
        StageRun { gpu, stage, arguments, whole, estimates, work, lowering, tables, targets, page: page.transpose()? };
    Ok(Start::Ready(Box::new(run)))
}

fn tables(gpu: &Gpu, stage: &Stage, arguments: &Arguments, lowering: &Lowering) -> Result<FxHashMap<Source, Buffer>> {
    let copied =
        lowering.arrays.iter().filter_map(|array| if let Array::Copy(source) = *array { Some(source) } else { None });
    let mut tables = FxHashMap::default();
    for source in lowering.sources.iter().copied().chain(copied) {
        let host = match (source, source.input(stage).map(|input| &arguments.inputs[input.index()])) {
            _ if tables.contains_key(&source) => continue,
            (Source::Edges(bins), _) => gpu.edges(&arguments.bins[bins.index()])?,
            (Source::Whole(_), Some(Buffer::Host(host))) => gpu.upload(host)?,
            _ => continue,
        };
        tables.insert(source, host);
    }
    Ok(tables)
}

impl StageRun<'_> {
    fn buffer(&self, source: Source) -> &Buffer {
        let input = source.input(self.stage).map(|input| &self.arguments.inputs[input.index()]);
        self.tables.get(&source).or(input).expect("edges are among the tables")
    }

    /// Runs what an attempt at all the rows has left to do, and joins the outputs.
    fn finish(self, attempt: Option<Outcome>) -> Result<Vec<Buffer>> {
        let parts = match attempt {
            Some(Outcome::Done(parts)) => parts.into_iter().map(|part| Vec::from_iter(part.buffer)).collect(),
            Some(Outcome::Overflowed(domains)) => self.blocks(domains)?,
            None => self.blocks(Vec::new())?,
        };
        let StageRun { gpu, stage, arguments, targets, .. } = self;
        let whole_output = |((output, parts), target): ((&_, _), Option<Target>)| match target {
            Some(target) => target.into_buffer(gpu, stage.output_dtype(output)),
            None => merge::join(gpu, stage, arguments.rows, *output, parts),
        };
        stage.outputs.iter().zip(parts).zip(targets).map(whole_output).collect()
    }

    /// The parts of each output. Blocks halve until they fit, and double while they are small. `outgrown` has the
    /// positions that domains are known to have under all the rows.
    fn blocks(&self, mut outgrown: Vec<(DomainId, u64)>) -> Result<Vec<Vec<Buffer>>> {
        let StageRun { gpu, stage, arguments, ref whole, .. } = *self;
        let (mut parts, mut bases) = (vec![Vec::new(); stage.outputs.len()], vec![0; stage.outputs.len()]);
        let (mut done, mut rows) = (vec![0..0; stage.domains.len()], arguments.rows);
        let spare = gpu.pool.available();
        while done[0].end < arguments.rows && !stage.outputs.is_empty() {
            rows = rows.min(arguments.rows - done[0].end);
            let extent = extent::advance(gpu, stage, arguments, whole, &done, done[0].end + rows)?;
            let finished = match self.block(&extent, &bases, std::mem::take(&mut outgrown)) {
                Err(Failure::Unsupported(_) | Failure::Limit(_) | Failure::OutOfMemory(_)) if rows > 1 => {
                    rows /= 2;
                    continue;
                }
                Err(Failure::OutOfMemory(_))
                    if parts.iter().flatten().any(|part| matches!(part, Buffer::Device(_))) =>
                {
                    merge::evict(gpu, &mut parts)?;
                    continue;
                }
                finished => finished?,
            };
            for (output, part) in finished.parts.into_iter().enumerate() {
                parts[output].extend(part.buffer);
                bases[output] += part.last_offset;
            }
            done = extent;
            rows *= if finished.fill <= 0.5 { 2 } else { 1 };
            // Joining takes as much memory again, so parts past half of it cannot stay anyway.
            if done[0].end < arguments.rows && gpu.pool.available() < spare / 2 {
                merge::evict(gpu, &mut parts)?;
            }
        }
        Ok(parts)
    }

    /// Runs one block, again with more room for as long as a domain outgrows its own.
    fn block(&self, extent: &Extent, bases: &[u64], mut outgrown: Vec<(DomainId, u64)>) -> Result<Finished> {
        let mut room = Capacities::default();
        loop {
            if let Some(&(domain, _)) = outgrown.iter().find(|&&(_, needed)| needed > MAX_POSITIONS) {
                return Err(extent::too_long(domain));
            }
            room.needed.extend(outgrown.drain(..));
            let layout = Layout::new(self, extent, &room);
            let (block, fill) = match self.prepare(&layout, bases) {
                Err(_) if extent::len(&extent[0]) == 1 && layout.may_overflow && !room.frugal => {
                    room.frugal = true;
                    continue;
                }
                prepared => prepared?,
            };
            match Launched::outcomes(self.gpu, vec![block.launch_all()?])?.swap_remove(0) {
                Outcome::Done(parts) => return Ok(Finished { parts, fill }),
                Outcome::Overflowed(domains) => outgrown = domains,
            }
        }
    }

    /// A block with its memory, and its [`fill`](StageRun::fill).
    fn prepare<'b>(&'b self, layout: &'b Layout, bases: &'b [u64]) -> Result<(Block<'b>, f64)> {
        let fill = self.fill(layout)?;
        Ok((Block::new(self, layout, bases)?, fill))
    }

    /// The share of the tightest limit that a block takes, or why it does not fit if it is one row.
    fn fill(&self, layout: &Layout) -> Result<f64> {
        if let Some(domain) = layout.oversize_domain() {
            return Err(extent::too_long(domain));
        }
        let (device, available) = (&self.gpu.limits.device, self.gpu.pool.available());
        let ((binding, memory), name) = (layout.demand(), &self.gpu.info().name);
        let (largest, budget) = (device.largest_binding, device.memory_budget);
        if binding > largest {
            Err(Failure::Unsupported(format!(
                "one row needs a binding of {binding} bytes, and {name} allows {largest}"
            )))
        } else if memory > budget {
            Err(Failure::Unsupported(format!("one row needs {memory} bytes, and the budget of {name} is {budget}")))
        } else if memory > available {
            Err(Failure::OutOfMemory(format!("one row needs {memory} bytes, and {name} has {available} left")))
        } else {
            let work = self.work.share(&layout.likely, extent::len(&layout.extent[0]), name)?;
            Ok((binding as f64 / largest as f64).max(memory as f64 / available as f64).max(work))
        }
    }

    /// An output's memory, or a smaller copy if most of it went unused: three quarters, or half while memory is scarce.
    fn trimmed(&self, part: Lease, bytes: u64) -> Result<Lease> {
        const WORTH_COPYING: u64 = 4096;
        let slack = if part.bytes > self.gpu.pool.available() / 8 { 2 } else { 4 };
        if part.bytes <= slack * bytes + WORTH_COPYING.min(self.gpu.limits.device.memory_budget / 64) {
            return Ok(part);
        }
        let Ok(smaller) = self.gpu.lease(bytes) else { return Ok(part) };
        if bytes > 0 {
            self.gpu.driver.copy(&part.allocation, 0..bytes.next_multiple_of(4), &smaller.allocation, 0)?;
        }
        Ok(smaller)
    }
}
