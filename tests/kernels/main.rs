//! Every back end against the specification. A back end gets the whole suite by being listed here.
//!
//! `docs/kernels.md` describes the suite, and the environment variables that narrow it.

#[cfg(feature = "cuda")]
mod counts;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod drivers;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
mod gpu;
mod harness;

use gawky_cpu::{Cpu, CpuOptions, InstructionSet, StorePolicy};
use gawky_kernel_suite::Selection;
#[cfg(any(feature = "cuda", feature = "wgpu"))]
use gawky_shaders::{Gpu, GpuOptions};

// Each line is a module of tests: its name, the kind that `GAWKY_REQUIRE` knows it by, its cases, and how to open it.
harness::back_ends! {
    cpu: Cpu, Selection::default(), Cpu::new(CpuOptions::default());
    cpu_tiny_morsels: Cpu, up_to(5000), cpu(3, 3, InstructionSet::Avx512, StorePolicy::Prefetched);
    cpu_avx2: Cpu, up_to(100_000), cpu(1, 200, InstructionSet::Avx2, StorePolicy::NonTemporal);
    cpu_baseline: Cpu, up_to(5000), cpu(2, 40, InstructionSet::Baseline, StorePolicy::Prefetched);
    #[cfg(feature = "wgpu")]
    wgpu: Wgpu, Selection::default(), wgpu(full_size());
    #[cfg(feature = "wgpu")]
    wgpu_shrunk: Wgpu, Selection { one_in: 4, ..up_to(10_000) }, wgpu(shrunk());
    #[cfg(feature = "wgpu")]
    wgpu_no_subgroups: Wgpu, Selection { one_in: 8, ..up_to(10_000) }, wgpu(no_subgroups());
    #[cfg(feature = "cuda")]
    cuda: Cuda, Selection::default(), cuda(GpuOptions::default());
    #[cfg(feature = "cuda")]
    cuda_shrunk: Cuda, Selection { one_in: 4, ..up_to(10_000) }, cuda(GpuOptions { longest_medium_list: Some(0), ..shrunk() });
}

fn cpu(threads: usize, morsel: usize, widest: InstructionSet, stores: StorePolicy) -> gawky_kernels::Result<Cpu> {
    let (threads, morsel) = (Some(threads), Some(morsel));
    Cpu::new(CpuOptions { threads, morsel, instruction_set: Some(widest), stores: Some(stores) })
}

#[cfg(feature = "wgpu")]
fn wgpu(options: GpuOptions) -> gawky_kernels::Result<Gpu> {
    Ok(Gpu::new(Box::new(gawky_shaders::WgpuDriver::open(0)?), options))
}

#[cfg(feature = "cuda")]
fn cuda(options: GpuOptions) -> gawky_kernels::Result<Gpu> {
    Ok(Gpu::new(Box::new(gawky_cuda::CudaDriver::open(0)?), options))
}

/// A software device launches as many workgroups as a real GPU does, so that their carries are tested.
#[cfg(feature = "wgpu")]
fn full_size() -> GpuOptions {
    GpuOptions { workgroups: Some(u32::MAX), ..GpuOptions::default() }
}

#[cfg(feature = "wgpu")]
fn no_subgroups() -> GpuOptions {
    GpuOptions { subgroups: Some(false), ..GpuOptions::default() }
}

#[cfg(any(feature = "cuda", feature = "wgpu"))]
fn shrunk() -> GpuOptions {
    GpuOptions {
        memory_budget: Some(1 << 20),
        largest_binding: Some(1 << 15),
        workgroups: Some(3),
        bindings: Some(5),
        longest_short_list: Some(0),
        longest_medium_list: Some(300),
        subgroups: None,
        items_per_thread: Some(1),
        threads: Some(128),
        ..GpuOptions::default()
    }
}

fn up_to(largest: usize) -> Selection {
    Selection { largest, ..Selection::default() }
}
