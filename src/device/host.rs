//! Host memory that readers and host operations take, where a small input may ask for any amount.

use gawky_cpu::Room;

use crate::error::{Result, error, from_backend};

/// Fails unless the host has this many bytes free.
pub(crate) fn require_memory(bytes: usize) -> Result<()> {
    Room::default().require(bytes).map_err(from_backend)
}

/// Like [`Vec::reserve`], but fails before memory runs out.
#[inline]
pub(crate) fn reserve(bytes: &mut Vec<u8>, more: usize) -> Result<()> {
    if more <= bytes.capacity() - bytes.len() {
        return Ok(());
    }
    let more = more.max(bytes.len());
    require_memory(more)?;
    bytes.try_reserve(more).map_err(|cause| error!(Memory, "{cause}"))
}
