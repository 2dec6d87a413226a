use std::cell::RefCell;

use super::regular_size;
use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, error, fail};
use crate::layout::{Context, Layout, List, MAX_LIST_LENGTH};
use crate::ops::Axis;
use crate::ops::slice::Picks;
use crate::plan::{Domain, Fold, Node, Segments};
use crate::types::Storage;

impl Array {
    /// Groups the items at `axis` into new lists, like `ak.unflatten`.
    ///
    /// `counts` is one size, which makes regular lists, or a flat array of lengths, where a missing one makes a missing
    /// list. On an inner axis the lengths run on from each list to the next, and no new list may span two.
    ///
    /// ```
    /// use gawky::Array;
    ///
    /// let x = Array::from(vec![1, 2, 3, 4]);
    /// assert_eq!(x.unflatten(Array::from(vec![3, 0, 1]), 0).to_json()?, "[[1,2,3],[],[4]]");
    /// assert_eq!(x.unflatten(2, 0).to_json()?, "[[1,2],[3,4]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Value`](crate::ErrorKind::Value) if the lengths do not fit the items. One
    /// size on axis 0 leaves out the items that do not fill a last list.
    #[track_caller]
    pub fn unflatten(&self, counts: impl Into<Operand>, axis: impl Into<Axis>) -> Array {
        Array::record_all("unflatten", &[self, &counts.into().array], |cx, operands| {
            let (layout, axis, Shaped { layout: counts, scalar }) =
                (operands[0].array()?, axis.into().one()?, &operands[1]);
            let picks = Picks::of(counts).ok().filter(|picks| picks.kept().is_none());
            let Some(picks) = picks else { fail!(Type, "the counts must be integers, not {}", counts.item_type()) };
            if *scalar {
                by_size(cx, layout, axis, regular_size(cx.read_integer(&picks.values)?)?)
            } else {
                by_counts(cx, layout, axis, &picks)
            }
        })
    }
}

impl Layout {
    /// A whole array in regular lists, as many as it fills.
    pub(crate) fn in_lists_of(&self, size: usize) -> Layout {
        let length = self.domain().length();
        let rows = Domain::sized(&length.floor_div(&Node::scalar(length.domain(), size as i64)));
        let lists = Segments::new(&rows, &rows.regular(size));
        Layout::packed_list(&lists, Some(size), self.take_at(&lists.inner().position()))
    }
}

fn by_size(cx: &Context, layout: &Layout, axis: i64, size: usize) -> Result<Layout> {
    let require_one = |items: &Layout| {
        let length = items.domain().length();
        cx.require(&length.ge(&Node::scalar(length.domain(), size as i64)), &[&length], move |culprit| {
            error!(Value, "{} elements do not fill a list of {size}", culprit.details[0])
        })
    };
    if layout.resolve_axis(axis, 0) == Some(0) {
        return require_one(layout).map(|()| layout.in_lists_of(size));
    }
    layout.at_axis(axis, &|_, list| {
        require_one(&list.packed().1)?;
        let (counts, step) = (list.counts(), Node::scalar(list.domain(), size as i32));
        let groups = counts.floor_div(&step);
        cx.require(&groups.mul(&step).equal(&counts), &[&counts], move |culprit| {
            error!(
                Value,
                "the list at {} has {} elements, which do not make lists of {size}", culprit.path, culprit.details[0]
            )
        })?;
        let groups = Domain::expand(&groups);
        let items = list.items(&Segments::new(list.domain(), &groups.regular(size)).local());
        Ok(List::over(list.domain(), List::over(&groups, items).with_size(Some(size)).into()).into())
    })
}

/// The lists that some items were flattened from, if these are their counts.
fn original_lists(items: &Layout, picks: &Picks) -> Option<List> {
    let (counts, outer) = (picks.values.as_int32()?, picks.values.domain());
    let is_same = || Segments::new(outer, items.domain()).counts() == counts;
    (picks.present.is_none() && outer.contains(items.domain()) && is_same()).then(|| List::over(outer, items.clone()))
}

