//! Where decoded numbers are collected.

use std::marker::PhantomData;
use std::ops::Deref;

use gawky_cpu::Block;
use gawky_kernels::{HostBuffer, Native};

use crate::device::pooled;
use crate::error::Result;

/// A growing column in [pooled] memory. Unlike a `Vec`'s, its pages are mostly used ones, and huge.
pub(super) struct PooledVec<T> {
    block: Block,
    len: usize,
    items: PhantomData<T>,
}

impl<T: Native> PooledVec<T> {
    pub fn with_capacity(capacity: usize) -> Result<PooledVec<T>> {
        Ok(PooledVec { block: pooled(capacity.saturating_mul(size_of::<T>()))?, len: 0, items: PhantomData })
    }

    pub fn extend(&mut self, items: impl ExactSizeIterator<Item = T>) -> Result<()> {
        let len = self.len + items.len();
        if len > self.block.len() / size_of::<T>() {
            let mut longer = pooled(len.max(2 * self.len).saturating_mul(size_of::<T>()))?;
            longer.elements_mut()[..self.len].copy_from_slice(self);
            self.block = longer;
        }
        self.block.elements_mut()[self.len..len].iter_mut().zip(items).for_each(|(place, item)| *place = item);
        self.len = len;
        Ok(())
    }
}

impl<T> Default for PooledVec<T> {
    fn default() -> PooledVec<T> {
        PooledVec { block: Block::default(), len: 0, items: PhantomData }
    }
}

impl<T: Native> Deref for PooledVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.block.elements()[..self.len]
    }
}

impl<T: Native> From<PooledVec<T>> for HostBuffer {
    fn from(PooledVec { mut block, len, .. }: PooledVec<T>) -> HostBuffer {
        block.truncate(len * size_of::<T>());
        block.into_buffer(T::DTYPE)
    }
}
