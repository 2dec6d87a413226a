//! Joins buffers on the device.

use std::ops::Range;

use gawky_kernels::{Backend, Buffer, DType, Failure, Result, primitives};

use crate::memory::Resident;
use crate::{Allocation, Binding, Gpu};

/// The result is a host buffer if the budget has no room for it.
pub(crate) fn concatenate(gpu: &Gpu, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
    if let Some(part) = parts.iter().find(|part| part.dtype() != dtype) {
        return Err(Failure::Invalid(format!("cannot join {} to {dtype}", part.dtype())));
    }
    match parts {
        [only @ Buffer::Device(_)] => Ok(only.clone()),
        _ => match on_device(gpu, dtype, parts) {
            Err(Failure::OutOfMemory(_)) => on_host(gpu, dtype, parts),
            joined => joined,
        },
    }
}

pub(crate) fn on_host(gpu: &Gpu, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
    Ok(primitives::concatenate(dtype, &gpu.download(parts)?.iter().collect::<Vec<_>>()).into())
}

fn on_device(gpu: &Gpu, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
    let joined = gpu.lease(parts.iter().map(|part| part.byte_len() as u64).sum())?;
    let mut offset = 0u64;
    // Copies are of whole words: what one writes past its part, the next overwrites.
    for part in parts.iter().filter(|part| !part.is_empty()) {
        let bytes = part.byte_len() as u64;
        match part {
            Buffer::Host(host) if offset.is_multiple_of(4) => gpu.write(&joined.allocation, offset, host.bytes())?,
            Buffer::Host(host) => {
                let staged = gpu.lease(bytes)?;
                gpu.write(&staged.allocation, 0, host.bytes())?;
                copy_unaligned(gpu, &staged.allocation, bytes, &joined.allocation, offset)?;
            }
            Buffer::Device(device) => {
                let from = &gpu.pool.resident(device)?.lease.allocation;
                match offset % 4 {
                    0 => gpu.driver.copy(from, 0..bytes.next_multiple_of(4), &joined.allocation, offset)?,
                    _ => copy_unaligned(gpu, from, bytes, &joined.allocation, offset)?,
                }
            }
        }
        offset += bytes;
    }
    Ok(Resident::new(joined).into_buffer(dtype, offset / dtype.size() as u64))
}

fn copy_unaligned(gpu: &Gpu, from: &Allocation, bytes: u64, to: &Allocation, offset: u64) -> Result<()> {
    let wgsl = format!("const THREADS = {}u;\n{}", gpu.limits.threads, include_str!("concatenate.wgsl"));
    let program = gpu.program("concatenate", &wgsl)?;
    let piece = gpu.limits.device.largest_binding;
    for start in (0..bytes).step_by(piece as usize) {
        let len = piece.min(bytes - start);
        let (source, source_start) = bind(gpu, from, start..start + len);
        let (destination, start) = bind(gpu, to, offset + start..offset + start + len);
        let groups = gpu.limits.groups(len, 4);
        let arguments = [source_start, start, start + len, groups].map(|word| word as u32);
        gpu.launch("concatenate", &program, &[source, destination], &arguments, groups)?;
    }
    Ok(())
}

/// A binding that covers these bytes, and where in it they start.
pub(crate) fn bind<'a>(gpu: &Gpu, allocation: &'a Allocation, bytes: Range<u64>) -> (Binding<'a>, u64) {
    // No binding is empty, and every allocation has room for an element.
    let bytes = if bytes.is_empty() { 0..8 } else { bytes };
    let skipped = bytes.start % gpu.limits.device.binding_alignment;
    (Binding { allocation, range: bytes.start - skipped..bytes.end.next_multiple_of(4) }, skipped)
}
