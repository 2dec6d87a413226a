//! Walks a plan down to what is already kept.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::device::{Contents, Kept, Store};
use crate::plan::domain::Kind;
use crate::plan::node::Op;
use crate::plan::walk::{Part, walk};
use crate::plan::{Domain, Node, cost};
use crate::types::Storage;

/// Nothing cheaper is ever kept, so it need not be remembered.
pub(super) const MIN_COST: u32 = 3;

/// The parts that an evaluation has to compute or read, each after those that it needs.
#[derive(Default)]
pub(super) struct Survey {
    pub visits: Vec<Visit>,
    pub places: FxHashMap<Part, usize>,
}

pub(super) struct Visit {
    pub part: Part,
    pub needs: Vec<usize>,
    /// What the store has for it, in which case it needs only the domains that the buffer lies on.
    pub found: Option<Found>,
    /// Of computing it from sources and from what is kept.
    pub cost: u32,
    /// Whether it may ever be kept, and so is worth remembering.
    pub is_remembered: bool,
    /// Whether an earlier evaluation computed it.
    pub is_seen: bool,
    /// Whether it depends on memory that another library may write to.
    pub is_volatile: bool,
}

#[derive(Clone)]
pub(super) struct Found {
    pub kept: Kept,
    pub contents: Contents,
    /// Whose elements it is: for a filter, its mask's. `None` for offsets.
    pub node: Option<Node>,
}

/// The domain that a node's kept buffer has an element for each position of.
pub(super) fn home(node: &Node) -> &Domain {
    if node.storage() == Storage::Bool { node.domain().unfiltered() } else { node.domain() }
}

impl Survey {
    pub fn new(store: &mut Store, wanted: &[Node]) -> Survey {
        let (mut survey, found) = (Survey::default(), RefCell::new(FxHashMap::default()));
        let needs = |part: &Part| {
            let Some(kept) = find(store, part) else { return part.parts() };
            found.borrow_mut().insert(part.clone(), kept);
            let domains = match part {
                Part::Node(node) => vec![home(node), node.domain()],
                Part::Domain(domain) => vec![domain.above()],
            };
            domains.into_iter().cloned().map(Part::Domain).collect()
        };
        let Survey { visits, places } = &mut survey;
        for node in wanted {
            walk(Part::Node(node.clone()), places, needs, |part, needs: &[usize]| {
                visits.push(Visit::new(part, needs, found.borrow_mut().remove(part), visits));
                visits.len() - 1
            });
        }
        for Visit { part, is_remembered, is_seen, .. } in visits {
            *is_seen = *is_remembered && part.node().is_some_and(|node| store.seen.get(node.key().bits()).is_some());
        }
        survey
    }

    /// The kept offsets of one of its domains.
    pub fn offsets(&self, domain: &Domain) -> Option<&Found> {
        let visit = &self.visits[*self.places.get(&Part::Domain(domain.clone()))?];
        visit.found.as_ref().filter(|found| found.node.is_none())
    }
}

impl Visit {
    fn new(part: &Part, needs: &[usize], found: Option<Found>, earlier: &[Visit]) -> Visit {
        let before = || needs.iter().map(|&need| &earlier[need]);
        let computed = part.node().filter(|_| found.is_none());
        let cost = computed.map_or(0, |node| cost::total(node, before().map(|need| need.cost)));
        let is_volatile = matches!(computed.map(Node::op), Some(Op::Source(source)) if source.is_volatile())
            || before().any(|need| need.is_volatile);
        let is_remembered = cost >= MIN_COST && !is_volatile;
        Visit { part: part.clone(), needs: needs.to_vec(), found, cost, is_remembered, is_seen: false, is_volatile }
    }
}

/// Offsets serve a filter before its mask does, since the values that are kept on it need them.
fn find(store: &Store, part: &Part) -> Option<Found> {
    let elements = |node: &Node| {
        let (kept, contents) = get(store, node.key().bits(), home(node))?;
        Some(Found { kept, contents, node: Some(node.clone()) })
    };
    match part {
        Part::Node(node) => elements(node),
        Part::Domain(domain) => {
            let operand = domain.kind().operand()?;
            let offsets = get(store, domain.key().bits(), domain.above());
            let offsets = offsets.map(|(kept, contents)| Found { kept, contents, node: None });
            offsets.or_else(|| matches!(domain.kind(), Kind::Filter(_)).then(|| elements(operand))?)
        }
    }
}

/// A buffer on a domain, if the offsets that it was computed beside are all still kept.
fn get(store: &Store, key: u128, on: &Domain) -> Option<(Kept, Contents)> {
    if !store.may_have(key) {
        return None;
    }
    let within = match on.computed_links().next() {
        Some(link) => Some(get(store, link.key().bits(), link.above())?.0),
        None => None,
    };
    store.get(key, within.as_ref())
}
