//! DLPack's C structures and codes.

use std::ffi::c_void;

use crate::types::DType;

pub(super) const VERSION: [u32; 2] = [1, 0];

pub(super) const READ_ONLY: u64 = 1;
pub(super) const IS_COPIED: u64 = 2;

pub(super) const CPU: i32 = 1;
pub(super) const CUDA: i32 = 2;
pub(super) const CUDA_PINNED: i32 = 3;
pub(super) const CUDA_MANAGED: i32 = 13;

/// Each dtype's code and bits.
pub(super) const DTYPES: [(DType, u8, u8); 14] = [
    (DType::Int8, 0, 8),
    (DType::Int16, 0, 16),
    (DType::Int32, 0, 32),
    (DType::Int64, 0, 64),
    (DType::UInt8, 1, 8),
    (DType::UInt16, 1, 16),
    (DType::UInt32, 1, 32),
    (DType::UInt64, 1, 64),
    (DType::Float16, 2, 16),
    (DType::Float32, 2, 32),
    (DType::Float64, 2, 64),
    (DType::Complex64, 5, 64),
    (DType::Complex128, 5, 128),
    (DType::Bool, 6, 8),
];

/// `DLTensor`.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Tensor {
    pub data: *const c_void,
    pub device_type: i32,
    pub device_index: i32,
    pub dimensions: i32,
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
    pub shape: *const i64,
    /// In elements. Null means that they are in C's order with no gaps.
    pub strides: *const i64,
    pub byte_offset: u64,
}

// SAFETY: what it points to is only read.
unsafe impl Send for Tensor {}
// SAFETY: as above.
unsafe impl Sync for Tensor {}

pub(super) type Deleter<M> = Option<unsafe extern "C" fn(*mut M)>;

/// `DLManagedTensor`.
#[repr(C)]
pub(super) struct Legacy {
    pub tensor: Tensor,
    pub context: *mut c_void,
    pub deleter: Deleter<Legacy>,
}

/// `DLManagedTensorVersioned`. Other major versions keep the fields up to the flags.
#[repr(C)]
pub(super) struct Versioned {
    pub version: [u32; 2],
    pub context: *mut c_void,
    pub deleter: Deleter<Versioned>,
    pub flags: u64,
    pub tensor: Tensor,
}

pub(super) trait Managed: 'static {
    /// # Safety
    /// The structure is alive, and is not used again.
    unsafe fn delete(structure: *mut Self);
}

macro_rules! managed {
    ($($structure:ty),*) => {$(
        impl Managed for $structure {
            unsafe fn delete(structure: *mut Self) {
                // SAFETY: the caller vouches for the structure, of which only the deleter is read.
                unsafe { (*structure).deleter.into_iter().for_each(|deleter| deleter(structure)) }
            }
        }
    )*};
}

managed!(Legacy, Versioned);

/// The strides of elements that are in C's order with no gaps. They saturate, which only an empty tensor survives.
pub(super) fn packed_strides(shape: &[i64]) -> Vec<i64> {
    (1..=shape.len()).map(|inner| shape[inner..].iter().fold(1, |stride, &size| size.saturating_mul(stride))).collect()
}
