//! Asks for a piece's inputs before they are read, a few cache lines at a time, so that memory works while the maps do.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::memory::{CACHE_LINE, prefetch};

/// The inputs that a piece reads first, up to about so many bytes, were requested by the piece before it.
const HEAD_BYTES: usize = 256 << 10;

/// Past this, what is requested would leave the second-level cache before it is read.
const MOST_BYTES: usize = 2 << 20;

#[derive(Default)]
pub(super) struct Ahead<'a> {
    /// The rest of this piece's inputs, and then the head of the next piece's.
    parts: Vec<&'a [u8]>,
    /// The current part, and the bytes of it that have been requested. Threads may race for them, which is harmless.
    part: AtomicUsize,
    done: AtomicUsize,
}

impl<'a> Ahead<'a> {
    /// Takes each input in the order of first use: its bytes from the piece's on, and how many are the piece's.
    pub fn new(inputs: impl Iterator<Item = (&'a [u8], usize)>) -> Ahead<'a> {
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
        if total > MOST_BYTES { Ahead::default() } else { Ahead { parts, ..Ahead::default() } }
    }

    /// Is called before some work on so many elements.
    #[inline]
    pub fn request(&self, elements: usize) {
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
