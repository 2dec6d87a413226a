use crate::array::Array;
use crate::error::Result;
use crate::layout::{Kind, Layout};
use crate::plan::Node;
use crate::types::Storage;

impl Array {
    /// The same structure, with each number or string replaced by a tuple of its coordinates. Slice it as the array
    /// is sliced, or [`zip`](crate::zip) it in before a sort, to learn where each element of a result came from. It
    /// costs nothing until it is read.
    ///
    /// ```
    /// use gawky::{Array, s};
    ///
    /// let a = Array::from_json("[[1, 2, 3], [], [4, 5]]")?;
    /// assert_eq!(a.identities().slice(s![[2, 0], ..;-1]).to_string(), "[[(2, 1), (2, 0)], [(0, 2), (0, 1), (0, 0)]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn identities(&self) -> Array {
        self.record("identities", |_, layout| located(layout, &[layout.domain().position()]))
    }
}

/// `path` has a coordinate for each axis down to that of the layout's items.
fn located(layout: &Layout, path: &[Node]) -> Result<Layout> {
    let items = layout.without_option();
    match layout.kind() {
        _ if items.is_text() || items.numbers().is_some() => {
            let coordinates = path.iter().map(|place| Layout::leaf(place.spread(layout.domain()).cast(Storage::I64)));
            Ok(Layout::record(layout.domain(), None, coordinates.collect()))
        }
        Kind::List(list) => {
            layout.map_contents(|content| located(content, &[path, &[list.packed().0.local()]].concat()))
        }
        _ => layout.map_contents(|content| located(content, path)),
    }
}
