//! Finds the best item of each list: short lists side by side, and each longer one in one pass over it.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::cast_slice;
use gawky_kernels::{DType, Extreme, Result, Scalar};

use super::fold::has_nan;
use crate::lists::Starts;
use crate::lists::short::{self, BATCH, Group};
use crate::memory::{Block, PREFETCH_DISTANCE, prefetch};
use crate::primitives::map;
use crate::processor::element::{Element, ExtremeFolder, Min, Sum, Word, with_extreme};
use crate::processor::vector::{self, LANES, Vector};
use crate::processor::{Simd, vectorized};

/// The place of no item: -1 as an int32.
pub const NOWHERE: u32 = u32::MAX;

/// The items that an arg reduction chooses among. They are numbers.
#[derive(Clone, Copy)]
pub struct ArgReduction<'a> {
    pub extreme: Extreme,
    pub dtype: DType,
    pub values: &'a [u8],
    pub mask: Option<&'a [u8]>,
}

impl ArgReduction<'_> {
    /// The place of the best item in each list, or -1.
    pub fn of_lists(self, simd: Simd, out: &mut [u32], starts: Starts) -> Result<()> {
        with_extreme!(self.extreme, self.dtype, S, T => {
            self.best_numbers::<S, T>(simd, out, starts, self.mask.is_none())?;
            if self.mask.is_some() {
                self.favour_leading_nans::<T>(simd, out, starts);
            }
        });
        Ok(())
    }

    /// Of a part of a list, the places and values of the items that could win the whole list, in order: the first
    /// to take part, in case it is a leading NaN, and the best number.
    pub fn candidates(self, simd: Simd) -> Result<impl Iterator<Item = (usize, Scalar)>> {
        let candidates = with_extreme!(self.extreme, self.dtype, S, T => {
            let (values, mut best) = (cast_slice::<u8, T>(self.values), [NOWHERE]);
            self.best_numbers::<S, T>(simd, &mut best, Starts::new(&[0, values.len() as u32]), false)?;
            let places = [self.first_eligible(0..values.len()), (best[0] != NOWHERE).then_some(best[0] as usize)];
            places.map(|place| place.map(|place| (place, values[place].into())))
        });
        Ok(candidates.into_iter().flatten())
    }

    fn first_eligible(self, mut positions: Range<usize>) -> Option<usize> {
        positions.find(|&position| self.mask.is_none_or(|mask| mask[position] != 0))
    }

    /// With `first_nan_wins`, a list whose very first item is NaN gives that instead.
    fn best_numbers<S: ExtremeFolder, T: Element>(
        self,
        simd: Simd,
        out: &mut [u32],
        starts: Starts,
        first_nan_wins: bool,
    ) -> Result<()> {
        let mut masked = Block::new(2 * self.mask.map_or(0, <[u8]>::len), size_of::<T>())?;
        let mut eligible: &[T] = cast_slice(self.values);
        if let Some(mask) = self.mask {
            let (selected, losers) = masked.split_at_mut(self.values.len());
            map::fill(simd, losers, self.dtype, S::identity::<T>().into());
            map::select(self.dtype)(simd, selected, &[mask, self.values, losers]);
            eligible = cast_slice(selected);
        }
        // The longer lists come first, since they read the items in order, which the processor fetches ahead by itself.
        arg_of_longer::<S, T>(simd, out, eligible, starts);
        let places = &mut *out;
        vectorized!(simd => {
            short::each_group(simd, places, eligible, starts, #[inline(always)] |group, of_longer| {
                let is_longer = vector::narrow(simd, group.reach(simd, LANES));
                let places = vector::choose(simd, is_longer, of_longer, arg_of_group::<S, T>(simd, group));
                if !(T::DTYPE.is_float() && first_nan_wins) {
                    return places;
                }
                let firsts = vector::keep(simd, group.reach(simd, 0), group.items[0]);
                vector::keep(simd, vector::narrow(simd, vector::less::<T, true>(simd, firsts, firsts)), places)
            });
        });

        // An item that takes no part now looks like the worst number, so it is found where that is the best.
        let Some(mask) = self.mask else { return Ok(()) };
        for (out, mut list) in out.iter_mut().zip(starts.ranges()) {
            if *out != NOWHERE && mask[list.start + *out as usize] == 0 {
                let place = list.position(|position| (mask[position] != 0) & (eligible[position] == S::identity()));
                *out = place.map_or(NOWHERE, |place| place as u32);
            }
        }
        Ok(())
    }

    fn favour_leading_nans<T: Element>(self, simd: Simd, out: &mut [u32], starts: Starts) {
        let values: &[T] = cast_slice(self.values);
        // Looking at every value, in vectors, is quicker than at the first of each of many lists.
        if !self.dtype.is_float() || (values.len() < 32 * out.len() && !has_nan(simd, self.dtype, self.values)) {
            return;
        }
        for (out, list) in out.iter_mut().zip(starts.ranges()) {
            if let Some(first) = self.first_eligible(list.clone()).filter(|&first| values[first].is_nan()) {
                *out = (first - list.start) as u32;
            }
        }
    }
}

