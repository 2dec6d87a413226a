//! Operations on one array. Those with the same arguments share a function, and are chosen by name.

use gawky::{Array, AsType, Axis, DType, Like, NanToNum, Operand, Padding, Reduce, Side, Sort};
use pyo3::prelude::*;

use crate::arguments::{Arg, given};
use crate::array::Handle;
use crate::call::{record, record_all, run, unknown};

crate::exports! {
    fn plain, at_axis, by_key, reduce, sort, ufunc, divmod, unzip, nonzero, pad_none, fill_none, unflatten, repeat, round,
        nan_to_num, full_like, values_astype, strings_astype, enforce_type, with_name, with_parameter, with_field,
        without_field, mask, filter, take, assign, top_k, quantile, searchsorted;
}

/// The method of `$owner` that has this name.
macro_rules! named {
    ($name:expr, $owner:ident: $($method:ident)*) => {
        match $name {
            $(stringify!($method) => $owner::$method,)*
            other => return unknown(other),
        }
    };
}

pub(crate) use named;

#[pyfunction]
fn plain(py: Python, name: &str, array: Handle) -> PyResult<Handle> {
    let operation: fn(&Array) -> Array = named!(name, Array: angle angle_degrees categories from_categorical identities
        imag nan_to_none ravel readable real run_lengths to_packed without_parameters);
    record(py, || Ok(operation(&array.0)))
}

#[pyfunction]
fn at_axis(py: Python, name: &str, array: Handle, axis: Arg<Axis>) -> PyResult<Handle> {
    let operation: fn(&Array, Axis) -> Array = named!(name, Array: cumprod cumsum diff drop_none firsts flatten
        from_regular is_none local_index median merge_option_of_records merge_union_of_records num singletons
        to_regular unique);
    record(py, || Ok(operation(&array.0, axis.0)))
}

#[pyfunction]
fn by_key(py: Python, name: &str, array: Handle, key: Handle, axis: Arg<Axis>) -> PyResult<Handle> {
    let operation: fn(&Array, Array, Axis) -> Array = named!(name, Array: group_by max_by min_by);
    record(py, || Ok(operation(&array.0, key.0, axis.0)))
}

#[pyfunction]
#[pyo3(signature = (name, array, axis, keepdims, mask_identity, *, initial = None, weight = None, ddof = None, y = None, n = None))]
#[allow(clippy::too_many_arguments)]
fn reduce(
    py: Python,
    name: &str,
    array: Handle,
    axis: Arg<Axis>,
    keepdims: bool,
    mask_identity: bool,
    initial: Option<Arg<Operand>>,
    weight: Option<Arg<Operand>>,
    ddof: Option<f64>,
    y: Option<Handle>,
    n: Option<i32>,
) -> PyResult<Handle> {
    let mut options = given(Reduce::axis(axis.0).keepdims(keepdims).mask_identity(mask_identity), ddof, Reduce::ddof);
    options = given(options, initial.map(|initial| initial.0), Reduce::initial);
    options = given(options, weight.map(|weight| weight.0), Reduce::weight);
    if let Some(n) = n {
        return record(py, || Ok(array.0.moment(n, options)));
    }
    if let Some(y) = y {
        let statistic: fn(&Array, Array, Reduce) -> Array = named!(name, Array: corr covar linear_fit);
        return record(py, || Ok(statistic(&array.0, y.0, options)));
    }
    let reducer: fn(&Array, Reduce) -> Array = named!(name, Array: all any argmax argmin count count_nonzero max mean
        min nanargmax nanargmin nanmax nanmean nanmin nanprod nanstd nansum nanvar prod ptp softmax std sum var);
    record(py, || Ok(reducer(&array.0, options)))
}

#[pyfunction]
fn sort(
    py: Python,
    name: &str,
    array: Handle,
    key: Option<Handle>,
    axis: Arg<Axis>,
    ascending: bool,
) -> PyResult<Handle> {
    let options = Sort::axis(axis.0).ascending(ascending);
    if let Some(key) = key {
        return record(py, || Ok(array.0.sort_by(&key.0, options)));
    }
    let operation: fn(&Array, Sort) -> Array = named!(name, Array: argsort sort);
    record(py, || Ok(operation(&array.0, options)))
}

/// `None` if the library has no ufunc of this name. The errors of one that it has are in that name.
#[pyfunction]
fn ufunc(py: Python, name: &str, operands: Arg<Vec<Operand>>) -> PyResult<Option<Handle>> {
    run(py, || {
        let result = gawky::ufunc(name, operands.0);
        match result.check() {
            Err(error) if error.operation() == Some("ufunc") => Ok(None),
            checked => checked.map(|()| Some(Handle(result))),
        }
    })
}

#[pyfunction]
fn divmod(py: Python, dividend: Arg<Operand>, divisor: Arg<Operand>) -> PyResult<Vec<Handle>> {
    record_all(py, || Ok(gawky::divmod(dividend.0, divisor.0)))
}

#[pyfunction]
fn unzip(py: Python, array: Handle) -> PyResult<Vec<Handle>> {
    record_all(py, || array.0.unzip_all())
}

