//! Which items are combined into each result. Reducers and statistics are written once over this.

use super::ordinals::{from_ordinal, ordinal};
use crate::error::Result;
use crate::layout::{Context, Layout, List};
use crate::plan::{Binary, Domain, Extreme, Fold, Node, Route, Segments};
use crate::types::Storage;

/// One group of items for each position of [`Groups::results`].
#[derive(Clone)]
pub(in crate::ops) enum Groups {
    /// Every position of a domain.
    Whole(Domain),
    /// The items of each list.
    Lists(Segments),
    /// The items at the same place of several lists.
    Columns(Columns),
}

#[derive(Clone)]
pub(in crate::ops) struct Columns {
    results: Domain,
    /// The domain of the lists along whose axis the columns run. `None` if that is the array's own axis.
    within: Option<Domain>,
    /// For each item, the int32 or int64 position of its result.
    keys: Node,
    /// For each item, its place along that axis.
    places: Node,
    /// Set if the items are one table with rows of this size, so that a column's positions are a formula.
    stride: Option<usize>,
}

impl Groups {
    pub fn results(&self) -> Domain {
        match self {
            Groups::Whole(_) => Domain::unit(),
            Groups::Lists(lists) => lists.outer().clone(),
            Groups::Columns(columns) => columns.results.clone(),
        }
    }

    pub fn items(&self) -> &Domain {
        match self {
            Groups::Whole(items) => items,
            Groups::Lists(lists) => lists.inner(),
            Groups::Columns(columns) => columns.keys.domain(),
        }
    }

    /// Each item's place along the reduced axis, as int32 or int64.
    pub fn places(&self) -> Node {
        match self {
            Groups::Whole(items) => items.position(),
            Groups::Lists(lists) => lists.local(),
            Groups::Columns(columns) => columns.places.clone(),
        }
    }

    /// Gives each item its group's element.
    pub fn spread(&self, results: &Node) -> Node {
        match self {
            Groups::Whole(items) => results.everywhere(items),
            Groups::Lists(lists) => results.spread(lists.inner()),
            Groups::Columns(columns) => results.take(&columns.keys),
        }
    }

    /// The number of items in each group where `mask` is true, as int64.
    pub fn count(&self, mask: &Node) -> Node {
        let is_all = mask.known().is_some_and(|mask| mask.as_bool());
        match self {
            Groups::Whole(items) if is_all => items.length(),
            Groups::Whole(_) => mask.cast(Storage::I64).total(Fold::Sum),
            Groups::Lists(lists) if is_all => lists.counts().cast(Storage::I64),
            Groups::Lists(lists) => lists.reduce(Fold::Sum, &mask.cast(Storage::I32)).cast(Storage::I64),
            Groups::Columns(Columns { keys, results, .. }) => mask.select(keys, &keys.like(-1)).scatter(None, results),
        }
    }

    /// Whether `mask` is true for any item of each group.
    pub fn any(&self, mask: &Node) -> Node {
        match self {
            _ if mask.known().is_some_and(|mask| !mask.as_bool()) => Node::constant(&self.results(), false),
            Groups::Whole(_) if mask.known().is_none() => mask.total(Fold::Max),
            Groups::Lists(lists) if mask.known().is_none() => lists.reduce(Fold::Max, mask),
            _ => {
                let count = self.count(mask);
                count.gt(&count.like(0))
            }
        }
    }

    /// Adds the 64-bit integers, float32 or float64 where `mask` is true.
    pub fn sum(&self, items: &Node, mask: &Node) -> Node {
        let items = mask.select(items, &items.like(0));
        match self {
            Groups::Whole(_) => items.total(Fold::Sum),
            Groups::Lists(lists) => lists.reduce(Fold::Sum, &items),
            Groups::Columns(Columns { keys, results, .. }) => {
                let weights = if items.storage().is_float() { items.clone() } else { items.cast(Storage::I64) };
                keys.scatter(Some(&weights), results).cast(items.storage())
            }
        }
    }

