//! Stable sorts by several keys, within lists or over a whole domain.

use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout};
use crate::ops::reduce::{Groups, Numbers};
use crate::plan::{Domain, Extreme, Fold, Node, Route, Segments};
use crate::types::Storage;

/// A node on the items, and the end of its order that comes first.
pub(super) type Key = (Extreme, Node);

/// Sorts the items under each position of a domain, or all of them.
pub(super) struct Sorter {
    groups: Groups,
    lists: Segments,
    /// From the items to those of `lists`.
    route: Route,
}

impl Sorter {
    pub fn new(cx: &Context, within: Option<&Domain>, items: &Domain) -> Result<Sorter> {
        let groups = within.map_or(Groups::Whole(items.clone()), |within| Groups::Lists(Segments::new(within, items)));
        let (lists, route) = groups.as_lists(cx)?;
        Ok(Sorter { groups, lists, route })
    }

    /// The route that sorts the items by `keys`, of which the last counts most. Items trade places only with those
    /// that have the same `columns`.
    pub fn sorted(&self, keys: &[Key], columns: &[Node]) -> Route {
        let columns: Vec<Key> = columns.iter().map(|column| (Extreme::Min, column.clone())).collect();
        let mut order = self.order(&[keys, &columns].concat());
        if !columns.is_empty() {
            order = self.permuted(&order, &self.inverse(&self.order(&columns)));
        }
        match &self.groups {
            Groups::Whole(items) => Route::take(items, &self.on_items(&order)),
            _ => Route::pick(self.lists.inner(), self.lists.outer(), &order),
        }
    }

    /// For each item, the int32 number of distinct keys up to and including its own.
    pub fn ranks(&self, keys: &Node) -> Node {
        let order = self.order(&[(Extreme::Min, keys.clone())]);
        let (sorted, place) = (self.permuted(&self.route.apply(keys), &order), self.lists.local());
        let previous = self.permuted(&sorted, &place.sub(&place.like(1)));
        let is_new = place.equal(&place.like(0)).or(&sorted.not_equal(&previous));
        self.on_items(&self.permuted(&self.lists.scan(Fold::Sum, &is_new.cast(Storage::I32)), &self.inverse(&order)))
    }

    fn order(&self, keys: &[Key]) -> Node {
        keys.iter().filter(|(_, key)| key.known().is_none()).fold(self.lists.local(), |order, (first, key)| {
            self.permuted(&order, &self.lists.argsort(*first, &self.permuted(&self.route.apply(key), &order)))
        })
    }

    fn inverse(&self, order: &Node) -> Node {
        self.lists.argsort(Extreme::Min, order)
    }

    fn permuted(&self, values: &Node, order: &Node) -> Node {
        match self.lists.local() {
            place if *order == place => values.clone(),
            place if *values == place => order.clone(),
            _ => values.pick(self.lists.outer(), order),
        }
    }

    fn on_items(&self, values: &Node) -> Node {
        if self.route.is_identity() { values.clone() } else { values.take(&self.groups.items().position()) }
    }
}

/// A node that orders numbers or strings, and is the same for all missing ones. Strings can be compared only under
/// one position of `within`.
pub(super) fn key(cx: &Context, within: Option<&Domain>, items: &Layout) -> Result<Node> {
    if let Kind::List(strings) = items.without_option().kind() {
        return super::strings::key(cx, within, strings, &items.present());
    }
    let Numbers { dtype, values, present, .. } = Numbers::of(items)?;
    if dtype.is_complex() {
        fail!(Type, "{dtype} has no order");
    }
    Ok(present.select(&values, &values.like(0)))
}

/// The number of distinct real numbers or strings in an array, as a scalar int32. No NaN equals another.
pub(in crate::ops) fn distinct_count(cx: &Context, items: &Layout) -> Result<Node> {
    Ok(dense_ranks(cx, items)?.total(Fold::Max).max_int(0))
}

/// For each real number or string in an array, the int32 number of distinct ones up to and including it.
pub(in crate::ops) fn dense_ranks(cx: &Context, items: &Layout) -> Result<Node> {
    Ok(Sorter::new(cx, None, items.domain())?.ranks(&key(cx, None, items)?))
}
