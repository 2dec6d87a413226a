//! gawky's GPU back end: WGSL kernels, the lowering of a stage to launches, and the wgpu driver.
//!
//! This crate is internal to gawky and promises no stable interface.

mod driver;
pub mod scalar;
#[cfg(feature = "wgpu")]
mod wgpu_driver;

pub use driver::{Allocation, Binding, Capabilities, Driver, Launch, Program, Shader};
#[cfg(feature = "wgpu")]
pub use wgpu_driver::WgpuDriver;
