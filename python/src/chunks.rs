//! A file's chunks, each opened by itself.

use std::ffi::OsString;
use std::path::PathBuf;

use gawky::{FoundFile, OpenOptions};
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::array::Handle;
use crate::call::{record, run};

crate::exports! {
    fn find_files, common_type, count_chunks, chunk_ranges, open_chunk, arrange;
}

#[pyfunction]
fn find_files(py: Python, path: PathBuf, options: Arg<OpenOptions>) -> PyResult<Vec<(OsString, String)>> {
    let found = run(py, || gawky::find_files(path, &options.0))?;
    Ok(found.into_iter().map(|file| (file.path.into(), file.partition)).collect())
}

#[pyfunction]
fn common_type(py: Python, files: Vec<(PathBuf, String)>, options: Arg<OpenOptions>) -> PyResult<String> {
    let files = Vec::from_iter(files.into_iter().map(|(path, partition)| FoundFile::new(path, &partition)));
    run(py, || Ok(gawky::common_type(&files, &options.0)?.to_string()))
}

#[pyfunction]
fn chunk_ranges(py: Python, path: PathBuf, options: Arg<OpenOptions>, rows: usize) -> PyResult<Vec<(usize, usize)>> {
    let ranges = run(py, || gawky::chunk_ranges(path, &options.0, rows))?;
    Ok(ranges.into_iter().map(|rows| (rows.start, rows.end)).collect())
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