    /// Folds the items of a compute type where `mask` is true. `Min` and `Max` skip NaN.
    pub fn fold(&self, cx: &Context, fold: Fold, items: &Node, mask: &Node) -> Result<Node> {
        let items = mask.select(items, &Node::constant(items.domain(), fold.identity(items.storage())));
        // Ordinals have no derivative, and columns within lists are quicker sorted, since that stays within a row.
        let can_scatter =
            matches!(fold, Fold::Min | Fold::Max) && items.storage() != Storage::Bool && !items.is_traced();
        Ok(match self {
            Groups::Whole(_) => items.total(fold),
            Groups::Columns(columns) if can_scatter && columns.within.is_none() => columns.extremes(fold, &items),
            _ => {
                let (lists, route) = self.as_lists(cx)?;
                lists.reduce(fold, &route.apply(&items))
            }
        })
    }

    /// The [place](Groups::places) of each group's least or greatest item where `mask` is true, or -1. The first of
    /// equal items wins, and NaN wins only if it comes first.
    pub fn arg(&self, cx: &Context, extreme: Extreme, items: &Node, mask: &Node) -> Result<Node> {
        if let Groups::Whole(_) | Groups::Columns(Columns { within: None, .. }) = self {
            let best = self.spread(&self.fold(cx, fold_of(extreme), items, mask)?);
            let found = self.first(cx, &mask.and(&items.equal(&best)))?;
            if !items.storage().is_float() {
                return Ok(found);
            }
            let first = self.first(cx, mask)?;
            let is_leading_nan = match matches!(self, Groups::Whole(_)) && items.is_cheap_to_take() {
                true => items.take(&first).is_nan(),
                false => self.first(cx, &mask.and(&items.is_nan()))?.equal(&first),
            };
            return Ok(is_leading_nan.select(&first, &found));
        }
        let (lists, route) = self.as_lists(cx)?;
        let mask = Some(route.apply(mask)).filter(|mask| !mask.known().is_some_and(|mask| mask.as_bool()));
        let found = lists.arg_reduce(extreme, &route.apply(items), mask.as_ref());
        let Groups::Columns(Columns { places, .. }) = self else { return Ok(found) };
        let places = route.apply(places).pick(lists.outer(), &found);
        Ok(found.ge(&found.like(0)).select(&places, &places.like(-1)))
    }

    /// The [place](Groups::places) of each group's first item where `mask` is true, or -1.
    pub fn first(&self, cx: &Context, mask: &Node) -> Result<Node> {
        if let (Groups::Whole(items), Some(true)) = (self, mask.known().map(|mask| mask.as_bool())) {
            let length = items.length();
            return Ok(length.gt(&length.like(0)).select(&length.like(0), &length.like(-1)));
        }
        let first = self.fold(cx, Fold::Min, &self.narrow_places(), mask)?;
        let none = Node::constant(first.domain(), Fold::Min.identity(first.storage()));
        Ok(first.equal(&none).select(&first.like(-1), &first).cast(self.places().storage()))
    }

    /// The places, as int32 if they are sure to fit.
    fn narrow_places(&self) -> Node {
        let (places, few) =
            (self.places(), |domain: &Domain| domain.known_length().is_some_and(|len| len < i32::MAX as usize));
        let is_narrow = match self {
            Groups::Whole(items) => few(items),
            _ => self.items().lineage().all(few),
        };
        if is_narrow { places.cast(Storage::I32) } else { places }
    }

