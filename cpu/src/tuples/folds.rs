//! Reduces the cells of a group, each lane by itself.

use std::array::from_fn;
use std::hint::select_unpredictable;

use bytemuck::{cast, cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Extreme, Fold};

use super::tables::cells;
use crate::graph::TUPLE_LANES;
use crate::primitives::reduce::NOWHERE;
use crate::processor::element::{Element, ExtremeFolder, Folder, Sum, blend, mask_of, with_extreme, with_folder};
use crate::processor::{Simd, vectorized};

/// Consecutive cells of one group of lists. The lists end together, so the shorter ones begin later.
pub struct GroupSlice<'a> {
    pub values: &'a [u8],
    pub mask: Option<&'a [u8]>,
    /// For each lane, the place of the first cell in its list. It is negative if the list has yet to begin.
    pub places: [i32; TUPLE_LANES],
    /// Whether it opens the group.
    pub is_first: bool,
}

/// What each lane has found so far.
#[derive(Default)]
pub struct Accumulator {
    values: [u64; TUPLE_LANES],
    places: [u32; TUPLE_LANES],
}

impl Accumulator {
    fn values<T: Element>(&mut self) -> &mut [T; TUPLE_LANES] {
        &mut cast_slice_mut(&mut self.values).as_chunks_mut().0[0]
    }
}

/// Takes in a slice, and writes the cell of results so far.
pub type SinkKernel = fn(Simd, &mut [u8], &mut Accumulator, &GroupSlice);

/// Booleans can only be summed, to int32.
pub fn reduce(fold: Fold, dtype: DType) -> SinkKernel {
    if dtype == DType::Bool {
        return |simd, out, accumulator, slice| fold_cells::<Sum, u8, u32>(simd, out, accumulator, slice, u32::from);
    }
    with_folder!(fold, dtype, F, T => |simd, out, accumulator, slice| {
        fold_cells::<F, T, T>(simd, out, accumulator, slice, |item| item);
    })
}

/// The values are not booleans.
pub fn arg_reduce(extreme: Extreme, dtype: DType) -> SinkKernel {
    with_extreme!(extreme, dtype, S, T => arg_of_cells::<S, T>)
}

#[inline(always)]
fn fold_cells<F: Folder, V: Element, T: Element>(
    simd: Simd,
    out: &mut [u8],
    accumulator: &mut Accumulator,
    slice: &GroupSlice,
    convert: impl Fn(V) -> T,
) {
    // Each block is folded alone and then joins a wide total, which keeps the error of a long sum small.
    const BLOCK: usize = 64;
    let totals = accumulator.values::<T::Wide>();
    if slice.is_first {
        *totals = [F::identity(); TUPLE_LANES];
    }
    vectorized!(simd => {
        let mut places = slice.places;
        for block in cells::<V>(slice.values).chunks(BLOCK) {
            let mut partial = [F::identity::<T>(); TUPLE_LANES];
            for cell in block {
                for lane in 0..TUPLE_LANES {
                    let item = blend(mask_of(places[lane] >= 0), convert(cell[lane]), F::identity());
                    partial[lane] = F::apply(partial[lane], item);
                    places[lane] += 1;
                }
            }
            *totals = from_fn(|lane| F::apply(totals[lane], partial[lane].widen()));
        }
        cast_slice_mut(out).copy_from_slice(&from_fn::<_, TUPLE_LANES, _>(|lane| T::narrow(totals[lane])));
    });
}

fn arg_of_cells<S: ExtremeFolder, T: Element>(
    simd: Simd,
    out: &mut [u8],
    accumulator: &mut Accumulator,
    slice: &GroupSlice,
) {
    if slice.is_first {
        (*accumulator.values(), accumulator.places) = ([S::identity::<T>(); TUPLE_LANES], [NOWHERE; TUPLE_LANES]);
    }
    let state = &mut *accumulator;
    vectorized!(simd => {
        let (mut bests, mut winners, mut places) = (*state.values::<T>(), state.places, slice.places);
        macro_rules! consider {
            ($cell:expr, |$lane:ident| $takes_part:expr, $is_first:expr) => {
                for $lane in 0..TUPLE_LANES {
                    let (takes_part, is_first) = ($takes_part, $is_first);
                    let item = blend(mask_of(takes_part), $cell[$lane], S::identity());
                    let wins = is_first & takes_part | S::prefers(item, bests[$lane]);
                    bests[$lane] = S::apply(blend(mask_of(is_first), item, bests[$lane]), item);
                    winners[$lane] = blend(mask_of(wins), cast(places[$lane]), winners[$lane]);
                    places[$lane] += 1;
                }
            };
        }
        match slice.mask {
            None => {
                // Once every list has begun, a cell takes a third of the instructions.
                let (cells, latest) = (cells::<T>(slice.values), places.into_iter().fold(1, i32::min));
                let (early, late) = cells.split_at(cells.len().min((1 - latest) as usize));
                for cell in early {
                    consider!(cell, |lane| places[lane] >= 0, places[lane] <= 0);
                }
                for cell in late {
                    for lane in 0..TUPLE_LANES {
                        let wins = S::prefers(cell[lane], bests[lane]);
                        winners[lane] = select_unpredictable(wins, cast(places[lane]), winners[lane]);
                        bests[lane] = S::apply(bests[lane], cell[lane]);
                        places[lane] += 1;
                    }
                }
            }
            Some(mask) => for (cell, mask) in cells::<T>(slice.values).iter().zip(cells::<u8>(mask)) {
                consider!(cell, |lane| (places[lane] >= 0) & (mask[lane] != 0), winners[lane] == NOWHERE);
            },
        }
        (*state.values(), state.places) = (bests, winners);
    });
    out.copy_from_slice(cast_slice(&accumulator.places));
}
