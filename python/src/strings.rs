//! `ak.str`. Those with the same arguments share a function, and are chosen by name.

use gawky::{Array, Operand, Pattern, Span, Strings, ValueSet};
use pyo3::prelude::*;

use crate::arguments::{Arg, FromPython, Text, given};
use crate::array::Handle;
use crate::call::{record, unknown};
use crate::operations::named;

crate::exports! {
    fn str_plain, str_text, str_pad, str_search, str_lookup, str_operand, str_join_element_wise, str_slice,
        str_replace_slice, str_replace;
}

/// From `(text or None for whitespace, regex, ignore_case, reverse, limit)`.
impl FromPython for Pattern {
    fn from_python(pattern: &Bound<PyAny>) -> PyResult<Pattern> {
        let (text, is_regex, ignore_case, reverse, limit): (Arg<Option<Text>>, _, _, _, _) = pattern.extract()?;
        let pattern = match text.0 {
            Some(Text(text)) if is_regex => Pattern::regex(text),
            Some(Text(text)) => Pattern::literal(text),
            None => Pattern::whitespace(),
        };
        Ok(given(pattern.ignore_case(ignore_case).reverse(reverse), limit, Pattern::limit))
    }
}

#[pyfunction]
fn str_plain(py: Python, name: &str, array: Handle) -> PyResult<Handle> {
    let operation: fn(&Strings) -> Array = named!(name, Strings: capitalize is_alnum is_alpha is_ascii is_decimal
        is_digit is_lower is_numeric is_printable is_space is_title is_upper length lower ltrim_whitespace reverse
        rtrim_whitespace swapcase title to_categorical trim_whitespace upper);
    record(py, || Ok(operation(&array.0.str())))
}

#[pyfunction]
fn str_text(py: Python, name: &str, array: Handle, text: Arg<Text>) -> PyResult<Handle> {
    let operation: fn(&Strings, Vec<u8>) -> Array = named!(name, Strings: extract_regex ltrim rtrim trim);
    record(py, || Ok(operation(&array.0.str(), text.0.0)))
}

#[pyfunction]
fn str_pad(py: Python, name: &str, array: Handle, width: i64, padding: Arg<Text>) -> PyResult<Handle> {
    let operation: fn(&Strings, i64, Vec<u8>) -> Array = named!(name, Strings: center lpad rpad);
    record(py, || Ok(operation(&array.0.str(), width, padding.0.0)))
}

#[pyfunction]
fn str_search(py: Python, name: &str, array: Handle, pattern: Arg<Pattern>) -> PyResult<Handle> {
    let operation: fn(&Strings, Pattern) -> Array =
        named!(name, Strings: count_substring ends_with find_substring match_like match_substring split starts_with);
    record(py, || Ok(operation(&array.0.str(), pattern.0)))
}

#[pyfunction]
fn str_lookup(py: Python, name: &str, array: Handle, set: Handle, skip_nones: bool) -> PyResult<Handle> {
    let operation: fn(&Strings, ValueSet) -> Array = named!(name, Strings: index_in is_in);
    record(py, || Ok(operation(&array.0.str(), ValueSet::new(set.0).skip_nones(skip_nones))))
}

#[pyfunction]
fn str_operand(py: Python, name: &str, array: Handle, operand: Arg<Operand>) -> PyResult<Handle> {
    let operation: fn(&Strings, Operand) -> Array = named!(name, Strings: join repeat);
    record(py, || Ok(operation(&array.0.str(), operand.0)))
}

#[pyfunction]
fn str_join_element_wise(
    py: Python,
    array: Handle,
    others: Arg<Vec<Operand>>,
    separator: Arg<Operand>,
) -> PyResult<Handle> {
    record(py, || Ok(array.0.str().join_element_wise(others.0, separator.0)))
}

#[pyfunction]
fn str_slice(py: Python, array: Handle, start: i64, stop: Option<i64>, step: i64) -> PyResult<Handle> {
    record(py, || Ok(array.0.str().slice(Span::new(Some(start), stop).step(step))))
}

#[pyfunction]
fn str_replace_slice(py: Python, array: Handle, start: i64, stop: i64, replacement: Arg<Text>) -> PyResult<Handle> {
    record(py, || Ok(array.0.str().replace_slice(start, stop, replacement.0.0)))
}

#[pyfunction]
fn str_replace(py: Python, array: Handle, pattern: Arg<Pattern>, replacement: Arg<Text>) -> PyResult<Handle> {
    record(py, || Ok(array.0.str().replace_substring(pattern.0, replacement.0.0)))
}
