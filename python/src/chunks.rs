//! A file's chunks, each opened by itself.

use std::path::PathBuf;

use gawky::OpenOptions;
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::array::Handle;
use crate::call::{record, run};

crate::exports! {
    fn count_chunks, open_chunk, arrange;
}

#[pyfunction]
fn count_chunks(py: Python, path: PathBuf, options: Arg<OpenOptions>, rows: usize) -> PyResult<usize> {
    run(py, || gawky::count_chunks(path, &options.0, rows))
}

#[pyfunction]
fn open_chunk(py: Python, path: PathBuf, options: Arg<OpenOptions>, rows: usize, index: usize) -> PyResult<Handle> {
    record(py, || gawky::open_chunk(path, &options.0, rows, index))
}

#[pyfunction]
fn arrange(py: Python, columns: Handle, options: Arg<OpenOptions>) -> PyResult<Handle> {
    record(py, || options.0.arrange(&columns.0))
}
