//! The target of a float64 scatter, on a device that cannot exchange 64 bits atomically.
//!
//! Each slot is one two's complement integer in units of the least subnormal number, wide enough for any sum: Kulisch's
//! long accumulator. Integer additions commute, so the result is the same in any order, and is rounded once.
//!
//! The target has a row of words for each digit, lowest first, so that the few digits in use lie together. A last row
//! has bit 0 set by infinity, bit 1 by its negative, and both by NaN.

use gawky_kernels::{DType, Result};

use crate::Gpu;
use crate::concatenate::bind;
use crate::limits::EXACT_SUM_DIGITS;
use crate::memory::Lease;
use crate::scalar::software_definitions;

/// The bytes of each slot of a scatter's target.
pub(super) fn slot_bytes(gpu: &Gpu, dtype: DType) -> u64 {
    if gpu.limits.sums_exactly(dtype) { 4 * (EXACT_SUM_DIGITS + 1) } else { dtype.size() as u64 }
}

/// Rounds the slots of a target into `floats`.
pub(super) fn round(gpu: &Gpu, target: &Lease, slots: u64, floats: &Lease) -> Result<()> {
    let groups = gpu.limits.groups(slots, 1);
    if groups == 0 {
        return Ok(());
    }
    let kernel = include_str!("exact_sums.wgsl");
    let constants = format!("const DIGITS = {EXACT_SUM_DIGITS}u;\nconst THREADS = {}u;\n", gpu.limits.threads);
    let program = gpu.program("round", &(software_definitions(kernel) + &constants + kernel))?;
    let bindings = [(target, slot_bytes(gpu, DType::F64)), (floats, 8)]
        .map(|(lease, bytes)| bind(gpu, &lease.allocation, 0..slots * bytes).0);
    gpu.launch("round exact sums", &program, &bindings, &[slots as u32, groups as u32], groups)
}
