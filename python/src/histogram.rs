//! Histograms, their axes, and plots.

use std::ops::Bound::{Excluded, Included, Unbounded};
use std::path::PathBuf;

use gawky::{Key, Operand, Plot};
use pyo3::prelude::*;
use pyo3::types::PyString;

use crate::arguments::{Arg, FromPython};
use crate::array::Handle;
use crate::call::{exception, run, unknown};
use crate::operations::named;

crate::exports! {
    class Bins;
    class Histogram;
    fn open_histograms, save_histograms, plot;
}

impl FromPython for Key {
    fn from_python(key: &Bound<PyAny>) -> PyResult<Key> {
        Ok(if key.is_instance_of::<PyString>() { Key::Text(key.extract()?) } else { Key::Integer(key.extract()?) })
    }
}

#[pyclass(frozen, from_py_object, module = "gawky._native")]
#[derive(Clone)]
struct Bins(gawky::Bins);

#[pymethods]
impl Bins {
    #[staticmethod]
    fn regular(count: usize, low: f64, high: f64) -> Bins {
        Bins(gawky::Bins::regular(count, low, high))
    }

    #[staticmethod]
    fn variable(edges: Vec<f64>) -> Bins {
        Bins(gawky::Bins::variable(edges))
    }

    #[staticmethod]
    fn integer(low: i64, high: i64) -> Bins {
        Bins(gawky::Bins::integer(low, high))
    }

    #[staticmethod]
    fn categories(keys: Arg<Vec<Key>>, growth: bool) -> Bins {
        Bins(gawky::Bins::categories(keys.0).growth(growth))
    }

    fn titled(&self, name: &str, label: &str) -> Bins {
        Bins(self.0.clone().name(name).label(label))
    }

    fn edges(&self) -> PyResult<Vec<f64>> {
        self.0.edges().map_err(exception)
    }

    fn to_uhi(&self, py: Python) -> PyResult<String> {
        run(py, || self.0.to_uhi())
    }
}

#[pyclass(frozen, from_py_object, module = "gawky._native")]
#[derive(Clone)]
struct Histogram(gawky::Histogram);

/// An error that is already known is raised now.
fn record(py: Python, operation: impl FnOnce() -> gawky::Histogram + Send) -> PyResult<Histogram> {
    run(py, || {
        let histogram = operation();
        histogram.values().check().map(|()| Histogram(histogram))
    })
}

#[pymethods]
impl Histogram {
    #[new]
    fn new(axes: Vec<Bins>, values: Handle, variances: Handle) -> Histogram {
        Histogram(gawky::Histogram::from_parts(axes.into_iter().map(|bins| bins.0), values, variances))
    }

    #[staticmethod]
    fn filled(py: Python, axes: Vec<(Handle, Bins)>, weights: Arg<Option<Operand>>) -> PyResult<Histogram> {
        let axes = axes.into_iter().map(|(coordinates, bins)| (coordinates, bins.0));
        record(py, || match weights.0 {
            Some(weights) => gawky::Histogram::weighted(axes, weights),
            None => gawky::Histogram::of(axes),
        })
    }

    #[staticmethod]
    fn varied(
        py: Python,
        axes: Vec<(Handle, Bins)>,
        name: &str,
        weights: Vec<(Arg<Key>, Arg<Operand>)>,
    ) -> PyResult<Histogram> {
        let axes = axes.into_iter().map(|(coordinates, bins)| (coordinates, bins.0));
        record(py, || {
            gawky::Histogram::varied(axes, name, weights.into_iter().map(|(key, weights)| (key.0, weights.0)))
        })
    }

    #[staticmethod]
    fn stack(py: Python, name: &str, parts: Vec<(Arg<Key>, Histogram)>) -> PyResult<Histogram> {
        record(py, || gawky::Histogram::stack(name, parts.into_iter().map(|(key, part)| (key.0, part.0))))
    }

    #[staticmethod]
    fn from_uhi(py: Python, text: &str) -> PyResult<Histogram> {
        run(py, || gawky::Histogram::from_uhi(text).map(Histogram))
    }

    fn parts(&self) -> (Vec<Bins>, Handle, Handle) {
        (self.0.axes().iter().cloned().map(Bins).collect(), Handle(self.0.values()), Handle(self.0.variances()))
    }

    fn combined(&self, py: Python, other: &Histogram, subtract: bool) -> PyResult<Histogram> {
        record(py, || if subtract { &self.0 - &other.0 } else { &self.0 + &other.0 })
    }

    fn scaled(&self, py: Python, factor: Arg<Operand>, divide: bool) -> PyResult<Histogram> {
        record(py, || if divide { &self.0 / factor.0 } else { &self.0 * factor.0 })
    }

    fn find_axis(&self, py: Python, axis: Arg<Key>) -> PyResult<usize> {
        run(py, || self.0.find_axis(axis.0))
    }

    fn project(&self, py: Python, axes: Arg<Vec<Key>>) -> PyResult<Histogram> {
        record(py, || self.0.project(axes.0))
    }

    /// Sums or keeps a range of bins.
    fn ranged(
        &self,
        py: Python,
        axis: usize,
        start: Option<usize>,
        stop: Option<usize>,
        sum: bool,
    ) -> PyResult<Histogram> {
        let bins = (start.map_or(Unbounded, Included), stop.map_or(Unbounded, Excluded));
        record(py, || if sum { self.0.sum(axis, bins) } else { self.0.slice(axis, bins) })
    }

    fn rebin(&self, py: Python, axis: usize, factor: usize) -> PyResult<Histogram> {
        record(py, || self.0.rebin(axis, factor))
    }

    fn written(&self, py: Python, name: &str) -> PyResult<String> {
        use gawky::Histogram;
        let write: fn(&Histogram) -> gawky::Result<String> = named!(name, Histogram: to_svg to_text to_uhi);
        run(py, || write(&self.0))
    }

    fn save(&self, py: Python, path: PathBuf, svg: bool) -> PyResult<()> {
        run(py, || if svg { self.0.save_svg(path) } else { self.0.save(path) })
    }
}

#[pyfunction]
fn open_histograms(py: Python, path: PathBuf) -> PyResult<Vec<(String, Histogram)>> {
    run(py, || Ok(gawky::Histogram::open_all(path)?.into_iter().map(|(name, it)| (name, Histogram(it))).collect()))
}

#[pyfunction]
fn save_histograms(py: Python, path: PathBuf, named: Vec<(String, Histogram)>) -> PyResult<()> {
    run(py, || gawky::Histogram::save_all(path, named.iter().map(|(name, histogram)| (name, &histogram.0))))
}

/// Each layer is a style, a label and a histogram. With a path the SVG is written there, and without one it is given.
#[pyfunction]
fn plot(
    py: Python,
    layers: Vec<(String, String, Histogram)>,
    title: &str,
    log: bool,
    path: Option<PathBuf>,
) -> PyResult<String> {
    let mut plot = Plot::new().title(title).log(log);
    for (style, label, histogram) in &layers {
        let add: fn(Plot, &str, &gawky::Histogram) -> Plot = named!(&**style, Plot: points stack steps);
        plot = add(plot, label, &histogram.0);
    }
    run(py, || path.map_or_else(|| plot.to_svg(), |path| plot.save_svg(path).map(|()| String::new())))
}
