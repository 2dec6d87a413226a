//! Histograms: their axes, filling them, reshaping them, and exchanging them with other programs.

mod arithmetic;
mod bins;
mod categories;
mod fill;
mod reshape;
mod uhi;

pub use self::bins::Bins;
pub use self::categories::Key;
use self::fill::{fill, flattened, gridded, shape};
use crate::array::{Array, Operand};
use crate::error::{Call, Result};
use crate::layout::{Layout, Packing};
use crate::plan::HostBuffer;

/// A histogram with its axes: one or more of them, weighted or not.
///
/// Its contents are lazy arrays, so they fuse with what is filled into them and can be differentiated by the weights.
/// Histograms add and subtract, and are multiplied and divided by a number. An operation that fails gives a histogram
/// whose contents carry the error.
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
    /// The sums are float64, whatever the weights are.
    #[track_caller]
    pub fn weighted(
        axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>,
        weights: impl Into<Operand>,
    ) -> Histogram {
        Histogram::filled(axes, Some(weights.into().array))
    }

    /// Fills with several weights, such as the variations of a scale factor, and finds each entry's bin once. The
    /// result is [`Histogram::stack`] of the histogram of each.
    ///
    /// ```
    /// use gawky::{Array, Bins, Histogram};
    ///
    /// let (pt, weight) = (Array::from(vec![5.0, 15.0]), Array::from(vec![1.0, 2.0]));
    /// let weights = [("nominal", weight.clone()), ("up", weight * 1.5)];
    /// let histogram = Histogram::varied([(pt, Bins::regular(2, 0.0, 20.0))], "variation", weights);
    /// assert_eq!(histogram.pick("variation", "up").values().to_json()?, "[0.0,1.5,3.0,0.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn varied(
        axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>,
        name: &str,
        weights: impl IntoIterator<Item = (impl Into<Key>, impl Into<Operand>)>,
    ) -> Histogram {
        Histogram::compose("histogram", &[], || {
            let (coordinates, axes) = met(axes)?;
            let fill = |weights: Operand| Histogram::of_slots(&coordinates, axes.clone(), Some(weights.array));
            let parts = weights.into_iter().map(|(key, weights)| Ok((key.into(), fill(weights.into())?)));
            Ok(Histogram::stack(name, parts.collect::<Result<Vec<(Key, _)>>>()?))
        })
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

    /// The count or sum of weights in each bin, with a regular dimension for each axis. A dimension of numbers starts
    /// with underflow and ends with overflow.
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
        Histogram::eval_all([self]).map(|()| self.clone())
    }

    /// Computes several histograms in one pass, so that the work that they share is done once.
    #[track_caller]
    pub fn eval_all<'a>(histograms: impl IntoIterator<Item = &'a Histogram>) -> Result<()> {
        crate::eval(histograms.into_iter().flat_map(|histogram| [&histogram.values, &histogram.variances])).map(drop)
    }

    #[track_caller]
    fn filled(axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>, weights: Option<Array>) -> Histogram {
        let axes: Vec<(Array, Bins)> = axes.into_iter().map(|(values, bins)| (values.into(), bins)).collect();
        let given: Vec<Bins> = axes.iter().map(|(_, bins)| bins.clone()).collect();
        Histogram::compose("histogram", &given, || {
            let (coordinates, axes) = met(axes)?;
            Histogram::of_slots(&coordinates, axes, weights)
        })
    }

    /// The axes have [met](Bins::meeting) the coordinates.
    fn of_slots(coordinates: &[Array], axes: Vec<Bins>, weights: Option<Array>) -> Result<Histogram> {
        let operands: Vec<&Array> = coordinates.iter().chain(&weights).collect();
        let both = Array::record_many("histogram", &operands, |cx, operands| fill(cx, &axes, operands))?;
        Ok(Histogram::from_parts(axes, &both[0], &both[1]))
    }

    /// As [`Array::compose`]. A failure keeps these axes.
    #[track_caller]
    fn compose(operation: &'static str, axes: &[Bins], body: impl FnOnce() -> Result<Histogram>) -> Histogram {
        Call::here(operation).enter(|call| call.blame(body())).unwrap_or_else(|error| {
            Histogram::from_parts(axes.iter().cloned(), Array::failed(error.clone()), Array::failed(error))
        })
    }

    /// Evaluates it. The values and the variances are flat, and int64 or float64.
    pub(super) fn read(&self) -> Result<[HostBuffer; 2]> {
        let slots = shape(&self.axes)?.1;
        Histogram::eval_all([self])?;
        let flat = [&self.values, &self.variances].map(|contents| {
            let contents = contents.to_device(&crate::Device::cpu());
            Array::record_all("histogram", &[&contents], |cx, it| {
                Ok(Layout::leaf(flattened(cx, &it[0].layout, slots)?))
            })
        });
        let host = Array::all_to_host(&flat, Packing::Packed)?;
        Ok([0, 1].map(|which| host[which].buffers[0].clone()))
    }
}

/// The coordinates and the bins of each axis, once they have [met](Bins::meeting).
fn met(axes: impl IntoIterator<Item = (impl Into<Array>, Bins)>) -> Result<(Vec<Array>, Vec<Bins>)> {
    axes.into_iter().map(|(values, bins)| bins.meeting(values.into()).map(|(bins, values)| (values, bins))).collect()
}
