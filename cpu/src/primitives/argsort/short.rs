//! Sorts short lists by comparing all pairs of their items, which takes no branch on the keys.

use std::array::from_fn;

use gawky_kernels::Result;

use crate::lists::Starts;
use crate::lists::short::{self, BATCH, Group};
use crate::memory::{Aligned, Block};
use crate::processor::element::{Element, Sum, Word};
use crate::processor::vector::{self, LANES, Vector};
use crate::processor::{Simd, vectorized};

/// Up to this length, comparing all pairs beats a radix sort.
pub(super) const MAX_SHORT: usize = 128;

/// The ranks that may be read past the last list.
pub(super) const PADDING: usize = 4 * LANES;

/// A place in a list of a group takes so many bits, and the places of the whole list one word.
const PLACE_BITS: u32 = 4;

/// Sorts the lists that a group can hold, and leaves any places in the others.
pub(super) fn sort_shortest<W: Element>(simd: Simd, out: &mut [u32], padded: &[W], starts: Starts) -> Result<()> {
    let mut orders = Block::new(starts.len() - 1, size_of::<u32>())?;
    let (orders, places) = (orders.elements_mut::<u32>(), &mut *out);
    vectorized!(simd => {
        short::each_group(simd, orders, padded, starts, #[inline(always)] |group, _| order_of_group(simd, group));
        // Later lists overwrite the excess.
        for (&order, list) in orders.iter().zip(starts.ranges()) {
            let highest = vector::shift_left(simd, [order; LANES], from_fn(|place| u32::BITS - PLACE_BITS * (place as u32 + 1)));
            let sorted = vector::shift_right(simd, highest, [u32::BITS - PLACE_BITS; LANES]);
            match places[list.start..].first_chunk_mut() {
                Some(room) => *room = sorted,
                None => write_part(&mut places[list], sorted),
            }
        }
    });
    Ok(())
}

#[inline(never)]
fn write_part(out: &mut [u32], sorted: Vector<u32>) {
    out.copy_from_slice(&sorted[..out.len()]);
}

/// An item moves on past each later one that is less, and back past each earlier one that is greater.
#[inline(always)]
fn order_of_group<W: Element>(simd: Simd, group: &Group<W>) -> Vector<u32> {
    let (mut keys, mut targets, mut order) = (group.items, [[W::Bits::ZERO; LANES]; LANES], [0; LANES]);
    macro_rules! with_each_place {
        ($($place:literal)*) => {
            $(keys[$place] = vector::choose(simd, group.reach(simd, $place), keys[$place], [W::HIGHEST; LANES]);)*
            $(targets[$place] = [W::Bits::from_usize($place); LANES];)*
            with_each_place!(@pairs $($place)*);
        };
        (@pairs) => {};
        (@pairs $place:literal $($later:literal)*) => {
            $(
                // A mask that is set is -1.
                let trades = vector::less::<W, false>(simd, keys[$later], keys[$place]);
                targets[$place] = vector::subtract(simd, targets[$place], trades);
                targets[$later] = vector::fold::<Sum, _>(simd, targets[$later], trades);
            )*
            let bits = vector::shift_left(simd, vector::narrow(simd, targets[$place]), [PLACE_BITS.ilog2(); LANES]);
            order = vector::fold::<Sum, u32>(simd, order, vector::shift_left(simd, [$place; LANES], bits));
            with_each_place!(@pairs $($later)*);
        };
    }
    with_each_place!(0 1 2 3 4 5 6 7);
    order
}

/// Sorts the lists that no group can hold, up to [`MAX_SHORT`] items: an item goes after those that are less, and after
/// the equal ones so far. `break_ties` gets the order of each list that has equal words, and where the list starts.
#[inline(never)]
pub(super) fn sort_short(
    simd: Simd,
    out: &mut [u32],
    padded: &[i32],
    starts: Starts,
    break_ties: &dyn Fn(&mut [u32], usize),
) {
    let (found, lesser, first) = (&mut [0; BATCH + LANES], &mut Aligned([[0; LANES]; MAX_SHORT / LANES]).0, starts[0]);
    vectorized!(simd => {
        for batch in (0..starts.len() - 1).step_by(BATCH) {
            let starts = &starts[batch..starts.len().min(batch + BATCH + 1)];
            for list in short::longer_lists(simd, found, starts).iter().map(|&list| usize::from(list)) {
                let (start, len) = ((starts[list] - first) as usize, (starts[list + 1] - starts[list]) as usize);
                let ordered_pairs = match len {
                    _ if len > MAX_SHORT => continue,
                    _ if len <= 2 * LANES => count_lesser::<2>(simd, lesser, &padded[start..], len),
                    _ => count_lesser::<4>(simd, lesser, &padded[start..], len),
                };
                let (out, lesser) = (&mut out[start..start + len], &lesser.as_flattened()[..len]);
                if ordered_pairs == len * (len - 1) / 2 {
                    (0..).zip(lesser).for_each(|(place, &lesser)| out[lesser as usize] = place);
                    continue;
                }
                let mut equal = [0u8; MAX_SHORT];
                for (place, &lesser) in (0..).zip(lesser) {
                    let lesser = lesser as usize % MAX_SHORT;
                    out[lesser + usize::from(equal[lesser])] = place;
                    equal[lesser] += 1;
                }
                break_ties(out, start);
            }
        }
    });
}

/// For each of the first `len` words, how many of those are less; and the sum of that. It does `N` vectors at a time.
#[inline(always)]
fn count_lesser<const N: usize>(simd: Simd, out: &mut [Vector<u32>], padded: &[i32], len: usize) -> usize {
    let (blocks, mut total) =
        (&padded.as_chunks::<LANES>().0.as_chunks::<N>().0[..len.div_ceil(N * LANES)], [0; LANES]);
    for (block, (out, &words)) in out.as_chunks_mut::<N>().0.iter_mut().zip(blocks).enumerate() {
        let mut counts = [[0; LANES]; N];
        for &other in &padded[..len] {
            for k in 0..N {
                counts[k] =
                    vector::subtract(simd, counts[k], vector::less::<i32, false>(simd, [other; LANES], words[k]));
            }
        }
        *out = counts;
        let masks = u32::STEP[PADDING - (len - block * N * LANES).min(PADDING)..][..PADDING].as_chunks().0;
        for k in 0..N {
            total = vector::fold::<Sum, _>(simd, total, vector::keep(simd, masks[k], counts[k]));
        }
    }
    vector::fold_across::<Sum, _>(simd, total)[0] as usize
}
