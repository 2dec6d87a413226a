//! Finds the groups of an axis, and builds the lists around their results.

use std::cmp::Ordering;

use super::{Groups, Reduce};
use crate::array::Shaped;
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::ops::Axis;
use crate::plan::{Domain, Fold, Node, Route, Segments};
use crate::types::Storage;

/// Given groups and their items, which are not lists, gives one item for each group.
pub(in crate::ops) type Combine<'a> = &'a dyn Fn(&Groups, &Layout) -> Result<Layout>;

/// Reduces an array along the axis of `options`.
pub(in crate::ops) fn reduce(cx: &Context, array: &Layout, options: &Reduce, combine: Combine) -> Result<Shaped> {
    let axis = match (options.axis, array.list_depth()) {
        (Axis::At(_), None) => fail!(Type, "cannot reduce a union of lists of different depths"),
        (Axis::At(axis), Some(depth)) => Some(axis_from_top(axis, depth)?).filter(|_| depth > 1),
        (Axis::All, _) => None,
    };
    let Some(axis) = axis else {
        let (items, depth) = innermost(cx, array, 1)?;
        let total = combine(&Groups::Whole(items.domain().clone()), &items)?;
        let kept = |total: Layout| (1..depth).fold(total, |total, _| total.each_in_a_list()).into();
        return Ok(if options.keepdims { kept(total) } else { Shaped::scalar(total) });
    };
    if axis > 0 {
        let per_list = |lists: &List| {
            let (lists, items) = lists.packed();
            let results = combine_all(cx, &Groups::Lists(lists), &items, combine)?;
            Ok(if options.keepdims { results.each_in_a_list() } else { results })
        };
        return Ok(at_depth(array, axis, &per_list)?.into());
    }
    let result = combine_all(cx, &Groups::Whole(array.domain().clone()), array, combine)?;
    Ok(if options.keepdims { result } else { result.raw_contents()[0].clone() }.into())
}

/// An axis of an array that is `depth` deep, counted from the top.
pub(in crate::ops) fn axis_from_top(axis: i64, depth: usize) -> Result<usize> {
    let from_top = if axis < 0 { axis + depth as i64 } else { axis };
    if !(0..depth as i64).contains(&from_top) {
        fail!(Axis, "axis {axis} is out of range for items that are {depth} deep");
    }
    Ok(from_top as usize)
}

/// The lists of a layout that are not missing, or `None` if its items are not lists.
fn real_lists(layout: &Layout) -> Option<List> {
    match layout.kind() {
        Kind::List(list) if !layout.is_text() => Some(list.clone()),
        Kind::Option(option) if matches!(option.raw_content().kind(), Kind::List(_)) => real_lists(&option.project()),
        _ => None,
    }
}

/// One item for each group. A group of lists gives a list as long as its longest.
fn combine_all(cx: &Context, groups: &Groups, items: &Layout, combine: Combine) -> Result<Layout> {
    let Some(list) = real_lists(items) else { return combine(groups, items) };
    let size = list.size().filter(|_| !items.is_option());
    if let (Groups::Lists(rows), Some(size)) = (groups, size) {
        let (results, columns, items) = transposed(rows, size, &list);
        return Ok(Layout::packed_list(
            &results,
            Some(size),
            combine_all(cx, &Groups::Lists(columns), &items, combine)?,
        ));
    }
    let counts = match list.size() {
        Some(size) => Node::scalar(&groups.results(), size as i32),
        None => {
            let counts =
                Route::pick(list.domain(), items.domain(), &Node::constant(items.domain(), 0)).apply(&list.counts());
            groups.fold(cx, Fold::Max, &counts, &items.present())?.max_int(0)
        }
    };
    let (lists, items) = list.packed();
    let combined = |results: &Domain| combine_all(cx, &groups.columns(&lists, &counts, size, results), &items, combine);
    if let Groups::Whole(_) = groups {
        // As rows of their own, and not as one long list, the results can be cut into pieces.
        let results = combined(&Domain::sized(&counts.cast(Storage::I64)))?;
        return Ok(Layout::spanned_list(&Node::constant(counts.domain(), 0i64), &counts, list.size(), results));
    }
    let results = Segments::with_counts(&counts);
    Ok(Layout::packed_list(&results, list.size(), combined(results.inner())?))
}

/// For lists of regular rows: `size` results for each list, the column of each result, and the columns' items. This
/// needs no sort or scatter, so it fuses.
fn transposed(lists: &Segments, size: usize, rows: &List) -> (Segments, Segments, Layout) {
    let results = Segments::new(lists.outer(), &lists.outer().regular(size));
    let columns = Segments::with_counts(&lists.counts().spread(results.inner()));
    let (row, column) = (columns.local(), results.local().spread(columns.inner()));
    let items = rows.packed().1;
    let place = row.mul(&Node::scalar(row.domain(), size as i32)).add(&column);
    (results, columns, items.take(&Route::pick(items.domain(), lists.outer(), &place)))
}

/// Replaces the lists whose items are `depth` levels down. The lists above lose their parameters, as in Awkward.
fn at_depth(layout: &Layout, depth: usize, change: &dyn Fn(&List) -> Result<Layout>) -> Result<Layout> {
    match layout.kind() {
        Kind::List(list) if depth == 1 => change(list),
        Kind::List(list) => {
            let (lists, items) = list.packed();
            Ok(Layout::packed_list(&lists, list.size(), at_depth(&items, depth - 1, change)?))
        }
        Kind::Option(_) => layout.map_contents(|content| at_depth(content, depth, change)),
        _ => fail!(Type, "cannot reduce the union {}", layout.item_type()),
    }
}

/// The items of the innermost lists, and their depth. Missing lists are dropped, and missing items stay.
///
/// A union stands for the one member that is in use, which takes a look at the data.
fn innermost(cx: &Context, layout: &Layout, depth: usize) -> Result<(Layout, usize)> {
    if let Some(lists) = real_lists(layout) {
        return innermost(cx, &lists.packed().1, depth + 1);
    }
    let Kind::Union(union) = layout.kind() else { return Ok((layout.clone(), depth)) };
    let tags = cx.read(&[Fold::Min, Fold::Max].map(|end| union.tags().total(end)))?;
    let [least, greatest] = [0, 1].map(|end| tags[end].get(0).as_int());
    match least.cmp(&greatest) {
        Ordering::Less => fail!(Type, "cannot reduce the union {}", layout.item_type()),
        Ordering::Equal => innermost(cx, &union.project(least as usize), depth),
        Ordering::Greater => Ok((Layout::unknown(layout.domain()), depth)),
    }
}