#[pyfunction]
fn nonzero(py: Python, array: Handle) -> PyResult<Vec<Handle>> {
    record_all(py, || array.0.nonzero())
}

#[pyfunction]
fn pad_none(py: Python, array: Handle, target: i64, axis: Arg<Axis>, clip: bool) -> PyResult<Handle> {
    record(py, || Ok(array.0.pad_none(Padding::to(target).axis(axis.0).clip(clip))))
}

#[pyfunction]
fn fill_none(py: Python, array: Handle, value: Arg<Operand>, axis: Arg<Axis>) -> PyResult<Handle> {
    record(py, || Ok(array.0.fill_none(value.0, axis.0)))
}

#[pyfunction]
fn unflatten(py: Python, array: Handle, counts: Arg<Operand>, axis: Arg<Axis>) -> PyResult<Handle> {
    record(py, || Ok(array.0.unflatten(counts.0, axis.0)))
}

#[pyfunction]
fn repeat(py: Python, array: Handle, counts: Arg<Operand>) -> PyResult<Handle> {
    record(py, || Ok(array.0.repeat(counts.0)))
}

#[pyfunction]
fn round(py: Python, array: Handle, decimals: i32) -> PyResult<Handle> {
    record(py, || Ok(array.0.round(decimals)))
}

#[pyfunction]
fn nan_to_num(py: Python, array: Handle, nan: f64, posinf: Option<f64>, neginf: Option<f64>) -> PyResult<Handle> {
    let values = given(given(NanToNum::nan(nan), posinf, NanToNum::posinf), neginf, NanToNum::neginf);
    record(py, || Ok(array.0.nan_to_num(values)))
}

/// `name` is `zeros_like` or `ones_like` if there is no value.
#[pyfunction]
fn full_like(
    py: Python,
    name: &str,
    array: Handle,
    value: Arg<Option<Operand>>,
    dtype: Arg<Option<DType>>,
    including_unknown: bool,
) -> PyResult<Handle> {
    let options = Like::dtype(dtype.0).including_unknown(including_unknown);
    if let Some(value) = value.0 {
        return record(py, || Ok(array.0.full_like(value, options)));
    }
    let operation: fn(&Array, Like) -> Array = named!(name, Array: ones_like zeros_like);
    record(py, || Ok(operation(&array.0, options)))
}

#[pyfunction]
fn values_astype(py: Python, array: Handle, to: Arg<DType>, including_unknown: bool) -> PyResult<Handle> {
    record(py, || Ok(array.0.values_astype(AsType::new(to.0).including_unknown(including_unknown))))
}

#[pyfunction]
fn strings_astype(py: Python, array: Handle, to: Arg<DType>) -> PyResult<Handle> {
    record(py, || Ok(array.0.strings_astype(to.0)))
}

#[pyfunction]
fn enforce_type(py: Python, array: Handle, item_type: &str) -> PyResult<Handle> {
    record(py, || Ok(array.0.enforce_type(&item_type.parse()?)))
}

#[pyfunction]
fn with_name(py: Python, array: Handle, name: Option<&str>) -> PyResult<Handle> {
    record(py, || Ok(array.0.with_name(name)))
}

#[pyfunction]
fn with_parameter(py: Python, array: Handle, name: &str, json: &str) -> PyResult<Handle> {
    record(py, || Ok(array.0.with_parameter(name, json)))
}

#[pyfunction]
fn with_field(py: Python, array: Handle, path: Vec<String>, value: Arg<Operand>) -> PyResult<Handle> {
    record(py, || Ok(array.0.with_field(path, value.0)))
}

#[pyfunction]
fn without_field(py: Python, array: Handle, path: Vec<String>) -> PyResult<Handle> {
    record(py, || Ok(array.0.without_field(path)))
}

#[pyfunction]
fn mask(py: Python, array: Handle, mask: Handle, valid_when: bool) -> PyResult<Handle> {
    record(py, || Ok(array.0.mask(if valid_when { mask.0 } else { !mask.0 })))
}

#[pyfunction]
fn filter(py: Python, array: Handle, mask: Handle) -> PyResult<Handle> {
    record(py, || Ok(array.0.filter(&mask.0)))
}

#[pyfunction]
fn take(py: Python, table: Handle, indexes: Handle) -> PyResult<Handle> {
    record(py, || Ok(table.0.take(indexes.0)))
}

#[pyfunction]
fn assign(py: Python, array: Handle, selection: Handle, values: Arg<Operand>) -> PyResult<Handle> {
    record(py, || Ok(array.0.assign(&selection.0, values.0)))
}

#[pyfunction]
fn top_k(py: Python, array: Handle, k: usize, axis: Arg<Axis>) -> PyResult<Handle> {
    record(py, || Ok(array.0.top_k(k, axis.0)))
}

#[pyfunction]
fn quantile(py: Python, array: Handle, q: f64, axis: Arg<Axis>) -> PyResult<Handle> {
    record(py, || Ok(array.0.quantile(q, axis.0)))
}

#[pyfunction]
fn searchsorted(py: Python, array: Handle, values: Arg<Operand>, right: bool) -> PyResult<Handle> {
    record(py, || Ok(array.0.searchsorted(values.0, if right { Side::Right } else { Side::Left })))
}
