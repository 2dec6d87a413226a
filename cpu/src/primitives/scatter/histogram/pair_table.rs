//! Counts two histogram entries with one increment, in a table that has a cell for each pair of slots.

use bytemuck::cast_slice_mut;
use gawky_kernels::{RegularBins, Result};

use super::BulkCounter;
use super::bin::{self, Estimator};
use crate::memory::{Aligned, Block, PREFETCH_DISTANCE, prefetch};
use crate::processor::{Simd, vectorized};

/// The entries whose slots are found at once, while those before them are counted.
const BLOCK: usize = 64;
const PAIRS: usize = BLOCK / 2;

/// Neighbouring pairs go to different tables, so that equal ones do not wait for each other.
const TABLES: usize = 2;

/// No cell, and no sum of cells, overflows within so many blocks.
const MAX_BLOCKS: usize = u16::MAX as usize / (PAIRS / TABLES);

pub struct PairTable {
    simd: Simd,
    cells: Block,
    slots: usize,
    bins: RegularBins,
    estimator: Option<Estimator>,
    /// Values that wait for a whole block.
    waiting: Vec<f32>,
    /// Blocks counted since the tables were empty.
    blocks: usize,
    /// For each slot, what has been taken out of the tables.
    counts: Vec<u32>,
}

impl PairTable {
    /// With more, the tables leave the cache.
    const MAX_SLOTS: usize = 144;
    /// Fewer do not repay clearing and summing the tables.
    const MIN_ENTRIES: usize = 1 << 15;

    /// `None` unless it suits the bins and so many entries.
    pub fn new(simd: Simd, bins: RegularBins, entries: usize) -> Result<Option<PairTable>> {
        let slots = bins.count as usize + 2;
        if slots > PairTable::MAX_SLOTS || entries < PairTable::MIN_ENTRIES {
            return Ok(None);
        }
        let cells = Block::zeroed(TABLES * slots * row_length(slots), size_of::<u16>())?;
        Ok(Some(PairTable {
            simd,
            cells,
            slots,
            bins,
            estimator: Estimator::new(simd, bins),
            waiting: Vec::with_capacity(BLOCK),
            blocks: 0,
            counts: vec![0; slots],
        }))
    }

    fn add_blocks(&mut self, mut blocks: &[[f32; BLOCK]]) {
        while !blocks.is_empty() {
            if self.blocks == MAX_BLOCKS {
                self.empty();
            }
            let (now, later) = blocks.split_at(blocks.len().min(MAX_BLOCKS - self.blocks));
            self.count(now);
            (blocks, self.blocks) = (later, self.blocks + now.len());
        }
    }

    fn count(&mut self, blocks: &[[f32; BLOCK]]) {
        let PairTable { simd, bins, estimator, .. } = *self;
        let row = row_length(self.slots);
        let first = self.cells.elements_mut::<u16>().as_mut_ptr();
        let tables: [*mut u16; TABLES] = std::array::from_fn(|table| first.wrapping_add(table * self.slots * row));
        let pairs = &mut Aligned([[0u32; PAIRS]; 2]).0;
        // Hidden from the optimiser, which would otherwise move each cell's number out of a vector by itself.
        let (tables, pairs) = std::hint::black_box((tables, pairs));
        vectorized!(simd => {
            for number in 0..=blocks.len() {
                if let Some(block) = blocks.get(number) {
                    prefetch(block.as_ptr().wrapping_byte_add(PREFETCH_DISTANCE), BLOCK);
                    let mut slots = [0; BLOCK];
                    let is_sure = estimator.is_some_and(|estimator| estimator.estimate(&mut slots, block));
                    pairs[number % 2] = paired(slots, row);
                    if !is_sure {
                        pairs[number % 2] = paired_exactly(simd, block, bins, row);
                    }
                }
                if number > 0 {
                    for (k, &pair) in pairs[1 - number % 2].iter().enumerate() {
                        // SAFETY: slots are at most one more than the number of bins, and a table has a row and a
                        // column for each.
                        unsafe { *tables[k % TABLES].add(pair as usize) += 1 };
                    }
                }
            }
        });
    }

    /// Adds each pair to the counts of both its slots.
    fn empty(&mut self) {
        let (simd, counts) = (self.simd, &mut self.counts[..]);
        let (slots, row, cells) = (self.slots, row_length(self.slots), cast_slice_mut::<u8, u16>(&mut self.cells));
        vectorized!(simd => {
            for table in cells.chunks_mut(slots * row) {
                let mut columns = [0u16; PairTable::MAX_SLOTS];
                for (cells, count) in table.chunks_mut(row).zip(&mut *counts) {
                    let mut sums = [0u16; 16];
                    for (cells, columns) in cells.as_chunks_mut::<16>().0.iter_mut().zip(columns.as_chunks_mut::<16>().0) {
                        let cells = std::mem::take(cells);
                        sums = std::array::from_fn(|lane| sums[lane] + cells[lane]);
                        *columns = std::array::from_fn(|lane| columns[lane] + cells[lane]);
                    }
                    *count += u32::from(sums.into_iter().sum::<u16>());
                }
                counts.iter_mut().zip(&columns[..slots]).for_each(|(count, &sum)| *count += u32::from(sum));
            }
        });
        self.blocks = 0;
    }
}

impl BulkCounter for PairTable {
    fn add(&mut self, values: &[f32]) {
        let (first, rest) = values.split_at(values.len().min((BLOCK - self.waiting.len()) % BLOCK));
        self.waiting.extend(first);
        if let Some(&block) = self.waiting.first_chunk() {
            self.add_blocks(&[block]);
            self.waiting.clear();
        }
        let (blocks, rest) = rest.as_chunks();
        self.add_blocks(blocks);
        self.waiting.extend(rest);
    }

    fn finish(mut self: Box<Self>) -> Vec<u32> {
        let slots = &mut [0; BLOCK][..self.waiting.len()];
        bin::exactly(self.simd, slots, &self.waiting, self.bins);
        slots.iter().for_each(|&slot| self.counts[slot as usize] += 1);
        self.empty();
        self.counts
    }
}

/// Whole vectors.
fn row_length(slots: usize) -> usize {
    slots.next_multiple_of(16)
}

#[inline(always)]
fn paired(slots: [i32; BLOCK], row: usize) -> [u32; PAIRS] {
    let mut pairs = [0; PAIRS];
    for k in 0..PAIRS {
        pairs[k] = slots[k] as u32 * row as u32 + slots[PAIRS + k] as u32;
    }
    pairs
}

#[inline(never)]
fn paired_exactly(simd: Simd, values: &[f32; BLOCK], bins: RegularBins, row: usize) -> [u32; PAIRS] {
    let mut slots = [0; BLOCK];
    bin::exactly(simd, &mut slots, values, bins);
    vectorized!(simd => paired(slots, row))
}
