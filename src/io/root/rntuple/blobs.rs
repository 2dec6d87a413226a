//! The stored bytes of pages and envelopes.

use std::ops::Range;

use bytes::Bytes;

use crate::cancellation;
use crate::device::reserve;
use crate::error::Result;
use crate::io::root::cursor::damaged;
use crate::io::source::{Input, Prefetched};

pub(super) struct Blobs {
    pub input: Input,
    /// A longer blob is stored in pieces. With 0, none is.
    pub max_key_size: u64,
}

impl Blobs {
    /// A remote file's blobs are fetched together, and kept for as long as the result is.
    pub fn prefetch(&self, blobs: impl IntoIterator<Item = Range<u64>>) -> Result<Prefetched> {
        self.input.prefetch(blobs.into_iter().map(|blob| self.first_piece(&blob)).collect())
    }

    pub fn read(&self, blob: &Range<u64>) -> Result<Bytes> {
        cancellation::check()?;
        let piece = self.first_piece(blob);
        let first = self.input.read(piece.start, piece.end - piece.start)?;
        if piece == *blob { Ok(first) } else { self.joined(&first, blob.end - blob.start) }
    }

    fn first_piece(&self, blob: &Range<u64>) -> Range<u64> {
        let most = if self.max_key_size == 0 { u64::MAX } else { self.max_key_size };
        blob.start..blob.end.min(blob.start.saturating_add(most))
    }

    /// The first piece ends with the addresses of the others.
    fn joined(&self, first: &[u8], size: u64) -> Result<Bytes> {
        let most = first.len() as u64;
        if most <= 8 || size > self.input.size() {
            return Err(damaged());
        }
        let others = (size - most).div_ceil(most - 8) as usize;
        let (start, addresses) = first.split_at(first.len().checked_sub(8 * others).ok_or_else(damaged)?);
        let mut bytes = Vec::new();
        reserve(&mut bytes, size as usize)?;
        bytes.extend_from_slice(start);
        for &address in addresses.as_chunks().0 {
            bytes
                .extend_from_slice(&self.input.read(u64::from_le_bytes(address), most.min(size - bytes.len() as u64))?);
        }
        Ok(bytes.into())
    }
}
