//! Cuts a plan into rounds of stages. A node is stored only if it is wanted, or if something needs all of it.

use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::lower::{Lowered, lower};
use super::node::Op;
use super::walk::walk;
use super::{Domain, Node, Source};

pub(super) struct Schedule {
    pub sources: Vec<(Node, Source)>,
    pub rounds: Vec<Round>,
}

/// Work that needs only what earlier rounds stored.
#[derive(Default)]
pub(super) struct Round {
    pub stages: Vec<Lowered>,
    pub concatenations: Vec<Node>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Need {
    /// The node's buffer.
    Whole(Node),
    /// The node's elements under some rows, inside a stage.
    Inline(Node),
    /// The domain's lists under some rows, inside a stage.
    Lists(Domain),
    /// Stored offsets down to the domain, so that a buffer on it can be cut by rows.
    Address(Domain),
}

#[derive(Clone, Copy)]
struct Met {
    /// The first round in which it is at hand.
    round: usize,
    /// The level of the highest domain that it touches, where a stage's rows must be.
    level: u32,
}

/// What the stages of one round can read from memory.
pub(super) struct Available<'a> {
    met: &'a FxHashMap<Need, Met>,
    round: usize,
}

impl Available<'_> {
    fn has(&self, need: &Need) -> bool {
        self.met.get(need).is_some_and(|met| met.round <= self.round)
    }

    pub fn has_offsets(&self, domain: &Domain) -> bool {
        self.has(&Need::Address(domain.clone()))
    }

    pub fn has_elements(&self, node: &Node) -> bool {
        node.op().is_whole()
            || !node.operands().is_empty()
                && self.has(&Need::Whole(node.clone()))
                && (node.domain().lineage().all(|domain| domain.kind().operand().is_none())
                    || self.has_offsets(node.domain()))
    }
}

impl Schedule {
    /// With `optimise` off, stages are the nodes as they were recorded.
    pub fn new(wanted: &[Node], optimise: bool) -> Schedule {
        let (mut met, mut stored) = (FxHashMap::default(), Vec::new());
        for node in wanted {
            walk(Need::Whole(node.clone()), &mut met, prerequisites, |need, before: &[Met]| {
                let met = meet(need, before);
                if let Need::Whole(node) = need {
                    stored.push((node.clone(), met.round, before.iter().map(|met| met.level).min().unwrap_or(0)));
                }
                met
            });
        }

        let mut schedule = Schedule { sources: Vec::new(), rounds: Vec::new() };
        let mut stages: Vec<(usize, Domain, Vec<Node>)> = Vec::new();
        let mut stage_of_tree = FxHashMap::default();
        for (node, ready, level) in stored {
            schedule.rounds.resize_with(ready.max(schedule.rounds.len()), Round::default);
            match node.op() {
                Op::Source(source) => schedule.sources.push((node.clone(), source.clone())),
                _ if ready == 0 => {}
                Op::Concatenate => schedule.rounds[ready - 1].concatenations.push(node),
                op => {
                    let rows = if op.is_whole() { &node.operands()[0] } else { &node }.domain().ancestor_at(level);
                    let stage = *stage_of_tree.entry((ready, rows.ancestor_at(0).clone())).or_insert(stages.len());
                    if stage == stages.len() {
                        stages.push((ready - 1, rows.clone(), Vec::new()));
                    }
                    let (_, shared, outputs) = &mut stages[stage];
                    *shared = rows.lineage().find(|above| above.contains(shared)).unwrap_or(rows).clone();
                    outputs.push(node);
                }
            }
        }
        for (round, rows, outputs) in stages {
            schedule.rounds[round].stages.push(lower(rows, outputs, &Available { met: &met, round }, optimise));
        }
        schedule
    }
}

/// A scalar that is known needs no stage.
pub(super) fn is_known_scalar(node: &Node) -> bool {
    node.known().is_some() && *node.domain() == Domain::unit()
}

fn prerequisites(need: &Need) -> Vec<Need> {
    let inline = |nodes: &[Node]| nodes.iter().cloned().map(Need::Inline).collect::<Vec<_>>();
    match need {
        Need::Whole(node) => match node.op() {
            Op::Source(_) => vec![],
            Op::Concatenate => node.operands().iter().cloned().map(Need::Whole).collect(),
            Op::Offsets | Op::Total(_) => inline(node.operands()),
            Op::Scatter => [inline(node.operands()), vec![Need::Whole(node.domain().length())]].concat(),
            _ => vec![Need::Inline(node.clone())],
        },
        Need::Inline(node) => {
            let mut needs = match (node.op(), node.operands()) {
                (op, _) if op.is_whole() => vec![Need::Whole(node.clone()), Need::Address(node.domain().clone())],
                (Op::Position, _) => vec![Need::Address(node.domain().clone())],
                (Op::Count(child), _) => vec![Need::Lists(child.clone())],
                (Op::Take, [from, index]) => vec![Need::Whole(from.clone()), Need::Inline(index.clone())],
                (_, operands) => inline(operands),
            };
            needs.push(Need::Lists(node.domain().clone()));
            needs
        }
        Need::Lists(domain) => {
            let own = match domain.kind() {
                Kind::Sized(length) => vec![Need::Whole(length.clone())],
                Kind::Stored { offsets, length } => vec![Need::Whole(offsets.clone()), Need::Whole(length.clone())],
                kind => kind.operand().cloned().map(Need::Inline).into_iter().collect(),
            };
            own.into_iter().chain(domain.parent().cloned().map(Need::Lists)).collect()
        }
        Need::Address(domain) => {
            let offsets = domain.kind().operand().map(|_| Need::Whole(domain.offsets()));
            offsets.into_iter().chain(domain.parent().cloned().map(Need::Address)).collect()
        }
    }
}

fn meet(need: &Need, before: &[Met]) -> Met {
    let round = before.iter().map(|met| met.round).max().unwrap_or(0);
    let level = before.iter().map(|met| met.level).min().unwrap_or(u32::MAX);
    match need {
        Need::Whole(node) if matches!(node.op(), Op::Source(_)) || is_known_scalar(node) => {
            Met { round: 0, level: u32::MAX }
        }
        Need::Whole(_) => Met { round: round + 1, level: u32::MAX },
        Need::Inline(node) => {
            let own = match node.op() {
                Op::Local | Op::Scan(_) | Op::ArgSort(_) => node.domain().level() - 1,
                Op::Pick { within } => within.level(),
                _ => node.domain().level(),
            };
            Met { round, level: level.min(own) }
        }
        Need::Lists(_) | Need::Address(_) => Met { round, level },
    }
}
