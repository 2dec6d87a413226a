//! Weighted numbers in groups: what every statistic is a formula over.

use crate::array::{Array, Shaped};
use crate::error::{Result, fail};
use crate::layout::{Broadcaster, Context, Kind, Layout};
use crate::ops::reduce::{Groups, Nan, Numbers, Reduce, reduce, stored};
use crate::plan::Node;
use crate::types::{DType, Family, Storage};

/// An item takes part if it has a value for every variable, and a weight.
pub(super) struct Sample<'a> {
    pub groups: &'a Groups,
    pub variables: Vec<Numbers>,
    weight: Option<Numbers>,
    pub present: Node,
    masks: bool,
}

/// A statistic of one or more arrays, which are broadcast with each other and with the weight.
pub(super) struct Statistic<'a> {
    pub cx: &'a Context,
    pub options: &'a Reduce,
    nan: Nan,
    /// Tuples of the variables and any weight, or the one variable.
    items: Layout,
    count: usize,
}

impl Array {
    #[track_caller]
    pub(super) fn statistic(
        operation: &'static str,
        variables: &[&Array],
        nan: Nan,
        options: &Reduce,
        body: impl FnOnce(&Statistic) -> Result<Shaped>,
    ) -> Array {
        let operands: Vec<&Array> = variables.iter().copied().chain(&options.weight).collect();
        Array::record_all(operation, &operands, |cx, operands| {
            let items = match operands {
                [only] => only.clone(),
                _ => Broadcaster::new(cx).one(operands, |level| {
                    let is_innermost = level.arrays().all(|input| input.list_depth() == Some(1));
                    Ok(is_innermost.then(|| Layout::record(level.domain(), None, level.inputs.clone())))
                })?,
            };
            body(&Statistic { cx, options, nan, items: items.array()?.clone(), count: operands.len() })
        })
    }
}

impl Statistic<'_> {
    /// Applies a formula to the groups along the axis.
    pub fn of(&self, formula: impl Fn(&Sample) -> Result<Layout>) -> Result<Shaped> {
        reduce(self.cx, &self.items, self.options, &|groups, items| {
            let mut variables = match items.kind() {
                Kind::Record(tuple) if self.count > 1 => tuple.fields().map(|it| Numbers::of(&it)).collect(),
                _ => Numbers::of(items).map(|only| vec![only]),
            }?;
            variables = variables.into_iter().map(|variable| variable.with(self.nan)).collect();
            let present = variables.iter().fold(Node::constant(groups.items(), true), |all, it| all.and(&it.present));
            let weight = self.options.weight.as_ref().and_then(|_| variables.pop());
            weight.iter().try_for_each(|weight| real(weight).map(drop))?;
            let masks = self.options.mask_identity.unwrap_or(self.nan == Nan::Missing);
            let sample = Sample { groups, variables, weight, present, masks };
            let results = formula(&sample)?;
            Ok(if sample.masks { Layout::option(&groups.any(&sample.present), results) } else { results })
        })
    }
}

/// Real numbers as float64.
pub(super) fn real(numbers: &Numbers) -> Result<Node> {
    if numbers.dtype.family() > Family::Float {
        fail!(Type, "needs real numbers, not {}", numbers.dtype);
    }
    Ok(numbers.values.cast(Storage::F64))
}

impl Sample<'_> {
    /// The one or two float64 parts of the first variable, which is real or complex.
    pub fn parts(&self) -> Result<Vec<Node>> {
        match &self.variables[0] {
            x if x.dtype.is_complex() => Ok(x.parts().map(|part| part.cast(Storage::F64)).collect()),
            x => Ok(vec![real(x)?]),
        }
    }

    pub fn is_weighted(&self) -> bool {
        self.weight.is_some()
    }

    /// The sum of each group's weights, or its number of items, as float64.
    pub fn total_weight(&self) -> Node {
        match &self.weight {
            Some(weight) => self.groups.sum(&weight.values.cast(Storage::F64), &self.present),
            None => self.groups.count(&self.present).cast(Storage::F64),
        }
    }

    /// Each group's weighted sum of a float64.
    pub fn sum(&self, items: &Node) -> Node {
        let weighted = self.weight.iter().fold(items.clone(), |items, it| items.mul(&it.values.cast(Storage::F64)));
        self.groups.sum(&weighted, &self.present)
    }

    pub fn mean(&self, items: &Node) -> Node {
        self.sum(items).div(&self.total_weight())
    }

    /// Each item less its group's mean. Squaring these, and not the items, loses no digits to a large mean.
    pub fn deviations(&self, items: &Node) -> Node {
        items.sub(&self.groups.spread(&self.mean(items)))
    }

    /// Results in float64, unless weights and variables are all narrower floats: then in the widest of those.
    pub fn narrowed(&self, results: Node) -> Layout {
        let widest = |weight: &Numbers| self.variables.iter().try_fold(weight.dtype, |all, it| all.promote(it.dtype));
        let narrow = self.weight.as_ref().and_then(widest).filter(|dtype| dtype.family() == Family::Float);
        stored(narrow.unwrap_or(DType::Float64), [results])
    }
}
