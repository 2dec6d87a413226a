use crate::array::Array;
use crate::error::Result;
use crate::layout::Layout;
use crate::ops::Axis;
use crate::types::Storage;

impl Array {
    /// The place of each item at `axis` in its list, like `ak.local_index`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[7, 8, 9], [], [6]]")?;
    /// assert_eq!(x.local_index(-1).to_json()?, "[[0,1,2],[],[0]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn local_index(&self, axis: impl Into<Axis>) -> Array {
        self.record("local_index", |_, layout| layout.local_index(axis.into().one()?))
    }
}

impl Layout {
    pub(crate) fn local_index(&self, axis: i64) -> Result<Layout> {
        if self.resolve_axis(axis, 0) == Some(0) {
            return Ok(Layout::leaf(self.domain().position()));
        }
        self.at_axis(axis, &|_, list| {
            let lists = list.packed().0;
            Ok(Layout::packed_list(&lists, list.size(), Layout::leaf(lists.local().cast(Storage::I64))))
        })
    }
}
