//! Short lists side by side, one in each lane. A loop over one of them costs a branch miss, which is more than its work.

use std::array::from_fn;

use super::starts::Starts;
use crate::memory::{PREFETCH_DISTANCE, prefetch};
use crate::processor::Simd;
use crate::processor::element::{Element, Word};
use crate::processor::vector::{self, LANES, Mask, Vector, recast};

/// The lists among which the longer ones are found at once.
pub const BATCH: usize = 256;

/// The first items of some lists.
pub struct Group<T: Element> {
    /// For each place, the item of each list. Past a list's end it is arbitrary.
    pub items: [Vector<T>; LANES],
    lens: Vector<T::Bits>,
}

impl<T: Element> Group<T> {
    /// Which lists have an item at a place.
    #[inline(always)]
    pub fn reach(&self, simd: Simd, place: usize) -> Mask<T> {
        // Lengths fit 31 bits, and only signed integers compare in one instruction.
        let [places, lens] = [[T::Bits::from_usize(place); LANES], self.lens];
        recast(vector::less::<<T::Bits as Word>::Signed, false>(simd, recast(places), recast(lens)))
    }
}

/// Gives each list its lane of what `result` makes of its group and of what was there. `values` begins with the first list.
#[inline(always)]
pub fn each_group<T: Element, R: Copy>(
    simd: Simd,
    out: &mut [R],
    values: &[T],
    starts: Starts,
    result: impl Fn(&Group<T>, Vector<R>) -> Vector<R>,
) {
    let (first, mut done) = (starts[0], 0);
    let origin = values.as_ptr().wrapping_sub(first as usize);
    for out in out.as_chunks_mut::<LANES>().0 {
        let bounds = &starts[done..=done + LANES];
        if (bounds[LANES] - first) as usize + LANES > values.len() {
            break;
        }
        let start = |lane: usize| origin.wrapping_add(bounds[lane] as usize);
        // These loops jump about too much for the processor to guess what they read next.
        prefetch(start(0).wrapping_byte_add(PREFETCH_DISTANCE), LANES * LANES / 2);
        // SAFETY: starts never decrease, and there are that many values after the last.
        let lists = from_fn(|lane| unsafe { &*start(lane).cast::<Vector<T>>() });
        let lens = vector::lens::<T::Bits>(simd, bounds);
        *out = result(&Group { items: vector::transpose(simd, lists), lens }, *out);
        done += LANES;
    }
    for (out, list) in out[done..].chunks_mut(LANES).zip((done..).step_by(LANES)) {
        let before = from_fn(|lane| out[lane.min(out.len() - 1)]);
        out.copy_from_slice(&result(&last_group(values, first, &starts[list..=list + out.len()]), before)[..out.len()]);
    }
}

/// A group that lacks lists, or values to read past their ends.
#[inline(never)]
fn last_group<T: Element>(values: &[T], first: u32, starts: &[u32]) -> Group<T> {
    let mut group = Group { items: [[T::ZERO; LANES]; LANES], lens: [T::Bits::ZERO; LANES] };
    for (lane, bounds) in starts.windows(2).enumerate() {
        let list = &values[(bounds[0] - first) as usize..(bounds[1] - first) as usize];
        group.items.iter_mut().zip(list).for_each(|(items, &item)| items[lane] = item);
        group.lens[lane] = T::Bits::from_usize(list.len());
    }
    group
}

/// For each byte, the places of its set bits, in the bytes of a word.
static SET_BITS: [u64; 256] = {
    let (mut table, mut byte) = ([0; 256], 1);
    while byte < 256 {
        table[byte] = table[byte & (byte - 1)] << 8 | byte.trailing_zeros() as u64;
        byte += 1;
    }
    table
};

/// Finds the lists that a group cannot hold, in a batch.
#[inline(always)]
pub fn longer_lists<'a>(simd: Simd, found: &'a mut [u8; BATCH + LANES], starts: &[u32]) -> &'a [u8] {
    let (mut flags, mut count) = ([0; BATCH], 0);
    for ((flag, start), end) in flags.iter_mut().zip(starts).zip(&starts[1..]) {
        *flag = u8::from(end - start > LANES as u32);
    }
    for (flags, first) in flags.as_chunks::<32>().0.iter().zip((0..starts.len()).step_by(32)) {
        let bits = vector::bits(simd, flags);
        if bits == 0 {
            continue;
        }
        // A loop over the set bits would cost a branch miss.
        for (byte, first) in bits.to_le_bytes().into_iter().zip((first as u64..).step_by(8)) {
            let lists = SET_BITS[usize::from(byte)] + first * 0x0101_0101_0101_0101;
            found[count..count + 8].copy_from_slice(&lists.to_le_bytes());
            count += byte.count_ones() as usize;
        }
    }
    &found[..count]
}
