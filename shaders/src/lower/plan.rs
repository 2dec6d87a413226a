//! Which values are stored, and which are computed again wherever they are used.

use gawky_kernels::{Binary, DType, Domain, DomainId, Fold, Op, Output, Stage, Unary, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Counted, Field, Job, Lengths, Sorting, Strategy, is_filter, listed, parent, records, space};
use crate::limits::Limits;

/// The most [`weight`] that one kernel is given: about 200 kB of CUDA C++. Compilers take more than linear time, and at
/// 2,000 a kernel needed every register that a thread has.
pub(crate) const HEAVIEST_KERNEL: u32 = 800;

/// The most hops between domains that one expression nests.
const MAX_NESTING: u32 = 24;

/// In a chain of filters, one in this many is ranked, so that a kernel tests no more masks than that.
const MAX_FILTER_CHAIN: usize = 16;

pub(crate) struct Plan<'a> {
    pub stage: &'a Stage,
    pub strategy: &'a Strategy,
    pub limits: &'a Limits,
    /// The domains whose counts are read from their offsets, so that all kernels agree on them.
    pub indexed: FxHashSet<DomainId>,
    pub values: Vec<Traits>,
    /// Of the stored values that are in records.
    pub fields: FxHashMap<ValueId, Field>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    pub stored: bool,
    /// Computing it takes a loop or a library function, so that it is better stored than repeated.
    pub costly: bool,
    /// It is costly even if the values that it spreads from its ancestors are at hand.
    pub costly_here: bool,
    /// Computing it takes a fold that the lanes of a subgroup do together.
    cooperative: bool,
    /// It depends on rounding, which two kernels may do differently.
    pub is_rounding_sensitive: bool,
    /// Reductions of one round do not depend on each other, and share a loop.
    pub round: u32,
    folded: bool,
    nesting: u32,
    /// Two bounds on the code that computes it: its size as a tree, and the first value that it is made from.
    tree_weight: u32,
    earliest: usize,
}

