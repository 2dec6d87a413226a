//! Quantiles, by sorting each list.

use crate::array::Array;
use crate::error::fail;
use crate::layout::{Layout, NOT_A_TIME};
use crate::ops::Axis;
use crate::ops::reduce::Numbers;
use crate::plan::{Binary, Domain, Extreme, Node, Scalar, Segments, Unary};
use crate::types::{DType, Storage};

impl Array {
    /// The median of each innermost list: see [`Array::quantile`].
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[9, 1, 2], [], [4, null, 5]]")?;
    /// assert_eq!(x.median(1).to_json()?, "[2.0,null,4.5]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn median(&self, axis: impl Into<Axis>) -> Array {
        Array::compose("median", &[self], || Ok(self.quantile(0.5, axis)))
    }

    /// The value below which a share `q` of each innermost list lies, interpolated linearly, like `np.quantile`.
    ///
    /// Missing values are skipped, an empty list gives a missing value, and NaN gives NaN. Float32 stays float32,
    /// and other numbers become float64. Times keep their dtype, and are rounded to the nearest tick.
    ///
    /// ```
    /// let x = gawky::Array::from_json("[[0, 10], [], [20]]")?;
    /// assert_eq!(x.quantile(0.25, gawky::Axis::All).item::<f64>()?, 5.0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn quantile(&self, q: f64, axis: impl Into<Axis>) -> Array {
        let axis = axis.into();
        if axis == Axis::All {
            return Array::compose("quantile", &[self], || Ok(self.flatten(axis).quantile(q, 0)));
        }
        self.per_list("quantile", axis, |_, lists, items, _| {
            let Numbers { dtype, values, present, .. } = Numbers::of(items)?;
            if !(0.0..=1.0).contains(&q) {
                fail!(Value, "the share must be from 0 to 1, not {q}");
            }
            if dtype.is_complex() {
                fail!(Type, "needs real numbers or times, not {dtype}");
            }
            let storage = if dtype == DType::Float32 { Storage::F32 } else { Storage::F64 };
            let (outer, lists) = (lists.outer(), Segments::new(lists.outer(), &Domain::projection(&present)));
            let values = values.spread(lists.inner());
            let order = lists.argsort(Extreme::Min, &values);
            let ranked = |rank: &Node| values.pick(outer, &order.pick(outer, rank));

            let last = lists.counts().sub(&Node::constant(outer, 1));
            let (below, share) = rank(&last, q, storage);
            let (low, high, least) =
                (ranked(&below), ranked(&below.add(&below.like(1)).minimum(&last)), ranked(&last.like(0)));
            let quantiles = if dtype.time_unit().is_some() {
                let ticks = least.equal(&least.like(NOT_A_TIME)).select(&least, &ticks_between(&low, &high, &share));
                Layout::typed_leaf(dtype, ticks, None)
            } else {
                let [low, high, least] = [low, high, least].map(|ranked| ranked.cast(storage));
                let between = low.mul(&share.like(1).sub(&share)).add(&high.mul(&share));
                let exact = share.equal(&share.like(0));
                Layout::leaf(least.is_nan().select(&least, &exact.select(&low, &between)))
            };
            Ok(Layout::option(&last.ge(&last.like(0)), quantiles))
        })
    }
}

/// A float64 share of the way from one time to a later one. Float64 cannot tell today's nanoseconds apart, so only the
/// distance passes through it, and for a median not even that. A tie goes to the earlier tick.
fn ticks_between(low: &Node, high: &Node, share: &Node) -> Node {
    let (distance, half) = (high.sub(low).cast(Storage::U64), share.like_real(0.5));
    let rounded = distance.cast(Storage::F64).mul(share).sub(&half).unary(Unary::Ceil).cast(Storage::U64);
    let step = share.equal(&half).select(&distance.binary(Binary::Shr, &distance.like(1)), &rounded.minimum(&distance));
    low.add(&step.cast(Storage::I64))
}

/// `q * last` as a whole int32 part and a fraction. Float32 could not count a long list, and not every device has
/// float64, so for float32 the product is in fixed point.
fn rank(last: &Node, q: f64, storage: Storage) -> (Node, Node) {
    const ONE: i64 = 1 << 32;
    if storage == Storage::F64 {
        let rank = last.cast(storage).mul(&Node::scalar(last.domain(), q));
        return (rank.cast(Storage::I32), rank.sub(&rank.unary(Unary::Floor)));
    }
    let rank = last.cast(Storage::I64).mul(&Node::scalar(last.domain(), (q * ONE as f64).round() as i64));
    let fraction = rank.and(&rank.like(ONE - 1)).cast(storage);
    let unit = Node::constant(last.domain(), Scalar::float(storage, (ONE as f64).recip()));
    (rank.floor_div(&rank.like(ONE)).cast(Storage::I32), fraction.mul(&unit))
}
