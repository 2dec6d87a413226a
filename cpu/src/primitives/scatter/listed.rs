//! Entries that wait for a target, so that many partial results of a long one cost no more than their entries.

use gawky_kernels::Result;

use crate::memory::Block;

/// Each is an index and the bits of a weight. They lie in pooled blocks, since a growing vector touches fresh pages.
#[derive(Default)]
pub(super) struct Listed {
    blocks: Vec<Block>,
    len: usize,
}

impl Listed {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn extend(&mut self, count: usize, entries: impl Iterator<Item = (usize, u64)>) -> Result<()> {
        let mut block = Block::new(count, size_of::<[u64; 2]>())?;
        block.elements_mut().iter_mut().zip(entries).for_each(|(out, (index, bits))| *out = [index as u64, bits]);
        self.blocks.push(block);
        self.len += count;
        Ok(())
    }

    pub fn append(&mut self, later: Listed) {
        self.blocks.extend(later.blocks);
        self.len += later.len;
    }

    pub fn runs(&self) -> impl Iterator<Item = impl Iterator<Item = (usize, u64)>> {
        self.blocks.iter().map(|block| block.elements::<[u64; 2]>().iter().map(|&[index, bits]| (index as usize, bits)))
    }
}
