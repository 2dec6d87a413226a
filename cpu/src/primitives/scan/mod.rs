//! Running folds, and the offsets of counted lists.

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Fold, Result, Scalar};

use super::expand;
use super::reduce::{fold_long, wide};
use crate::lists::prefix::{exclusive_sums, starts_of_counts, sum_counts};
use crate::lists::{Span, Spans, Starts, Window};
use crate::memory::{Block, split_front};
use crate::processor::element::{Element, Folder, with_folder};
use crate::processor::{Parallel, Simd, vectorized};

/// The running fold of each list.
pub fn scan(parallel: Parallel, out: &mut [u8], fold: Fold, dtype: DType, values: &[u8], starts: Starts) -> Result<()> {
    let spans: Vec<Span> = Spans::new(starts, parallel.share).collect();
    let (total, fill): (TotalKernel, ScanKernel) = with_folder!(fold, dtype, F, T => (
        |simd, values| Scalar::from(fold_long::<F, T>(simd, cast_slice(values))).bits(),
        scan_span::<F, T>,
    ));
    let bytes = |span: &Span| &values[span.elements.start * dtype.size()..span.elements.end * dtype.size()];
    let parts = spans.iter().filter(|span| span.is_part).map(bytes).collect();
    let mut totals = parallel.workers.map(parts, &|part| total(parallel.simd, part)).into_iter();

    let identity = fold.identity(wide(dtype));
    let (mut rest, mut carry) = (out, identity);
    let jobs = spans.iter().map(|span| {
        let before = if span.elements.start == starts[span.lists.start] as usize { identity } else { carry };
        if let Some(total) = span.is_part.then(|| totals.next()).flatten() {
            carry = fold.apply(before, Scalar::from_bits(identity.dtype(), total));
        }
        (split_front(&mut rest, bytes(span).len()), span, before.bits())
    });
    let jobs = jobs.collect();
    let scan_span = |(out, span, before): (&mut [u8], &Span, u64)| {
        if fold == Fold::Sum && matches!(dtype, DType::I32 | DType::U32) && !span.is_part {
            return sum_words(parallel.simd, out, cast_slice(bytes(span)), span.starts(starts));
        }
        let part = [0, span.elements.len() as u32];
        fill(out, bytes(span), if span.is_part { Starts::new(&part) } else { span.starts(starts) }, before);
        Ok(())
    };
    parallel.workers.map(jobs, &scan_span).into_iter().collect()
}

/// Integers add in any order, so all lists are one running sum, less what came before each. That needs no branch on a
/// list's length.
fn sum_words(simd: Simd, out: &mut [u8], values: &[u32], starts: Starts) -> Result<()> {
    if values.is_empty() {
        return Ok(());
    }
    let mut scratch = Block::new(values.len() + starts.len(), size_of::<u32>())?;
    let (sums, before) = scratch.elements_mut::<u32>().split_at_mut(values.len() + 1);
    exclusive_sums(simd, sums, values);
    before.iter_mut().zip(starts.ranges()).for_each(|(before, list)| *before = sums[list.start]);
    let window = Window::new(starts, starts[0] as usize..starts[0] as usize + values.len());
    expand::spread(simd, out, DType::U32, cast_slice(before), window);
    let out = cast_slice_mut::<u8, u32>(out);
    vectorized!(simd => out.iter_mut().zip(&sums[1..]).for_each(|(out, sum)| *out = sum.wrapping_sub(*out)));
    Ok(())
}

type TotalKernel = fn(Simd, &[u8]) -> u64;
type ScanKernel = fn(&mut [u8], &[u8], Starts, u64);

/// Each list starts from the wide value whose bits are `before`.
fn scan_span<F: Folder, T: Element>(out: &mut [u8], values: &[u8], starts: Starts, before: u64) {
    let (out, values): (&mut [T], &[T]) = (cast_slice_mut(out), cast_slice(values));
    let before: T::Wide = bytemuck::pod_read_unaligned(&before.to_le_bytes()[..size_of::<T::Wide>()]);
    for list in starts.ranges() {
        let mut total = before;
        for (out, item) in out[list.clone()].iter_mut().zip(&values[list]) {
            total = F::apply(total, item.widen());
            *out = T::narrow(total);
        }
    }
}

/// The int64 offsets of lists whose counts come in several chunks. A negative count is 0.
pub fn offsets(parallel: Parallel, chunks: &[&[u8]]) -> Result<Block> {
    let len: usize = chunks.iter().map(|chunk| chunk.len() / size_of::<i32>()).sum();
    let mut offsets = Block::new(len + 1, size_of::<u64>())?;
    let (mut rest, mut carry) = (offsets.elements_mut::<u64>(), 0);
    split_front(&mut rest, 1)[0] = 0;
    let shares: Vec<&[i32]> = chunks.iter().flat_map(|chunk| cast_slice(chunk).chunks(parallel.share)).collect();
    if len <= parallel.share || parallel.workers.count() == 1 {
        shares
            .iter()
            .for_each(|counts| carry = ends(parallel.simd, split_front(&mut rest, counts.len()), counts, carry));
        return Ok(offsets);
    }
    let totals = parallel.workers.map(shares.clone(), &|counts| sum_counts(parallel.simd, counts));
    let jobs = shares.into_iter().zip(totals).map(|(counts, total)| {
        carry += total;
        (split_front(&mut rest, counts.len()), counts, carry - total)
    });
    parallel.workers.map(jobs.collect(), &|(out, counts, before)| ends(parallel.simd, out, counts, before));
    Ok(offsets)
}

/// Where each list ends, if the first starts at `total`. Returns the last end.
fn ends(simd: Simd, out: &mut [u64], counts: &[i32], mut total: u64) -> u64 {
    const TILE: usize = 1024;
    let mut starts = [0; TILE + 1];
    for (out, counts) in out.chunks_mut(TILE).zip(counts.chunks(TILE)) {
        let starts = &mut starts[..=counts.len()];
        let sum = starts_of_counts(simd, starts, counts);
        if u32::try_from(sum).is_ok() {
            vectorized!(simd => out.iter_mut().zip(&starts[1..]).for_each(|(out, &end)| *out = total + u64::from(end)));
            total += sum;
            continue;
        }
        for (out, &count) in out.iter_mut().zip(counts) {
            total += u64::from(count.max(0) as u32);
            *out = total;
        }
    }
    total
}
