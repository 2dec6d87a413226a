//! What a device allows, and the sizes that kernels are built around.

use std::env;
use std::ops::RangeInclusive;

use gawky_kernels::{DType, Domain, DomainId, Stage};

use crate::{Capabilities, Driver};

/// Threads in a workgroup, where the device allows so many.
const MAX_THREADS: u32 = 256;

/// The sizes of subgroup that kernels are written for. A ballot of them fits two words.
pub(crate) const SUBGROUP_SIZES: RangeInclusive<u32> = 4..=64;

/// The most positions of one domain in one block.
pub(crate) const MAX_POSITIONS: u64 = i32::MAX as u64;

/// The values of a radix sort's digit, which is a byte.
pub(crate) const RADIX: u64 = 256;

/// The words of an exact sum of float64: 2,098 bits span all floats, and the rest take carries and the sign.
pub(crate) const EXACT_SUM_DIGITS: u64 = 67;

/// Enough to fill the largest GPUs twice.
const MAX_WORKGROUPS: u32 = 2048;

/// The work of one block where there is no watchdog: seconds on a small GPU, which a cancellation has to wait for.
const UNWATCHED_WORK: u64 = 1 << 40;

/// Scratch, state, an output and an input.
const MIN_BINDINGS: u32 = 4;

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
    /// The longest list that one subgroup walks.
    pub longest_medium_list: Option<u32>,
    /// Whether kernels use subgroups, where the device has them. By default they do, unless `GAWKY_SUBGROUPS` is 0.
    pub subgroups: Option<bool>,
    /// Consecutive elements that a thread takes from each tile.
    pub items_per_thread: Option<u32>,
    /// Threads in a workgroup: at least 128, which every device allows.
    pub threads: Option<u32>,
    /// The work of one block, as if a watchdog allowed no more.
    pub watchdog_work: Option<u64>,
    /// Whether to compute float64 in software, as on Metal.
    pub without_64_bit_types: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Limits {
    pub device: Capabilities,
    /// Threads in a workgroup: a power of two.
    pub threads: u64,
    /// Whether kernels use subgroups.
    pub subgroups: bool,
    pub longest_short_list: u64,
    pub longest_medium_list: u64,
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
        let addressable = (device.largest_binding - device.binding_alignment).min(MAX_POSITIONS);
        device.largest_binding = lower(addressable, options.largest_binding).max(16) / 8 * 8;
        device.memory_budget = lower(device.memory_budget, options.memory_budget);
        device.float64 &= !options.without_64_bit_types;
        device.atomic64 &= !options.without_64_bit_types;
        device.watchdog_work = device.watchdog_work.into_iter().chain(options.watchdog_work).min();
        device.bindings = lower(device.bindings, options.bindings).max(MIN_BINDINGS);
        // Workgroups loop over their share, and an idle one costs a host time.
        let useful = if driver.info().software { 32 } else { MAX_WORKGROUPS };
        device.workgroups = options.workgroups.unwrap_or(useful).clamp(1, device.workgroups.min(MAX_WORKGROUPS));
        let wants_subgroups = options.subgroups.unwrap_or_else(|| env::var("GAWKY_SUBGROUPS").as_deref() != Ok("0"));
        let is_usable =
            |sizes: &RangeInclusive<u32>| [sizes.start(), sizes.end()].map(|size| SUBGROUP_SIZES.contains(size));
        let subgroups = wants_subgroups && device.subgroups.as_ref().map(is_usable) == Some([true; 2]);
        Limits {
            subgroups,
            longest_medium_list: if subgroups { lower(1 << 17, options.longest_medium_list).into() } else { 0 },
            threads: 1 << lower(device.threads.min(MAX_THREADS), options.threads).max(128).ilog2(),
            device,
            longest_short_list: lower(256, options.longest_short_list).into(),
            items_per_thread: lower(u32::MAX, options.items_per_thread).max(1).into(),
        }
    }

    /// Whether there are bindings enough to spare one for records.
    pub fn has_records(&self) -> bool {
        self.device.bindings >= 8
    }

    /// The bindings that are left for inputs and outputs, after scratch, state and records.
    pub fn free_bindings(&self) -> usize {
        self.device.bindings as usize - 2 - usize::from(self.has_records())
    }

    /// The likeliest size of a subgroup. A kernel finds out the true one as it runs.
    pub fn lanes(&self) -> u64 {
        self.device.subgroups.as_ref().map_or(1, |sizes| 32.clamp(*sizes.start(), *sizes.end())).into()
    }

    /// The longest list that a lane folds by itself in a domain whose longer lists its subgroup shares.
    pub fn longest_folded_alone(&self) -> u64 {
        self.longest_short_list.min(32)
    }

    /// The most work of one block, and of one submission.
    pub fn work(&self) -> u64 {
        self.device.watchdog_work.unwrap_or(UNWATCHED_WORK)
    }

    /// Whether a scatter of this dtype adds to fixed-point numbers, for lack of 64-bit atomics.
    pub fn sums_exactly(&self, dtype: DType) -> bool {
        dtype == DType::F64 && !(self.device.float64 && self.device.atomic64)
    }

    /// The consecutive elements that a thread takes from memory: eight float32 fill a 32-byte sector.
    pub fn run(&self) -> u64 {
        self.items_per_thread.min(8)
    }

    /// The consecutive elements that a thread folds. Tuples take longer runs, since only the first is unranked.
    pub fn fold_run(&self, stage: &Stage, domain: DomainId) -> u64 {
        if matches!(stage[domain], Domain::Choose { .. }) { self.items_per_thread.min(32) } else { self.run() }
    }

    /// The elements that a thread takes from a tile that is sorted. Each takes up to 12 bytes of workgroup memory.
    pub fn sort_run(&self) -> u64 {
        let fits = u64::from(self.device.workgroup_memory) > 12 * self.threads * self.run();
        if fits { self.run() } else { self.run().div_ceil(2) }
    }

    /// The longest list that a workgroup sorts in its own memory.
    pub fn sort_tile(&self) -> u64 {
        self.threads * self.sort_run()
    }

    /// The workgroups that give each thread `run` of the elements, or as many as there may be.
    pub fn groups(&self, elements: u64, run: u64) -> u64 {
        elements.div_ceil(self.threads * run).min(self.device.workgroups.into())
    }
}
