//! The tree of one correction.

use std::sync::Arc;

use super::formula::{Instruction, Number};
use super::hashprng::Distribution;
use crate::analysis::search::Edges;

/// An input is named by its place among the correction's.
pub(super) enum Content {
    Number(f64),
    /// A `binning` is a `multibinning` of one input.
    Binning(Box<Binning>),
    Category(Box<Category>),
    /// A `formula`, or a `formularef`.
    Formula(Box<Formula>),
    Transform(Box<Transform>),
    HashPrng(Box<HashPrng>),
    /// An `lwtnn`. The rest of its file is still of use.
    NeuralNetwork,
}

pub(super) struct Binning {
    pub axes: Vec<Axis>,
    /// The last axis varies fastest. With [`Flow::Value`], that value comes after the bins.
    pub content: Vec<Content>,
    pub flow: Flow,
}

pub(super) struct Axis {
    pub input: usize,
    /// Equal edges are one allocation throughout a file.
    pub edges: Arc<Edges>,
    pub range: [f64; 2],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Clamp,
    Error,
    Wrap,
    Value,
}

pub(super) struct Category {
    pub input: usize,
    /// Sorted. A string is its place among those of the correction.
    pub keys: Vec<i64>,
    /// One for each key, and then perhaps the default.
    pub content: Vec<Content>,
}

pub(super) struct Formula {
    /// Equal code is one allocation throughout a file.
    pub code: Arc<[Instruction]>,
    pub numbers: Arc<[Number]>,
    pub parameters: Vec<f64>,
}

pub(super) struct Transform {
    pub input: usize,
    pub rule: Content,
    pub content: Content,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) struct HashPrng {
    pub inputs: Vec<usize>,
    pub distribution: Distribution,
}

impl Axis {
    pub fn bins(&self) -> usize {
        self.edges.values().len() - 1
    }
}

impl Category {
    /// The place of a key's content. It is out of range if there is neither that key nor a default.
    pub fn place_of(&self, key: i128) -> usize {
        self.keys.binary_search_by_key(&key, |&own| own.into()).unwrap_or(self.keys.len())
    }
}

impl Formula {
    pub fn number(&self, place: usize) -> f64 {
        match self.numbers[place] {
            Number::Literal(value) => value,
            Number::Parameter(parameter) => self.parameters[parameter],
        }
    }
}
