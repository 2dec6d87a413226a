//! The native array, and what can be asked of it.

use gawky::{Array, DType, ItemKind, Operand, Selector, Slice};
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::call::{exception, record, record_all, run};
use crate::device::Device;

crate::exports! {
    class Handle;
    class Explain;
    fn eval, scalar;
}

/// An array, a scalar or a single record.
#[pyclass(frozen, from_py_object, module = "gawky._native")]
#[derive(Clone)]
pub struct Handle(pub Array);

impl From<Handle> for Array {
    fn from(handle: Handle) -> Array {
        handle.0
    }
}

#[pymethods]
impl Handle {
    fn slice(&self, py: Python, selectors: Arg<Vec<Selector>>) -> PyResult<Handle> {
        record(py, || Ok(self.0.slice(Slice::from_iter(selectors.0))))
    }

    fn field(&self, py: Python, name: &str) -> PyResult<Handle> {
        record(py, || Ok(self.0.field(name)))
    }

    fn to_device(&self, py: Python, device: &Device) -> PyResult<Handle> {
        record(py, || Ok(self.0.to_device(&device.0)))
    }

    fn deep_copy(&self, py: Python) -> PyResult<Handle> {
        record(py, || self.0.deep_copy())
    }

    fn to_option(&self, py: Python) -> PyResult<Option<Handle>> {
        run(py, || Ok(self.0.to_option()?.map(Handle)))
    }

    fn length(&self, py: Python) -> PyResult<usize> {
        run(py, || self.0.len())
    }

    fn explain(&self, py: Python) -> PyResult<Explain> {
        run(py, || self.0.explain().map(Explain))
    }

    fn preload(&self, py: Python) -> PyResult<()> {
        run(py, || self.0.preload())
    }

    fn validity_error(&self, py: Python) -> PyResult<Option<String>> {
        run(py, || self.0.validity_error())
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
