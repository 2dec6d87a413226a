//! Filling and drawing histograms.

use std::path::PathBuf;

use gawky::{Bins, Histogram, Operand};
use pyo3::prelude::*;

use crate::arguments::{Arg, FromPython};
use crate::array::Handle;
use crate::call::{record_all, run};

crate::exports! {
    fn fill, draw, save_svg;
}

impl FromPython for Bins {
    fn from_python(bins: &Bound<PyAny>) -> PyResult<Bins> {
        let edges = match bins.getattr("_regular")?.extract()? {
            Some((count, low, high)) => Bins::regular(count, low, high),
            None => Bins::variable(bins.getattr("_edges")?.extract::<Vec<f64>>()?),
        };
        Ok(edges.label(bins.getattr("label")?.extract()?))
    }
}

/// The values and the variances.
#[pyfunction]
fn fill(
    py: Python,
    coordinates: Vec<Handle>,
    axes: Arg<Vec<Bins>>,
    weights: Arg<Option<Operand>>,
) -> PyResult<Vec<Handle>> {
    record_all(py, || {
        let axes = coordinates.into_iter().zip(axes.0);
        let histogram = match weights.0 {
            Some(weights) => Histogram::weighted(axes, weights),
            None => Histogram::of(axes),
        };
        Ok([histogram.values(), histogram.variances()])
    })
}

#[pyfunction]
fn draw(py: Python, axes: Arg<Vec<Bins>>, values: Handle, variances: Handle, svg: bool) -> PyResult<String> {
    let histogram = Histogram::from_parts(axes.0, &values.0, &variances.0);
    run(py, || if svg { histogram.to_svg() } else { histogram.to_text() })
}

#[pyfunction]
fn save_svg(py: Python, axes: Arg<Vec<Bins>>, values: Handle, variances: Handle, path: PathBuf) -> PyResult<()> {
    run(py, || Histogram::from_parts(axes.0, &values.0, &variances.0).save_svg(path))
}
