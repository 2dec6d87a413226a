//! [DLPack](https://dmlc.github.io/dlpack/latest/), through which libraries share rectangular arrays on any device.

#![allow(unsafe_code)]

mod abi;
mod export;
mod import;

use std::ffi::c_void;
use std::fmt;
use std::ptr::NonNull;

use gawky_kernels::Owner;

use self::abi::{Legacy, Managed, Tensor, Versioned};
use crate::error::{Call, Result, error, fail};
use crate::types::DType;

/// A DLPack tensor: a rectangular array in some library's memory. Dropping it tells that library.
///
/// It converts to and from a pointer to either of DLPack's C structures: `DLManagedTensorVersioned`, and the legacy
/// `DLManagedTensor`.
pub struct DLPackTensor {
    tensor: Tensor,
    flags: u64,
    /// Whether its elements are known never to change, although it is no copy.
    is_immutable: bool,
    /// Keeps alive what the tensor points to.
    _owner: Owner,
}

/// A C structure whose deleter is yet to be called.
struct Undeleted<M: Managed>(NonNull<M>);

// SAFETY: the structure is only read, and those who make one vouch that any thread may delete it.
unsafe impl<M: Managed> Send for Undeleted<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Undeleted<M> {}

impl<M: Managed> Drop for Undeleted<M> {
    fn drop(&mut self) {
        // SAFETY: the structure is alive, and nothing else deletes it.
        unsafe { M::delete(self.0.as_ptr()) }
    }
}

impl DLPackTensor {
    /// Takes over a `DLManagedTensorVersioned`. One of a major version other than 1 is deleted, and is an error.
    ///
    /// # Safety
    ///
    /// The structure must follow DLPack's specification, any thread must be allowed to call its deleter, and
    /// nothing may change its elements while an array made from it is in use.
    #[track_caller]
    pub unsafe fn from_raw(managed: NonNull<c_void>) -> Result<DLPackTensor> {
        let owner = Undeleted(managed.cast::<Versioned>());
        let open = || {
            // SAFETY: every version starts with its number.
            let [major, minor] = unsafe { (*owner.0.as_ptr()).version };
            if major != abi::VERSION[0] {
                fail!(Format, "the tensor is of DLPack {major}.{minor}, and only version 1 is known");
            }
            // SAFETY: the caller vouches for the structure, which has this version's fields.
            let &Versioned { tensor, flags, .. } = unsafe { owner.0.as_ref() };
            Ok(DLPackTensor { tensor, flags, is_immutable: false, _owner: Box::new(owner) })
        };
        Call::here("DLPackTensor::from_raw").blame(open())
    }

    /// Takes over a `DLManagedTensor`.
    ///
    /// # Safety
    ///
    /// As for [`DLPackTensor::from_raw`].
    pub unsafe fn from_raw_legacy(managed: NonNull<c_void>) -> DLPackTensor {
        let owner = Undeleted(managed.cast::<Legacy>());
        // SAFETY: the caller vouches for the structure.
        let tensor = unsafe { owner.0.as_ref() }.tensor;
        DLPackTensor { tensor, flags: 0, is_immutable: false, _owner: Box::new(owner) }
    }

    /// Gives it away as a `DLManagedTensorVersioned`, whose deleter the receiver calls once, from any thread.
    #[must_use]
    pub fn into_raw(self) -> NonNull<c_void> {
        let (tensor, flags) = (self.tensor, self.flags);
        self.leak(|context, deleter| Versioned { version: abi::VERSION, context, deleter, flags, tensor })
    }

    /// Gives it away as a `DLManagedTensor`, which has no flag to tell the receiver that it is read-only.
    #[must_use]
    pub fn into_raw_legacy(self) -> NonNull<c_void> {
        let tensor = self.tensor;
        self.leak(|context, deleter| Legacy { tensor, context, deleter })
    }

    /// The address of its first element, in its device's memory.
    pub fn data(&self) -> *const c_void {
        self.tensor.data.wrapping_byte_add(self.tensor.byte_offset as usize)
    }

    /// Says that nothing ever writes to its elements, so that what is computed from them may be
    /// [kept](crate::Device::set_kept_budget). A tensor that is flagged as a copy need not say so.
    #[must_use]
    pub fn assume_immutable(self) -> DLPackTensor {
        DLPackTensor { is_immutable: true, ..self }
    }

    /// Whether its elements are in the CPU's memory.
    pub fn is_on_host(&self) -> bool {
        matches!(self.tensor.device_type, abi::CPU | abi::CUDA_PINNED)
    }

    /// Its length in each dimension.
    pub fn shape(&self) -> &[i64] {
        self.per_dimension(self.tensor.shape).unwrap_or_default()
    }

    /// The dtype of its elements. It is an error if gawky has none for them.
    pub fn dtype(&self) -> Result<DType> {
        let Tensor { code, bits, lanes, .. } = self.tensor;
        let known = abi::DTYPES.iter().find(|known| (known.1, known.2, 1) == (code, bits, lanes));
        let unknown = || error!(Type, "there is no dtype for DLPack's type code {code} with {lanes} x {bits} bits");
        known.map(|known| known.0).ok_or_else(unknown)
    }

    fn per_dimension(&self, numbers: *const i64) -> Option<&[i64]> {
        let dimensions = usize::try_from(self.tensor.dimensions).ok().filter(|_| !numbers.is_null())?;
        // SAFETY: the shape and the strides have a number for each dimension, and live as long as the owner.
        Some(unsafe { std::slice::from_raw_parts(numbers, dimensions) })
    }

    fn leak<M>(self, structure: impl FnOnce(*mut c_void, abi::Deleter<M>) -> M) -> NonNull<c_void> {
        /// A pointer to the structure is a pointer to the whole.
        #[repr(C)]
        struct Whole<M>(M, DLPackTensor);

        unsafe extern "C" fn delete<M>(structure: *mut M) {
            // SAFETY: it is the box that was leaked below, and DLPack has it deleted once.
            drop(unsafe { Box::from_raw(structure.cast::<Whole<M>>()) });
        }

        NonNull::from(Box::leak(Box::new(Whole(structure(std::ptr::null_mut(), Some(delete::<M>)), self)))).cast()
    }
}

impl fmt::Debug for DLPackTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DLPackTensor").field("data", &self.data()).field("shape", &self.shape()).finish_non_exhaustive()
    }
}
