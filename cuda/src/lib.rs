//! gawky's CUDA driver. It runs the WGSL kernels of `gawky-shaders`, translated to CUDA C++ and compiled by NVRTC.
//!
//! NVIDIA's libraries are loaded at run time, so building needs no CUDA.
//!
//! This crate is internal to gawky and promises no stable interface.

mod driver;
mod nvrtc;
mod search;
mod translate;

pub use driver::CudaDriver;
pub use nvrtc::Compiler;
pub use translate::translate;
