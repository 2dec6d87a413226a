//! Sorting, at any axis.

mod order;
mod strings;
mod walk;

pub(super) use order::{dense_ranks, distinct_count};

use super::Axis;
use crate::array::Array;

/// How to sort. An integer or an [`Axis`] converts to an ascending sort along that axis.
///
/// Every sort is stable. In both directions NaN comes first, and missing items last. An outer axis sorts the items at
/// the same place of lists that are aligned on the left. Regular lists become variable ones.
#[must_use]
#[derive(Clone, Copy, Debug)]
pub struct Sort {
    pub(super) axis: Axis,
    ascending: bool,
}

impl Sort {
    /// Ascending, along one axis.
    pub fn axis(axis: impl Into<Axis>) -> Sort {
        Sort { axis: axis.into(), ascending: true }
    }

    /// Whether the least item comes first.
    pub fn ascending(self, ascending: bool) -> Sort {
        Sort { ascending, ..self }
    }
}

crate::ops::from_axis!(Sort);

impl Array {
    /// Sorts numbers, or strings by their bytes, like `ak.sort`. Each field of a record is sorted by itself; to keep
    /// records together, slice them with the [`Array::argsort`] of one field.
    ///
    /// ```
    /// use gawky::{Array, Sort};
    ///
    /// let pt = Array::from_json("[[20, null, 50, 10], [], [30]]")?;
    /// assert_eq!(pt.sort(Sort::axis(1).ascending(false)).to_json()?, "[[50,20,10,null],[],[30]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    ///
    /// Sorting strings evaluates the length of the longest one at once.
    #[track_caller]
    pub fn sort(&self, options: impl Into<Sort>) -> Array {
        self.record("sort", |cx, array| walk::sort(cx, array, options.into(), walk::Gives::Items))
    }

    /// The places of the items in sorted order, like `ak.argsort`. A missing item has a place too.
    ///
    /// ```
    /// let pt = gawky::Array::from_json("[[20, null, 50, 10], [], [30]]")?;
    /// assert_eq!(pt.argsort(1).to_json()?, "[[3,0,2,1],[],[0]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn argsort(&self, options: impl Into<Sort>) -> Array {
        self.record("argsort", |cx, array| walk::sort(cx, array, options.into(), walk::Gives::Places))
    }
}
