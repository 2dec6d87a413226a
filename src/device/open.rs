//! Finding and opening devices.

use std::sync::{LazyLock, Mutex, PoisonError};

use gawky_cpu::{Cpu, CpuOptions, InstructionSet};
use gawky_kernels::{DeviceInfo, Interpreter};

use super::Device;
use super::gpus::{connect, list};
use crate::error::{Call, Result, error, from_backend};

/// Which device [`Device::open`] opens, and within what limits. A name alone converts to it.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct DeviceOptions {
    name: String,
    threads: Option<usize>,
    pub(super) memory_budget: Option<u64>,
    pub(super) piece: Option<usize>,
}

/// `auto`, without limits.
impl Default for DeviceOptions {
    fn default() -> DeviceOptions {
        DeviceOptions::named("auto")
    }
}

impl DeviceOptions {
    /// `auto`, `cpu`, `wgpu[:N]`, `cuda[:N]`, or `interpreter` for the slow reference that the others are tested
    /// against.
    pub fn named(name: &str) -> DeviceOptions {
        DeviceOptions { name: name.into(), threads: None, memory_budget: None, piece: None }
    }

    /// How many threads the CPU uses. By default it shares rayon's global pool.
    pub fn threads(self, threads: usize) -> DeviceOptions {
        DeviceOptions { threads: Some(threads), ..self }
    }

    /// Lowers the most bytes that gawky holds on a GPU.
    pub fn memory_budget(self, bytes: u64) -> DeviceOptions {
        DeviceOptions { memory_budget: Some(bytes), ..self }
    }

    /// For gawky's own tests, and no part of the stable API. So that small arrays cross every boundary, it shrinks a CPU
    /// morsel to this many elements, and a GPU's bindings, grids and short lists in proportion.
    #[doc(hidden)]
    pub fn piece_size(self, elements: usize) -> DeviceOptions {
        DeviceOptions { piece: Some(elements), ..self }
    }
}

impl From<&str> for DeviceOptions {
    fn from(name: &str) -> DeviceOptions {
        DeviceOptions::named(name)
    }
}

impl From<String> for DeviceOptions {
    fn from(name: String) -> DeviceOptions {
        name.as_str().into()
    }
}

impl From<&String> for DeviceOptions {
    fn from(name: &String) -> DeviceOptions {
        name.as_str().into()
    }
}

/// In order of preference.
const GPU_APIS: [&str; 2] = ["cuda", "wgpu"];

/// With less, the blocks of work are single rows.
const MIN_BUDGET: u64 = 4096;

static OPENED: Opened = Opened(Mutex::new(Vec::new()));

/// GPUs opened without limits. They are shared, so that their kernels and buffers are too.
struct Opened(Mutex<Vec<Device>>);

impl Opened {
    /// The device of this name, unless that has been lost, and otherwise a new one.
    fn get(&self, name: &str, connect: impl FnOnce() -> Result<Device>) -> Result<Device> {
        let mut opened = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        opened.retain(|device| !device.backend().is_lost());
        if let Some(device) = opened.iter().find(|device| device.to_string() == name) {
            return Ok(device.clone());
        }
        connect().inspect(|device| opened.push(device.clone()))
    }
}

impl Device {
    /// The CPU, where arrays start.
    pub fn cpu() -> Device {
        static CPU: LazyLock<Device> =
            LazyLock::new(|| cpu(&DeviceOptions::default()).expect("the default options start no threads"));
        CPU.clone()
    }

    /// Opens a device by name. A device that is missing is an error that says why.
    ///
    /// The same name gives the same device, until that is lost; options with limits give a new one each time.
    ///
    /// ```
    /// use gawky::{Device, DeviceOptions};
    ///
    /// assert_eq!(Device::open("cpu")?, Device::cpu());
    /// let one_thread = Device::open(DeviceOptions::named("cpu").threads(1))?;
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn open(options: impl Into<DeviceOptions>) -> Result<Device> {
        let call = Call::here("Device::open");
        open(&options.into()).map_err(|error| error.during(call))
    }

    /// The best real GPU, or else the CPU. It is never a software driver, nor a device that has been lost.
    pub fn best() -> Device {
        Device::open("auto").unwrap_or_else(|_| Device::cpu())
    }

