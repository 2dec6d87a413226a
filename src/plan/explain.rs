//! What an evaluation would run.

use std::fmt::{self, Write};

use gawky_kernels::{Failure, Kernel};

use super::execute::full_schedule;
use super::{Checks, Wanted};
use crate::device::Device;
use crate::error::{Result, from_backend};

/// The stages and kernels that evaluating an array would run. Its counts are stable, and its text is not.
#[derive(Clone, Debug)]
pub struct Explain {
    stages: usize,
    kernels: Vec<Kernel>,
    fallbacks: usize,
    text: String,
}

impl Explain {
    pub(crate) fn new(device: &Device, checks: &Checks, wanted: &[Wanted]) -> Result<Explain> {
        let schedule = full_schedule(device, checks, wanted);
        let mut explain = Explain { stages: 0, kernels: Vec::new(), fallbacks: 0, text: String::new() };
        for round in &schedule.rounds {
            for lowered in &round.stages {
                explain.stages += 1;
                let (place, kernels) = match device.backend().kernels(&lowered.stage) {
                    Err(Failure::Unsupported(why)) => {
                        explain.fallbacks += 1;
                        (format!("cpu, as a fallback: {why}"), Device::cpu().backend().kernels(&lowered.stage))
                    }
                    kernels => (device.to_string(), kernels),
                };
                let kernels = kernels.map_err(from_backend)?;
                let steps = lowered.stage.to_string();
                let summaries = kernels.iter().map(|kernel| format!("kernel: {}", kernel.summary));
                let _ = writeln!(explain.text, "stage {} on {place}", explain.stages);
                explain
                    .text
                    .extend(steps.lines().map(str::to_owned).chain(summaries).map(|line| format!("  {line}\n")));
                explain.kernels.extend(kernels);
            }
            for node in &round.concatenations {
                let _ = writeln!(explain.text, "concatenate {} buffers on {device}", node.operands().len());
            }
        }
        Ok(explain)
    }

    /// How many passes over the data there are. Everything within one is fused.
    pub fn stages(&self) -> usize {
        self.stages
    }

    /// How many kernels run, for an array that fits one block.
    pub fn kernels(&self) -> usize {
        self.kernels.len()
    }

    /// How many stages run on the CPU because the array's device cannot run them.
    pub fn fallbacks(&self) -> usize {
        self.fallbacks
    }

    /// The source of each kernel: WGSL for a GPU, and instructions for the CPU.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.kernels.iter().map(|kernel| kernel.source.as_str())
    }
}

impl fmt::Display for Explain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.text.is_empty() { "nothing to compute\n" } else { &self.text })
    }
}
