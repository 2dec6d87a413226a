//! Operations on several arrays, and combinatorics.

use gawky::{Array, Axis, Broadcast, Cartesian, Combinations, Compare, Concatenate, Condition, Operand, Zip};
use pyo3::prelude::*;

use crate::arguments::{Arg, given};
use crate::array::Handle;
use crate::call::{record, record_all, unknown};
use crate::operations::named;

crate::exports! {
    fn zip, broadcast, broadcast_fields, concatenate, if_else, combinations, cartesian, compare, transform;
}

/// What new records are called. Parameters are JSON text.
#[derive(FromPyObject)]
struct Records(Option<Vec<String>>, Vec<(String, String)>);

#[pyfunction]
fn zip(
    py: Python,
    name: &str,
    values: Arg<Vec<Operand>>,
    records: Records,
    depth_limit: Option<usize>,
    right_broadcast: bool,
    option_outside: bool,
) -> PyResult<Handle> {
    let operation: fn(Zip) -> Array = named!(name, gawky: zip zip_no_broadcast);
    let options = match records.0 {
        Some(names) => Zip::new(names.into_iter().zip(values.0)),
        None => Zip::new(values.0),
    };
    let options = given(options, depth_limit, Zip::depth_limit);
    let options = records.1.iter().fold(options, |options, (name, json)| options.with_parameter(name, json));
    record(py, || Ok(operation(options.right_broadcast(right_broadcast).optiontype_outside_record(option_outside))))
}

#[pyfunction]
fn broadcast(
    py: Python,
    operands: Arg<Vec<Operand>>,
    depth_limit: Option<usize>,
    left: bool,
    right: bool,
) -> PyResult<Vec<Handle>> {
    let options = Broadcast::new(operands.0).left_broadcast(left).right_broadcast(right);
    record_all(py, || Ok(gawky::broadcast(given(options, depth_limit, Broadcast::depth_limit))))
}

#[pyfunction]
fn broadcast_fields(py: Python, arrays: Vec<Handle>) -> PyResult<Vec<Handle>> {
    record_all(py, || Ok(gawky::broadcast_fields(arrays)))
}

#[pyfunction]
fn concatenate(py: Python, operands: Arg<Vec<Operand>>, axis: i64, mergebool: bool) -> PyResult<Handle> {
    record(py, || Ok(gawky::concatenate(operands.0, Concatenate::axis(axis).mergebool(mergebool))))
}

#[pyfunction]
fn if_else(
    py: Python,
    condition: Handle,
    then: Arg<Operand>,
    otherwise: Arg<Operand>,
    mergebool: bool,
) -> PyResult<Handle> {
    record(py, || Ok(gawky::if_else(Condition::new(condition).mergebool(mergebool), then.0, otherwise.0)))
}

#[pyfunction]
fn combinations(
    py: Python,
    name: &str,
    array: Handle,
    n: i64,
    axis: Arg<Axis>,
    replacement: bool,
    records: Records,
) -> PyResult<Handle> {
    let operation: fn(&Array, Combinations) -> Array = named!(name, Array: argcombinations combinations);
    let options = given(Combinations::of(n).axis(axis.0).replacement(replacement), records.0, Combinations::fields);
    let options = records.1.iter().fold(options, |options, (name, json)| options.with_parameter(name, json));
    record(py, || Ok(operation(&array.0, options)))
}

/// All arrays, none, or those after which a level of lists starts.
#[derive(FromPyObject)]
enum Nested {
    All(bool),
    After(Vec<usize>),
}

#[pyfunction]
fn cartesian(
    py: Python,
    name: &str,
    arrays: Vec<Handle>,
    axis: Arg<Axis>,
    nested: Nested,
    records: Records,
) -> PyResult<Handle> {
    let operation: fn(Vec<Handle>, Cartesian) -> Array = named!(name, gawky: argcartesian cartesian);
    let options = match nested {
        Nested::All(nested) => Cartesian::axis(axis.0).nested(nested),
        Nested::After(arrays) => Cartesian::axis(axis.0).nested_after(arrays),
    };
    let options = given(options, records.0, Cartesian::fields);
    let options = records.1.iter().fold(options, |options, (name, json)| options.with_parameter(name, json));
    record(py, || Ok(operation(arrays, options)))
}

/// `checks` are of the dtypes, the parameters and regularity.
#[pyfunction]
fn compare(
    py: Python,
    name: &str,
    array: Handle,
    other: Arg<Operand>,
    tolerance: (f64, f64),
    equal_nan: bool,
    checks: (bool, bool, bool),
) -> PyResult<Handle> {
    let operation: fn(&Array, Compare) -> Array = named!(name, Array: almost_equal array_equal isclose);
    let options = Compare::to(other.0).tolerance(tolerance.0, tolerance.1).equal_nan(equal_nan);
    let options = options.dtype_exact(checks.0).check_parameters(checks.1).check_regular(checks.2);
    record(py, || Ok(operation(&array.0, options)))
}

/// `visit` takes a list of handles, and gives another or `None`.
#[pyfunction]
fn transform(py: Python, arrays: Vec<Handle>, visit: Py<PyAny>) -> PyResult<Vec<Handle>> {
    let mut raised = None;
    let ask = |items: &[Array]| {
        let items: Vec<Handle> = items.iter().cloned().map(Handle).collect();
        let answer = Python::attach(|py| visit.call1(py, (items,))?.extract::<Option<Vec<Handle>>>(py));
        // An answer with no results stops the walk there, and is an error in the end.
        let answer = answer.unwrap_or_else(|error: PyErr| {
            raised.get_or_insert(error);
            Some(vec![])
        });
        answer.map(|results| results.into_iter().map(Array::from).collect())
    };
    let results = record_all(py, || gawky::transform(arrays, ask));
    raised.map_or(results, Err)
}