    /// Every device that opens, the CPU first.
    pub fn all() -> Vec<Device> {
        let gpus = listed_gpus().filter_map(|info| gpu(info.kind.name(), info.index, &DeviceOptions::default()).ok());
        std::iter::once(Device::cpu()).chain(gpus).collect()
    }
}

fn open(options: &DeviceOptions) -> Result<Device> {
    let (kind, index) = options.name.split_once(':').unwrap_or((&options.name, "0"));
    match (kind, index.parse()) {
        ("auto", Ok(0)) => listed_gpus()
            .filter(|info| !info.software)
            .find_map(|info| gpu(info.kind.name(), info.index, options).ok())
            .map_or_else(|| open(&DeviceOptions { name: "cpu".into(), ..options.clone() }), Ok),
        ("cpu", Ok(0)) => {
            // `Device::cpu` cannot fail, so a cap that is misspelt is reported here.
            InstructionSet::cap_from_environment().map_err(from_backend)?;
            if options.threads.is_none() && options.piece.is_none() { Ok(Device::cpu()) } else { cpu(options) }
        }
        ("interpreter", Ok(0)) => Ok(Device::new(Interpreter::default())),
        (api, Ok(index)) if GPU_APIS.contains(&api) => gpu(api, index, options),
        _ => Err(error!(Device, "there is no device named {:?}", options.name)
            .note("help", "the names are auto, cpu, wgpu[:N] and cuda[:N]")),
    }
}

fn cpu(options: &DeviceOptions) -> Result<Device> {
    let instruction_set = InstructionSet::cap_from_environment().ok().flatten();
    let options =
        CpuOptions { threads: options.threads, morsel: options.piece, instruction_set, ..CpuOptions::default() };
    Cpu::new(options).map(Device::new).map_err(from_backend)
}

fn listed_gpus() -> impl Iterator<Item = DeviceInfo> {
    GPU_APIS.into_iter().flat_map(|api| list(api).unwrap_or_default())
}

fn gpu(api: &str, index: usize, options: &DeviceOptions) -> Result<Device> {
    if let Some(budget) = options.memory_budget.filter(|&budget| budget < MIN_BUDGET) {
        return Err(error!(Limit, "a GPU's memory budget is at least {MIN_BUDGET} bytes, not {budget}"));
    }
    if options.memory_budget.is_some() || options.piece.is_some() {
        return connect(api, index, options);
    }
    OPENED.get(&format!("{api}:{index}"), || connect(api, index, options))
}

#[cfg(all(test, feature = "wgpu"))]
mod tests {
    use gawky_shaders::{Gpu, GpuOptions, WgpuDriver};

    use super::*;
    use crate::ErrorKind;

    /// It uses no array, which would have this test compile the whole library a second time.
    #[test]
    fn a_lost_device_is_never_given_out_again_and_a_new_one_works() -> Result<()> {
        let Ok(driver) = WgpuDriver::open(0).inspect_err(|cause| eprintln!("skipped on wgpu: {cause}")) else {
            return Ok(());
        };
        let (opened, destroy) = (Opened(Mutex::default()), driver.destroyer());
        let first = opened.get("wgpu:0", || Ok(Device::new(Gpu::new(Box::new(driver), GpuOptions::default()))))?;
        let reopen = || opened.get("wgpu:0", || connect("wgpu", 0, &DeviceOptions::default()));
        assert_eq!(reopen()?, first);

        destroy();
        let error = round_trip(&first).unwrap_err();
        assert!(error.kind() == ErrorKind::Device && error.to_string().contains("was lost"), "{error}");
        // `auto` goes on to the next device when one does not open.
        assert!(opened.get("wgpu:0", || Err(error!(Device, "it is gone"))).is_err());

        let second = reopen()?;
        assert!(second != first && second == reopen()?);
        assert_eq!(round_trip(&second)?, [1, 2, 3]);
        Ok(())
    }

    fn round_trip(device: &Device) -> Result<Vec<i32>> {
        let there = device.backend().upload(&vec![1, 2, 3].into()).map_err(from_backend)?;
        Ok(device.backend().download(&[there]).map_err(from_backend)?[0].as_slice().to_vec())
    }
}
