//! Where lists start. Kernels write through these positions without checking each, so their order is a type's invariant.

use std::ops::{Deref, Range};

use bytemuck::cast_slice;
use gawky_kernels::DType;

use super::prefix;
use crate::memory::Block;
use crate::processor::{Simd, vectorized};

/// Where each list starts, and where the last ends: at least one position, and none less than the one before.
///
/// ```text
/// starts  0 3 3 5
/// lists   [a b c] [] [d e]
/// ```
#[derive(Clone, Copy)]
pub struct Starts<'a>(&'a [u32]);

impl<'a> Starts<'a> {
    /// Panics if there are none, or if they decrease.
    pub fn new(starts: &'a [u32]) -> Starts<'a> {
        assert!(!starts.is_empty() && starts.is_sorted(), "the starts of lists decrease");
        Starts(starts)
    }

    /// Those of some of the lists.
    #[inline(always)]
    pub fn of(self, lists: Range<usize>) -> Starts<'a> {
        assert!(lists.start <= lists.end);
        Starts(&self.0[lists.start..=lists.end])
    }

    /// Each list's range in elements that begin with the first list.
    #[inline(always)]
    pub fn ranges(self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let first = self.0[0];
        self.0.windows(2).map(move |list| (list[0] - first) as usize..(list[1] - first) as usize)
    }

    /// The length of the longest list.
    pub fn longest(self, simd: Simd) -> usize {
        vectorized!(simd => self.iter().zip(&self[1..]).fold(0, |most, (start, end)| most.max(end - start))) as usize
    }

    /// Whether a branch that skips eight empty lists would seldom be missed.
    pub fn are_mostly_empty(self) -> bool {
        self.len() - 1 > 32 * (self[self.len() - 1] - self[0]) as usize
    }
}

impl Deref for Starts<'_> {
    type Target = [u32];

    #[inline(always)]
    fn deref(&self) -> &[u32] {
        self.0
    }
}

/// [`Starts`] from 0, in memory of their own. Each constructor checks the order while it writes them, and takes a
/// block with one element more than there are lists.
pub struct StartsBuffer(Block);

pub enum BadStarts {
    Decreasing,
    /// The lists hold this many elements, which 32 bits cannot count.
    Overflow(u64),
}

impl StartsBuffer {
    pub fn of_offsets(simd: Simd, mut block: Block, dtype: DType, offsets: &[u8]) -> Result<Self, BadStarts> {
        let out = block.elements_mut::<u32>();
        let (is_ordered, total) = with_type!(dtype, T => {
            let offsets: &[T] = cast_slice(offsets);
            assert_eq!(offsets.len(), out.len());
            vectorized!(simd => {
                let (first, mut is_ordered) = (offsets[0], true);
                out[0] = 0;
                for ((out, start), end) in out[1..].iter_mut().zip(offsets).zip(&offsets[1..]) {
                    *out = end.wrapping_sub(first) as _;
                    is_ordered &= start <= end;
                }
                (is_ordered, offsets[offsets.len() - 1].wrapping_sub(first) as u64)
            })
        }; I32 | U32: u32; i64);
        if is_ordered { StartsBuffer::unless_wrapped(block, total) } else { Err(BadStarts::Decreasing) }
    }

    /// A negative count is 0.
    pub fn of_counts(simd: Simd, mut block: Block, counts: &[i32]) -> Result<Self, BadStarts> {
        assert_eq!(block.elements::<u32>().len(), counts.len() + 1);
        let total = prefix::starts_of_counts(simd, block.elements_mut(), counts);
        StartsBuffer::unless_wrapped(block, total)
    }

    /// Lists that hold one position where a mask is true.
    pub fn of_mask(simd: Simd, mut block: Block, mask: &[u8]) -> Result<Self, BadStarts> {
        assert_eq!(block.elements::<u32>().len(), mask.len() + 1);
        prefix::starts_of_mask(simd, block.elements_mut(), mask);
        StartsBuffer::unless_wrapped(block, mask.len() as u64)
    }

    pub fn regular(simd: Simd, mut block: Block, size: usize) -> Result<Self, BadStarts> {
        let out = block.elements_mut::<u32>();
        let total = (out[1..].len() as u64).saturating_mul(size as u64);
        vectorized!(simd => out.iter_mut().enumerate().for_each(|(list, out)| *out = (size as u32).wrapping_mul(list as u32)));
        StartsBuffer::unless_wrapped(block, total)
    }

    fn unless_wrapped(block: Block, total: u64) -> Result<Self, BadStarts> {
        if u32::try_from(total).is_ok() { Ok(StartsBuffer(block)) } else { Err(BadStarts::Overflow(total)) }
    }

    pub fn starts(&self) -> Starts<'_> {
        Starts(self.0.elements())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn starts_that_decrease_or_wrap_are_refused() {
        let (simd, block) = (Simd::detect(None), || Block::new(4, size_of::<u32>()).unwrap());
        let of_offsets = |offsets: [i64; 4]| StartsBuffer::of_offsets(simd, block(), DType::I64, cast_slice(&offsets));
        assert_eq!(*of_offsets([5, 8, 8, 10]).ok().unwrap().starts(), [0, 3, 3, 5]);
        assert!(matches!(of_offsets([0, 3, 2, 5]), Err(BadStarts::Decreasing)));
        assert!(matches!(of_offsets([0, 3, 1 << 32, 1 << 33]), Err(BadStarts::Overflow(_))));
        assert!(matches!(StartsBuffer::of_counts(simd, block(), &[i32::MAX; 3]), Err(BadStarts::Overflow(_))));
        assert!(matches!(StartsBuffer::regular(simd, block(), i32::MAX as usize), Err(BadStarts::Overflow(_))));
        assert!(std::panic::catch_unwind(|| Starts::new(&[0, 3, 2]).len()).is_err());
    }
}
