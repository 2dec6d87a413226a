//! A device's context and stream, and what lives in them. Each resource keeps the stream alive, and frees itself.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdeviceptr, CUevent, CUevent_flags, CUfunction, CUmodule, CUstream, CUstream_flags,
};
use gawky_kernels::{Failure, Owner, Result, SharedMemory};
use gawky_shaders::Allocation;

use super::api::{self, Called, Code, out};
use super::devices::Found;
use crate::translate::ENTRY;

/// A handle of the driver's.
#[derive(Clone, Copy)]
struct Handle<T>(T);

// SAFETY: the driver's functions may be called with its handles from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

pub(super) struct Stream {
    name: String,
    device: CUdevice,
    context: Handle<CUcontext>,
    stream: Handle<CUstream>,
    has_pools: bool,
    is_lost: AtomicBool,
}

impl Stream {
    /// It is in the primary context, which the other CUDA libraries in the process share.
    pub(super) fn new(found: &Found) -> Result<Arc<Stream>> {
        let (name, device) = (found.info.name.clone(), found.device);
        // SAFETY: the device is the driver's, and the context is released on drop.
        let context = unsafe { out(|context| api::cuDevicePrimaryCtxRetain(context, device)) }
            .map_err(|error| Failure::Device(format!("cannot open {name}: {error}")))?;
        let (context, stream) = (Handle(context), Handle(null_mut()));
        let mut opened = Stream { name, device, context, stream, has_pools: found.has_pools, is_lost: false.into() };
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as _;
        // SAFETY: a context is current.
        opened.stream = Handle(opened.enter(|_| unsafe { out(|stream| api::cuStreamCreate(stream, flags)) })?);
        Ok(Arc::new(opened))
    }

    /// Makes calls with this device's context current, and then restores the one that another library may rely on.
    pub(super) fn enter<T>(&self, calls: impl FnOnce(CUstream) -> Called<T>) -> Result<T> {
        let entered = || {
            // SAFETY: the driver has started.
            let previous = unsafe { out(|context| api::cuCtxGetCurrent(context)) }?;
            // SAFETY: this context is retained, and the previous one was current a moment ago.
            let switch = |context| unsafe { api::cuCtxSetCurrent(context) };
            switch(self.context.0)?;
            let outcome = calls(self.stream.0);
            _ = switch(previous);
            outcome
        };
        entered().map_err(|error| match error {
            Code::OUT_OF_MEMORY => Failure::OutOfMemory(format!("the device {} is out of memory", self.name)),
            _ if error.is_sticky() => {
                self.is_lost.store(true, Relaxed);
                Failure::Device(format!("the device {} was lost: {error}", self.name))
            }
            _ => Failure::Device(format!("the device {} failed: {error}", self.name)),
        })
    }

