use crate::array::Array;
use crate::error::Result;
use crate::layout::{Kind, Layout, too_shallow};
use crate::ops::Axis;
use crate::plan::Node;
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
        numbered(self, &self.domain().position(), 0, axis)
    }
}

/// `places` are those of the items on axis `here`. Fields of different depths reach a negative axis at different levels.
fn numbered(items: &Layout, places: &Node, here: usize, axis: i64) -> Result<Layout> {
    match (items.kind(), items.resolve_axis(axis, here)) {
        (_, Some(axis)) if axis == here as i64 => Ok(Layout::leaf(places.spread(items.domain()).cast(Storage::I64))),
        (Kind::List(list), found) if !items.is_text() || found == Some(here as i64 + 1) => {
            let (lists, content) = list.packed();
            let numbers = Layout::packed_list(&lists, list.size(), numbered(&content, &lists.local(), here + 1, axis)?);
            Ok(if found == Some(here as i64 + 1) { numbers } else { numbers.with_parameters(items.parameters()) })
        }
        (Kind::Option(_) | Kind::Record(_) | Kind::Union(_), _) => {
            items.map_contents(|content| numbered(content, places, here, axis))
        }
        _ => Err(too_shallow(axis, here)),
    }
}
