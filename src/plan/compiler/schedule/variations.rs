//! Gives each variation of an analysis a stage of its own.
//!
//! Variations differ only in their scalars and inputs, which a stage does not hold. So their stages are equal, and are
//! compiled once however many there are. Fused into one, they would be a new and larger kernel for each number of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::needs::{Available, Whole};
use crate::plan::compiler::cost;
use crate::plan::graph::walk::{Part, walk};

/// With fewer outputs of one shape, what they share would not be [stored](super::shared) but computed for each.
const MIN_REPEATS: usize = 3;

/// An output with less work of its own than this is not worth another pass over the inputs.
const MIN_OWN_COST: u32 = 30;

/// Cheap outputs of one shape, such as a histogram for each of many weights, run this many to a stage. A workgroup's
/// memory holds about as many histograms.
const BATCH: usize = 8;

/// Splits the outputs that one round has on one tree of domains.
pub(super) fn split<'a>(outputs: Vec<&'a Whole>, available: Available, batch: bool) -> Vec<Vec<&'a Whole>> {
    let counts = shape_counts(&outputs);
    let (repeated, single): (Vec<_>, Vec<_>) =
        outputs.iter().partition(|output| counts[&output.node.shape()] >= MIN_REPEATS);
    let mut stages = variations(&repeated, available);
    if stages.len() < MIN_REPEATS {
        stages = vec![outputs];
    } else if !single.is_empty() {
        stages.push(single);
    }
    if batch { stages.into_iter().flat_map(batches).collect() } else { stages }
}

fn shape_counts(outputs: &[&Whole]) -> FxHashMap<u64, usize> {
    let mut counts = FxHashMap::default();
    outputs.iter().for_each(|output| *counts.entry(output.node.shape()).or_default() += 1);
    counts
}

/// The output that first needed some work.
#[derive(Clone, Copy)]
struct FirstUse {
    output: usize,
    is_on_tuples: bool,
}

/// An output joins the latest stage that computes any of its work, since work that all share is met first. But it
/// starts a stage if that one already has its like, and it has much work of its own. Work on tuples cannot be stored,
/// so all that share some stay together.
fn variations<'a>(outputs: &[&'a Whole], available: Available) -> Vec<Vec<&'a Whole>> {
    let (mut stages, mut shapes) = (Vec::<Vec<&Whole>>::new(), FxHashSet::default());
    let (mut uses, mut stage_of) = (FxHashMap::<Part, Option<FirstUse>>::default(), Vec::new());
    for (number, &output) in outputs.iter().enumerate() {
        let (mut own_cost, mut joined, mut shares_tuples) = (0, 0, false);
        let mut meet = |earlier: Option<FirstUse>| {
            if let Some(FirstUse { output, is_on_tuples }) = earlier.filter(|earlier| earlier.output != number) {
                (joined, shares_tuples) = (joined.max(stage_of[output]), shares_tuples || is_on_tuples);
            }
        };
        for node in output.computed_from() {
            let before = |part: &Part| available.parts_before(part);
            let whole = walk(Part::Node(node.clone()), &mut uses, before, |part, before: &[Option<FirstUse>]| {
                before.iter().copied().for_each(&mut meet);
                let cost = match part {
                    Part::Node(node) if available.has_elements(node) => 0,
                    Part::Node(node) => cost::own(node),
                    Part::Domain(domain) => u32::from(domain.kind().operand().is_some()),
                };
                own_cost += cost;
                let is_on_tuples = part.node().is_some_and(|node| node.domain().is_tuples());
                (cost > 0).then_some(FirstUse { output: number, is_on_tuples })
            });
            meet(whole);
        }
        let has_its_like = shapes.contains(&(joined, output.node.shape()));
        let stage = if has_its_like && own_cost >= MIN_OWN_COST && !shares_tuples { stages.len() } else { joined };
        if stage == stages.len() {
            stages.push(Vec::new());
        }
        stages[stage].push(output);
        shapes.insert((stage, output.node.shape()));
        stage_of.push(stage);
    }
    stages
}

/// The last batch overlaps the one before it, so that it is no shorter and needs no kernel of its own.
///
/// The fields of a selection stay together, since each stage would have to count the survivors again.
fn batches(outputs: Vec<&Whole>) -> Vec<Vec<&Whole>> {
    let counts = shape_counts(&outputs);
    let (mut families, mut places, mut rest) = (Vec::<Vec<&Whole>>::new(), FxHashMap::default(), Vec::new());
    for output in outputs {
        if counts[&output.node.shape()] < BATCH || !output.node.domain().is_addressable() {
            rest.push(output);
            continue;
        }
        let place = *places.entry(output.node.shape()).or_insert(families.len());
        families.resize_with(families.len().max(place + 1), Vec::new);
        families[place].push(output);
    }
    let mut stages = vec![Vec::new(); families.iter().map(|family| family.len().div_ceil(BATCH)).max().unwrap_or(0)];
    for family in &families {
        for (stage, start) in stages.iter_mut().zip((0..family.len()).step_by(BATCH)) {
            stage.extend(&family[start.min(family.len() - BATCH)..][..BATCH]);
        }
    }
    stages.extend((!rest.is_empty()).then_some(rest));
    stages
}
