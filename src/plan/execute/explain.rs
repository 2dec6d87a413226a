//! What an evaluation would run.

use std::fmt;
use std::sync::PoisonError;

use gawky_kernels::{Failure, Kernel};
use rustc_hash::{FxHashMap, FxHashSet};

use super::full_plan;
use crate::device::Device;
use crate::error::{Result, from_backend};
use crate::plan::compiler::cache::{Plan, Slot};
use crate::plan::compiler::lower::Lowered;
use crate::plan::{Checks, Source, Wanted};

/// The stages and kernels that evaluating an array would run, with the lines that they come from. Its counts are
/// stable, and its text is not.
#[derive(Clone, Debug)]
pub struct Explain(Vec<Entry>);

/// A stage or a concatenation.
#[derive(Clone, Debug, Default)]
struct Entry {
    title: String,
    /// The user's calls, and the transfers that it needs.
    notes: Vec<String>,
    /// Empty for a concatenation.
    values: String,
    kernels: Vec<Kernel>,
    falls_back: bool,
    /// The earlier steps whose results it reads.
    after: Vec<usize>,
}

impl Entry {
    fn stage(device: &Device, plan: &Plan, lowered: &Lowered) -> Result<Entry> {
        let (why, kernels) = match device.backend().kernels(&lowered.stage) {
            Err(Failure::Unsupported(why)) => (Some(why), Device::cpu().backend().kernels(&lowered.stage)),
            kernels => (None, kernels),
        };
        // Calls on one line differ only in their columns, which are not shown.
        let mut seen = FxHashSet::default();
        let calls = plan.calls(&lowered.credited).into_iter().map(|call| format!("from {call}"));
        let calls = calls.filter(|call| seen.insert(call.clone()));
        let last = lowered.last_fallback.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let last = last.filter(|_| why.is_none()).map(|why| format!("its last run fell back to the CPU: {why}"));
        Ok(Entry {
            title: why
                .as_ref()
                .map_or(format!("stage on {device}"), |why| format!("stage on cpu, as a fallback: {why}")),
            notes: calls.chain(last).collect(),
            values: lowered.stage.to_string(),
            kernels: kernels.map_err(from_backend)?,
            falls_back: why.is_some(),
            after: vec![],
        })
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.notes.iter().cloned().chain(self.kernels.iter().map(|kernel| format!("kernel: {}", kernel.summary)))
    }
}

/// What it takes to get a source to a device, if anything.
fn transfer(source: &Source, device: &Device) -> Option<String> {
    let Some(stored) = source.loaded() else { return Some(format!("read {} to {device}", source.storage())) };
    let from = stored.location(device);
    (from != *device).then(|| format!("transfer {} {} from {from} to {device}", stored.len(), source.storage()))
}

impl Explain {
    pub(crate) fn new(device: &Device, checks: &Checks, wanted: &[Wanted]) -> Result<Explain> {
        let plan = full_plan(device, checks, wanted);
        let mut sources: FxHashMap<&Slot, &Source> = plan.schedule.sources.iter().zip(plan.sources()).collect();
        let (mut steps, mut maker) = (Vec::new(), FxHashMap::default());
        for round in &plan.schedule.rounds {
            let stages = (round.stages.iter())
                .map(|stage| (Entry::stage(device, &plan, stage), &stage.inputs[..], &stage.outputs[..]));
            let joins = round.concatenations.iter().map(|join| {
                let notes = plan.calls(&[join.output]).iter().map(|call| format!("from {call}")).collect();
                let title = format!("concatenation on {device}");
                (Ok(Entry { title, notes, ..Entry::default() }), &join.parts[..], std::slice::from_ref(&join.output))
            });
            for (step, inputs, outputs) in stages.chain(joins) {
                let mut step = step?;
                step.notes.extend(inputs.iter().filter_map(|input| transfer(sources.remove(input)?, device)));
                step.after = inputs.iter().filter_map(|input| maker.get(input).copied()).collect();
                step.after.sort();
                step.after.dedup();
                maker.extend(outputs.iter().map(|output| (output, steps.len())));
                steps.push(step);
            }
        }
        Ok(Explain(steps))
    }

    /// How many passes over the data there are. Everything within one is fused.
    pub fn stages(&self) -> usize {
        self.0.iter().filter(|step| !step.values.is_empty()).count()
    }

    /// How many kernels run, for an array that fits one block.
    pub fn kernels(&self) -> usize {
        self.sources().count()
    }

    /// How many stages run on the CPU because the array's device cannot run them.
    pub fn fallbacks(&self) -> usize {
        self.0.iter().filter(|step| step.falls_back).count()
    }

    /// The source of each kernel: WGSL on wgpu, CUDA C++ on CUDA, and instructions on the CPU.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|step| &step.kernels).map(|kernel| kernel.source.as_str())
    }

    /// A Graphviz graph, with a box for each stage and an arrow for each stored result.
    pub fn to_dot(&self) -> String {
        let mut dot = String::from("digraph plan {\n  node [shape=box, fontname=monospace];\n");
        for (number, step) in self.0.iter().enumerate() {
            let escaped = |line: String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;") + "\\l";
            let label: String = std::iter::once(step.title.clone()).chain(step.lines()).map(escaped).collect();
            dot += &format!("  {number} [label=\"{label}\"{}];\n", if step.falls_back { ", color=red" } else { "" });
            dot.extend(step.after.iter().map(|earlier| format!("  {earlier} -> {number};\n")));
        }
        dot + "}\n"
    }
}

impl fmt::Display for Explain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            return writeln!(f, "nothing to compute");
        }
        for (number, step) in (1..).zip(&self.0) {
            writeln!(f, "{number}. {}", step.title)?;
            step.lines().chain(step.values.lines().map(str::to_owned)).try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        Ok(())
    }
}
