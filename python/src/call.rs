//! Every call into the library: without the GIL, on behalf of the user's line, and with Awkward's exception classes.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use gawky::{Array, Cancellation, Error, ErrorKind, Location};
use pyo3::exceptions::{
    PyFileNotFoundError, PyIndexError, PyMemoryError, PyOSError, PyPermissionError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::sync::PyOnceLock;
use pyo3::{import_exception, intern};

use crate::array::Handle;

import_exception!(numpy.exceptions, AxisError);
import_exception!(awkward.errors, FieldNotFoundError);
import_exception!(gawky._errors, OperandTypeError);

/// The packages through which a user's call passes on its way here.
const GO_BETWEENS: [&str; 6] = ["gawky", "awkward", "numpy", "vector", "coffea", "correctionlib"];

/// Even recording lets go of the GIL, since some operations evaluate.
pub fn run<T: Send>(py: Python, work: impl FnOnce() -> gawky::Result<T> + Send) -> PyResult<T> {
    let _call = crate::fork::enter()?;
    let location = users_line(py)?;
    let outcome = py.detach(|| Cancellation::new().run_polling(has_signal_raised, || location.enter(work)));
    RAISED_BY_SIGNAL.take().map_or_else(|| outcome.map_err(exception), Err)
}

thread_local! {
    /// Such as `KeyboardInterrupt`, from when a handler raises it until the call that it stops has returned.
    static RAISED_BY_SIGNAL: Cell<Option<PyErr>> = const { Cell::new(None) };
}

/// Python runs its signal handlers only on its main thread, and only when it is asked to.
fn has_signal_raised() -> bool {
    let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
    raised.map(|raised| RAISED_BY_SIGNAL.set(Some(raised))).is_some()
}

/// Records an operation. An error that is already known is raised now.
pub fn record(py: Python, operation: impl FnOnce() -> gawky::Result<Array> + Send) -> PyResult<Handle> {
    run(py, || checked(operation()?))
}

/// Records an operation with several results.
pub fn record_all<A: IntoIterator<Item = Array>>(
    py: Python,
    operation: impl FnOnce() -> gawky::Result<A> + Send,
) -> PyResult<Vec<Handle>> {
    run(py, || operation()?.into_iter().map(checked).collect())
}

fn checked(array: Array) -> gawky::Result<Handle> {
    array.check().map(|()| Handle(array))
}

pub fn exception(error: Error) -> PyErr {
    let text = error.to_string();
    let exception = match error.kind() {
        ErrorKind::Axis => AxisError::new_err(text),
        ErrorKind::Field => FieldNotFoundError::new_err(text),
        ErrorKind::Index => PyIndexError::new_err(text),
        ErrorKind::Type => OperandTypeError::new_err(text),
        ErrorKind::Io => crate::buffers::failed_fetch().unwrap_or_else(|| match error.io_kind() {
            Some(std::io::ErrorKind::NotFound) => PyFileNotFoundError::new_err(text),
            Some(std::io::ErrorKind::PermissionDenied) => PyPermissionError::new_err(text),
            _ => PyOSError::new_err(text),
        }),
        ErrorKind::Device => PyRuntimeError::new_err(text),
        ErrorKind::Memory => PyMemoryError::new_err(text),
        _ => PyValueError::new_err(text),
    };
    let Some(column) = error.column() else { return exception };
    Python::attach(|py| exception.value(py).setattr("column", column)).err().unwrap_or(exception)
}

/// For a name that the Python package passed, and so a fault of gawky's own.
pub fn unknown<T>(name: &str) -> PyResult<T> {
    Err(PyRuntimeError::new_err(format!("the native module has no operation {name:?}")))
}

fn users_line(py: Python) -> PyResult<Location> {
    static GET_FRAME: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let mut frame = GET_FRAME.import(py, "sys", "_getframe")?.call0()?;
    loop {
        let module = frame.getattr(intern!(py, "f_globals"))?.get_item(intern!(py, "__name__"));
        let module = module.and_then(|name| name.extract::<PyBackedStr>());
        let is_go_between =
            module.is_ok_and(|name| name.split('.').next().is_some_and(|top| GO_BETWEENS.contains(&top)));
        let outer = frame.getattr(intern!(py, "f_back"))?;
        if !is_go_between || outer.is_none() {
            let file = frame.getattr(intern!(py, "f_code"))?.getattr(intern!(py, "co_filename"))?.str()?;
            let line: Option<u32> = frame.getattr(intern!(py, "f_lineno"))?.extract()?;
            return Ok(Location::new(kept(&file.to_string_lossy()), line.unwrap_or(0)));
        }
        frame = outer;
    }
}

/// The name of each source file that has called is kept for good, once.
fn kept(file: &str) -> &'static str {
    static FILES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut files = FILES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = files.get(file).copied().unwrap_or_else(|| file.to_owned().leak());
    files.insert(kept);
    kept
}
