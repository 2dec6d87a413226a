//! The choices that depend on a run's arguments. With the stage, they are the key of a lowering.

use gawky_kernels::{Domain, DomainId, Op, Output, Stage};

use super::{Estimates, Facts};
use crate::limits::Limits;

/// Neighbouring threads read neighbouring lists, which stops being coalesced as the lists grow.
const LONGEST_MEAN: f64 = 24.0;

/// A domain this small is not worth sharing out, whatever its mean.
const SMALL_DOMAIN: f64 = 4096.0;

/// Bounds on the loops that one thread nests: their number, and the iterations of the innermost.
const MOST_LOOPS: u32 = 6;
const MOST_ITERATIONS: u64 = 1 << 14;

/// The most workgroup memory that one histogram's private bins take.
const PRIVATE_BYTES: u64 = 8192;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Strategy {
    /// For each domain, whether one thread walks a whole list. Otherwise its elements are shared out evenly.
    short: Vec<bool>,
    /// For each input, whether `Take` reads it a page at a time.
    pub paged: Vec<bool>,
    /// For each output, the bins that a workgroup keeps to itself, if it has room for a scatter's whole target.
    pub private_slots: Vec<Option<u64>>,
}

impl Strategy {
    pub fn new(stage: &Stage, facts: &Facts, estimates: &Estimates, limits: &Limits) -> Strategy {
        let private_slots = |output: &Output| {
            let Output::Scatter { weight, length, .. } = *output else { return None };
            let slots = (facts.params[length.index()].as_int().clamp(256, 1 << 20) as u64).next_power_of_two();
            let bytes = slots * weight.map_or(4, |weight| stage[weight].dtype.size() as u64);
            (bytes <= PRIVATE_BYTES).then_some(slots)
        };
        Strategy {
            short: short_domains(stage, estimates, limits),
            paged: paged_inputs(stage, facts, limits),
            private_slots: stage.outputs.iter().map(private_slots).collect(),
        }
    }

    pub fn is_short(&self, domain: DomainId) -> bool {
        self.short[domain.index()]
    }
}

fn short_domains(stage: &Stage, estimates: &Estimates, limits: &Limits) -> Vec<bool> {
    let (mut short, mut nests) = (Vec::new(), Vec::<(u32, u64)>::new());
    for id in stage.domain_ids() {
        let (loops, iterations) = stage[id].parent().map_or((0, 1), |parent| nests[parent.index()]);
        let longest = estimates.longest(id);
        let nest = (loops + 1, iterations.saturating_mul(longest.max(1)));
        let walks = limits.longest_short_list > 0
            && longest <= limits.longest_short_list
            && (estimates.mean(id) <= LONGEST_MEAN || estimates.positions(id) <= SMALL_DOMAIN)
            && nest.0 <= MOST_LOOPS
            && nest.1 <= MOST_ITERATIONS;
        let (is_short, nest) = match stage[id] {
            Domain::Filter { .. } => (true, (loops, iterations)),
            Domain::Rows => (false, (0, 1)),
            _ => (walks, if walks { nest } else { (0, 1) }),
        };
        short.push(is_short);
        nests.push(nest);
    }
    short
}

fn paged_inputs(stage: &Stage, facts: &Facts, limits: &Limits) -> Vec<bool> {
    let mut taken = vec![false; stage.inputs.len()];
    for value in &stage.values {
        if let Op::Take { from, .. } = value.op {
            taken[from.index()] = true;
        }
    }
    let share = 4 * taken.iter().filter(|&&taken| taken).count().max(1) as u64;
    let device = &limits.device;
    // When bindings run out, inputs are copied into scratch, which is one binding.
    let crowded =
        stage.inputs.len() + stage.outputs.len().min(device.bindings as usize / 2) + 2 > device.bindings as usize;
    let room = if crowded { device.largest_binding / share } else { device.largest_binding };
    let is_paged = |input: usize| {
        let bytes = facts.inputs[input].len * stage.inputs[input].size() as u64;
        taken[input] && (bytes > room || facts.inputs[input].on_host && bytes > device.memory_budget / share)
    };
    (0..stage.inputs.len()).map(is_paged).collect()
}
