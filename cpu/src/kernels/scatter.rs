//! Adds weights at indexes.

use bytemuck::{Pod, cast_slice};
use gawky_kernels::{DType, Failure, HostBuffer, Result};

use super::element::Element;
use crate::memory::Block;
use crate::simd::{Simd, vectorized};

/// Targets shorter than this are counted in copies that fit the first-level cache.
const SHORT: usize = 1024;

/// Neighbouring entries go to different copies, so that equal indexes do not wait for each other.
const COPIES: usize = 4;

/// Indexes and, unless each counts as 1, their weights.
#[derive(Clone, Copy)]
pub struct Entries<'a> {
    pub index_dtype: DType,
    pub index: &'a [u8],
    pub weights: Option<&'a [u8]>,
}

/// The sums of some entries, as int64 or float64. It lists the entries until they outnumber the slots, so that many
/// tallies of a long target cost no more than their entries.
pub struct Tally {
    dtype: DType,
    length: usize,
    listed: Vec<(usize, u64)>,
    /// Has a last slot for the indexes that are out of range.
    sums: Option<Block>,
}

impl Tally {
    pub fn new(dtype: DType, length: usize) -> Tally {
        Tally { dtype, length, listed: Vec::new(), sums: None }
    }

    pub fn add(&mut self, simd: Simd, entries: Entries) -> Result<()> {
        let count = entries.index.len() / entries.index_dtype.size();
        if entries.weights.is_none() && entries.index_dtype == DType::I32 && self.length < SHORT.min(count / 8) {
            count_short(simd, self.sums()?.elements_mut(), cast_slice(entries.index));
            return Ok(());
        }
        self.make_room(count)?;
        with_type!(entries.index_dtype, I => {
            let index = cast_slice::<u8, I>(entries.index).iter().map(|&index| index as usize);
            match entries.weights {
                None => self.extend(index.map(|index| (index, 1u64))),
                Some(weights) => with_type!(self.dtype, T => {
                    self.extend(index.zip(cast_slice::<u8, T>(weights).iter().map(|weight| weight.widen())));
                }; F32: f32, F64: f64; u64),
            }
        }; I32: i32; i64);
        Ok(())
    }

    /// Adds the entries of a later tally.
    pub fn absorb(&mut self, later: Tally) -> Result<()> {
        if self.sums.is_none() && self.listed.is_empty() {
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
        let mut sums = std::mem::take(self.sums()?);
        if self.dtype == DType::F32 {
            let mut narrow = Block::new(self.length, size_of::<f32>())?;
            narrow.elements_mut().iter_mut().zip(sums.elements()).for_each(|(out, &sum)| *out = f32::narrow(sum));
            sums = narrow;
        }
        sums.truncate(self.length * self.dtype.size());
        Ok(sums.into_buffer(self.dtype))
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

fn count_short(simd: Simd, sums: &mut [u64], index: &[u32]) {
    let outside = sums.len() as u32 - 1;
    let mut counts = [0u32; SHORT * COPIES];
    let mut cells = [0u16; 512];
    for index in index.chunks(cells.len()) {
        let cells = &mut cells[..index.len()];
        let room = &mut *cells;
        vectorized!(simd => {
            for (entry, (cell, &index)) in room.iter_mut().zip(index).enumerate() {
                *cell = index.min(outside) as u16 * COPIES as u16 + entry as u16 % COPIES as u16;
            }
        });
        cells.iter().for_each(|&cell| counts[usize::from(cell) % (SHORT * COPIES)] += 1);
    }
    for (sum, copies) in sums.iter_mut().zip(counts.as_chunks::<COPIES>().0) {
        *sum += u64::from(copies.iter().sum::<u32>());
    }
}
