//! Arranges lists of tuples into groups of nearly equal length, and groups into batches.

use std::cmp::Reverse;

use crate::graph::TUPLE_LANES;
use crate::lists::{Starts, Window};
use crate::memory::Block;
use crate::primitives::combinations::TupleLists;
use crate::primitives::expand;
use crate::processor::{Simd, vectorized};

/// Walking a list alone costs about this many times as much for each tuple.
const LANE_ADVANTAGE: u64 = 4;

/// A batch closes at so many rows of tables, which then stay in the cache, or at so many cells, so that threads can
/// share the batches of a heavy piece.
const ROWS_IN_BATCH: usize = 512;
pub const CELLS_IN_BATCH: usize = 1 << 15;

/// Lanes collect in the sums' own type, which bounds the terms that one item can take and stay accurate.
const MAX_TERMS_COLLECTED: u64 = 2048;

/// The lists that have tuples, longest first.
pub struct Grouping {
    order: Vec<u32>,
    /// So many of the first are left out, because they are so much longer than the rest that their group would idle.
    alone: usize,
}

impl Grouping {
    pub fn new(lists: TupleLists, collects: bool) -> Grouping {
        let mut order = by_length(lists);
        let idles = |first: &usize| {
            let tuples: u64 = order[*first..].iter().take(TUPLE_LANES).map(|&list| u64::from(lists.tuples(list))).sum();
            LANE_ADVANTAGE * tuples <= TUPLE_LANES as u64 * u64::from(lists.tuples(order[*first]))
        };
        let has_many_terms = |first: &usize| {
            let (tuples, items) = (lists.tuples(order[*first]), lists.items[order[*first] as usize]);
            u64::from(tuples) * u64::from(lists.n) > MAX_TERMS_COLLECTED * items as u64
        };
        let is_alone = |first: &usize| if collects { has_many_terms(first) } else { idles(first) };
        let alone = (0..order.len()).take_while(is_alone).count();
        // The last list fills the last group, and is simply computed several times.
        let last = order.last().copied().unwrap_or(0);
        order.resize(alone + (order.len() - alone).next_multiple_of(TUPLE_LANES), last);

        Grouping { order, alone }
    }

    pub fn batches(&self, lists: TupleLists) -> Vec<Batch<'_>> {
        let (mut groups, mut batches) = (self.order[self.alone..].as_chunks::<TUPLE_LANES>().0, Vec::new());
        while !groups.is_empty() {
            let batch = Batch::new(lists, groups);
            groups = &groups[batch.groups.len()..];
            batches.push(batch);
        }
        batches
    }

    /// In the order of the lists.
    pub fn left_out(&self) -> Vec<u32> {
        let mut lists = self.order[..self.alone].to_vec();
        lists.sort_unstable();
        lists
    }
}

/// The lists that have tuples, longest first.
fn by_length(lists @ TupleLists { items, n, .. }: TupleLists) -> Vec<u32> {
    const MAX_BUCKETED: usize = 127;
    let bucket = |items: i32| MAX_BUCKETED - items.clamp(0, MAX_BUCKETED as i32) as usize;
    let mut next = [0u32; MAX_BUCKETED + 2];
    items.iter().for_each(|&items| next[bucket(items) + 1] += 1);
    (1..next.len()).for_each(|bucket| next[bucket] += next[bucket - 1]);
    let mut order = vec![0; items.len()];
    for (list, &items) in (0..).zip(items) {
        order[next[bucket(items)] as usize] = list;
        next[bucket(items)] += 1;
    }
    order.truncate(next[MAX_BUCKETED - (n as usize).min(MAX_BUCKETED)] as usize);
    if next[0] > 0 {
        order[..next[0] as usize].sort_by_key(|&list| Reverse(items[list as usize]));
        order.retain(|&list| lists.tuples(list) > 0);
    }
    order
}

/// Groups of lists whose tables are made together.
pub struct Batch<'a> {
    pub groups: &'a [[u32; TUPLE_LANES]],
    /// For each group, the items of its longest list.
    pub items: Vec<i32>,
    /// For each group and one more, its first cell and its first row of a table of items.
    pub starts: Vec<u32>,
    pub first_rows: Vec<u32>,
}

impl<'a> Batch<'a> {
    /// Takes the first of the groups, and as many more as fit.
    fn new(lists: TupleLists, groups: &'a [[u32; TUPLE_LANES]]) -> Batch<'a> {
        let mut batch = Batch { groups, items: Vec::new(), starts: vec![0], first_rows: vec![0] };
        let (mut cells, mut rows) = (0, 0);
        for &[longest, ..] in groups {
            let items = lists.items[longest as usize];
            (cells, rows) = (cells + lists.tuples(longest), rows + items as u32);
            batch.items.push(items);
            batch.starts.push(cells);
            batch.first_rows.push(rows);
            if cells as usize >= CELLS_IN_BATCH || rows as usize >= ROWS_IN_BATCH {
                break;
            }
        }
        batch.groups = &groups[..batch.items.len()];
        batch
    }

    /// Its groups as lists of cells.
    pub fn cells(&self, n: u32) -> TupleLists<'_> {
        TupleLists { starts: Starts::new(&self.starts), items: &self.items, n }
    }

    /// For each of a window of [`Self::cells`], the element where its row begins: in the tables of lists, and then for
    /// each slot in the tables of items. Each block has room for [`OVERRUN`](crate::primitives::combinations::OVERRUN) more.
    pub fn find_rows(&self, simd: Simd, cells: TupleLists, rows: &mut [Block], window: Window, reads_lists: bool) {
        let Some((groups, slots)) = rows.split_first_mut() else { return };
        if reads_lists {
            let groups = &mut groups.elements_mut()[..window.positions().len()];
            expand::parents(simd, groups, window);
            vectorized!(simd => groups.iter_mut().for_each(|row| *row *= TUPLE_LANES as u32));
        }
        for (slot, rows) in (0..).zip(slots) {
            cells.rows::<TUPLE_LANES>(simd, rows.elements_mut(), window, slot, &self.first_rows);
        }
    }
}
