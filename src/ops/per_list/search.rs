//! Binary search.

use super::table::precedes;
use crate::array::{Array, Operand, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Kind, Layout, List, MAX_LIST_LENGTH};
use crate::plan::{Node, Route};
use crate::types::Storage;

/// Which place [`Array::searchsorted`] gives among equal values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Side {
    /// Before them.
    Left,
    /// After them.
    Right,
}

impl Array {
    /// Where each value would go in the sorted innermost list at its place, like `np.searchsorted`. A flat array
    /// serves for values of any structure. The order is that of [`Array::sort`], with NaN first.
    ///
    /// ```
    /// use gawky::{Array, Side};
    ///
    /// let sorted = Array::from_json("[[1, 3, 3], []]")?;
    /// assert_eq!(sorted.searchsorted(Array::from_json("[[3, 0], [5]]")?, Side::Right).to_json()?, "[[3,0],[0]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn searchsorted(&self, values: impl Into<Operand>, side: Side) -> Array {
        Array::record_all("searchsorted", &[self, &values.into().array], |cx, operands| {
            let sorted = operands[0].array()?;
            if sorted.depths().1 == 1 {
                let (whole, values) =
                    (List::whole(cx, sorted)?.with_size(sorted.domain().known_length()), &operands[1]);
                let everywhere = Layout::from(whole).take(&Route::everywhere(values.layout.domain()));
                let Kind::List(lists) = everywhere.kind() else { unreachable!("taking keeps the kind") };
                return Ok(Shaped { layout: search(lists, &values.layout, side)?, ..*values });
            }
            Broadcaster { right: false, ..Broadcaster::new(cx) }.one(operands, |level| match level.inputs[0].kind() {
                Kind::List(lists) if level.inputs[0].depths().1 == 2 => search(lists, &level.inputs[1], side).map(Some),
                _ => Ok(None),
            })
        })
    }
}

/// The values are on the lists' domain, or below it.
fn search(lists: &List, values: &Layout, side: Side) -> Result<Layout> {
    let Some(leaf) = values.numbers() else {
        if values.is_text() {
            fail!(Type, "needs numbers, not strings");
        }
        return values.map_contents(|content| search(lists, content, side));
    };
    if lists.raw_content().numbers().is_none() {
        fail!(Type, "cannot search {} for {}", lists.raw_content().item_type(), leaf.dtype());
    }
    let counts = lists.counts().spread(values.domain());
    let places = count_while(&counts, lists.size().unwrap_or(MAX_LIST_LENGTH as usize), |place| {
        precedes(&lists.items(place).numbers().expect("taking keeps the kind"), &leaf, side)
    })?;
    Ok(Layout::leaf(places.cast(Storage::I64)))
}

/// How many of the first `counts` int32 places hold, where those that hold come first and no count is over `most`.
pub(super) fn count_while(counts: &Node, most: usize, holds: impl Fn(&Node) -> Result<Node>) -> Result<Node> {
    (0..usize::BITS - most.leading_zeros()).rev().try_fold(counts.like(0), |found, bit| {
        let more = found.add(&found.like(1 << bit));
        Ok(more.le(counts).and(&holds(&more.sub(&more.like(1)))?).select(&more, &found))
    })
}
