//! Weighted numbers in groups: what every statistic is a formula over.

use super::value::Value;
use crate::array::{Array, Shaped};
use crate::error::Result;
use crate::layout::{Broadcaster, Context, Kind, Layout};
use crate::ops::reduce::{Groups, Nan, Numbers, Reduce, reduce};
use crate::plan::{Node, Unary};
use crate::types::{DType, Storage};

/// An item takes part if it has a value for every variable, and a weight.
pub(super) struct Sample<'a> {
    pub groups: &'a Groups,
    pub variables: Vec<Numbers>,
    weight: Option<(DType, Value)>,
    pub present: Node,
}

/// A statistic of one or more arrays, which are broadcast with each other and with the weight.
pub(super) struct Statistic<'a> {
    cx: &'a Context,
    pub options: &'a Reduce,
    nan: Nan,
    /// Tuples of the variables and any weight, or the one variable.
    items: Layout,
    is_zipped: bool,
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
            body(&Statistic { cx, options, nan, items: items.array()?.clone(), is_zipped: operands.len() > 1 })
        })
    }
}

impl Statistic<'_> {
    /// Applies a formula to the groups along the axis. Of the options that not every reducer has, it takes `allowed`.
    pub fn of(&self, allowed: &[&str], formula: impl Fn(&Sample) -> Result<Layout>) -> Result<Shaped> {
        self.options.allow(allowed)?;
        reduce(self.cx, &self.items, self.options, &|groups, items| {
            let numbers = |items: &Layout| Ok(Numbers::of(items)?.with(self.nan));
            let mut variables: Vec<Numbers> = match items.kind() {
                Kind::Record(tuple) if self.is_zipped => {
                    tuple.fields().map(|it| numbers(&it)).collect::<Result<_>>()?
                }
                _ => vec![numbers(items)?],
            };
            let present = variables.iter().fold(Node::constant(groups.items(), true), |all, it| all.and(&it.present));
            let weight = self.options.weight.as_ref().and_then(|_| variables.pop());
            let weight = weight.map(|weight| Value::of(&weight).map(|value| (weight.dtype, value))).transpose()?;
            let sample = Sample { groups, variables, weight, present };
            let results = formula(&sample)?;
            let masks = self.options.mask_identity.unwrap_or(self.nan == Nan::Missing);
            Ok(if masks { Layout::option(&groups.any(&sample.present), results) } else { results })
        })
    }
}

impl Sample<'_> {
    pub fn is_weighted(&self) -> bool {
        self.weight.is_some()
    }

    /// The sum of each group's weights, or its number of items.
    pub fn total_weight(&self) -> Value {
        match &self.weight {
            Some((_, weight)) => weight.map(|part| self.groups.sum(part, &self.present)),
            None => Value::Real(self.groups.count(&self.present).cast(Storage::F64)),
        }
    }

    /// Each group's weighted sum.
    pub fn sum(&self, items: &Value) -> Value {
        let weighted = self.weight.as_ref().map_or(items.clone(), |(_, weight)| items.mul(weight));
        weighted.map(|part| self.groups.sum(part, &self.present))
    }

    /// With weights, an infinite item makes it NaN, as in Awkward.
    pub fn mean(&self, items: &Value) -> Value {
        let finite = |sum: &Node| sum.unary(Unary::IsInf).select(&sum.like_real(f64::NAN), sum);
        let sum = self.sum(items);
        if self.is_weighted() { sum.map(finite) } else { sum }.div(&self.total_weight())
    }

    /// Each item less its group's mean. Squaring these, and not the items, loses no digits to a large mean.
    pub fn deviations(&self, items: &Value) -> Value {
        items.sub(&self.mean(items).map(|mean| self.groups.spread(mean)))
    }

    /// That of the dtype that weights and variables promote to, or float64 if there are no weights. Integers among
    /// the variables count as float64.
    pub fn precision(&self) -> Storage {
        let inexact = |it: &Numbers| if it.dtype.storage().is_float() { it.dtype } else { DType::Float64 };
        let common = |(weight, _): &(DType, _)| self.variables.iter().map(inexact).try_fold(*weight, DType::promote);
        self.weight.as_ref().and_then(common).map_or(Storage::F64, DType::storage)
    }
}
