//! What a device allows, and the sizes that kernels are built around.

use gawky_kernels::{Domain, DomainId, Stage};

use crate::{Capabilities, Driver};

/// Threads in a workgroup, where the device allows so many.
const MAX_THREADS: u32 = 256;

/// The most positions of one domain in one block.
pub(crate) const MOST_POSITIONS: u64 = i32::MAX as u64;

/// Lists are sorted by counting ranks in runs of this length, and longer ones by merging those runs.
pub(crate) const SORTED_RUN: u64 = 32;

/// Enough to fill the largest GPUs twice.
const MOST_WORKGROUPS: u32 = 2048;

/// Scratch, state, an output and an input.
const FEWEST_BINDINGS: u32 = 4;

/// Lowers the limits of a device. Tests shrink them, so that small inputs cross every boundary.
#[derive(Clone, Debug, Default)]
pub struct GpuOptions {
    /// Bytes of device memory to hold.
    pub memory_budget: Option<u64>,
    /// Bytes in one binding.
    pub largest_binding: Option<u64>,
    /// Workgroups in one launch. It may also raise a software device's few to a real GPU's many.
    pub workgroups: Option<u32>,
    /// Storage buffers in one launch: at least 4.
    pub bindings: Option<u32>,
    /// The longest list that one thread walks. With 0, all lists are shared between threads.
    pub longest_short_list: Option<u32>,
    /// Consecutive elements that a thread takes from each tile.
    pub items_per_thread: Option<u32>,
    /// Threads in a workgroup: at least 128, which every device allows.
    pub threads: Option<u32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub device: Capabilities,
    /// Threads in a workgroup: a power of two.
    pub threads: u64,
    pub longest_short_list: u64,
    items_per_thread: u64,
}

impl Limits {
    pub fn new(driver: &dyn Driver, options: &GpuOptions) -> Limits {
        fn lower<T: Ord + Copy>(limit: T, option: Option<T>) -> T {
            option.map_or(limit, |option| option.min(limit))
        }
        let mut device = driver.capabilities().clone();
        // A binding starts at an aligned offset before its data, and kernels count its bytes in 32 bits.
        device.binding_alignment = device.binding_alignment.max(8);
        let addressable = (device.largest_binding - device.binding_alignment).min(MOST_POSITIONS);
        device.largest_binding = lower(addressable, options.largest_binding).max(16) / 8 * 8;
        device.memory_budget = lower(device.memory_budget, options.memory_budget);
        device.bindings = lower(device.bindings, options.bindings).max(FEWEST_BINDINGS);
        // Workgroups loop over their share, and an idle one costs a host time.
        let useful = if driver.info().software { 32 } else { MOST_WORKGROUPS };
        device.workgroups = options.workgroups.unwrap_or(useful).clamp(1, device.workgroups.min(MOST_WORKGROUPS));
        Limits {
            threads: 1 << lower(device.threads.min(MAX_THREADS), options.threads).max(128).ilog2(),
            device,
            longest_short_list: lower(256, options.longest_short_list).into(),
            items_per_thread: lower(u32::MAX, options.items_per_thread).max(1).into(),
        }
    }

    /// The consecutive elements that a thread takes from memory: eight float32 fill a 32-byte sector.
    pub fn run(&self) -> u64 {
        self.items_per_thread.min(8)
    }

    /// The consecutive elements that a thread folds. Tuples take longer runs, since only the first is unranked.
    pub fn fold_run(&self, stage: &Stage, domain: DomainId) -> u64 {
        if matches!(stage[domain], Domain::Choose { .. }) { self.items_per_thread.min(32) } else { self.run() }
    }

    /// The workgroups that give each thread `run` of the elements, or as many as there may be.
    pub fn groups(&self, elements: u64, run: u64) -> u64 {
        elements.div_ceil(self.threads * run).min(self.device.workgroups.into())
    }
}
