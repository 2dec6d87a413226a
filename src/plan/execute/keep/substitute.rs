//! Records a plan again with a source in place of each part that is kept.

use gawky_kernels::Fold;
use rustc_hash::{FxHashMap, FxHashSet};

use super::choose::Choice;
use super::index::Composed;
use super::lookup::{Found, home};
use super::survey::{Survey, Visit, Way};
use crate::device::Contents;
use crate::plan::graph::node::Op;
use crate::plan::graph::rerecord::Rerecording;
use crate::plan::graph::walk::Part;
use crate::plan::{Domain, Node, Segments, Source};
use crate::types::Storage;

pub(super) fn substituted(survey: &Survey, choices: &[Choice]) -> Rerecording {
    let (mut changed, mut has_changed) = (Rerecording::default(), Vec::new());
    let chosen: FxHashSet<&Node> = choices.iter().map(|choice| &choice.node).collect();
    let crossed = std::cell::LazyCell::new(|| crossed(survey, choices));
    // One source for each buffer, so that a mask that is both a value and a filter is one node.
    let mut sources: FxHashMap<Part, Source> = FxHashMap::default();
    for Visit { part, needs, way, .. } in &survey.visits {
        let take = |changed: &mut Rerecording, node, Composed { origin, index }: &Composed| {
            changed.replace_node(node, |changed| changed.node(origin).take(&changed.node(index)));
        };
        let mut is_changed = true;
        match (way, part) {
            (Way::Found(found), _) => {
                let of = found.node.clone().map_or(part.clone(), Part::Node);
                let source = sources.entry(of).or_insert_with_key(|of| source(of, &found.contents));
                replace(&mut changed, part, found, source, &|link| crossed.contains(link));
            }
            (Way::Taken(gather), Part::Node(node)) => take(&mut changed, node, gather),
            (Way::Equal(equal), Part::Node(node)) => changed.replace_node(node, |changed| changed.node(equal)),
            // An index that is computed anyway spares each field the chain.
            (Way::BesideIndex(gather), Part::Node(node))
                if chosen.contains(&gather.index) && changed.node(&gather.origin).is_cheap_to_take() =>
            {
                take(&mut changed, node, gather);
            }
            _ if needs.iter().any(|&need| has_changed[need]) => changed.rerecord(part),
            _ => is_changed = false,
        }
        has_changed.push(is_changed);
    }
    changed
}

/// The node whose buffer is kept for a part: a node's elements, or a computed domain's address.
pub(super) fn kept_form(changed: &Rerecording, part: &Part) -> Node {
    let lists = |outer: &Domain, inner: &Domain| Segments::new(&changed.domain(outer), &changed.domain(inner));
    match part {
        Part::Node(node) if home(node) == node.domain() => changed.node(node),
        Part::Node(mask) => lists(home(mask), mask.domain()).reduce(Fold::Max, &changed.node(mask)),
        Part::Domain(link) if selects_rows(link) => {
            let kept = lists(link.above(), link).counts();
            kept.not_equal(&kept.like(0))
        }
        Part::Domain(link) => lists(link.above(), link).counts().offsets(),
    }
}

/// Whether it is a filter of an array's own rows. What is computed on those seldom looks back at the rows that were
/// dropped, so their address is just a mask and a count.
pub(super) fn selects_rows(link: &Domain) -> bool {
    link.is_filter() && link.above().parent().is_none()
}

fn source(of: &Part, contents: &Contents) -> Source {
    let storage = match of {
        Part::Node(node) => node.storage(),
        Part::Domain(link) if selects_rows(link) => Storage::Bool,
        Part::Domain(_) => Storage::I64,
    };
    Source::stored(storage, contents.buffer.clone())
}

fn replace(
    changed: &mut Rerecording,
    part: &Part,
    found: &Found,
    source: &Source,
    is_crossed: &dyn Fn(&Domain) -> bool,
) {
    match part {
        Part::Node(node) => changed.replace_node(node, |changed| {
            Node::source(&changed.domain(home(node)), source).spread(&changed.domain(node.domain()))
        }),
        Part::Domain(link) => {
            let (above, items) = (changed.domain(link.above()), found.contents.items);
            let new = match source.storage() {
                Storage::Bool if found.node.is_none() && !is_crossed(link) => Domain::rows(items),
                Storage::Bool => Domain::filter(&Node::source(&above, source)),
                _ => above.stored(source, &Node::scalar(&Domain::unit(), items as i64)),
            };
            changed.replace_domain(link, new);
        }
    }
}

/// The domains that must stay in their tree, because something moves between them and a domain outside them.
fn crossed(survey: &Survey, choices: &[Choice]) -> FxHashSet<Domain> {
    let mut crossed = FxHashSet::default();
    let mut relate = |domains: &[&Domain]| {
        // A selection of rows that is kept hangs directly from the top.
        let is_kept = |domain: &&Domain| selects_rows(domain) && survey.found(domain).is_some();
        let selections: Vec<_> = domains.iter().map(|domain| domain.lineage().find(is_kept)).collect();
        if selections.iter().any(|selection| *selection != selections[0]) {
            crossed.extend(selections.into_iter().flatten().cloned());
        }
    };
    for Visit { part, way, .. } in &survey.visits {
        let Some(node) = part.node() else { continue };
        match (way, node.op(), node.operands().first().map(Node::domain)) {
            (Way::Found(_), ..) => relate(&[home(node), node.domain()]),
            (Way::Taken(_) | Way::Equal(_), ..) => {}
            (_, Op::Spread | Op::Reduce(_) | Op::ArgReduce(_), Some(from)) => relate(&[from, node.domain()]),
            (_, Op::Pick { within }, Some(from)) => relate(&[from, within, node.domain()]),
            _ => {}
        }
    }
    for Choice { node, unaddressed, .. } in choices {
        relate(&[home(node), node.domain()]);
        unaddressed.iter().for_each(|link| relate(&[link.above(), link]));
    }
    crossed
}
