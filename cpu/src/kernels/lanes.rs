//! Kernels over *cells*: one element of each of [`LANES`] lists that are walked side by side.

use std::array::from_fn;
use std::hint::select_unpredictable;

use bytemuck::{Pod, cast, cast_slice, cast_slice_mut};
use gawky_kernels::{DType, Extreme, Fold};

use super::arg_reduce::{NOWHERE, with_seeker};
pub use super::cell::LANES;
use super::element::{Element, Folder, Seeker, Sum, Word, blend, with_folder};
use crate::simd::{Simd, vectorized};

/// The most cells that one lookup adds.
pub const MOST_TERMS: usize = 3;

/// A table of cells, and for each cell of the result the element where its row begins: see [`to_elements`].
pub type Term<'a> = (&'a [u8], &'a [u32]);

/// Turns rows into elements once, so that each lookup needs no instruction to scale them.
pub fn to_elements(simd: Simd, rows: &mut [u32]) {
    vectorized!(simd => rows.iter_mut().for_each(|row| *row *= LANES as u32));
}

/// # Safety
///
/// A whole cell lies at that element.
#[inline(always)]
unsafe fn cell_at<T: Pod>(table: &[[T; LANES]], element: u32) -> [T; LANES] {
    // SAFETY: the caller promises the range, and a cell is aligned as its elements are.
    unsafe { table.as_ptr().cast::<T>().add(element as usize).cast::<[T; LANES]>().read() }
}

/// What becomes of a lookup's sum. Lengths of sums of vectors are what tuples are mostly made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Keep,
    Square,
    AddSquare,
    SubtractSquare,
}

/// Copies cells from a table, or adds those of several from left to right. The last argument is the tile that a
/// square is added to or subtracted from.
///
/// # Safety
///
/// Each row is in its table. Checking that costs a third of the time.
pub type LookupKernel = unsafe fn(Simd, &mut [u8], &[Term], &[u8]);

/// Only sums of floats can be squared.
pub fn lookup(dtype: DType, terms: usize, finish: Finish) -> LookupKernel {
    macro_rules! sum_of {
        ($terms:literal) => {
            match finish {
                Finish::Keep => with_wrapping!(dtype, T => sum_of!(T, $terms, false, |sum, _| sum)),
                Finish::Square => with_float!(dtype, T => sum_of!(T, $terms, false, |sum, _| sum * sum)),
                Finish::AddSquare => with_float!(dtype, T => sum_of!(T, $terms, true, |sum, other| other + sum * sum)),
                Finish::SubtractSquare => with_float!(dtype, T => sum_of!(T, $terms, true, |sum, other| other - sum * sum)),
            }
        };
        ($T:ident, $terms:literal, $reads_other:literal, $finish:expr) => {
            // SAFETY: the closure is only ever called as a `LookupKernel`, whose caller promises the same.
            (|simd, out, terms, other| unsafe { sum_cells::<$T, $terms, $reads_other>(simd, out, terms, other, $finish) }) as LookupKernel
        };
    }
    match terms {
        1 => with_bits!(dtype, T => copy_cells::<T>),
        2 => sum_of!(2),
        _ => sum_of!(3),
    }
}

unsafe fn copy_cells<T: Pod>(simd: Simd, out: &mut [u8], terms: &[Term], _: &[u8]) {
    let (table, rows) = (cells::<T>(terms[0].0), terms[0].1);
    let out = cast_slice_mut::<u8, T>(out).as_chunks_mut().0;
    // SAFETY: the caller promises that the rows are in the table.
    vectorized!(simd => out.iter_mut().zip(rows).for_each(|(out, &row)| *out = unsafe { cell_at(table, row) }));
}

#[inline(always)]
unsafe fn sum_cells<T: Element, const TERMS: usize, const READS_OTHER: bool>(
    simd: Simd,
    out: &mut [u8],
    terms: &[Term],
    other: &[u8],
    finish: impl Fn(T, T) -> T,
) {
    vectorized!(simd => {
        let out: &mut [[T; LANES]] = cast_slice_mut::<u8, T>(out).as_chunks_mut().0;
        let terms: [_; TERMS] = from_fn(|term| (cells::<T>(terms[term].0), &terms[term].1[..out.len()]));
        let others = if READS_OTHER { &cells::<T>(other)[..out.len()] } else { &[] };
        for (cell, out) in out.iter_mut().enumerate() {
            // SAFETY: the caller promises that the rows are in their tables.
            let term = |term: usize| unsafe { cell_at(terms[term].0, terms[term].1[cell]) };
            let mut sum = term(0);
            for term in (1..TERMS).map(term) {
                sum = from_fn(|lane| sum[lane].plus(term[lane]));
            }
            let other = if READS_OTHER { others[cell] } else { sum };
            *out = from_fn(|lane| finish(sum[lane], other[lane]));
        }
    });
}

