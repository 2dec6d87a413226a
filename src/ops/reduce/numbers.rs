//! The items that are reduced.

use super::Nan;
use crate::error::{Result, error};
use crate::layout::{Kind, Layout, Leaf};
use crate::plan::Node;
use crate::types::{DType, Family};

/// Numbers in a compute type, arbitrary where they are missing.
pub(in crate::ops) struct Numbers {
    pub dtype: DType,
    /// The real parts of complex numbers, and the ticks of times.
    pub values: Node,
    pub present: Node,
    leaf: Leaf,
}

impl Numbers {
    /// Items of unknown type count as float64.
    pub fn of(items: &Layout) -> Result<Numbers> {
        let aligned = items.without_option();
        let Some(leaf) = aligned.numbers() else {
            let refusal = error!(Type, "needs numbers, not {}", aligned.item_type());
            let is_record = matches!(aligned.kind(), Kind::Record(_));
            return Err(if is_record { refusal.note("help", "pick a field first") } else { refusal });
        };
        let values = leaf.values().cast(leaf.values().storage().carrier());
        Ok(Numbers { dtype: leaf.dtype(), values, present: items.present(), leaf })
    }

    pub fn imaginary(&self) -> Option<&Node> {
        self.leaf.imaginary()
    }

    pub fn parts(&self) -> impl Iterator<Item = &Node> {
        std::iter::once(&self.values).chain(self.imaginary())
    }

    /// The same numbers, with real NaN as it is or missing.
    pub fn with(self, nan: Nan) -> Numbers {
        if nan == Nan::Number || self.dtype.family() != Family::Float {
            return self;
        }
        Numbers { present: self.present.and(&self.values.is_nan().not()), ..self }
    }

    /// Whether each number is there and not zero.
    pub fn is_nonzero(&self) -> Node {
        self.present.and(&self.leaf.truth())
    }

    /// Whether each number is there and is NaN, or for times NaT.
    pub fn is_undefined(&self) -> Node {
        self.present.and(&self.leaf.is_nan())
    }
}
