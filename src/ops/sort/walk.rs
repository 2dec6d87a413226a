//! Walks down to each kind of number or string, and sorts it among the lists above.

use super::Sort;
use super::order::{Key, Sorter, key};
use crate::error::{Result, error, fail};
use crate::layout::{Context, Kind, Layout};
use crate::ops::reduce::{Groups, axis_from_top};
use crate::plan::{Domain, Extreme, Node};
use crate::types::{Parameters, Storage};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gives {
    Items,
    Places,
}

struct Walk<'a> {
    cx: &'a Context,
    axis: i64,
    first: Extreme,
    gives: Gives,
}

pub(super) fn sort(cx: &Context, array: &Layout, options: Sort, gives: Gives) -> Result<Layout> {
    let (axis, (least, most)) = (options.axis.one()?, array.depths());
    if axis >= 0 && least != most {
        let refusal = error!(Axis, "axis {axis} is ambiguous for items that are {least} to {most} deep");
        return Err(refusal.note("help", "a negative axis counts from the innermost lists"));
    }
    axis_from_top(axis, least)?;
    let first = if options.ascending { Extreme::Min } else { Extreme::Max };
    Walk { cx, axis, first, gives }.items(array, &[Groups::Whole(array.domain().clone())])
}

impl Walk<'_> {
    /// `axes` has the lists of each axis down to that of the layout's items.
    fn items(&self, layout: &Layout, axes: &[Groups]) -> Result<Layout> {
        match layout.kind() {
            _ if is_ordered(layout) => self.leaves(layout, axes),
            Kind::List(list) => {
                let (mut lists, mut items) = list.packed();
                // What a filter has left is sorted in lists of its own, and may as well stay there.
                if is_ordered(&items) {
                    lists = lists.direct();
                    items = list.items_on(&lists);
                }
                let sorted = self.items(&items, &[axes, &[Groups::Lists(lists.clone())]].concat())?;
                Ok(Layout::packed_list(&lists, None, sorted).with_parameters(layout.parameters()))
            }
            Kind::Option(_) => {
                let sorted = layout.map_contents(|content| self.items(content, axes))?;
                if layout.resolve_axis(self.axis, axes.len() - 1) != Some(axes.len() as i64 - 1) {
                    return Ok(sorted);
                }
                let sorter = Sorter::new(self.cx, within(&axes[axes.len() - 1]), layout.domain())?;
                Ok(sorted.take(&sorter.sorted(&[missing_last(layout)], &[])))
            }
            Kind::Record(_) if self.gives == Gives::Places => {
                Err(error!(Type, "records have no order").note("help", "pick a field first"))
            }
            Kind::Record(_) => layout.map_contents(|field| self.items(field, axes)),
            Kind::Union(union) => {
                let (masks, members): (Vec<_>, Vec<_>) =
                    (0..union.len()).map(|tag| (union.is(tag), union.aligned(tag))).unzip();
                let merged = Layout::choose(&masks, &members, true)?;
                if let Kind::Union(_) = merged.kind() { self.union(layout) } else { self.items(&merged, axes) }
            }
            Kind::Unknown | Kind::Leaf(_) => self.leaves(layout, axes),
        }
    }

    fn leaves(&self, leaves: &Layout, axes: &[Groups]) -> Result<Layout> {
        let [along, inner @ ..] = &axes[axis_from_top(self.axis, axes.len())?..] else {
            fail!(Axis, "there is no axis {}", self.axis)
        };
        let domain = leaves.domain();
        let keys = [(self.first, key(self.cx, within(along), leaves)?), missing_last(leaves)];
        let columns: Vec<Node> = inner.iter().map(|axis| axis.places().spread(domain)).collect();
        let sorted = Sorter::new(self.cx, within(along), domain)?.sorted(&keys, &columns);
        Ok(match self.gives {
            Gives::Places => Layout::leaf(sorted.apply(&along.places().spread(domain)).cast(Storage::I64)),
            Gives::Items => plain(&leaves.take(&sorted))?,
        })
    }

    /// Members that do not merge have no order among each other, so only a union with no items can be sorted.
    fn union(&self, union: &Layout) -> Result<Layout> {
        let item = union.item_type();
        let never = Node::constant(union.domain(), false);
        self.cx.require(&never, &[], move |_| error!(Type, "the members of {item} have no common order"))?;
        Ok(if self.gives == Gives::Items { union.clone() } else { Layout::leaf(never.cast(Storage::I64)) })
    }
}

/// Whether the items are numbers or strings, missing or not.
fn is_ordered(layout: &Layout) -> bool {
    match layout.kind() {
        Kind::Option(option) => is_ordered(option.raw_content()),
        Kind::Unknown | Kind::Leaf(_) => true,
        _ => layout.is_text(),
    }
}

fn within(axis: &Groups) -> Option<&Domain> {
    if let Groups::Lists(lists) = axis { Some(lists.outer()) } else { None }
}

fn missing_last(items: &Layout) -> Key {
    (Extreme::Max, items.present())
}

/// Sorted items are not categorical, and numbers lose their parameters, as in Awkward.
fn plain(items: &Layout) -> Result<Layout> {
    Ok(match items.kind() {
        Kind::Option(_) => items.map_raw_contents(plain)?,
        Kind::List(strings) => Layout::from(strings.with_size(None)).with_parameters(items.parameters()),
        _ => items.clone().with_categories(None).with_parameters(&Parameters::default()),
    })
}
