//! Counts indexes into a short target, such as a histogram, in memory that fits the first-level cache.
//!
//! Counting leaves the memory bus idle, so each loop calls `prefetch` with the number of elements that it is about to read.

mod bin;
#[cfg(target_arch = "x86_64")]
mod bit_planes;
mod pair_table;

use std::array::from_fn;
use std::hint::black_box;

use bytemuck::{cast_slice, cast_slice_mut};
use gawky_kernels::{RegularBins, Result};

use self::bin::Estimator;
pub use self::bin::bin;
use self::pair_table::PairTable;
use crate::memory::{Aligned, Block};
use crate::primitives::compact;
use crate::processor::{Simd, vectorized};

/// Neighbouring entries go to different copies, so that equal indexes do not wait for each other.
const COPIES: usize = 4;

/// The elements that are compacted by a mask at once, and those between calls of `prefetch`.
const TILE: usize = 2048;
const CHUNK: usize = 256;

pub struct Counts {
    /// [`COPIES`] of the target, and room to compact a tile.
    cells: Block,
    length: usize,
    /// At least the greatest count.
    pub entries: usize,
    /// Takes over from the copies, once there have been many values.
    bulk: Option<Box<dyn BulkCounter>>,
}

/// Counts the slots of float32 values in less than an increment for each, but takes time to set up and to sum.
trait BulkCounter: Send {
    fn add(&mut self, values: &[f32]);

    /// The count of each slot.
    fn finish(self: Box<Self>) -> Vec<u32>;
}

/// The quickest that suits the bins and so many entries, if any does.
fn bulk_counter(simd: Simd, bins: RegularBins, entries: usize) -> Result<Option<Box<dyn BulkCounter>>> {
    #[cfg(target_arch = "x86_64")]
    if let Some(planes) = bit_planes::BitPlanes::new(simd, bins, entries) {
        return Ok(Some(Box::new(planes)));
    }
    Ok(PairTable::new(simd, bins, entries)?.map(|pairs| Box::new(pairs) as _))
}

/// The target's copies.
#[derive(Clone, Copy)]
struct Copies([*mut u32; COPIES]);

impl Copies {
    /// # Safety
    ///
    /// Every index is less than the target's length.
    #[inline(always)]
    unsafe fn count(self, index: &[u32]) {
        // SAFETY: the caller promises the range.
        let count = |entry: usize, index: u32| unsafe { *self.0[entry % COPIES].add(index as usize) += 1 };
        let (chunks, tail) = index.as_chunks::<{ 2 * COPIES }>();
        for chunk in chunks {
            (0..2 * COPIES).for_each(|entry| count(entry, chunk[entry]));
        }
        tail.iter().for_each(|&index| count(0, index));
    }
}

impl Counts {
    /// Targets are shorter than this.
    pub const LIMIT: usize = 2048;

    pub fn new(length: usize) -> Result<Counts> {
        let mut cells = Block::new(COPIES * length + TILE, size_of::<u32>())?;
        cells.elements_mut::<u32>()[..COPIES * length].fill(0);
        Ok(Counts { cells, length, entries: 0, bulk: None })
    }

    pub fn add_to(self, sums: &mut [u64]) {
        let bulk = self.bulk.map(BulkCounter::finish);
        for counts in self.cells.elements::<u32>().chunks(self.length).take(COPIES).chain(bulk.as_deref()) {
            sums.iter_mut().zip(counts).for_each(|(sum, &count)| *sum += u64::from(count));
        }
    }

    /// An index out of range counts nowhere.
    pub fn add_indexes(&mut self, simd: Simd, index: &[u32], mask: Option<&[u8]>, prefetch: &impl Fn(usize)) {
        let length = self.length;
        self.each_tile(simd, index, mask, prefetch, |copies, index| {
            if (vectorized!(simd => index.iter().copied().fold(0, u32::max)) as usize) < length {
                for chunk in index.chunks(CHUNK) {
                    prefetch(chunk.len());
                    // SAFETY: the greatest is in range.
                    unsafe { copies.count(chunk) };
                }
                return;
            }
            for &index in index {
                // SAFETY: an index out of range adds 0 to the last slot.
                unsafe { *copies.0[0].add((index as usize).min(length - 1)) += u32::from((index as usize) < length) };
            }
        });
    }

    /// Counts the slots of float32 values. The bins are always the same, and the target has room for every slot.
    pub fn add_values(
        &mut self,
        simd: Simd,
        (values, bins): (&[f32], RegularBins),
        mask: Option<&[u8]>,
        prefetch: &impl Fn(usize),
    ) -> Result<()> {
        /// Few enough that the processor finds the slots of one block while it counts those of the last.
        const BLOCK: usize = 32;
        assert!(bins.count as usize + 2 <= self.length, "the target lacks slots");
        if self.bulk.is_none() {
            self.bulk = bulk_counter(simd, bins, self.entries + values.len())?;
        }
        if let Some(mut bulk) = self.bulk.take() {
            self.each_tile(simd, cast_slice(values), mask, prefetch, |_, values| bulk.add(cast_slice(values)));
            self.bulk = Some(bulk);
            return Ok(());
        }
        let estimator = Estimator::new(simd, bins);
        self.each_tile(simd, cast_slice(values), mask, prefetch, |copies, values| {
            let values: &[f32] = cast_slice(values);
            let (slots, lens) = (&mut Aligned([[0; BLOCK]; 2]).0, &mut [0; 2]);
            // SAFETY: slots are at most one more than the number of bins.
            let count = move |slots: &[i32]| unsafe { copies.count(cast_slice(slots)) };
            let (blocks, tail) = values.as_chunks::<BLOCK>();
            vectorized!(simd => {
                for (number, block) in blocks.iter().enumerate() {
                    if number % (CHUNK / BLOCK) == 0 {
                        prefetch(CHUNK);
                    }
                    let now = &mut slots[number % 2];
                    if !estimator.is_some_and(|estimator| estimator.estimate(now, block)) {
                        bin::exactly(simd, now, block, bins);
                    }
                    if number > 0 {
                        count(&slots[1 - number % 2]);
                    }
                }
                lens[1 - blocks.len() % 2] = blocks.len().min(1) * BLOCK;
                lens[blocks.len() % 2] = tail.len();
                bin::exactly(simd, cast_slice_mut(&mut slots[blocks.len() % 2]), tail, bins);
                slots.iter().zip(*lens).for_each(|(slots, len)| count(&slots[..len]));
            });
        });
        Ok(())
    }

    /// Hands on the elements where the mask is true.
    fn each_tile(
        &mut self,
        simd: Simd,
        elements: &[u32],
        mask: Option<&[u8]>,
        prefetch: &impl Fn(usize),
        mut take: impl FnMut(Copies, &[u32]),
    ) {
        self.entries += elements.len();
        let (counts, compacted) = self.cells.elements_mut::<u32>().split_at_mut(COPIES * self.length);
        let first = counts.as_mut_ptr();
        // Hidden from the optimiser, which would otherwise add a copy's offset to every index.
        let copies = Copies(black_box(from_fn(|copy| first.wrapping_add(copy * self.length))));
        let Some(mask) = mask else { return take(copies, elements) };
        for (elements, mask) in elements.chunks(TILE).zip(mask.chunks(TILE)) {
            let mut kept = 0;
            for (elements, mask) in elements.chunks(CHUNK).zip(mask.chunks(CHUNK)) {
                prefetch(CHUNK);
                kept += compact::keep(simd, &mut compacted[kept..], elements, mask);
            }
            take(copies, &compacted[..kept]);
        }
    }
}