#[inline(always)]
fn cells<T: Pod>(bytes: &[u8]) -> &[[T; LANES]] {
    cast_slice(bytes).as_chunks().0
}

/// Makes a table with a row for each item of each group's longest list. `first_rows` says where the groups begin in
/// it, and `ends` where each list's items end in the source. The rows before a short list begins hold any elements.
pub fn transpose(simd: Simd, table: &mut [u8], dtype: DType, source: &[u8], first_rows: &[u32], ends: &[u32]) {
    with_bits!(dtype, T => {
        let (table, source) = (cast_slice_mut::<u8, T>(table).as_chunks_mut::<LANES>().0, cast_slice::<u8, T>(source));
        vectorized!(simd => {
            for (ends, bounds) in ends.as_chunks::<LANES>().0.iter().zip(first_rows.windows(2)) {
                let rows = &mut table[bounds[0] as usize..bounds[1] as usize];
                let starts: [usize; LANES] = from_fn(|lane| (ends[lane] as usize).wrapping_sub(rows.len()));
                let is_done: bool = on_x86!(transpose(simd, rows, source, starts));
                if !is_done {
                    for (item, row) in rows.iter_mut().enumerate() {
                        for lane in 0..LANES {
                            row[lane] = source.get(starts[lane].wrapping_add(item)).copied().unwrap_or(0);
                        }
                    }
                }
            }
        });
    });
}

/// Makes a table like [`transpose`]'s, of masks of 4 or 8 bytes that tell which rows belong to each list.
pub fn mark_present(simd: Simd, table: &mut [u8], size: usize, first_rows: &[u32], items: &[u32]) {
    with_type!(if size == 4 { DType::U32 } else { DType::U64 }, T => {
        let table = cast_slice_mut::<u8, T>(table).as_chunks_mut::<LANES>().0;
        vectorized!(simd => {
            for (items, bounds) in items.as_chunks::<LANES>().0.iter().zip(first_rows.windows(2)) {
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
                let (sums, present) = (&mut sums[row as usize..][..LANES], &present[first as usize..][..LANES]);
                (0..LANES).for_each(|lane| sums[lane] += blend(present[lane], cell[lane], 0.0));
            }
        });
    });
}

/// The reverse of [`transpose`], for floats. `items` gives each lane's first place in `out`, and how many it has.
pub fn add_transposed(
    out: &mut [u8],
    dtype: DType,
    table: &[u8],
    first_rows: &[u32],
    items: impl Fn(usize) -> (usize, usize),
) {
    with_float!(dtype, T => {
        let (out, table) = (cast_slice_mut::<u8, T>(out), cells::<T>(table));
        for (group, &end) in first_rows[1..].iter().enumerate() {
            for lane in 0..LANES {
                let (first, count) = items(group * LANES + lane);
                let rows = &table[end as usize - count..end as usize];
                out.iter_mut().skip(first).zip(rows).for_each(|(out, row)| *out += row[lane]);
            }
        }
    });
}

/// Consecutive cells of one group of lists. The lists end together, so the shorter ones begin later.
pub struct Stretch<'a> {
    pub values: &'a [u8],
    pub mask: Option<&'a [u8]>,
    /// For each lane, the place of the first cell in its list. It is negative if the list has yet to begin.
    pub places: [i32; LANES],
    /// Whether it opens the group.
    pub is_first: bool,
}

/// What each lane has found so far.
#[derive(Default)]
pub struct Standing {
    values: [u64; LANES],
    places: [u32; LANES],
}

impl Standing {
    fn values<T: Element>(&mut self) -> &mut [T; LANES] {
        &mut cast_slice_mut(&mut self.values).as_chunks_mut().0[0]
    }
}

/// Takes in a stretch, and writes the cell of results so far.
pub type DrainKernel = fn(Simd, &mut [u8], &mut Standing, &Stretch);

