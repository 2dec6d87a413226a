//! Folds lists, and finds their best items.

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Extreme, Fold, Scalar};

use super::element::{Element, Folder, Seeker, with_folder};
use super::lists::ranges;
use crate::simd::{Simd, vectorized};

/// Independent accumulators, enough to hide the latency of the widest vectors.
const ACCUMULATORS: usize = 32;

/// The dtype of a partial fold.
pub fn wide(dtype: DType) -> DType {
    if dtype.is_float() { DType::F64 } else { dtype }
}

/// Folds all values into their [`wide`] dtype.
pub fn total(simd: Simd, fold: Fold, dtype: DType, values: &[u8]) -> Scalar {
    let total = with_folder!(fold, dtype, F, T => fold_long::<F, T>(simd, cast_slice(values)).to_scalar());
    Scalar::from_bits(wide(dtype), total.bits())
}

#[inline(never)]
pub(super) fn fold_long<F: Folder, T: Element>(simd: Simd, values: &[T]) -> T::Wide {
    vectorized!(simd => {
        let mut totals = [F::identity::<T::Wide>(); ACCUMULATORS];
        let (chunks, tail) = values.as_chunks::<ACCUMULATORS>();
        for chunk in chunks {
            for (total, item) in totals.iter_mut().zip(chunk) {
                *total = F::apply(*total, item.widen());
            }
        }
        let total = totals.into_iter().fold(F::identity(), F::apply);
        tail.iter().fold(total, |total, item| F::apply(total, item.widen()))
    })
}

/// Folds each list. `values` begins with the first list.
pub fn reduce(simd: Simd, out: &mut [u8], fold: Fold, dtype: DType, values: &[u8], starts: &[u32]) {
    with_folder!(fold, dtype, F, T => fold_lists::<F, T>(simd, cast_slice_mut(out), cast_slice(values), starts));
}

fn fold_lists<F: Folder, T: Element>(simd: Simd, out: &mut [T], values: &[T], starts: &[u32]) {
    for (out, list) in out.iter_mut().zip(ranges(starts)) {
        *out = T::narrow(match &values[list] {
            long if long.len() > 2 * ACCUMULATORS => fold_long::<F, T>(simd, long),
            short => short.iter().fold(F::identity(), |total, item| F::apply(total, item.widen())),
        });
    }
}

/// The items that an arg reduction chooses among.
#[derive(Clone, Copy)]
pub struct Contest<'a> {
    pub extreme: Extreme,
    pub dtype: DType,
    pub values: &'a [u8],
    pub mask: Option<&'a [u8]>,
}

macro_rules! with_seeker {
    ($contest:expr, $S:ident, $T:ident => $body:expr) => {
        match $contest.extreme {
            Extreme::Min => with_folder!(@ordered Min, $contest.dtype, $S, $T => $body),
            Extreme::Max => with_folder!(@ordered Max, $contest.dtype, $S, $T => $body),
        }
    };
}

impl Contest<'_> {
    /// The place of the best item in each list, or -1.
    pub fn winners(self, _simd: Simd, out: &mut [i32], starts: &[u32]) {
        with_seeker!(self, S, T => {
            let values: &[T] = cast_slice(self.values);
            for (out, list) in out.iter_mut().zip(ranges(starts)) {
                let entrants = list.clone().filter(|&item| self.mask.is_none_or(|mask| mask[item] != 0));
                *out = best::<S, T>(values, entrants).map_or(-1, |best| (best - list.start) as i32);
            }
        });
    }

    /// Of a part of a list, the places and values of the items that could win the whole list, in order: the first
    /// to take part, in case it is a leading NaN, and the best of the others.
    pub fn finalists(self, _simd: Simd) -> impl Iterator<Item = (usize, Scalar)> {
        let finalists = with_seeker!(self, S, T => {
            let values: &[T] = cast_slice(self.values);
            let mut entrants = (0..values.len()).filter(|&item| self.mask.is_none_or(|mask| mask[item] != 0));
            let first = entrants.next();
            let other = best::<S, T>(values, entrants.filter(|&item| !Element::is_nan(values[item])));
            [first, other].map(|item| item.map(|item| (item, values[item].to_scalar())))
        });
        finalists.into_iter().flatten()
    }
}

fn best<S: Seeker, T: Element>(values: &[T], entrants: impl Iterator<Item = usize>) -> Option<usize> {
    entrants.reduce(|best, item| if S::prefers(values[item], values[best]) { item } else { best })
}
