//! Launches the kernels of one block of rows.

use std::ops::Range;

use gawky_kernels::{Buffer, DType, DomainId, Failure, HostBuffer, InputId, Output, Result, Scalar, cancel};
use rustc_hash::FxHashMap;

use super::StageRun;
use super::extent::len;
use super::layout::Layout;
use crate::concatenate::bind;
use crate::emit::{Argument, Array, Bound, Grid, Source, Step, Tally, Word, immediate_words};
use crate::lower::{Counted, ListStats, output_domain};
use crate::memory::{Lease, Resident};
use crate::{Binding, Gpu, bins};

pub(super) enum Outcome {
    /// One for each output.
    Done(Vec<Part>),
    /// These domains have more positions than they had room for. Nothing was added to any output.
    Overflowed(Vec<(DomainId, u64)>),
}

pub(super) struct Part {
    /// A scatter has none, since it adds to its target.
    pub buffer: Option<Buffer>,
    /// What this block adds to the offsets of later ones.
    pub last_offset: u64,
}

pub(super) struct Block<'a> {
    run: &'a StageRun<'a>,
    layout: &'a Layout<'a>,
    /// For each output, what the offsets of earlier blocks add up to.
    bases: &'a [u64],
    scratch: Lease,
    records: Option<Lease>,
    state: Lease,
    uploads: FxHashMap<Source, Lease>,
    parts: Vec<Option<Lease>>,
}

/// A block whose kernels have been issued. Its scratch has gone back to the pool, for the next to use.
pub(super) struct Launched<'a> {
    run: &'a StageRun<'a>,
    layout: &'a Layout<'a>,
    state: Lease,
    parts: Vec<Option<Lease>>,
}

/// What changes between the launches of one step.
#[derive(Default)]
struct Round<'a> {
    number: u64,
    page: Option<(Binding<'a>, u64)>,
    page_elements: Range<u64>,
}

impl<'a> Block<'a> {
    /// Takes all the memory that the block needs, so that it cannot run out after a scatter has begun.
    pub fn new(run: &'a StageRun<'a>, layout: &'a Layout<'a>, bases: &'a [u64]) -> Result<Block<'a>> {
        let gpu = run.gpu;
        let mut uploads = FxHashMap::default();
        for &source in &run.lowering.sources {
            if let (Buffer::Host(_), bytes) = layout.window(source) {
                uploads.insert(source, gpu.lease(len(&bytes))?);
            }
        }
        let part =
            |output: usize| run.targets[output].is_none().then(|| gpu.lease(layout.part_bytes(output))).transpose();
        let parts = (0..layout.parts.len()).map(part).collect::<Result<_>>()?;
        let (scratch, state) = (gpu.lease(layout.scratch_bytes)?, gpu.lease(layout.state_bytes)?);
        let records = run.lowering.has_records().then(|| gpu.lease(layout.records_bytes)).transpose()?;
        Ok(Block { run, layout, bases, scratch, records, state, uploads, parts })
    }

    pub fn launch_all(self) -> Result<Launched<'a>> {
        let (run @ StageRun { gpu, stage, lowering, .. }, layout) = (self.run, self.layout);
        let issue = || {
            gpu.compile_all(lowering.steps.iter().filter(|step| !self.rounds(step).is_empty()), &|| false);
            gpu.expect_work(run.work.total(&layout.likely) as u64)?;
            self.prepare()?;
            lowering.steps.iter().try_for_each(|step| self.step(step))?;
            for (output, (kind, part)) in stage.outputs.iter().zip(&self.parts).enumerate() {
                if let (Output::Total { value, .. }, Some(part)) = (*kind, part) {
                    self.copy_total(output, stage[value].dtype, part)?;
                }
            }
            Ok(())
        };
        issue().map_err(final_failure)?;
        Ok(Launched { run, layout, state: self.state, parts: self.parts })
    }

    /// Copies out a flag, or the total of each workgroup.
    fn copy_total(&self, output: usize, dtype: DType, part: &Lease) -> Result<()> {
        let layout = self.layout;
        let (from, start) = match dtype {
            DType::Bool => (&self.state, 8 * layout.tallies[&Tally::Flag(output)]),
            _ => (&self.scratch, 4 * layout.addresses[&Array::Partials(output)]),
        };
        let bytes = start..start + layout.part_bytes(output).next_multiple_of(4);
        if !bytes.is_empty() {
            self.run.gpu.driver.copy(&from.allocation, bytes, &part.allocation, 0)?;
        }
        Ok(())
    }

