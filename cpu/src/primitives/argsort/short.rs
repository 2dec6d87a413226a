//! Sorts short lists by comparing all pairs of their items.

use std::array::from_fn;

use bytemuck::cast_slice;
use gawky_kernels::Result;

use crate::lists::Starts;
use crate::memory::Block;
use crate::primitives::expand;
use crate::processor::element::Word;
use crate::processor::{Simd, vectorized};

/// Up to this length, comparing all pairs in vectors beats a radix sort.
pub(super) const SHORT: usize = 56;
pub(super) const WIDTH: usize = 8;

/// Sorts every short list at once, with no branch for each list: an item moves back past each earlier one that is
/// greater, and on past each later one that is less. `padded` has [`SHORT`] ranks to spare at each end.
pub(super) fn sort_short<W: Word>(simd: Simd, out: &mut [u32], padded: &[W], starts: Starts) -> Result<()> {
    if out.is_empty() {
        return Ok(());
    }
    let (len, first) = (out.len(), starts[0] as usize);
    let mut scratch = Block::zeroed(3 * len.next_multiple_of(WIDTH), size_of::<u32>())?;
    let (locals, rest) = scratch.elements_mut::<u32>().split_at_mut(len.next_multiple_of(WIDTH));
    let (ends, targets) = rest.split_at_mut(locals.len());
    expand::list_starts(simd, &mut targets[..len], starts);
    expand::locals(simd, &mut locals[..len], starts, first);
    expand::list_ends(simd, &mut ends[..len], starts);
    let (before, after, room) =
        (cast_slice::<u32, i32>(locals), bytemuck::cast_slice_mut::<u32, i32>(ends), &mut *targets);
    vectorized!(simd => {
        for (after, position) in after[..len].iter_mut().zip(first as i32..) {
            *after -= position + 1;
        }
        for (targets, start) in room.as_chunks_mut::<WIDTH>().0.iter_mut().zip((0..).step_by(WIDTH)) {
            let (before, after): ([i32; WIDTH], [i32; WIDTH]) = (vector(before, start), vector(after, start));
            let (mut reach_before, mut reach_after) = (0, 0);
            for lane in 0..WIDTH {
                let is_short = -i32::from(before[lane] + after[lane] < SHORT as i32);
                reach_before = reach_before.max(before[lane] & is_short);
                reach_after = reach_after.max(after[lane] & is_short);
            }
            let (own, mut moves) = (vector(padded, SHORT + start), [0i32; WIDTH]);
            // These stay negative while the neighbour is in the same list.
            let (mut before, mut after) = (from_fn::<_, WIDTH, _>(|lane| -before[lane]), from_fn::<_, WIDTH, _>(|lane| -after[lane]));
            for distance in 1..reach_before as usize + 1 {
                let other: [W; WIDTH] = vector(padded, SHORT + start - distance);
                for lane in 0..WIDTH {
                    moves[lane] += (if other[lane] > own[lane] { before[lane] } else { 0 }) >> 31;
                    before[lane] += 1;
                }
            }
            for distance in 1..reach_after as usize + 1 {
                let other: [W; WIDTH] = vector(padded, SHORT + start + distance);
                for lane in 0..WIDTH {
                    moves[lane] -= (if other[lane] < own[lane] { after[lane] } else { 0 }) >> 31;
                    after[lane] += 1;
                }
            }
            // An item of a long list lands somewhere in its own list, which is sorted later.
            for lane in 0..WIDTH {
                targets[lane] = ((start + lane) as u32).wrapping_add_signed(moves[lane]);
            }
        }
    });
    targets.iter().zip(&locals[..len]).for_each(|(&target, &place)| out[target as usize] = place);
    Ok(())
}

#[inline(always)]
fn vector<T: Copy>(elements: &[T], start: usize) -> [T; WIDTH] {
    elements[start..start + WIDTH].try_into().expect("it has that length")
}
