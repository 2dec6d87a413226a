//! Finds NVIDIA's driver and its devices.

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute};
use gawky_kernels::{BackendKind, DeviceInfo, Failure, Result};
use gawky_shaders::Capabilities;

use super::api::{self, Code, out};
use crate::Compiler;

/// A binding's length in words must fit the 31 bits of a kernel's positions.
const MAX_BINDING_BYTES: u64 = 4 << 30;
/// Together they stay well under the 4 KiB of a kernel's parameters.
const BINDINGS: u32 = 64;
const IMMEDIATE_BYTES: u32 = 1024;
const BLOCK_THREADS: u32 = 1024;
/// More needs a dynamic allocation.
const STATIC_SHARED_BYTES: u32 = 48 << 10;

/// A device that gawky can compile for.
pub(super) struct Found {
    pub device: CUdevice,
    pub info: DeviceInfo,
    pub capabilities: Capabilities,
    pub compiler: Compiler,
    /// Whether memory can be allocated and freed in stream order.
    pub has_pools: bool,
}

/// Starts the driver, and returns its CUDA version, as 12040 for 12.4, and its number of devices.
pub(super) fn start() -> Result<(u32, usize)> {
    let missing = |what: &str| Err(Failure::Device(what.into()));
    // SAFETY: it only tries to load NVIDIA's driver. Without this check cudarc panics when there is none.
    if !unsafe { sys::is_culib_present() } {
        return missing("NVIDIA's driver (libcuda) is not installed; with an NVIDIA GPU, install driver 525 or newer");
    }
    // SAFETY: every driver has this function, and it needs no initialisation.
    let version = unsafe { out(|version| api::cuDriverGetVersion(version)) }.map_err(cannot_start)?;
    if version < 12000 {
        return missing("NVIDIA's driver is older than CUDA 12; install driver 525 or newer");
    }
    // SAFETY: the driver is installed.
    match unsafe { api::cuInit(0).and_then(|()| out(|count| api::cuDeviceGetCount(count))) } {
        Ok(0) | Err(Code::NO_DEVICE) => {
            missing("NVIDIA's driver finds no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES")
        }
        count => Ok((version as u32, count.map_err(cannot_start)? as usize)),
    }
}

pub(super) fn find(index: usize) -> Result<Found> {
    use CUdevice_attribute::*;
    let (version, count) = start()?;
    if index >= count {
        return Err(Failure::Device(format!("there is no device cuda:{index}; the last is cuda:{}", count - 1)));
    }
    // SAFETY: the driver has started.
    let device = unsafe { out(|device| api::cuDeviceGet(device, index as i32)) }.map_err(cannot_start)?;
    let attribute = |attribute| {
        // SAFETY: the driver has just given out the device.
        unsafe { out(|value| api::cuDeviceGetAttribute(value, attribute, device)) }
            .map(|value| value as u32)
            .map_err(cannot_start)
    };
    // SAFETY: as above.
    let memory = unsafe { out(|bytes| api::cuDeviceTotalMem_v2(bytes, device)) }.map_err(cannot_start)? as u64;
    let mut name = [0u8; 256];
    // SAFETY: as above, and the name has that much room.
    unsafe { api::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32, device) }.map_err(cannot_start)?;
    let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned();
    let architecture = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
        + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    let compiler = Compiler::find(version / 1000, architecture)?;
    let lanes = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE)?;

    let capabilities = Capabilities {
        float64: true,
        atomic64: true,
        ieee_floats: true,
        bindings: BINDINGS,
        largest_binding: MAX_BINDING_BYTES.min(memory / 4),
        binding_alignment: 16,
        workgroups: attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
        threads: BLOCK_THREADS,
        subgroups: Some(lanes..=lanes),
        workgroup_memory: STATIC_SHARED_BYTES,
        immediates: IMMEDIATE_BYTES,
        memory_budget: memory / 4 * 3,
        watchdog_work: (attribute(CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT)? != 0)
            .then_some(Capabilities::DISCRETE_WORK),
    };
    let info = DeviceInfo {
        kind: BackendKind::Cuda,
        index,
        driver: format!("CUDA {}.{}, {}, sm_{architecture}", version / 1000, version % 1000 / 10, compiler.version()),
        // CUDA has no attribute for an emulator, so one says so in its name.
        software: name.contains("software"),
        name,
        float64: true,
        memory_budget: Some(capabilities.memory_budget),
        largest_binding: Some(capabilities.largest_binding),
    };
    let has_pools = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0;
    Ok(Found { device, info, capabilities, compiler, has_pools })
}

fn cannot_start(error: Code) -> Failure {
    Failure::Device(format!("NVIDIA's driver does not start: {error}; check `nvidia-smi`"))
}
