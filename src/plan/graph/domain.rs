//! The positions that a node is defined on. Domains form trees: each position owns a list in each child domain.

use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use gawky_kernels::{Binary, Fold, Scalar};
use rustc_hash::FxHasher;

use super::key::{Key, identified_by_key};
use super::node::Op;
use super::source::Anchor;
use super::{Node, Source};
use crate::types::Storage;

/// The same domain means the same positions in the same lists, so nodes on it line up without a check.
#[derive(Clone)]
pub(crate) struct Domain(Arc<DomainData>);

struct DomainData {
    key: Key,
    shape: u64,
    anchor: Option<Anchor>,
    parent: Option<Domain>,
    kind: Kind,
    level: u32,
    depth: u32,
    /// Set on a filter that skips missing items, which users do not see as a step in a path.
    hidden: bool,
    is_addressable: bool,
    is_tuples: bool,
}

identified_by_key!(Domain);

#[derive(Clone)]
pub(in crate::plan) enum Kind {
    Rows(usize),
    /// Rows whose number is an int64 on [`Domain::unit`].
    Sized(Node),
    Stored {
        offsets: Node,
        length: Node,
    },
    Regular(usize),
    Expand(Node),
    Choose {
        items: Node,
        n: u32,
    },
    Filter(Node),
}

impl Kind {
    /// The node, on the parent, that the lists are computed from.
    pub fn operand(&self) -> Option<&Node> {
        match self {
            Kind::Expand(node) | Kind::Choose { items: node, .. } | Kind::Filter(node) => Some(node),
            _ => None,
        }
    }

    /// Hashes what a schedule depends on, which no length is.
    pub fn hash_shape(&self, state: &mut impl Hasher) {
        std::mem::discriminant(self).hash(state);
        match self {
            Kind::Rows(length) => (*length == 1).hash(state),
            Kind::Choose { n, .. } => n.hash(state),
            _ => {}
        }
    }
}

/// Whether some counts are products of others, or repeat another list's length for each of a list's items.
fn multiplies(counts: &Node, reach: u32) -> bool {
    match (counts.op(), counts.operands()) {
        (Op::Binary(Binary::Mul), _) => true,
        (Op::Spread, [outer]) if !outer.domain().is_thinned_to(counts.domain()) => true,
        (Op::Spread | Op::Binary(_) | Op::Cast | Op::Select, operands) => {
            let is_count = |operand: &&Node| operand.storage().is_integer();
            reach > 0 && operands.iter().filter(is_count).any(|operand| multiplies(operand, reach - 1))
        }
        _ => false,
    }
}

impl Domain {
    fn new(parent: Option<&Domain>, kind: Kind, hidden: bool) -> Domain {
        let (number, node) = match &kind {
            Kind::Rows(number) | Kind::Regular(number) => (*number, None),
            Kind::Choose { items, n } => (*n as usize, Some(items)),
            Kind::Sized(node) | Kind::Stored { offsets: node, .. } | Kind::Expand(node) | Kind::Filter(node) => {
                (0, Some(node))
            }
        };
        let mut shape = FxHasher::default();
        kind.hash_shape(&mut shape);
        (parent.map(Domain::shape), node.map(Node::shape)).hash(&mut shape);
        let makes_tuples =
            matches!(&kind, Kind::Choose { .. }) || matches!(&kind, Kind::Expand(counts) if multiplies(counts, 4));
        Domain(Arc::new(DomainData {
            shape: shape.finish(),
            anchor: Anchor::largest(node.and_then(Node::anchor).into_iter().chain(parent.and_then(Domain::anchor))),
            is_addressable: kind.operand().is_none() && parent.is_none_or(Domain::is_addressable),
            is_tuples: makes_tuples || parent.is_some_and(Domain::is_tuples),
            key: Key::of((parent, std::mem::discriminant(&kind), number, node)),
            level: parent.map_or(0, |parent| parent.level() + 1),
            depth: node.map(Node::depth).or(parent.map(Domain::depth)).unwrap_or(0),
            parent: parent.cloned(),
            kind,
            hidden,
        }))
    }

    /// The top of an array. All arrays of one known length share it.
    pub fn rows(length: usize) -> Domain {
        Domain::new(None, Kind::Rows(length), false)
    }

