//! Makes the tables of a batch, looks cells up in them, and deposits cells into them.

use std::array::from_fn;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use gawky_kernels::DType;

use crate::graph::TUPLE_LANES;
use crate::memory::prefetch;
use crate::processor::element::{Element, Sum, blend, mask_of};
use crate::processor::vector::{self, LANES, Vector};
use crate::processor::{Simd, vectorized};

const GROUPS_AHEAD: usize = 2;

type Cell<T> = [T; TUPLE_LANES];

/// The most cells that one lookup adds.
pub const MAX_TERMS: usize = 3;

/// A table of cells, and for each cell of the result the element where its row begins, which needs no scaling.
pub type Term<'a> = (&'a [u8], &'a [u32]);

/// # Safety
///
/// A whole cell lies at that element.
#[inline(always)]
unsafe fn cell_at<T: Pod>(table: &[Cell<T>], element: u32) -> Cell<T> {
    // SAFETY: the caller promises the range, and a cell is aligned as its elements are.
    unsafe { table.as_ptr().cast::<T>().add(element as usize).cast::<Cell<T>>().read() }
}

/// Copies cells from a table, or adds those of several from left to right.
///
/// # Safety
///
/// Each row is in its table. Checking that costs a third of the time.
pub type LookupKernel = unsafe fn(Simd, &mut [u8], &[Term]);

pub fn lookup(dtype: DType, terms: usize) -> LookupKernel {
    match terms {
        1 => with_bits!(dtype, T => copy_cells::<T>),
        2 => with_wrapping!(dtype, T => sum_cells::<T, 2>),
        _ => with_wrapping!(dtype, T => sum_cells::<T, 3>),
    }
}

unsafe fn copy_cells<T: Pod>(simd: Simd, out: &mut [u8], terms: &[Term]) {
    let (table, rows) = (cells::<T>(terms[0].0), terms[0].1);
    let out = cast_slice_mut::<u8, T>(out).as_chunks_mut().0;
    // SAFETY: the caller promises that the rows are in the table.
    vectorized!(simd => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = unsafe { cell_at(table, row) }));
}

unsafe fn sum_cells<T: Element, const TERMS: usize>(simd: Simd, out: &mut [u8], terms: &[Term]) {
    vectorized!(simd => {
        let out: &mut [Cell<T>] = cast_slice_mut::<u8, T>(out).as_chunks_mut().0;
        let terms: [_; TERMS] = from_fn(|term| (cells::<T>(terms[term].0), &terms[term].1[..out.len()]));
        for (cell, out) in out.iter_mut().enumerate() {
            // SAFETY: the caller promises that the rows are in their tables.
            let term = |term: usize| unsafe { cell_at(terms[term].0, terms[term].1[cell]) };
            let mut sum = term(0);
            for term in (1..TERMS).map(term) {
                sum = from_fn(|lane| sum[lane].plus(term[lane]));
            }
            *out = sum;
        }
    });
}

#[inline(always)]
pub(super) fn cells<T: Pod>(bytes: &[u8]) -> &[Cell<T>] {
    cast_slice(bytes).as_chunks().0
}

/// Makes a table with a row for each item of each group's longest list. `first_rows` says where the groups begin in
/// it, and `ends` where each list's items end in the source. The rows before a short list begins hold any elements.
pub fn transpose(simd: Simd, table: &mut [u8], dtype: DType, source: &[u8], first_rows: &[u32], ends: &[u32]) {
    with_bits!(dtype, T => {
        let (table, source) = (cast_slice_mut::<u8, T>(table).as_chunks_mut::<TUPLE_LANES>().0, cast_slice::<u8, T>(source));
        vectorized!(simd => {
            let groups = ends.as_chunks::<TUPLE_LANES>().0;
            for (group, (ends, bounds)) in groups.iter().zip(first_rows.windows(2)).enumerate() {
                // Lists of one length lie far apart.
                for &end in groups.get(group + GROUPS_AHEAD).into_iter().flatten() {
                    prefetch(source.as_ptr().wrapping_add(end as usize).wrapping_sub(1), 1);
                }
                let rows = &mut table[bounds[0] as usize..bounds[1] as usize];
                let starts: Cell<usize> = from_fn(|lane| (ends[lane] as usize).wrapping_sub(rows.len()));
                if !transpose_blocks(simd, rows, source, starts) {
                    for (item, row) in rows.iter_mut().enumerate() {
                        for lane in 0..TUPLE_LANES {
                            row[lane] = source.get(starts[lane].wrapping_add(item)).copied().unwrap_or(0);
                        }
                    }
                }
            }
        });
    });
}

