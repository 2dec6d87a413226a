//! The GPU APIs that this build has.

#![cfg_attr(not(any(feature = "cuda", feature = "wgpu")), allow(unused))]

use gawky_kernels::DeviceInfo;

use super::{Device, DeviceOptions};
use crate::error::{Error, Result, error, from_backend};

pub(super) fn list(api: &str) -> Result<Vec<DeviceInfo>> {
    match api {
        #[cfg(feature = "cuda")]
        "cuda" => gawky_cuda::CudaDriver::devices().map_err(from_backend),
        #[cfg(feature = "wgpu")]
        "wgpu" => Ok(gawky_shaders::WgpuDriver::adapters()),
        _ => Err(left_out(api)),
    }
}

pub(super) fn connect(api: &str, index: usize, options: &DeviceOptions) -> Result<Device> {
    match api {
        #[cfg(feature = "cuda")]
        "cuda" => Ok(over(gawky_cuda::CudaDriver::open(index).map_err(from_backend)?, options)),
        #[cfg(feature = "wgpu")]
        "wgpu" => Ok(over(gawky_shaders::WgpuDriver::open(index).map_err(from_backend)?, options)),
        _ => Err(left_out(api)),
    }
}

#[cfg(any(feature = "cuda", feature = "wgpu"))]
fn over(driver: impl gawky_shaders::Driver + 'static, options: &DeviceOptions) -> Device {
    let piece = options.piece.map(|piece| piece.clamp(1, 1 << 22) as u32);
    let limits = gawky_shaders::GpuOptions {
        memory_budget: options.memory_budget,
        largest_binding: piece.map(|piece| 256 * u64::from(piece)),
        workgroups: piece,
        longest_short_list: piece,
        longest_medium_list: piece.map(|piece| 4 * piece),
        ..Default::default()
    };
    Device::new(gawky_shaders::Gpu::new(Box::new(driver), limits))
}

fn left_out(api: &str) -> Error {
    error!(Device, "gawky was built without its `{api}` feature")
}
