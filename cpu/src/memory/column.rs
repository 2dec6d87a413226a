//! Views of memory that several threads write, each in its own range.

use std::ops::Range;

use super::prefetch::{CACHE_LINE, PREFETCH_DISTANCE, prefetch};

/// Elements of one size that something else owns.
#[derive(Clone, Copy)]
pub struct Column {
    start: *mut u8,
    len: usize,
    size: usize,
}

// SAFETY: a column is only an address. Every access to it is unsafe, and its caller rules out races.
unsafe impl Send for Column {}
// SAFETY: as above.
unsafe impl Sync for Column {}

impl Default for Column {
    fn default() -> Column {
        Column::reading(&[], 1)
    }
}

impl Column {
    /// A view that is never written through.
    pub fn reading(bytes: &[u8], size: usize) -> Column {
        // Empty bytes may be anywhere, but casts check the alignment even of those.
        let start = if bytes.is_empty() { std::ptr::dangling::<u64>().cast() } else { bytes.as_ptr() };
        Column { start: start.cast_mut(), len: bytes.len() / size, size }
    }

    pub fn writing(bytes: &mut [u8], size: usize) -> Column {
        Column { start: bytes.as_mut_ptr(), len: bytes.len() / size, size }
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Column {
        assert!(range.start <= range.end && range.end <= self.len, "a column is shorter than its domain");
        Column {
            start: self.start.wrapping_add(range.start * self.size),
            len: range.end - range.start,
            size: self.size,
        }
    }

    /// # Safety
    ///
    /// These elements lie in the column.
    #[inline(always)]
    pub unsafe fn slice_unchecked(self, start: usize, len: usize) -> Column {
        Column { start: self.start.wrapping_add(start * self.size), len, size: self.size }
    }

    /// How many elements come before the first that starts a cache line.
    pub fn before_next_line(self) -> usize {
        self.start.addr().wrapping_neg() % CACHE_LINE / self.size
    }

    /// Prefetches as many bytes as it has, a little further on.
    pub fn prefetch_ahead(self) {
        prefetch(self.start.wrapping_add(PREFETCH_DISTANCE), self.len * self.size);
    }

    #[inline(always)]
    pub fn address(self) -> *mut u8 {
        self.start
    }

    /// # Safety
    ///
    /// The owner outlives `'a`, and nothing writes these elements meanwhile.
    #[inline(always)]
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: the view lies in initialised bytes, and the caller promises the rest.
        unsafe { std::slice::from_raw_parts(self.start, self.len * self.size) }
    }

    /// # Safety
    ///
    /// It comes from [`Column::writing`], the owner outlives `'a`, and nothing else uses these elements meanwhile.
    #[inline(always)]
    pub unsafe fn bytes_mut<'a>(self) -> &'a mut [u8] {
        // SAFETY: the view lies in initialised bytes, and the caller promises the rest.
        unsafe { std::slice::from_raw_parts_mut(self.start, self.len * self.size) }
    }
}
