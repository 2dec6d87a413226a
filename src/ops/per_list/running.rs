//! Running totals and differences.

use crate::array::Array;
use crate::error::fail;
use crate::layout::{Layout, NOT_A_TIME};
use crate::ops::Axis;
use crate::ops::reduce::{Numbers, stored, widened};
use crate::plan::{Fold, Node};
use crate::types::Family;

impl Array {
    /// The running sum of each innermost list, like `np.cumsum`, with the dtype of [`Array::sum`]. A missing value
    /// stays missing and adds nothing. Durations add too, and are NaT from the first NaT on.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, null, 3], [], [4]]")?;
    /// assert_eq!(x.cumsum(1).to_json()?, "[[1,null,4],[],[4]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn cumsum(&self, axis: impl Into<Axis>) -> Array {
        self.running("cumsum", axis.into(), Fold::Sum)
    }

    /// The running product of each innermost list of real numbers: see [`Array::cumsum`].
    ///
    /// ```
    /// assert_eq!(gawky::Array::from(vec![2, 3, 4]).cumprod(0).to_json()?, "[2,6,24]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn cumprod(&self, axis: impl Into<Axis>) -> Array {
        self.running("cumprod", axis.into(), Fold::Product)
    }

    /// Each item less the one before it, like `np.diff`. A list loses one item, and an empty one stays empty.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 4, 9], [], [7]]")?;
    /// assert_eq!(x.diff(1).to_json()?, "[[3,5],[],[]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn diff(&self, axis: impl Into<Axis>) -> Array {
        let axis = axis.into();
        Array::compose("diff", &[self], || {
            Ok(self.range_on(axis, Some(1), None)? - self.range_on(axis, None, Some(-1))?)
        })
    }

    #[track_caller]
    fn running(&self, operation: &'static str, axis: Axis, fold: Fold) -> Array {
        self.per_list(operation, axis, |_, lists, items, size| {
            let numbers = Numbers::of(items)?;
            let greatest = if fold == Fold::Product { Family::Float } else { Family::Timedelta };
            if numbers.dtype.family() > greatest {
                fail!(Type, "is not defined for {}", numbers.dtype);
            }
            let (dtype, storage) = widened(numbers.dtype);
            let identity = Node::constant(lists.inner(), fold.identity(storage));
            let running = |part: &Node| lists.scan(fold, &numbers.present.select(&part.cast(storage), &identity));
            let defined = |totals: Node| match dtype.family() {
                Family::Timedelta => {
                    lists.scan(Fold::Max, &numbers.is_undefined()).select(&totals.like(NOT_A_TIME), &totals)
                }
                _ => totals,
            };
            let totals = stored(dtype, numbers.parts().map(running).map(defined));
            Ok(Layout::packed_list(
                lists,
                size,
                if items.is_option() { Layout::option(&numbers.present, totals) } else { totals },
            ))
        })
    }
}
