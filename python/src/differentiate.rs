//! Derivatives of Python functions.

use gawky::{Array, Operand};
use pyo3::prelude::*;

use crate::arguments::Arg;
use crate::array::Handle;
use crate::call::{record_all, unknown};

crate::exports! {
    fn differentiate;
}

/// The function's value, which `grad` leaves out, and a derivative. `vector` is the weights of `vjp`, or the direction
/// of `jvp`.
#[pyfunction]
fn differentiate(
    py: Python,
    name: &str,
    function: Py<PyAny>,
    at: Handle,
    vector: Arg<Option<Operand>>,
) -> PyResult<Vec<Handle>> {
    let mut raised = None;
    let traced = |input: &Array| {
        let value = Python::attach(|py| Ok(function.call1(py, (Handle(input.clone()),))?.extract::<Handle>(py)?.0));
        value.unwrap_or_else(|error: PyErr| {
            raised = Some(error);
            input.clone()
        })
    };
    let results = match (name, vector.0) {
        ("grad", None) => record_all(py, || Ok([gawky::grad(traced, &at.0)])),
        ("value_and_grad", None) => record_all(py, || Ok(gawky::value_and_grad(traced, &at.0))),
        ("vjp", Some(weights)) => record_all(py, || Ok(gawky::vjp(traced, &at.0, weights))),
        ("jvp", Some(direction)) => record_all(py, || Ok(gawky::jvp(traced, &at.0, direction))),
        _ => unknown(name),
    };
    raised.map_or(results, Err)
}
