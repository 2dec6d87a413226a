//! Per-list primitives, for lists whose items may be several domains down.

use gawky_kernels::{Extreme, Fold};

use super::node::Op;
use super::{Domain, Node};
use crate::types::Storage;

/// One list for each position of `outer`: the positions of `inner` that descend from it.
///
/// `inner` is a descendant of `outer`, such as a filter of its child, or `outer` itself for lists of one item.
#[derive(Clone, PartialEq)]
pub(crate) struct Segments {
    outer: Domain,
    inner: Domain,
}

impl Segments {
    pub fn new(outer: &Domain, inner: &Domain) -> Segments {
        debug_assert!(outer.contains(inner), "items that do not descend from their lists");
        Segments { outer: outer.clone(), inner: inner.clone() }
    }

    /// New lists with these int32 counts, none negative.
    pub fn with_counts(counts: &Node) -> Segments {
        Segments::new(counts.domain(), &Domain::expand(counts))
    }

    pub fn outer(&self) -> &Domain {
        &self.outer
    }

    pub fn inner(&self) -> &Domain {
        &self.inner
    }

    /// The int32 length of each list.
    pub fn counts(&self) -> Node {
        match self.above_inner() {
            Some(above) => above.reduce(Fold::Sum, &self.inner.counts()),
            None => Node::constant(&self.outer, 1),
        }
    }

    /// Each item's int32 place in its list.
    pub fn local(&self) -> Node {
        match self.above_inner() {
            Some(above) => above.sum_before(&self.inner.counts()).spread(&self.inner).add(&self.inner.local()),
            None => Node::constant(&self.inner, 0),
        }
    }

    /// Folds each list of a compute type. An empty list gives the identity; `Min` and `Max` skip NaN.
    pub fn reduce(&self, fold: Fold, items: &Node) -> Node {
        debug_assert!(*items.domain() == self.inner && fold.dtypes().contains(&items.storage()));
        if self.outer == self.inner && matches!(fold, Fold::Min | Fold::Max) {
            return items.is_nan().select(&Node::constant(&self.inner, fold.identity(items.storage())), items);
        }
        let parents = self.links().filter_map(Domain::parent);
        parents.fold(items.clone(), |items, parent| Node::new(parent, items.storage(), Op::Reduce(fold), &[&items]))
    }

    /// The int32 place of each list's least or greatest item, or -1: see [`gawky_kernels::primitives::arg_reduce`].
    pub fn arg_reduce(&self, extreme: Extreme, items: &Node, mask: Option<&Node>) -> Node {
        let direct = self.direct();
        if direct.outer == direct.inner {
            let first = Node::constant(&self.outer, 0);
            return mask.map_or(first.clone(), |mask| self.moved(mask, &direct).select(&first, &first.like(-1)));
        }
        let operands: Vec<Node> = std::iter::once(items).chain(mask).map(|node| self.moved(node, &direct)).collect();
        Node::new(&self.outer, Storage::I32, Op::ArgReduce(extreme), &operands.iter().collect::<Vec<_>>())
    }

    /// The running fold of each list of a compute type, each item included.
    pub fn scan(&self, fold: Fold, items: &Node) -> Node {
        if self.has_at_most_one() {
            return Segments::new(&self.inner, &self.inner).reduce(fold, items);
        }
        self.on_direct(items, items.storage(), Op::Scan(fold))
    }

    /// For int32 items, the sum of those before each one in its list.
    pub fn sum_before(&self, items: &Node) -> Node {
        match items.known() {
            _ if self.has_at_most_one() => items.like(0),
            Some(_) => self.local().mul(items),
            None => self.scan(Fold::Sum, items).sub(items),
        }
    }

    /// For each place in each list, the int32 place of the item that a stable sort of a compute type puts there.
    /// NaN comes first in both directions.
    pub fn argsort(&self, first: Extreme, keys: &Node) -> Node {
        if self.has_at_most_one() {
            return Node::constant(&self.inner, 0);
        }
        self.on_direct(keys, Storage::I32, Op::ArgSort(first))
    }

    /// The domains from `inner` up to, but not including, `outer`.
    fn links(&self) -> impl Iterator<Item = &Domain> {
        self.inner.lineage().take_while(|&domain| *domain != self.outer)
    }

    fn above_inner(&self) -> Option<Segments> {
        self.links().next()?.parent().map(|parent| Segments::new(&self.outer, parent))
    }

    fn has_at_most_one(&self) -> bool {
        self.links().all(Domain::is_filter)
    }

    /// The same lists with their items in a child of `outer`, which is what the primitives take.
    pub fn direct(&self) -> Segments {
        if self.links().nth(1).is_none() { self.clone() } else { Segments::with_counts(&self.counts()) }
    }

    fn moved(&self, items: &Node, to: &Segments) -> Node {
        if self == to { items.clone() } else { items.pick(&self.outer, &to.local()) }
    }

    fn on_direct(&self, items: &Node, storage: Storage, op: Op) -> Node {
        let direct = self.direct();
        direct.moved(&Node::new(&direct.inner, storage, op, &[&self.moved(items, &direct)]), self)
    }
}

impl Node {
    /// Whether it is sure to be -1 or a place in lists of these counts, as an arg reduction of those lists is.
    pub fn is_arg_of(&self, counts: &Node) -> bool {
        matches!(self.op(), Op::ArgReduce(_)) && self.operands()[0].domain().counts() == *counts
    }

    /// Whether it is sure to be a place in lists of these counts, which are on its own domain, as a sort of them is.
    pub fn is_order_of(&self, counts: &Node) -> bool {
        matches!(self.op(), Op::ArgSort(_)) && self.domain().counts().spread(self.domain()) == *counts
    }
}
