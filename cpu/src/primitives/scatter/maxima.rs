//! Raises slots to the weights at their indexes.

use bytemuck::cast_slice;
use gawky_kernels::{DType, HostBuffer, Result};

use super::listed::Listed;
use super::places::{PADDING, Places};
use crate::memory::Block;
use crate::processor::element::Max;
use crate::processor::{Simd, vector};

/// The maxima of some entries. It lists them until they outnumber the slots.
pub struct ScatterMaxima {
    length: usize,
    listed: Listed,
    /// Has [`PADDING`], whose first slot takes the indexes that are out of range.
    maxima: Option<Block>,
}

impl ScatterMaxima {
    pub fn new(length: usize) -> ScatterMaxima {
        ScatterMaxima { length, listed: Listed::default(), maxima: None }
    }

    pub fn raise(&mut self, index_dtype: DType, index: &[u8], weights: &[u32]) -> Result<()> {
        with_type!(index_dtype, I => {
            self.extend(cast_slice::<u8, I>(index).iter().map(|&index| index as usize), weights)
        }; I32: i32; i64)
    }

    pub fn raise_by_place(&mut self, simd: Simd, places: Places, weights: &[u32]) -> Result<()> {
        if !self.is_dense_with(weights.len()) {
            return self.extend(places.each(), weights);
        }
        let length = self.length;
        places.fold(
            simd,
            [self.maxima()?.elements_mut()],
            length,
            weights,
            #[inline(always)]
            |simd, [slots], weights| {
                *slots = vector::fold::<Max, u32>(simd, *slots, weights);
            },
        );
        Ok(())
    }

    pub fn merge(&mut self, later: ScatterMaxima) -> Result<()> {
        if let Some(others) = later.maxima {
            let pairs = self.maxima()?.elements_mut::<u32>().iter_mut().zip(others.elements::<u32>());
            pairs.for_each(|(slot, &other)| *slot = other.max(*slot));
        }
        self.listed.append(later.listed);
        if self.is_dense_with(0) { self.maxima().map(drop) } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<HostBuffer> {
        let mut maxima = std::mem::take(self.maxima()?);
        maxima.truncate(self.length * size_of::<u32>());
        Ok(maxima.into_buffer(DType::U32))
    }

    fn is_dense_with(&self, entries: usize) -> bool {
        self.maxima.is_some() || 4 * (self.listed.len() + entries) >= self.length
    }

    /// With all that was listed.
    fn maxima(&mut self) -> Result<&mut Block> {
        let maxima = match self.maxima.take() {
            Some(maxima) => maxima,
            None => Block::zeroed(self.length.saturating_add(PADDING), size_of::<u32>())?,
        };
        let maxima = self.maxima.insert(maxima);
        for run in std::mem::take(&mut self.listed).runs() {
            raise(&mut maxima.elements_mut()[..=self.length], run.map(|(index, bits)| (index, bits as u32)));
        }
        Ok(maxima)
    }

    fn extend(&mut self, index: impl Iterator<Item = usize>, weights: &[u32]) -> Result<()> {
        let (entries, length) = (index.zip(weights.iter().copied()), self.length);
        if !self.is_dense_with(weights.len()) {
            return self.listed.extend(weights.len(), entries.map(|(index, weight)| (index, weight.into())));
        }
        raise(&mut self.maxima()?.elements_mut()[..=length], entries);
        Ok(())
    }
}

fn raise(slots: &mut [u32], entries: impl Iterator<Item = (usize, u32)>) {
    for (index, weight) in entries {
        let slot = &mut slots[index.min(slots.len() - 1)];
        *slot = weight.max(*slot);
    }
}
