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

super::from_integers!(Axis::At);

/// Lets an axis stand for the options that their `axis` constructor makes from it.
macro_rules! from_axis {
    ($options:ident) => {
        impl<T: Into<$crate::ops::Axis>> From<T> for $options {
            fn from(axis: T) -> $options {
                $options::axis(axis)
            }
        }
    };
}

pub(super) use from_axis;
