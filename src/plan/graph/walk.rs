//! Traversal with an explicit stack, since a plan can be deeper than the thread's.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::domain::Kind;
use super::node::Op;
use super::{Domain, Node};

/// Of a plan, and its parts. Starting with this much room spares most of the copying as a walk grows.
const TYPICAL_DEPTH: usize = 16;
const TYPICAL_PARTS: usize = 100;

/// A vertex of a plan, in which nodes and domains depend on each other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(in crate::plan) enum Part {
    Node(Node),
    Domain(Domain),
}

impl Part {
    pub fn node(&self) -> Option<&Node> {
        if let Part::Node(node) = self { Some(node) } else { None }
    }

    /// What it is made of.
    pub fn parts(&self) -> Vec<Part> {
        let (nodes, domains): (&[Node], _) = match self {
            Part::Node(node) => match node.op() {
                Op::Count(other) | Op::Pick { within: other } => (node.operands(), [Some(node.domain()), Some(other)]),
                _ => (node.operands(), [Some(node.domain()), None]),
            },
            Part::Domain(domain) => match domain.kind() {
                Kind::Rows(_) | Kind::Regular(_) => (&[], [domain.parent(), None]),
                Kind::Stored { offsets, length } => (&[offsets.clone(), length.clone()], [domain.parent(), None]),
                Kind::Sized(node) | Kind::Expand(node) | Kind::Choose { items: node, .. } | Kind::Filter(node) => {
                    (std::slice::from_ref(node), [domain.parent(), None])
                }
            },
        };
        nodes.iter().cloned().map(Part::Node).chain(domains.into_iter().flatten().cloned().map(Part::Domain)).collect()
    }
}

/// Gives `start`, and everything that it needs, an entry in `done`. Each is visited once, after its needs, and is
/// handed their entries in order.
pub(in crate::plan) fn walk<K: Clone + Eq + Hash, V: Copy>(
    start: K,
    done: &mut FxHashMap<K, V>,
    needs: impl Fn(&K) -> Vec<K>,
    mut visit: impl FnMut(&K, &[V]) -> V,
) -> V {
    if done.is_empty() {
        done.reserve(TYPICAL_PARTS);
    }
    // Each open item, with the needs that it has yet to meet and where the entries of the others begin.
    let mut open: Vec<(K, std::vec::IntoIter<K>, usize)> = Vec::with_capacity(TYPICAL_DEPTH);
    let (mut entries, mut next) = (Vec::with_capacity(TYPICAL_DEPTH), Some(start));
    loop {
        match next {
            Some(item) => match done.get(&item) {
                Some(&entry) => entries.push(entry),
                None => open.push((item.clone(), needs(&item).into_iter(), entries.len())),
            },
            None => {
                let (item, _, first) = open.pop().expect("an item has met all its needs");
                let entry = visit(&item, &entries[first..]);
                entries.truncate(first);
                entries.push(entry);
                done.insert(item, entry);
            }
        }
        let Some((_, unmet, _)) = open.last_mut() else { return entries[0] };
        next = unmet.next();
    }
}
