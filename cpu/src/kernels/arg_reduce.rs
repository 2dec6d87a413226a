//! Finds the best item of each list: first its value, by a fold that skips NaN, and then the first place that holds it.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::cast_slice;
use gawky_kernels::{DType, Extreme, Result, Scalar};

use super::element::{Element, Folder, with_folder};
use super::lists::ranges;
use super::map;
use super::reduce::{reduce_lists, roomy_lists};
use crate::memory::Block;
use crate::simd::{Simd, vectorized};

/// The place of no item: -1 as an int32.
pub(super) const NOWHERE: u32 = u32::MAX;

/// The items that an arg reduction chooses among. They are numbers.
#[derive(Clone, Copy)]
pub struct Contest<'a> {
    pub extreme: Extreme,
    pub dtype: DType,
    pub values: &'a [u8],
    pub mask: Option<&'a [u8]>,
}

/// Evaluates an expression with `$S` naming an extreme's `Seeker`, and `$T` the type of a number.
macro_rules! with_seeker {
    ($extreme:expr, $dtype:expr, $S:ident, $T:ident => $body:expr) => {
        match $extreme {
            Extreme::Min => with_folder!(@ordered Min, $dtype, $S, $T => $body),
            Extreme::Max => with_folder!(@ordered Max, $dtype, $S, $T => $body),
        }
    };
}
pub(super) use with_seeker;

impl Contest<'_> {
    /// The place of the best item in each list, or -1.
    pub fn winners(self, simd: Simd, out: &mut [u32], starts: &[u32]) -> Result<()> {
        with_seeker!(self.extreme, self.dtype, S, T => {
            self.best_numbers::<S, T>(simd, out, starts)?;
            self.favour_leading_nans::<T>(simd, out, starts);
        });
        Ok(())
    }

    /// Of a part of a list, the places and values of the items that could win the whole list, in order: the first
    /// to take part, in case it is a leading NaN, and the best number.
    pub fn finalists(self, simd: Simd) -> Result<impl Iterator<Item = (usize, Scalar)>> {
        let finalists = with_seeker!(self.extreme, self.dtype, S, T => {
            let (values, mut best) = (cast_slice::<u8, T>(self.values), [NOWHERE]);
            self.best_numbers::<S, T>(simd, &mut best, &[0, values.len() as u32])?;
            let places = [self.first_entrant(0..values.len()), (best[0] != NOWHERE).then_some(best[0] as usize)];
            places.map(|place| place.map(|place| (place, values[place].into())))
        });
        Ok(finalists.into_iter().flatten())
    }

    fn first_entrant(self, mut positions: Range<usize>) -> Option<usize> {
        positions.find(|&position| self.mask.is_none_or(|mask| mask[position] != 0))
    }

    fn best_numbers<S: Folder, T: Element>(self, simd: Simd, out: &mut [u32], starts: &[u32]) -> Result<()> {
        let mut bests = Block::new(out.len(), size_of::<T>())?;
        let mut masked = Block::new(2 * self.mask.map_or(0, <[u8]>::len), size_of::<T>())?;
        let mut entrants: &[T] = cast_slice(self.values);
        if let Some(mask) = self.mask {
            let (selected, losers) = masked.split_at_mut(self.values.len());
            map::fill(simd, losers, self.dtype, S::identity::<T>().into());
            map::select(self.dtype)(simd, selected, &[mask, self.values, losers]);
            entrants = cast_slice(selected);
        }
        reduce_lists::<S, T>(simd, bests.elements_mut(), entrants, starts);
        first_places(simd, out, entrants, bests.elements(), starts);

        // An item that takes no part now looks like the worst number, so it is found where that is the best.
        let Some(mask) = self.mask else { return Ok(()) };
        for ((out, list), &best) in out.iter_mut().zip(ranges(starts)).zip(bests.elements::<T>()) {
            if best == S::identity() {
                let place = list.clone().position(|position| (mask[position] != 0) & (entrants[position] == best));
                *out = place.map_or(NOWHERE, |place| place as u32);
            }
        }
        Ok(())
    }

    fn favour_leading_nans<T: Element>(self, simd: Simd, out: &mut [u32], starts: &[u32]) {
        let values: &[T] = cast_slice(self.values);
        if !self.dtype.is_float() || !vectorized!(simd => values.iter().fold(false, |any, value| any | value.is_nan()))
        {
            return;
        }
        for (out, list) in out.iter_mut().zip(ranges(starts)) {
            if let Some(first) = self.first_entrant(list.clone()).filter(|&first| values[first].is_nan()) {
                *out = (first - list.start) as u32;
            }
        }
    }
}

/// The first place in each list that holds the list's wanted value.
#[inline(never)]
fn first_places<T: Element>(simd: Simd, out: &mut [u32], values: &[T], wanted: &[T], starts: &[u32]) {
    // Most lists should fit one turn of the search.
    let step = if values.len() > 8 * out.len() { 48 } else { 16 };
    let roomy = roomy_lists(starts, values.len(), step);
    vectorized!(simd => {
        for (number, ((out, &wanted), list)) in out.iter_mut().zip(wanted).zip(ranges(starts)).enumerate() {
            let end = if number < roomy { list.end } else { list.end.saturating_sub(step).max(list.start) };
            let mut position = list.start;
            if number < roomy || position < end {
                loop {
                    let windows = values[position..position + step].as_chunks().0;
                    let mut found = u64::from(position + step >= end) << step | matches(simd, &windows[0], wanted);
                    if let [_, second, third] = windows {
                        found |= matches(simd, second, wanted) << 16 | matches(simd, third, wanted) << 32;
                    }
                    if found != 0 {
                        position += found.trailing_zeros() as usize;
                        break;
                    }
                    position += step;
                }
            }
            while number >= roomy && position < list.end && values[position] != wanted {
                position += 1;
            }
            *out = select_unpredictable(position < list.end, (position - list.start) as u32, NOWHERE);
        }
    });
}

/// A bit for each item that equals `wanted`.
#[inline(always)]
fn matches<T: Element>(simd: Simd, items: &[T; 16], wanted: T) -> u64 {
    let bits: Option<u32> = on_x86!(matches(simd, items, wanted));
    bits.unwrap_or_else(|| (0..16).fold(0, |bits, lane| bits | u32::from(items[lane] == wanted) << lane)).into()
}