    pub(super) fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.enter(|stream| unsafe { api::cuStreamSynchronize(stream) })
    }

    /// Waits for the streams of other libraries too.
    pub(super) fn synchronize_device(&self) -> Result<()> {
        // SAFETY: a context is current.
        self.enter(|_| unsafe { api::cuCtxSynchronize() })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the stream. The driver lets its remaining work finish.
        _ = self.enter(|stream| if stream.is_null() { Ok(()) } else { unsafe { api::cuStreamDestroy_v2(stream) } });
        // SAFETY: it pairs with the `retain` in `new`.
        _ = unsafe { api::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// Device memory. What gawky allocates is never managed memory, whose page faults would hide transfers.
pub(super) struct Memory {
    pub stream: Arc<Stream>,
    pub address: CUdeviceptr,
    pub bytes: u64,
    /// If it is another library's.
    foreign: Option<SharedMemory>,
}

impl Memory {
    pub(super) fn new(stream: &Arc<Stream>, bytes: u64) -> Result<Memory> {
        let size = bytes.max(1) as usize;
        // SAFETY: the memory is used only on this stream, and what is in it is unspecified.
        let address = stream.enter(|queue| unsafe {
            out(|address| {
                if stream.has_pools {
                    api::cuMemAllocAsync(address, size, queue)
                } else {
                    api::cuMemAlloc_v2(address, size)
                }
            })
        })?;
        Ok(Memory { stream: stream.clone(), address, bytes, foreign: None })
    }

    pub(super) fn borrow(stream: &Arc<Stream>, memory: SharedMemory) -> Result<Memory> {
        stream.synchronize_device()?;
        Ok(Memory { stream: stream.clone(), address: memory.address(), bytes: memory.bytes(), foreign: Some(memory) })
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.foreign.is_some() {
            // Its owner may reuse it at once, on a stream that knows nothing of this one.
            _ = self.stream.synchronize();
            return;
        }
        // SAFETY: either way the memory is freed after the stream's earlier work, and no later work can name it.
        _ = self.stream.enter(|stream| unsafe {
            match self.stream.has_pools {
                true => api::cuMemFreeAsync(self.address, stream),
                false => api::cuStreamSynchronize(stream).and_then(|()| api::cuMemFree_v2(self.address)),
            }
        });
    }
}

/// Keeps memory that another library was given until that library's streams are done with it.
pub(super) struct Loan {
    pub stream: Arc<Stream>,
    pub _memory: (Allocation, Owner),
}

impl Drop for Loan {
    fn drop(&mut self) {
        _ = self.stream.synchronize_device();
    }
}

/// Page-locked host memory, which the device copies to and from while the host goes on.
pub(super) struct Pinned {
    stream: Arc<Stream>,
    start: Handle<*mut c_void>,
    /// Reached when the copies that use the memory have finished.
    copied: Handle<CUevent>,
}

impl Pinned {
    /// Enough for a copy to reach the speed of the bus, and little enough to lock quickly.
    pub(super) const BYTES: usize = 4 << 20;

    pub(super) fn new(stream: &Arc<Stream>) -> Result<Pinned> {
        stream.enter(|_| {
            // SAFETY: the memory is initialised before anything refers to it, and the event is unused if there is none.
            unsafe {
                let copied = out(|event| api::cuEventCreate(event, CUevent_flags::CU_EVENT_DISABLE_TIMING as _))?;
                let start = out(|start| api::cuMemHostAlloc(start, Pinned::BYTES, 0))
                    .inspect_err(|_| _ = api::cuEventDestroy_v2(copied))?;
                start.cast::<u8>().write_bytes(0, Pinned::BYTES);
                Ok(Pinned { stream: stream.clone(), start: Handle(start), copied: Handle(copied) })
            }
        })
    }

    /// # Safety
    /// No unfinished copy uses this range.
    pub(super) unsafe fn bytes(&mut self, start: usize, length: usize) -> &mut [u8] {
        assert!(start + length <= Pinned::BYTES);
        // SAFETY: the range is inside initialised memory, which `self` owns and the device is not using.
        unsafe { std::slice::from_raw_parts_mut(self.start.0.cast::<u8>().add(start), length) }
    }

    /// Marks the place in the stream that [`wait`](Self::wait) waits for.
    pub(super) fn mark(&self) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        self.stream.enter(|stream| unsafe { api::cuEventRecord(self.copied.0, stream) })
    }

    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.stream.enter(|_| unsafe { api::cuEventSynchronize(self.copied.0) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        _ = self.stream.synchronize();
        // SAFETY: no copy is left that uses them.
        _ = self
            .stream
            .enter(|_| unsafe { api::cuMemFreeHost(self.start.0).and(api::cuEventDestroy_v2(self.copied.0)) });
    }
}

/// A kernel that the driver has loaded.
pub(super) struct Module {
    pub stream: Arc<Stream>,
    module: Handle<CUmodule>,
    function: Handle<CUfunction>,
}

impl Module {
    /// # Safety
    /// The image is NVRTC's, whole.
    pub(super) unsafe fn load(stream: &Arc<Stream>, image: &[u8]) -> Result<Module> {
        // SAFETY: the caller vouches for the image, and the module is unused if it lacks the function.
        stream.enter(|_| unsafe {
            let module = out(|module| api::cuModuleLoadData(module, image.as_ptr()))?;
            let function = out(|function| api::cuModuleGetFunction(function, module, ENTRY.as_ptr()))
                .inspect_err(|_| _ = api::cuModuleUnload(module))?;
            Ok(Module { stream: stream.clone(), module: Handle(module), function: Handle(function) })
        })
    }

    /// # Safety
    /// `arguments` is the kernel's whole parameter, and the memory that it names is this stream's.
    pub(super) unsafe fn launch(&self, workgroups: u32, threads: u32, arguments: &mut [u64]) -> Result<()> {
        let mut parameters = [arguments.as_mut_ptr().cast()];
        // SAFETY: the caller vouches for the parameter, which the driver copies before it returns.
        self.stream.enter(|stream| unsafe {
            api::cuLaunchKernel(
                self.function.0,
                workgroups,
                1,
                1,
                threads,
                1,
                1,
                0,
                stream,
                parameters.as_mut_ptr(),
                null_mut(),
            )
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        _ = self.stream.synchronize();
        // SAFETY: none of its launches is left.
        _ = self.stream.enter(|_| unsafe { api::cuModuleUnload(self.module.0) });
    }
}