    fn prepare(&self) -> Result<()> {
        let (StageRun { gpu, stage, lowering, .. }, layout) = (self.run, self.layout);
        let host_bytes =
            |host: &'a HostBuffer, bytes: Range<u64>| &host.bytes()[bytes.start as usize..bytes.end as usize];
        for (&source, upload) in &self.uploads {
            let (buffer, bytes) = layout.window(source);
            gpu.write(&upload.allocation, 0, host_bytes(buffer.host()?, bytes))?;
        }
        for &array in &lowering.arrays {
            let Array::Copy(source) = array else { continue };
            let ((buffer, bytes), address) = (layout.window(source), 4 * layout.addresses[&array]);
            let start = bytes.start / 4 * 4;
            match buffer {
                _ if bytes.is_empty() => {}
                Buffer::Host(host) => {
                    gpu.write(&self.scratch.allocation, address, host_bytes(host, start..bytes.end))?
                }
                Buffer::Device(device) => {
                    let from = &gpu.pool.resident(device)?.lease.allocation;
                    gpu.driver.copy(from, start..bytes.end.next_multiple_of(4), &self.scratch.allocation, address)?;
                }
            }
        }
        let mut state = vec![0u64; layout.report_bytes as usize / 8];
        for (output, kind) in stage.outputs.iter().enumerate() {
            match (*kind, &self.parts[output]) {
                (Output::Total { fold, value }, _) if stage[value].dtype == DType::Bool => {
                    state[layout.tallies[&Tally::Flag(output)] as usize] = fold.identity(DType::Bool).bits();
                }
                (Output::Values(value), Some(part)) if stage[value].dtype.size() < 4 => {
                    gpu.driver.clear(&part.allocation, 0..part.bytes)?;
                }
                _ => {}
            }
        }
        if layout.report_bytes < layout.state_bytes {
            gpu.driver.clear(&self.state.allocation, layout.report_bytes..layout.state_bytes)?;
        }
        if state.is_empty() {
            Ok(())
        } else {
            gpu.driver.write(&self.state.allocation, 0, bytemuck::cast_slice(&state))
        }
    }

    /// The numbers of a step's launches. One that reads pages has as many as its input needs.
    fn rounds(&self, step: &Step) -> Range<u64> {
        match (step.grid, self.layout.groups(step.grid)) {
            (_, 0) => 0..0,
            (Grid::Scan(_), groups) => u64::from(groups == 1)..2,
            (Grid::Radix { pass, .. }, _) => pass..pass + 1,
            _ => 0..1,
        }
    }

    fn step(&self, step: &Step) -> Result<()> {
        let groups = self.layout.groups(step.grid);
        self.rounds(step).try_for_each(|number| match step.grid {
            Grid::Pages { input, .. } => self.pages(step, input, groups),
            _ => self.launch(step, groups, &Round { number, ..Round::default() }),
        })
    }

    fn pages(&self, step: &Step, input: InputId, groups: u64) -> Result<()> {
        let (gpu, buffer) = (self.run.gpu, &self.run.arguments.inputs[input.index()]);
        let (size, elements) = (buffer.dtype().size() as u64, buffer.len() as u64);
        let staging = self.run.page.as_ref().filter(|_| matches!(buffer, Buffer::Host(_)));
        let per_page = gpu.limits.device.largest_binding.min(staging.map_or(u64::MAX, |page| page.bytes)) / size;
        for (number, start) in (0..).zip((0..elements).step_by(per_page as usize)) {
            let page_elements = start..elements.min(start + per_page);
            let bytes = start * size..page_elements.end * size;
            let (binding, skipped) = match (buffer, staging) {
                (Buffer::Device(device), _) => bind(gpu, &gpu.pool.resident(device)?.lease.allocation, bytes),
                (Buffer::Host(host), Some(page)) => {
                    gpu.write(&page.allocation, 0, &host.bytes()[bytes.start as usize..bytes.end as usize])?;
                    bind(gpu, &page.allocation, 0..len(&bytes))
                }
                (Buffer::Host(_), None) => return Err(Failure::Invalid(format!("{input} has no page to be sent in"))),
            };
            self.launch(step, groups, &Round { number, page: Some((binding, skipped / size)), page_elements })?;
        }
        Ok(())
    }

