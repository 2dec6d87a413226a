//! The native array, and what can be asked of it.

use gawky::{Array, DType, ItemKind, Operand, Selector, Slice};
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::call::{exception, record, record_all, run};
use crate::device::Device;
use crate::fork;

crate::exports! {
    class Handle;
    class Explain;
    fn eval, scalar;
}

/// An array, a scalar or a single record.
#[pyclass(frozen, module = "gawky._native")]
#[derive(Clone)]
pub struct Handle(pub Array);

impl Handle {
    /// The array, for an operation that may run on its device.
    pub fn usable(&self) -> PyResult<&Array> {
        self.0.device().iter().try_for_each(fork::use_device).map(|()| &self.0)
    }
}

impl FromPyObject<'_, '_> for Handle {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Handle> {
        value.cast::<Handle>()?.get().usable().cloned().map(Handle)
    }
}

impl From<Handle> for Array {
    fn from(handle: Handle) -> Array {
        handle.0
    }
}

#[pymethods]
impl Handle {
    fn slice(&self, py: Python, selectors: Arg<Vec<Selector>>) -> PyResult<Handle> {
        let array = self.usable()?;
        record(py, || Ok(array.slice(Slice::from_iter(selectors.0))))
    }

    fn field(&self, py: Python, name: &str) -> PyResult<Handle> {
        let array = self.usable()?;
        record(py, || Ok(array.field(name)))
    }

    fn to_device(&self, py: Python, device: &Device) -> PyResult<Handle> {
        let array = fork::use_device(&device.0).and(self.usable())?;
        record(py, || Ok(array.to_device(&device.0)))
    }

    fn deep_copy(&self, py: Python) -> PyResult<Handle> {
        let array = self.usable()?;
        record(py, || array.deep_copy())
    }

    fn set_volatile(&self) -> PyResult<()> {
        self.0.set_volatile().map_err(exception)
    }

    fn to_option(&self, py: Python) -> PyResult<Option<Handle>> {
        let array = self.usable()?;
        run(py, || Ok(array.to_option()?.map(Handle)))
    }

    fn length(&self, py: Python) -> PyResult<usize> {
        let array = self.usable()?;
        run(py, || array.len())
    }

    fn explain(&self, py: Python) -> PyResult<Explain> {
        let array = self.usable()?;
        run(py, || array.explain().map(Explain))
    }

    fn preload(&self, py: Python) -> PyResult<()> {
        let array = self.usable()?;
        run(py, || array.preload())
    }

    fn validity_error(&self, py: Python) -> PyResult<Option<String>> {
        let array = self.usable()?;
        run(py, || array.validity_error())
    }

    fn device(&self) -> PyResult<Device> {
        self.0.device().map(Device).map_err(exception)
    }

    fn ndim(&self) -> PyResult<Option<usize>> {
        self.0.ndim().map_err(exception)
    }

    fn item_type(&self) -> PyResult<String> {
        Ok(self.0.item_type().map_err(exception)?.to_string())
    }

    /// A Form of its items' type, as JSON.
    fn item_form(&self) -> PyResult<String> {
        Ok(self.0.item_type().map_err(exception)?.to_form().to_json())
    }

    fn item_kind(&self) -> PyResult<&'static str> {
        Ok(match self.0.item_kind().map_err(exception)? {
            ItemKind::Number => "number",
            ItemKind::Text => "text",
            ItemKind::List => "list",
            ItemKind::Option => "option",
            ItemKind::Record => "record",
            ItemKind::Union => "union",
            _ => "unknown",
        })
    }

    fn dtype(&self) -> PyResult<Option<String>> {
        Ok(self.0.dtype().map_err(exception)?.map(|dtype| dtype.to_string()))
    }

    fn has_field(&self, name: &str) -> PyResult<bool> {
        self.0.has_field(name).map_err(exception)
    }

    fn has_named_type(&self) -> PyResult<bool> {
        self.0.has_named_type().map_err(exception)
    }

    fn outermost_parameter(&self, names: Vec<String>) -> PyResult<Option<String>> {
        self.0.outermost_parameter(&names.iter().map(String::as_str).collect::<Vec<_>>()).map_err(exception)
    }

    fn fields(&self) -> PyResult<Vec<String>> {
        self.0.fields().map_err(exception)
    }

    fn is_tuple(&self) -> PyResult<bool> {
        self.0.is_tuple().map_err(exception)
    }

    fn is_categorical(&self) -> PyResult<bool> {
        self.0.is_categorical().map_err(exception)
    }

    fn record_name(&self) -> PyResult<Option<String>> {
        self.0.record_name().map_err(exception)
    }

    fn parameters(&self) -> PyResult<String> {
        self.0.parameters().map_err(exception)
    }

    fn layout_dump(&self) -> PyResult<String> {
        self.0.layout_dump().map_err(exception)
    }
}

#[pyfunction]
fn eval(py: Python, arrays: Vec<Handle>) -> PyResult<Vec<Handle>> {
    record_all(py, || gawky::eval(arrays))
}

/// A plain value as a scalar, of this dtype or else of its default one.
#[pyfunction]
fn scalar(py: Python, value: Arg<Operand>, dtype: Arg<Option<DType>>) -> PyResult<Handle> {
    record(py, || Ok(crate::arguments::given(value.0, dtype.0, Operand::typed).into()))
}

/// The stages and kernels that evaluating an array would run. It prints as a list of them.
#[pyclass(frozen, module = "gawky")]
struct Explain(gawky::Explain);

#[pymethods]
impl Explain {
    /// How many passes over the data there are. Everything within one is fused.
    #[getter]
    fn stages(&self) -> usize {
        self.0.stages()
    }

    /// How many kernels run, for an array that fits one block.
    #[getter]
    fn kernels(&self) -> usize {
        self.0.kernels()
    }

    /// How many stages run on the CPU because the array's device cannot run them.
    #[getter]
    fn fallbacks(&self) -> usize {
        self.0.fallbacks()
    }

    /// The source of each kernel: WGSL on wgpu, CUDA C++ on CUDA, and instructions on the CPU.
    #[getter]
    fn sources(&self) -> Vec<&str> {
        self.0.sources().collect()
    }

    /// A Graphviz graph, with a box for each stage.
    fn to_dot(&self) -> String {
        self.0.to_dot()
    }

    fn __repr__(&self) -> String {
        self.0.to_string()
    }
}
