//! Folds lists.
//!
//! Short lists are folded side by side. Longer ones are read as whole vectors, masked past their end, and the vectors
//! of many lists are then folded together, pair by pair. A list's place among the others changes no rounding.

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Fold, Result, Scalar};

use super::booleans::count_lists;
use crate::lists::Starts;
use crate::lists::short::{self, BATCH, Group};
use crate::processor::element::{Element, Folder, Word, with_folder};
use crate::processor::vector::{self, LANES, Mask, Vector};
use crate::processor::{Simd, vectorized};

/// The items of a longer list that one turn of a loop takes.
const STRIDE: usize = 4 * LANES;

/// Among lists that are shorter on average, few reach past half a stride, and a turn takes only that.
const MIN_MEAN_FOR_STRIDE: usize = 12;

/// Longer lists are folded alone, in their wide type.
const LONG: usize = 256;

/// The dtype of a partial fold.
pub fn wide(dtype: DType) -> DType {
    if dtype.is_float() { DType::F64 } else { dtype }
}

/// Folds all values into their [`wide`] dtype. Booleans sum to an int32.
pub fn total(simd: Simd, fold: Fold, dtype: DType, values: &[u8]) -> Scalar {
    if dtype == DType::Bool {
        let count = vectorized!(simd => values.iter().map(|&value| i32::from(value)).sum::<i32>());
        return match fold {
            Fold::Min => Scalar::from(count as usize == values.len()),
            Fold::Max => Scalar::from(count > 0),
            _ => Scalar::from(count),
        };
    }
    let total = with_folder!(fold, dtype, F, T => Scalar::from(fold_long::<F, T>(simd, cast_slice(values))));
    Scalar::from_bits(wide(dtype), total.bits())
}

#[inline(never)]
pub fn fold_long<F: Folder, T: Element>(simd: Simd, values: &[T]) -> T::Wide {
    // The compiler may reorder integers by itself, and makes gathers of the loop below.
    if !T::DTYPE.is_float() {
        return vectorized!(simd => values.iter().fold(F::identity(), |total, item| F::apply(total, item.widen())));
    }
    match F::FOLD {
        Fold::Min | Fold::Max => fold_in_lanes::<F, T, T>(simd, values, |item| item).widen(),
        Fold::Sum | Fold::Product => fold_in_lanes::<F, T, T::Wide>(simd, values, T::widen),
    }
}

#[inline(always)]
fn fold_in_lanes<F: Folder, T: Element, W: Element>(simd: Simd, values: &[T], widen: impl Fn(T) -> W) -> W {
    // Enough to hide the latency of the widest vectors.
    const ACCUMULATORS: usize = 32;
    let mut totals = [F::identity::<W>(); ACCUMULATORS];
    let (chunks, tail) = values.as_chunks::<ACCUMULATORS>();
    let accumulators = &mut totals;
    vectorized!(simd => {
        let mut totals = *accumulators;
        for chunk in chunks {
            for (total, item) in totals.iter_mut().zip(chunk) {
                *total = F::apply(*total, widen(*item));
            }
        }
        *accumulators = totals;
        accumulators.iter_mut().zip(tail).for_each(|(total, item)| *total = F::apply(*total, widen(*item)));
    });
    for half in [16, 8, 4, 2, 1] {
        (0..half).for_each(|lane| totals[lane] = F::apply(totals[lane], totals[lane + half]));
    }
    totals[0]
}

/// Folds each list. `values` begins with the first list. Booleans can only be summed, to int32.
pub fn reduce(simd: Simd, out: &mut [u8], fold: Fold, dtype: DType, values: &[u8], starts: Starts) -> Result<()> {
    if dtype == DType::Bool {
        return count_lists(simd, cast_slice_mut(out), values, starts);
    }
    with_folder!(fold, dtype, F, T => reduce_lists::<F, T>(simd, cast_slice_mut(out), cast_slice(values), starts));
    Ok(())
}

