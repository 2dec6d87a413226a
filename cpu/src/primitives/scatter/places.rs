//! Scatters whose index is each item's place in its list, as in a reduction of an outer axis. A list goes to consecutive
//! slots, so it is folded in as whole vectors, and needs no index.

use crate::lists::Starts;
use crate::processor::element::{Element, Word};
use crate::processor::vector::{self, LANES, Vector};
use crate::processor::{Simd, vectorized};

/// The slots past a target's last that may be given a zero.
pub(super) const PADDING: usize = 4 * LANES;

#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub starts: Starts<'a>,
    /// The place of each list's first item, which is not 0 in a later part of a long list.
    pub first: usize,
}

impl Places<'_> {
    pub(super) fn len(self) -> usize {
        (self.starts[self.starts.len() - 1] - self.starts[0]) as usize
    }

    pub(super) fn each(self) -> impl Iterator<Item = usize> {
        self.starts.ranges().flat_map(move |list| self.first..self.first + list.len())
    }

    /// Adds 1 for each item. A place is in every list that ends after it, so only lengths are counted.
    pub(super) fn count(self, simd: Simd, counts: &mut [u64]) {
        let mut ending = vec![0u32; self.starts.longest(simd) + 1];
        self.starts.ranges().for_each(|list| ending[list.len()] += 1);
        let mut longer = self.starts.len() as u32 - 1;
        for (count, ended) in counts.iter_mut().skip(self.first).zip(ending) {
            longer -= ended;
            *count += u64::from(longer);
        }
    }

    /// Gives `step` the weights whose places are under `length`, a vector at a time, with their slots in each target.
    /// Past the end of a list it gets zeros.
    #[inline(always)]
    pub(super) fn fold<T: Element, W, const N: usize>(
        self,
        simd: Simd,
        targets: [&mut [W]; N],
        length: usize,
        weights: &[T],
        step: impl Fn(Simd, [&mut Vector<W>; N], Vector<T>),
    ) {
        let Some(room) = length.checked_sub(self.first) else { return };
        let targets = targets.map(|target| target[self.first..].as_chunks_mut().0);
        // A loop over a list costs a branch miss unless most lists take one turn.
        if self.len() < (LANES - 2) * (self.starts.len() - 1) {
            vectorized!(simd => self.fold_in_turns::<T, W, N, 1>(simd, targets, room, weights, step));
        } else if size_of::<W>() == 8 {
            vectorized!(simd => self.fold_in_turns::<T, W, N, 2>(simd, targets, room, weights, step));
        } else {
            vectorized!(simd => self.fold_in_turns::<T, W, N, { PADDING / LANES }>(simd, targets, room, weights, step));
        }
    }

    #[inline(always)]
    fn fold_in_turns<T: Element, W, const N: usize, const VECTORS: usize>(
        self,
        simd: Simd,
        targets: [&mut [Vector<W>]; N],
        room: usize,
        weights: &[T],
        step: impl Fn(Simd, [&mut Vector<W>; N], Vector<T>),
    ) {
        let mut targets = targets.map(|target| target.as_chunks_mut::<VECTORS>().0);
        let mut last = [[T::ZERO; LANES]; VECTORS];
        for list in self.starts.ranges() {
            let len = list.len().min(room);
            for turn in 0..len.div_ceil(VECTORS * LANES).max(1) {
                let place = turn * VECTORS * LANES;
                let rest = &weights[list.start + place..];
                let items = match rest.as_chunks().0.first_chunk::<VECTORS>() {
                    Some(items) => items,
                    None => padded(&mut last, rest),
                };
                let masks = T::Bits::STEP[PADDING - (len - place).min(PADDING)..][..PADDING].as_chunks::<LANES>().0;
                let mut slots = targets.each_mut().map(|target| &mut target[turn]);
                for k in 0..VECTORS {
                    let items = vector::keep(simd, masks[k], items[k]);
                    step(simd, slots.each_mut().map(|slots| &mut slots[k]), items);
                }
            }
        }
    }
}

#[inline(never)]
fn padded<'a, T: Element, const VECTORS: usize>(
    room: &'a mut [Vector<T>; VECTORS],
    items: &[T],
) -> &'a [Vector<T>; VECTORS] {
    room.as_flattened_mut()[..items.len()].copy_from_slice(items);
    room
}
