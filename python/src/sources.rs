//! Sources of byte ranges, from Python and to it.

use std::io;
use std::path::{Path, PathBuf};

use gawky::ByteSource;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::call::run;

crate::exports! {
    class FileBytes;
    fn redacted;
}

/// An object with the methods of `_sources.Source`.
pub struct PythonSource(Py<PyAny>);

impl PythonSource {
    pub fn open(opener: &Py<PyAny>, path: &Path) -> io::Result<PythonSource> {
        attached(|py| opener.call1(py, (path.as_os_str(),)).map(PythonSource))
    }
}

/// The library's threads call this, and no caller holds the GIL while it waits for them.
fn attached<T>(call: impl FnOnce(Python) -> PyResult<T>) -> io::Result<T> {
    Python::attach(|py| {
        call(py).map_err(|cause| {
            // Only text passes through the library, so Ctrl-C is raised again.
            if cause.is_instance_of::<PyKeyboardInterrupt>(py) {
                _ = py.import("_thread").and_then(|thread| thread.call_method0("interrupt_main"));
            }
            io::Error::other(cause.to_string())
        })
    })
}

impl ByteSource for PythonSource {
    fn size(&self) -> io::Result<u64> {
        attached(|py| self.0.call_method0(py, "size")?.extract(py))
    }

    fn read_at(&self, start: u64, buffer: &mut [u8]) -> io::Result<()> {
        let wanted = buffer.len();
        let bytes: PyBackedBytes = attached(|py| Ok(self.0.call_method1(py, "read", (start, wanted))?.extract(py)?))?;
        if bytes.len() != wanted {
            return Err(io::Error::other(format!("{} bytes came, where {wanted} were asked for", bytes.len())));
        }
        buffer.copy_from_slice(&bytes);
        Ok(())
    }

    fn version(&self) -> io::Result<String> {
        attached(|py| self.0.call_method0(py, "version")?.extract(py))
    }
}

/// A local file or an HTTP URL as such an object.
#[pyclass(frozen, module = "gawky._native")]
struct FileBytes(gawky::FileBytes);

#[pymethods]
impl FileBytes {
    #[new]
    fn new(py: Python, path: PathBuf) -> PyResult<FileBytes> {
        run(py, || gawky::FileBytes::open(path).map(FileBytes))
    }

    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read(&self, py: Python, start: u64, size: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; size];
        py.detach(|| self.0.read_at(start, &mut bytes))?;
        Ok(bytes)
    }

    fn version(&self) -> io::Result<String> {
        self.0.version()
    }
}

#[pyfunction]
fn redacted(path: PathBuf) -> std::ffi::OsString {
    gawky::redacted(&path).into_owned().into()
}
