//! Finds the first round in which each node can be stored. A node is stored only if it is wanted, or if something
//! needs all of it.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::plan::graph::domain::Kind;
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::{Part, walk};
use crate::plan::{Domain, Node};

#[derive(Clone, PartialEq, Eq, Hash)]
enum Need {
    /// The node's buffer.
    Whole(Node),
    /// The node's elements under some rows, inside a stage.
    Inline(Node),
    /// The same for a shared node, in the one stage that computes it.
    Computed(Node),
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
    /// As [`Whole::reads`].
    reads: u64,
}

/// A node that has a buffer.
pub(super) struct Whole {
    pub node: Node,
    /// How many rounds run before that is there.
    pub ready: usize,
    /// The level of the domain where the rows of its stage must be, or above.
    pub level: u32,
    /// A bit for each buffer that its stage reads by position. Past 64 buffers they share bits, which costs only speed.
    pub reads: u64,
    /// Whether something else is computed from it.
    pub is_needed: bool,
}

pub(super) struct Needs {
    met: FxHashMap<Need, Met>,
    /// Each after those that it reads.
    pub wholes: Vec<Whole>,
}

/// What the stages of one round can read from memory.
#[derive(Clone, Copy)]
pub(in crate::plan) struct Available<'a> {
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
                && (node.domain().is_addressable() || self.has_offsets(node.domain()))
    }

    /// What a stage computes before a part: a node's domain comes first, and a domain's parent.
    pub fn parts_before(&self, part: &Part) -> Vec<Part> {
        match part {
            Part::Domain(domain) => {
                let operand = domain.kind().operand().filter(|_| !self.has_offsets(domain));
                domain.parent().cloned().map(Part::Domain).into_iter().chain(operand.cloned().map(Part::Node)).collect()
            }
            Part::Node(node) => {
                let mut parts = vec![Part::Domain(node.domain().clone())];
                if !self.has_elements(node) {
                    let inline = &node.operands()[usize::from(matches!(node.op(), Op::Take))..];
                    parts.extend(inline.iter().cloned().map(Part::Node));
                    if let Op::Count(domain) | Op::Pick { within: domain } = node.op() {
                        parts.push(Part::Domain(domain.clone()));
                    }
                }
                parts
            }
        }
    }
}

impl Needs {
    /// The `shared` nodes are stored too, before anything reads them.
    pub fn new(wanted: &[Node], shared: &FxHashSet<Node>) -> Needs {
        let (mut met, mut wholes) = (FxHashMap::default(), Vec::new());
        let (needed, mut buffers) = (RefCell::new(FxHashSet::default()), 0);
        for node in wanted {
            let prerequisites = |need: &Need| {
                let before = prerequisites(need, shared);
                needed.borrow_mut().extend(before.iter().filter(|need| matches!(need, Need::Whole(_))).cloned());
                before
            };
            walk(Need::Whole(node.clone()), &mut met, prerequisites, |need, before: &[Met]| {
                let mut reads = before.iter().fold(0, |all, met| all | met.reads);
                if is_read(need, shared) {
                    buffers += 1;
                    reads |= 1u64.rotate_left(buffers);
                }
                let met = meet(need, before, reads, shared);
                if let Need::Whole(node) = need {
                    let level = before.iter().map(|met| met.level).min().unwrap_or(0);
                    wholes.push(Whole { node: node.clone(), ready: met.round, level, reads, is_needed: false });
                }
                met
            });
        }
        wholes
            .iter_mut()
            .for_each(|whole| whole.is_needed = needed.borrow().contains(&Need::Whole(whole.node.clone())));
        Needs { met, wholes }
    }

    pub fn available(&self, round: usize) -> Available<'_> {
        Available { met: &self.met, round }
    }
}

/// A scalar that is known needs no stage.
pub(in crate::plan) fn is_known_scalar(node: &Node) -> bool {
    node.known().is_some() && *node.domain() == Domain::unit()
}

fn prerequisites(need: &Need, shared: &FxHashSet<Node>) -> Vec<Need> {
    let inline = |nodes: &[Node]| nodes.iter().cloned().map(Need::Inline).collect::<Vec<_>>();
    match need {
        Need::Whole(node) => match node.op() {
            Op::Source(_) => vec![],
            Op::Concatenate => node.operands().iter().cloned().map(Need::Whole).collect(),
            Op::Offsets | Op::Total(_) => inline(node.operands()),
            Op::Scatter(_) => [inline(node.operands()), vec![Need::Whole(node.domain().length())]].concat(),
            _ if shared.contains(node) => vec![Need::Computed(node.clone())],
            _ => vec![Need::Inline(node.clone())],
        },
        Need::Inline(node) | Need::Computed(node) => {
            let mut needs = match (node.op(), node.operands()) {
                _ if is_read(need, shared) => vec![Need::Whole(node.clone()), Need::Address(node.domain().clone())],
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
                Kind::Stored { offsets, length } => {
                    vec![Need::Whole(offsets.clone()), Need::Whole(length.clone()), Need::Address(domain.clone())]
                }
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

/// Whether it is met by reading a node's buffer.
fn is_read(need: &Need, shared: &FxHashSet<Node>) -> bool {
    matches!(need, Need::Inline(node) if node.op().is_whole() || shared.contains(node))
}

fn meet(need: &Need, before: &[Met], reads: u64, shared: &FxHashSet<Node>) -> Met {
    let round = before.iter().map(|met| met.round).max().unwrap_or(0);
    let level = before.iter().map(|met| met.level).min().unwrap_or(u32::MAX);
    match need {
        Need::Whole(node) if matches!(node.op(), Op::Source(_)) || is_known_scalar(node) => {
            Met { round: 0, level: u32::MAX, reads: 0 }
        }
        Need::Whole(_) => Met { round: round + 1, level: u32::MAX, reads: 0 },
        Need::Inline(node) | Need::Computed(node) => {
            let own = match node.op() {
                _ if is_read(need, shared) => node.domain().level(),
                Op::Local | Op::Scan(_) | Op::ArgSort(_) => node.domain().level() - 1,
                Op::Pick { within } => within.level(),
                _ => node.domain().level(),
            };
            Met { round, level: level.min(own), reads }
        }
        Need::Lists(_) | Need::Address(_) => Met { round, level, reads },
    }
}
