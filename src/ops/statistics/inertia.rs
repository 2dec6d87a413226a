//! The spread of weighted points about their centre.

use crate::array::Array;
use crate::layout::Layout;
use crate::ops::reduce::{Nan, Reduce};

/// The sum of `weight * |point - centre|²` along an axis, in the float dtype that the three arrays share. It is 0 where
/// the weights add up to 0. Unlike a weighted `var`, it needs no float64.
#[track_caller]
pub(crate) fn inertia(weights: &Array, [x, y]: &[Array; 2], options: &Reduce) -> Array {
    Array::statistic("sum", &[weights, x, y], Nan::Number, options, |statistic| {
        statistic.of(&[], |sample| {
            let (weights, sum) = (&sample.variables[0].values, |items: &_| sample.groups.sum(items, &sample.present));
            let total = sum(weights);
            let total = total.equal(&total.like(0)).select(&total.like(1), &total);
            let [x, y] = [1, 2].map(|axis| {
                let coordinates = &sample.variables[axis].values;
                let distance = coordinates.sub(&sample.groups.spread(&sum(&weights.mul(coordinates)).div(&total)));
                distance.mul(&distance)
            });
            Ok(Layout::leaf(sum(&weights.mul(&x.add(&y)))))
        })
    })
}
