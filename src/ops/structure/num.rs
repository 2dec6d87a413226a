use crate::array::{Array, Shaped};
use crate::layout::Layout;
use crate::ops::Axis;
use crate::types::Storage;

impl Array {
    /// Counts the elements of each list at `axis`, like `ak.num`. A missing list stays missing.
    ///
    /// ```
    /// let hits = gawky::Array::from_json("[[1, 2, 3], null, []]")?;
    /// assert_eq!(hits.num(1).to_json()?, "[3,null,0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Axis`](crate::ErrorKind::Axis) if the array has no such axis.
    #[track_caller]
    pub fn num(&self, axis: impl Into<Axis>) -> Array {
        self.record("num", |_, layout| {
            let axis = axis.into().one()?;
            if layout.resolve_axis(axis, 0) == Some(0) {
                return Ok(Shaped::scalar(Layout::leaf(layout.domain().length())));
            }
            Ok(layout.at_axis(axis, &|_, lists| Ok(Layout::leaf(lists.counts().cast(Storage::I64))))?.into())
        })
    }
}
