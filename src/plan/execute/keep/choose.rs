//! Chooses the nodes that an evaluation keeps.
//!
//! A first evaluation stays fused, and keeps nothing that it would not have stored anyway. A later one keeps the costly
//! nodes where its new work meets the old, since what lies beneath those is then never needed. It also keeps the masks,
//! counts, orders and indexes that it computes again, which are small and which every field of a selection needs.
//!
//! Tuples may outnumber their items by any factor. So the first time that a value of theirs is needed again, they are
//! only counted, and the next time it is kept if it fits. A GPU would have to be waited for, and computes it again.

use rustc_hash::FxHashSet;

use super::lookup::{home, kept_length};
use super::survey::{INDEXED_COST, MIN_COST, Survey, Visit, Way};
use crate::device::{Device, Store};
use crate::plan::compiler::cost;
use crate::plan::graph::domain::Kind;
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::Part;
use crate::plan::{Domain, Node};
use crate::types::Storage;

/// Writing a number to memory and reading it back costs about this much, and with a new address twice that.
const MIN_VALUE_COST: u32 = 8;

/// Tuples are computed several at a time, from tables that stay in the cache.
const MIN_TUPLE_COST: u32 = 24;

pub(super) struct Choice {
    pub node: Node,
    pub reason: Reason,
    /// The computed domains, from its own upwards, whose addresses must be kept with it.
    pub unaddressed: Vec<Domain>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    /// It is one number, such as a length or the outcome of a check.
    Total,
    /// It is stored anyway, and what was recorded from it earlier may follow.
    Wanted,
    Expected,
    /// New work needs it, and an earlier evaluation computed it.
    NeededAgain,
    /// An earlier evaluation computed it too, and it gives lists their shape or order.
    Structure,
    /// Nodes of its shape have been needed again.
    Predicted,
}

impl Reason {
    /// Whether its equal may well be recorded after the node itself has gone.
    pub fn outlives_node(self) -> bool {
        !matches!(self, Reason::Wanted | Reason::Expected)
    }
}

/// How near a node is to work that no evaluation has done.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Demand {
    Interior,
    Structure,
    /// Only gathers lie between.
    Indirect,
    Direct,
}

/// Also gives the domains of tuples to count.
pub(super) fn choose(
    device: &Device,
    store: &mut Store,
    survey: &Survey,
    wanted: &[Node],
    expected: &[Node],
) -> (Vec<Choice>, Vec<Domain>) {
    let demands = demands(survey, wanted);
    let [wanted, expected] = [wanted, expected].map(FxHashSet::from_iter);
    let indexes: FxHashSet<usize> = survey.visits.iter().filter_map(|visit| survey.index_of(visit)).collect();
    let (mut choices, mut costs, mut bytes) = (Vec::new(), Vec::<u32>::new(), 0u64);
    let (mut addressed, mut unmeasured) = (FxHashSet::default(), Vec::new());
    for (place, (visit, demand)) in survey.visits.iter().zip(demands).enumerate() {
        let Some(node) = visit.part.node().filter(|_| visit.found().is_none()) else {
            costs.push(0);
            continue;
        };
        // Less than the survey's figure, once an operand or its index has been chosen.
        let has_index =
            matches!(visit.way, Way::BesideIndex(_)) && survey.index_of(visit).is_some_and(|it| costs[it] == 0);
        let cost = if has_index { INDEXED_COST } else { visit.cost_given(|need| costs[need]) };
        let reason = match demand {
            _ if !visit.is_remembered || !can_be_kept(node) => None,
            _ if matches!(node.op(), Op::Total(_)) => Some(Reason::Total),
            _ if node.domain().is_tuples() && (device.is_gpu() || !survey.may_keep_tuples(node.domain())) => None,
            Demand::Direct if visit.is_seen => Some(Reason::NeededAgain),
            _ if node.domain().is_tuples() => None,
            Demand::Indirect if visit.is_seen && !cost::is_transparent(node) => Some(Reason::NeededAgain),
            Demand::Structure if visit.is_seen => Some(Reason::Structure),
            _ if expected.contains(node) => Some(Reason::Expected),
            _ if !visit.is_seen && store.credit.get(likeness(node)) > Some(0) => Some(Reason::Predicted),
            _ => wanted.contains(node).then_some(Reason::Wanted),
        };
        let choice = reason.map(|reason| {
            let is_missing = |link: &&Domain| survey.address(link).is_none() && !addressed.contains(*link);
            let unaddressed = home(node).computed_links().take_while(is_missing).cloned().collect();
            Choice { node: node.clone(), reason, unaddressed }
        });
        let choice = choice.filter(|choice| choice.pays(cost, indexes.contains(&place)));
        let choice = choice.filter(|choice| {
            if matches!(choice.reason, Reason::Total | Reason::Wanted) {
                return true;
            }
            let Some(more) = choice.bytes(store).map(|own| bytes.saturating_add(own)) else {
                let tuples = node.domain().unfiltered();
                unmeasured.extend((!unmeasured.contains(tuples)).then(|| tuples.clone()));
                return false;
            };
            let fits = more <= store.budget() && (device.is_gpu() || store.claim_host_memory(more - bytes));
            fits.then(|| bytes = more).is_some()
        });
        costs.push(if choice.is_some() { 0 } else { cost });
        addressed.extend(choice.iter().flat_map(|choice| choice.unaddressed.clone()));
        choices.extend(choice);
    }
    (choices, unmeasured)
}

