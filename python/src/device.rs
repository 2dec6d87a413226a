//! Devices, their counters and their profiles.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use gawky::DeviceOptions;
use pyo3::prelude::*;

use crate::arguments::given;
use crate::call::run;
use crate::fork;

crate::exports! {
    class Device;
    class Profile;
    fn devices;
}

/// Somewhere that arrays are stored and computed: `auto`, `cpu`, `wgpu[:N]` or `cuda[:N]`.
///
/// The same name gives the same device. With a limit on the CPU's threads or on a GPU's bytes, it is a new one.
#[pyclass(frozen, eq, module = "gawky")]
#[derive(PartialEq)]
pub struct Device(pub gawky::Device);

#[pymethods]
impl Device {
    #[new]
    #[pyo3(signature = (name = "auto", *, threads = None, memory_budget = None))]
    fn new(py: Python, name: &str, threads: Option<usize>, memory_budget: Option<u64>) -> PyResult<Device> {
        if name != "cpu" || threads.is_some() || memory_budget.is_some() {
            fork::use_other_device()?;
        }
        let options = given(DeviceOptions::named(name), threads, DeviceOptions::threads);
        run(py, || gawky::Device::open(given(options, memory_budget, DeviceOptions::memory_budget)).map(Device))
    }

    /// What its maker calls it. `str` gives the name that opens it.
    #[getter]
    fn model(&self) -> &str {
        self.0.model()
    }

    /// Its API and driver, or the CPU's instruction set.
    #[getter]
    fn driver(&self) -> &str {
        self.0.driver()
    }

    /// Whether it is reached through wgpu or CUDA.
    #[getter]
    fn is_gpu(&self) -> bool {
        self.0.is_gpu()
    }

    /// Whether a GPU's API is emulated on the CPU.
    #[getter]
    fn is_software(&self) -> bool {
        self.0.is_software()
    }

    /// Whether it computes in float64. If not, such work runs on the CPU and counts as a fallback.
    #[getter]
    fn has_float64(&self) -> bool {
        self.0.has_float64()
    }

    /// The most bytes that gawky will hold on a GPU.
    #[getter]
    fn memory_budget(&self) -> Option<u64> {
        self.0.memory_budget()
    }

    /// What it has done since it was opened.
    fn counters(&self) -> BTreeMap<&'static str, u64> {
        let counters = self.0.counters();
        BTreeMap::from([
            ("launches", counters.launches),
            ("readbacks", counters.readbacks),
            ("bytes_uploaded", counters.bytes_uploaded),
            ("bytes_downloaded", counters.bytes_downloaded),
            ("peak_bytes", counters.peak_bytes),
            ("compilations", counters.compilations),
            ("fallbacks", counters.fallbacks),
            ("plans", counters.plans),
            ("reused", counters.reused),
            ("kept_bytes", counters.kept_bytes),
        ])
    }

    /// Sets the most bytes of intermediate results that it keeps for later evaluations. With 0 it keeps none.
    fn set_kept_budget(&self, py: Python, bytes: u64) {
        py.detach(|| self.0.set_kept_budget(bytes));
    }

    /// Drops the intermediate results that it has kept. A benchmark calls this before each repeat.
    fn forget_kept(&self, py: Python) {
        py.detach(|| self.0.forget_kept());
    }

    /// Waits until all submitted work has finished.
    fn synchronize(&self, py: Python) -> PyResult<()> {
        fork::use_device(&self.0)?;
        run(py, || self.0.synchronize())
    }

    /// Calls `work`, and gives its result with a record of what this device did meanwhile.
    fn profile(&self, py: Python, work: Py<PyAny>) -> PyResult<(Py<PyAny>, Profile)> {
        let (result, profile) = py.detach(|| self.0.profile(|| Python::attach(|py| work.call0(py))));
        Ok((result?, Profile(profile)))
    }

    fn __hash__(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.0.to_string().hash(&mut hasher);
        hasher.finish()
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<gawky.Device {:?}>", self.0)
    }
}

/// Every device that opens, the CPU first.
#[pyfunction]
fn devices(py: Python) -> PyResult<Vec<Device>> {
    fork::use_other_device()?;
    run(py, || Ok(gawky::Device::all().into_iter().map(Device).collect()))
}

/// The stages, kernels, compilations and transfers of some work, each with its time and bytes. It prints as a table.
#[pyclass(frozen, module = "gawky")]
struct Profile(gawky::Profile);

#[pymethods]
impl Profile {
    /// The Trace Event JSON that Perfetto opens.
    fn to_json(&self) -> String {
        self.0.to_json()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
