use super::Picks;
use super::places::{Target, places};
use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Context, Layout};
use crate::types::Storage;

impl Array {
    /// Looks up each of some indexes in this array, like `np.take`. The result has their lists and missing values.
    ///
    /// Here the whole array is the table. In [`Array::slice`], a ragged index selects within each list instead.
    ///
    /// ```
    /// let corrections = gawky::Array::from(vec![1.0, 1.5, 2.0]);
    /// let bins = gawky::Array::from_json("[[2, 0], [], [null, -2]]")?;
    /// assert_eq!(corrections.take(&bins).to_json()?, "[[2.0,1.0],[],[null,1.5]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Evaluation fails with [`ErrorKind::Index`](crate::ErrorKind::Index) if an index is out of range.
    #[track_caller]
    pub fn take(&self, indexes: impl Into<Array>) -> Array {
        Array::record_all("take", &[self, &indexes.into()], |cx, operands| {
            looked_up(cx, operands[0].array()?, operands[1].array()?)
        })
    }
}

fn looked_up(cx: &Context, table: &Layout, indexes: &Layout) -> Result<Layout> {
    if indexes.numbers().is_none() && !indexes.is_text() {
        return indexes.map_contents(|content| looked_up(cx, table, content));
    }
    let index = Picks::of(indexes)?.values;
    if index.storage() == Storage::Bool {
        fail!(Type, "the indexes must be integers, not booleans");
    }
    let length = table.domain().length().everywhere(indexes.domain());
    Ok(table.take_at(&places(cx, &index, None, &length, Target::Array)?))
}
