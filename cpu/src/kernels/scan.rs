//! Running folds, and the offsets of counted lists.

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Fold, Result, Scalar};

use super::element::{Element, Folder, with_folder};
use super::lists::ranges;
use super::reduce::fold_long;
use super::{Span, Spans, split_front};
use crate::memory::Block;
use crate::simd::{Simd, vectorized};
use crate::workers::Workers;

/// What a job that is shared between threads needs to know.
#[derive(Clone, Copy)]
pub struct Sharing<'a> {
    pub simd: Simd,
    pub workers: &'a Workers,
    /// The elements in one thread's share.
    pub share: usize,
}

/// The running fold of each list.
pub fn scan(sharing: Sharing, out: &mut [u8], fold: Fold, dtype: DType, values: &[u8], starts: &[u32]) {
    let spans: Vec<Span> = Spans::new(starts, sharing.share).collect();
    let (total, fill): (TotalKernel, ScanKernel) = with_folder!(fold, dtype, F, T => (
        |simd, values| Scalar::from(fold_long::<F, T>(simd, cast_slice(values))).bits(),
        scan_span::<F, T>,
    ));
    let bytes = |span: &Span| &values[span.elements.start * dtype.size()..span.elements.end * dtype.size()];
    let parts = spans.iter().filter(|span| span.is_part).map(bytes).collect();
    let mut totals = sharing.workers.map(parts, &|part| total(sharing.simd, part)).into_iter();

    let identity = fold.identity(super::reduce::wide(dtype));
    let (mut rest, mut carry) = (out, identity);
    let jobs = spans.iter().map(|span| {
        let before = if span.elements.start == starts[span.lists.start] as usize { identity } else { carry };
        if let Some(total) = span.is_part.then(|| totals.next()).flatten() {
            carry = fold.apply(before, Scalar::from_bits(identity.dtype(), total));
        }
        (split_front(&mut rest, bytes(span).len()), span, before.bits())
    });
    sharing.workers.map(jobs.collect(), &|(out, span, before): (&mut [u8], &Span, u64)| {
        let part = [0, span.elements.len() as u32];
        fill(out, bytes(span), if span.is_part { &part } else { span.starts(starts) }, before);
    });
}

type TotalKernel = fn(Simd, &[u8]) -> u64;
type ScanKernel = fn(&mut [u8], &[u8], &[u32], u64);

/// Each list starts from the wide value whose bits are `before`.
fn scan_span<F: Folder, T: Element>(out: &mut [u8], values: &[u8], starts: &[u32], before: u64) {
    let (out, values): (&mut [T], &[T]) = (cast_slice_mut(out), cast_slice(values));
    let before: T::Wide = bytemuck::pod_read_unaligned(&before.to_le_bytes()[..size_of::<T::Wide>()]);
    for list in ranges(starts) {
        let mut total = before;
        for (out, item) in out[list.clone()].iter_mut().zip(&values[list]) {
            total = F::apply(total, item.widen());
            *out = T::narrow(total);
        }
    }
}

/// The starts of lists with these counts, modulo 2^32, and their true total. A negative count is 0.
pub fn starts_of_counts(simd: Simd, out: &mut [u32], counts: &[i32]) -> u64 {
    out[0] = 0;
    let (done, most): (usize, u32) = on_x86!(ends_of_counts(simd, &mut out[1..], counts));
    let may_have_wrapped = u64::from(most) * done as u64 > u64::from(u32::MAX);
    let mut total = if may_have_wrapped { sum_counts(simd, &counts[..done]) } else { out[done].into() };
    for (end, &count) in out[done + 1..].iter_mut().zip(&counts[done..]) {
        total += u64::from(count.max(0) as u32);
        *end = total as u32;
    }
    total
}

/// Replaces each element by the maximum of all up to it.
#[inline(never)]
pub(super) fn running_max(simd: Simd, elements: &mut [u32]) {
    let done: usize = on_x86!(running_max(simd, elements));
    let mut most = elements[..done].last().copied().unwrap_or(0);
    for element in &mut elements[done..] {
        most = most.max(*element);
        *element = most;
    }
}

/// The starts of lists that hold one position where a mask is true.
pub fn starts_of_mask(simd: Simd, out: &mut [u32], mask: &[u8]) {
    out[0] = 0;
    let ((ends, last_ends), (chunks, tail)) = (out[1..].as_chunks_mut::<8>(), mask.as_chunks::<8>());
    vectorized!(simd => {
        let mut total = 0;
        for (ends, &chunk) in ends.iter_mut().zip(chunks) {
            let bits = super::compact::pack(chunk);
            let running = RUNNING_COUNTS[usize::from(bits)];
            *ends = std::array::from_fn(|place| total + running[place]);
            total += bits.count_ones();
        }
        for (end, &kept) in last_ends.iter_mut().zip(tail) {
            total += u32::from(kept);
            *end = total;
        }
    });
}

/// For each byte and each place in it, the set bits up to that place.
static RUNNING_COUNTS: [[u32; 8]; 256] = {
    let (mut table, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        table[entry / 8][entry % 8] = ((entry / 8) & ((2 << (entry % 8)) - 1)).count_ones();
        entry += 1;
    }
    table
};

fn sum_counts(simd: Simd, counts: &[i32]) -> u64 {
    vectorized!(simd => counts.iter().map(|&count| u64::from(count.max(0) as u32)).sum())
}

/// The int64 offsets of lists whose counts come in several chunks. A negative count is 0.
pub fn offsets(sharing: Sharing, chunks: &[&[u8]]) -> Result<Block> {
    let len: usize = chunks.iter().map(|chunk| chunk.len() / size_of::<i32>()).sum();
    let mut offsets = Block::new(len + 1, size_of::<u64>())?;
    let (mut rest, mut carry) = (offsets.elements_mut::<u64>(), 0);
    split_front(&mut rest, 1)[0] = 0;
    let shares: Vec<&[i32]> = chunks.iter().flat_map(|chunk| cast_slice(chunk).chunks(sharing.share)).collect();
    if len <= sharing.share || sharing.workers.count() == 1 {
        shares
            .iter()
            .for_each(|counts| carry = ends(sharing.simd, split_front(&mut rest, counts.len()), counts, carry));
        return Ok(offsets);
    }
    let totals = sharing.workers.map(shares.clone(), &|counts| sum_counts(sharing.simd, counts));
    let jobs = shares.into_iter().zip(totals).map(|(counts, total)| {
        carry += total;
        (split_front(&mut rest, counts.len()), counts, carry - total)
    });
    sharing.workers.map(jobs.collect(), &|(out, counts, before)| ends(sharing.simd, out, counts, before));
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
