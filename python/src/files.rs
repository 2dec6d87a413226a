//! Reading and writing files.

use std::path::PathBuf;

use gawky::{Format, OpenOptions, SaveOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{Arg, FromPython, given};
use crate::array::Handle;
use crate::call::{record, run};

crate::exports! {
    fn open, save;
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

/// The format, the columns, whether they are grouped, and the tree.
impl FromPython for OpenOptions {
    fn from_python(options: &Bound<PyAny>) -> PyResult<OpenOptions> {
        let (Arg(format), columns, grouped, tree) = options.extract::<(_, Option<Vec<String>>, _, Option<String>)>()?;
        let options = given(OpenOptions::new().group_by_prefix(grouped), format, OpenOptions::format);
        Ok(given(given(options, columns, OpenOptions::columns), tree.as_deref(), OpenOptions::tree))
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
