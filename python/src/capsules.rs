//! DLPack's and Arrow's C structures, in the capsules in which Python's libraries pass them.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use gawky::{Array, ArrowArray, ArrowArrayStream, ArrowSchema, DLPackTensor};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::array::Handle;
use crate::call::{exception, record, run};

crate::exports! {
    class Tensor;
    fn from_dlpack, to_dlpack, from_arrow, to_arrow, from_arrow_stream, to_arrow_stream;
}

type Capsule<'py> = Bound<'py, PyCapsule>;

const VERSIONED: &CStr = c"dltensor_versioned";
const LEGACY: &CStr = c"dltensor";
const SCHEMA: &CStr = c"arrow_schema";
const ARRAY: &CStr = c"arrow_array";
const STREAM: &CStr = c"arrow_array_stream";

/// Takes the tensor out of a capsule, whose new name tells its destructor that it is empty.
fn take_tensor(capsule: &Capsule) -> PyResult<DLPackTensor> {
    let is_legacy = capsule.is_valid_checked(Some(LEGACY));
    let (name, used) = if is_legacy { (LEGACY, c"used_dltensor") } else { (VERSIONED, c"used_dltensor_versioned") };
    let managed = capsule.pointer_checked(Some(name))?;
    // SAFETY: the capsule is valid and the name is static. By the protocol, a capsule of this name holds this
    // structure, with a deleter that takes the GIL if it needs it. Users are told not to change what an array shares.
    unsafe {
        ffi::PyCapsule_SetName(capsule.as_ptr(), used.as_ptr());
        if is_legacy {
            Ok(DLPackTensor::from_raw_legacy(managed))
        } else {
            DLPackTensor::from_raw(managed).map_err(exception)
        }
    }
}

/// Deletes the tensor if nobody took it. It makes no new reference to the capsule, which is being destroyed.
unsafe extern "C" fn destroy_capsule(capsule: *mut ffi::PyObject) {
    // SAFETY: Python passes the capsule, and a name that is unchanged means that it still holds that structure.
    unsafe {
        let held = |name: &CStr| match ffi::PyCapsule_IsValid(capsule, name.as_ptr()) {
            0 => None,
            _ => NonNull::<c_void>::new(ffi::PyCapsule_GetPointer(capsule, name.as_ptr())),
        };
        drop(held(VERSIONED).map(|managed| DLPackTensor::from_raw(managed)));
        drop(held(LEGACY).map(|managed| DLPackTensor::from_raw_legacy(managed)));
    }
}

#[pyfunction]
fn from_dlpack(py: Python, capsule: Capsule, is_immutable: bool) -> PyResult<Handle> {
    let tensor = take_tensor(&capsule)?;
    let tensor = if is_immutable { tensor.assume_immutable() } else { tensor };
    if !tensor.is_on_host() {
        crate::fork::use_other_device()?;
    }
    record(py, || Array::from_dlpack(tensor))
}

#[pyfunction]
fn to_dlpack(py: Python, array: Handle, copy: bool, legacy: bool) -> PyResult<Capsule> {
    let tensor = run(py, || if copy { array.0.to_dlpack_copy() } else { array.0.to_dlpack() })?;
    let (managed, name) = if legacy { (tensor.into_raw_legacy(), LEGACY) } else { (tensor.into_raw(), VERSIONED) };
    // SAFETY: the structure is the one that the name promises, and may be deleted on any thread.
    unsafe { PyCapsule::new_with_pointer_and_destructor(py, managed, name, Some(destroy_capsule)) }
}

/// A copy of an array, on its device, for a protocol that passes only an address.
#[pyclass(frozen, module = "gawky._native")]
struct Tensor(DLPackTensor);

#[pymethods]
impl Tensor {
    #[new]
    fn new(py: Python, array: Handle) -> PyResult<Tensor> {
        run(py, || array.0.to_dlpack_copy().map(Tensor))
    }

    /// Its address, shape and dtype.
    fn describe(&self) -> PyResult<(usize, &[i64], String)> {
        Ok((self.0.data().addr(), self.0.shape(), self.0.dtype().map_err(exception)?.to_string()))
    }
}

#[pyfunction]
fn from_arrow(py: Python, schema: Capsule, array: Capsule) -> PyResult<Handle> {
    let (schema, array) = (schema.pointer_checked(Some(SCHEMA))?, array.pointer_checked(Some(ARRAY))?);
    // SAFETY: by the protocol, capsules of these names hold these structures, which their receiver may move out.
    let (schema, array) =
        unsafe { (ArrowSchema::from_raw(schema.cast().as_ptr()), ArrowArray::from_raw(array.cast().as_ptr())) };
    // SAFETY: the two came from one call, and Arrow's buffers do not change.
    record(py, move || unsafe { Array::from_arrow(&schema, array) })
}

#[pyfunction]
fn to_arrow(py: Python, array: Handle) -> PyResult<(Capsule, Capsule)> {
    let (schema, array) = run(py, || array.0.to_arrow())?;
    Ok((PyCapsule::new_with_value(py, schema, SCHEMA)?, PyCapsule::new_with_value(py, array, ARRAY)?))
}

#[pyfunction]
fn from_arrow_stream(py: Python, stream: Capsule) -> PyResult<Handle> {
    // SAFETY: by the protocol, a capsule of this name holds this structure, which its receiver may move out.
    let stream = unsafe { ArrowArrayStream::from_raw(stream.pointer_checked(Some(STREAM))?.cast().as_ptr()) };
    record(py, || Array::from_arrow_stream(stream))
}

#[pyfunction]
fn to_arrow_stream(py: Python, array: Handle) -> PyResult<Capsule> {
    PyCapsule::new_with_value(py, run(py, || array.0.to_arrow_stream())?, STREAM)
}
