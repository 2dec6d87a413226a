//! Kernels that visit every position of a domain, and do any number of jobs there and in the lists under it.

use std::collections::BTreeSet;

use gawky_kernels::{Binary, DType, DomainId, Op, Output, Result, ValueId};

use super::ahead::MAX_INPUTS_LOADED_AHEAD;
use super::cursor::At;
use super::{Argument, Array, Bound, Emitter, values};
use crate::lower::Job;

/// The most operations of a kernel that loads ahead.
const MAX_OPERATIONS_LOADING_AHEAD: usize = 32;

impl Emitter<'_> {
    /// Writes `visit_position` and the skeleton that calls it, and tells whether that regroups the positions.
    pub(super) fn map_kernel(&mut self, host: DomainId, jobs: &[Job]) -> Result<bool> {
        let stage = self.stage;
        jobs.iter().for_each(|&job| self.announce(job));
        let length = self.length(host)?;
        self.module.expression_function("position_count() -> u32", &length);

        let in_step = jobs.iter().any(|&job| self.plan.needs_subgroups(host, job));
        let is_flat = !in_step && jobs.iter().all(|job| job.domain(stage) == host);
        let packs = is_flat && jobs.iter().any(|&job| self.is_narrow(job));
        let ahead = if is_flat && !packs { self.inputs_to_load_ahead(jobs) } else { Vec::new() };
        let parameter = match (in_step, ahead.is_empty()) {
            (true, _) => ", is_active: bool",
            (false, false) => ", inputs: Inputs",
            (false, true) => "",
        };
        let visit = self.module.function(&format!("visit_position(position: u32{parameter})"));
        let root = self.root(host, visit);
        self[root].active = in_step.then(|| "is_active".into());
        let may_regroup = jobs.iter().all(|&job| self.takes_any_order(host, job, in_step));
        self[root].consecutive = in_step && !may_regroup;
        if !ahead.is_empty() {
            self.load_ahead(root, &ahead)?;
        }

        let mut jobs = jobs.to_vec();
        jobs.sort_by_key(|job| job.domain(stage));
        for jobs in jobs.chunk_by(|a, b| a.domain(stage) == b.domain(stage)) {
            let at = self.enter(root, jobs[0].domain(stage))?;
            self[at].own = true;
            self.values(at, &jobs.iter().flat_map(|job| job.operands(stage)).collect::<Vec<_>>())?;
            self.owns_words = packs && !self.loops;
            jobs.iter().try_for_each(|&job| self.job(at, job))?;
            self.module.close_within(visit, self[at].scope);
        }
        for scope in [self.begin, visit, self.end] {
            self.module.close(scope);
        }

        self.declare_chunks();
        let regrouped = may_regroup && self.regroups(host)?;
        if in_step {
            let limit = self.walks_medium.then(|| self.module.argument(Argument::PositionsPerTurn(host)));
            self.module.expression_function("positions_per_turn() -> u32", limit.as_deref().unwrap_or("lanes"));
            self.module.declare(match regrouped {
                true => include_str!("regrouped_subgroups.wgsl"),
                false => include_str!("subgroups.wgsl"),
            });
            self.module.uses_subgroups = true;
        } else if regrouped {
            self.module.declare(include_str!("regrouped_map.wgsl"));
        } else if ahead.is_empty() {
            self.module.declare(if self.owns_words {
                include_str!("words.wgsl")
            } else {
                include_str!("positions.wgsl")
            });
            self.module.declare(include_str!("map.wgsl"));
        } else {
            self.module.declare(include_str!("map_loading_ahead.wgsl"));
        }
        Ok(regrouped)
    }

    /// Notes what a job stores. What cannot be copied into scratch takes its binding, before any input does.
    fn announce(&mut self, job: Job) {
        if let Job::Store(id) = job {
            self.storing.insert(id);
        }
        let array = match job {
            Job::Page(id) => Some(self.page(self.stage[id].dtype)),
            Job::Output(output) => self.output_array(output),
            Job::Running(id) | Job::Rank(id) => self.sole_array(id),
            Job::RankedOffsets(output, _) => Some(self.module.binding(Bound::Output(output), "vec2<u32>")),
            _ => None,
        };
        self.usage.outputs += usize::from(array.is_some());
    }

    /// Whether a job writes values that are smaller than a word.
    pub(super) fn is_narrow(&self, job: Job) -> bool {
        let Job::Output(output) = job else { return false };
        matches!(self.stage.outputs[output], Output::Values(value) if self.stage[value].dtype.size() < 4)
    }

    /// The inputs of jobs that only do a little arithmetic on them. Other jobs have none.
    fn inputs_to_load_ahead(&self, jobs: &[Job]) -> Vec<ValueId> {
        let stage = self.stage;
        let (mut seen, mut unvisited) =
            (BTreeSet::new(), Vec::from_iter(jobs.iter().flat_map(|job| job.operands(stage))));
        while let Some(id) = unvisited.pop() {
            let (op, traits) = (stage[id].op, self.plan.values[id.index()]);
            let is_light = op.is_map() && !traits.costly || matches!(op, Op::Input(_) | Op::Param(_) | Op::Const(_));
            if !is_light || traits.stored || seen.len() > MAX_OPERATIONS_LOADING_AHEAD {
                return Vec::new();
            }
            if seen.insert(id) {
                unvisited.extend(op.operands());
            }
        }
        seen.retain(|&id| matches!(stage[id].op, Op::Input(_)) && stage[id].dtype.size() >= 4);
        let only_writes = jobs.iter().all(|job| matches!(job, Job::Output(_)));
        if only_writes && seen.len() <= MAX_INPUTS_LOADED_AHEAD { Vec::from_iter(seen) } else { Vec::new() }
    }

    fn load_ahead(&mut self, root: At, inputs: &[ValueId]) -> Result<()> {
        let mut members = String::new();
        for (place, &id) in inputs.iter().enumerate() {
            members += &format!(" m{place}: {},", self.module.library.register_type(self.stage[id].dtype));
            self[root].values.insert(id, format!("inputs.m{place}"));
        }
        self.module.declare(format!("struct Inputs {{{members} }}"));
        let body = self.module.function("load_inputs(position: u32) -> Inputs");
        let at = self.cursor_at(self[root].domain, body, "position");
        let loaded = self.values(at, inputs)?.join(", ");
        self.module.line(body, format!("return Inputs({loaded});"));
        self.module.close(body);
        Ok(())
    }

    /// The job's operands have been computed at the cursor.
    fn job(&mut self, at: At, job: Job) -> Result<()> {
        let outer = self[at].scope;
        // These have more to do with the lanes in step.
        let at =
            if matches!(job, Job::Running(_) | Job::Count(_)) || self.is_narrow(job) { at } else { self.if_active(at) };
        match job {
            Job::Store(id) => {
                let (value, words) = (self.value(at, id)?, self.stored_words(at, id)?);
                self.module.store_words(self[at].scope, words, self.stage[id].dtype, &value)
            }
            Job::Page(id) => self.gather_from_page(at, id),
            Job::Running(id) => self.running(at, id),
            Job::Rank(id) => self.sort_by_counting(at, id),
            Job::Count(counted) => self.store_count(at, counted),
            Job::Output(output) => self.output(at, output),
            Job::RankedOffsets(output, filter) => self.ranked_offsets(at, output, filter),
            Job::Fold(_) | Job::Scan(_) | Job::Sort(_) => Ok(()),
        }?;
        self.module.close_within(outer, self[at].scope);
        Ok(())
    }

    /// The first page also stores a zero wherever it has nothing.
    fn gather_from_page(&mut self, at: At, id: ValueId) -> Result<()> {
        let (dtype, scope, index) = (self.stage[id].dtype, self[at].scope, Job::Page(id).operands(self.stage)[0]);
        let (wanted, position) = (self.value(at, index)?, self.position(at)?);
        let wanted = self.module.library.cast(self.stage[index].dtype, DType::I64, &wanted)?;
        let start = self.module.typed_argument(DType::I64, Argument::PageStart)?;
        let within = self.module.library.binary(Binary::Sub, DType::I64, &wanted, &start)?;
        let (within, page) = (self.module.bind(scope, within), self.page(dtype));
        let [length, skip, round] =
            [Argument::PageLength, Argument::PageSkip, Argument::Round].map(|a| self.module.argument(a));
        let (place, inside) = values::narrowed(DType::I64, &within, &length);
        let element = self.module.library.load(dtype, &page, &format!("{skip} + {place}"))?;
        let result = self.module.zero_variable(scope, dtype);
        self.module.line(scope, format!("if {inside} {{ {result} = {element}; }}"));
        let written = self.module.open(scope, &format!("if ({inside}) | ({round} == 0u)"));
        self.module.store(written, Array::Value(id), dtype, &position, &result)?;
        self.module.close(written);
        Ok(())
    }
}
