//! Reducers, at any axis.

mod complex;
mod groups;
mod numbers;
mod options;
mod ordinals;
mod reducer;
mod walk;

pub(super) use groups::Groups;
pub(super) use numbers::Numbers;
pub use options::Reduce;
use reducer::Reducer;
pub(super) use reducer::{stored, widened};
pub(super) use walk::{axis_from_top, reduce};

use crate::array::Array;
use crate::plan::Extreme;

/// What NaN is to a reducer or a statistic.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nan {
    Number,
    Missing,
}

impl Array {
    /// Adds the numbers, like `ak.sum`. Booleans and integers widen to 64 bits.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[1, 2, 3], [], [4, null]]")?;
    /// assert_eq!(x.sum(1).to_json()?, "[6,0,4]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn sum(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("sum", Reducer::Sum, Nan::Number, &options.into())
    }

    /// Multiplies the numbers, like `ak.prod`. Booleans and integers widen to 64 bits. For complex numbers it evaluates
    /// the length of the longest list at once.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[2, 3], [], [4, null]]")?;
    /// assert_eq!(x.prod(1).to_json()?, "[6,1,4]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn prod(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("prod", Reducer::Prod, Nan::Number, &options.into())
    }

    /// The least number, like `ak.min`. NaN is skipped in a list, but is the result for a whole array that holds one.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 1, 2], [], [4, null]]")?;
    /// assert_eq!(x.min(1).to_json()?, "[1,null,4]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn min(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("min", Reducer::Extreme(Extreme::Min), Nan::Number, &options.into())
    }

    /// The greatest number, like `ak.max`. NaN is skipped in a list, but is the result for a whole array that holds one.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 1, 2], [], [4, null]]")?;
    /// assert_eq!(x.max(1).to_json()?, "[3,null,4]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn max(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("max", Reducer::Extreme(Extreme::Max), Nan::Number, &options.into())
    }

    /// The place of the least number, like `ak.argmin`. Places count missing items. The first of equal numbers wins,
    /// and NaN wins only if it comes first.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 1, 1], [], [null, 4]]")?;
    /// assert_eq!(x.argmin(1).to_json()?, "[1,null,1]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn argmin(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("argmin", Reducer::Arg(Extreme::Min), Nan::Number, &options.into())
    }

    /// The place of the greatest number, like `ak.argmax`, by the rules of [`Array::argmin`].
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 1, 3], [], [null, 4]]")?;
    /// assert_eq!(x.argmax(1).to_json()?, "[0,null,1]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn argmax(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("argmax", Reducer::Arg(Extreme::Max), Nan::Number, &options.into())
    }

    /// Whether any number is true or not zero, like `ak.any`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[false, true], [], [false]]")?;
    /// assert_eq!(x.any(1).to_json()?, "[true,false,false]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn any(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("any", Reducer::Any, Nan::Number, &options.into())
    }

    /// Whether every number is true or not zero, like `ak.all`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[false, true], [], [true]]")?;
    /// assert_eq!(x.all(1).to_json()?, "[false,true,true]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn all(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("all", Reducer::All, Nan::Number, &options.into())
    }

    /// Counts the numbers that are not missing, like `ak.count`. [`Array::num`] gives the lengths of lists.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[0, 2], [], [4, null]]")?;
    /// assert_eq!(x.count(1).to_json()?, "[2,0,1]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn count(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("count", Reducer::Count, Nan::Number, &options.into())
    }

    /// Counts the numbers that are true or not zero, like `ak.count_nonzero`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[0, 2], [], [4, null]]")?;
    /// assert_eq!(x.count_nonzero(1).to_json()?, "[1,0,1]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn count_nonzero(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("count_nonzero", Reducer::CountNonzero, Nan::Number, &options.into())
    }

    /// The greatest number less the least, like `ak.ptp`.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[3, 1, 8], [], [4]]")?;
    /// assert_eq!(x.ptp(1).to_json()?, "[7,null,0]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn ptp(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("ptp", Reducer::Ptp, Nan::Number, &options.into())
    }

    /// [`Array::sum`] with NaN taken as missing, like `ak.nansum`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 3.0, 2.0]);
    /// assert_eq!(x.nansum(0).item::<f64>()?, 5.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nansum(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("nansum", Reducer::Sum, Nan::Missing, &options.into())
    }

    /// [`Array::prod`] with NaN taken as missing, like `ak.nanprod`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 3.0, 2.0]);
    /// assert_eq!(x.nanprod(0).item::<f64>()?, 6.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanprod(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("nanprod", Reducer::Prod, Nan::Missing, &options.into())
    }

    /// [`Array::min`] with NaN taken as missing, like `ak.nanmin`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 3.0, 2.0]);
    /// assert_eq!(x.nanmin(0).item::<f64>()?, 2.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanmin(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("nanmin", Reducer::Extreme(Extreme::Min), Nan::Missing, &options.into())
    }

    /// [`Array::max`] with NaN taken as missing, like `ak.nanmax`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 3.0, 2.0]);
    /// assert_eq!(x.nanmax(0).item::<f64>()?, 3.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanmax(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("nanmax", Reducer::Extreme(Extreme::Max), Nan::Missing, &options.into())
    }

    /// [`Array::argmin`] with NaN taken as missing, like `ak.nanargmin`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 3.0, 2.0]);
    /// assert_eq!(x.nanargmin(0).item::<i64>()?, 2);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanargmin(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("nanargmin", Reducer::Arg(Extreme::Min), Nan::Missing, &options.into())
    }

    /// [`Array::argmax`] with NaN taken as missing, like `ak.nanargmax`.
    ///
    /// ```
    /// let x = gawky::Array::from(vec![f64::NAN, 3.0, 2.0]);
    /// assert_eq!(x.nanargmax(0).item::<i64>()?, 1);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn nanargmax(&self, options: impl Into<Reduce>) -> Array {
        self.reduce("nanargmax", Reducer::Arg(Extreme::Max), Nan::Missing, &options.into())
    }

    #[track_caller]
    fn reduce(&self, operation: &'static str, reducer: Reducer, nan: Nan, options: &Reduce) -> Array {
        self.record(operation, |cx, array| {
            walk::reduce(cx, array, options, &|groups, items| {
                reducer.apply(cx, groups, &Numbers::of(items)?.with(nan), options)
            })
        })
    }
}
