//! Host memory that readers and host operations take, where a small input may ask for any amount.

use gawky_cpu::Room;

use crate::error::{Result, error, from_backend};

/// Fails unless the host has this many bytes free.
pub(crate) fn require_memory(bytes: usize) -> Result<()> {
    Room::default().require(bytes).map_err(from_backend)
}

/// Like [`Vec::reserve`], but fails before memory runs out.
#[inline]
pub(crate) fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    if more <= items.capacity() - items.len() {
        return Ok(());
    }
    let more = more.max(items.len());
    require_memory(more.saturating_mul(size_of::<T>()))?;
    items.try_reserve(more).map_err(|cause| error!(Memory, "{cause}"))
}
