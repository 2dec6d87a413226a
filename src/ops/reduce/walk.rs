//! Finds the groups of an axis, and builds the lists around their results.

use super::{Groups, Reduce};
use crate::array::Shaped;
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::ops::Axis;
use crate::plan::{Domain, Fold, Node, Segments};
use crate::types::Storage;

/// Given groups and their items, which are not lists, gives one item for each group.
pub(in crate::ops) type Combine<'a> = &'a dyn Fn(&Groups, &Layout) -> Result<Layout>;

/// Reduces an array along the axis of `options`.
pub(in crate::ops) fn reduce(cx: &Context, array: &Layout, options: &Reduce, combine: Combine) -> Result<Shaped> {
    let Some(depth) = array.list_depth() else { fail!(Type, "cannot reduce a union of lists of different depths") };
    let axis = match options.axis {
        Axis::At(axis) => axis_from_top(axis, depth)?,
        Axis::All => {
            let items = innermost(array);
            let total = combine(&Groups::Whole(items.domain().clone()), &items)?;
            let kept = |total| (1..depth).fold(total, |total, _| in_list_of_one(total)).into();
            return Ok(if options.keepdims { kept(total) } else { Shaped::scalar(total) });
        }
    };
    if axis > 0 {
        let per_list = |lists: &List| {
            let (lists, items) = lists.packed();
            let results = combine_all(cx, &Groups::Lists(lists), &items, combine)?;
            Ok(if options.keepdims { in_list_of_one(results) } else { results })
        };
        return Ok(at_depth(array, axis, &per_list)?.into());
    }
    let result = combine_all(cx, &Groups::Whole(array.domain().clone()), array, combine)?;
    Ok(match result.kind() {
        _ if options.keepdims => result.into(),
        Kind::List(list) => list.raw_content().clone().into(),
        _ => Shaped::scalar(result),
    })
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
pub(in crate::ops) fn real_lists(layout: &Layout) -> Option<List> {
    match layout.kind() {
        Kind::List(list) if !layout.is_text() => Some(list.clone()),
        Kind::Option(option) if matches!(option.raw_content().kind(), Kind::List(_)) => real_lists(&option.project()),
        _ => None,
    }
}

/// For groups of lists, the groups one level down, their items, and the count of results for each group.
pub(in crate::ops) fn descend(
    cx: &Context,
    groups: &Groups,
    layout: &Layout,
    lists: &List,
) -> Result<(Groups, Layout, Node)> {
    let counts = match lists.size() {
        Some(size) => Node::scalar(&groups.results(), size as i32),
        None => {
            let counts = Layout::leaf(lists.counts()).unprojected(groups.items());
            let Kind::Leaf(counts) = counts.kind() else { unreachable!("taking keeps the kind") };
            groups.fold(cx, Fold::Max, counts.values(), &layout.present())?.max_int(0)
        }
    };
    let results = match groups {
        Groups::Whole(_) => Domain::sized(&counts.cast(Storage::I64)),
        _ => Domain::expand(&counts),
    };
    let (lists, items) = lists.packed();
    Ok((groups.columns(&lists, &counts, &results), items, counts))
}

/// One item for each group. A group of lists gives a list as long as its longest.
fn combine_all(cx: &Context, groups: &Groups, items: &Layout, combine: Combine) -> Result<Layout> {
    let Some(lists) = real_lists(items) else { return combine(groups, items) };
    let (columns, items, counts) = descend(cx, groups, items, &lists)?;
    let results = combine_all(cx, &columns, &items, combine)?;
    Ok(match groups {
        Groups::Whole(_) => {
            Layout::spanned_list(&Node::constant(counts.domain(), 0i64), &counts, lists.size(), results)
        }
        _ => Layout::packed_list(&Segments::with_counts(&counts), lists.size(), results),
    })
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

/// The items of the innermost lists. Missing lists are dropped, and missing items stay.
fn innermost(array: &Layout) -> Layout {
    real_lists(array).map_or_else(|| array.clone(), |lists| innermost(&lists.packed().1))
}

fn in_list_of_one(items: Layout) -> Layout {
    Layout::packed_list(&Segments::new(items.domain(), items.domain()), Some(1), items)
}