fn by_counts(cx: &Context, layout: &Layout, axis: i64, picks: &Picks) -> Result<Layout> {
    if let Some(lists) = original_lists(layout, picks).filter(|_| layout.resolve_axis(axis, 0) == Some(0)) {
        return Ok(lists.into());
    }
    let given = picks
        .present
        .as_ref()
        .map_or(picks.values.clone(), |present| present.select(&picks.values, &picks.values.like(0)));
    let valid = given.ge(&given.like(0)).and(&given.le(&given.like(MAX_LIST_LENGTH)));
    cx.require(&valid, &[&given], |culprit| error!(Value, "the count at {} is {}", culprit.path, culprit.details[0]))?;
    let counts = valid.select(&given, &given.like(0)).cast(Storage::I32);
    let groups = Groups { starts: counts.sum_before(), counts, present: picks.present.clone() };

    // The fields of records use up the counts one after another.
    let used = RefCell::new(Node::constant(&Domain::unit(), 0i64));
    let next = |items: &Layout| used.replace_with(|used| used.add(&items.domain().length()));
    let grouped = match layout.resolve_axis(axis, 0) {
        Some(0) => groups.of(layout, &next(layout)),
        _ => layout.at_axis(axis, &|_, list| {
            let (lists, items) = list.packed();
            groups.within(cx, &lists, &items, &next(&items))
        })?,
    };
    let (total, used) = (groups.counts.cast(Storage::I64).total(Fold::Sum), used.into_inner());
    cx.require(&total.equal(&used), &[&total, &used], |culprit| {
        error!(Value, "the counts add up to {}, and there are {} elements", culprit.details[0], culprit.details[1])
    })?;
    Ok(grouped)
}

/// The new lists, as runs of all the items that are being grouped.
struct Groups {
    starts: Node,
    counts: Node,
    present: Option<Node>,
}

impl Groups {
    /// Every group, as a list of `items`, which come after `skipped` others. None reaches past the items, even if the
    /// counts are wrong.
    fn of(&self, items: &Layout, skipped: &Node) -> Layout {
        let domain = self.counts.domain();
        let starts = self.starts.sub(&skipped.everywhere(domain));
        let room = items.domain().length().everywhere(domain).sub(&starts);
        let fits = starts.ge(&starts.like(0)).and(&self.counts.cast(Storage::I64).le(&room));
        let lists =
            Layout::spanned_list(&starts, &fits.select(&self.counts, &self.counts.like(0)), None, items.clone());
        self.present.as_ref().map_or(lists.clone(), |present| Layout::option(present, lists))
    }

    /// The groups inside each list. An empty group goes with the item before it, or else into the first list.
    fn within(&self, cx: &Context, lists: &Segments, items: &Layout, skipped: &Node) -> Result<Layout> {
        let (domain, owners) = (self.counts.domain(), lists.outer().position().spread(lists.inner()));
        let groups = self.of(items, skipped);
        let [skipped, length] = [skipped.clone(), lists.inner().length()].map(|number| number.everywhere(domain));
        let (start, zero) = (self.starts.sub(&skipped), skipped.like(0));
        let stop = start.add(&self.counts.cast(Storage::I64));
        let is_leading = stop.equal(&zero).and(&skipped.equal(&zero));
        let is_inside = stop.gt(&zero).and(&stop.le(&length));
        let owner = is_inside.select(&owners.take(&stop.sub(&stop.like(1))), &is_leading.select(&zero, &zero.like(-1)));

        let is_whole = start.equal(&stop).or(&start.ge(&zero).and(&owners.take(&start).equal(&owner)));
        cx.require(&is_inside.not().or(&is_whole), &[&self.counts], |culprit| {
            error!(Value, "the count {} at {} runs past the end of a list", culprit.details[0], culprit.path)
        })?;
        let counts = owner.scatter(None, lists.outer()).cast(Storage::I32);
        let before = stop.le(&zero).and(&is_leading.not()).cast(Storage::I64).total(Fold::Sum);
        let starts = counts.sum_before().add(&before.everywhere(lists.outer()));
        Ok(Layout::spanned_list(&starts, &counts, None, groups))
    }
}
