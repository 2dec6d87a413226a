//! Adds weights at indexes.

use bytemuck::{Pod, cast_slice};
use gawky_kernels::{DType, Failure, HostBuffer, Result};

use super::compact;
use super::element::Element;
use crate::memory::Block;
use crate::simd::{Simd, vectorized};

/// Targets shorter than this are counted in copies that fit the first-level cache.
const SHORT: usize = 2048;

/// Neighbouring entries go to different copies, so that equal indexes do not wait for each other.
const COPIES: usize = 4;

/// Indexes and their weights.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub index_dtype: DType,
    pub index: &'a [u8],
    pub weights: Weights<'a>,
}

#[derive(Clone, Copy)]
pub enum Weights<'a> {
    Ones,
    /// Each entry counts as 1 if its boolean is true.
    Mask(&'a [u8]),
    Numbers(&'a [u8]),
}

/// The sums of some entries, as int64 or float64. It lists the entries until they outnumber the slots, so that many
/// tallies of a long target cost no more than their entries.
pub struct Tally {
    dtype: DType,
    length: usize,
    listed: Vec<(usize, u64)>,
    /// Has a last slot for the indexes that are out of range.
    sums: Option<Block>,
    counts: Option<Counts>,
}

impl Tally {
    pub fn new(dtype: DType, length: usize) -> Tally {
        Tally { dtype, length, listed: Vec::new(), sums: None, counts: None }
    }

    pub fn add(&mut self, simd: Simd, entries: Entries) -> Result<()> {
        let count = entries.index.len() / entries.index_dtype.size();
        if !matches!(entries.weights, Weights::Numbers(_))
            && entries.index_dtype == DType::I32
            && (1..SHORT).contains(&self.length)
        {
            if self.counts.as_ref().is_some_and(|counts| counts.entries + count > u32::MAX as usize) {
                self.settle()?;
            }
            let counts = self.counts.take().map_or_else(|| Counts::new(self.length), Ok)?;
            let mask = if let Weights::Mask(mask) = entries.weights { Some(mask) } else { None };
            self.counts.insert(counts).add(simd, cast_slice(entries.index), mask);
            return Ok(());
        }
        self.make_room(count)?;
        with_type!(entries.index_dtype, I => {
            let index = cast_slice::<u8, I>(entries.index).iter().map(|&index| index as usize);
            match entries.weights {
                Weights::Ones => self.extend(index.map(|index| (index, 1u64))),
                Weights::Mask(mask) => self.extend(index.zip(mask.iter().map(|&kept| u64::from(kept)))),
                Weights::Numbers(weights) => with_type!(self.dtype, T => {
                    self.extend(index.zip(cast_slice::<u8, T>(weights).iter().map(|weight| weight.widen())));
                }; F32: f32, F64: f64; u64),
            }
        }; I32: i32; i64);
        Ok(())
    }

    /// Adds the entries of a later tally.
    pub fn absorb(&mut self, mut later: Tally) -> Result<()> {
        later.settle()?;
        if self.sums.is_none() && self.counts.is_none() && self.listed.is_empty() {
            *self = later;
            return Ok(());
        }
        match &later.sums {
            Some(sums) => {
                self.sums()?;
                self.extend_bits(sums.elements().iter().copied().enumerate());
            }
            None => {
                self.make_room(later.listed.len())?;
                self.extend_bits(later.listed.into_iter());
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<HostBuffer> {
        self.settle()?;
        let mut sums = std::mem::take(self.sums()?);
        if self.dtype == DType::F32 {
            let mut narrow = Block::new(self.length, size_of::<f32>())?;
            narrow.elements_mut().iter_mut().zip(sums.elements()).for_each(|(out, &sum)| *out = f32::narrow(sum));
            sums = narrow;
        }
        sums.truncate(self.length * self.dtype.size());
        Ok(sums.into_buffer(self.dtype))
    }

    /// Moves the counts into the sums, and frees their memory.
    pub fn settle(&mut self) -> Result<()> {
        let Some(Counts { cells, length, .. }) = self.counts.take() else { return Ok(()) };
        let sums = self.sums()?.elements_mut::<u64>();
        for copy in cells.elements::<u32>().chunks(length).take(COPIES) {
            sums.iter_mut().zip(copy).for_each(|(sum, &count)| *sum += u64::from(count));
        }
        Ok(())
    }

    fn make_room(&mut self, entries: usize) -> Result<()> {
        if self.sums.is_some() || 2 * (self.listed.len() + entries) >= self.length {
            return self.sums().map(drop);
        }
        let refused = |_| Failure::OutOfMemory(format!("cannot allocate {entries} more entries on the host"));
        self.listed.try_reserve(entries).map_err(refused)
    }

    fn sums(&mut self) -> Result<&mut Block> {
        if self.sums.is_none() {
            self.sums = Some(Block::zeroed(self.length.saturating_add(1), size_of::<u64>())?);
            let listed = std::mem::take(&mut self.listed);
            self.extend_bits(listed.into_iter());
        }
        Ok(self.sums.get_or_insert_default())
    }

    fn extend_bits(&mut self, entries: impl Iterator<Item = (usize, u64)>) {
        if self.dtype.is_float() {
            self.extend(entries.map(|(index, bits)| (index, f64::from_bits(bits))));
        } else {
            self.extend(entries);
        }
    }

    fn extend<W: Element + Pod>(&mut self, entries: impl Iterator<Item = (usize, W)>) {
        match &mut self.sums {
            Some(sums) => {
                let sums = &mut sums.elements_mut::<W>()[..=self.length];
                for (index, weight) in entries {
                    let sum = &mut sums[index.min(self.length)];
                    *sum = sum.plus(weight);
                }
            }
            None => self.listed.extend(entries.map(|(index, weight)| (index, bytemuck::cast(weight)))),
        }
    }
}

/// Counts of a short target that have yet to join its sums.
struct Counts {
    /// [`COPIES`] of the target, and room to sift [`Counts::TILE`] indexes.
    cells: Block,
    length: usize,
    entries: usize,
}

impl Counts {
    const TILE: usize = 2048;

    fn new(length: usize) -> Result<Counts> {
        let mut cells = Block::new(COPIES * length + Counts::TILE, size_of::<u32>())?;
        cells.elements_mut::<u32>()[..COPIES * length].fill(0);
        Ok(Counts { cells, length, entries: 0 })
    }

    fn add(&mut self, simd: Simd, index: &[u32], mask: Option<&[u8]>) {
        let (counts, sifted) = self.cells.elements_mut::<u32>().split_at_mut(COPIES * self.length);
        self.entries += index.len();
        for (tile, mut index) in index.chunks(Counts::TILE).enumerate() {
            if let Some(mask) = mask {
                let kept = compact::keep(simd, sifted, index, &mask[tile * Counts::TILE..]);
                index = &sifted[..kept];
            }
            if vectorized!(simd => index.iter().copied().fold(0, u32::max)) as usize >= self.length {
                // The first copy takes them all, and an index out of range adds 0 to its last slot.
                for &index in index {
                    counts[(index as usize).min(self.length - 1)] += u32::from((index as usize) < self.length);
                }
                continue;
            }
            let mut count = |copy: usize, index: u32| {
                // SAFETY: every index is now less than the length, and `counts` holds that many of each copy.
                unsafe { *counts.get_unchecked_mut(copy * self.length + index as usize) += 1 }
            };
            let (chunks, tail) = index.as_chunks::<{ 2 * COPIES }>();
            for chunk in chunks {
                (0..2 * COPIES).for_each(|entry| count(entry % COPIES, chunk[entry]));
            }
            tail.iter().for_each(|&index| count(0, index));
        }
    }
}
