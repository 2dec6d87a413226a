//! Buffers that come from another library, or go to one.

use gawky_kernels::{Buffer, DType, DeviceBuffer, Result, SharedMemory};

use crate::Gpu;
use crate::memory::Resident;

/// Kernels read aligned words, and bind at least 8 bytes. Memory that does not allow that is copied on the device.
pub(crate) fn borrow(gpu: &Gpu, dtype: DType, memory: SharedMemory) -> Result<Buffer> {
    let (bytes, size) = (memory.bytes(), dtype.size() as u64);
    let is_whole_words = memory.address().is_multiple_of(size.max(4)) && bytes.is_multiple_of(4) && bytes >= 8;
    let foreign = gpu.driver.borrow(memory)?;
    let lease = if is_whole_words {
        gpu.pool.outside_budget(foreign)
    } else {
        let copy = gpu.lease(bytes)?;
        gpu.driver.copy(&foreign, 0..bytes, &copy.allocation, 0)?;
        copy
    };
    Ok(Resident::new(lease).into_buffer(dtype, bytes / size))
}

pub(crate) fn lend(gpu: &Gpu, buffer: &DeviceBuffer, copied: bool) -> Result<SharedMemory> {
    let (original, bytes) = (&gpu.pool.resident(buffer)?.lease.allocation, (buffer.len * buffer.dtype.size()) as u64);
    if !copied {
        return gpu.driver.lend(original, bytes, Box::new(buffer.clone()));
    }
    let copy = gpu.lease(bytes)?;
    if bytes > 0 {
        gpu.driver.copy(original, 0..bytes.next_multiple_of(4), &copy.allocation, 0)?;
    }
    gpu.driver.lend(&copy.allocation.clone(), bytes, Box::new(copy))
}
