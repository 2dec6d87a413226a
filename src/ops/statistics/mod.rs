//! Statistics, at any axis and with weights.

mod formulas;
mod inertia;
mod sample;
mod softmax;
mod value;

pub(crate) use inertia::inertia;

use super::reduce::{Nan, Reduce};
use crate::array::Array;

impl Array {
    /// The mean, like `ak.mean`. Statistics are computed in float64, and take [`Reduce::weight`].
    ///
    /// ```
    /// use gawky::{Array, Reduce};
    ///
    /// let x = Array::from_json("[[1, 3], [4, null]]")?;
    /// assert_eq!(x.mean(1).to_json()?, "[2.0,4.0]");
    /// assert_eq!(x.mean(Reduce::axis(1).weight(&x)).to_json()?, "[2.5,4.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn mean(&self, options: impl Into<Reduce>) -> Array {
        Array::statistic("mean", &[self], Nan::Number, &options.into(), formulas::mean)
    }

    /// The variance, like `ak.var`. It takes two passes, so a large mean costs no digits.
    ///
    /// ```
    /// use gawky::{Array, Reduce};
    ///
    /// let x = Array::from_json("[[1000000001, 1000000005]]")?;
    /// assert_eq!(x.var(1).to_json()?, "[4.0]");
    /// assert_eq!(x.var(Reduce::axis(1).ddof(1)).to_json()?, "[8.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn var(&self, options: impl Into<Reduce>) -> Array {
        Array::statistic("var", &[self], Nan::Number, &options.into(), formulas::var)
    }

    /// The square root of [`Array::var`], like `ak.std`.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json("[[1, 5], [4]]")?.std(1).to_json()?, "[2.0,0.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn std(&self, options: impl Into<Reduce>) -> Array {
        Array::statistic("std", &[self], Nan::Number, &options.into(), formulas::std)
    }

    /// [`Array::mean`] with NaN taken as missing, like `ak.nanmean`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 1.0, 5.0]);
    /// assert_eq!(x.nanmean(0).item::<f64>()?, 3.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanmean(&self, options: impl Into<Reduce>) -> Array {
        Array::statistic("nanmean", &[self], Nan::Missing, &options.into(), formulas::mean)
    }

    /// [`Array::var`] with NaN taken as missing, like `ak.nanvar`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 1.0, 5.0]);
    /// assert_eq!(x.nanvar(0).item::<f64>()?, 4.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanvar(&self, options: impl Into<Reduce>) -> Array {
        Array::statistic("nanvar", &[self], Nan::Missing, &options.into(), formulas::var)
    }

    /// [`Array::std`] with NaN taken as missing, like `ak.nanstd`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 1.0, 5.0]);
    /// assert_eq!(x.nanstd(0).item::<f64>()?, 2.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanstd(&self, options: impl Into<Reduce>) -> Array {
        Array::statistic("nanstd", &[self], Nan::Missing, &options.into(), formulas::std)
    }

    /// The mean of the `n`th powers, like `ak.moment`.
    ///
    /// ```
    /// assert_eq!(gawky::Array::from_json("[[1, 3], [4]]")?.moment(2, 1).to_json()?, "[5.0,16.0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn moment(&self, n: i32, options: impl Into<Reduce>) -> Array {
        Array::statistic("moment", &[self], Nan::Number, &options.into(), |it| formulas::moment(it, n))
    }

    /// The covariance with `y`, like `ak.covar`. Only pairs with both values take part.
    ///
    /// ```
    /// let (x, y) = (gawky::Array::from(vec![0, 1, 2, 3]), gawky::Array::from(vec![1, 3, 5, 7]));
    /// assert_eq!(x.covar(&y, 0).item::<f64>()?, 2.5);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn covar(&self, y: impl Into<Array>, options: impl Into<Reduce>) -> Array {
        Array::statistic("covar", &[self, &y.into()], Nan::Number, &options.into(), formulas::covar)
    }

    /// The correlation with `y`, like `ak.corr`. Only pairs with both values take part.
    ///
    /// ```
    /// let (x, y) = (gawky::Array::from(vec![0, 1, 2, 3]), gawky::Array::from(vec![1, 3, 5, 7]));
    /// assert_eq!(x.corr(&y, 0).item::<f64>()?, 1.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn corr(&self, y: impl Into<Array>, options: impl Into<Reduce>) -> Array {
        Array::statistic("corr", &[self, &y.into()], Nan::Number, &options.into(), formulas::corr)
    }

    /// The least-squares line through the points `(self, y)`, like `ak.linear_fit`: records of `intercept`, `slope`,
    /// `intercept_error` and `slope_error`. Only pairs with both values take part.
    ///
    /// ```
    /// let (x, y) = (gawky::Array::from(vec![0, 1, 2, 3]), gawky::Array::from(vec![1, 3, 5, 7]));
    /// assert_eq!(x.linear_fit(&y, 0).field("slope").item::<f64>()?, 2.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn linear_fit(&self, y: impl Into<Array>, options: impl Into<Reduce>) -> Array {
        Array::statistic("linear_fit", &[self, &y.into()], Nan::Number, &options.into(), formulas::linear_fit)
    }
}
