//! The statistics, as formulas over weighted sums in float64.

use super::sample::{Sample, Statistic, real};
use crate::array::Shaped;
use crate::error::Result;
use crate::layout::{Layout, NOT_A_TIME};
use crate::ops::reduce::{Numbers, stored};
use crate::plan::{Binary, Node, Unary};
use crate::types::{DType, Parameters};

pub(super) fn mean(statistic: &Statistic) -> Result<Shaped> {
    statistic.options.allow(&["weight"])?;
    statistic.of(|sample| match &sample.variables[0] {
        times @ Numbers { dtype: DType::Timedelta64(_), .. } if !sample.is_weighted() => Ok(mean_time(sample, times)),
        x => {
            let dtype = if x.dtype.is_complex() { DType::Complex128 } else { DType::Float64 };
            Ok(stored(dtype, sample.parts()?.iter().map(|part| sample.mean(part))))
        }
    })
}

/// Ticks are divided as integers, towards zero, since float64 cannot count a year in nanoseconds.
fn mean_time(sample: &Sample, times: &Numbers) -> Layout {
    let (total, count) = (sample.groups.sum(&times.values, &sample.present), sample.groups.count(&sample.present));
    let mean = total.sub(&total.binary(Binary::Fmod, &count)).floor_div(&count);
    let is_undefined = count.equal(&count.like(0)).or(&sample.groups.any(&times.is_undefined()));
    stored(times.dtype, [is_undefined.select(&mean.like(NOT_A_TIME), &mean)])
}

pub(super) fn var(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(|sample| Ok(Layout::leaf(variance(statistic, sample)?)))
}

pub(super) fn std(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(|sample| Ok(Layout::leaf(variance(statistic, sample)?.unary(Unary::Sqrt))))
}

fn variance(statistic: &Statistic, sample: &Sample) -> Result<Node> {
    statistic.options.allow(&["weight", "ddof"])?;
    let squares = sample.parts()?.into_iter().map(|part| squared(&sample.deviations(&part)));
    let variance = sample.mean(&squares.reduce(|a, b| a.add(&b)).expect("a number has a real part"));
    let Some(ddof) = statistic.options.ddof.filter(|&ddof| ddof != 0.0) else { return Ok(variance) };
    let total = sample.total_weight();
    Ok(variance.mul(&total).div(&total.sub(&Node::scalar(total.domain(), ddof))))
}

pub(super) fn moment(statistic: &Statistic, n: i32) -> Result<Shaped> {
    statistic.options.allow(&["weight"])?;
    statistic.of(|sample| Ok(sample.narrowed(sample.mean(&power(&real(&sample.variables[0])?, n)))))
}

/// By squaring, which for the usual small powers is faster and more exact than through logarithms.
fn power(x: &Node, n: i32) -> Node {
    let bits = (0..u32::BITS - n.unsigned_abs().leading_zeros()).rev().map(|bit| n.unsigned_abs() >> bit & 1 == 1);
    let power = bits.fold(x.like(1), |power, is_set| if is_set { squared(&power).mul(x) } else { squared(&power) });
    if n < 0 { x.like(1).div(&power) } else { power }
}

pub(super) fn covar(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(|sample| {
        let [dx, dy] = pair(statistic, sample)?.map(|variable| sample.deviations(&variable));
        Ok(Layout::leaf(sample.mean(&dx.mul(&dy))))
    })
}

pub(super) fn corr(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(|sample| {
        let [dx, dy] = pair(statistic, sample)?.map(|variable| sample.deviations(&variable));
        let spreads = sample.sum(&squared(&dx)).mul(&sample.sum(&squared(&dy)));
        Ok(Layout::leaf(sample.sum(&dx.mul(&dy)).div(&spreads.unary(Unary::Sqrt))))
    })
}

/// The records are outermost, around any lists and options.
pub(super) fn linear_fit(statistic: &Statistic) -> Result<Shaped> {
    const FIELDS: [&str; 4] = ["intercept", "slope", "intercept_error", "slope_error"];
    let field = |place: usize| statistic.of(|sample| Ok(sample.narrowed(fit(statistic, sample)?[place].clone())));
    let fields = (0..FIELDS.len()).map(field).collect::<Result<Vec<_>>>()?;
    let (domain, scalar) = (fields[0].layout.domain().clone(), fields[0].scalar);
    let fields = fields.into_iter().map(|field| field.layout).collect();
    let fits = Layout::record(&domain, Some(FIELDS.map(String::from).into()), fields);
    Ok(Shaped { layout: fits.with_parameters(&Parameters::one(Parameters::RECORD, "LinearFit")), scalar })
}

fn fit(statistic: &Statistic, sample: &Sample) -> Result<[Node; 4]> {
    let [x, y] = pair(statistic, sample)?;
    let [dx, dy] = [&x, &y].map(|variable| sample.deviations(variable));
    let spread = sample.sum(&squared(&dx));
    let slope = sample.sum(&dx.mul(&dy)).div(&spread);
    let error = |numerator: &Node| numerator.div(&sample.total_weight().mul(&spread)).unary(Unary::Sqrt);
    let intercept = sample.mean(&y).sub(&slope.mul(&sample.mean(&x)));
    Ok([intercept, slope, error(&sample.sum(&squared(&x))), error(&sample.total_weight())])
}

fn pair(statistic: &Statistic, sample: &Sample) -> Result<[Node; 2]> {
    statistic.options.allow(&["weight"])?;
    Ok([real(&sample.variables[0])?, real(&sample.variables[1])?])
}

fn squared(x: &Node) -> Node {
    x.mul(x)
}
