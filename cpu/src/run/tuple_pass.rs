//! Runs a pass in [tuple lanes](crate::tuples).

use std::array::from_fn;

use bytemuck::cast_slice;
use gawky_kernels::{DType, Result, Scalar, cancel};

use super::frame::Frame;
use super::piece::Piece;
use crate::graph::{Sink, TUPLE_LANES};
use crate::lists::Window;
use crate::lower::TuplePass;
use crate::memory::{Block, Column};
use crate::primitives::combinations::{OVERRUN, TupleLists};
use crate::primitives::concatenate::concatenate;
use crate::primitives::{gather, map};
use crate::processor::Workers;
use crate::tuples::folds::{Accumulator, GroupSlice};
use crate::tuples::{Batch, CELLS_IN_BATCH, Grouping, Table, TuplePlan, tables};

/// What the sinks read then stays in the first-level cache.
const CELLS_IN_SPAN: usize = 256;

/// Returns the lists that it has left out.
pub(super) fn run(piece: &Piece, tuples @ TuplePass { pass, plan }: &TuplePass) -> Result<Vec<u32>> {
    let run = piece.run;
    let lists = TupleLists { starts: piece.starts(plan.starts), items: piece.elements(plan.items), n: plan.n };
    let grouping = Grouping::new(lists, plan.collects());
    let batches = grouping.batches(lists);
    let is_heavy = piece.len(pass.domain) > 4 * CELLS_IN_BATCH * TUPLE_LANES && !plan.collects();
    let workers = if is_heavy { &run.cpu.workers } else { &Workers::Caller };
    let results = workers.try_map(batches.iter().collect(), &|batch| reduce(piece, tuples, lists, batch))?;

    for (number, sink) in pass.sinks.iter().enumerate() {
        let dtype = run.program.nodes[sink.node].dtype;
        // SAFETY: the pass makes this column, and nothing else runs in the piece.
        let out = unsafe { piece.column(sink.node).bytes_mut() };
        let empty = if let Sink::Reduce(fold) = sink.sink { fold.identity(dtype) } else { Scalar::from(-1i32) };
        map::fill(run.cpu.simd, out, dtype, empty);
        for (batch, results) in batches.iter().zip(&results) {
            gather::place(out, dtype, &results[number], batch.groups.as_flattened());
        }
    }
    Ok(grouping.left_out())
}