/// Booleans can only be summed, to int32.
pub fn reduce(fold: Fold, dtype: DType) -> DrainKernel {
    if dtype == DType::Bool {
        return |simd, out, standing, stretch| fold_cells::<Sum, u8, u32>(simd, out, standing, stretch, u32::from);
    }
    with_folder!(fold, dtype, F, T => |simd, out, standing, stretch| {
        fold_cells::<F, T, T>(simd, out, standing, stretch, |item| item);
    })
}

/// The values are not booleans.
pub fn arg_reduce(extreme: Extreme, dtype: DType) -> DrainKernel {
    with_seeker!(extreme, dtype, S, T => seek_in_cells::<S, T>)
}

#[inline(always)]
fn mask_of<W: Word>(holds: bool) -> W {
    W::ZERO.minus(W::from_usize(holds.into()))
}

#[inline(always)]
fn fold_cells<F: Folder, V: Element, T: Element>(
    simd: Simd,
    out: &mut [u8],
    standing: &mut Standing,
    stretch: &Stretch,
    convert: impl Fn(V) -> T,
) {
    // Each block is folded alone and then joins a wide total, which keeps the error of a long sum small.
    const BLOCK: usize = 64;
    let totals = standing.values::<T::Wide>();
    if stretch.is_first {
        *totals = [F::identity(); LANES];
    }
    vectorized!(simd => {
        let mut places = stretch.places;
        for block in cells::<V>(stretch.values).chunks(BLOCK) {
            let mut partial = [F::identity::<T>(); LANES];
            for cell in block {
                for lane in 0..LANES {
                    let item = blend(mask_of(places[lane] >= 0), convert(cell[lane]), F::identity());
                    partial[lane] = F::apply(partial[lane], item);
                    places[lane] += 1;
                }
            }
            *totals = from_fn(|lane| F::apply(totals[lane], partial[lane].widen()));
        }
        cast_slice_mut(out).copy_from_slice(&from_fn::<_, LANES, _>(|lane| T::narrow(totals[lane])));
    });
}

fn seek_in_cells<S: Seeker, T: Element>(simd: Simd, out: &mut [u8], standing: &mut Standing, stretch: &Stretch) {
    if stretch.is_first {
        (*standing.values(), standing.places) = ([S::identity::<T>(); LANES], [NOWHERE; LANES]);
    }
    let state = &mut *standing;
    vectorized!(simd => {
        let (mut bests, mut winners, mut places) = (*state.values::<T>(), state.places, stretch.places);
        macro_rules! consider {
            ($cell:expr, |$lane:ident| $takes_part:expr, $is_first:expr) => {
                for $lane in 0..LANES {
                    let (takes_part, is_first) = ($takes_part, $is_first);
                    let item = blend(mask_of(takes_part), $cell[$lane], S::identity());
                    let wins = is_first & takes_part | S::prefers(item, bests[$lane]);
                    bests[$lane] = S::apply(blend(mask_of(is_first), item, bests[$lane]), item);
                    winners[$lane] = blend(mask_of(wins), cast(places[$lane]), winners[$lane]);
                    places[$lane] += 1;
                }
            };
        }
        match stretch.mask {
            None => {
                // Once every list has begun, a cell takes a third of the instructions.
                let (cells, latest) = (cells::<T>(stretch.values), places.into_iter().fold(1, i32::min));
                let (early, late) = cells.split_at(cells.len().min((1 - latest) as usize));
                for cell in early {
                    consider!(cell, |lane| places[lane] >= 0, places[lane] <= 0);
                }
                for cell in late {
                    for lane in 0..LANES {
                        let wins = S::prefers(cell[lane], bests[lane]);
                        winners[lane] = select_unpredictable(wins, cast(places[lane]), winners[lane]);
                        bests[lane] = S::apply(bests[lane], cell[lane]);
                        places[lane] += 1;
                    }
                }
            }
            Some(mask) => for (cell, mask) in cells::<T>(stretch.values).iter().zip(cells::<u8>(mask)) {
                consider!(cell, |lane| (places[lane] >= 0) & (mask[lane] != 0), winners[lane] == NOWHERE);
            },
        }
        (*state.values(), state.places) = (bests, winners);
    });
    out.copy_from_slice(cast_slice(&standing.places));
}