impl<'a> Plan<'a> {
    pub fn new(stage: &'a Stage, strategy: &'a Strategy, limits: &'a Limits, stored: &FxHashSet<ValueId>) -> Plan<'a> {
        let chain = |id| stage.lineage(id).take_while(|&id| is_filter(stage, id)).count();
        let ranked = |&id: &DomainId| is_filter(stage, id) && chain(id) % MAX_FILTER_CHAIN == 0;
        let indexed = stage.domain_ids().filter(ranked).collect();
        let mut plan = Plan { stage, strategy, limits, indexed, values: Vec::new(), fields: FxHashMap::default() };
        let mut weight_before = vec![0];
        for id in stage.value_ids() {
            plan.store_repeated_operand(id);
            let mut traits = plan.traits(id);
            let own = weight(stage, limits, id) + plan.picked(id).map_or(0, |from| from.tree_weight);
            weight_before.push(weight_before[id.index()] + u64::from(own));
            let span = weight_before[id.index() + 1] - weight_before[traits.earliest];
            traits.tree_weight = u64::from(traits.tree_weight).min(span) as u32;
            traits.stored = stored.contains(&id)
                || !matches!(plan.producer(id), Job::Store(_))
                || traits.tree_weight > HEAVIEST_KERNEL
                || traits.nesting > MAX_NESTING;
            plan.values.push(traits);
        }
        plan.fields = records::fields(&plan);
        plan
    }

    /// The job that stores a value.
    pub fn producer(&self, id: ValueId) -> Job {
        let domain = self.stage[id].domain;
        match self.stage[id].op {
            Op::Take { from, .. } if self.strategy.paged[from.index()] => Job::Page(id),
            _ if is_filter(self.stage, domain) => Job::Store(id),
            Op::Scan { .. } if !self.strategy.is_long(domain) => Job::Running(id),
            Op::Scan { .. } => Job::Scan(id),
            Op::ArgSort { .. } if self.strategy.sorting(domain) == Sorting::Counting => Job::Rank(id),
            Op::ArgSort { .. } => Job::Sort(id),
            _ => Job::Store(id),
        }
    }

    /// The output that a scan or a sort writes directly, because nothing else reads it.
    pub fn sole_output(&self, id: ValueId) -> Option<usize> {
        let stage = self.stage;
        if !matches!(self.producer(id), Job::Scan(_) | Job::Running(_) | Job::Rank(_) | Job::Sort(_)) {
            return None;
        }
        let of_values = stage.values.iter().flat_map(|value| value.op.operands());
        let operands = of_values.chain(stage.domains.iter().filter_map(Domain::operand));
        let readers = operands.chain(stage.outputs.iter().flat_map(Output::operands)).filter(|&operand| operand == id);
        let output = stage.outputs.iter().position(|&output| output == Output::Values(id));
        output.filter(|_| readers.count() == 1 && stage[id].dtype.size() >= 4)
    }

    pub fn job_for(&self, output: usize) -> Job {
        match self.stage.outputs[output] {
            Output::Offsets(counts) => match self.counted_filter(counts) {
                Some(filter) => Job::RankedOffsets(output, filter),
                None => Job::Count(Counted::Output(output)),
            },
            Output::Values(value) if self.sole_output(value).is_some() => self.producer(value),
            _ => Job::Output(output),
        }
    }

    /// The ranked filter whose survivors a value counts, in lists of the rows.
    fn counted_filter(&self, counts: ValueId) -> Option<DomainId> {
        let stage = self.stage;
        let Op::Reduce { fold: Fold::Sum, value } = stage[counts].op else { return None };
        let (Op::Cast(mask), parent) = (stage[value].op, stage[value].domain) else { return None };
        // Any other space may be empty, and then no kernel would be launched to write the first offset.
        let of_rows = space(stage, stage[counts].domain) == DomainId::ROWS && !is_filter(stage, parent);
        let is_ranked = |id: &DomainId| stage[*id] == Domain::Filter { parent, mask } && self.indexed.contains(id);
        stage.domain_ids().find(is_ranked).filter(|_| of_rows && self.limits.subgroups)
    }

    /// Whether a value is a reduction that the lanes of a subgroup do together.
    pub fn folds_together(&self, id: ValueId) -> bool {
        matches!(self.stage[id].op, Op::Reduce { .. } | Op::ArgReduce { .. })
            && self.strategy.lengths(listed(self.stage, id)) == Lengths::Medium
    }

    /// Whether computing a value where it is used needs the lanes of a subgroup in step.
    pub fn is_cooperative(&self, id: ValueId) -> bool {
        self.inlined(id).is_some_and(|traits| traits.cooperative)
    }

    /// Whether a job needs the lanes of a subgroup in step, in a kernel over `host`.
    pub fn needs_subgroups(&self, host: DomainId, job: Job) -> bool {
        let stage = self.stage;
        let is_merged = |output| matches!(stage.outputs[output], Output::Total { .. } | Output::Scatter { .. });
        let (innermost, stores_elements) = match job {
            _ if !self.limits.subgroups => return false,
            Job::Running(_) => return true,
            Job::Store(id) if self.values[id.index()].cooperative => return true,
            Job::Count(Counted::Domain(domain)) if is_filter(stage, domain) => return true,
            Job::Count(Counted::Domain(domain)) => (domain, true),
            Job::Output(output) => (job.domain(stage), !is_merged(output)),
            _ => (job.domain(stage), true),
        };
        let below_host = |domain| stage.lineage(domain).take_while(|&id| id != host);
        // A thread can walk a short list by itself, but then its stores would not coalesce with its neighbours'.
        let is_shared = |id| stores_elements && !is_filter(stage, id) || self.strategy.lengths(id) == Lengths::Medium;
        let mut operands = below_host(innermost).filter_map(|id| stage[id].operand()).chain(job.operands(stage));
        below_host(job.domain(stage)).any(is_shared) || operands.any(|id| self.is_cooperative(id))
    }

    /// What a reader of the value inherits from it: nothing, if it is stored.
    fn inlined(&self, id: ValueId) -> Option<&Traits> {
        Some(&self.values[id.index()]).filter(|traits| !traits.stored)
    }

    fn picked(&self, id: ValueId) -> Option<&Traits> {
        if let Op::Pick { from, .. } = self.stage[id].op { self.inlined(from) } else { None }
    }

    fn traits(&self, id: ValueId) -> Traits {
        let stage = self.stage;
        let (op, dtype, domain) = (stage[id].op, stage[id].dtype, stage[id].domain);
        // The domains that it enters or leaves, whose counts and masks it computes too.
        let crossed: Vec<DomainId> = match op {
            Op::Pick { from, within, .. } => stage.lineage(stage[from].domain).take_while(|&id| id != within).collect(),
            Op::Reduce { .. } | Op::ArgReduce { .. } => vec![listed(stage, id)],
            Op::Slot(_) => vec![domain],
            _ => Vec::new(),
        };
        let folds = matches!(op, Op::Reduce { .. } | Op::ArgReduce { .. }) && !is_filter(stage, crossed[0]);
        let searches = matches!(op, Op::Pick { .. }) && crossed.iter().skip(1).any(|&id| !is_filter(stage, id));
        let rounds = match op {
            Op::Unary(op, _) => op.ulps() > 0,
            Op::Binary(op, ..) => op.ulps() > 0 || matches!(op, Binary::Add | Binary::Sub | Binary::Mul),
            Op::Reduce { fold, .. } => folds && matches!(fold, Fold::Sum | Fold::Product),
            _ => false,
        };
        let mut traits = Traits {
            costly: folds || searches || weight(stage, self.limits, id) >= LIBRARY_WEIGHT,
            cooperative: self.folds_together(id),
            is_rounding_sensitive: rounds && dtype.is_float(),
            folded: folds,
            tree_weight: weight(stage, self.limits, id),
            earliest: id.index(),
            ..Traits::default()
        };
        traits.costly_here = traits.costly;
        let hops = u32::from(!op.is_map());
        for operand in op.operands().chain(crossed.iter().filter_map(|&id| stage[id].operand())) {
            let Some(operand) = self.inlined(operand) else { continue };
            traits.costly |= operand.costly;
            traits.costly_here |=
                if op.is_map() { operand.costly_here } else { operand.costly && !matches!(op, Op::Spread(_)) };
            traits.cooperative |= operand.cooperative;
            traits.is_rounding_sensitive |= operand.is_rounding_sensitive;
            traits.folded |= operand.folded;
            traits.round = traits.round.max(operand.round + u32::from(operand.folded && matches!(op, Op::Spread(_))));
            traits.nesting = traits.nesting.max(operand.nesting + hops);
            traits.tree_weight += operand.tree_weight;
            traits.earliest = traits.earliest.min(operand.earliest);
        }
        traits
    }

    /// Stores what a value would otherwise compute many times over, or not always alike.
    fn store_repeated_operand(&mut self, id: ValueId) {
        let stage = self.stage;
        match stage[id].op {
            Op::Pick { from, within, local } if self.values[from.index()].costly => {
                let (picker, within) = (space(stage, stage[id].domain), space(stage, within));
                let repacks = space(stage, parent(stage, picker)) == within && follows_local(stage, local);
                let of_tuples = stage.lineage(stage[from].domain).any(|id| matches!(stage[id], Domain::Choose { .. }));
                self.values[from.index()].stored |= picker != within && !repacks && !of_tuples;
            }
            Op::ArgSort { key, .. } => {
                self.values[key.index()].stored |= self.values[key.index()].is_rounding_sensitive
            }
            _ => {}
        }
    }
}

/// Whether an index is the local position shifted along its list, so that it picks no element twice.
fn follows_local(stage: &Stage, index: ValueId) -> bool {
    let is_fixed = |id: ValueId| matches!(stage[id].op, Op::Spread(_) | Op::Const(_) | Op::Param(_));
    match stage[index].op {
        Op::Binary(Binary::Add | Binary::Sub, x, y) => {
            stage[x].op == Op::Local && is_fixed(y) || is_fixed(x) && stage[y].op == Op::Local
        }
        op => op == Op::Local,
    }
}

const LIBRARY_WEIGHT: u32 = 10;

/// Roughly how much code an operation takes.
pub(crate) fn weight(stage: &Stage, limits: &Limits, id: ValueId) -> u32 {
    /// What an addition or a product of float64 weighs in software. A library function has dozens of those.
    const SOFTWARE: u32 = 8;
    let native = native_weight(stage, id);
    match stage[id].op {
        _ if stage[id].dtype != DType::F64 || limits.device.float64 => native,
        Op::Unary(Unary::Log10, _) | Op::Binary(Binary::Pow, ..) => 90 * SOFTWARE,
        Op::Unary(..) | Op::Binary(..) if native == LIBRARY_WEIGHT => 30 * SOFTWARE,
        Op::Unary(..) | Op::Binary(..) | Op::Reduce { .. } | Op::Scan { .. } => native * SOFTWARE,
        _ => native,
    }
}

fn native_weight(stage: &Stage, id: ValueId) -> u32 {
    match stage[id].op {
        Op::Unary(Unary::Sqrt, _) => 1,
        Op::Binary(Binary::Div, ..) => 4,
        Op::Unary(op, _) if op.is_costly() => LIBRARY_WEIGHT,
        Op::Binary(Binary::Pow | Binary::Atan2 | Binary::Hypot, ..) | Op::Unrank { .. } => LIBRARY_WEIGHT,
        Op::Binary(Binary::FloorDiv | Binary::Mod | Binary::Fmod, ..) if stage[id].dtype.size() == 8 => LIBRARY_WEIGHT,
        Op::Reduce { .. } | Op::ArgReduce { .. } | Op::Pick { .. } | Op::Bin { .. } => 3,
        _ => 1,
    }
}
