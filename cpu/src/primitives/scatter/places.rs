//! Scatters whose index is each item's place in its list, as in a reduction of an outer axis. A list goes to consecutive
//! slots, so it is folded in as whole vectors, and needs no index.

use std::array::from_fn;

use crate::lists::Starts;
use crate::processor::element::{Element, Word, blend};
use crate::processor::vector::LANES;
use crate::processor::{Simd, vectorized};

/// The slots past a target's last that may be given a zero.
pub(super) const PADDING: usize = 2 * LANES;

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

    /// Gives `step` each weight whose place is under `length`, with its slot in each target. It also gets some zeros.
    #[inline(always)]
    pub(super) fn fold<T: Element, W: Copy, const N: usize>(
        self,
        simd: Simd,
        targets: [&mut [W]; N],
        length: usize,
        weights: &[T],
        step: impl Fn([&mut W; N], T),
    ) {
        let Some(room) = length.checked_sub(self.first) else { return };
        let targets = targets.map(|target| &mut target[self.first..]);
        // A loop over a list costs a branch miss unless most lists take one turn.
        if self.len() < (LANES - 2) * (self.starts.len() - 1) {
            vectorized!(simd => self.fold_strides::<T, W, N, LANES>(targets, room, weights, step));
        } else {
            vectorized!(simd => self.fold_strides::<T, W, N, PADDING>(targets, room, weights, step));
        }
    }

    #[inline(always)]
    fn fold_strides<T: Element, W: Copy, const N: usize, const STRIDE: usize>(
        self,
        mut targets: [&mut [W]; N],
        room: usize,
        weights: &[T],
        step: impl Fn([&mut W; N], T),
    ) {
        for list in self.starts.ranges() {
            let (len, mut place) = (list.len().min(room), 0);
            loop {
                let rest = &weights[list.start + place..];
                let items = rest.first_chunk::<STRIDE>().copied().unwrap_or_else(|| padded(rest));
                let masks = &T::Bits::STEP[32 - (len - place).min(STRIDE)..][..STRIDE];
                let mut slots = [[targets[0][0]; STRIDE]; N];
                (0..N).for_each(|k| slots[k].copy_from_slice(&targets[k][place..][..STRIDE]));
                for lane in 0..STRIDE {
                    step(slots.each_mut().map(|slots| &mut slots[lane]), blend(masks[lane], items[lane], T::ZERO));
                }
                (0..N).for_each(|k| targets[k][place..][..STRIDE].copy_from_slice(&slots[k]));
                place += STRIDE;
                if place >= len {
                    break;
                }
            }
        }
    }
}

#[inline(never)]
fn padded<T: Element, const STRIDE: usize>(items: &[T]) -> [T; STRIDE] {
    from_fn(|place| items.get(place).copied().unwrap_or(T::ZERO))
}
