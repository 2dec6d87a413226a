//! Reduces the tuples of a piece's lists with one list in each lane. See `lower::lanes`.

use std::array::from_fn;
use std::cmp::Reverse;
use std::ops::Range;

use bytemuck::cast_slice;
use gawky_kernels::{DType, Result, Scalar, cancel};

use super::column::Column;
use super::frame::Frame;
use super::piece::Piece;
use crate::kernels::lanes::{self, LANES, Standing, Stretch};
use crate::kernels::{combinations, concatenate, expand, gather, map};
use crate::lower::{Lanes, Sink, Table};
use crate::memory::Block;

use crate::workers::Workers;

/// Walking a list alone costs about this many times as much for each tuple.
const LANE_ADVANTAGE: u64 = 4;

/// A batch closes at so many rows of tables, which then stay in the cache, or at so many cells, so that threads can
/// share the batches of a heavy piece.
const ROWS_IN_BATCH: usize = 1024;
const CELLS_IN_BATCH: usize = 1 << 16;

/// What the drains read then stays in the first-level cache.
const CELLS_IN_SPAN: usize = 256;

/// Lanes collect in the sums' own type, which bounds the terms that one item can take and stay accurate.
const MOST_TERMS_COLLECTED: u64 = 2048;

/// The lists of a piece, and what the lanes need to know of them.
#[derive(Clone, Copy)]
struct Lists<'a> {
    starts: &'a [u32],
    items: &'a [i32],
}

impl Lists<'_> {
    fn tuples(self, list: u32) -> u32 {
        self.starts[list as usize + 1] - self.starts[list as usize]
    }

    /// Those that have tuples, longest first.
    fn by_length(self, n: u32) -> Vec<u32> {
        const LONGEST: usize = 127;
        let bucket = |items: i32| LONGEST - items.clamp(0, LONGEST as i32) as usize;
        let mut next = [0u32; LONGEST + 2];
        self.items.iter().for_each(|&items| next[bucket(items) + 1] += 1);
        (1..next.len()).for_each(|bucket| next[bucket] += next[bucket - 1]);
        let mut order = vec![0; self.items.len()];
        for (list, &items) in (0..).zip(self.items) {
            order[next[bucket(items)] as usize] = list;
            next[bucket(items)] += 1;
        }
        order.truncate(next[LONGEST - (n as usize).min(LONGEST)] as usize);
        if next[0] > 0 {
            order[..next[0] as usize].sort_by_key(|&list| Reverse(self.items[list as usize]));
            order.retain(|&list| self.tuples(list) > 0);
        }
        order
    }
}

/// Returns the lists that it has left out, because they are so much longer than the rest that their group would idle.
pub(super) fn run(piece: &Piece, lanes: &Lanes) -> Result<Vec<u32>> {
    let run = piece.run;
    let lists = Lists { starts: piece.elements(lanes.starts), items: piece.elements(lanes.items) };
    let mut order = lists.by_length(lanes.n);
    let idles = |first: &usize| {
        let tuples: u64 = order[*first..].iter().take(LANES).map(|&list| u64::from(lists.tuples(list))).sum();
        LANE_ADVANTAGE * tuples <= LANES as u64 * u64::from(lists.tuples(order[*first]))
    };
    let has_many_terms = |first: &usize| {
        let (tuples, items) = (lists.tuples(order[*first]), lists.items[order[*first] as usize]);
        u64::from(tuples) * u64::from(lanes.n) > MOST_TERMS_COLLECTED * items as u64
    };
    let is_alone = |first: &usize| if lanes.collects() { has_many_terms(first) } else { idles(first) };
    let alone = (0..order.len()).take_while(is_alone).count();
    // The last list fills the last group, and is simply computed several times.
    let last = order.last().copied().unwrap_or(0);
    order.resize(alone + (order.len() - alone).next_multiple_of(LANES), last);

    let (mut groups, mut batches) = (order[alone..].as_chunks::<LANES>().0, Vec::new());
    while !groups.is_empty() {
        let batch = Batch::new(lists, groups);
        groups = &groups[batch.groups.len()..];
        batches.push(batch);
    }
    let is_heavy = piece.len(lanes.pass.domain) > 4 * CELLS_IN_BATCH * LANES && !lanes.collects();
    let workers = if is_heavy { &run.cpu.workers } else { &Workers::Caller };
    let results = workers.try_map(batches.iter().collect(), &|batch| batch.reduce(piece, lanes, lists))?;

    for (number, drain) in lanes.pass.drains.iter().enumerate() {
        let dtype = run.program.nodes[drain.node].dtype;
        // SAFETY: the pass makes this column, and nothing else runs in the piece.
        let out = unsafe { piece.column(drain.node).bytes_mut() };
        let empty = if let Sink::Reduce(fold) = drain.sink { fold.identity(dtype) } else { Scalar::from(-1i32) };
        map::fill(run.cpu.simd, out, dtype, empty);
        for (batch, results) in batches.iter().zip(&results) {
            gather::place(out, dtype, &results[number], batch.groups.as_flattened());
        }
    }
    order.truncate(alone);
    order.sort_unstable();
    Ok(order)
}

