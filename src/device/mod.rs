//! Devices, and the placement of buffers on them.

mod copies;
mod gpus;
mod host;
mod open;
mod profile;
mod recent;
mod store;
mod stored;
mod turn;

use std::fmt;
use std::panic::RefUnwindSafe;
use std::sync::{Arc, Mutex, OnceLock, RwLock};

use gawky_kernels::{Backend, BackendKind, Counter};

pub(crate) use host::{pooled, require_memory, reserve};
pub use open::DeviceOptions;
pub use profile::Profile;
pub(crate) use recent::Recent;
pub(crate) use store::{Contents, Kept, Store};
pub(crate) use stored::Stored;
pub(crate) use turn::Turn;

use crate::error::{Result, from_backend};

/// Somewhere that arrays are stored and computed: the CPU, or a GPU through wgpu or CUDA. Clones share the device.
///
/// It prints as the name that [`Device::open`] takes, such as `cpu` or `wgpu:0`.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Box<dyn Backend>,
    copies: Mutex<copies::CopyCache>,
    turn: RwLock<()>,
    store: OnceLock<Mutex<Store>>,
    plans: Counter,
}

// A back end holds only caches, pools and counters, which stay valid across a panic.
impl RefUnwindSafe for Shared {}

/// What a device has done since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Kernels launched; on the CPU, fused stages run.
    pub launches: u64,
    /// Times that the host waited for data from the device.
    pub readbacks: u64,
    /// Bytes copied to the device.
    pub bytes_uploaded: u64,
    /// Bytes copied from the device.
    pub bytes_downloaded: u64,
    /// The most memory that it has held at once.
    pub peak_bytes: u64,
    /// Kernels compiled, and not found in a cache.
    pub compilations: u64,
    /// Pieces of work that ran on the CPU because this device could not run them.
    pub fallbacks: u64,
    /// Plans that were cut into stages, and not found in a cache.
    pub plans: u64,
    /// Buffers that an evaluation found kept from an earlier one.
    pub reused: u64,
    /// The bytes that it keeps now for later evaluations: see [`Device::set_kept_budget`].
    pub kept_bytes: u64,
}

impl Counters {
    /// What happened after `earlier` was taken. The peak is still that of the device's whole life, and the kept bytes
    /// are those of now.
    pub fn since(&self, earlier: &Counters) -> Counters {
        Counters {
            launches: self.launches.saturating_sub(earlier.launches),
            readbacks: self.readbacks.saturating_sub(earlier.readbacks),
            bytes_uploaded: self.bytes_uploaded.saturating_sub(earlier.bytes_uploaded),
            bytes_downloaded: self.bytes_downloaded.saturating_sub(earlier.bytes_downloaded),
            peak_bytes: self.peak_bytes,
            compilations: self.compilations.saturating_sub(earlier.compilations),
            fallbacks: self.fallbacks.saturating_sub(earlier.fallbacks),
            plans: self.plans.saturating_sub(earlier.plans),
            reused: self.reused.saturating_sub(earlier.reused),
            kept_bytes: self.kept_bytes,
        }
    }
}

impl Device {
    /// What its maker calls it, such as `NVIDIA H100`.
    pub fn model(&self) -> &str {
        &self.backend().info().name
    }

    /// Its API and driver, or the CPU's instruction set.
    pub fn driver(&self) -> &str {
        &self.backend().info().driver
    }

    /// Whether it is reached through wgpu or CUDA.
    pub fn is_gpu(&self) -> bool {
        !self.kind().is_host()
    }

    /// Whether a GPU's API is emulated on the CPU, so that its times say nothing of a GPU.
    pub fn is_software(&self) -> bool {
        self.backend().info().software
    }

    /// Whether its hardware has float64. If not, it computes float64 in software, as accurately but more slowly.
    pub fn has_float64(&self) -> bool {
        self.backend().info().float64
    }

    /// The most bytes that gawky will hold on a GPU. Larger work runs in blocks.
    pub fn memory_budget(&self) -> Option<u64> {
        self.backend().info().memory_budget
    }

    /// The most bytes of one buffer that a GPU kernel can address. Larger arrays run in blocks.
    pub fn largest_binding(&self) -> Option<u64> {
        self.backend().info().largest_binding
    }

    /// What it has done since it was opened.
    pub fn counters(&self) -> Counters {
        let (counters, store) = (self.backend().counters(), self.store());
        Counters {
            launches: counters.launches.get(),
            readbacks: counters.readbacks.get(),
            bytes_uploaded: counters.bytes_uploaded.get(),
            bytes_downloaded: counters.bytes_downloaded.get(),
            peak_bytes: counters.peak_bytes.get(),
            compilations: counters.compilations.get(),
            fallbacks: counters.fallbacks.get(),
            plans: self.0.plans.get(),
            reused: store.reused,
            kept_bytes: store.bytes(),
        }
    }

    /// Waits until all submitted work has finished.
    pub fn synchronize(&self) -> Result<()> {
        self.backend().synchronize().map_err(from_backend)
    }

    pub(crate) fn new(backend: impl Backend + 'static) -> Device {
        let (copies, turn, store, plans) = Default::default();
        Device(Arc::new(Shared { backend: Box::new(backend), copies, turn, store, plans }))
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    pub(crate) fn kind(&self) -> BackendKind {
        self.backend().info().kind
    }

    /// Where operands meet: on the first GPU, or else on the first device that the user chose.
    pub(crate) fn meeting<'a>(devices: impl Iterator<Item = &'a Device> + Clone) -> Device {
        let default = Device::cpu();
        let chosen =
            devices.clone().find(|device| device.is_gpu()).or(devices.clone().find(|&device| *device != default));
        chosen.cloned().unwrap_or(default)
    }

    pub(crate) fn count_plan(&self) {
        self.0.plans.add(1);
    }

    /// Counts work that runs on the host in this device's place.
    pub(crate) fn count_fallback(&self) {
        if self.is_gpu() {
            self.backend().counters().fallbacks.add(1);
        }
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, index) = (self.kind().name(), self.backend().info().index);
        if self.is_gpu() { f.pad(&format!("{kind}:{index}")) } else { f.pad(kind) }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} ({})", self.model())
    }
}
