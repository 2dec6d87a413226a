//! The options that reducers and statistics share.

use crate::array::{Array, Operand};
use crate::error::{Result, fail};
use crate::ops::Axis;

/// How a reducer or a statistic works. An integer or an [`Axis`] converts to it.
///
/// An outer axis combines the items at the same place of lists that are aligned on the left. Missing items take no
/// part.
///
/// ```
/// use gawky::{Array, Axis, Reduce};
///
/// let x = Array::from_json("[[3, 1, 2], [], [5, 4]]")?;
/// assert_eq!(x.sum(0).to_json()?, "[8,5,2]");
/// assert_eq!(x.sum(Axis::All).item::<i64>()?, 15);
/// assert_eq!(x.argmin(Reduce::axis(1).keepdims(true)).to_json()?, "[[1],[null],[1]]");
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
#[derive(Clone, Debug)]
pub struct Reduce {
    pub(in crate::ops) axis: Axis,
    pub(in crate::ops) keepdims: bool,
    pub(in crate::ops) mask_identity: Option<bool>,
    pub(in crate::ops) initial: Option<Operand>,
    pub(in crate::ops) weight: Option<Array>,
    pub(in crate::ops) ddof: Option<f64>,
}

impl Reduce {
    /// Along one axis, or all of them.
    pub fn axis(axis: impl Into<Axis>) -> Reduce {
        Reduce { axis: axis.into(), keepdims: false, mask_identity: None, initial: None, weight: None, ddof: None }
    }

    /// Whether a reduced axis stays, as a regular one of size 1. By default it goes.
    pub fn keepdims(self, keepdims: bool) -> Reduce {
        Reduce { keepdims, ..self }
    }

    /// Whether an empty list gives a missing value, and not the reducer's identity.
    ///
    /// By default it does for `min`, `max`, `argmin`, `argmax`, `ptp` and their `nan` variants, and for
    /// `nanmean`, `nanvar` and `nanstd`.
    pub fn mask_identity(self, mask_identity: bool) -> Reduce {
        Reduce { mask_identity: Some(mask_identity), ..self }
    }

    /// For `min` and `max`: a plain number that takes part in every list, and so is the identity.
    pub fn initial(self, initial: impl Into<Operand>) -> Reduce {
        Reduce { initial: Some(initial.into()), ..self }
    }

    /// For statistics: the weight of each item. It is broadcast with the items.
    pub fn weight(self, weight: impl Into<Operand>) -> Reduce {
        Reduce { weight: Some(weight.into().into()), ..self }
    }

    /// For `var` and `std`: what is taken from the number of items before dividing by it. By default it is 0.
    pub fn ddof(self, ddof: impl Into<f64>) -> Reduce {
        Reduce { ddof: Some(ddof.into()), ..self }
    }

    /// Refuses an option that the operation would ignore.
    pub(in crate::ops) fn allow(&self, allowed: &[&str]) -> Result<()> {
        let given =
            [("initial", self.initial.is_some()), ("weight", self.weight.is_some()), ("ddof", self.ddof.is_some())];
        match given.into_iter().find(|(name, given)| *given && !allowed.contains(name)) {
            Some((name, _)) => fail!(Value, "does not take the option `{name}`"),
            None => Ok(()),
        }
    }
}

crate::ops::from_axis!(Reduce);
