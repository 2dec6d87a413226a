use super::refuse_text;
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List, Union, too_shallow};
use crate::ops::Axis;
use crate::ops::combine::join;
use crate::plan::{Domain, Fold, Node, Route, Segments};
use crate::types::Parameters;

impl Array {
    /// Joins the lists at `axis` end to end, like `ak.flatten`. A missing list counts as empty.
    ///
    /// Axis 0 only drops missing items. [`Axis::All`] gives one flat array of all that is not missing, with the
    /// fields of records one after another.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[[1, 2], [3]], null, [[null]]]")?;
    /// assert_eq!(x.flatten(1).to_json()?, "[[1,2],[3],[null]]");
    /// assert_eq!(x.flatten(2).to_json()?, "[[1,2,3],null,[null]]");
    /// assert_eq!(x.flatten(gawky::Axis::All).to_json()?, "[1,2,3]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn flatten(&self, axis: impl Into<Axis>) -> Array {
        self.record("flatten", |cx, layout| match axis.into() {
            Axis::All => flat(cx, layout, true),
            Axis::At(axis) => match layout.resolve_axis(axis, 0) {
                // An empty array is float64 in NumPy.
                Some(0) if matches!(layout.kind(), Kind::Unknown) => {
                    Ok(Layout::leaf(Node::constant(layout.domain(), 0.0)))
                }
                Some(0) => layout.without_missing(),
                Some(1) => joined(layout, axis),
                _ => flatten_below(layout, axis, 0),
            },
        })
    }

    /// One flat array of all the numbers and strings, missing ones included, like `ak.ravel`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[[1, 2], [3]], null, [[null]]]")?;
    /// assert_eq!(x.ravel().to_json()?, "[1,2,3,null]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn ravel(&self) -> Array {
        self.record("ravel", |cx, layout| flat(cx, layout, false))
    }
}

/// Flattens an axis that is at least two below `here`, the axis of these items. The lists above it become variable.
fn flatten_below(layout: &Layout, axis: i64, here: usize) -> Result<Layout> {
    let deeper = |content: &Layout| flatten_below(content, axis, here);
    match (layout.kind(), layout.resolve_axis(axis, here).map(|axis| axis - here as i64)) {
        (Kind::Unknown, _) => Ok(layout.clone()),
        (Kind::List(_), Some(1)) => {
            fail!(
                Type,
                "the lists at axis {axis} are in records or a union, so only each field or member can be flattened"
            )
        }
        (Kind::List(list), below) if !layout.is_text() => {
            let items = list.packed().1;
            let items = if below == Some(2) { joined(&items, axis) } else { flatten_below(&items, axis, here + 1) }?;
            Ok(List::over(list.domain(), items).into())
        }
        (Kind::Record(_), _) => Ok(layout.map_contents(deeper)?.with_parameters(&Parameters::default())),
        (Kind::Option(_) | Kind::Union(_), _) => layout.map_contents(deeper),
        _ => Err(too_shallow(axis, here)),
    }
}

/// The items of all lists in order, on a descendant of the lists' domain.
fn joined(lists: &Layout, axis: i64) -> Result<Layout> {
    refuse_text(lists, axis)?;
    match lists.kind() {
        Kind::List(list) => Ok(list.packed().1),
        Kind::Option(option) => joined(&option.project(), axis),
        Kind::Union(union) => {
            interleaved(union, union.projections().map(|member| joined(&member, axis)).collect::<Result<_>>()?)
        }
        Kind::Record(_) => fail!(Type, "records cannot be flattened at axis {axis}, but each field can"),
        Kind::Unknown => Ok(lists.clone()),
        Kind::Leaf(_) => {
            fail!(Axis, "axis {axis} is out of range: {} is not a list", lists.item_type())
        }
    }
}

/// Puts items that descend from each member's projection in the order of the union.
fn interleaved(union: &Union, members: Vec<Layout>) -> Result<Layout> {
    let domain = union.tags().domain();
    let counts = members.iter().map(|items| Segments::new(domain, items.domain()).counts());
    let lists = Segments::with_counts(&counts.fold(Node::constant(domain, 0), |sum, counts| sum.add(&counts)));
    let aligned = |items: &Layout| items.take(&Route::pick(items.domain(), domain, &lists.local()));
    Layout::union(&union.tags().spread(lists.inner()), members.iter().map(aligned).collect(), &Parameters::default())
}

fn flat(cx: &Context, layout: &Layout, drop_missing: bool) -> Result<Layout> {
    match &leaves(cx, layout, drop_missing)?[..] {
        [] => Ok(Layout::unknown(&Domain::rows(0))),
        [only] => Ok(only.clone()),
        parts => Layout::concatenate(parts, true),
    }
}

/// The flat parts of a layout in order, each on a descendant of its domain.
fn leaves(cx: &Context, layout: &Layout, drop_missing: bool) -> Result<Vec<Layout>> {
    let all = |contents: Vec<Layout>| {
        contents
            .iter()
            .map(|content| leaves(cx, content, drop_missing))
            .collect::<Result<Vec<_>>>()
            .map(|parts| parts.concat())
    };
    match layout.kind() {
        Kind::List(list) if !layout.is_text() => all(vec![list.packed().1]),
        Kind::Option(option) if drop_missing || layout.depths().1 > 1 => all(vec![option.project()]),
        Kind::Record(record) => all(record.fields().collect()),
        Kind::Union(union) => {
            // Only the members that occur count towards the type, and each item's leaves stay together.
            let used = cx.read(&(0..union.len()).map(|tag| union.is(tag).total(Fold::Max)).collect::<Vec<_>>())?;
            let parts = all(union
                .projections()
                .zip(used)
                .filter(|(_, used)| used.get(0).as_bool())
                .map(|(member, _)| member)
                .collect())?;
            if parts.len() < 2 {
                return Ok(parts);
            }
            let lists: Vec<List> = parts.into_iter().map(|part| List::over(layout.domain(), part)).collect();
            Ok(vec![joined(&join(cx, &lists, true)?, 1)?])
        }
        _ => Ok(vec![layout.clone()]),
    }
}