/// Groups of lists whose tables are made together.
struct Batch<'a> {
    groups: &'a [[u32; LANES]],
    /// For each group, the items of its longest list.
    items: Vec<i32>,
    /// For each group and one more, its first cell and its first row of a table of items.
    starts: Vec<u32>,
    first_rows: Vec<u32>,
}

impl<'a> Batch<'a> {
    /// Takes the first of the groups, and as many more as fit.
    fn new(lists: Lists, groups: &'a [[u32; LANES]]) -> Batch<'a> {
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

    /// For each drain, a cell of results for each group.
    fn reduce(&self, piece: &Piece, lanes: &Lanes, lists: Lists) -> Result<Vec<Block>> {
        let (simd, nodes, drains) = (piece.run.cpu.simd, &piece.run.program.nodes, &lanes.pass.drains);
        let cells = self.starts[self.groups.len()] as usize;
        let span = cells.min(CELLS_IN_SPAN).min(piece.run.morsel);
        let mut frame = Frame::new(piece, &lanes.pass, span * LANES)?;
        let mut tables = self.tables(piece, lanes, lists)?;
        frame.tables = tables.iter_mut().map(|table| Column::writing(table, 1)).collect();
        frame.rows = (0..=lanes.n).map(|_| Block::new(span, size_of::<u32>())).collect::<Result<_>>()?;
        let results = drains.iter().map(|drain| Block::new(self.groups.len() * LANES, nodes[drain.node].dtype.size()));
        let mut results = results.collect::<Result<Vec<Block>>>()?;
        let mut standings: Vec<Standing> = drains.iter().map(|_| Standing::default()).collect();

        for first in (0..cells).step_by(span) {
            if (first + span).is_multiple_of(CELLS_IN_BATCH) {
                cancel::check()?;
            }
            let window = first..cells.min(first + span);
            self.find_rows(piece, lanes, &mut frame.rows, window.clone());
            frame.compute(0..window.len() * LANES);
            for (group, cells) in self.stretches(window) {
                let (start, end) = (self.starts[group] as usize, self.starts[group + 1] as usize);
                let to_go = (end - first - cells.start) as i32;
                let places = from_fn(|lane| lists.tuples(self.groups[group][lane]) as i32 - to_go);
                for (number, drain) in drains.iter().enumerate() {
                    let read = |&place| frame.read(place, cells.start * LANES..cells.end * LANES);
                    let (values, mask) = (read(&drain.operands[0]), drain.operands.get(1).map(read));
                    let stretch = Stretch { values, mask, places, is_first: start == first + cells.start };
                    let size = LANES * nodes[drain.node].dtype.size();
                    let out = &mut results[number][group * size..][..size];
                    lanes.kernels[number](simd, out, &mut standings[number], &stretch);
                }
            }
        }
        for (table, sums) in lanes.tables.iter().zip(&tables) {
            if let Table::Sums { sink } = *table {
                let (first, parents) = (piece.elements::<u32>(nodes[sink].whole[1]), self.groups.as_flattened());
                // SAFETY: the pass makes this column, and batches that collect run one after another.
                let out = unsafe { piece.column(sink).bytes_mut() };
                let items = |lane: usize| {
                    let (list, is_filler) = (parents[lane] as usize, lane > 0 && parents[lane] == parents[lane - 1]);
                    (first[list] as usize, if is_filler { 0 } else { lists.items[list] as usize })
                };
                lanes::add_transposed(out, nodes[sink].dtype, sums, &self.first_rows, items);
            }
        }
        Ok(results)
    }

    /// Each group in a window of cells, and its cells counted from the window's start.
    fn stretches(&self, window: Range<usize>) -> impl Iterator<Item = (usize, Range<usize>)> {
        expand::lists_in(&self.starts, window.clone())
            .map(move |group| (group, expand::clip(&self.starts, group, &window)))
    }

    /// For each cell in a window, its group, and then for each slot its row in the tables of items.
    fn find_rows(&self, piece: &Piece, lanes: &Lanes, rows: &mut [Block], window: Range<usize>) {
        let simd = piece.run.cpu.simd;
        let Some((groups, slots)) = rows.split_first_mut() else { return };
        expand::parents(simd, &mut groups.elements_mut()[..window.len()], &self.starts, window.start);
        let lists = combinations::Lists { starts: &self.starts, items: &self.items, n: lanes.n };
        for (slot, rows) in (0..).zip(slots) {
            lists.rows(
                simd,
                &mut rows.elements_mut()[..window.len()],
                window.start,
                groups.elements(),
                slot,
                &self.first_rows,
            );
        }
        rows.iter_mut().for_each(|rows| lanes::to_elements(simd, &mut rows.elements_mut()[..window.len()]));
    }

    fn tables(&self, piece: &Piece, lanes: &Lanes, lists: Lists) -> Result<Vec<Block>> {
        let (simd, nodes) = (piece.run.cpu.simd, &piece.run.program.nodes);
        let (parents, rows) = (self.groups.as_flattened(), self.first_rows[self.groups.len()] as usize);
        let of_items = |dtype: DType, column: &[u8], ends: &[u32]| {
            let mut table = Block::new(rows * LANES, dtype.size())?;
            lanes::transpose(simd, &mut table, dtype, column, &self.first_rows, ends);
            Ok(table)
        };
        let items: Vec<u32> = parents.iter().map(|&list| lists.items[list as usize] as u32).collect();
        let (mut ends, mut ends_after) = (Vec::new(), None);
        let table = |table: &Table| match *table {
            Table::Places => of_items(DType::U32, cast_slice(&Vec::from_iter(0..self.items[0])), &items),
            Table::Items { column, first } => {
                if ends_after.replace(first) != Some(first) {
                    let first: &[u32] = piece.elements(first);
                    ends = parents.iter().zip(&items).map(|(&list, &items)| first[list as usize] + items).collect();
                }
                of_items(nodes[column].dtype, piece.bytes(column), &ends)
            }
            Table::Sums { sink } => Block::zeroed(rows * LANES, nodes[sink].dtype.size()),
            Table::Present { size } => {
                let mut table = Block::new(rows * LANES, size)?;
                lanes::mark_present(simd, &mut table, size, &self.first_rows, &items);
                Ok(table)
            }
            Table::Parents => concatenate(&Workers::Caller, &[cast_slice(parents)]),
            Table::Lists { column } => {
                let (mut table, dtype) = (Block::new(parents.len(), nodes[column].dtype.size())?, nodes[column].dtype);
                gather::gather(simd, &mut table, dtype, piece.bytes(column), DType::U32, cast_slice(parents));
                Ok(table)
            }
        };
        lanes.tables.iter().map(table).collect()
    }
}
