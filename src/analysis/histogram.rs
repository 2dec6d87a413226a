use std::ops::Add;

use super::bins::Bins;
use super::fill::fill;
use super::plot::Plot;
use super::sums_by_value;
use crate::array::{Array, Operand};
use crate::error::{Call, Result, error, fail};
use crate::ops::Axis;
use crate::types::DType;

/// A histogram with its axes: one or more of them, weighted or not.
///
/// Its contents are lazy arrays, so they fuse with what is filled into them and can be differentiated by the weights.
///
/// ```
/// use gawky::{Array, Bins, Histogram};
///
/// let (pt, weight) = (Array::from_json("[[5, 15], [12]]")?, Array::from(vec![0.5, 2.0]));
/// let histogram = Histogram::weighted([(&pt, Bins::variable([0.0, 10.0, 50.0]).label("pt"))], &weight);
/// assert_eq!(histogram.values().to_json()?, "[0.0,0.5,2.5,0.0]");
/// assert_eq!((&histogram + &histogram).variances().to_json()?, "[0.0,0.5,8.5,0.0]");
/// println!("{}", histogram.to_text()?);
/// # Ok::<(), gawky::Error>(())
/// ```
#[must_use]
#[derive(Clone, Debug)]
pub struct Histogram {
    axes: Vec<Bins>,
    values: Array,
    variances: Array,
}

impl Histogram {
    /// Counts entries, given each axis's coordinates and bins. Coordinates are broadcast, and an entry that lacks one
    /// is left out.
    #[track_caller]
    pub fn of(axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>) -> Histogram {
        Histogram::filled(axes, None)
    }

    /// Sums weights, which are broadcast with the coordinates: an event's weight serves each of its particles.
    /// Float32 weights are summed in float32, and others in float64.
    #[track_caller]
    pub fn weighted(
        axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>,
        weights: impl Into<Operand>,
    ) -> Histogram {
        Histogram::filled(axes, Some(weights.into().array))
    }

    /// From the [`values`](Histogram::values) and [`variances`](Histogram::variances) of one with the same axes. The
    /// counts of [`Array::histogram`] are both.
    pub fn from_parts(
        axes: impl IntoIterator<Item = Bins>,
        values: impl Into<Array>,
        variances: impl Into<Array>,
    ) -> Histogram {
        Histogram { axes: axes.into_iter().collect(), values: values.into(), variances: variances.into() }
    }

    /// The bins of each axis.
    pub fn axes(&self) -> &[Bins] {
        &self.axes
    }

    /// The count or sum of weights in each bin, with a regular dimension for each axis. Each dimension starts with
    /// underflow and ends with overflow.
    pub fn values(&self) -> Array {
        self.values.clone()
    }

    /// The sum of squared weights in each bin, laid out like [`Histogram::values`].
    pub fn variances(&self) -> Array {
        self.variances.clone()
    }

    /// Computes its values and variances in one pass.
    #[track_caller]
    pub fn eval(&self) -> Result<Histogram> {
        crate::eval([&self.values, &self.variances]).map(|_| self.clone())
    }

    /// Draws one or two axes in block characters, for a terminal.
    #[track_caller]
    pub fn to_text(&self) -> Result<String> {
        Ok(self.plot(Call::here("to_text"))?.text())
    }

    /// Draws one axis as steps with error bars, or two as a map of shades, in SVG.
    #[track_caller]
    pub fn to_svg(&self) -> Result<String> {
        Ok(self.plot(Call::here("to_svg"))?.svg())
    }

    #[track_caller]
    fn filled(axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>, weights: Option<Array>) -> Histogram {
        let (mut operands, axes): (Vec<Array>, Vec<Bins>) =
            axes.into_iter().map(|(values, bins)| (values.into(), bins)).unzip();
        operands.extend(weights);
        let filled = Array::record_many("histogram", &operands.iter().collect::<Vec<_>>(), |cx, operands| {
            fill(cx, &axes, operands)
        });
        let [values, variances] = [0, 1]
            .map(|which| filled.as_ref().map_or_else(|error| Array::failed(error.clone()), |both| both[which].clone()));
        Histogram { axes, values, variances }
    }

    fn plot(&self, call: Call) -> Result<Plot> {
        let plot = || {
            let _ = self.eval()?;
            let read = |array: &Array| {
                array.to_device(&crate::Device::cpu()).flatten(Axis::All).values_astype(DType::Float64).to_vec()
            };
            let (values, variances) = (read(&self.values)?, read(&self.variances)?);
            let slots = self.axes.iter().map(Bins::slots).product::<Result<usize>>()?;
            if self.axes.len() > 2 || values.len() != slots {
                fail!(Value, "cannot draw {} numbers on {} axes with {slots} bins", values.len(), self.axes.len());
            }
            Ok(Plot {
                axes: self.axes.iter().map(|bins| Ok((bins.edges()?, bins.label.clone()))).collect::<Result<_>>()?,
                values,
                variances,
            })
        };
        plot().map_err(|error| error.during(call))
    }
}

/// Adds values and variances, bin by bin. Histograms with different bins give an error.
impl Add<&Histogram> for &Histogram {
    type Output = Histogram;

    #[track_caller]
    fn add(self, other: &Histogram) -> Histogram {
        let same_bins =
            self.axes.len() == other.axes.len() && self.axes.iter().zip(&other.axes).all(|(a, b)| a.has_edges_of(b));
        let sum = |a: &Array, b: &Array| {
            if same_bins { Ok(a + b) } else { Err(error!(Value, "the histograms have different bins")) }
        };
        Histogram {
            axes: self.axes.clone(),
            values: Array::compose("add", &[], || sum(&self.values, &other.values)),
            variances: Array::compose("add", &[], || sum(&self.variances, &other.variances)),
        }
    }
}

sums_by_value!(Histogram);
