//! Cuts a plan into rounds of stages.
//!
//! A round's work on one tree of domains is one stage, unless it repeats itself (`variations`). Work that several
//! stages would each compute is stored first (`shared`).

mod needs;
mod shared;
mod variations;

use rustc_hash::{FxHashMap, FxHashSet};

pub(in crate::plan) use self::needs::{Available, is_known_scalar};
use self::needs::{Needs, Whole};
use super::cache::{Numbering, Slot};
use super::lower::{Lowered, lower};
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::Part;
use crate::plan::{Domain, Node};
use crate::types::Storage;

pub(in crate::plan) struct Schedule {
    pub sources: Vec<Slot>,
    pub rounds: Vec<Round>,
    /// For each node that is wanted.
    pub results: Vec<Slot>,
    pub slots: usize,
}

/// Work that needs only what earlier rounds stored.
#[derive(Default)]
pub(in crate::plan) struct Round {
    pub stages: Vec<Lowered>,
    pub concatenations: Vec<Concatenation>,
    /// The buffers that no later round reads, and that are not wanted.
    pub releases: Vec<Slot>,
}

pub(in crate::plan) struct Concatenation {
    pub storage: Storage,
    pub parts: Vec<Slot>,
    pub output: Slot,
}

#[derive(Clone, Copy, Hash)]
pub(in crate::plan) struct Options {
    /// Otherwise stages are the nodes as they were recorded.
    pub optimise: bool,
    /// Whether compiling is so slow that even cheap outputs of one shape should share their kernels.
    pub batch: bool,
}

/// The outputs of a stage that is yet to be lowered.
struct Draft<'a> {
    round: usize,
    outputs: Vec<&'a Whole>,
}

impl Schedule {
    pub fn new(wanted: &[Node], numbering: &mut Numbering, options: Options) -> Schedule {
        let needs = Needs::new(wanted, &FxHashSet::default());
        let stages = drafts(&needs, options);
        let shared = if options.optimise { shared::nodes(&needs, &stages) } else { FxHashSet::default() };
        if shared.is_empty() {
            return Schedule::lowered(wanted, &needs, stages, numbering, options);
        }
        let needs = Needs::new(wanted, &shared);
        Schedule::lowered(wanted, &needs, drafts(&needs, options), numbering, options)
    }

    pub fn stages(&self) -> impl Iterator<Item = &Lowered> {
        self.rounds.iter().flat_map(|round| &round.stages)
    }

    fn lowered(
        wanted: &[Node],
        needs: &Needs,
        stages: Vec<Draft>,
        numbering: &mut Numbering,
        options: Options,
    ) -> Self {
        let mut slot = |node: &Node| numbering.number(Part::Node(node.clone()));
        let results = wanted.iter().map(&mut slot).collect();
        let (mut sources, mut rounds) = (Vec::new(), Vec::new());
        for Whole { node, ready, .. } in &needs.wholes {
            rounds.resize_with(rounds.len().max(*ready), Round::default);
            match node.op() {
                Op::Source(_) => sources.push(slot(node)),
                Op::Concatenate => {
                    let (parts, output) = (node.operands().iter().map(&mut slot).collect(), slot(node));
                    rounds[ready - 1].concatenations.push(Concatenation { storage: node.storage(), parts, output });
                }
                _ => {}
            }
        }
        for Draft { round, outputs } in stages {
            let rows = outputs.iter().map(|output| output.rows()).reduce(Domain::common_ancestor);
            let rows = rows.expect("a stage has an output");
            let outputs: Vec<&Node> = outputs.iter().map(|output| &output.node).collect();
            rounds[round].stages.push(lower(rows, &outputs, needs.available(round), numbering, options.optimise));
        }
        let mut schedule = Schedule { sources, rounds, results, slots: numbering.len() };
        schedule.release_inputs(numbering);
        schedule
    }

    /// Scalars stay, since they also size domains.
    fn release_inputs(&mut self, numbering: &Numbering) {
        let mut later: FxHashSet<Slot> = self.results.iter().copied().collect();
        let is_scalar = |slot| numbering.node(slot).is_some_and(|node| *node.domain() == Domain::unit());
        for Round { stages, concatenations, releases } in self.rounds.iter_mut().rev() {
            let read = stages.iter().flat_map(|stage| &stage.inputs);
            let read = read.chain(concatenations.iter().flat_map(|concatenation| &concatenation.parts));
            releases.extend(read.filter(|&&slot| !is_scalar(slot) && later.insert(slot)));
        }
    }
}

impl Whole {
    /// The nodes whose elements a stage makes its buffer from.
    fn computed_from(&self) -> &[Node] {
        if self.node.op().is_whole() { self.node.operands() } else { std::slice::from_ref(&self.node) }
    }

    /// The lowest domain that its stage can start from.
    fn rows(&self) -> &Domain {
        self.computed_from()[0].domain().ancestor_at(self.level)
    }
}

fn drafts(needs: &Needs, options: Options) -> Vec<Draft<'_>> {
    let (mut trees, mut places) = (Vec::<Draft>::new(), FxHashMap::default());
    for whole in needs.wholes.iter().filter(|whole| whole.ready > 0 && !matches!(whole.node.op(), Op::Concatenate)) {
        let place = *places.entry((whole.ready, whole.rows().ancestor_at(0))).or_insert(trees.len());
        if place == trees.len() {
            trees.push(Draft { round: whole.ready - 1, outputs: Vec::new() });
        }
        trees[place].outputs.push(whole);
    }
    if !options.optimise {
        return trees;
    }
    let trees = with_checks_delayed(trees);
    let split = |Draft { round, outputs }| {
        let stages = variations::split(outputs, needs.available(round), options.batch);
        stages.into_iter().map(move |outputs| Draft { round, outputs })
    };
    trees.into_iter().flat_map(split).collect()
}

/// Nothing waits for a check. So it joins a later stage that reads the same buffers, where that spares its own stage
/// a pass over one of them.
fn with_checks_delayed(mut trees: Vec<Draft>) -> Vec<Draft> {
    let is_check = |whole: &Whole| {
        !whole.is_needed && matches!(whole.node.op(), Op::Total(_)) && whole.node.storage() == Storage::Bool
    };
    let describe = |Draft { round, outputs }: &Draft| {
        let reads = outputs.iter().filter(|whole| !is_check(whole)).fold(0, |all, whole| all | whole.reads);
        (*round, outputs[0].rows().ancestor_at(0).clone(), reads)
    };
    let stages: Vec<(usize, Domain, u64)> = trees.iter().map(describe).collect();
    for (place, (round, top, reads)) in stages.iter().enumerate() {
        for whole in std::mem::take(&mut trees[place].outputs) {
            let serves =
                |(later, tree, more): &(usize, Domain, u64)| later > round && tree == top && whole.reads & !more == 0;
            let later = (is_check(whole) && whole.reads & !reads != 0).then(|| stages.iter().position(serves));
            trees[later.flatten().unwrap_or(place)].outputs.push(whole);
        }
    }
    trees.retain(|tree| !tree.outputs.is_empty());
    trees
}
