//! Chooses the kernels that sort their positions by the work under them, and writes the key that they sort by.

use std::collections::BTreeSet;

use gawky_kernels::{Domain, DomainId, Op, Output, Result, ValueId};

use super::{Emitter, Source};
use crate::lower::{Job, Lengths, listed, parent, space, weight};

const WORK_CLASSES: u64 = 64;

/// Sorting costs about as much as one turn of a loop of this weight.
const MIN_LOOP_WEIGHT: u32 = 24;

/// The operations of a mask that is worth computing a second time, for the key.
const MAX_MASK_OPERATIONS: usize = 24;

impl Emitter<'_> {
    /// Declares what `regrouped.wgsl` needs and then that, if a kernel whose jobs have been written gains by it.
    pub(super) fn regroups(&mut self, host: DomainId) -> Result<bool> {
        let (stage, limits) = (self.stage, self.plan.limits);
        let is_read = |id: &DomainId| parent(stage, *id) == host && self.usage.sources.contains(&Source::Offsets(*id));
        let lists: Vec<DomainId> = stage.domain_ids().filter(is_read).collect();
        let looped: Vec<ValueId> =
            self.usage.evaluated.iter().copied().filter(|&id| space(stage, stage[id].domain) != host).collect();
        let run = limits.run();
        let bytes = self.usage.workgroup_bytes + 4 * (limits.threads * run + 2 * WORK_CLASSES);
        let gains = self.loops
            && looped.iter().map(|&id| weight(stage, limits, id)).sum::<u32>() >= MIN_LOOP_WEIGHT
            && !lists.is_empty()
            && lists.iter().all(|&id| self.plan.strategy.lengths(id) == Lengths::Short);
        // A barrier's loop needs a length that the host knows, and a search goes on from a thread's last position.
        let may = stage.is_addressable(host) && !self.usage.ascends && bytes <= limits.device.workgroup_memory.into();
        if gains && may {
            self.declare_work_class(host, &lists, &looped)?;
            self.module.declare(format!("const WORK_CLASSES = {WORK_CLASSES}u;\nconst REGROUPED_RUN = {run}u;"));
            self.module.declare(include_str!("regrouped.wgsl"));
        }
        Ok(gains && may)
    }

    /// Whether a job gives the same bits in any order of positions, and does not count on neighbours' stores coalescing.
    pub(super) fn takes_any_order(&self, host: DomainId, job: Job, in_step: bool) -> bool {
        let stage = self.stage;
        let is_at_host = space(stage, job.domain(stage)) == host;
        match job {
            Job::Store(_) => is_at_host,
            Job::Output(output) => match stage.outputs[output] {
                Output::Values(_) => is_at_host && !(in_step && self.is_narrow(job)),
                Output::Total { value, .. } => !stage[value].dtype.is_float(),
                Output::Scatter { .. } => true,
                Output::Offsets(_) => false,
            },
            _ => false,
        }
    }

    /// The class is the number of items in a position's lists, or 0 if a filter keeps it from all the looped values.
    fn declare_work_class(&mut self, host: DomainId, lists: &[DomainId], looped: &[ValueId]) -> Result<()> {
        let (stage, body) = (self.stage, self.module.function("work_class(position: u32) -> u32"));
        let at = self.cursor_at(host, body, "position");
        let counts = lists.iter().map(|&id| self.count(at, id)).collect::<Result<Vec<_>>>()?;
        let mut class = counts.join(" + ");
        let below = |filter| looped.iter().filter(|&&id| stage.contains(filter, stage[id].domain)).count();
        let selects = |id: DomainId| match stage[id] {
            Domain::Filter { parent, mask } if parent == host && 2 * below(id) > looped.len() => Some(mask),
            _ => None,
        };
        if let Some(mask) = stage.domain_ids().filter_map(selects).find(|&mask| self.is_cheap(mask)) {
            class = format!("select(0u, {class}, {})", self.value(at, mask)?);
        }
        self.module.line(body, format!("return {class};"));
        self.module.close(body);
        Ok(())
    }

    /// Whether a few operations give a value from the inputs alone, so that it needs no other job's results.
    fn is_cheap(&self, value: ValueId) -> bool {
        let stage = self.stage;
        let (mut seen, mut unvisited) = (BTreeSet::new(), vec![value]);
        while let Some(id) = unvisited.pop() {
            let is_direct = match stage[id].op {
                Op::Input(_) | Op::Param(_) | Op::Const(_) => true,
                Op::Count(child) => matches!(stage[child], Domain::Stored { .. }),
                Op::Reduce { .. } => {
                    let items = listed(stage, id);
                    matches!(stage[items], Domain::Stored { .. }) && self.plan.strategy.lengths(items) == Lengths::Short
                }
                op => op.is_map(),
            };
            if !is_direct || self.plan.values[id.index()].stored || seen.len() > MAX_MASK_OPERATIONS {
                return false;
            }
            if seen.insert(id) {
                unvisited.extend(stage[id].op.operands());
            }
        }
        true
    }
}
