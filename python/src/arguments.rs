//! Python values as the library's arguments.

use gawky::{Axis, DType, Ellipsis, NewAxis, Operand, Selector, Span};
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyComplex, PyEllipsis, PyFloat, PyInt, PyList, PySlice, PyString};

use crate::array::Handle;
use crate::call::exception;

/// An argument of the library's type `T`.
pub struct Arg<T>(pub T);

pub trait FromPython: Sized {
    fn from_python(value: &Bound<PyAny>) -> PyResult<Self>;
}

impl<T: FromPython> FromPyObject<'_, '_> for Arg<T> {
    type Error = PyErr;

    fn extract(value: Borrowed<PyAny>) -> PyResult<Self> {
        T::from_python(&value).map(Arg)
    }
}

impl<T: FromPython> FromPython for Option<T> {
    fn from_python(value: &Bound<PyAny>) -> PyResult<Self> {
        (!value.is_none()).then(|| T::from_python(value)).transpose()
    }
}

impl<T: FromPython> FromPython for Vec<T> {
    fn from_python(values: &Bound<PyAny>) -> PyResult<Self> {
        values.try_iter()?.map(|value| T::from_python(&value?)).collect()
    }
}

impl FromPython for Axis {
    fn from_python(axis: &Bound<PyAny>) -> PyResult<Axis> {
        Ok(axis.extract::<Option<i64>>()?.map_or(Axis::All, Axis::from))
    }
}

impl FromPython for DType {
    fn from_python(name: &Bound<PyAny>) -> PyResult<DType> {
        name.extract::<&str>()?.parse().map_err(exception)
    }
}

/// A byte string, or a string's UTF-8.
pub struct Text(pub Vec<u8>);

impl FromPython for Text {
    fn from_python(text: &Bound<PyAny>) -> PyResult<Text> {
        Ok(Text(if let Ok(bytes) = text.cast::<PyBytes>() {
            bytes.as_bytes().into()
        } else {
            text.extract::<&str>()?.into()
        }))
    }
}

impl FromPython for Operand {
    fn from_python(value: &Bound<PyAny>) -> PyResult<Operand> {
        Ok(if let Ok(handle) = value.cast::<Handle>() {
            handle.get().usable()?.into()
        } else if let Ok(flag) = value.cast::<PyBool>() {
            flag.is_true().into()
        } else if value.is_instance_of::<PyInt>() {
            let integer =
                value.extract::<i64>().map(Operand::from).or_else(|_| value.extract::<u64>().map(Operand::from));
            integer.map_err(|_| PyOverflowError::new_err(format!("the integer {value} does not fit in 64 bits")))?
        } else if let Ok(real) = value.cast::<PyFloat>() {
            real.value().into()
        } else if let Ok(complex) = value.cast::<PyComplex>() {
            Operand::complex(complex.real(), complex.imag())
        } else if let Ok(bytes) = value.cast::<PyBytes>() {
            bytes.as_bytes().into()
        } else if let Ok(text) = value.cast::<PyString>() {
            text.to_str()?.into()
        } else {
            return Err(PyTypeError::new_err(format!(
                "expected an array, a number or a string, not {}",
                value.get_type()
            )));
        })
    }
}

impl FromPython for Selector {
    fn from_python(item: &Bound<PyAny>) -> PyResult<Selector> {
        Ok(if let Ok(handle) = item.cast::<Handle>() {
            handle.get().usable()?.into()
        } else if let Ok(name) = item.cast::<PyString>() {
            name.to_str()?.into()
        } else if item.is_instance_of::<PySlice>() {
            let bound = |name| item.getattr(name).and_then(|at| (!at.is_none()).then(|| clipped(&at)).transpose());
            Span::new(bound("start")?, bound("stop")?).step(bound("step")?.unwrap_or(1)).into()
        } else if item.is_instance_of::<PyList>() {
            item.extract::<Vec<String>>()?.into()
        } else if item.is_instance_of::<PyEllipsis>() {
            Ellipsis.into()
        } else if item.is_none() {
            NewAxis.into()
        } else {
            clipped(item)?.into()
        })
    }
}

/// An index past 64 bits is as far out of range as the last one within them.
fn clipped(index: &Bound<PyAny>) -> PyResult<i64> {
    match index.extract::<i64>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(index.py()) => {
            Ok(if index.lt(0)? { -i64::MAX } else { i64::MAX })
        }
        other => other,
    }
}

/// Applies an option of a builder if it is given.
pub fn given<B, T>(builder: B, option: Option<T>, set: impl FnMut(B, T) -> B) -> B {
    option.into_iter().fold(builder, set)
}
