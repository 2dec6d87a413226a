//! Writes jobs as WGSL: the fixed skeletons are in `.wgsl` files, and the functions that they call are generated.

mod cursor;
mod folds;
mod interface;
mod module;
mod offsets;
mod outputs;
mod ranks;
mod scatter;
mod sort;
mod subgroup_folds;
mod subgroups;
mod values;

use gawky_kernels::{Binary, DType, DomainId, Output, Result, Stage, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::cursor::{At, Cursor};
pub(crate) use self::folds::columns;
pub(crate) use self::interface::{Argument, Array, Bound, Grid, Source, Step, Tally, Word};
use self::module::{Module, Scope};
pub(crate) use self::module::{RESERVED_BINDINGS, immediate_words};
pub(crate) use self::sort::{RadixPhase, key_dtype};
use crate::lower::{Job, Plan, Sorting};

/// What writing a kernel has shown about it.
#[derive(Default)]
pub(crate) struct Usage {
    pub needs: FxHashSet<Need>,
    /// Costly values that it would compute many times at one position, and those that it cannot compute where it is.
    pub repeats: FxHashSet<ValueId>,
    pub evaluated: FxHashSet<ValueId>,
    pub sources: FxHashSet<Source>,
    pub outputs: usize,
    pub workgroup_bytes: u64,
    /// Whether its threads search for the lists of their positions.
    pub ascends: bool,
}

/// A job whose results a kernel reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Need {
    pub job: Job,
    /// Whether it reads only the position that it is at, so that one kernel can do both.
    pub by_same_thread: bool,
}

struct Emitter<'a> {
    plan: &'a Plan<'a>,
    stage: &'a Stage,
    module: Module,
    usage: Usage,
    cursors: Vec<Cursor>,
    /// The stored values that this kernel computes.
    storing: FxHashSet<ValueId>,
    searches: FxHashMap<DomainId, String>,
    declared: FxHashSet<String>,
    /// What a thread of a map kernel does before its first position, and after its last.
    begin: Scope,
    end: Scope,
    loops: bool,
    walks_medium: bool,
    /// Whether each thread takes four consecutive positions.
    owns_words: bool,
}

pub(crate) fn usage(plan: &Plan, host: DomainId, job: Job) -> Result<Usage> {
    let mut emitter = Emitter::new(plan);
    emitter.kernel(host, &[job])?;
    Ok(emitter.usage)
}

/// Appends the kernel that does these jobs, and any that finish them.
pub(crate) fn steps(plan: &Plan, host: DomainId, jobs: &[Job], steps: &mut Vec<Step>) -> Result<Usage> {
    let mut emitter = Emitter::new(plan);
    let grid = emitter.kernel(host, jobs)?;
    let names: Vec<String> = jobs.iter().map(Job::to_string).collect();
    steps.push(emitter.module.finish(grid, format!("over {host}: {}", names.join(", "))));
    for &job in jobs {
        match job {
            Job::Count(counted) => {
                let mut next = Emitter::new(plan);
                next.offsets_kernel(counted)?;
                steps.push(next.module.finish(Grid::Offsets(counted), format!("of {counted}")));
            }
            Job::Sort(id) if plan.strategy.sorting(host) == Sorting::Radix => {
                steps.extend(sort::radix_steps(plan, id)?)
            }
            _ => {}
        }
    }
    Ok(emitter.usage)
}

