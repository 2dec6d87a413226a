//! Finding, dropping and adding missing items.

use super::{refuse_text, regular_size};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout, List};
use crate::ops::Axis;
use crate::plan::{Domain, Node, Segments};

/// The options of [`Array::pad_none`]. An integer converts to it: that length, on axis 1.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Padding {
    target: i64,
    axis: Axis,
    clip: bool,
}

impl Padding {
    /// Pads lists on axis 1 to at least this length.
    pub fn to(target: i64) -> Padding {
        Padding { target, axis: Axis::At(1), clip: false }
    }

    /// The axis to pad.
    pub fn axis(self, axis: impl Into<Axis>) -> Padding {
        Padding { axis: axis.into(), ..self }
    }

    /// Whether longer lists are cut to the length too, which makes the axis regular.
    pub fn clip(self, clip: bool) -> Padding {
        Padding { clip, ..self }
    }
}

crate::ops::from_integers!(Padding::to);

impl Array {
    /// Whether each item at `axis` is missing, like `ak.is_none`. Records that cannot be missing answer per field.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, null], null]")?;
    /// assert_eq!(x.is_none(0).to_json()?, "[false,true]");
    /// assert_eq!(x.is_none(1).to_json()?, "[[false,true],null]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn is_none(&self, axis: impl Into<Axis>) -> Array {
        self.record("is_none", |_, layout| {
            layout.at_items(axis.into().one()?, &|items| Layout::leaf(items.present().not()))
        })
    }

    /// Removes the missing items at `axis`, or at every axis, like `ak.drop_none`. A record keeps its missing fields.
    ///
    /// ```
    /// use gawky::{Array, Axis};
    ///
    /// let x = Array::from_json("[[1, null], null]")?;
    /// assert_eq!(x.drop_none(1).to_json()?, "[[1],null]");
    /// assert_eq!(x.drop_none(Axis::All).to_json()?, "[[1]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn drop_none(&self, axis: impl Into<Axis>) -> Array {
        self.record("drop_none", |_, layout| match axis.into() {
            Axis::All => drop_everywhere(&layout.without_missing()?),
            Axis::At(axis) => match layout.resolve_axis(axis, 0) {
                Some(..0) => Ok(layout.clone()),
                Some(0) => layout.without_missing(),
                _ => layout.at_axis(axis, &|lists, list| {
                    refuse_text(lists, axis)?;
                    if list.raw_content().is_option() { drop_within(lists, list, Ok) } else { Ok(lists.clone()) }
                }),
            },
        })
    }

    /// Lengthens lists with missing items, like `ak.pad_none`.
    ///
    /// ```
    /// use gawky::{Array, Padding};
    ///
    /// let x = Array::from_json("[[1, 2, 3], [], [4]]")?;
    /// assert_eq!(x.pad_none(2).to_json()?, "[[1,2,3],[null,null],[4,null]]");
    /// assert_eq!(x.pad_none(Padding::to(1).clip(true)).to_json()?, "[[1],[null],[4]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// The items get an option type, unless a regular axis or a flat array of numbers is longer and is not clipped.
    #[track_caller]
    pub fn pad_none(&self, options: impl Into<Padding>) -> Array {
        let Padding { target, axis, clip } = options.into();
        self.record("pad_none", |cx, layout| {
            let axis = axis.one()?;
            if clip && target < 0 {
                fail!(Value, "cannot clip to a length of {target}");
            }
            if layout.resolve_axis(axis, 0) == Some(0) {
                let (length, least) = (layout.domain().length(), Node::scalar(&Domain::unit(), target));
                if !clip && matches!(layout.kind(), Kind::Leaf(_)) && cx.read_integer(&length)? > target {
                    return Ok(layout.clone());
                }
                let rows = Domain::sized(&if clip { least } else { length.maximum(&least) });
                let present = rows.position().lt(&length.everywhere(&rows));
                return Ok(Layout::option(&present, layout.take_at(&rows.position())));
            }
            layout.at_axis(axis, &|lists, list| {
                refuse_text(lists, axis)?;
                Ok(padded(list, regular_size(target.max(0))?, clip).with_parameters(lists.parameters()))
            })
        })
    }
}

impl Layout {
    /// Replaces the items on `axis`, going into the fields of records and the members of unions.
    pub(super) fn at_items(&self, axis: i64, change: &dyn Fn(&Layout) -> Layout) -> Result<Layout> {
        self.descend(axis, &|items, here| {
            let is_whole = !matches!(items.kind(), Kind::Record(_) | Kind::Union(_));
            Ok((is_whole && items.resolve_axis(axis, here) == Some(here as i64)).then(|| change(items)))
        })
    }

    /// Only the items that are there, on a filter of its domain, and without an option type.
    pub(crate) fn without_missing(&self) -> Result<Layout> {
        match self.kind() {
            Kind::Option(option) => Ok(option.project()),
            Kind::Union(_) => self.projected(&self.present()).map_raw_contents(|member| match member.kind() {
                Kind::Option(option) => Ok(option.aligned()),
                _ => Ok(member.clone()),
            }),
            _ => Ok(self.clone()),
        }
    }
}

fn drop_within(lists: &Layout, list: &List, then: impl Fn(Layout) -> Result<Layout>) -> Result<Layout> {
    let kept = then(list.packed().1.without_missing()?)?;
    Ok(Layout::from(List::over(list.domain(), kept)).with_parameters(lists.parameters()))
}

fn drop_everywhere(layout: &Layout) -> Result<Layout> {
    match layout.kind() {
        _ if layout.depths().1 == 1 => Ok(layout.clone()),
        Kind::List(list) => drop_within(layout, list, |kept| drop_everywhere(&kept)),
        _ => layout.map_contents(drop_everywhere),
    }
}

fn padded(list: &List, target: usize, clip: bool) -> Layout {
    if !clip && list.size().is_some_and(|size| size > target) {
        return list.clone().into();
    }
    let (counts, least) = (list.counts(), Node::scalar(list.domain(), target as i32));
    let lists = Segments::with_counts(&if clip { least } else { counts.maximum(&least) });
    let items = Layout::option(&lists.local().lt(&counts.spread(lists.inner())), list.items(&lists.local()));
    Layout::packed_list(&lists, (clip || list.size().is_some()).then_some(target), items)
}