/// For each sink, a cell of results for each group.
fn reduce(piece: &Piece, TuplePass { pass, plan }: &TuplePass, lists: TupleLists, batch: &Batch) -> Result<Vec<Block>> {
    let (simd, nodes, sinks) = (piece.run.cpu.simd, &piece.run.program.nodes, &pass.sinks);
    let cells = batch.starts[batch.groups.len()] as usize;
    let span = cells.min(CELLS_IN_SPAN).min(piece.run.morsel);
    let mut frame = Frame::new(piece, pass, span * TUPLE_LANES)?;
    let mut tables = make_tables(piece, plan, lists, batch)?;
    frame.tables = tables.iter_mut().map(|table| Column::writing(table, 1)).collect();
    frame.rows = (0..=plan.n).map(|_| Block::new(span + OVERRUN, size_of::<u32>())).collect::<Result<_>>()?;
    let results = sinks.iter().map(|sink| Block::new(batch.groups.len() * TUPLE_LANES, nodes[sink.node].dtype.size()));
    let mut results = results.collect::<Result<Vec<Block>>>()?;
    let mut accumulators: Vec<Accumulator> = sinks.iter().map(|_| Accumulator::default()).collect();

    let (groups, kernels) = (batch.cells(plan.n), Vec::from_iter(sinks.iter().map(|sink| plan.kernels[&sink.node])));
    let reads_lists = plan.reads_lists();
    for first in (0..cells).step_by(span) {
        if (first + span).is_multiple_of(CELLS_IN_BATCH) {
            cancel::check()?;
        }
        let window = Window::new(groups.starts, first..cells.min(first + span));
        batch.find_rows(simd, groups, &mut frame.rows, window, reads_lists);
        frame.compute(0..window.positions().len() * TUPLE_LANES)?;
        for group in window.lists() {
            let cells = window.clip(group);
            let (start, end) = (batch.starts[group] as usize, batch.starts[group + 1] as usize);
            let to_go = (end - first - cells.start) as i32;
            let places = from_fn(|lane| lists.tuples(batch.groups[group][lane]) as i32 - to_go);
            for (number, sink) in sinks.iter().enumerate() {
                let read = |&place| frame.read(place, cells.start * TUPLE_LANES..cells.end * TUPLE_LANES);
                let (values, mask) = (read(&sink.operands[0]), sink.operands.get(1).map(read));
                let slice = GroupSlice { values, mask, places, is_first: start == first + cells.start };
                let size = TUPLE_LANES * nodes[sink.node].dtype.size();
                let out = &mut results[number][group * size..][..size];
                kernels[number](simd, out, &mut accumulators[number], &slice);
            }
        }
    }
    for (table, sums) in plan.tables.iter().zip(&tables) {
        if let Table::Sums { sink } = *table {
            let (first, parents) = (piece.elements::<u32>(nodes[sink].whole[1]), batch.groups.as_flattened());
            // SAFETY: the pass makes this column, and batches that collect run one after another.
            let out = unsafe { piece.column(sink).bytes_mut() };
            let items = |lane: usize| {
                let (list, is_filler) = (parents[lane] as usize, lane > 0 && parents[lane] == parents[lane - 1]);
                (first[list] as usize, if is_filler { 0 } else { lists.items[list] as usize })
            };
            tables::add_transposed(simd, out, nodes[sink].dtype, sums, &batch.first_rows, items);
        }
    }
    Ok(results)
}

fn make_tables(piece: &Piece, plan: &TuplePlan, lists: TupleLists, batch: &Batch) -> Result<Vec<Block>> {
    let (simd, nodes) = (piece.run.cpu.simd, &piece.run.program.nodes);
    let (parents, rows) = (batch.groups.as_flattened(), batch.first_rows[batch.groups.len()] as usize);
    let of_items = |dtype: DType, column: &[u8], ends: &[u32]| {
        let mut table = Block::new(rows * TUPLE_LANES, dtype.size())?;
        tables::transpose(simd, &mut table, dtype, column, &batch.first_rows, ends);
        Ok(table)
    };
    let items: Vec<u32> = parents.iter().map(|&list| lists.items[list as usize] as u32).collect();
    let (mut ends, mut ends_after) = (Vec::new(), None);
    let table = |table: &Table| match *table {
        Table::Places => of_items(DType::U32, cast_slice(&Vec::from_iter(0..batch.items[0])), &items),
        Table::Items { column, first } => {
            if ends_after.replace(first) != Some(first) {
                let first: &[u32] = piece.elements(first);
                ends = parents.iter().zip(&items).map(|(&list, &items)| first[list as usize] + items).collect();
            }
            of_items(nodes[column].dtype, piece.bytes(column), &ends)
        }
        Table::Sums { sink } => Block::zeroed(rows * TUPLE_LANES, nodes[sink].dtype.size()),
        Table::Present { size } => {
            let mut table = Block::new(rows * TUPLE_LANES, size)?;
            tables::mark_present(simd, &mut table, size, &batch.first_rows, &items);
            Ok(table)
        }
        Table::Parents => concatenate(&Workers::Caller, &[cast_slice(parents)]),
        Table::Lists { column } => {
            let (mut table, dtype) = (Block::new(parents.len(), nodes[column].dtype.size())?, nodes[column].dtype);
            gather::gather(simd, &mut table, dtype, piece.bytes(column), DType::U32, cast_slice(parents));
            Ok(table)
        }
    };
    plan.tables.iter().map(table).collect()
}
