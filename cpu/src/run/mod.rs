//! Runs a program. The rows are cut into *tasks*, which threads share; a task into *pieces*, whose columns stay in the
//! second-level cache; a piece's domain into *spans*, which sinks consume; and a span into *tiles*.
//!
//! Only the data and the size of a morsel decide the cuts, and results are merged in order.

mod context;
pub mod dedup;
mod extent;
mod frame;
mod partial;
mod pass;
mod piece;
mod sinks;
mod steps;
mod structural;
mod tuple_pass;

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use gawky_kernels::{Arguments, Buffer, Counters, HostBuffer, Output, Result, Stage};
use rustc_hash::FxHashMap;

use self::context::Run;
pub use self::context::{Executor, MORSEL};
use self::extent::Extent;
use self::partial::{OutputChunks, Partial, Summaries};
use crate::graph::{NodeId, Work};
use crate::lower::Program;
use crate::memory::{Block, Column, MemoryBudget, Pace};
use crate::primitives::concatenate::concatenate;
use crate::primitives::scan;
use crate::processor::MAX_CACHED_BYTES;

/// Pieces grow only while they leave this many tasks. Fewer, if they look light, stay on the calling thread while the
/// rest promise to take less time than waking another thread costs, which is about so many elements of one map.
const FEW_TASKS: usize = 8;
const ELEMENTS_IN_WAKING: usize = 1 << 19;
const WAKING: Duration = Duration::from_micros(200);

/// The arguments suit the stage.
pub fn run(
    cpu: &Executor,
    counters: &Counters,
    stage: &Stage,
    program: &Program,
    arguments: &Arguments,
) -> Result<Vec<Buffer>> {
    arguments.inputs.iter().try_for_each(|input| input.host().map(drop))?;
    let mut run = Run {
        cpu,
        stage,
        program,
        arguments,
        morsel: cpu.morsel,
        budget: &MemoryBudget::default(),
        pace: &Pace::default(),
        is_streaming: false,
        finals: Vec::new(),
    };
    let all = Extent::new(&run, 0..arguments.rows as usize)?;
    run.morsel *= program.morsels_in_piece(all.lens()).min(all.weight() / cpu.morsel / FEW_TASKS).max(1);

    let mut columns: FxHashMap<NodeId, Vec<HostBuffer>> = FxHashMap::default();
    for (id, node) in program.nodes.iter().enumerate() {
        if let Work::Input(input) = node.work {
            let len = all.of(node.domain).end;
            let buffer = run.input(input, len)?;
            if program.outputs.contains(&id) {
                columns.insert(id, vec![buffer.slice(0..len)]);
            }
        }
    }
    let mut blocks: Vec<Vec<Block>> = Vec::new();
    for node in program.kept.iter().map(|&id| &program.nodes[id]) {
        let (home, size) = (node.home(stage), node.dtype.size());
        let mut block = stage.is_addressable(home).then(|| run.output(all.of(home).end, size)).transpose()?;
        run.finals.push(block.as_mut().map(|block| Column::writing(block, size)));
        blocks.push(block.into_iter().collect());
    }

    let extents = run.cut(all)?;
    let mut partials: Vec<Partial> = extents.iter().map(|_| Partial::new(&run)).collect();
    run.measure(&extents, &mut partials, &mut blocks)?;
    let allocated: usize = blocks.iter().flatten().map(|block| block.len()).sum();
    // Measured in morsels, so that tests reach it with small inputs.
    run.is_streaming = allocated > MAX_CACHED_BYTES / MORSEL * cpu.morsel;
    run.tasks(&extents, &mut partials)?;
    let working = partials.iter().map(|partial| partial.peak_bytes).max().unwrap_or(0);
    let working = working * if partials.len() > 1 { partials.len().min(cpu.workers.count()) } else { 1 };
    let mut summaries = Summaries::new(&run);
    for partial in partials {
        summaries.merge(partial.summaries)?;
        blocks.iter_mut().zip(partial.chunks).for_each(|(blocks, chunks)| blocks.extend(chunks.into_blocks()));
    }
    let kept: usize = blocks.iter().flatten().map(|block| block.len()).sum();
    counters.peak_bytes.raise_to((working + kept) as u64);

    for (&id, blocks) in program.kept.iter().zip(blocks) {
        columns.insert(id, blocks.into_iter().map(|block| block.into_buffer(program.nodes[id].dtype)).collect());
    }
    for (&id, summary) in program.summaries.iter().zip(summaries.0) {
        columns.insert(id, vec![summary.finish(program.nodes[id].dtype)?]);
    }
    stage.outputs.iter().zip(&program.outputs).map(|(output, id)| run.join(output, &columns[id])).collect()
}

