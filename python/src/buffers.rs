//! Buffers to and from Python, without copies.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::c_int;
use std::sync::Arc;

use gawky::{Array, BufferOptions, Buffers, Form};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyMemoryView;

use crate::array::Handle;
use crate::call::{record, run};

crate::exports! {
    class Buffer;
    class LazyBuffers;
    fn from_buffers, from_lazy_buffers, to_buffers, to_lazy_buffers;
}

/// Python's memory. A memoryview holds it, because that can be dropped on any thread without waiting for the GIL.
pub struct Lent {
    start: *const u8,
    length: usize,
    _view: Py<PyMemoryView>,
}

// SAFETY: the memory is only read, and the view keeps it in place whichever thread holds it.
unsafe impl Send for Lent {}

impl Lent {
    pub fn of(owner: &Bound<PyAny>) -> PyResult<Lent> {
        let view = PyMemoryView::from(owner)?;
        let buffer = PyUntypedBuffer::get(&view)?;
        if !buffer.is_c_contiguous() {
            return Err(PyValueError::new_err("a buffer must be contiguous"));
        }
        Ok(Lent { start: buffer.buf_ptr().cast(), length: buffer.len_bytes(), _view: view.unbind() })
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        if self.length == 0 {
            return &[];
        }
        // SAFETY: the view exports these contiguous bytes until it is released, and nothing else can reach it to do
        // so. Memory that can be written is copied, unless the user has promised not to write to it.
        unsafe { std::slice::from_raw_parts(self.start, self.length) }
    }
}

#[pyfunction]
fn from_buffers(py: Python, form: &str, length: usize, owners: HashMap<String, Bound<PyAny>>) -> PyResult<Handle> {
    let mut buffers = Buffers::new();
    for (name, owner) in owners {
        buffers.insert(name, Lent::of(&owner)?);
    }
    record(py, || Array::from_buffers(&Form::from_json(form)?, length, &buffers))
}

thread_local! {
    /// What the last function that failed to give a buffer raised. The library keeps only its text.
    static FAILED_FETCH: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// The exception behind an error of input that has just come out of the library, if Python raised one.
pub fn failed_fetch() -> Option<PyErr> {
    FAILED_FETCH.take()
}

/// `fetch` is given a buffer's name when a result first needs it.
#[pyfunction]
fn from_lazy_buffers(py: Python, form: &str, length: usize, fetch: Py<PyAny>) -> PyResult<Handle> {
    let fetch = move |name: &str| {
        Python::attach(|py| {
            fetch.bind(py).call1((name,)).and_then(|owner| Lent::of(&owner)).map_err(|raised| {
                let text = raised.to_string();
                FAILED_FETCH.set(Some(raised));
                text
            })
        })
    };
    record(py, || Array::from_lazy_buffers(&Form::from_json(form)?, &[length], fetch, &BufferOptions::new()))
}

/// One of an array's buffers, read through the buffer protocol.
#[pyclass(frozen, module = "gawky._native")]
struct Buffer(Box<dyn AsRef<[u8]> + Send + Sync>);

#[pymethods]
impl Buffer {
    unsafe fn __getbuffer__(this: Bound<Self>, view: *mut ffi::Py_buffer, flags: c_int) -> PyResult<()> {
        let bytes = (*this.get().0).as_ref();
        let (start, length) = (bytes.as_ptr().cast_mut().cast(), bytes.len() as isize);
        // SAFETY: Python passes a view to fill. It is marked read-only, and holds this object, which holds the bytes.
        let status = unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, length, 1, flags) };
        if status == 0 { Ok(()) } else { Err(PyErr::fetch(this.py())) }
    }
}

struct Named {
    all: Arc<Buffers>,
    name: String,
}

impl AsRef<[u8]> for Named {
    fn as_ref(&self) -> &[u8] {
        self.all.get(&self.name).unwrap_or_default()
    }
}

#[pyfunction]
fn to_buffers(py: Python, array: Handle) -> PyResult<(String, usize, HashMap<String, Buffer>)> {
    let (form, length, buffers) = run(py, || array.0.to_buffers())?;
    let all = Arc::new(buffers);
    let buffer = |name: &str| Buffer(Box::new(Named { all: all.clone(), name: name.into() }));
    Ok((form.to_json(), length, all.iter().map(|(name, _)| (name.into(), buffer(name))).collect()))
}

#[pyclass(frozen, module = "gawky._native")]
struct LazyBuffers(gawky::LazyBuffers);

#[pymethods]
impl LazyBuffers {
    fn names(&self) -> Vec<&str> {
        self.0.names().collect()
    }

    fn get(&self, py: Python, name: &str) -> PyResult<Buffer> {
        run(py, || Ok(Buffer(Box::new(self.0.get(name)?))))
    }
}

#[pyfunction]
fn to_lazy_buffers(py: Python, array: Handle) -> PyResult<(String, usize, LazyBuffers)> {
    let (form, length, buffers) = run(py, || array.0.to_lazy_buffers())?;
    Ok((form.to_json(), length, LazyBuffers(buffers)))
}
