//! Pooled memory. Filling fresh pages costs fifteen times as much as filling used ones.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};
use std::sync::{LazyLock, Mutex, PoisonError};

use bytemuck::Pod;
use bytes::Bytes;
use gawky_kernels::{DType, Failure, HostBuffer, Result};
use memmap2::MmapMut;

use super::budget::MemoryBudget;
use super::prefetch::CACHE_LINE;

/// Blocks up to this size go back to the thread that frees them, whose cache they are likely in.
const SMALL: usize = 1 << 20;
const MAX_IDLE_IN_THREAD: usize = 16 << 20;
/// The parts of a filtered result overflow the threads' pools.
const MAX_IDLE_OVERFLOW: usize = 128 << 20;
const MAX_IDLE_IN_PROCESS: usize = 512 << 20;

/// Only Linux is asked for them.
const HUGE_PAGE: usize = if cfg!(target_os = "linux") { 2 << 20 } else { 4096 };

/// Bytes that start on a cache line. They are initialised, but hold whatever their last user left.
#[derive(Default)]
pub struct Block {
    allocation: Allocation,
    bytes: Range<usize>,
}

/// Each has room to spare for aligning its block.
#[derive(Default)]
enum Allocation {
    #[default]
    Empty,
    Small(Vec<u8>),
    /// Pages of its own, since the heap's may already be small ones.
    Large(MmapMut),
}

impl Block {
    /// Room for `count` elements of `size` bytes.
    pub fn new(count: usize, size: usize) -> Result<Block> {
        let refused = || Failure::OutOfMemory(format!("cannot allocate {count} elements of {size} bytes on the host"));
        let len = count.checked_mul(size).filter(|&len| len < isize::MAX as usize / 2).ok_or_else(refused)?;
        if len > MAX_IDLE_IN_PROCESS {
            MemoryBudget::default().require(len)?;
        }
        let (start, allocation) = if len <= SMALL {
            let small = take_small(len).ok_or_else(refused)?;
            (bytes_before(&small, CACHE_LINE), Allocation::Small(small))
        } else {
            let large = take_large(len).ok_or_else(refused)?;
            (bytes_before(&large, HUGE_PAGE), Allocation::Large(large))
        };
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
        match &self.allocation {
            Allocation::Empty => bytemuck::cast_slice::<u64, u8>(&[]),
            Allocation::Small(small) => &small[self.bytes.clone()],
            Allocation::Large(large) => &large[self.bytes.clone()],
        }
    }
}

impl DerefMut for Block {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.allocation {
            Allocation::Empty => bytemuck::cast_slice_mut::<u64, u8>(&mut []),
            Allocation::Small(small) => &mut small[self.bytes.clone()],
            Allocation::Large(large) => &mut large[self.bytes.clone()],
        }
    }
}

impl AsRef<[u8]> for Block {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        match std::mem::take(&mut self.allocation) {
            Allocation::Empty => {}
            Allocation::Small(small) => give_small(small),
            Allocation::Large(large) => give_large(large),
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
static LARGE_POOL: Mutex<Vec<MmapMut>> = Mutex::new(Vec::new());

fn take_small(len: usize) -> Option<Vec<u8>> {
    let room = len.max(CACHE_LINE).next_power_of_two();
    let own = SMALL_POOL.try_with(|pool| pool.borrow_mut().take(room)).ok().flatten();
    // Aligning by hand lets the system hand out zeroed pages lazily.
    let allocate = || bytemuck::allocation::try_zeroed_vec(room + CACHE_LINE).ok();
    own.or_else(|| OVERFLOW.lock().unwrap_or_else(PoisonError::into_inner).take(room)).or_else(allocate)
}

fn give_small(allocation: Vec<u8>) {
    let mut allocation = Some(allocation);
    // A thread that is ending has no pool.
    let _ = SMALL_POOL.try_with(|pool| pool.borrow_mut().give(&mut allocation, MAX_IDLE_IN_THREAD));
    if allocation.is_some() {
        OVERFLOW.lock().unwrap_or_else(PoisonError::into_inner).give(&mut allocation, MAX_IDLE_OVERFLOW);
    }
}

fn take_large(len: usize) -> Option<MmapMut> {
    // Sizes step by an eighth, so that chunks of nearly the same length share blocks. A last huge page may waste more.
    let (stepped, paged) = (len.next_multiple_of(1 << (len.ilog2() - 3)), len.next_multiple_of(HUGE_PAGE));
    let room = if paged - len <= len / 3 { paged.max(stepped) } else { stepped };
    let mut pool = LARGE_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(fit) = pool.iter().rposition(|idle| (room..room + room / 4).contains(&room_in(idle))) {
        return Some(pool.remove(fit));
    }
    drop(pool);
    let allocation = MmapMut::map_anon(room + HUGE_PAGE).or_else(|_| {
        LARGE_POOL.lock().unwrap_or_else(PoisonError::into_inner).clear();
        *OVERFLOW.lock().unwrap_or_else(PoisonError::into_inner) = SmallPool::default();
        MmapMut::map_anon(room + HUGE_PAGE)
    });
    allocation.ok().inspect(|pages| prefer_huge_pages(&pages[bytes_before(pages, HUGE_PAGE)..][..room]))
}

fn give_large(allocation: MmapMut) {
    if room_in(&allocation) > MAX_IDLE_IN_PROCESS {
        return;
    }
    let mut pool = LARGE_POOL.lock().unwrap_or_else(PoisonError::into_inner);
    pool.push(allocation);
    while pool.iter().map(room_in).sum::<usize>() > MAX_IDLE_IN_PROCESS {
        pool.remove(0);
    }
}

/// How far into an allocation the first aligned address is.
fn bytes_before<T>(allocation: &[T], alignment: usize) -> usize {
    allocation.as_ptr().addr().wrapping_neg() % alignment
}

fn room_in(allocation: &MmapMut) -> usize {
    allocation.len() - HUGE_PAGE
}

/// Huge pages fill seven times as fast, and are read a third faster. The advice may be refused, which does no harm.
pub fn prefer_huge_pages<T>(allocation: &[T]) {
    let skipped = bytes_before(allocation, HUGE_PAGE);
    let len = size_of_val(allocation).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range lies in the allocation, and this advice changes no byte of it.
        unsafe {
            libc::madvise(allocation.as_ptr().wrapping_byte_add(skipped).cast_mut().cast(), len, libc::MADV_HUGEPAGE);
        }
    }
}
