//! Lowers a stage to the kernels that compute one block of its rows. `docs/gpu.md` describes the strategies.

mod estimate;
mod facts;
mod job;
mod plan;
mod records;
mod schedule;
mod strategy;

use gawky_kernels::{Output, Result, Stage, ValueId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::estimate::{Estimates, Interval};
pub(crate) use self::facts::{Facts, InputFacts, ListStats};
pub(crate) use self::job::{Counted, Job, is_filter, listed, output_domain, parent, space};
pub(crate) use self::plan::{Plan, weight};
pub(crate) use self::records::{Field, RECORD_WORDS};
pub(crate) use self::strategy::{Lengths, Sorting, Strategy};
use crate::emit::{self, Argument, Array, Bound, Source, Step, Tally, Usage};
use crate::limits::Limits;

pub(crate) struct Lowering {
    pub steps: Vec<Step>,
    /// What the steps keep in scratch, keep in the state and read, each once.
    pub arrays: Vec<Array>,
    pub tallies: Vec<Tally>,
    pub sources: Vec<Source>,
}

impl Lowering {
    /// Writing kernels shows which values and offsets must be stored. That changes the kernels, so it is repeated
    /// until nothing more is asked for.
    pub fn new(stage: &Stage, strategy: &Strategy, limits: &Limits) -> Result<Lowering> {
        let mut stored = FxHashSet::default();
        let mut plan = Plan::new(stage, strategy, limits, &stored);
        let mut retries = 0;
        loop {
            let placed = schedule::discover(&plan)?;
            let known = (stored.len(), plan.indexed.len());
            for placed in &placed {
                stored.extend(&placed.usage.repeats);
                if let Job::Count(Counted::Domain(domain)) = placed.job {
                    plan.indexed.insert(domain);
                }
            }
            if (stored.len(), plan.indexed.len()) == known {
                let (mut steps, mut usages) = (Vec::new(), Vec::new());
                for group in schedule::fuse(&plan, &placed) {
                    usages.push(emit::steps(&plan, group.host, &group.jobs, &mut steps)?);
                }
                stored.extend(rounding_sensitive(&plan, &usages, retries < 2));
                if stored.len() == known.0 {
                    return Ok(Lowering::of(steps));
                }
                retries += 1;
            }
            if stored.len() > known.0 {
                plan = Plan::new(stage, strategy, limits, &stored);
            }
        }
    }

    pub fn has_records(&self) -> bool {
        self.arrays.iter().any(|array| matches!(array, Array::Record(_)))
    }

    fn of(steps: Vec<Step>) -> Lowering {
        let (mut arrays, mut tallies, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        let (mut seen, mut seen_sources) = (FxHashSet::default(), FxHashSet::default());
        for step in &steps {
            for &argument in step.arguments.iter().filter(|&&argument| seen.insert(argument)) {
                match argument {
                    Argument::Address(array) => arrays.push(array),
                    Argument::Tally(tally) => tallies.push(tally),
                    _ => {}
                }
            }
            let bound = step.bindings.iter().filter_map(|bound| match *bound {
                Bound::Source(source) => Some(source),
                _ => None,
            });
            sources.extend(bound.filter(|&source| seen_sources.insert(source)));
        }
        // What the host reads back comes first.
        tallies.sort_by_key(|tally| matches!(tally, Tally::Sums(_) | Tally::Marks(_)));
        Lowering { steps, arrays, tallies, sources }
    }
}

/// The integers and booleans that several kernels derive from rounded floats, and so could disagree on.
///
/// Those on a computed domain are left alone unless they give lists their shape, so that it need not be stored.
/// With `last_only`, so are those that lead to another such value: storing that one usually settles the matter.
fn rounding_sensitive(plan: &Plan, kernels: &[Usage], last_only: bool) -> Vec<ValueId> {
    let stage = plan.stage;
    let mut uses: FxHashMap<ValueId, u32> = FxHashMap::default();
    kernels.iter().flat_map(|kernel| &kernel.evaluated).for_each(|&value| *uses.entry(value).or_default() += 1);

    let mut shapes: FxHashSet<ValueId> = stage.domains.iter().filter_map(|domain| domain.operand()).collect();
    shapes
        .extend(stage.outputs.iter().filter(|output| matches!(output, Output::Offsets(_))).flat_map(Output::operands));
    let (mut rounding_sensitive, mut covered) = (Vec::new(), FxHashSet::default());
    for id in stage.value_ids().rev() {
        let (value, traits) = (stage[id], plan.values[id.index()]);
        let may_disagree = traits.is_rounding_sensitive
            && !value.dtype.is_float()
            && uses.get(&id).is_some_and(|&kernels| kernels > 1)
            && (shapes.contains(&id) || stage.is_addressable(space(stage, value.domain)));
        if may_disagree && !(last_only && covered.contains(&id)) {
            rounding_sensitive.push(id);
        }
        if may_disagree || covered.contains(&id) {
            covered.extend(value.op.operands());
        }
        if shapes.contains(&id) && !traits.stored {
            shapes.extend(value.op.operands());
        }
    }
    rounding_sensitive
}
