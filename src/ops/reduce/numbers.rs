//! The items that are reduced.

use super::Nan;
use crate::error::{Result, error};
use crate::layout::{Kind, Layout};
use crate::plan::Node;
use crate::types::{DType, Storage};

/// Numbers in a compute type, arbitrary where they are missing.
#[derive(Clone)]
pub(in crate::ops) struct Numbers {
    pub dtype: DType,
    /// The real parts of complex numbers, and the ticks of times.
    pub values: Node,
    pub imaginary: Option<Node>,
    pub present: Node,
}

impl Numbers {
    /// Items of unknown type count as float64.
    pub fn of(items: &Layout) -> Result<Numbers> {
        let computed = |part: &Node| part.cast(part.storage().carrier());
        match items.kind() {
            Kind::Option(option) => {
                Ok(Numbers { present: option.present().clone(), ..Numbers::of(&option.aligned())? })
            }
            Kind::Unknown => Numbers::of(&Layout::leaf(Node::constant(items.domain(), 0.0))),
            Kind::Leaf(leaf) => Ok(Numbers {
                dtype: leaf.dtype(),
                values: computed(leaf.values()),
                imaginary: leaf.imaginary().map(computed),
                present: items.present(),
            }),
            kind => {
                let refusal = error!(Type, "needs numbers, not {}", items.item_type());
                Err(if matches!(kind, Kind::Record(_)) { refusal.note("help", "pick a field first") } else { refusal })
            }
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = &Node> {
        std::iter::once(&self.values).chain(&self.imaginary)
    }

    /// The same numbers, with real NaN as it is or missing.
    pub fn with(self, nan: Nan) -> Numbers {
        if nan == Nan::Number || !self.values.storage().is_float() || self.dtype.is_complex() {
            return self;
        }
        Numbers { present: self.present.and(&self.values.is_nan().not()), ..self }
    }

    /// Whether each number is there and not zero.
    pub fn is_nonzero(&self) -> Node {
        let nonzero = |part: &Node| part.cast(Storage::Bool);
        let imaginary = self.imaginary.iter().map(nonzero);
        self.present.and(&imaginary.fold(nonzero(&self.values), |real, imaginary| real.or(&imaginary)))
    }

    /// Whether each number is there and is NaN, or for times NaT.
    pub fn is_undefined(&self) -> Node {
        let undefined = match self.dtype.time_unit() {
            Some(_) => self.values.equal(&self.values.like(i64::MIN)),
            None => self.parts().fold(self.values.is_nan(), |any, part| any.or(&part.is_nan())),
        };
        self.present.and(&undefined)
    }
}
