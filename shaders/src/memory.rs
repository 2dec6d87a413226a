//! Device memory, pooled within a budget, and the buffers that live in it.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use gawky_kernels::{Buffer, Counters, DType, DeviceBuffer, Failure, Result};
use rustc_hash::FxHashMap;

use crate::lower::{Interval, ListStats};
use crate::{Allocation, Driver};

/// Hands out whole allocations, since one cannot be bound both for reading and for writing.
///
/// The device has one queue, so an allocation may be reused as soon as the commands that use it have been issued.
pub(crate) struct Pool {
    budget: u64,
    stock: Mutex<Stock>,
}

#[derive(Default)]
struct Stock {
    leased_bytes: u64,
    idle_bytes: u64,
    idle: FxHashMap<u64, Vec<Allocation>>,
}

/// An allocation that returns to its pool when dropped.
pub(crate) struct Lease {
    pub allocation: Allocation,
    /// What it takes of the budget.
    pub bytes: u64,
    pool: Arc<Pool>,
}

impl Pool {
    pub fn new(budget: u64) -> Arc<Pool> {
        Arc::new(Pool { budget, stock: Mutex::default() })
    }

    /// What a lease of this many bytes takes: there are eight sizes for each power of two, so that they recur.
    pub fn rounded(bytes: u64) -> u64 {
        let bytes = bytes.max(16);
        bytes.next_multiple_of((1 << bytes.ilog2() >> 3).max(8))
    }

    pub fn available(&self) -> u64 {
        self.budget - self.stock().leased_bytes
    }

    pub fn lease(self: &Arc<Pool>, driver: &dyn Driver, counters: &Counters, bytes: u64) -> Result<Lease> {
        let bytes = Pool::rounded(bytes);
        let mut stock = self.stock();
        if bytes > self.budget - stock.leased_bytes {
            let (name, budget, used) = (&driver.info().name, self.budget, stock.leased_bytes);
            let cause = format!("{name} has no room for {bytes} bytes: {used} of its budget of {budget} are in use");
            return Err(Failure::OutOfMemory(cause));
        }
        let allocation = if let Some(idle) = stock.idle.get_mut(&bytes).and_then(Vec::pop) {
            stock.idle_bytes -= bytes;
            idle
        } else {
            if stock.leased_bytes + stock.idle_bytes + bytes > self.budget || stock.idle_bytes > self.budget / 4 {
                stock.release_idle();
            }
            driver.allocate(bytes).or_else(|_| {
                stock.release_idle();
                driver.synchronize()?;
                driver.allocate(bytes)
            })?
        };
        stock.leased_bytes += bytes;
        counters.peak_bytes.raise_to(stock.leased_bytes + stock.idle_bytes);
        Ok(Lease { allocation, bytes, pool: self.clone() })
    }

    /// Memory that takes none of the budget and is never reused, such as another library's.
    pub fn outside_budget(self: &Arc<Pool>, allocation: Allocation) -> Lease {
        Lease { allocation, bytes: 0, pool: self.clone() }
    }

    /// What lies behind a buffer of this pool's device.
    pub fn resident<'a>(self: &Arc<Pool>, buffer: &'a DeviceBuffer) -> Result<&'a Resident> {
        let resident = buffer.storage.downcast_ref::<Resident>();
        let own = resident.filter(|resident| Arc::ptr_eq(&resident.lease.pool, self));
        own.ok_or_else(|| Failure::Invalid("a buffer belongs to another device".into()))
    }

    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Stock {
    fn release_idle(&mut self) {
        self.idle.clear();
        self.idle_bytes = 0;
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.bytes == 0 {
            return;
        }
        let mut stock = self.pool.stock();
        stock.leased_bytes -= self.bytes;
        stock.idle_bytes += self.bytes;
        stock.idle.entry(self.bytes).or_default().push(self.allocation.clone());
    }
}

/// The storage of a [`DeviceBuffer`], with what the host knows of its contents.
pub(crate) struct Resident {
    pub lease: Lease,
    /// Of integers.
    pub interval: Option<Interval>,
    /// Of offsets.
    pub lists: OnceLock<ListStats>,
}

impl Resident {
    pub fn new(lease: Lease) -> Resident {
        Resident { lease, interval: None, lists: OnceLock::new() }
    }

    pub fn into_buffer(self, dtype: DType, len: u64) -> Buffer {
        Buffer::Device(DeviceBuffer { dtype, len: len as usize, storage: Arc::new(self) })
    }
}
