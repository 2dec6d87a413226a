//! Software prefetching.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub const CACHE_LINE: usize = 64;

/// How far ahead a loop that runs at the speed of memory prefetches. A quarter of this halves that speed.
pub const PREFETCH_DISTANCE: usize = 8192;

/// Prefetches the cache lines of some elements, which need not exist.
#[inline(always)]
pub fn prefetch<T>(first: *const T, count: usize) {
    for byte in (0..count * size_of::<T>()).step_by(CACHE_LINE) {
        let _address = first.cast::<i8>().wrapping_add(byte);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch reads nothing, and never faults.
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address);
        }
        #[cfg(target_arch = "aarch64")]
        // SAFETY: as above.
        unsafe {
            std::arch::asm!("prfm pldl2keep, [{}]", in(reg) _address, options(nostack, readonly, preserves_flags));
        }
    }
}

/// The inputs that a piece reads first, up to about so many bytes, were prefetched by the piece before it.
const HEAD_BYTES: usize = 256 << 10;

/// Past this, what is prefetched would leave the second-level cache before it is read.
const MAX_BYTES: usize = 2 << 20;

/// Prefetches a piece's inputs a few cache lines at a time, so that memory works while the maps do.
#[derive(Default)]
pub struct Prefetcher<'a> {
    /// The rest of this piece's inputs, and then the head of the next piece's.
    parts: Vec<&'a [u8]>,
    /// The current part, and the bytes of it that have been prefetched. Threads may race for them, which is harmless.
    part: AtomicUsize,
    done: AtomicUsize,
}

impl<'a> Prefetcher<'a> {
    /// Takes each input in the order of first use: its bytes from the piece's on, and how many are the piece's.
    pub fn new(inputs: impl Iterator<Item = (&'a [u8], usize)>) -> Prefetcher<'a> {
        let (mut parts, mut next, mut total) = (Vec::new(), Vec::new(), 0);
        for (bytes, len) in inputs {
            let (own, later) = bytes.split_at(len.min(bytes.len()));
            if total < HEAD_BYTES {
                next.push(&later[..len.min(later.len())]);
            } else {
                parts.push(own);
            }
            total += len;
        }
        parts.append(&mut next);
        if total > MAX_BYTES { Prefetcher::default() } else { Prefetcher { parts, ..Prefetcher::default() } }
    }

    /// Is called before some work on so many elements.
    #[inline]
    pub fn advance(&self, elements: usize) {
        // About what memory delivers meanwhile. More would only wait for it.
        let lines = (elements / 32).min(32);
        let (part, done) = (self.part.load(Relaxed), self.done.load(Relaxed));
        let Some(bytes) = self.parts.get(part) else { return };
        prefetch(bytes.as_ptr().wrapping_add(done), lines * CACHE_LINE);
        let done = done + lines * CACHE_LINE;
        self.part.store(part + usize::from(done >= bytes.len()), Relaxed);
        self.done.store(if done >= bytes.len() { 0 } else { done }, Relaxed);
    }
}
