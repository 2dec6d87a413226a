//! Whether two numbers match.

use super::Rules;
use crate::layout::Leaf;
use crate::ops::ufunc::{equal_numbers, magnitude};
use crate::plan::{Node, Scalar, Unary};
use crate::types::{DType, Family};

#[derive(Clone, Copy, Debug)]
pub(super) struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Rules {
    /// `None` if the dtypes cannot be compared. Times have no tolerance.
    pub(super) fn numbers_match(&self, a: &Leaf, b: &Leaf) -> Option<Node> {
        let mut matches = equal_numbers(a, b)?;
        if let Some(tolerance) = self.tolerance.filter(|_| a.dtype().time_unit().is_none()) {
            matches = matches.or(&tolerance.covers(a, b)?);
        }
        Some(if self.equal_nan { matches.or(&a.is_nan().and(&b.is_nan())) } else { matches })
    }
}

impl Tolerance {
    fn covers(self, a: &Leaf, reference: &Leaf) -> Option<Node> {
        let inexact = if reference.dtype().family() < Family::Float { DType::Float64 } else { reference.dtype() };
        let dtype = a.dtype().promote(inexact)?;
        let [a, b] = [a, reference].map(|leaf| leaf.promoted(dtype));
        let imaginary = a.imaginary().zip(b.imaginary()).map(|(a, b)| a.sub(b));
        let (distance, size) = (magnitude(&Leaf::new(dtype, a.values().sub(b.values()), imaginary)), magnitude(&b));
        let number = |value| Node::scalar(size.domain(), Scalar::float(size.storage(), value));
        let allowed = number(self.absolute).add(&number(self.relative).mul(&size));
        Some(distance.le(&allowed).and(&size.unary(Unary::IsInf).not()))
    }
}