impl Run<'_> {
    /// The extent of each task.
    fn cut(&self, all: Extent) -> Result<Vec<Extent>> {
        match (all.weight() / self.morsel).min(self.max_partials(0)) {
            0 | 1 => Ok(vec![all]),
            // Two, four or eight threads then get equal shares.
            parts => all.cut_by_weight(self, if parts < FEW_TASKS { parts } else { parts / FEW_TASKS * FEW_TASKS }),
        }
    }

    /// Allocates the outputs on computed domains, if their lengths are cheap to find, and gives each task its part.
    fn measure(&self, extents: &[Extent], partials: &mut [Partial], blocks: &mut [Vec<Block>]) -> Result<()> {
        let Some(program) = self.program.measure.as_deref() else { return Ok(()) };
        let measuring = Run { program, finals: Vec::new(), ..*self };
        let mut measured: Vec<Partial> = extents.iter().map(|_| Partial::new(&measuring)).collect();
        measuring.tasks(extents, &mut measured)?;
        for (kept, &id) in self.program.kept.iter().enumerate().filter(|&(kept, _)| self.finals[kept].is_none()) {
            let (home, size) = (self.program.nodes[id].home(self.stage).index(), self.program.nodes[id].dtype.size());
            let mut block = self.output(measured.iter().map(|task| task.lens[home]).sum(), size)?;
            let (whole, mut start) = (Column::writing(&mut block, size), 0);
            for (partial, task) in partials.iter_mut().zip(&measured) {
                partial.chunks[kept] = OutputChunks::measured(whole.slice(start..start + task.lens[home]));
                start += task.lens[home];
            }
            blocks[kept].push(block);
        }
        Ok(())
    }

    fn tasks(&self, extents: &[Extent], partials: &mut [Partial]) -> Result<()> {
        // Clearing and summing a histogram's tables takes as long as counting a morsel, so tasks hand them on.
        let counts = Mutex::new(Vec::new());
        let idle = || counts.lock().unwrap_or_else(PoisonError::into_inner);
        let task = |(extent, partial): (&Extent, &mut Partial)| {
            let mut counts = idle().pop().unwrap_or_else(|| Summaries::new(self));
            partial.summaries.swap_counts(&mut counts);
            steps::run_rows(self, extent, partial)?;
            partial.summaries.swap_counts(&mut counts);
            idle().push(counts);
            Ok(())
        };
        let (mut tasks, start) = (extents.iter().zip(&mut *partials), Instant::now());
        let look_light = self.morsel * self.program.nodes.len() < ELEMENTS_IN_WAKING;
        let (all, mut promised) = (tasks.len(), Duration::ZERO);
        while look_light
            && all <= FEW_TASKS
            && promised < WAKING
            && let Some(next) = tasks.next()
        {
            task(next)?;
            promised = start.elapsed() * tasks.len() as u32 / (all - tasks.len()) as u32;
        }
        self.cpu.workers.try_map(tasks.collect(), &task)?;
        std::mem::take(&mut *idle()).into_iter().try_for_each(|counts| partials[0].summaries.merge(counts))
    }

    /// Makes an output of its node's elements.
    fn join(&self, output: &Output, chunks: &[HostBuffer]) -> Result<Buffer> {
        let bytes: Vec<&[u8]> =
            chunks.iter().filter(|chunk| !chunk.is_empty()).map(|chunk| &chunk.bytes()[..]).collect();
        let block = match (output, chunks) {
            (Output::Offsets(_), _) => scan::offsets(self.parallel(), &bytes)?,
            // What was collected has an element for each position, whatever length is asked for.
            (&Output::Scatter { length, .. }, [sums]) if sums.len() != self.size(length) => {
                let mut block = Block::zeroed(self.size(length), sums.dtype().size())?;
                block.iter_mut().zip(sums.bytes().iter()).for_each(|(out, &byte)| *out = byte);
                block
            }
            (_, [whole]) => return Ok(whole.clone().into()),
            _ => concatenate(&self.cpu.workers, &bytes)?,
        };
        Ok(block.into_buffer(self.stage.output_dtype(output)).into())
    }
}
