//! Folds lists.
//!
//! A loop over a short list costs a branch miss, which is more than its work. So each list is read as whole vectors,
//! masked past its end, and the vectors of many lists are then folded together, pair by pair.

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Fold, Result, Scalar};

use super::element::{Element, Folder, Word, blend, with_folder};

use super::{expand, gather, scan};
use crate::memory::{Block, prefetch};
use crate::simd::{Simd, vectorized};

pub const LANES: usize = 8;

/// The items of a list, after its first vector, that one turn of a loop takes.
const STRIDE: usize = 4 * LANES;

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
pub(super) fn fold_long<F: Folder, T: Element>(simd: Simd, values: &[T]) -> T::Wide {
    // Enough to hide the latency of the widest vectors.
    const ACCUMULATORS: usize = 32;
    let mut totals = [F::identity::<T::Wide>(); ACCUMULATORS];
    let (chunks, tail) = values.as_chunks::<ACCUMULATORS>();
    let accumulators = &mut totals;
    vectorized!(simd => {
        let mut totals = *accumulators;
        for chunk in chunks {
            for (total, item) in totals.iter_mut().zip(chunk) {
                *total = F::apply(*total, item.widen());
            }
        }
        *accumulators = totals;
        accumulators.iter_mut().zip(tail).for_each(|(total, item)| *total = F::apply(*total, item.widen()));
    });
    for half in [16, 8, 4, 2, 1] {
        (0..half).for_each(|lane| totals[lane] = F::apply(totals[lane], totals[lane + half]));
    }
    totals[0]
}

/// Folds each list. `values` begins with the first list. Booleans can only be summed, to int32.
pub fn reduce(simd: Simd, out: &mut [u8], fold: Fold, dtype: DType, values: &[u8], starts: &[u32]) -> Result<()> {
    if dtype == DType::Bool {
        return count_lists(simd, cast_slice_mut(out), values, starts);
    }
    with_folder!(fold, dtype, F, T => reduce_lists::<F, T>(simd, cast_slice_mut(out), cast_slice(values), starts));
    Ok(())
}

/// A list's count is a difference of running counts.
fn count_lists(simd: Simd, out: &mut [u32], mask: &[u8], starts: &[u32]) -> Result<()> {
    let mut scratch = Block::new(mask.len() + 1 + 2 * starts.len(), size_of::<u32>())?;
    let (running, rest) = scratch.elements_mut::<u32>().split_at_mut(mask.len() + 1);
    let (at_starts, rebased) = rest.split_at_mut(starts.len());
    scan::starts_of_mask(simd, running, mask);
    if starts[0] != 0 {
        expand::rebase(simd, rebased, DType::U32, cast_slice(starts));
    }
    let index = if starts[0] == 0 { starts } else { rebased };
    gather::in_order(simd, cast_slice_mut(at_starts), DType::U32, cast_slice(running), index);
    expand::counts(simd, out, at_starts);
    Ok(())
}

#[inline(never)]
pub(super) fn reduce_lists<F: Folder, T: Element>(simd: Simd, out: &mut [T], values: &[T], starts: &[u32]) {
    const BATCH: usize = 256;
    let (mut cells, mut halves, mut longer) = ([[T::ZERO; LANES]; BATCH], [T::ZERO; BATCH * LANES / 2], [0u8; BATCH]);
    let (cells, halves, longer) = (&mut cells, &mut halves, &mut longer);
    let (first, roomy) = (starts[0], roomy_lists(starts, values.len(), STRIDE));
    let masks = |len: usize| &T::Bits::STEP[STRIDE - len.min(STRIDE)..][..STRIDE];

    vectorized!(simd => {
            for (out, batch) in out.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
                let (starts, quick) = (&starts[batch..=batch + out.len()], roomy.saturating_sub(batch).min(out.len()));
                let range = |list: usize| (starts[list] - first) as usize..(starts[list + 1] - first) as usize;

                // The next batch is requested meanwhile, since these loops jump about too much for the processor to guess.
    let (ahead, mut unfinished) = (range(out.len() - 1).end - range(0).start, 0);
                for (list, (cell, bounds)) in cells[..quick].iter_mut().zip(starts.windows(2)).enumerate() {
                    let len = (bounds[1] - bounds[0]) as usize;
                    let items = &values[(bounds[0] - first) as usize..][..LANES];
                    prefetch(items.as_ptr().wrapping_add(ahead), 1);
    *cell = fold_masked::<F, T>([F::identity(); LANES], items, masks(len));
                    longer[unfinished % BATCH] = list as u8;
                    unfinished += usize::from(len > LANES);
                }
                for &list in &longer[..unfinished] {
                    let (cell, list) = (&mut cells[usize::from(list)], range(list.into()));
                    if list.len() <= LONG {
                        let mut totals = *cell;
                        for position in (list.start + LANES..list.end).step_by(STRIDE) {
                            let (items, masks) = (&values[position..][..STRIDE], masks(list.end - position));
                            prefetch(items.as_ptr().wrapping_add(ahead), STRIDE);
    for lane in (0..STRIDE).step_by(LANES) {
                                totals = fold_masked::<F, T>(totals, &items[lane..], &masks[lane..]);
                            }
                        }
                        *cell = totals;
                    } else {
                        fold_alone::<F, T>(simd, cell, &values[list]);
                    }
                }
                (quick..out.len()).for_each(|list| fold_alone::<F, T>(simd, &mut cells[list], &values[range(list)]));

                let (lanes, lists) = (cells.as_flattened_mut(), out.len());
                fold_pairs::<F, T>(&mut halves[..4 * lists], lanes);
                fold_pairs::<F, T>(&mut lanes[..2 * lists], halves);
                fold_pairs::<F, T>(out, lanes);
            }
        });
}

/// How many of the first lists end at least `room` before the end of the `len` values.
pub(super) fn roomy_lists(starts: &[u32], len: usize, room: usize) -> usize {
    starts[1..].partition_point(|&end| (end - starts[0]) as usize + room <= len)
}

/// Folds a list into a cell, in the same order as its neighbours unless it is long.
#[inline(never)]
fn fold_alone<F: Folder, T: Element>(simd: Simd, cell: &mut [T; LANES], items: &[T]) {
    *cell = [F::identity(); LANES];
    if items.len() > LONG {
        cell[0] = T::narrow(fold_long::<F, T>(simd, items));
    } else {
        items.iter().zip((0..LANES).cycle()).for_each(|(&item, lane)| cell[lane] = F::apply(cell[lane], item));
    }
}

#[inline(always)]
fn fold_masked<F: Folder, T: Element>(mut totals: [T; LANES], items: &[T], masks: &[T::Bits]) -> [T; LANES] {
    let (items, masks) = (&items[..LANES], &masks[..LANES]);
    for lane in 0..LANES {
        totals[lane] = F::apply(totals[lane], blend(masks[lane], items[lane], F::identity()));
    }
    totals
}

#[inline(always)]
fn fold_pairs<F: Folder, T: Element>(out: &mut [T], pairs: &[T]) {
    for (out, &[left, right]) in out.iter_mut().zip(pairs.as_chunks().0) {
        *out = F::apply(left, right);
    }
}
