use super::refuse_text;
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, Union};
use crate::ops::Axis;
use crate::plan::{Node, Segments};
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
        self.record("flatten", |_, layout| match axis.into() {
            Axis::All => flat(layout, true),
            Axis::At(axis) => match layout.resolve_axis(axis, 0) {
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
        self.record("ravel", |_, layout| flat(layout, false))
    }
}

/// Flattens an axis that is at least two below `here`, the axis of these items. The lists above it become variable.
fn flatten_below(layout: &Layout, axis: i64, here: usize) -> Result<Layout> {
    match (layout.kind(), layout.resolve_axis(axis, here).map(|axis| axis - here as i64)) {
        (_, Some(..2)) if layout.depths().1 > 1 => {
            fail!(Axis, "axis {axis} cannot be flattened: its lists are not directly inside other lists")
        }
        (Kind::List(list), below) if !layout.is_text() => {
            let items = list.packed().1;
            let items = if below == Some(2) { joined(&items, axis) } else { flatten_below(&items, axis, here + 1) }?;
            Ok(Layout::packed_list(&Segments::new(list.domain(), items.domain()), None, items.clone()))
        }
        (Kind::Option(_) | Kind::Record(_) | Kind::Union(_), _) => {
            layout.map_contents(|content| flatten_below(content, axis, here))
        }
        _ => fail!(Axis, "axis {axis} is out of range for items that are {} deep", here + 1),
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
        Kind::Leaf(_) | Kind::Unknown => {
            fail!(Axis, "axis {axis} is out of range: {} is not a list", lists.item_type())
        }
    }
}

/// Puts items that descend from each member's projection in the order of the union.
fn interleaved(union: &Union, members: Vec<Layout>) -> Result<Layout> {
    let domain = union.tags().domain();
    let counts = members.iter().map(|items| Segments::new(domain, items.domain()).counts());
    let lists = Segments::with_counts(&counts.fold(Node::constant(domain, 0), |sum, counts| sum.add(&counts)));
    let aligned = |items: &Layout| items.take(&crate::plan::Route::pick(items.domain(), domain, &lists.local()));
    Layout::union(&union.tags().spread(lists.inner()), members.iter().map(aligned).collect(), &Parameters::default())
}

fn flat(layout: &Layout, drop_missing: bool) -> Result<Layout> {
    let mut parts = Vec::new();
    collect_leaves(layout, drop_missing, &mut parts);
    match &parts[..] {
        [only] => Ok(only.clone()),
        _ => fail!(Type, "cannot join {} fields", parts.len()),
    }
}

fn collect_leaves(layout: &Layout, drop_missing: bool, parts: &mut Vec<Layout>) {
    let contents = match layout.kind() {
        Kind::List(list) if !layout.is_text() => vec![list.packed().1],
        Kind::Option(option) if drop_missing || layout.list_depth() != Some(1) => vec![option.project()],
        Kind::Record(record) => record.fields().collect(),
        Kind::Union(union) => union.projections().collect(),
        _ => return parts.push(layout.clone()),
    };
    contents.iter().for_each(|content| collect_leaves(content, drop_missing, parts));
}
