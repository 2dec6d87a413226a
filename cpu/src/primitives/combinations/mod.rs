//! The ways to choose `n` items, in lexicographic order.

use std::sync::OnceLock;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::DType;
use gawky_kernels::primitives::binomial;

use super::gather;
use crate::lists::{Starts, Window};
use crate::memory::split_front;
use crate::processor::{Simd, vectorized};

/// Tuples are copied this many at a time, past their list's end, so that a short list costs no branch miss.
const STRIDE: usize = 16;

/// The elements that [`TupleLists::rows`] may write past its window.
pub const OVERRUN: usize = STRIDE;

/// Lists with fewer tuples than this, on average, are quicker to do tuple by tuple.
const FEW_TUPLES: usize = 8;

/// For each of `items`, the ways to choose `n`.
pub fn ways(simd: Simd, out: &mut [i32], items: &[i32], n: i32) {
    // Nothing overflows up to this many items.
    const FEW: i32 = 1024;
    let fast = &mut *out;
    let done = vectorized!(simd => {
        let few = items.iter().fold(0, |most, &items| most.max(items)) <= FEW;
        let pairs = fast.iter_mut().zip(items).map(|(out, &items)| (out, items.max(0) as u32));
        match n {
            2 if few => pairs.for_each(|(out, m)| *out = (m * m.wrapping_sub(1) / 2) as i32),
            3 if few => pairs.for_each(|(out, m)| *out = (m * m.wrapping_sub(1) * m.wrapping_sub(2) / 6) as i32),
            _ => return false,
        }
        true
    });
    if !done {
        out.iter_mut().zip(items).for_each(|(out, &items)| *out = binomial(items, n));
    }
}

pub fn binomials(simd: Simd, out: &mut [i32], items: &[i32], n: &[i32]) {
    match n.first() {
        Some(&first) if n.iter().fold(true, |same, &n| same & (n == first)) => ways(simd, out, items, first),
        _ => out.iter_mut().zip(items).zip(n).for_each(|((out, &items), &n)| *out = binomial(items, n)),
    }
}

/// The tuples of the longest list that is worth a table. Those of a shorter list are its last rows, because they
/// are the tuples of its last items: so an item is kept as its distance from the end.
struct Table {
    /// For each slot, one distance for each tuple, and [`STRIDE`] of padding.
    distances: Vec<Vec<u8>>,
    /// For each number of items, the row of its first tuple.
    first_rows: Vec<u32>,
}

impl Table {
    const MAX_ROWS: i32 = 1 << 16;

    fn of(n: u32) -> Option<&'static Table> {
        static TABLES: [OnceLock<Table>; 9] = [const { OnceLock::new() }; 9];
        Some(TABLES.get(n as usize)?.get_or_init(|| Table::new(n)))
    }

    fn new(n: u32) -> Table {
        let counts: Vec<i32> =
            (0..=128).map(|items| binomial(items, n as i32)).take_while(|&count| count <= Table::MAX_ROWS).collect();
        let (items, rows) = (counts.len() as i32 - 1, counts[counts.len() - 1]);
        let column = |slot| {
            let mut column = vec![0; rows as usize];
            walk(&mut column, items, 0, n, slot, 0);
            column.iter().map(|item| (items - 1 - item) as u8).chain([0; STRIDE]).collect()
        };
        let first_rows = counts.iter().map(|count| (rows - count) as u32).collect();
        Table { distances: (0..n).map(column).collect(), first_rows }
    }

    fn of_slot(&self, slot: u32) -> (&[u8], &[u32]) {
        (&self.distances[slot as usize], &self.first_rows)
    }
}

/// Lists of tuples.
#[derive(Clone, Copy)]
pub struct TupleLists<'a> {
    pub starts: Starts<'a>,
    pub items: &'a [i32],
    pub n: u32,
}

