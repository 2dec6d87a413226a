//! gawky's GPU back end: WGSL kernels, the lowering of a stage to launches, and the wgpu driver.
//!
//! This crate is internal to gawky and promises no stable interface.

mod bins;
mod concatenate;
mod disk_cache;
mod driver;
mod emit;
mod gpu;
mod limits;
mod lower;
mod memory;
mod run;
mod scalar;
mod sharing;
#[cfg(feature = "wgpu")]
mod wgpu_driver;

pub use disk_cache::DiskCache;
pub use driver::{Allocation, Binding, Capabilities, Driver, Launch, Program, Shader};
pub use gpu::Gpu;
pub use limits::GpuOptions;
#[cfg(feature = "wgpu")]
pub use wgpu_driver::WgpuDriver;
