//! Which items are combined into each result. Reducers and statistics are written once over this.

use crate::error::Result;
use crate::layout::{Context, Layout, List};
use crate::plan::{Domain, Extreme, Fold, Node, Route, Segments};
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
        if let Groups::Whole(_) = self {
            return Ok(items.total(fold));
        }
        match self {
            Groups::Columns(columns) if columns.can_prune(fold, &items) => columns.extremes(cx, fold, &items),
            _ => self.fold_as_lists(cx, fold, &items),
        }
    }

    fn fold_as_lists(&self, cx: &Context, fold: Fold, items: &Node) -> Result<Node> {
        let (lists, route) = self.as_lists(cx)?;
        Ok(lists.reduce(fold, &route.apply(items)))
    }

    /// The [place](Groups::places) of each group's least or greatest item where `mask` is true, or -1. The first of
    /// equal items wins, and NaN wins only if it comes first.
    pub fn arg(&self, cx: &Context, extreme: Extreme, items: &Node, mask: &Node) -> Result<Node> {
        if let Groups::Whole(_) = self {
            let best = self.spread(&self.fold(cx, fold_of(extreme), items, mask)?);
            let found = self.first(cx, &mask.and(&items.equal(&best)))?;
            if !items.storage().is_float() {
                return Ok(found);
            }
            let first = self.first(cx, mask)?;
            let is_leading_nan = match items.is_cheap_to_take() {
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
        let first = self.fold(cx, Fold::Min, &self.places(), mask)?;
        let none = Node::constant(first.domain(), Fold::Min.identity(first.storage()));
        Ok(first.equal(&none).select(&first.like(-1), &first))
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

/// One row in so many is sampled, and about as many items of each column then beat the sample.
const SAMPLING: i64 = 64;

/// Fewer rows do not repay the extra stages.
const MIN_SAMPLED_ROWS: usize = 4096;

impl Columns {
    /// A derivative goes to the first of equal extremes, which pruning may drop.
    fn can_prune(&self, fold: Fold, items: &Node) -> bool {
        let has_many_rows = self.rows().known_length().is_none_or(|rows| rows >= MIN_SAMPLED_ROWS);
        let is_sorted = self.within.is_none() && self.stride.is_none();
        matches!(fold, Fold::Min | Fold::Max)
            && items.storage() != Storage::Bool
            && !items.is_traced()
            && is_sorted
            && has_many_rows
    }

    fn rows(&self) -> &Domain {
        self.keys.domain().lineage().last().expect("a lineage has a top")
    }

    /// Gathering columns takes a sort. So a sample of the rows is folded first, and then with the few items that beat it.
    fn extremes(&self, cx: &Context, fold: Fold, items: &Node) -> Result<Node> {
        let among = |mask: &Node| {
            let kept = Domain::filter(mask);
            let columns = Columns { keys: self.keys.spread(&kept), places: self.places.spread(&kept), ..self.clone() };
            Groups::Columns(columns).fold_as_lists(cx, fold, &items.spread(&kept))
        };
        let row = self.rows().position().cast(Storage::I32);
        let is_sampled = row.and(&row.like(SAMPLING - 1)).equal(&row.like(0)).spread(items.domain());
        let bound = among(&is_sampled)?.take(&self.keys);
        among(&is_sampled.or(&if fold == Fold::Min { items.lt(&bound) } else { items.gt(&bound) }))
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