impl TupleLists<'_> {
    pub fn tuples(self, list: u32) -> u32 {
        self.starts[list as usize + 1] - self.starts[list as usize]
    }

    /// The items in some slots of each tuple in the window that begins at position `first`.
    pub fn slots<const N: usize>(
        self,
        simd: Simd,
        mut outs: [&mut [i32]; N],
        first: usize,
        parents: &[u32],
        slots: [u32; N],
    ) {
        if !self.tuple_by_tuple(simd, &mut outs, first, parents, slots) {
            outs.into_iter().zip(slots).for_each(|(out, slot)| self.list_by_list(simd, out, first, parents, slot));
        }
    }

    /// For each tuple of a window, `SCALE` times the sum of its list's base and its item in a slot. `out` has room for
    /// [`OVERRUN`] more, so that no list needs a loop over its last few.
    pub fn rows<const SCALE: usize>(self, simd: Simd, out: &mut [i32], window: Window, slot: u32, bases: &[u32]) {
        let (distances, first_rows) = Table::of(self.n).map_or_else(Default::default, |table| table.of_slot(slot));
        let first = window.positions().start;
        vectorized!(simd => {
            for list in window.lists() {
                let (place, items, base) = (window.clip(list), self.items[list], bases[list] as i32);
                let rank = first + place.start - self.starts[list] as usize;
                let Some(&row) = first_rows.get(items as usize) else {
                    walk(&mut out[place.clone()], items, rank as i32, self.n, slot, base);
                    out[place].iter_mut().for_each(|out| *out *= SCALE as i32);
                    continue;
                };
                let (len, last) = (place.len().next_multiple_of(STRIDE), base + items - 1);
                let strides = out[place.start..][..len].as_chunks_mut::<STRIDE>().0;
                for (out, &distances) in strides.iter_mut().zip(distances[row as usize + rank..][..len].as_chunks::<STRIDE>().0) {
                    let mut rows = [0; STRIDE];
                    for step in 0..STRIDE {
                        rows[step] = (last - i32::from(distances[step])) * SCALE as i32;
                    }
                    // Opaque, or the compiler vectorises across strides, with gathers.
                    *std::hint::black_box(out) = rows;
                }
            }
        });
    }

    /// Does nothing, and says so, unless the lists have few tuples.
    #[inline(always)]
    fn tuple_by_tuple<const N: usize>(
        self,
        simd: Simd,
        outs: &mut [&mut [i32]; N],
        first: usize,
        parents: &[u32],
        slots: [u32; N],
    ) -> bool {
        let (items, lists) = (self.items, parents[0] as usize..parents[parents.len() - 1] as usize + 1);
        let Some(table) = Table::of(self.n).filter(|_| parents.len() < FEW_TUPLES * lists.len()) else { return false };
        if vectorized!(simd => items[lists].iter().copied().fold(0, i32::max)) >= table.first_rows.len() as i32 {
            return false;
        }
        if let (2, [front, back], [0, 1] | [1, 0]) = (self.n, &mut outs[..], &slots[..]) {
            self.pairs(simd, if slots[0] == 0 { [front, back] } else { [back, front] }, first, parents);
            return true;
        }
        let distances = slots.map(|slot| table.of_slot(slot).0);
        let (ends, rows) = (&self.starts[1..=items.len()], distances[0].len() - STRIDE + first);
        let outs = outs.each_mut().map(|out| out[..parents.len()].as_mut_ptr());
        for (step, &list) in parents.iter().enumerate() {
            // SAFETY: the parents are lists of the window, whose tuples are the table's last rows.
            unsafe {
                let (row, last) =
                    (rows + step - *ends.get_unchecked(list as usize) as usize, items.get_unchecked(list as usize) - 1);
                (0..N).for_each(|k| outs[k].add(step).write(last - i32::from(*distances[k].get_unchecked(row))));
            }
        }
        true
    }

    /// Both slots, in lists of few items.
    fn pairs(self, simd: Simd, [fronts, backs]: [&mut [i32]; 2], first: usize, parents: &[u32]) {
        gather::in_order(simd, cast_slice_mut(fronts), DType::I32, cast_slice(self.items), parents);
        gather::in_order(simd, cast_slice_mut(backs), DType::I32, cast_slice(&self.starts[1..]), parents);
        vectorized!(simd => {
            for (step, (front, back)) in fronts.iter_mut().zip(backs).enumerate() {
                let (items, end) = (*front, *back);
                [*front, *back] = pair_before(items, end - 1 - (first + step) as i32);
            }
        });
    }

    fn list_by_list(self, simd: Simd, out: &mut [i32], first: usize, parents: &[u32], slot: u32) {
        let TupleLists { starts, items, n } = self;
        let (distances, first_rows) = Table::of(n).map_or_else(Default::default, |table| table.of_slot(slot));
        let lists = parents[0] as usize..parents[out.len() - 1] as usize + 1;
        let end = first + out.len();
        vectorized!(simd => {
            for list in lists {
                let clip = |position: u32| (position as usize).max(first).min(end) - first;
                let (place, items) = (clip(starts[list])..clip(starts[list + 1]), items[list]);
                let rank = first + place.start - starts[list] as usize;
                let Some(&row) = first_rows.get(items as usize) else {
                    walk(&mut out[place], items, rank as i32, n, slot, 0);
                    continue;
                };
                let (distances, last) = (&distances[row as usize + rank..], items - 1);
                let room = if place.len() <= STRIDE { out[place.start..].first_chunk_mut::<STRIDE>() } else { None };
                match room.zip(distances.first_chunk::<STRIDE>().copied()) {
                    Some((out, distances)) => *out = std::array::from_fn(|step| last - i32::from(distances[step])),
                    None => out[place].iter_mut().zip(distances).for_each(|(out, &distance)| *out = last - i32::from(distance)),
                }
            }
        });
    }
}

