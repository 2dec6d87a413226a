//! Software prefetching.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub const CACHE_LINE: usize = 64;

/// How far ahead a loop that runs at the speed of memory prefetches. A quarter of this halves that speed.
pub const PREFETCH_DISTANCE: usize = 8192;

/// Prefetches the cache lines of some elements, which need not exist, into the second-level cache.
#[inline(always)]
pub fn prefetch<T>(first: *const T, count: usize) {
    for byte in (0..count * size_of::<T>()).step_by(CACHE_LINE) {
        prefetch_line::<2, _>(first.wrapping_byte_add(byte));
    }
}

/// Prefetches one line into the cache of `LEVEL` 1 or 2.
#[inline(always)]
pub fn prefetch_line<const LEVEL: usize, T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match LEVEL {
            1 => _mm_prefetch::<_MM_HINT_T0>(_address.cast()),
            _ => _mm_prefetch::<_MM_HINT_T1>(_address.cast()),
        }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: as above.
    unsafe {
        std::arch::asm!("prfm pldl{}keep, [{}]", const LEVEL, in(reg) _address, options(nostack, readonly, preserves_flags));
    }
}

/// Past this, what is prefetched would leave the caches before it is read.
const MAX_BYTES: usize = 8 << 20;

/// Cache lines. A processor keeps track of a few dozen misses, and more prefetches would only wait for those.
/// A tile of over 1,024 elements gets twice as many, or a piece would end before its prefetches do.
const MAX_BURST: usize = 48;

/// How many elements of work go with each cache line that is prefetched, so that memory is busy for all of a piece. It
/// is learnt from the piece before, on any thread.
pub struct Pace(AtomicUsize);

impl Pace {
    /// A line for each tile.
    const SLOWEST: usize = 1024;
}

impl Default for Pace {
    fn default() -> Pace {
        Pace(AtomicUsize::new(32))
    }
}

/// Prefetches the next piece's inputs a few cache lines at a time, so that memory works while the maps do.
pub struct Prefetcher<'a> {
    parts: Vec<&'a [u8]>,
    lines: usize,
    pace: usize,
    /// The current part, the bytes of it that have been prefetched, and the elements of work so far. Threads may race
    /// for them, which is harmless.
    part: AtomicUsize,
    done: AtomicUsize,
    work: AtomicUsize,
}

impl<'a> Prefetcher<'a> {
    /// Takes each input in the order of first use: its bytes from the piece's on, and how many are the piece's.
    pub fn new(inputs: impl Iterator<Item = (&'a [u8], usize)>, pace: &Pace) -> Prefetcher<'a> {
        let next = |(bytes, len): (&'a [u8], usize)| &bytes[len.min(bytes.len())..(2 * len).min(bytes.len())];
        let parts: Vec<&[u8]> = inputs.map(next).collect();
        let bytes: usize = parts.iter().map(|part| part.len()).sum();
        let lines = if bytes > MAX_BYTES { 0 } else { bytes / CACHE_LINE };
        let [part, done, work] = Default::default();
        Prefetcher { parts, lines, pace: pace.0.load(Relaxed), part, done, work }
    }

    /// Is called before some work on so many elements.
    #[inline]
    pub fn advance(&self, elements: usize) {
        let (part, done, work) = (self.part.load(Relaxed), self.done.load(Relaxed), self.work.load(Relaxed));
        // The count stops, so that threads which share a heavy piece do not keep writing to one cache line.
        if work >= 4 * self.lines * self.pace {
            return;
        }
        self.work.store(work + elements, Relaxed);
        let Some(bytes) = self.parts.get(part) else { return };
        let burst = (elements / self.pace + 1).min(MAX_BURST * elements.div_ceil(1024).min(2)) * CACHE_LINE;
        prefetch(bytes.as_ptr().wrapping_add(done), burst);
        self.part.store(part + usize::from(done + burst >= bytes.len()), Relaxed);
        self.done.store(if done + burst >= bytes.len() { 0 } else { done + burst }, Relaxed);
    }

    /// Is called at the end of the piece.
    pub fn teach(&self, pace: &Pace) {
        // A quarter faster, since pieces differ and bursts are capped.
        if let Some(learnt) = self.work.load(Relaxed).checked_div(self.lines + self.lines / 4) {
            pace.0.store(learnt.clamp(1, Pace::SLOWEST), Relaxed);
        }
    }
}
