//! Raises slots to the weights at their indexes.

use bytemuck::cast_slice;
use gawky_kernels::{DType, Failure, HostBuffer, Result};

use super::places::{PADDING, Places};
use crate::memory::Block;
use crate::processor::Simd;

/// The maxima of some entries. As [`ScatterSums`](super::ScatterSums) does, it lists them until they outnumber the slots.
pub struct ScatterMaxima {
    length: usize,
    listed: Vec<(usize, u32)>,
    /// Has [`PADDING`], whose first slot takes the indexes that are out of range.
    maxima: Option<Block>,
}

impl ScatterMaxima {
    pub fn new(length: usize) -> ScatterMaxima {
        ScatterMaxima { length, listed: Vec::new(), maxima: None }
    }

    pub fn raise(&mut self, index_dtype: DType, index: &[u8], weights: &[u32]) -> Result<()> {
        self.make_room(weights.len())?;
        with_type!(index_dtype, I => {
            self.extend(cast_slice::<u8, I>(index).iter().map(|&index| index as usize).zip(weights.iter().copied()));
        }; I32: i32; i64);
        Ok(())
    }

    pub fn raise_by_place(&mut self, simd: Simd, places: Places, weights: &[u32]) -> Result<()> {
        self.make_room(weights.len())?;
        match &mut self.maxima {
            Some(maxima) => places.fold(
                simd,
                [maxima.elements_mut()],
                self.length,
                weights,
                #[inline(always)]
                |[slot], weight| {
                    *slot = weight.max(*slot);
                },
            ),
            None => self.extend(places.each().zip(weights.iter().copied())),
        }
        Ok(())
    }

    pub fn merge(&mut self, later: ScatterMaxima) -> Result<()> {
        if let Some(others) = later.maxima {
            let pairs = self.maxima()?.elements_mut::<u32>().iter_mut().zip(others.elements::<u32>());
            pairs.for_each(|(slot, &other)| *slot = other.max(*slot));
        }
        self.make_room(later.listed.len())?;
        self.extend(later.listed.into_iter());
        Ok(())
    }

    pub fn finish(mut self) -> Result<HostBuffer> {
        let mut maxima = std::mem::take(self.maxima()?);
        maxima.truncate(self.length * size_of::<u32>());
        Ok(maxima.into_buffer(DType::U32))
    }

    fn make_room(&mut self, entries: usize) -> Result<()> {
        if self.maxima.is_some() || 4 * (self.listed.len() + entries) >= self.length {
            return self.maxima().map(drop);
        }
        let refused = |_| Failure::OutOfMemory(format!("cannot allocate {entries} more entries on the host"));
        self.listed.try_reserve(entries).map_err(refused)
    }

    fn maxima(&mut self) -> Result<&mut Block> {
        if self.maxima.is_none() {
            self.maxima = Some(Block::zeroed(self.length.saturating_add(PADDING), size_of::<u32>())?);
            let listed = std::mem::take(&mut self.listed);
            self.extend(listed.into_iter());
        }
        Ok(self.maxima.get_or_insert_default())
    }

    fn extend(&mut self, entries: impl Iterator<Item = (usize, u32)>) {
        let Some(maxima) = &mut self.maxima else { return self.listed.extend(entries) };
        let maxima = &mut maxima.elements_mut::<u32>()[..=self.length];
        for (index, weight) in entries {
            let slot = &mut maxima[index.min(self.length)];
            *slot = weight.max(*slot);
        }
    }
}