fn reduce_lists<F: Folder, T: Element>(simd: Simd, out: &mut [T], values: &[T], starts: Starts) {
    let results = &mut *out;
    vectorized!(simd => {
        short::each_group(simd, results, values, starts, #[inline(always)] |group| fold_group::<F, T>(simd, group));
    });
    fold_longer::<F, T>(simd, out, values, starts);
}

#[inline(always)]
fn fold_group<F: Folder, T: Element>(simd: Simd, group: &Group<T>) -> Vector<T> {
    macro_rules! tree {
        ($place:literal) => {
            fold_masked::<F, T>(simd, [F::identity(); LANES], group.items[$place], group.reach(simd, $place))
        };
        (($left:tt, $right:tt)) => {
            vector::fold::<F, T>(simd, tree!($left), tree!($right))
        };
    }
    tree!((((0, 1), (2, 3)), ((4, 5), (6, 7))))
}

#[inline(never)]
fn fold_longer<F: Folder, T: Element>(simd: Simd, out: &mut [T], values: &[T], starts: Starts) {
    let (mut partials, mut halves, mut found) =
        ([[T::ZERO; LANES]; BATCH], [T::ZERO; BATCH * LANES / 2], [0; BATCH + LANES]);
    let (partials, halves, found, first) = (&mut partials, &mut halves, &mut found, starts[0]);
    let stride = if values.len() < MIN_MEAN_FOR_STRIDE * out.len() { 2 * LANES } else { STRIDE };
    vectorized!(simd => {
        for (out, batch) in out.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
            let starts = &starts[batch..=batch + out.len()];
            let longer = short::longer_lists(simd, found, starts);
            for (partial, &list) in partials.iter_mut().zip(longer) {
                let [start, end] = [0, 1].map(|side| (starts[usize::from(list) + side] - first) as usize);
                if end - start > LONG || end + STRIDE > values.len() {
                    fold_alone::<F, T>(simd, partial, &values[start..end]);
                    continue;
                }
                let mut totals = [F::identity(); LANES];
                let mut position = start;
                while position < end {
                    let masks = T::Bits::STEP[STRIDE - (end - position).min(STRIDE)..][..STRIDE].as_chunks().0;
                    let items = values[position..][..STRIDE].as_chunks().0;
                    for k in 0..STRIDE / LANES {
                        if k < 2 || stride == STRIDE {
                            totals = fold_masked::<F, T>(simd, totals, items[k], masks[k]);
                        }
                    }
                    position += stride;
                }
                *partial = totals;
            }
            let (lanes, lists) = (partials.as_flattened_mut(), longer.len());
            fold_pairs::<F, T>(&mut halves[..4 * lists], lanes);
            fold_pairs::<F, T>(&mut lanes[..2 * lists], halves);
            fold_pairs::<F, T>(&mut halves[..lists], lanes);
            longer.iter().zip(&*halves).for_each(|(&list, &total)| out[usize::from(list)] = total);
        }
    });
}

/// Folds a list into a vector, in the same order as its neighbours unless it is long.
#[inline(never)]
fn fold_alone<F: Folder, T: Element>(simd: Simd, partial: &mut Vector<T>, items: &[T]) {
    *partial = [F::identity(); LANES];
    if items.len() > LONG {
        partial[0] = T::narrow(fold_long::<F, T>(simd, items));
    } else {
        items.iter().zip((0..LANES).cycle()).for_each(|(&item, lane)| partial[lane] = F::apply(partial[lane], item));
    }
}

#[inline(always)]
fn fold_masked<F: Folder, T: Element>(simd: Simd, totals: Vector<T>, items: Vector<T>, mask: Mask<T>) -> Vector<T> {
    vector::fold::<F, T>(simd, totals, vector::choose(simd, mask, items, [F::identity(); LANES]))
}

#[inline(always)]
fn fold_pairs<F: Folder, T: Element>(out: &mut [T], pairs: &[T]) {
    for (out, &[left, right]) in out.iter_mut().zip(pairs.as_chunks().0) {
        *out = F::apply(left, right);
    }
}
