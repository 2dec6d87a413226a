//! The softmax, which gives a result for every item and not for every group.

use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Context, Layout};
use crate::ops::reduce::{Groups, Numbers, Reduce, axis_from_top, stored};
use crate::plan::{Fold, Unary};
use crate::types::Family;

impl Array {
    /// The exponential of each number over the sum of those in its list, like `ak.softmax`. The axis must be the
    /// innermost. Large numbers do not overflow.
    ///
    /// ```
    /// let logits = gawky::Array::from_json("[[1000, 1000], [], [3, null]]")?;
    /// assert_eq!(logits.softmax(-1).to_json()?, "[[0.5,0.5],[],[1.0,null]]");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn softmax(&self, options: impl Into<Reduce>) -> Array {
        let options = options.into();
        self.record("softmax", |cx, array| {
            options.allow(&[])?;
            let (axis, (depth, deepest)) = (options.axis.one()?, array.depths());
            if axis_from_top(axis, depth)? + 1 != deepest {
                fail!(Axis, "works only on the innermost axis, not on axis {axis}");
            }
            let masks = options.mask_identity.unwrap_or(false);
            if depth == 1 {
                let shares = shares(cx, &Groups::Whole(array.domain().clone()), array)?;
                return Ok(if masks && options.keepdims { shares.optional() } else { shares });
            }
            array.at_axis(-1, &|_, list| {
                let (lists, items) = list.packed();
                let groups = Groups::Lists(lists.clone());
                let around = |shares| Layout::packed_list(&lists, list.size(), shares);
                let shares = shares(cx, &groups, &items)?;
                // As if divided by the sums, which are missing for empty lists.
                Ok(match (masks, options.keepdims || list.size().is_some()) {
                    (false, _) => around(shares),
                    (true, true) => around(shares.optional()),
                    (true, false) => Layout::option(&groups.any(&items.present()), around(shares)),
                })
            })
        })
    }
}

fn shares(cx: &Context, groups: &Groups, items: &Layout) -> Result<Layout> {
    let numbers = Numbers::of(items)?;
    let dtype = numbers.dtype.inexact();
    if dtype.family() != Family::Float {
        fail!(Type, "needs real numbers, not {dtype}");
    }
    let x = numbers.values.cast(dtype.storage().carrier());
    let greatest = groups.fold(cx, Fold::Max, &x, &numbers.present)?;
    let shift = greatest.unary(Unary::IsInf).select(&greatest.like(0), &greatest);
    let powers = x.sub(&groups.spread(&shift)).unary(Unary::Exp);
    let shares = stored(dtype, [powers.div(&groups.spread(&groups.sum(&powers, &numbers.present)))]);
    Ok(if items.is_option() { Layout::option(&numbers.present, shares) } else { shares })
}
