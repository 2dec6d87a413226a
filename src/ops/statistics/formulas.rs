//! The statistics, as formulas over weighted sums.

use super::sample::{Sample, Statistic};
use super::value::Value;
use crate::array::Shaped;
use crate::error::Result;
use crate::layout::{Layout, NOT_A_TIME};
use crate::ops::reduce::{Numbers, stored};
use crate::plan::{Binary, Node};
use crate::types::{DType, Parameters, Storage};

pub(super) fn mean(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(&["weight"], |sample| match &sample.variables[0] {
        times @ Numbers { dtype: DType::Timedelta64(_), .. } if !sample.is_weighted() => Ok(mean_time(sample, times)),
        z if z.dtype.is_complex() => Ok(sample.mean(&Value::of(z)?).layout(sample.precision())),
        x => Ok(sample.mean(&Value::of(x)?).layout(Storage::F64)),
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
    from_variance(statistic, Value::clone)
}

pub(super) fn std(statistic: &Statistic) -> Result<Shaped> {
    from_variance(statistic, Value::sqrt)
}

fn from_variance(statistic: &Statistic, finish: fn(&Value) -> Value) -> Result<Shaped> {
    statistic.of(&["weight", "ddof"], |sample| {
        let x = Value::of(&sample.variables[0])?;
        let mut variance = sample.mean(&sample.deviations(&x).norm());
        if let Some(ddof) = statistic.options.ddof.filter(|&ddof| ddof != 0.0) {
            let total = sample.total_weight();
            variance = variance.mul(&total).div(&total.sub(&Value::Real(Node::scalar(&sample.groups.results(), ddof))));
        }
        // Awkward gives weights the items' dtype.
        Ok(match x {
            Value::Complex(_) if sample.is_weighted() => {
                Value::Complex(finish(&variance).complex()).layout(sample.precision())
            }
            _ => finish(&variance).layout(Storage::F64),
        })
    })
}

pub(super) fn moment(statistic: &Statistic, n: i32) -> Result<Shaped> {
    statistic.of(&["weight"], |sample| {
        Ok(sample.mean(&Value::of(&sample.variables[0])?.power(n)).layout(sample.precision()))
    })
}

pub(super) fn covar(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(&["weight"], |sample| {
        let [dx, dy] = pair(sample)?.map(|variable| sample.deviations(&variable));
        Ok(sample.mean(&dx.mul(&dy)).layout(Storage::F64))
    })
}

pub(super) fn corr(statistic: &Statistic) -> Result<Shaped> {
    statistic.of(&["weight"], |sample| {
        let [dx, dy] = pair(sample)?.map(|variable| sample.deviations(&variable));
        let spreads = sample.sum(&dx.squared()).mul(&sample.sum(&dy.squared()));
        Ok(sample.sum(&dx.mul(&dy)).div(&spreads.sqrt()).layout(Storage::F64))
    })
}

/// The records are outermost, around any lists and options. A single one has no missing fields.
pub(super) fn linear_fit(statistic: &Statistic) -> Result<Shaped> {
    const FIELDS: [&str; 4] = ["intercept", "slope", "intercept_error", "slope_error"];
    let field =
        |place: usize| statistic.of(&["weight"], |sample| Ok(fit(sample)?[place].clone().layout(sample.precision())));
    let fields = (0..FIELDS.len()).map(field).collect::<Result<Vec<_>>>()?;
    let (domain, scalar) = (fields[0].layout.domain().clone(), fields[0].scalar);
    let fields = fields.into_iter().map(|it| if scalar { it.layout.without_option() } else { it.layout }).collect();
    let fits = Layout::record(&domain, Some(FIELDS.map(String::from).into()), fields);
    Ok(Shaped { layout: fits.with_parameters(&Parameters::one(Parameters::RECORD, "LinearFit")), scalar })
}

fn fit(sample: &Sample) -> Result<[Value; 4]> {
    let [x, y] = pair(sample)?;
    let [dx, dy] = [&x, &y].map(|variable| sample.deviations(variable));
    let spread = sample.sum(&dx.squared());
    let slope = sample.sum(&dx.mul(&dy)).div(&spread);
    let error = |numerator: &Value| numerator.div(&spread.mul(&sample.total_weight())).sqrt();
    let intercept = sample.mean(&y).sub(&slope.mul(&sample.mean(&x)));
    Ok([intercept, slope, error(&sample.sum(&x.squared())), error(&sample.total_weight())])
}

fn pair(sample: &Sample) -> Result<[Value; 2]> {
    Ok([Value::of(&sample.variables[0])?, Value::of(&sample.variables[1])?])
}
