//! The argument that says which axis an operation works on.

use crate::error::{Result, fail};

/// One axis, or all of them. An integer converts to it: 0 is the outermost, and -1 the innermost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Axis {
    /// Every axis, like `axis=None`.
    All,
    /// One axis.
    At(i64),
}

impl Axis {
    /// For operations that work on one axis.
    pub(crate) fn one(self) -> Result<i64> {
        match self {
            Axis::At(axis) => Ok(axis),
            Axis::All => fail!(Axis, "needs one axis, not all of them"),
        }
    }
}

impl From<i32> for Axis {
    fn from(axis: i32) -> Axis {
        Axis::At(axis.into())
    }
}

impl From<i64> for Axis {
    fn from(axis: i64) -> Axis {
        Axis::At(axis)
    }
}
