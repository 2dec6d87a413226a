//! The driver's functions. cudarc finds the library and gives the types, but its own declarations return an enum, and
//! a newer driver's error code that is not in that enum would be undefined behaviour. These return the plain number.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt;
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction, CUmodule, CUresult, CUstream,
};

/// A `CUresult` other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Code(c_uint);

pub(super) type Called<T> = Result<T, Code>;

impl Code {
    pub const OUT_OF_MEMORY: Code = Code(CUresult::CUDA_ERROR_OUT_OF_MEMORY as _);
    pub const NO_DEVICE: Code = Code(CUresult::CUDA_ERROR_NO_DEVICE as _);
    const NOT_FOUND: Code = Code(CUresult::CUDA_ERROR_NOT_FOUND as _);

    /// Whether the context now refuses all work.
    pub fn is_sticky(self) -> bool {
        (700..800).contains(&self.0) && self.0 != CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES as c_uint
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: a code comes from a driver that has been loaded, which takes any code and gives a static string.
        match unsafe { out(|text| cuGetErrorString(self.0, text)).map(|text| CStr::from_ptr(text)) } {
            Ok(text) => write!(f, "{} (CUDA error {})", text.to_string_lossy(), self.0),
            Err(_) => write!(f, "CUDA error {}", self.0),
        }
    }
}

/// What a call returns through a pointer.
///
/// # Safety
/// The call writes there if it succeeds.
pub(super) unsafe fn out<T>(call: impl FnOnce(*mut T) -> Called<()>) -> Called<T> {
    let mut value = MaybeUninit::uninit();
    // SAFETY: the caller vouches for it.
    call(value.as_mut_ptr()).map(|()| unsafe { value.assume_init() })
}

macro_rules! functions {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        /// # Safety
        /// The driver is installed, and the arguments are as its manual asks.
        pub(super) unsafe fn $name($($argument: $type),*) -> Called<()> {
            type Function = unsafe extern "C" fn($($type),*) -> c_uint;
            static FUNCTION: LazyLock<Option<Function>> = LazyLock::new(|| {
                // SAFETY: the type is that of `cuda.h`, and the library is never unloaded.
                unsafe { sys::culib().get(stringify!($name)).ok().map(|symbol| *symbol) }
            });
            let function = FUNCTION.ok_or(Code::NOT_FOUND)?;
            // SAFETY: the caller vouches for the arguments.
            match unsafe { function($($argument),*) } {
                0 => Ok(()),
                code => Err(Code(code)),
            }
        }
    )*};
}

functions! {
    cuInit(flags: c_uint);
    cuDriverGetVersion(version: *mut c_int);
    cuGetErrorString(code: c_uint, text: *mut *const c_char);

    cuDeviceGetCount(count: *mut c_int);
    cuDeviceGet(device: *mut CUdevice, index: c_int);
    cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    cuDeviceGetName(name: *mut c_char, room: c_int, device: CUdevice);
    cuDeviceTotalMem_v2(bytes: *mut usize, device: CUdevice);

    cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    cuCtxGetCurrent(context: *mut CUcontext);
    cuCtxSetCurrent(context: CUcontext);
    cuCtxSynchronize();

    cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    cuStreamSynchronize(stream: CUstream);
    cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
    cuStreamDestroy_v2(stream: CUstream);
    cuEventCreate(event: *mut CUevent, flags: c_uint);
    cuEventRecord(event: CUevent, stream: CUstream);
    cuEventSynchronize(event: CUevent);
    cuEventDestroy_v2(event: CUevent);

    cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    cuMemFree_v2(address: CUdeviceptr);
    cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    cuMemHostAlloc(start: *mut *mut c_void, bytes: usize, flags: c_uint);
    cuMemFreeHost(start: *mut c_void);
    cuMemsetD8Async(address: CUdeviceptr, value: u8, bytes: usize, stream: CUstream);
    cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const u8, bytes: usize, stream: CUstream);
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: CUdeviceptr, bytes: usize, stream: CUstream);
    cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream);

    cuModuleLoadData(module: *mut CUmodule, image: *const u8);
    cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    cuModuleUnload(module: CUmodule);
    cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
}