    /// Each group as one list in the order of its places, and the route that brings the items there.
    pub fn as_lists(&self, cx: &Context) -> Result<(Segments, Route)> {
        match self {
            Groups::Whole(items) => {
                let (lists, _) = List::whole(cx, &Layout::unknown(items))?.packed();
                let is_moved = lists.inner() != items;
                let route = if is_moved { Route::take(items, &lists.local()) } else { Route::identity(items) };
                Ok((lists, route))
            }
            Groups::Lists(lists) => Ok((lists.clone(), Route::identity(lists.inner()))),
            Groups::Columns(Columns { results, stride: Some(stride @ 1..), .. }) => {
                let stride = |domain: &Domain| Node::scalar(domain, *stride as i64);
                let length = List::whole(cx, &Layout::unknown(self.items()))?.counts();
                let rows = length.floor_div(&stride(length.domain()).cast(Storage::I32));
                let lists = Segments::with_counts(&rows.everywhere(results));
                let row_start = lists.local().cast(Storage::I64).mul(&stride(lists.inner()));
                let route = Route::take(self.items(), &row_start.add(&results.position().spread(lists.inner())));
                Ok((lists, route))
            }
            Groups::Columns(columns) => {
                let counts = self.count(&Node::constant(self.items(), true)).cast(Storage::I32);
                let lists = Segments::with_counts(&counts);
                let route = Route::take(self.items(), &columns.order(cx)?.take(&positions(&lists)));
                Ok((lists, route))
            }
        }
    }

    /// For groups of lists: the groups of their items that are at the same place.
    ///
    /// `lists` are those that are not missing. `results` is the domain of new lists with `counts` items, one list
    /// for each group, and each as long as the longest in its group. With a `size`, the lists are regular and
    /// none is missing.
    pub fn columns(&self, lists: &Segments, counts: &Node, size: Option<usize>, results: &Domain) -> Groups {
        let local = lists.local();
        let keys = match self {
            Groups::Whole(_) => local,
            _ => self.spread(&counts.sum_before()).spread(lists.inner()).add(&local.cast(Storage::I64)),
        };
        let within = match self {
            Groups::Whole(_) => None,
            Groups::Lists(lists) => Some(lists.outer().clone()),
            Groups::Columns(columns) => columns.within.clone(),
        };
        let (places, stride) = (self.places().spread(lists.inner()), size.filter(|_| matches!(self, Groups::Whole(_))));
        Groups::Columns(Columns { results: results.clone(), within, keys, places, stride })
    }
}

impl Columns {
    /// The least or greatest of each column, skipping NaN. A scatter finds only the greatest of 32-bit words, so items
    /// become their ordinals, and those of 64 bits take a second scatter among the items with the best high word.
    fn extremes(&self, fold: Fold, items: &Node) -> Node {
        let greatest = |words: &Node| self.keys.scatter_max(words, &self.results);
        let ordinals = ordinal(fold, items);
        let best = if ordinals.storage() == Storage::U32 {
            greatest(&ordinals)
        } else {
            let highs = ordinals.binary(Binary::Shr, &ordinals.like(32)).cast(Storage::U32);
            let (high, lows) = (greatest(&highs), ordinals.cast(Storage::U32));
            let low = greatest(&highs.equal(&high.take(&self.keys)).select(&lows, &lows.like(0)));
            let [high, low] = [high, low].map(|words| words.cast(Storage::U64));
            high.binary(Binary::Shl, &high.like(32)).add(&low)
        };
        let identity = ordinal(fold, &Node::constant(&self.results, fold.identity(items.storage())));
        from_ordinal(fold, &best.maximum(&identity), items.storage())
    }

    /// The positions of the items in a stable sort by key. Its own positions count like the items'.
    fn order(&self, cx: &Context) -> Result<Node> {
        let (items, keys) = (self.keys.domain(), self.keys.as_int32().unwrap_or_else(|| self.keys.clone()));
        let Some(within) = &self.within else {
            let (whole, route) = Groups::Whole(items.clone()).as_lists(cx)?;
            return Ok(whole.argsort(Extreme::Min, &route.apply(&keys)));
        };
        let lists = Segments::new(within, items);
        Ok(lists.counts().sum_before().spread(items).add(&lists.argsort(Extreme::Min, &keys).cast(Storage::I64)))
    }
}

/// Each item's int64 position among the items of all lists.
fn positions(lists: &Segments) -> Node {
    lists.counts().sum_before().spread(lists.inner()).add(&lists.local().cast(Storage::I64))
}

pub(in crate::ops) fn fold_of(extreme: Extreme) -> Fold {
    match extreme {
        Extreme::Min => Fold::Min,
        Extreme::Max => Fold::Max,
    }
}
