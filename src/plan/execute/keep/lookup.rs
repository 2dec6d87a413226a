//! Finds what a device's store has for the parts of a plan.

use rustc_hash::FxHashSet;

use crate::device::{Contents, Kept, Store};
use crate::plan::graph::domain::Kind;
use crate::plan::graph::walk::Part;
use crate::plan::{Domain, Node};
use crate::types::Storage;

#[derive(Clone)]
pub(super) struct Found {
    pub kept: Kept,
    pub contents: Contents,
    /// Whose elements it is: for a filter, its mask's. `None` for an address.
    pub node: Option<Node>,
}

pub(super) struct Lookup<'a> {
    pub store: &'a Store,
    /// Domains whose addresses are not to be used, nor anything that lies within those.
    pub ignored: &'a FxHashSet<Domain>,
}

/// The domain that a node's kept buffer has an element for each position of.
pub(super) fn home(node: &Node) -> &Domain {
    if node.storage() == Storage::Bool { node.domain().unfiltered() } else { node.domain() }
}

/// A domain's length, if that is kept and needs no wait.
pub(super) fn kept_length(store: &Store, domain: &Domain) -> Option<usize> {
    let (_, contents) = store.get(domain.length().key().bits(), None)?;
    Some(contents.buffer.in_host_memory()?.get(0).as_int() as usize)
}

impl Lookup<'_> {
    /// An address serves a filter before its mask does, since the values that are kept on it need that.
    pub fn part(&self, part: &Part) -> Option<Found> {
        match part {
            Part::Node(node) => self.node(node),
            Part::Domain(domain) => match domain.kind() {
                Kind::Filter(mask) => self.address(domain).or_else(|| self.node(mask)),
                kind => kind.operand().and_then(|_| self.address(domain)),
            },
        }
    }

    pub fn node(&self, node: &Node) -> Option<Found> {
        let (kept, contents) = self.get(node.key().bits(), home(node))?;
        Some(Found { kept, contents, node: Some(node.clone()) })
    }

    fn address(&self, link: &Domain) -> Option<Found> {
        let (kept, contents) = self.get(link.key().bits(), link.above()).filter(|_| !self.ignored.contains(link))?;
        Some(Found { kept, contents, node: None })
    }

    /// A buffer on a domain, if the addresses that it was computed beside are all still kept.
    fn get(&self, key: u128, on: &Domain) -> Option<(Kept, Contents)> {
        if !self.store.may_have(key) {
            return None;
        }
        let within = match on.computed_links().next() {
            Some(link) => Some(self.address(link)?.kept),
            None => None,
        };
        self.store.get(key, within.as_ref())
    }
}
