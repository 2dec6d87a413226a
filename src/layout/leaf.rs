//! Numbers.

use super::{Kind, Layout};
use crate::plan::Node;
use crate::types::DType;

#[derive(Clone)]
pub(crate) struct Leaf {
    dtype: DType,
    values: Node,
    imaginary: Option<Node>,
}

impl Layout {
    /// Plain numbers of the node's storage type.
    pub fn leaf(values: Node) -> Layout {
        Layout::typed_leaf(DType::of(values.storage()), values, None)
    }

    /// Numbers of any dtype. A complex one, and no other, has an imaginary part.
    pub fn typed_leaf(dtype: DType, values: Node, imaginary: Option<Node>) -> Layout {
        Leaf::new(dtype, values, imaginary).into()
    }
}

impl From<Leaf> for Layout {
    fn from(leaf: Leaf) -> Layout {
        Layout::new(&leaf.values.domain().clone(), Kind::Leaf(leaf))
    }
}

impl Leaf {
    pub fn new(dtype: DType, values: Node, imaginary: Option<Node>) -> Leaf {
        debug_assert!(dtype.storage() == values.storage() && dtype.is_complex() == imaginary.is_some());
        Leaf { dtype, values, imaginary }
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The numbers: the real parts of complex ones, and the ticks of times.
    pub fn values(&self) -> &Node {
        &self.values
    }

    pub fn imaginary(&self) -> Option<&Node> {
        self.imaginary.as_ref()
    }

    pub fn parts(&self) -> impl Iterator<Item = &Node> {
        std::iter::once(&self.values).chain(&self.imaginary)
    }

    /// Numbers of the same dtype, each part changed alike.
    pub fn map_parts(&self, change: impl Fn(&Node) -> Node) -> Layout {
        Layout::typed_leaf(self.dtype, change(&self.values), self.imaginary.as_ref().map(&change))
    }
}
