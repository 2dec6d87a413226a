//! Folds lists.
//!
//! A list is read as whole vectors, masked past its end, and the vectors of eight lists are then folded together, pair
//! by pair. A list's place among the others changes no rounding.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Fold, Result, Scalar};

use super::booleans::count_lists;
use crate::lists::Starts;
use crate::memory::{Aligned, PREFETCH_DISTANCE, prefetch};
use crate::processor::element::{Element, Folder, Word, mask_of, with_folder};
use crate::processor::vector::{self, LANES, Vector, recast};
use crate::processor::{Simd, vectorized};

/// The most items that one turn of a loop over a list takes.
const MAX_TURN: usize = 4 * LANES;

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

pub fn has_nan(simd: Simd, dtype: DType, values: &[u8]) -> bool {
    fn among<T: Element>(simd: Simd, values: &[T]) -> bool {
        let mark = |any: T::Bits, value: &T| any | mask_of(value.is_nan());
        vectorized!(simd => values.iter().fold(T::Bits::ZERO, mark)) != T::Bits::ZERO
    }
    dtype.is_float() && with_float!(dtype, T => among::<T>(simd, cast_slice(values)))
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
fn fold_in_lanes<F: Folder, T: Element, W: Element>(simd: Simd, values: &[T], widen: impl Fn(T) -> W + Copy) -> W {
    // Enough to hide the latency of the widest vectors.
    const ACCUMULATORS: usize = 32;
    let mut totals = [F::identity::<W>(); ACCUMULATORS];
    let (chunks, tail) = values.as_chunks::<ACCUMULATORS>();
    let accumulators = &mut totals;
    vectorized!(simd => {
        let mut totals = *accumulators;
        for chunk in chunks {
            prefetch(chunk.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE), ACCUMULATORS);
            for (total, item) in totals.iter_mut().zip(chunk) {
                *total = F::apply(*total, widen(*item));
            }
        }
        *accumulators = totals;
    });
    totals.iter_mut().zip(tail).for_each(|(total, item)| *total = F::apply(*total, widen(*item)));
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
    // A loop over a list costs a branch miss, so a turn is long enough for nearly all.
    match values.len().saturating_sub(1) / out.len().max(1) {
        ..3 => vectorized!(simd => fold_in_turns::<F, T, 1>(simd, out, values, starts)),
        3..12 => vectorized!(simd => fold_in_turns::<F, T, 2>(simd, out, values, starts)),
        _ => vectorized!(simd => fold_in_turns::<F, T, 4>(simd, out, values, starts)),
    }
}

#[inline(always)]
fn fold_in_turns<F: Folder, T: Element, const VECTORS: usize>(simd: Simd, out: &mut [T], values: &[T], starts: Starts) {
    let (first, partials, mut done) = (starts[0], &mut Aligned([[F::identity(); LANES]; LANES]).0, 0);
    let (origin, turn) = (values.as_ptr().wrapping_sub(first as usize), VECTORS * LANES);
    // Every group prefetches as many items as the mean one has, which spares a branch miss.
    let prefetched = (LANES * values.len() / out.len().max(1)).min(LANES * turn);
    for out in out.as_chunks_mut::<LANES>().0 {
        let bounds = &starts[done..=done + LANES];
        if (bounds[LANES] - first) as usize + turn > values.len() {
            break;
        }
        prefetch(origin.wrapping_add(bounds[0] as usize).wrapping_byte_add(PREFETCH_DISTANCE), prefetched);
        // SAFETY: starts never decrease, and the values go on for a turn after the end of this group's last list.
        let read = |position: usize| unsafe { &*origin.wrapping_add(position).cast::<[Vector<T>; VECTORS]>() };
        let are_long =
            vector::less::<i32, false>(simd, [turn as i32; LANES], recast(vector::lens::<u32>(simd, bounds)));
        if turn < MAX_TURN && !vector::any(simd, are_long) {
            macro_rules! lists {
                ($($lane:literal)*) => {[$({
                    let (start, end) = (bounds[$lane] as usize, bounds[$lane + 1] as usize);
                    fold_last_turn::<F, T, VECTORS>(simd, None, read(start), end - start)
                }),*]};
            }
            // The identity turns a sum of -0 into 0, as it does in the other lists.
            *out = vector::fold::<F, T>(
                simd,
                [F::identity(); LANES],
                vector::fold_each::<F, T>(simd, &lists!(0 1 2 3 4 5 6 7)),
            );
        } else {
            for (partial, bounds) in partials.iter_mut().zip(bounds.windows(2)) {
                let (mut position, end, mut totals) = (bounds[0] as usize, bounds[1] as usize, [F::identity(); LANES]);
                if end - position > LONG {
                    *partial = fold_alone::<F, T>(simd, &values[position - first as usize..end - first as usize]);
                    continue;
                }
                while end - position > turn {
                    for &vector in read(position) {
                        totals = vector::fold::<F, T>(simd, totals, vector);
                    }
                    position += turn;
                }
                *partial = fold_last_turn::<F, T, VECTORS>(simd, Some(totals), read(position), end - position);
            }
            *out = vector::fold_each::<F, T>(simd, partials);
        }
        done += LANES;
    }
    for (out, list) in out[done..].chunks_mut(LANES).zip((done..).step_by(LANES)) {
        for (partial, bounds) in partials.iter_mut().zip(starts[list..].windows(2)) {
            *partial = fold_alone::<F, T>(simd, &values[(bounds[0] - first) as usize..(bounds[1] - first) as usize]);
        }
        out.copy_from_slice(&vector::fold_each::<F, T>(simd, partials)[..out.len()]);
    }
}

/// Folds a list into a vector, in the same order as its neighbours unless it is long.
#[inline(never)]
fn fold_alone<F: Folder, T: Element>(simd: Simd, items: &[T]) -> Vector<T> {
    let mut partial = [F::identity(); LANES];
    if items.len() > LONG {
        partial[0] = T::narrow(fold_long::<F, T>(simd, items));
    } else {
        items.iter().zip((0..LANES).cycle()).for_each(|(&item, lane)| partial[lane] = F::apply(partial[lane], item));
    }
    partial
}

#[inline(always)]
fn fold_last_turn<F: Folder, T: Element, const VECTORS: usize>(
    simd: Simd,
    totals: Option<Vector<T>>,
    items: &[Vector<T>; VECTORS],
    count: usize,
) -> Vector<T> {
    // Extremes skip NaN only if they start from their identity.
    let mut totals = totals.or((F::FOLD != Fold::Sum).then_some([F::identity(); LANES]));
    for k in 0..VECTORS {
        // Masks from a table would be loads, which these loops have too many of.
        let [places, counts] =
            [from_fn(|lane| T::Bits::from_usize(k * LANES + lane)), [T::Bits::from_usize(count); LANES]];
        let mask = recast(vector::less::<<T::Bits as Word>::Signed, false>(simd, recast(places), recast(counts)));
        let items = match F::FOLD {
            Fold::Sum => vector::keep(simd, mask, items[k]),
            _ => vector::choose(simd, mask, items[k], [F::identity(); LANES]),
        };
        totals = Some(if let Some(totals) = totals { vector::fold::<F, T>(simd, totals, items) } else { items });
    }
    totals.unwrap_or([F::identity(); LANES])
}