    /// One position: where scalars and lengths live.
    pub fn unit() -> Domain {
        static UNIT: LazyLock<Domain> = LazyLock::new(|| Domain::rows(1));
        UNIT.clone()
    }

    /// The top of an array whose length is an int64 on [`Domain::unit`]. A negative length is 0.
    pub fn sized(length: &Node) -> Domain {
        match length.known() {
            Some(length) => Domain::rows(length.as_int().max(0) as usize),
            None => Domain::new(None, Kind::Sized(length.clone()), false),
        }
    }

    /// Lists from validated offsets that start at 0 and end at `length`.
    pub fn stored(&self, offsets: &Source, length: &Node) -> Domain {
        Domain::new(Some(self), Kind::Stored { offsets: Node::source(self, offsets), length: length.clone() }, false)
    }

    /// Lists of one size, which int32 holds. With a size of 1 it is this domain itself.
    pub fn regular(&self, size: usize) -> Domain {
        if size == 1 { self.clone() } else { Domain::new(Some(self), Kind::Regular(size), false) }
    }

    /// Lists with these int32 counts, none negative, under the domain of the counts.
    pub fn expand(counts: &Node) -> Domain {
        debug_assert_eq!(counts.storage(), Storage::I32);
        match (counts.op(), counts.operands()) {
            (Op::Count(child), _) => child.clone(),
            (Op::Const(size) | Op::Param(size), _) => counts.domain().regular(size.as_int().max(0) as usize),
            (Op::Cast, [mask]) if mask.storage() == Storage::Bool => Domain::filter(mask),
            _ => Domain::new(Some(counts.domain()), Kind::Expand(counts.clone()), false),
        }
    }

    /// The ways to choose `n >= 1` of each int32 count of items, in lexicographic order; none if there are over
    /// 2^31 - 1, which [`Binary::Binomial`](gawky_kernels::Binary::Binomial) tells. [`Domain::slot`] gives their items.
    pub fn choose(items: &Node, n: u32) -> Domain {
        Domain::new(Some(items.domain()), Kind::Choose { items: items.clone(), n }, false)
    }

    /// The positions of the mask's domain where it is true.
    pub fn filter(mask: &Node) -> Domain {
        Domain::survivors(mask, false)
    }

    /// A [filter](Domain::filter) that skips missing items, or picks one member of a union.
    pub fn projection(mask: &Node) -> Domain {
        Domain::survivors(mask, true)
    }

    fn survivors(mask: &Node, hidden: bool) -> Domain {
        debug_assert_eq!(mask.storage(), Storage::Bool);
        if mask.known().is_some_and(Scalar::as_bool) {
            return mask.domain().clone();
        }
        Domain::new(Some(mask.domain()), Kind::Filter(mask.clone()), hidden)
    }

    pub fn parent(&self) -> Option<&Domain> {
        self.0.parent.as_ref()
    }

    /// This domain, its parent, and so on up to the top.
    pub fn lineage(&self) -> impl Iterator<Item = &Domain> {
        std::iter::successors(Some(self), |domain| domain.parent())
    }

    /// Whether `inner` is this domain or descends from it.
    pub fn contains(&self, inner: &Domain) -> bool {
        inner.ancestor_at(self.level()) == self
    }

    /// Whether `inner` is this domain, or what filters leave of it.
    pub fn is_thinned_to(&self, inner: &Domain) -> bool {
        inner.lineage().find(|&domain| domain == self || !domain.is_filter()) == Some(self)
    }

    /// The number of positions: an int64 on [`Domain::unit`].
    pub fn length(&self) -> Node {
        match (self.kind(), self.parent()) {
            (Kind::Rows(length), _) => Node::scalar(&Domain::unit(), *length as i64),
            (Kind::Sized(length), _) => length.max_int(0),
            (Kind::Stored { length, .. }, _) => length.clone(),
            (Kind::Regular(size), Some(parent)) => parent.length().mul(&Node::scalar(&Domain::unit(), *size as i64)),
            _ => self.counts().cast(Storage::I64).total(Fold::Sum),
        }
    }

    /// The number of positions, if it is known without running or loading anything.
    pub fn known_length(&self) -> Option<usize> {
        match self.kind() {
            Kind::Rows(length) => Some(*length),
            Kind::Stored { length, .. } => length.known().map(|length| length.as_int() as usize),
            Kind::Regular(0) => Some(0),
            Kind::Regular(size) => self.parent()?.known_length()?.checked_mul(*size),
            _ => None,
        }
    }

