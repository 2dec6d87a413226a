//! NumPy's element-wise functions that are not ufuncs.

use gawky::{Interp, Operand};
use pyo3::prelude::*;

use crate::arguments::{Arg, given};
use crate::array::Handle;
use crate::call::record;

crate::exports! {
    fn clip, isin, digitize, interp;
}

#[pyfunction]
fn clip(py: Python, array: Handle, low: Arg<Option<Operand>>, high: Arg<Option<Operand>>) -> PyResult<Handle> {
    record(py, || Ok(given(given(array.0, low.0, |x, low| x.clip_min(low)), high.0, |x, high| x.clip_max(high))))
}

#[pyfunction]
fn isin(py: Python, array: Handle, set: Handle, invert: bool) -> PyResult<Handle> {
    record(py, || Ok(if invert { !array.0.isin(set) } else { array.0.isin(set) }))
}

#[pyfunction]
fn digitize(py: Python, array: Handle, edges: Handle, right: bool) -> PyResult<Handle> {
    record(py, || Ok(array.0.digitize(edges, right)))
}

#[pyfunction]
fn interp(
    py: Python,
    array: Handle,
    points: (Handle, Handle),
    left: Arg<Option<Operand>>,
    right: Arg<Option<Operand>>,
    period: Option<f64>,
) -> PyResult<Handle> {
    let points = given(given(Interp::from(points), left.0, Interp::left), right.0, Interp::right);
    record(py, || Ok(array.0.interp(given(points, period, Interp::period))))
}
