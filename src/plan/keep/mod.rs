//! Keeps work that a later evaluation needs again.
//!
//! Before an evaluation is scheduled, its plan is surveyed (`survey`), some of its nodes are chosen to be kept
//! (`choose`), and it is recorded again with what is already kept in place of the work that made it. The chosen nodes
//! are then just more results of the same stages, so keeping one costs its memory and no pass of its own.
//!
//! A buffer is kept under the key of the node as the user recorded it. How it is laid out depends on its domain:
//!
//! | node | buffer |
//! |---|---|
//! | on rows or stored lists | its elements |
//! | on a filter or an expansion | its elements, beside the offsets of that domain and of each such ancestor |
//! | booleans on a filter | an element for each position above the chain of filters, false where they drop it |
//!
//! So a kept mask, or kept offsets, stand for a whole chain of filters, and the hundredth cut costs what the first did.

mod choose;
mod index;
mod survey;

use gawky_kernels::Fold;
use rustc_hash::FxHashMap;

use self::choose::{Choice, Reason, choose};
use self::index::Composed;
use self::survey::{Found, Survey, Visit, Way, home};
use super::domain::Kind;
use super::node::Op;
use super::rerecord::Rerecording;
use super::walk::Part;
use super::{Domain, Node, Segments, Source};
use crate::device::{Contents, Device, Kept, Stored};
use crate::types::Storage;

/// How many evaluations keep a node of some shape at first sight, after one of that shape was needed again. So the next
/// variation or chunk of an analysis computes nothing twice, and a wrong guess is not repeated for long.
const CREDIT: u8 = 2;

/// One evaluation's dealings with its device's store.
pub(super) struct Keeping {
    survey: Survey,
    choices: Vec<Choice>,
    additions: Vec<Addition>,
}

/// A buffer to be kept. Each comes after the offsets that it lies within.
struct Addition {
    /// The node, or the domain whose offsets it is.
    part: Part,
    /// The domain that it has an element for each position of.
    home: Domain,
    reason: Option<Reason>,
}

impl Keeping {
    /// Also gives the nodes to compute: an equal of each that is wanted, and then those to be kept.
    ///
    /// `expected` are nodes that a later evaluation is likely to need, if this one computes them.
    pub fn new(device: &Device, wanted: &[Node], expected: &[Node]) -> (Keeping, Vec<Node>) {
        let mut store = device.store();
        if store.budget() == 0 {
            return Keeping::nothing(wanted);
        }
        let survey = Survey::new(&mut store, wanted);
        let choices = choose(device, &mut store, &survey, wanted, expected);
        drop(store);

        let changed = substituted(&survey);
        let mut nodes: Vec<Node> = wanted.iter().map(|node| changed.node(node)).collect();
        let mut additions: Vec<Addition> = Vec::new();
        for Choice { node, reason, unaddressed } in &choices {
            for link in unaddressed.iter().rev() {
                nodes.push(Segments::new(&changed.domain(link.above()), &changed.domain(link)).counts().offsets());
                additions.push(Addition { part: Part::Domain(link.clone()), home: link.above().clone(), reason: None });
            }
            let (home, new) = (home(node), changed.node(node));
            let lists = Segments::new(&changed.domain(home), new.domain());
            nodes.push(if home == node.domain() { new } else { lists.reduce(Fold::Max, &new) });
            additions.push(Addition { part: Part::Node(node.clone()), home: home.clone(), reason: Some(*reason) });
        }
        (Keeping { survey, choices, additions }, nodes)
    }

    /// For an evaluation that neither uses the store nor adds to it.
    pub fn nothing(wanted: &[Node]) -> (Keeping, Vec<Node>) {
        (Keeping { survey: Survey::default(), choices: Vec::new(), additions: Vec::new() }, wanted.to_vec())
    }