/// The item in `slot` of consecutive tuples from `rank` on. It steps by runs, in which only the last slot changes.
#[inline(never)]
fn walk(mut out: &mut [i32], items: i32, rank: i32, n: u32, slot: u32, base: i32) {
    if out.is_empty() {
        return;
    }
    let mut tuple: Vec<i32> = tuple_at(items, rank, n).collect();
    let (last, slot) = (tuple.len() - 1, slot as usize);
    loop {
        let len = out.len().min((items - tuple[last]) as usize);
        let run = split_front(&mut out, len);
        if slot == last {
            run.iter_mut().zip(base + tuple[last]..).for_each(|(out, item)| *out = item);
        } else {
            run.fill(base + tuple[slot]);
        }
        let can_advance = |&slot: &usize| tuple[slot] < items - (tuple.len() - slot) as i32;
        let Some(moved) = (0..last).rfind(can_advance).filter(|_| !out.is_empty()) else { return };
        let next = tuple[moved] + 1;
        tuple[moved..].iter_mut().zip(next..).for_each(|(slot, item)| *slot = item);
    }
}

/// The items of a tuple that exists. The number of tuples after it is a sum of one binomial for each slot, of the
/// item's distance from the end.
fn tuple_at(items: i32, rank: i32, n: u32) -> impl Iterator<Item = i32> {
    let mut later = binomial(items, n as i32) - 1 - rank;
    let mut too_far = items;
    (1..=n as i32).rev().map(move |left| {
        let mut distance = left - 1;
        while too_far - distance > 1 {
            let middle = distance + (too_far - distance) / 2;
            if (0..=later).contains(&binomial(middle, left)) { distance = middle } else { too_far = middle }
        }
        (later, too_far) = (later - binomial(distance, left), distance);
        items - 1 - distance
    })
}

/// Up to so many items, a float32 root is far enough from the next integer.
const MAX_PAIRED_BY_ROOT: u32 = 1024;

/// The pair that has `later` pairs after it. Those whose first item is under `d` from the end number `d (d - 1) / 2`, so
/// a square root inverts that triangular number, without a branch.
#[inline(always)]
fn pair_before(items: i32, later: i32) -> [i32; 2] {
    // SAFETY: the root is from 1 to twice the items. A saturating cast is not vectorised.
    let distance = (unsafe { ((8 * later + 1) as f32).sqrt().to_int_unchecked::<i32>() } + 1) >> 1;
    [distance, later - ((distance * (distance - 1)) >> 1)].map(|distance| items - 1 - distance)
}

/// The item in `slot` of the tuple at each rank, or any value if there is none.
pub fn unrank(simd: Simd, out: &mut [i32], items: &[i32], ranks: &[i32], n: u32, slot: u32) {
    let (distances, first_rows) = Table::of(n).map_or_else(Default::default, |table| table.of_slot(slot));
    let listed = |items: i32, row: u32, rank: i32| {
        let distance = distances.get(row as usize + rank.max(0) as usize).copied();
        items - 1 - i32::from(distance.unwrap_or(0))
    };
    let most = vectorized!(simd => items.iter().fold(0, |most, &items| most.max(items as u32)));
    let tuples = out.iter_mut().zip(items).zip(ranks);
    if n == 2 && most <= MAX_PAIRED_BY_ROOT {
        return vectorized!(simd => tuples.for_each(|((out, &items), &rank)| {
            let [front, back] = pair_before(items, (items * (items - 1) / 2 - 1 - rank.max(0)).max(0));
            *out = if slot == 0 { front } else { back };
        }));
    }
    // A loop without the call below keeps all that it needs in registers.
    if (most as usize) < first_rows.len() {
        return tuples.for_each(|((out, &items), &rank)| *out = listed(items, first_rows[items as usize], rank));
    }
    for ((out, &items), &rank) in tuples {
        *out = match first_rows.get(items as usize) {
            Some(&row) => listed(items, row, rank),
            None if (0..binomial(items, n as i32)).contains(&rank) => {
                tuple_at(items, rank, n).nth(slot as usize).unwrap_or(0)
            }
            None => 0,
        };
    }
}
