//! Walks a plan down to what is already kept.

use std::cell::RefCell;

use gawky_kernels::Fold;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dense::{reduces_selected_lists, selected_afterwards};
use super::index::{Composed, composed};
use super::lookup::{Found, Lookup, home, kept_length};
use crate::device::Store;
use crate::plan::compiler::cost;
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::{Part, walk};
use crate::plan::{Domain, Node};
use crate::types::Storage;

/// Nothing cheaper is ever kept, so it need not be remembered.
pub(super) const MIN_COST: u32 = 3;

/// Of a take by a selection's index. It waits for a cache line every few elements, and so is worth keeping.
pub(super) const INDEXED_COST: u32 = 2 * cost::TAKE;

/// A cut on floats reads several times as many bytes as its mask has, so even the simplest is worth keeping.
const WIDE_READ_COST: u32 = 2;

/// The parts that an evaluation has to compute or read, each after those that it needs.
#[derive(Default)]
pub(super) struct Survey {
    pub visits: Vec<Visit>,
    pub places: FxHashMap<Part, usize>,
    /// Domains of tuples that have addresses, and that this plan must generate all the same.
    pub generated: FxHashSet<Domain>,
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

impl Survey {
    pub fn new(store: &mut Store, wanted: &[Node]) -> Survey {
        let mut generated = FxHashSet::default();
        let mut survey = loop {
            let survey = Survey::walked(&Lookup { store, ignored: &generated }, wanted);
            let known = generated.len();
            let needed = survey.visits.iter().filter_map(Visit::generates);
            generated.extend(needed.filter(|tuples| survey.address(tuples).is_some()).cloned());
            if generated.len() == known {
                break Survey { generated, ..survey };
            }
        };
        for Visit { part, is_remembered, is_seen, .. } in &mut survey.visits {
            *is_seen = *is_remembered && part.node().is_some_and(|node| store.seen.get(node.key().bits()).is_some());
        }
        survey
    }

    fn walked(lookup: &Lookup, wanted: &[Node]) -> Survey {
        let (mut survey, ways) = (Survey::default(), RefCell::new(FxHashMap::default()));
        let needs = |part: &Part| {
            let Some((way, needs)) = shortcut(lookup, part) else { return part.parts() };
            ways.borrow_mut().insert(part.clone(), way);
            needs
        };
        let Survey { visits, places, .. } = &mut survey;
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
        survey
    }

    /// What is kept of one of its domains: its address, or only its mask.
    pub fn found(&self, domain: &Domain) -> Option<&Found> {
        self.visits[*self.places.get(&Part::Domain(domain.clone()))?].found()
    }

    pub fn address(&self, domain: &Domain) -> Option<&Found> {
        self.found(domain).filter(|found| found.node.is_none())
    }

    /// Not if that would only replace what is kept already, and what this plan could not use.
    pub fn may_keep_tuples(&self, tuples: &Domain) -> bool {
        tuples.lineage().all(|domain| !self.generated.contains(domain))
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

    /// The tuples that it needs as they are generated, and not as stored lists. Finding a stored tuple's members takes
    /// many times as long, and a sum would add their terms in another order.
    fn generates(&self) -> Option<&Domain> {
        let node = self.part.node().filter(|_| self.found().is_none())?;
        match node.op() {
            Op::Unrank { .. } => Some(node.domain()),
            Op::Reduce(Fold::Sum | Fold::Product) if node.storage().is_float() => Some(node.operands()[0].domain()),
            _ => None,
        }
        .filter(|domain| domain.is_tuples())
    }

    /// Its cost, given those of the visits that it needs.
    pub fn cost_given(&self, cost_of: impl Fn(usize) -> u32) -> u32 {
        let needs = self.needs.iter().map(|&need| cost_of(need));
        match (&self.way, self.part.node()) {
            (Way::Found(_), _) | (_, None) => 0,
            (Way::Taken(_), _) => needs.fold(INDEXED_COST, u32::saturating_add),
            (Way::Equal(_), _) => needs.sum(),
            (_, Some(node)) if compares_floats(node) => cost::total(node, needs).saturating_add(WIDE_READ_COST),
            (_, Some(node)) => cost::total(node, needs),
        }
    }
}

fn compares_floats(node: &Node) -> bool {
    matches!(node.op(), Op::Binary(_)) && node.storage() == Storage::Bool && node.operands()[0].storage().is_float()
}

/// Any way but as it was recorded, and the parts to walk for that. An index comes last.
fn shortcut(lookup: &Lookup, part: &Part) -> Option<(Way, Vec<Part>)> {
    if let Some(found) = lookup.part(part) {
        let domains = match part {
            Part::Node(node) => vec![home(node), node.domain()],
            Part::Domain(domain) => vec![domain.above()],
        };
        return Some((Way::Found(found), domains.into_iter().cloned().map(Part::Domain).collect()));
    }
    let node = part.node()?;
    if reduces_selected_lists(node) {
        let equal = selected_afterwards(node, kept_length(lookup.store, node.domain())?)?;
        return Some((Way::Equal(equal.clone()), vec![Part::Node(equal)]));
    }
    let gather = composed(node)?;
    let [origin, index] = [&gather.origin, &gather.index].map(|node| Part::Node(node.clone()));
    Some(if gather.indexes().any(|index| lookup.node(index).is_some()) {
        (Way::Taken(gather), vec![origin, index])
    } else {
        (Way::BesideIndex(gather), [part.parts(), vec![index]].concat())
    })
}