    fn launch(&self, step: &Step, groups: u64, round: &Round) -> Result<()> {
        let gpu = self.run.gpu;
        cancel::check()?;
        let program = gpu.program_of(step)?;
        let words = step.arguments.iter().map(|&argument| Ok(self.argument(argument, groups, round)? as u32));
        let words = words.collect::<Result<Vec<u32>>>()?;
        let (immediates, rest) = words.split_at(words.len().min(immediate_words(&gpu.limits.device)));
        if !rest.is_empty() {
            gpu.driver.write(&self.scratch.allocation, 0, bytemuck::cast_slice(rest))?;
        }
        let bindings = step.bindings.iter().map(|&bound| self.binding(bound, round)).collect::<Result<Vec<_>>>()?;
        gpu.launch(&step.summary, program, &bindings, immediates, groups)
    }

    fn binding<'b>(&'b self, bound: Bound, round: &'b Round) -> Result<Binding<'b>> {
        let (run, layout) = (self.run, self.layout);
        let leased = match bound {
            Bound::Source(source) => return Ok(self.source(source)?.0),
            Bound::Page => match &round.page {
                Some((page, _)) => return Ok(Binding { allocation: page.allocation, range: page.range.clone() }),
                None => None,
            },
            Bound::Scratch => Some((&self.scratch, layout.scratch_bytes)),
            // A binding has room for one element at least.
            Bound::Records => self.records.as_ref().map(|records| (records, layout.records_bytes.max(16))),
            Bound::State => Some((&self.state, layout.state_bytes)),
            Bound::Output(output) => match &run.targets[output] {
                Some(target) => Some((&target.sums, target.bytes)),
                None => self.parts[output].as_ref().map(|part| (part, layout.part_bytes(output))),
            },
        };
        let (lease, bytes) = leased.ok_or_else(|| Failure::Invalid(format!("{bound:?} has no memory")))?;
        Ok(bind(run.gpu, &lease.allocation, 0..bytes).0)
    }

    /// A binding for a source, and the bytes in it that come before the source's own.
    fn source(&self, source: Source) -> Result<(Binding<'_>, u64)> {
        let gpu = self.run.gpu;
        Ok(match self.layout.window(source) {
            (Buffer::Device(device), bytes) => bind(gpu, &gpu.pool.resident(device)?.lease.allocation, bytes),
            (Buffer::Host(_), bytes) => bind(gpu, &self.uploads[&source].allocation, 0..len(&bytes)),
        })
    }

    fn argument(&self, argument: Argument, groups: u64, round: &Round) -> Result<u64> {
        let (StageRun { stage, arguments, .. }, layout) = (self.run, self.layout);
        let half = |bits: u64, word| if word == Word::High { bits >> 32 } else { bits };
        let size = |source: Source| source.dtype(stage).size() as u64;
        Ok(match argument {
            Argument::Zero => 0,
            Argument::Groups => groups,
            Argument::Round => round.number,
            Argument::Length(domain) => len(&layout.extent[domain.index()]),
            Argument::First(domain, word) => half(layout.extent[domain.index()].start, word),
            Argument::Param(param, word) => half(arguments.params[param.index()].bits(), word),
            Argument::Skip(source) => self.source(source)?.1 / size(source),
            Argument::CopySkip(source) => layout.window(source).1.start % 4 / size(source),
            Argument::SourceLength(source) => self.run.buffer(source).len() as u64,
            Argument::OffsetWords(domain) => size(Source::Offsets(domain)) / 4,
            Argument::PageStart(word) => half(round.page_elements.start, word),
            Argument::PageLength => len(&round.page_elements),
            Argument::PageSkip => round.page.as_ref().map_or(0, |(_, skip)| *skip),
            Argument::Address(array) => layout.addresses[&array],
            Argument::Tally(tally) => layout.tallies[&tally],
            Argument::Capacity(domain) => layout.capacity(domain),
            Argument::ChunkShift(counted) => layout.chunk_shift(counted).into(),
            Argument::FoldGroups(domain) => layout.groups(Grid::Fold(domain)),
            Argument::PositionsPerTurn(domain) => layout.positions_per_turn(domain),
            Argument::RadixChunks(domain) => layout.radix_chunks(domain),
            Argument::Base(output, word) => half(self.bases[output], word),
            Argument::IsFirstBlock => layout.is_first().into(),
            Argument::BinCount(bins) => arguments.bins[bins.index()].count.into(),
            Argument::BinLow(bins, dtype, word) => {
                half(Scalar::float(dtype, arguments.bins[bins.index()].low).bits(), word)
            }
            Argument::BinCertainty(bins) => bins::certainty(&arguments.bins[bins.index()]).to_bits().into(),
            Argument::BinScale(bins, dtype, word) => {
                half(Scalar::float(dtype, arguments.bins[bins.index()].scale).bits(), word)
            }
        })
    }
}

