//! Reading and writing files.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use gawky::{Compression, Format, OpenOptions, SaveOptions};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{Arg, FromPython, given};
use crate::array::Handle;
use crate::call::{exception, record, run};
use crate::device::Device;
use crate::sources::PythonSource;

crate::exports! {
    class Writer;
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

impl FromPython for Compression {
    fn from_python(name: &Bound<PyAny>) -> PyResult<Compression> {
        Ok(match name.extract()? {
            "none" => Compression::None,
            "snappy" => Compression::Snappy,
            "lz4" => Compression::Lz4,
            "zstd" => Compression::Zstd,
            "gzip" => Compression::Gzip,
            other => {
                let known = "none, snappy, lz4, zstd and gzip";
                return Err(PyValueError::new_err(format!("there is no compression {other:?}; they are {known}")));
            }
        })
    }
}

/// From a format and a compression.
impl FromPython for SaveOptions {
    fn from_python(options: &Bound<PyAny>) -> PyResult<SaveOptions> {
        let (Arg(format), Arg(compression)) = options.extract()?;
        Ok(given(given(SaveOptions::new(), format, SaveOptions::format), compression, SaveOptions::compression))
    }
}

#[pyfunction]
fn save(py: Python, array: Handle, path: PathBuf, options: Arg<SaveOptions>) -> PyResult<()> {
    run(py, || array.0.save_with(path, &options.0))
}

#[pyclass(frozen, module = "gawky._native")]
struct Writer(Mutex<Option<gawky::Writer>>);

#[pymethods]
impl Writer {
    #[new]
    fn new(py: Python, path: PathBuf, options: Arg<SaveOptions>) -> PyResult<Writer> {
        run(py, || Ok(Writer(Some(gawky::Writer::create(path, &options.0)?).into())))
    }

    fn write(&self, py: Python, rows: Handle) -> PyResult<()> {
        run(py, || match &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(writer) => writer.write(&rows.0),
            None => Err(gawky::Error::other("the writer is closed")),
        })
    }

    /// Finishes the file, or abandons it.
    fn close(&self, py: Python, keep: bool) -> PyResult<()> {
        run(py, || {
            let writer = self.0.lock().unwrap_or_else(PoisonError::into_inner).take();
            writer.filter(|_| keep).map_or(Ok(()), gawky::Writer::finish)
        })
    }
}

#[pyfunction]
fn to_compact(py: Python, array: Handle) -> PyResult<Handle> {
    record(py, || array.0.to_compact())
}

#[pyfunction]
fn unreadable_fields(py: Python, array: Handle) -> PyResult<Vec<(Vec<String>, String)>> {
    let with_column = |(path, cause): (_, gawky::Error)| Some((path, cause.column()?.to_owned()));
    run(py, || Ok(array.0.unreadable_fields()?.into_iter().filter_map(with_column).collect()))
}
