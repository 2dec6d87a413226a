//! Between variable lists and regular ones.

use crate::array::Array;
use crate::error::{Result, error};
use crate::layout::{Context, Kind, Layout, List};
use crate::ops::Axis;
use crate::plan::Fold;

impl Array {
    /// Makes the lists at `axis`, or at every axis, regular, like `ak.to_regular`. Their size becomes part of the
    /// type, so it is computed at once.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 2], [3, 4], [5, 6]]")?;
    /// assert_eq!(x.to_regular(1).array_type()?.to_string(), "3 * 2 * int64");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// It fails with [`ErrorKind::Value`](crate::ErrorKind::Value) if the lists differ in length.
    #[track_caller]
    pub fn to_regular(&self, axis: impl Into<Axis>) -> Array {
        self.record("to_regular", |cx, layout| layout.resized(axis.into(), &|list| list.common_size(cx).map(Some)))
    }

    /// Makes the lists at `axis`, or at every axis, variable, like `ak.from_regular`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![1, 2, 3, 4]).unflatten(2, 0);
    /// assert_eq!(x.from_regular(1).array_type()?.to_string(), "2 * var * int32");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn from_regular(&self, axis: impl Into<Axis>) -> Array {
        self.record("from_regular", |_, layout| layout.resized(axis.into(), &|_| Ok(None)))
    }
}

impl Layout {
    /// Gives the lists at an axis the size that `size` finds for them, or with `None` makes them variable.
    pub(crate) fn resized(&self, axis: Axis, size: &dyn Fn(&List) -> Result<Option<usize>>) -> Result<Layout> {
        let resize = |lists: &Layout, list: &List| {
            Ok(Layout::from(list.with_size(size(list)?)).with_parameters(lists.parameters()))
        };
        match axis {
            Axis::At(axis) if self.resolve_axis(axis, 0) == Some(0) => Ok(self.clone()),
            Axis::At(axis) => self.at_axis(axis, &resize),
            Axis::All => {
                let inside = self.map_contents(|content| content.resized(axis, size))?;
                if let Kind::List(list) = inside.kind() { resize(&inside, list) } else { Ok(inside) }
            }
        }
    }
}

impl List {
    /// The length that all the lists have. Unless it is in their type, it is computed at once.
    pub(crate) fn common_size(&self, cx: &Context) -> Result<usize> {
        if let Some(size) = self.size() {
            return Ok(size);
        }
        let counts = self.counts();
        let extremes = cx.read(&[counts.total(Fold::Min), counts.total(Fold::Max)])?;
        let [least, most] = [0, 1].map(|extreme| extremes[extreme].get(0).as_int());
        if least < most {
            let error = error!(Value, "the lists have from {least} to {most} elements, so they are not regular");
            return Err(error.note("help", "`pad_none` with `clip` gives them one length"));
        }
        Ok(most.max(0) as usize)
    }
}
