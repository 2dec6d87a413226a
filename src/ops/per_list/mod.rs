//! Operations within lists that Awkward Array lacks.

mod assign;
mod order;
mod quantile;
mod running;
mod search;
mod table;

pub use search::Side;
pub use table::Interp;

use super::{Axis, Ellipsis, Selector, Slice, Span};
use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Context, Kind, Layout, List};
use crate::plan::Segments;
use crate::types::MAX_TYPE_DEPTH;

impl Array {
    /// Records an operation that replaces each list on an axis, given its items and any regular size. On axis 0 the
    /// whole array is the one list.
    #[track_caller]
    fn per_list(
        &self,
        operation: &'static str,
        axis: Axis,
        change: impl Fn(&Context, &Segments, &Layout, Option<usize>) -> Result<Layout>,
    ) -> Array {
        self.record(operation, |cx, layout| {
            let changed = |list: &List| {
                let (lists, items) = list.packed();
                change(cx, &lists, &items, list.size())
            };
            let axis = axis.one()?;
            if layout.resolve_axis(axis, 0) != Some(0) {
                return Ok(layout.at_axis(axis, &|_, list| changed(list))?.into());
            }
            let one = changed(&List::whole(cx, layout)?)?;
            Ok(if let Kind::List(list) = one.kind() { list.packed().1.into() } else { Shaped::scalar(one) })
        })
    }

    /// A range of each list on one axis.
    fn range_on(&self, axis: Axis, start: Option<i64>, stop: Option<i64>) -> Result<Array> {
        let axis = axis.one()?;
        if axis.unsigned_abs() > MAX_TYPE_DEPTH as u64 {
            fail!(Axis, "axis {axis} is out of range");
        }
        let skipped = std::iter::repeat_n(Selector::from(..), if axis < 0 { -axis - 1 } else { axis } as usize);
        let range = std::iter::once(Selector::from(Span::new(start, stop)));
        Ok(self.slice(if axis < 0 {
            std::iter::once(Selector::from(Ellipsis)).chain(range).chain(skipped).collect::<Slice>()
        } else {
            skipped.chain(range).collect()
        }))
    }
}