/// Going backwards, the last item that is at least as good as the others is the first of the best.
#[inline(always)]
fn arg_of_group<S: ExtremeFolder, T: Element>(simd: Simd, group: &Group<T>) -> Vector<u32> {
    let (mut bests, mut places) = ([S::identity::<T>(); LANES], [!T::Bits::ZERO; LANES]);
    macro_rules! consider {
        ($($place:literal)*) => {$(
            let (items, reach) = (group.items[$place], group.reach(simd, $place));
            let wins = vector::keep(simd, reach, vector::beats::<S, T, true>(simd, items, bests));
            places = vector::choose(simd, wins, [T::Bits::from_usize($place); LANES], places);
            bests = vector::choose(simd, wins, items, bests);
        )*};
    }
    consider!(7 6 5 4 3 2 1 0);
    let _ = bests;
    vector::narrow(simd, places)
}

#[inline(never)]
fn arg_of_longer<S: ExtremeFolder, T: Element>(simd: Simd, out: &mut [u32], values: &[T], starts: Starts) {
    let (found, first) = (&mut [0; BATCH + LANES], starts[0]);
    vectorized!(simd => {
        for (out, batch) in out.chunks_mut(BATCH).zip((0..).step_by(BATCH)) {
            let starts = &starts[batch..=batch + out.len()];
            for list in short::longer_lists(simd, found, starts).iter().map(|&list| usize::from(list)) {
                let items = &values[(starts[list] - first) as usize..(starts[list + 1] - first) as usize];
                out[list] = match items.len() {
                    ..128 => arg_of_list::<S, T, 1>(simd, items),
                    _ if size_of::<T>() == 4 => arg_of_list::<S, T, 4>(simd, items),
                    _ => arg_of_list::<S, T, 2>(simd, items),
                };
            }
        }
    });
}

/// Each lane of `N` vectors keeps its best, and where it read that. The items fill the vectors, and the last read overlaps.
#[inline(always)]
fn arg_of_list<S: ExtremeFolder, T: Element, const N: usize>(simd: Simd, items: &[T]) -> u32 {
    let (mut bests, mut reads) = ([[S::identity::<T>(); LANES]; N], [[T::Bits::ZERO; LANES]; N]);
    let (mut start, last) = (0, items.len() - N * LANES);
    loop {
        let (vectors, read) = (items[start..start + N * LANES].as_chunks().0, [T::Bits::from_usize(start); LANES]);
        prefetch(vectors.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE), N);
        for k in 0..N {
            reads[k] = vector::choose(simd, vector::beats::<S, T, false>(simd, vectors[k], bests[k]), read, reads[k]);
            bests[k] = vector::fold::<S, T>(simd, bests[k], vectors[k]);
        }
        if start == last {
            break;
        }
        start = last.min(start + N * LANES);
    }
    let mut best = bests[0];
    for &other in &bests[1..] {
        best = vector::fold::<S, T>(simd, best, other);
    }
    let best = vector::fold_across::<S, T>(simd, best);
    if best[0] == S::identity() {
        return items.iter().position(|&item| item == best[0]).map_or(NOWHERE, |place| place as u32);
    }
    let mut first = [NOWHERE; LANES];
    for k in 0..N {
        let places = vector::fold::<Sum, _>(simd, reads[k], from_fn(|lane| T::Bits::from_usize(k * LANES + lane)));
        let holds_best = vector::beats::<S, T, true>(simd, bests[k], best);
        first = vector::fold::<Min, _>(
            simd,
            first,
            vector::narrow(simd, vector::choose(simd, holds_best, places, [!T::Bits::ZERO; LANES])),
        );
    }
    vector::fold_across::<Min, _>(simd, first)[0]
}
