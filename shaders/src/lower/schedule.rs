//! Finds the jobs that a stage's outputs need, and fuses them into kernels.
//!
//! Each job is first written as a kernel of its own, which shows exactly what it reads.

use gawky_kernels::{DomainId, Output, Result, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::{HEAVIEST_KERNEL, weight};
use super::{Counted, Job, Plan, parent, space};
use crate::emit::{self, Source, Usage};

const MAX_JOBS: usize = 64;

/// A job, the domain whose positions its threads take, and what it uses.
pub(super) struct Placed {
    pub job: Job,
    pub host: DomainId,
    pub usage: Usage,
}

/// The jobs of one kernel.
pub(super) struct Group {
    pub host: DomainId,
    pub jobs: Vec<Job>,
    sources: FxHashSet<Source>,
    evaluated: FxHashSet<ValueId>,
    weight: u32,
    outputs: usize,
    workgroup_bytes: u64,
}

/// Every job that the outputs need, each after those that it needs.
pub(super) fn discover(plan: &Plan) -> Result<Vec<Placed>> {
    let stage = plan.stage;
    let mut pending: Vec<Job> = (0..stage.outputs.len()).map(|output| plan.job_for(output)).collect();
    let mut seen = FxHashSet::default();
    let mut placed = Vec::new();
    while let Some(job) = pending.pop() {
        let next = place(plan, job)?;
        pending.extend(next.usage.needs.iter().map(|need| need.job).filter(|&job| seen.insert(job)));
        placed.push(next);
    }
    placed.sort_by_cached_key(|placed| placed.job.order(stage));
    Ok(placed)
}

/// A thread takes one element where that needs no search for its list, and otherwise a whole list that is not long.
fn place(plan: &Plan, job: Job) -> Result<Placed> {
    let stage = plan.stage;
    let mut host = space(stage, job.domain(stage));
    loop {
        let may_climb = !plan.strategy.is_long(host) && !matches!(job, Job::Rank(_) | Job::Sort(_));
        if !may_climb || stage.is_addressable(host) {
            let usage = emit::usage(plan, host, job)?;
            if !may_climb || !usage.ascends {
                return Ok(Placed { job, host, usage });
            }
        }
        host = space(stage, parent(stage, host));
    }
}

/// The kernels, in an order in which they can run.
pub(super) fn fuse(plan: &Plan, placed: &[Placed]) -> Vec<Group> {
    let levels = levels(plan, placed);
    let mut order: Vec<usize> = (0..placed.len()).collect();
    let kind = |job| match job {
        Job::Fold(_) => (1, 0),
        Job::Scan(value) | Job::Page(value) | Job::Sort(value) => (2, value.0),
        _ => (0, 0),
    };
    let key = |&index: &usize| (levels[index], placed[index].host, kind(placed[index].job));
    order.sort_by_key(key);

    let mut groups: Vec<Group> = Vec::new();
    for alike in order.chunk_by(|a, b| key(a) == key(b)) {
        let first = groups.len();
        for next in alike.iter().map(|&index| &placed[index]) {
            if groups[first..].last().is_none_or(|group| !group.has_room_for(plan, next)) {
                groups.push(Group::new(next.host));
            }
            groups.last_mut().into_iter().for_each(|group| group.add(plan, next));
        }
    }
    groups
}

/// A job runs as early as it can, and an output as late, so that outputs share their kernels.
fn levels(plan: &Plan, placed: &[Placed]) -> Vec<usize> {
    let places: FxHashMap<Job, usize> = placed.iter().enumerate().map(|(index, placed)| (placed.job, index)).collect();
    let mut levels: Vec<usize> = Vec::new();
    let mut after_counts = 0;
    for next in placed {
        let after = |need: &emit::Need| {
            let index = places[&need.job];
            levels[index] + usize::from(!(need.by_same_thread && placed[index].host == next.host))
        };
        let level = next.usage.needs.iter().map(after).max().unwrap_or(0);
        let level = match next.job {
            Job::Count(Counted::Domain(_)) => {
                after_counts = after_counts.max(level + 1);
                level
            }
            // A scatter cannot be undone, so it waits until the block is known to fit.
            Job::Output(output) if matches!(plan.stage.outputs[output], Output::Scatter { .. }) => {
                level.max(after_counts)
            }
            _ => level,
        };
        levels.push(level);
    }
    let last = levels.iter().copied().max().unwrap_or(0);
    let is_output = |placed: &Placed| placed.job.output().is_some();
    placed.iter().zip(levels).map(|(placed, level)| if is_output(placed) { last } else { level }).collect()
}

impl Group {
    fn new(host: DomainId) -> Group {
        let (sources, evaluated) = Default::default();
        Group { host, jobs: Vec::new(), sources, evaluated, weight: 0, outputs: 0, workgroup_bytes: 0 }
    }

    fn added_weight(&self, plan: &Plan, next: &Placed) -> u32 {
        next.usage.evaluated.difference(&self.evaluated).map(|&value| weight(plan.stage, plan.limits, value)).sum()
    }

    fn has_room_for(&self, plan: &Plan, next: &Placed) -> bool {
        let bindings = plan.limits.free_bindings();
        let outputs = self.outputs + next.usage.outputs;
        let sources = self.sources.union(&next.usage.sources).count();
        // Sources past the last binding are copied into scratch, which is better than reading them all twice.
        let shares_sources = sources == self.sources.len().max(next.usage.sources.len());
        (outputs + sources <= bindings || shares_sources && outputs <= bindings / 2)
            && self.jobs.len() < MAX_JOBS
            && self.weight + self.added_weight(plan, next) <= HEAVIEST_KERNEL
            && self.workgroup_bytes + next.usage.workgroup_bytes
                <= plan.limits.device.workgroup_memory.min(16384).into()
    }

    fn add(&mut self, plan: &Plan, next: &Placed) {
        self.jobs.push(next.job);
        self.weight += self.added_weight(plan, next);
        self.sources.extend(&next.usage.sources);
        self.evaluated.extend(&next.usage.evaluated);
        self.outputs += next.usage.outputs;
        self.workgroup_bytes += next.usage.workgroup_bytes;
    }
}