/// What a node has in common with its like in other variations, by which the need for it is predicted: its shape. The
/// fields of a selection all have one shape, though few are needed again, so those are told apart by their columns.
pub(super) fn likeness(node: &Node) -> u64 {
    let mut origins =
        std::iter::successors(Some(node), |node| node.operands().first().filter(|_| cost::is_transparent(node)));
    let column = origins.find(|origin| matches!(origin.op(), Op::Source(_)));
    node.shape() ^ column.map_or(0, |column| column.key().bits() as u64)
}

fn demands(survey: &Survey, wanted: &[Node]) -> Vec<Demand> {
    let mut demands = vec![Demand::Interior; survey.visits.len()];
    wanted.iter().for_each(|node| demands[survey.places[&Part::Node(node.clone())]] = Demand::Direct);
    for (place, visit @ Visit { part, needs, is_seen, .. }) in survey.visits.iter().enumerate().rev() {
        survey.index_of(visit).into_iter().for_each(|index| raise(&mut demands[index], Demand::Structure));
        if matches!(part.node().map(Node::op), Some(Op::ArgSort(_) | Op::ArgReduce(_))) {
            raise(&mut demands[place], Demand::Structure);
        }
        let passed = match (part, demands[place]) {
            (Part::Domain(_), _) => Demand::Structure,
            // A winner is computed alone, without the other tuples.
            (Part::Node(node), _) if picks_from_tuples(node) => Demand::Interior,
            _ if !is_seen => Demand::Direct,
            (Part::Node(node), own) if !can_be_kept(node) => own,
            (Part::Node(node), own) if cost::is_transparent(node) => {
                if own == Demand::Direct {
                    Demand::Indirect
                } else {
                    own
                }
            }
            _ => Demand::Interior,
        };
        needs.iter().for_each(|&need| raise(&mut demands[need], passed));
    }
    demands
}

fn picks_from_tuples(node: &Node) -> bool {
    matches!(node.op(), Op::Pick { .. }) && node.operands()[0].domain().is_tuples() && !node.domain().is_tuples()
}

fn raise(demand: &mut Demand, to: Demand) {
    if *demand < to {
        *demand = to;
    }
}

fn can_be_kept(node: &Node) -> bool {
    let is_empty = |domain: &Domain| matches!(domain.kind(), Kind::Regular(0));
    !matches!(node.op(), Op::Starts) && !home(node).lineage().any(is_empty)
}

impl Choice {
    /// A mask is small, and an index serves every field, so either pays sooner than other values.
    fn pays(&self, cost: u32, is_index: bool) -> bool {
        let needs_address = !self.unaddressed.is_empty();
        let least = match (self.reason, self.node.storage()) {
            (Reason::Total, _) => 0,
            (Reason::Wanted, _) if needs_address || home(&self.node) != self.node.domain() => return false,
            _ if self.node.domain().is_tuples() => MIN_TUPLE_COST,
            (Reason::Predicted, _) => MIN_COST,
            _ if is_index => {
                if needs_address {
                    MIN_VALUE_COST
                } else {
                    MIN_COST
                }
            }
            _ if needs_address => 2 * MIN_VALUE_COST,
            (_, Storage::Bool) => MIN_COST,
            _ => MIN_VALUE_COST,
        };
        cost >= least
    }

    /// A guess at the memory that it takes. `None` for tuples that have not been counted.
    fn bytes(&self, store: &Store) -> Option<u64> {
        let home = home(&self.node);
        let elements = if home.is_tuples() { kept_length(store, home.unfiltered())? as u64 } else { positions(home) };
        // Tuples that have an address are about as many as those under them.
        let lists = |link: &Domain| if link.above().is_tuples() { elements } else { positions(link.above()) };
        let addresses = self.unaddressed.iter().map(|link| lists(link).saturating_mul(8));
        Some(addresses.fold(elements.saturating_mul(self.node.storage().size() as u64), u64::saturating_add))
    }
}

/// A guess that errs high for filters. A length that only running can tell is taken to be that of the data behind it.
fn positions(domain: &Domain) -> u64 {
    let mut factor = 1u64;
    for domain in domain.lineage() {
        let each = match (domain.known_length(), domain.kind()) {
            (Some(length), _) => return factor.saturating_mul(length as u64),
            (_, Kind::Sized(length)) => length.anchor().map_or(1, |anchor| anchor.rows as u64),
            (_, Kind::Regular(size)) => *size as u64,
            (_, Kind::Filter(_)) => 1,
            _ => cost::TYPICAL_COUNT.into(),
        };
        factor = factor.saturating_mul(each);
    }
    factor
}
