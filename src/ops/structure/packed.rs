use crate::array::Array;
use crate::error::Result;
use crate::layout::Layout;

impl Array {
    /// The same array, to be stored with its lists in order and nothing between them, like `ak.to_packed`.
    ///
    /// No operation needs it. It lets a small slice of a large array be evaluated without keeping the large buffers.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 2, 3], [4]]")?.slice(gawky::s![.., ..1]);
    /// let (_, _, buffers) = x.to_packed().to_buffers()?;
    /// assert_eq!(buffers.get("node1-data").map(<[u8]>::len), Some(2 * 8));
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_packed(&self) -> Array {
        self.record_items("to_packed", |_, layout| packed(layout))
    }
}

fn packed(layout: &Layout) -> Result<Layout> {
    if layout.categories().is_some() { Ok(layout.clone()) } else { layout.map_contents(packed) }
}
