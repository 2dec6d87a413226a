//! Writes jobs as WGSL: the fixed skeletons are in `.wgsl` files, and the functions that they call are generated.

mod ahead;
mod cursor;
mod folds;
mod interface;
mod maps;
mod module;
mod offsets;
mod outputs;
mod ranks;
mod regroup;
mod scatter;
mod sort;
mod subgroup_folds;
mod subgroups;
mod values;

use gawky_kernels::{DType, DomainId, Result, Stage, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use self::cursor::Cursor;
pub(crate) use self::folds::columns;
pub(crate) use self::interface::{Argument, Array, Bound, Grid, Source, Step, Tally, Word};
pub(crate) use self::module::immediate_words;
use self::module::{Module, Scope};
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
                let is_regrouped = self.map_kernel(host, jobs)?;
                let run = if self.loops { 1 } else { self.plan.limits.run() };
                Ok(match first.paged_input(self.stage) {
                    Some(input) => Grid::Pages { host, input },
                    None if is_regrouped && !self.walks_medium => Grid::Regrouped(host),
                    None if self.module.uses_subgroups => {
                        Grid::Subgroups { host, run, walks_medium: self.walks_medium }
                    }
                    None => Grid::Map { host, run },
                })
            }
        }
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
