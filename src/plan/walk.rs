//! Traversal with an explicit stack, since a plan can be deeper than the thread's.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Domain, Node};

/// A vertex of a plan, in which nodes and domains depend on each other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Part {
    Node(Node),
    Domain(Domain),
}

/// Gives `start`, and everything that it needs, an entry in `done`. Each is visited once, after its needs, and is
/// handed their entries in order.
pub(super) fn walk<K: Clone + Eq + Hash, V: Copy>(
    start: K,
    done: &mut FxHashMap<K, V>,
    needs: impl Fn(&K) -> Vec<K>,
    mut visit: impl FnMut(&K, &[V]) -> V,
) -> V {
    let mut stack = vec![(start.clone(), None)];
    while let Some((item, opened)) = stack.pop() {
        match opened {
            None if done.contains_key(&item) => {}
            None => {
                let needed = needs(&item);
                let first: Vec<_> = needed.iter().rev().map(|need| (need.clone(), None)).collect();
                stack.push((item, Some(needed)));
                stack.extend(first);
            }
            Some(needed) => {
                let entry = visit(&item, &needed.iter().map(|need| done[need]).collect::<Vec<_>>());
                done.insert(item, entry);
            }
        }
    }
    done[&start]
}
