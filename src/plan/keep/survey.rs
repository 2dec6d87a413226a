//! Walks a plan down to what is already kept.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::dense::{reduces_selected_lists, selected_afterwards};
use super::index::{Composed, composed};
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
    pub way: Way,
    /// Of computing it from sources and from what is kept.
    pub cost: u32,
    /// Whether it may ever be kept, and so is worth remembering.
    pub is_remembered: bool,
    /// Whether an earlier evaluation computed it.
    pub is_seen: bool,
    /// Whether it depends on memory that another library may write to.
    pub is_volatile: bool,
}

/// How a part is come by.
pub(super) enum Way {
    AsRecorded,
    /// From the store, so that it needs only the domains that the buffer lies on.
    Found(Found),
    /// A gather as it was recorded. Its [index](super::index) is not needed, and is surveyed so that it can be kept.
    BesideIndex(Composed),
    /// A gather by an index that is kept.
    Taken(Composed),
    /// As another node with the same elements, which is [quicker](super::dense).
    Equal(Node),
}

#[derive(Clone)]
pub(super) struct Found {
    pub kept: Kept,
    pub contents: Contents,
    /// Whose elements it is: for a filter, its mask's. `None` for an address.
    pub node: Option<Node>,
}

/// The domain that a node's kept buffer has an element for each position of.
pub(super) fn home(node: &Node) -> &Domain {
    if node.storage() == Storage::Bool { node.domain().unfiltered() } else { node.domain() }
}

impl Survey {
    pub fn new(store: &mut Store, wanted: &[Node]) -> Survey {
        let (mut survey, ways) = (Survey::default(), RefCell::new(FxHashMap::default()));
        let needs = |part: &Part| {
            let Some((way, needs)) = shortcut(store, part) else { return part.parts() };
            ways.borrow_mut().insert(part.clone(), way);
            needs
        };
        let Survey { visits, places } = &mut survey;
        for node in wanted {
            walk(Part::Node(node.clone()), places, needs, |part, needs: &[usize]| {
                let (way, needs) = match (ways.borrow_mut().remove(part), needs) {
                    (Some(way @ Way::BesideIndex(_)), [needs @ .., _]) => (way, needs),
                    (way, _) => (way.unwrap_or(Way::AsRecorded), needs),
                };
                visits.push(Visit::new(part, needs, way, visits));
                visits.len() - 1
            });
        }
        for Visit { part, is_remembered, is_seen, .. } in visits {
            *is_seen = *is_remembered && part.node().is_some_and(|node| store.seen.get(node.key().bits()).is_some());
        }
        survey
    }

    /// What is kept of one of its domains: its address, or only its mask.
    pub fn found(&self, domain: &Domain) -> Option<&Found> {
        self.visits[*self.places.get(&Part::Domain(domain.clone()))?].found()
    }

    pub fn address(&self, domain: &Domain) -> Option<&Found> {
        self.found(domain).filter(|found| found.node.is_none())
    }

    /// The place of the index that a gather is, or could be, taken by.
    pub fn index_of(&self, visit: &Visit) -> Option<usize> {
        let (Way::BesideIndex(gather) | Way::Taken(gather)) = &visit.way else { return None };
        Some(self.places[&Part::Node(gather.index.clone())])
    }
}

impl Visit {
    fn new(part: &Part, needs: &[usize], way: Way, earlier: &[Visit]) -> Visit {
        let is_volatile = matches!(part.node().map(Node::op), Some(Op::Source(source)) if source.is_volatile())
            || needs.iter().any(|&need| earlier[need].is_volatile);
        let (part, needs) = (part.clone(), needs.to_vec());
        let visit = Visit { part, needs, way, cost: 0, is_remembered: false, is_seen: false, is_volatile };
        let cost = visit.cost_given(|need| earlier[need].cost);
        Visit { cost, is_remembered: cost >= MIN_COST && !is_volatile, ..visit }
    }

    pub fn found(&self) -> Option<&Found> {
        if let Way::Found(found) = &self.way { Some(found) } else { None }
    }

    /// Its cost, given those of the visits that it needs.
    pub fn cost_given(&self, cost_of: impl Fn(usize) -> u32) -> u32 {
        let needs = self.needs.iter().map(|&need| cost_of(need));
        match (&self.way, self.part.node()) {
            (Way::Found(_), _) | (_, None) => 0,
            (Way::Taken(_), _) => needs.fold(cost::TAKE, u32::saturating_add),
            (Way::Equal(_), _) => needs.sum(),
            (_, Some(node)) => cost::total(node, needs),
        }
    }
}

/// Any way but as it was recorded, and the parts to walk for that. An index comes last.
fn shortcut(store: &Store, part: &Part) -> Option<(Way, Vec<Part>)> {
    if let Some(found) = find(store, part) {
        let domains = match part {
            Part::Node(node) => vec![home(node), node.domain()],
            Part::Domain(domain) => vec![domain.above()],
        };
        return Some((Way::Found(found), domains.into_iter().cloned().map(Part::Domain).collect()));
    }
    let node = part.node()?;
    if reduces_selected_lists(node) {
        let equal = selected_afterwards(node, kept_length(store, node.domain())?)?;
        return Some((Way::Equal(equal.clone()), vec![Part::Node(equal)]));
    }
    let gather = composed(node)?;
    let [origin, index] = [&gather.origin, &gather.index].map(|node| Part::Node(node.clone()));
    Some(if gather.indexes().any(|index| get(store, index.key().bits(), index.domain()).is_some()) {
        (Way::Taken(gather), vec![origin, index])
    } else {
        (Way::BesideIndex(gather), [part.parts(), vec![index]].concat())
    })
}

/// A domain's length, if that is kept and needs no wait.
fn kept_length(store: &Store, domain: &Domain) -> Option<usize> {
    let (_, contents) = store.get(domain.length().key().bits(), None)?;
    Some(contents.buffer.in_host_memory()?.get(0).as_int() as usize)
}

/// An address serves a filter before its mask does, since the values that are kept on it need that.
fn find(store: &Store, part: &Part) -> Option<Found> {
    let elements = |node: &Node| {
        let (kept, contents) = get(store, node.key().bits(), home(node))?;
        Some(Found { kept, contents, node: Some(node.clone()) })
    };
    match part {
        Part::Node(node) => elements(node),
        Part::Domain(domain) => {
            let operand = domain.kind().operand()?;
            let address = get(store, domain.key().bits(), domain.above());
            let address = address.map(|(kept, contents)| Found { kept, contents, node: None });
            address.or_else(|| matches!(domain.kind(), Kind::Filter(_)).then(|| elements(operand))?)
        }
    }
}

/// A buffer on a domain, if the addresses that it was computed beside are all still kept.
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