/// Gives each lane of `rows` the consecutive elements from that lane's start, if whole vectors of them are in the source.
#[inline(always)]
fn transpose_blocks<T: Element>(simd: Simd, rows: &mut [Cell<T>], source: &[T], starts: Cell<usize>) -> bool {
    let mut fits = size_of::<T>() >= 4 && simd.has_shuffles();
    for start in starts {
        fits &= start.saturating_add(rows.len().next_multiple_of(LANES)) <= source.len();
    }
    if !fits {
        return false;
    }
    for (block, rows) in rows.chunks_mut(LANES).enumerate() {
        for (part, starts) in starts.as_chunks::<LANES>().0.iter().enumerate() {
            // SAFETY: each lane's whole vectors were just found to lie in the source.
            let list = |lane: usize| unsafe { &*source.as_ptr().add(starts[lane] + LANES * block).cast::<Vector<T>>() };
            // Counting to eight keeps this from becoming a call to copy memory.
            for (number, transposed) in vector::transpose(simd, from_fn(list)).into_iter().enumerate() {
                if let Some(row) = rows.get_mut(number) {
                    row.as_chunks_mut().0[part] = transposed;
                }
            }
        }
    }
    true
}

/// Makes a table like [`transpose`]'s, of masks of 4 or 8 bytes that tell which rows belong to each list.
pub fn mark_present(simd: Simd, table: &mut [u8], size: usize, first_rows: &[u32], items: &[u32]) {
    with_type!(if size == 4 { DType::U32 } else { DType::U64 }, T => {
        let table = cast_slice_mut::<u8, T>(table).as_chunks_mut::<TUPLE_LANES>().0;
        vectorized!(simd => {
            for (items, bounds) in items.as_chunks::<TUPLE_LANES>().0.iter().zip(first_rows.windows(2)) {
                for (from_end, row) in (0..).zip(table[bounds[0] as usize..bounds[1] as usize].iter_mut().rev()) {
                    *row = from_fn(|lane| mask_of(from_end < items[lane]));
                }
            }
        });
    }; U32: u32; u64);
}

/// Adds each cell of floats to a row of a table, in the lanes where a [`mark_present`] table is set.
pub fn deposit(simd: Simd, dtype: DType, (sums, rows): (&mut [u8], &[u32]), (present, first): Term, values: &[u8]) {
    with_float!(dtype, T => {
        let (sums, present) = (cast_slice_mut::<u8, T>(sums), cast_slice::<u8, <T as Element>::Bits>(present));
        vectorized!(simd => {
            for ((cell, &row), &first) in cells::<T>(values).iter().zip(rows).zip(first) {
                let (sums, present) = (&mut sums[row as usize..][..TUPLE_LANES], &present[first as usize..][..TUPLE_LANES]);
                (0..TUPLE_LANES).for_each(|lane| sums[lane] += blend(present[lane], cell[lane], 0.0));
            }
        });
    });
}

/// The reverse of [`transpose`], for floats. `items` gives each lane's first place in `out`, and how many it has. The
/// rows before a short list begins hold zeros.
pub fn add_transposed(
    simd: Simd,
    out: &mut [u8],
    dtype: DType,
    table: &[u8],
    first_rows: &[u32],
    items: impl Fn(usize) -> (usize, usize),
) {
    with_float!(dtype, T => {
        let (out, table) = (cast_slice_mut::<u8, T>(out), cells::<T>(table));
        vectorized!(simd => for (group, bounds) in first_rows.windows(2).enumerate() {
            for (done, rows) in (0..).step_by(LANES).zip(table[bounds[0] as usize..bounds[1] as usize].rchunks(LANES)) {
                let row = |place: usize| rows.get((rows.len() + place).wrapping_sub(LANES)).unwrap_or(&[0.0; _]);
                for part in 0..TUPLE_LANES / LANES {
                    let vectors = from_fn(|place| &row(place).as_chunks().0[part]);
                    for (lane, sums) in (part * LANES..).zip(vector::transpose(simd, vectors)) {
                        let (first, count) = items(group * TUPLE_LANES + lane);
                        let Some(rest @ 1..) = count.checked_sub(done) else { continue };
                        match out[..first + rest].last_chunk_mut() {
                            Some(out) => *out = vector::fold::<Sum, T>(simd, *out, sums),
                            None => out[..first + rest].iter_mut().rev().zip(sums.into_iter().rev()).for_each(|(out, sum)| *out += sum),
                        }
                    }
                }
            }
        })
    });
}
