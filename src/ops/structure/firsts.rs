//! From lists to items that may be missing, and back.

use crate::array::Array;
use crate::layout::{Kind, Layout, List};
use crate::ops::Axis;
use crate::ops::slice::only_item;
use crate::plan::Node;

impl Array {
    /// The first item of each list at `axis`, like `ak.firsts`. An empty list gives a missing item.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[7, 8], [], [6]]")?;
    /// assert_eq!(x.firsts(1).to_json()?, "[7,null,6]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn firsts(&self, axis: impl Into<Axis>) -> Array {
        self.record("firsts", |cx, layout| {
            let axis = axis.into().one()?;
            let unless_empty = |counts: &Node, first| Layout::option(&counts.gt(&counts.like(0)), first);
            if layout.resolve_axis(axis, 0) == Some(0) {
                let length = layout.domain().length();
                return only_item(cx, &unless_empty(&length, layout.take_at(&length.like(0))));
            }
            let firsts = layout.at_axis(axis, &|_, list| {
                Ok(unless_empty(&list.counts(), list.items(&Node::constant(list.domain(), 0))))
            });
            Ok(firsts?.into())
        })
    }

    /// Each item at `axis` as a list of one, like `ak.singletons`. A missing item gives an empty list.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[7, null, 6]")?;
    /// assert_eq!(x.singletons(0).to_json()?, "[[7],[],[6]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn singletons(&self, axis: impl Into<Axis>) -> Array {
        self.record("singletons", |_, layout| {
            layout.at_items(axis.into().one()?, &|items| {
                let there = if let Kind::Option(option) = items.kind() { option.project() } else { items.clone() };
                List::over(items.domain(), there).into()
            })
        })
    }
}
