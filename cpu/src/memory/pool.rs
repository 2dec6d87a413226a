//! Pooled memory. Filling fresh pages costs fifteen times as much as filling used ones.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{LazyLock, Mutex, PoisonError};

use bytemuck::Pod;
use bytes::Bytes;
use gawky_kernels::{DType, Failure, HostBuffer, Result};

use super::budget::MemoryBudget;
use super::prefetch::CACHE_LINE;

/// Blocks up to this size go back to the thread that frees them, whose cache they are likely in.
const SMALL: usize = 1 << 20;
const MAX_IDLE_IN_THREAD: usize = 16 << 20;
/// The parts of a filtered result overflow the threads' pools.
const MAX_IDLE_OVERFLOW: usize = 128 << 20;
const MAX_IDLE_IN_PROCESS: usize = 512 << 20;

/// Bytes that start on a cache line. They are initialised, but hold whatever their last user left.
#[derive(Default)]
pub struct Block {
    allocation: Vec<u8>,
    bytes: Range<usize>,
}

impl Block {
    /// Room for `count` elements of `size` bytes.
    pub fn new(count: usize, size: usize) -> Result<Block> {
        let refused = || Failure::OutOfMemory(format!("cannot allocate {count} elements of {size} bytes on the host"));
        let len = count.checked_mul(size).filter(|&len| len < isize::MAX as usize / 2).ok_or_else(refused)?;
        if len > MAX_IDLE_IN_PROCESS {
            MemoryBudget::default().require(len)?;
        }
        let allocation = if len <= SMALL { take_small(len) } else { take_large(len) }.ok_or_else(refused)?;
        let start = allocation.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        Ok(Block { allocation, bytes: start..start + len })
    }

    pub fn zeroed(count: usize, size: usize) -> Result<Block> {
        let mut block = Block::new(count, size)?;
        block.fill(0);
        Ok(block)
    }

    pub fn truncate(&mut self, len: usize) {
        self.bytes.end = self.bytes.end.min(self.bytes.start + len);
    }

    pub fn elements<T: Pod>(&self) -> &[T] {
        bytemuck::cast_slice(self)
    }

    pub fn elements_mut<T: Pod>(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(self)
    }

    /// The memory returns to the pool with the buffer's last clone.
    pub fn into_buffer(self, dtype: DType) -> HostBuffer {
        HostBuffer::new(dtype, Bytes::from_owner(self))
    }
}

impl Deref for Block {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.allocation[self.bytes.clone()]
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.allocation[self.bytes.clone()]
    }
}

impl AsRef<[u8]> for Block {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let allocation = std::mem::take(&mut self.allocation);
        match allocation.len().checked_sub(CACHE_LINE) {
            Some(..=SMALL) => give_small(allocation),
            Some(_) => give_large(allocation),
            None => {}
        }
    }
}

/// Idle allocations by the power of two that they hold.
#[derive(Default)]
struct SmallPool {
    idle: [Vec<Vec<u8>>; SMALL.ilog2() as usize + 1],
    bytes: usize,
}

impl SmallPool {
    fn take(&mut self, room: usize) -> Option<Vec<u8>> {
        self.idle[room.ilog2() as usize].pop().inspect(|_| self.bytes -= room)
    }

    /// Takes the allocation, unless the pool would then hold more than `most` bytes.
    fn give(&mut self, allocation: &mut Option<Vec<u8>>, most: usize) {
        let room = |allocation: &Vec<u8>| allocation.len() - CACHE_LINE;
        if let Some(allocation) = allocation.take_if(|allocation| self.bytes + room(allocation) <= most) {
            self.bytes += room(&allocation);
            self.idle[room(&allocation).ilog2() as usize].push(allocation);
        }
    }
}

thread_local! {
    static SMALL_POOL: RefCell<SmallPool> = RefCell::default();
}

static OVERFLOW: LazyLock<Mutex<SmallPool>> = LazyLock::new(Mutex::default);

/// Oldest first.
static LARGE_POOL: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());

fn take_small(len: usize) -> Option<Vec<u8>> {
    let room = len.max(CACHE_LINE).next_power_of_two();
    let own = SMALL_POOL.try_with(|pool| pool.borrow_mut().take(room)).ok().flatten();
    own.or_else(|| OVERFLOW.lock().unwrap_or_else(PoisonError::into_inner).take(room)).or_else(|| allocate(room))
}

fn give_small(allocation: Vec<u8>) {
    let mut allocation = Some(allocation);
    // A thread that is ending has no pool.
    let _ = SMALL_POOL.try_with(|pool| pool.borrow_mut().give(&mut allocation, MAX_IDLE_IN_THREAD));
    if allocation.is_some() {
        OVERFLOW.lock().unwrap_or_else(PoisonError::into_inner).give(&mut allocation, MAX_IDLE_OVERFLOW);
    }
}

fn take_large(len: usize) -> Option<Vec<u8>> {
    // Sizes step by an eighth, so that chunks of nearly the same length share blocks.
    let room = len.next_multiple_of(1 << (len.ilog2() - 3));
    let mut pool = LARGE_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(fit) = pool.iter().rposition(|idle| (room..room + room / 4).contains(&(idle.len() - CACHE_LINE))) {
        return Some(pool.remove(fit));
    }
    drop(pool);
    let allocation = allocate(room).or_else(|| {
        LARGE_POOL.lock().unwrap_or_else(PoisonError::into_inner).clear();
        *OVERFLOW.lock().unwrap_or_else(PoisonError::into_inner) = SmallPool::default();
        allocate(room)
    })?;
    prefer_huge_pages(&allocation);
    Some(allocation)
}

fn give_large(allocation: Vec<u8>) {
    if allocation.len() > MAX_IDLE_IN_PROCESS {
        return;
    }
    let mut pool = LARGE_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    pool.push(allocation);
    while pool.iter().map(Vec::len).sum::<usize>() > MAX_IDLE_IN_PROCESS {
        pool.remove(0);
    }
}

/// Aligning by hand lets the system hand out zeroed pages lazily.
fn allocate(room: usize) -> Option<Vec<u8>> {
    bytemuck::allocation::try_zeroed_vec(room + CACHE_LINE).ok()
}

/// Huge pages fill seven times as fast, and are read a third faster. The advice may be refused, which does no harm.
pub fn prefer_huge_pages<T>(allocation: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let skipped = allocation.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(allocation).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies in the allocation, and this advice changes no byte of it.
        unsafe {
            libc::madvise(allocation.as_ptr().wrapping_byte_add(skipped).cast_mut().cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}
