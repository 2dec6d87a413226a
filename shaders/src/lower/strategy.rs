//! The choices that depend on a run's arguments. With the stage, they are the key of a lowering.

use gawky_kernels::{Domain, DomainId, Op, Output, Stage};

use super::{Estimates, Facts};
use crate::limits::Limits;

/// Neighbouring threads read neighbouring lists, which stops being coalesced as the lists grow.
const MAX_MEAN_LENGTH: f64 = 24.0;

/// A domain this small is not worth sharing out, whatever its mean.
const SMALL_DOMAIN: f64 = 4096.0;

/// Bounds on the loops that one thread nests: their number, and the iterations of the innermost.
const MAX_LOOPS: u32 = 6;
const MAX_ITERATIONS: u64 = 1 << 14;

/// While one subgroup walks a list, the rest of the device needs other work. So it takes more elements than this only
/// if there are many lists.
const MAX_MEDIUM_AMONG_FEW: u64 = 8192;
const MANY_LISTS: f64 = 1024.0;

/// Bounds on the lists in which a thread looks for a survivor by testing each item, if they are not short.
const MAX_SEARCHED: u64 = 1024;
const MAX_SEARCHED_MEAN: f64 = 64.0;

/// The longest list in which each element counts its rank.
const MAX_COUNTED: u64 = 32;

/// The most workgroup memory that one histogram's private bins take.
const PRIVATE_BYTES: u64 = 8192;

/// Who walks the lists of a domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lengths {
    /// One thread can fold a whole list, inside the kernel of the parent.
    Short,
    /// A subgroup can, inside the kernel of the parent.
    Medium,
    /// The elements are shared evenly between all threads, whatever list they are in.
    Long,
}

/// How the lists of a domain are sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sorting {
    /// Each element counts its rank, in a map kernel.
    Counting,
    /// Workgroups sort whole lists in their own memory, in one launch.
    Tiles,
    /// The same, and then a radix sort of the lists that did not fit.
    Radix,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Strategy {
    /// For each domain.
    lengths: Vec<Lengths>,
    /// For each domain, whether a survivor of a filter on it is found by a walk along its list, and not by ranks.
    searched: Vec<bool>,
    /// For each domain. It is `Counting` if nothing there is sorted.
    sorting: Vec<Sorting>,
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
        let lengths = lengths(stage, estimates, limits);
        let is_searched = |id: DomainId| match lengths[id.index()] {
            Lengths::Short => true,
            Lengths::Medium => {
                estimates.longest(id) <= MAX_SEARCHED.min(4 * limits.longest_short_list)
                    && estimates.mean(id) <= MAX_SEARCHED_MEAN
            }
            Lengths::Long => false,
        };
        let is_filtered =
            |id| stage.domains.iter().any(|child| matches!(*child, Domain::Filter { parent, .. } if parent == id));
        Strategy {
            searched: stage.domain_ids().map(|id| is_searched(id) && is_filtered(id)).collect(),
            lengths,
            sorting: sorting(stage, estimates, limits),
            paged: paged_inputs(stage, facts, limits),
            private_slots: stage.outputs.iter().map(private_slots).collect(),
        }
    }

    pub fn lengths(&self, domain: DomainId) -> Lengths {
        self.lengths[domain.index()]
    }

    pub fn is_long(&self, domain: DomainId) -> bool {
        self.lengths(domain) == Lengths::Long
    }

    pub fn sorting(&self, domain: DomainId) -> Sorting {
        self.sorting[domain.index()]
    }

    pub fn is_searched(&self, domain: DomainId) -> bool {
        self.searched[domain.index()]
    }
}

/// The loops that lead from a position of the nearest long ancestor down to a domain.
#[derive(Clone, Copy)]
struct Nest {
    /// A guess at the positions of that ancestor.
    roots: f64,
    loops: u32,
    /// Bounds on the elements under one such position, and on those of them that one thread takes.
    elements: u64,
    iterations: u64,
}

fn lengths(stage: &Stage, estimates: &Estimates, limits: &Limits) -> Vec<Lengths> {
    let (mut all, mut nests) = (Vec::new(), Vec::<Nest>::new());
    for id in stage.domain_ids() {
        let own = Nest { roots: estimates.positions(id), loops: 0, elements: 1, iterations: 1 };
        let (outer, longest) = (stage[id].parent().map_or(own, |parent| nests[parent.index()]), estimates.longest(id));
        let nest = |turns: u64| Nest {
            loops: outer.loops + 1,
            elements: outer.elements.saturating_mul(longest.max(1)),
            iterations: outer.iterations.saturating_mul(turns.max(1)),
            ..outer
        };
        let (alone, shared) = (nest(longest), nest(longest.min(limits.longest_folded_alone()).max(longest / 32)));
        let is_short = limits.longest_short_list > 0
            && longest <= limits.longest_short_list
            && (estimates.mean(id) <= MAX_MEAN_LENGTH || estimates.positions(id) <= SMALL_DOMAIN)
            && alone.iterations <= MAX_ITERATIONS;
        let is_medium = shared.elements <= limits.longest_medium_list
            && (shared.elements <= MAX_MEDIUM_AMONG_FEW || outer.roots >= MANY_LISTS);
        let (lengths, nest) = match stage[id] {
            Domain::Filter { .. } => (Lengths::Short, outer),
            Domain::Rows => (Lengths::Long, own),
            _ if outer.loops == MAX_LOOPS => (Lengths::Long, own),
            _ if is_short => (Lengths::Short, alone),
            _ if is_medium => (Lengths::Medium, shared),
            _ => (Lengths::Long, own),
        };
        all.push(lengths);
        nests.push(nest);
    }
    all
}

fn sorting(stage: &Stage, estimates: &Estimates, limits: &Limits) -> Vec<Sorting> {
    let mut sorting = vec![Sorting::Counting; stage.domains.len()];
    for value in stage.values.iter().filter(|value| matches!(value.op, Op::ArgSort { .. })) {
        sorting[value.domain.index()] = match estimates.longest(value.domain) {
            longest if longest <= MAX_COUNTED.min(limits.longest_short_list) => Sorting::Counting,
            longest if longest <= limits.sort_tile() => Sorting::Tiles,
            _ => Sorting::Radix,
        };
    }
    sorting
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
    let crowded = stage.inputs.len() + stage.outputs.len().min(device.bindings as usize / 2) > limits.free_bindings();
    let room = if crowded { device.largest_binding / share } else { device.largest_binding };
    let is_paged = |input: usize| {
        let bytes = facts.inputs[input].len * stage.inputs[input].size() as u64;
        taken[input] && (bytes > room || facts.inputs[input].on_host && bytes > device.memory_budget / share)
    };
    (0..stage.inputs.len()).map(is_paged).collect()
}
