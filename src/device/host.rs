//! Host memory that readers and host operations take, where a small input may ask for any amount.

use gawky_cpu::{Block, MemoryBudget};

use crate::error::{Result, error, from_backend};

/// Less than this is not worth a system call to ask for.
const SMALL: usize = 256 << 10;
/// Kept free for the small allocations that follow a large one. Their failure would abort the process.
const HEADROOM: usize = 32 << 20;

/// Fails unless the host has this many bytes free, and the process may have them.
pub(crate) fn require_memory(bytes: usize) -> Result<()> {
    MemoryBudget::default().require(bytes).map_err(from_backend)?;
    // Only the allocator knows of limits such as `ulimit -v`. These pages are never touched.
    let mut trial = Vec::<u8>::new();
    if bytes >= SMALL && trial.try_reserve_exact(bytes.saturating_add(HEADROOM)).is_err() {
        return Err(error!(Memory, "this needs {} MiB more than the process may have", bytes.div_ceil(1 << 20)));
    }
    std::hint::black_box(&trial);
    Ok(())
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

/// Memory from the CPU's pool, which holds whatever its last user left.
pub(crate) fn pooled(bytes: usize) -> Result<Block> {
    require_memory(bytes)?;
    Block::new(bytes, 1).map_err(from_backend)
}
