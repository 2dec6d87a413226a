//! Runs the whole program on some rows, a piece at a time.

use bytemuck::cast_slice_mut;
use gawky_kernels::{Domain, Failure, Result, cancel};

use super::context::Run;
use super::extent::{Extent, disordered};
use super::partial::Partial;
use super::pass;
use super::piece::{Piece, Stop};
use crate::graph::{NodeId, Whole};
use crate::lists::{BadStarts, StartsBuffer, prefix};
use crate::lower::Action;
use crate::primitives::{argsort, compact, scan};

/// Runs any number of rows, a piece at a time.
pub(super) fn run_rows(run: &Run, extent: &Extent, partial: &mut Partial) -> Result<()> {
    cancel::check()?;
    let (weight, morsel) = (extent.weight(), run.morsel);
    let parts = if weight > 2 * morsel && extent.rows().len() > 1 {
        // Bounding the parts bounds the list of them. Each is cut again.
        (weight / morsel).min(1024)
    } else {
        match Piece::new(run, extent).and_then(|mut piece| execute(&mut piece, partial)) {
            Ok(()) => return Ok(()),
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::TooLong(parts)) => parts,
        }
    };
    extent.cut_by_rows(run, parts)?.iter().try_for_each(|part| run_rows(run, part, partial))
}

fn execute(piece: &mut Piece, partial: &mut Partial) -> std::result::Result<(), Stop> {
    for step in &piece.run.program.steps {
        match &step.action {
            Action::Whole(id, whole) => make_whole(piece, *id, *whole, partial)?,
            Action::Pass(passes) => {
                for &id in &passes.by_positions.columns {
                    piece.allocate(id, 0, partial)?;
                }
                pass::run(piece, passes, &mut partial.summaries)?;
            }
        }
        step.releases.iter().for_each(|&id| piece.release(id));
    }
    piece.commit(partial);
    Ok(())
}

fn make_whole(piece: &mut Piece, id: NodeId, whole: Whole, partial: &mut Partial) -> std::result::Result<(), Stop> {
    let (run, node) = (piece.run, &piece.run.program.nodes[id]);
    let spare = match whole {
        Whole::Starts | Whole::Before => 1,
        Whole::Survivors => piece.bytes(node.whole[0]).len() + compact::OVERRUN,
        Whole::Scan(_) | Whole::ArgSort(_) => 0,
    };
    let column = piece.allocate(id, spare, partial)?;
    // SAFETY: the column is new, no other piece has these positions, and it is not among its own operands.
    let out = || unsafe { column.bytes_mut() };
    match whole {
        Whole::Starts => find_starts(piece, id)?,
        Whole::Survivors => {
            let len = compact::compact(run.cpu.simd, cast_slice_mut(out()), piece.bytes(node.whole[0]));
            piece.set_survivors(id, len);
        }
        Whole::Before => {
            _ = prefix::starts_of_counts(run.cpu.simd, cast_slice_mut(out()), piece.elements(node.whole[0]))
        }
        Whole::Scan(fold) => {
            let (starts, values) = (piece.starts(node.whole[0]), piece.bytes(node.whole[1]));
            scan::scan(run.parallel(), out(), fold, node.dtype, values, starts)?;
        }
        Whole::ArgSort(first) => {
            let (starts, keys) = (piece.starts(node.whole[0]), node.whole[1]);
            let dtype = run.program.nodes[keys].dtype;
            argsort::argsort(run.parallel(), cast_slice_mut(out()), first, dtype, piece.bytes(keys), starts)?;
        }
    }
    Ok(())
}

fn find_starts(piece: &mut Piece, id: NodeId) -> std::result::Result<(), Stop> {
    let (run, simd, block) = (piece.run, piece.run.cpu.simd, piece.take_block(id));
    let node = &run.program.nodes[id];
    let starts = match (run.stage[node.domain], node.whole.first().copied()) {
        (Domain::Stored { parent, offsets }, _) => {
            let lists = piece.extent.of(parent);
            let buffer = run.input(offsets, lists.end + 1)?;
            let bytes = &buffer.bytes()[lists.start * buffer.dtype().size()..(lists.end + 1) * buffer.dtype().size()];
            match StartsBuffer::of_offsets(simd, block, buffer.dtype(), bytes) {
                Err(BadStarts::Decreasing) => return Err(disordered(offsets).into()),
                starts => starts,
            }
        }
        (Domain::Regular { size, .. }, _) => StartsBuffer::regular(simd, block, run.size(size)),
        (Domain::Filter { .. }, Some(mask)) => StartsBuffer::of_mask(simd, block, piece.bytes(mask)),
        (_, Some(counts)) => StartsBuffer::of_counts(simd, block, piece.elements(counts)),
        (_, None) => return Err(Failure::Invalid("the rows are not in lists".into()).into()),
    };
    match starts {
        Ok(starts) => piece.set_starts(id, starts),
        // No domain that long can be opened, so this says how to cut the piece, or that it cannot be.
        Err(BadStarts::Overflow(len)) => piece.open(node.domain, len),
        Err(BadStarts::Decreasing) => unreachable!("only stored offsets can decrease"),
    }
}
