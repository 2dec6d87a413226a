use gawky_kernels::RegularBins;

use crate::array::Array;
use crate::error::{Result, fail};
use crate::layout::{Kind, Layout};
use crate::plan::{Domain, Node};
use crate::types::Storage;

const MOST_BINS: usize = 1 << 24;

/// The bins of a histogram's axis.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    count: usize,
    low: f64,
    high: f64,
}

impl Bins {
    /// `count` equal bins over `[low, high)`. A value's bin is `floor((x - low) * (count / (high - low)))`,
    /// as float64 computes it, on every device and for every dtype.
    pub fn regular(count: usize, low: f64, high: f64) -> Bins {
        Bins { count, low, high }
    }

    fn checked(&self) -> Result<RegularBins> {
        let Bins { count, low, high } = *self;
        let scale = count as f64 / (high - low);
        if count > MOST_BINS {
            fail!(Limit, "{count} bins are more than the limit of {MOST_BINS}");
        }
        if !(scale.is_finite() && scale > 0.0) {
            fail!(Value, "there cannot be {count} bins from {low} to {high}");
        }
        Ok(RegularBins { count: count as u32, low, scale })
    }
}

impl Array {
    /// Counts all the numbers, at any depth, in bins. Missing values are left out.
    ///
    /// The result is a flat int64 array: underflow, each bin, then overflow, which also has NaN. Histograms that are
    /// evaluated together, by [`eval`](crate::eval) or as the fields of a [`zip`](crate::zip), are filled in one pass.
    ///
    /// ```
    /// use gawky::{Array, Bins};
    ///
    /// let pt = Array::from_json("[[-1, 5, 15], [], [null, 12, 20]]")?;
    /// assert_eq!(pt.histogram(Bins::regular(2, 0.0, 20.0)).to_vec::<i64>()?, [1, 1, 2, 1]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn histogram(&self, bins: Bins) -> Array {
        self.record("histogram", |_, layout| Ok(Layout::leaf(counts(layout, bins.checked()?)?)))
    }
}

fn counts(layout: &Layout, bins: RegularBins) -> Result<Node> {
    let slots = Domain::rows(bins.count as usize + 2);
    let none = Node::constant(&slots, 0i64);
    match layout.kind() {
        Kind::Unknown => Ok(none),
        Kind::Leaf(leaf) if leaf.imaginary().is_none() && leaf.dtype().time_unit().is_none() => {
            let values = leaf.values();
            let exact = if values.storage().size() < 4 || values.storage() == Storage::F32 {
                Storage::F32
            } else {
                Storage::F64
            };
            Ok(values.cast(exact).bin(bins).scatter(None, &slots))
        }
        Kind::List(list) if !layout.is_text() => counts(&list.packed().1, bins),
        Kind::Option(option) => counts(&option.project(), bins),
        Kind::Union(union) => union.projections().try_fold(none, |sum, member| Ok(sum.add(&counts(&member, bins)?))),
        _ => fail!(Type, "only real numbers can be binned, not {}", layout.item_type()),
    }
}
