//! Reading and writing files.

use std::path::PathBuf;

use gawky::{Format, OpenOptions, SaveOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{Arg, FromPython, given};
use crate::array::Handle;
use crate::call::{exception, record, run};
use crate::device::Device;
use crate::sources::PythonSource;

crate::exports! {
    fn open, save, to_compact, unreadable_fields;
}

impl FromPython for Format {
    fn from_python(name: &Bound<PyAny>) -> PyResult<Format> {
        Ok(match name.extract()? {
            "parquet" => Format::Parquet,
            "arrow" => Format::Arrow,
            "arrows" => Format::ArrowStream,
            "json" => Format::Json,
            "jsonl" => Format::JsonLines,
            "root" => Format::Root,
            other => {
                let known = "parquet, arrow, arrows, json, jsonl and root";
                return Err(PyValueError::new_err(format!("there is no format {other:?}; the formats are {known}")));
            }
        })
    }
}

/// From `_files.Options`.
impl FromPython for OpenOptions {
    fn from_python(given_options: &Bound<PyAny>) -> PyResult<OpenOptions> {
        let field = |name: &str| given_options.getattr(name);
        let (Arg(format), columns) = (field("format")?.extract()?, field("columns")?.extract::<Option<Vec<String>>>()?);
        let (tree, rows) = (field("tree")?.extract::<Option<String>>()?, field("rows")?.extract()?);
        let item_type =
            field("item_type")?.extract::<Option<&str>>()?.map(str::parse).transpose().map_err(exception)?;
        let (device, opener) = (field("device")?.extract::<Option<PyRef<Device>>>()?, field("opener")?.extract()?);

        let mut options = OpenOptions::new().group_by_prefix(field("group_by_prefix")?.extract()?);
        options = given(options.partition(field("partition")?.extract()?), format, OpenOptions::format);
        options = given(given(options, columns, OpenOptions::columns), tree.as_deref(), OpenOptions::tree);
        options = given(options, rows, |it, (start, stop): (usize, Option<usize>)| {
            it.rows(start..stop.unwrap_or(usize::MAX))
        });
        options = given(given(options, item_type, OpenOptions::item_type), device, |it, device| it.device(&device.0));
        Ok(given(options, opener, |it, opener: Py<PyAny>| it.opener(move |path| PythonSource::open(&opener, path))))
    }
}

#[pyfunction]
fn open(py: Python, path: PathBuf, options: Arg<OpenOptions>) -> PyResult<Handle> {
    record(py, || gawky::open_with(path, &options.0))
}

#[pyfunction]
fn save(py: Python, array: Handle, path: PathBuf, format: Arg<Option<Format>>) -> PyResult<()> {
    run(py, || array.0.save_with(path, &given(SaveOptions::new(), format.0, SaveOptions::format)))
}

#[pyfunction]
fn to_compact(py: Python, array: Handle) -> PyResult<Handle> {
    record(py, || array.0.to_compact())
}

#[pyfunction]
fn unreadable_fields(py: Python, array: Handle) -> PyResult<Vec<(Vec<String>, String)>> {
    run(py, || Ok(array.0.unreadable_fields()?.into_iter().map(|(path, cause)| (path, cause.to_string())).collect()))
}
