//! Keeps work that a later evaluation needs again.
//!
//! Before an evaluation is scheduled, its plan is surveyed (`survey`), some of its nodes are chosen to be kept
//! (`choose`), and it is recorded again with what is already kept in place of the work that made it (`substitute`). The chosen nodes
//! are then just more results of the same stages, so keeping one costs its memory and no pass of its own.
//!
//! A buffer is kept under the key of the node as the user recorded it. How it is laid out depends on its domain:
//!
//! | node | buffer |
//! |---|---|
//! | on rows or stored lists | its elements |
//! | on a filter or an expansion | its elements, beside the *address* of that domain and of each such ancestor |
//! | booleans on a filter | an element for each position above the chain of filters, false where they drop it |
//!
//! An address is a domain's offsets, or for a selection of rows, its mask and its length. A kept mask or address stands
//! for a whole chain of filters, and the hundredth cut costs what the first did.

mod choose;
mod dense;
mod index;
mod lookup;
mod substitute;
mod survey;

use rustc_hash::FxHashMap;

use self::choose::{Choice, Reason, choose, likeness};
use self::lookup::home;
use self::substitute::{kept_form, selects_rows, substituted};
use self::survey::{Survey, Visit, Way};
use crate::device::{Contents, Device, Kept, Stored};
use crate::plan::graph::domain::Kind;
use crate::plan::graph::node::Op;
use crate::plan::graph::walk::Part;
use crate::plan::{Domain, Node};

/// How many evaluations keep a node of some shape at first sight, after one of that shape was needed again. So the next
/// variation or chunk of an analysis computes nothing twice, and a wrong guess is not repeated for long.
const CREDIT: u8 = 2;

/// One evaluation's dealings with its device's store.
pub(super) struct Keeping {
    survey: Survey,
    choices: Vec<Choice>,
    additions: Vec<Addition>,
}

/// A buffer to be kept. Each comes after the address that it lies within.
struct Addition {
    /// The node, or the domain whose address it is.
    part: Part,
    reason: Option<Reason>,
}

impl Addition {
    /// The domain that it has an element for each position of.
    fn home(&self) -> &Domain {
        match &self.part {
            Part::Node(node) => home(node),
            Part::Domain(link) => link.above(),
        }
    }

    /// Offsets have one element more.
    fn is_offsets(&self) -> bool {
        match &self.part {
            Part::Node(node) => matches!(node.op(), Op::Offsets),
            Part::Domain(link) => !selects_rows(link),
        }
    }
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
        let (mut choices, unmeasured) = choose(device, &mut store, &survey, wanted, expected);
        drop(store);

        let mut changed = substituted(&survey, &choices);
        for tuples in unmeasured {
            let length = tuples.length();
            changed.replace_node(&length, |changed| changed.domain(&tuples).length());
            choices.push(Choice { node: length, reason: Reason::Total, unaddressed: Vec::new() });
        }
        let mut additions = Vec::new();
        for Choice { node, reason, unaddressed } in &choices {
            additions.extend(
                unaddressed.iter().rev().map(|link| Addition { part: Part::Domain(link.clone()), reason: None }),
            );
            additions.push(Addition { part: Part::Node(node.clone()), reason: Some(*reason) });
        }
        let to_keep = additions.iter().map(|addition| kept_form(&changed, &addition.part));
        let nodes = wanted.iter().map(|node| changed.node(node)).chain(to_keep).collect();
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
                Reason::NeededAgain => Some((likeness(node), CREDIT)),
                Reason::Predicted => Some((likeness(node), store.credit.get(likeness(node))?.saturating_sub(1))),
                _ => None,
            })
            .collect();
        spent.into_iter().for_each(|(shape, credit)| store.credit.insert(shape, credit, 1));

        let mut added: FxHashMap<&Domain, Kept> = FxHashMap::default();
        for (addition @ Addition { part, reason }, buffer) in self.additions.iter().zip(buffers) {
            let address = |link| added.get(link).or(self.survey.address(link).map(|found| &found.kept)).cloned();
            let within = addition.home().computed_links().next().and_then(address);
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
                    store.credit.insert(likeness(node), CREDIT, 1);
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
        for (addition, buffer) in self.additions.iter().zip(buffers) {
            let mut length = buffer.len() - usize::from(addition.is_offsets());
            for domain in addition.home().lineage() {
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