/// Once launches begin a scatter may have been added to, so no failure may lead to another attempt.
fn final_failure(cause: Failure) -> Failure {
    if cause == Failure::Cancelled { cause } else { Failure::Device(cause.to_string()) }
}

impl Launched<'_> {
    /// How blocks have turned out. It waits once for all of them, and not at all unless the host needs a length.
    pub fn outcomes(gpu: &Gpu, blocks: Vec<Launched>) -> Result<Vec<Outcome>> {
        let ranges: Vec<_> = blocks.iter().map(|block| (&block.state.allocation, 0, block.report_bytes())).collect();
        let reports = gpu.read(&ranges).map_err(final_failure)?;
        blocks.into_iter().zip(reports).map(|(block, report)| block.outcome(&report).map_err(final_failure)).collect()
    }

    fn report_bytes(&self) -> u64 {
        let (stage, layout) = (self.run.stage, self.layout);
        let needs_total = |(output, kind): (usize, &Output)| match kind {
            Output::Offsets(_) if !layout.is_last() => true,
            Output::Values(_) | Output::Offsets(_) => !stage.is_addressable(output_domain(stage, output)),
            _ => false,
        };
        if layout.may_overflow || stage.outputs.iter().enumerate().any(needs_total) { layout.report_bytes } else { 0 }
    }

    fn outcome(mut self, report: &[u64]) -> Result<Outcome> {
        let layout = self.layout;
        // What each run of counts adds up to, if that was read.
        let total = |(tally, &place): (&Tally, &u64)| match *tally {
            Tally::Total(counted) => Some((counted, *report.get(place as usize)?)),
            _ => None,
        };
        let totals: FxHashMap<Counted, u64> = layout.tallies.iter().filter_map(total).collect();
        let outgrown =
            |id| Some((id, *totals.get(&Counted::Domain(id)).filter(|&&total| total > layout.capacity(id))?));
        let outgrown: Vec<_> = self.run.stage.domain_ids().filter_map(outgrown).collect();
        if !outgrown.is_empty() {
            return Ok(Outcome::Overflowed(outgrown));
        }
        let mut parts = Vec::new();
        for (output, part) in std::mem::take(&mut self.parts).into_iter().enumerate() {
            let buffer = part.map(|part| self.finish(output, part, &totals)).transpose()?;
            parts.push(Part { buffer, last_offset: totals.get(&Counted::Output(output)).copied().unwrap_or(0) });
        }
        Ok(Outcome::Done(parts))
    }

    fn finish(&self, output: usize, part: Lease, totals: &FxHashMap<Counted, u64>) -> Result<Buffer> {
        let (StageRun { gpu, stage, estimates, .. }, layout) = (self.run, self.layout);
        let (kind, domain) = (stage.outputs[output], output_domain(stage, output));
        let positions = totals.get(&Counted::Domain(domain)).copied().unwrap_or(layout.capacity(domain));
        let (dtype, elements) = match kind {
            Output::Offsets(_) => (DType::I64, positions + u64::from(layout.is_first())),
            Output::Total { value, .. } => (stage[value].dtype, layout.parts[output]),
            _ => (stage.output_dtype(&kind), positions),
        };
        let mut resident = Resident::new(self.run.trimmed(part, elements * dtype.size() as u64)?);
        // What is known of an output spares the next stage from measuring it.
        match (kind, totals.get(&Counted::Output(output))) {
            (Output::Values(value), _) if dtype.is_integer() => resident.interval = Some(estimates.value(value)),
            (Output::Offsets(counts), Some(&elements)) if layout.is_first() && layout.is_last() => {
                let longest = estimates.value(counts).high.clamp(0, elements.into()) as u64;
                if longest <= gpu.limits.longest_short_list {
                    resident.lists = ListStats { elements, longest }.into();
                }
            }
            _ => {}
        }
        Ok(resident.into_buffer(dtype, elements))
    }
}
