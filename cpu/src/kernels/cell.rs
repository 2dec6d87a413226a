//! Eight numbers as one value, for the loops whose state compilers would scatter over scalar registers.

use std::array::from_fn;

use gawky_kernels::Fold;

use super::element::{Element, Folder, Word, blend};
use crate::simd::Simd;

pub const LANES: usize = 8;

pub type Cell<T> = [T; LANES];

/// All bits or none in each lane.
pub type Mask<T> = Cell<<T as Element>::Bits>;

/// Takes the x86 version of a function if there is one.
macro_rules! or_each_lane {
    ($vector:expr, |$lane:ident| $scalar:expr) => {{
        let vector: Option<_> = $vector;
        if let Some(vector) = vector { vector } else { from_fn(|$lane| $scalar) }
    }};
}

/// Where `x` is less than `y`, or if `OR_EQUAL` no greater.
#[inline(always)]
pub fn less<T: Element, const OR_EQUAL: bool>(simd: Simd, x: Cell<T>, y: Cell<T>) -> Mask<T> {
    or_each_lane!(on_x86!(less::<T, OR_EQUAL>(simd, x, y)), |lane| {
        let holds = if OR_EQUAL { x[lane] <= y[lane] } else { x[lane] < y[lane] };
        if holds { !T::Bits::ZERO } else { T::Bits::ZERO }
    })
}

/// Where `x` is nearer than `y` to the extreme that `F` finds, or if `OR_EQUAL` as near.
#[inline(always)]
pub fn beats<F: Folder, T: Element, const OR_EQUAL: bool>(simd: Simd, x: Cell<T>, y: Cell<T>) -> Mask<T> {
    if F::FOLD == Fold::Min { less::<T, OR_EQUAL>(simd, x, y) } else { less::<T, OR_EQUAL>(simd, y, x) }
}

#[inline(always)]
pub fn choose<T: Element>(simd: Simd, mask: Mask<T>, then: Cell<T>, otherwise: Cell<T>) -> Cell<T> {
    or_each_lane!(on_x86!(choose(simd, mask, then, otherwise)), |lane| blend(mask[lane], then[lane], otherwise[lane]))
}

#[inline(always)]
pub fn fold<F: Folder, T: Element>(simd: Simd, totals: Cell<T>, items: Cell<T>) -> Cell<T> {
    or_each_lane!(on_x86!(fold::<F, T>(simd, totals, items)), |lane| F::apply(totals[lane], items[lane]))
}

/// Gives every lane the fold of all lanes.
#[inline(always)]
pub fn fold_across<F: Folder, T: Element>(simd: Simd, mut cell: Cell<T>) -> Cell<T> {
    for distance in [4, 2, 1] {
        let partners = or_each_lane!(on_x86!(swap_lanes(simd, cell, distance)), |lane| cell[lane ^ distance]);
        cell = fold::<F, T>(simd, cell, partners);
    }
    cell
}

/// The lengths of the lists that have these starts.
#[inline(always)]
pub fn lens<W: Word>(simd: Simd, starts: &[u32]) -> Cell<W> {
    or_each_lane!(on_x86!(lens(simd, starts)), |lane| W::from_usize((starts[lane + 1] - starts[lane]) as usize))
}

/// For each place, the item of each list.
#[inline(always)]
pub fn side_by_side<T: Element>(simd: Simd, lists: [&Cell<T>; LANES]) -> [Cell<T>; LANES] {
    or_each_lane!(on_x86!(side_by_side(simd, lists)), |place| from_fn(|lane| lists[lane][place]))
}