impl<'a> Emitter<'a> {
    fn new(plan: &'a Plan<'a>) -> Emitter<'a> {
        let mut module = Module::new(plan.limits);
        Emitter {
            plan,
            stage: plan.stage,
            begin: module.function("begin(thread: u32)"),
            end: module.function("end(group: u32, thread: u32)"),
            module,
            usage: Usage::default(),
            cursors: Vec::new(),
            storing: FxHashSet::default(),
            searches: FxHashMap::default(),
            declared: FxHashSet::default(),
            loops: false,
            walks_medium: false,
            owns_words: false,
        }
    }

    fn kernel(&mut self, host: DomainId, jobs: &[Job]) -> Result<Grid> {
        match jobs[0] {
            Job::Scan(id) => self.fold_kernel(host, &[id]).map(|()| Grid::Scan(host)),
            Job::Sort(id) => self.tiles_kernel(id).map(|()| Grid::Sort(host)),
            Job::Fold(_) => {
                let value = |job: &Job| if let Job::Fold(id) = *job { Some(id) } else { None };
                self.fold_kernel(host, &jobs.iter().filter_map(value).collect::<Vec<_>>()).map(|()| Grid::Fold(host))
            }
            first => {
                self.map_kernel(host, jobs)?;
                let run = if self.loops { 1 } else { self.plan.limits.run() };
                Ok(match first.paged_input(self.stage) {
                    Some(input) => Grid::Pages { host, input },
                    None if self.module.uses_subgroups => {
                        Grid::Subgroups { host, run, walks_medium: self.walks_medium }
                    }
                    None => Grid::Map { host, run },
                })
            }
        }
    }

    /// The functions that `map.wgsl` or `subgroups.wgsl` calls.
    fn map_kernel(&mut self, host: DomainId, jobs: &[Job]) -> Result<()> {
        let stage = self.stage;
        // What cannot be copied into scratch takes its binding first.
        for &job in jobs {
            match job {
                Job::Store(id) => _ = self.storing.insert(id),
                Job::Page(id) => _ = self.page(stage[id].dtype),
                Job::Output(output) => self.usage.outputs += usize::from(self.output_array(output).is_some()),
                Job::Running(id) => {
                    let array = self.plan.sole_output(id).and_then(|output| self.output_array(output));
                    self.usage.outputs += usize::from(array.is_some());
                }
                Job::RankedOffsets(output, _) => {
                    self.module.binding(Bound::Output(output), "vec2<u32>");
                    self.usage.outputs += 1;
                }
                _ => {}
            }
        }
        let length = self.length(host)?;
        self.module.expression_function("position_count() -> u32", &length);
        let in_step = jobs.iter().any(|&job| self.plan.needs_subgroups(host, job));
        let parameters = if in_step { "position: u32, is_active: bool" } else { "position: u32" };
        let visit = self.module.function(&format!("visit_position({parameters})"));
        let root = self.root(host, visit);
        self[root].active = in_step.then(|| "is_active".into());

        let mut jobs = jobs.to_vec();
        jobs.sort_by_key(|job| job.domain(stage));
        let is_narrow = |job: &Job| matches!(*job, Job::Output(output) if matches!(stage.outputs[output], Output::Values(value) if stage[value].dtype.size() < 4));
        let packs = !in_step && jobs.iter().any(is_narrow) && jobs.iter().all(|job| job.domain(stage) == host);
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
        if in_step {
            let positions =
                if self.walks_medium { self.module.argument(Argument::PositionsPerTurn(host)) } else { "lanes".into() };
            self.module.expression_function("positions_per_turn() -> u32", &positions);
            self.module.declare(include_str!("subgroups.wgsl"));
            self.module.uses_subgroups = true;
        } else {
            self.module.declare(if self.owns_words {
                include_str!("words.wgsl")
            } else {
                include_str!("positions.wgsl")
            });
            self.module.declare(include_str!("map.wgsl"));
        }
        Ok(())
    }

    /// The job's operands have been computed at the cursor.
    fn job(&mut self, at: At, job: Job) -> Result<()> {
        let outer = self[at].scope;
        // Scans and counts have more to compute with the lanes in step.
        let at = if matches!(job, Job::Running(_) | Job::Count(_)) { at } else { self.if_active(at) };
        match job {
            Job::Store(id) => {
                let (value, position) = (self.value(at, id)?, self.position(at)?);
                self.module.store(self[at].scope, Array::Value(id), self.stage[id].dtype, &position, &value)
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

    fn page(&mut self, dtype: DType) -> String {
        self.module.binding(Bound::Page, self.module.library.storage_type(dtype))
    }

    fn need(&mut self, job: Job) {
        self.usage.needs.insert(Need { job, by_same_thread: false });
    }

    fn source(&mut self, source: Source, index: &str) -> Result<String> {
        self.usage.sources.insert(source);
        self.module.source(self.stage, source, index)
    }

    fn declare_once(&mut self, text: String) {
        if !self.declared.contains(&text) {
            self.module.declare(&text);
            self.declared.insert(text);
        }
    }

    fn declare_chunks(&mut self) {
        self.declare_once(include_str!("chunk.wgsl").into());
    }
}