    /// Each position's number among all, as int64. It is free on stored domains, and costs a stage on others.
    pub fn position(&self) -> Node {
        if *self == Domain::unit() {
            Node::constant(self, 0i64)
        } else {
            Node::new(self, Storage::I64, Op::Position, &[])
        }
    }

    /// On a [`Domain::choose`], the int32 item in one slot of each tuple.
    pub fn slot(&self, slot: u32) -> Node {
        let Kind::Choose { items, n } = self.kind() else { unreachable!("only combinations have slots") };
        Node::new(self, Storage::I32, Op::Unrank { n: *n, slot }, &[&items.spread(self), &self.local()])
    }

    /// The longest chain of nodes that its lists are computed through.
    pub fn depth(&self) -> u32 {
        self.0.depth
    }

    /// Whether its positions are known without computing anything: it is rows, or stored or regular lists of such.
    pub fn is_addressable(&self) -> bool {
        self.0.is_addressable
    }

    /// Whether it is, or lies under, combinations or a product of lists, which may be far larger than the data.
    pub(in crate::plan) fn is_tuples(&self) -> bool {
        self.0.is_tuples
    }

    /// The lowest domain that contains both, which are of one tree.
    pub(in crate::plan) fn common_ancestor<'a>(&'a self, other: &'a Domain) -> &'a Domain {
        let level = self.level().min(other.level());
        let mut pairs = self.ancestor_at(level).lineage().zip(other.ancestor_at(level).lineage());
        pairs.find(|(a, b)| a == b).expect("the domains are of one tree").0
    }

    /// This domain, or if it is a filter, the one above its whole chain of filters.
    pub(in crate::plan) fn unfiltered(&self) -> &Domain {
        self.lineage().find(|domain| !domain.is_filter()).expect("the top is no filter")
    }

    /// Its parent, with a chain of filters taken as one.
    pub(in crate::plan) fn above(&self) -> &Domain {
        if self.is_filter() { self.unfiltered() } else { self.parent().expect("only a child has a domain above") }
    }

    /// The computed domains from this one upwards, with each chain of filters taken as one.
    pub(in crate::plan) fn computed_links(&self) -> impl Iterator<Item = &Domain> {
        let chain = std::iter::successors(Some(self), |domain| (!domain.is_addressable()).then(|| domain.above()));
        chain.filter(|domain| domain.kind().operand().is_some())
    }

    pub(in crate::plan) fn key(&self) -> Key {
        self.0.key
    }

    /// As [`Node::shape`].
    pub(in crate::plan) fn shape(&self) -> u64 {
        self.0.shape
    }

    pub(in crate::plan) fn anchor(&self) -> Option<&Anchor> {
        self.0.anchor.as_ref()
    }

    pub(in crate::plan) fn kind(&self) -> &Kind {
        &self.0.kind
    }

    pub(in crate::plan) fn is_hidden(&self) -> bool {
        self.0.hidden
    }

    pub(in crate::plan) fn is_filter(&self) -> bool {
        matches!(self.kind(), Kind::Filter(_))
    }

    /// The number of its ancestors.
    pub(in crate::plan) fn level(&self) -> u32 {
        self.0.level
    }

    pub(in crate::plan) fn ancestor_at(&self, level: u32) -> &Domain {
        self.lineage().find(|domain| domain.level() <= level).expect("the top has level 0")
    }

    /// The int32 length of the list that each position of the parent has here.
    pub(in crate::plan) fn counts(&self) -> Node {
        let parent = self.parent().expect("only a child domain has counts");
        match self.kind() {
            Kind::Regular(size) => Node::scalar(parent, *size as i32),
            Kind::Expand(counts) => counts.clone(),
            Kind::Filter(mask) => mask.cast(Storage::I32),
            _ => Node::new(parent, Storage::I32, Op::Count(self.clone()), &[]),
        }
    }

    /// Each position's int32 place in its list.
    pub(in crate::plan) fn local(&self) -> Node {
        if self.is_filter() { Node::constant(self, 0) } else { Node::new(self, Storage::I32, Op::Local, &[]) }
    }
}