    /// Records an evaluation that has passed its checks. `buffers` are those of the nodes to be kept.
    pub fn commit(self, device: &Device, buffers: &[Stored]) {
        let lengths = self.lengths(buffers);
        let mut store = device.store();
        let spent: FxHashMap<u64, u8> = (self.choices.iter())
            .filter_map(|Choice { node, reason, .. }| match reason {
                Reason::NeededAgain => Some((node.shape(), CREDIT)),
                Reason::Predicted => Some((node.shape(), store.credit.get(node.shape())?.saturating_sub(1))),
                _ => None,
            })
            .collect();
        spent.into_iter().for_each(|(shape, credit)| store.credit.insert(shape, credit, 1));

        let mut added: FxHashMap<&Domain, Kept> = FxHashMap::default();
        for (Addition { part, home, reason }, buffer) in self.additions.iter().zip(buffers) {
            let offsets_of = |link| added.get(link).or(self.survey.offsets(link).map(|found| &found.kept)).cloned();
            let within = home.computed_links().next().and_then(offsets_of);
            let contents = |items| Contents { buffer: buffer.clone(), items };
            match part {
                Part::Domain(link) => {
                    added.insert(link, store.insert(link.key().bits(), contents(lengths[link]), within, false));
                }
                Part::Node(node) => {
                    // A node that no earlier evaluation has met, though its equal was, is recorded anew for each use.
                    let is_passing = reason.is_some_and(Reason::outlives_node) && !node.was_evaluated();
                    let adopter = node.anchor().filter(|_| is_passing).and_then(|anchor| anchor.source());
                    let kept = store.insert(node.key().bits(), contents(0), within, adopter.is_some());
                    adopter.iter().for_each(|source| source.adopt(&kept));
                    node.hold(&kept);
                }
            }
        }

        for Visit { part, way, is_remembered, .. } in &self.survey.visits {
            if let Way::Found(found) = way {
                store.touch(&found.kept);
                if let Some(node) = &found.node {
                    store.credit.insert(node.shape(), CREDIT, 1);
                    node.hold(&found.kept);
                }
            } else if let (Part::Node(node), true) = (part, is_remembered) {
                store.seen.insert(node.key().bits(), (), 1);
                node.set_evaluated();
            }
        }
        store.settle();
    }

    /// The length of each computed domain that a new buffer lies on, or under by regular lists alone.
    fn lengths(&self, buffers: &[Stored]) -> FxHashMap<&Domain, usize> {
        let mut lengths = FxHashMap::default();
        for (Addition { part, home, .. }, buffer) in self.additions.iter().zip(buffers) {
            let is_offsets = part.node().is_none_or(|node| matches!(node.op(), Op::Offsets));
            let mut length = buffer.len() - usize::from(is_offsets);
            for domain in home.lineage() {
                let Kind::Regular(size) = domain.kind() else {
                    lengths.insert(domain, length);
                    break;
                };
                length /= size;
            }
        }
        lengths
    }
}

/// The plan with a source in place of each node that is kept.
fn substituted(survey: &Survey) -> Rerecording {
    let (mut changed, mut has_changed) = (Rerecording::default(), Vec::new());
    // One source for each buffer, so that a mask that is both a value and a filter is one node.
    let mut sources: FxHashMap<Part, Source> = FxHashMap::default();
    for Visit { part, needs, way, .. } in &survey.visits {
        let is_changed = matches!(way, Way::Found(_)) || needs.iter().any(|&need| has_changed[need]);
        has_changed.push(is_changed);
        let Way::Found(Found { node, contents: Contents { buffer, items }, .. }) = way else {
            match (way, part) {
                (Way::Taken(Composed { origin, index }), Part::Node(node)) => {
                    changed.replace_node(node, |changed| changed.node(origin).take(&changed.node(index)));
                }
                _ if is_changed => changed.rerecord(part),
                _ => {}
            }
            continue;
        };
        let (of, storage) =
            node.as_ref().map_or((part.clone(), Storage::I64), |it| (Part::Node(it.clone()), it.storage()));
        let source = &*sources.entry(of).or_insert_with(|| Source::stored(storage, buffer.clone()));
        match (part, node) {
            (Part::Node(node), _) => changed.replace_node(node, |changed| {
                Node::source(&changed.domain(home(node)), source).spread(&changed.domain(node.domain()))
            }),
            (Part::Domain(domain), Some(_)) => {
                changed.replace_domain(domain, Domain::filter(&Node::source(&changed.domain(domain.above()), source)));
            }
            (Part::Domain(domain), None) => {
                let length = Node::scalar(&Domain::unit(), *items as i64);
                changed.replace_domain(domain, changed.domain(domain.above()).stored(source, &length));
            }
        }
    }
    changed
}
