//! A device's context and stream, and what lives in them. Each resource keeps the stream alive, and frees itself.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::sys::{
    CUcontext, CUdevice, CUdeviceptr, CUevent, CUevent_flags, CUfunction, CUmodule, CUresult, CUstream,
};
use cudarc::driver::{DriverError, result};
use gawky_kernels::{Failure, Owner, Result, SharedMemory};
use gawky_shaders::Allocation;

use super::devices::{Found, explain};
use crate::translate::ENTRY;

type Called<T> = std::result::Result<T, DriverError>;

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
}

impl Stream {
    /// It is in the primary context, which the other CUDA libraries in the process share.
    pub(super) fn new(found: &Found) -> Result<Arc<Stream>> {
        let (name, device) = (found.info.name.clone(), found.device);
        // SAFETY: the device is the driver's, and the context is released on drop.
        let context = unsafe { result::primary_ctx::retain(device) }
            .map_err(|error| Failure::Device(format!("cannot open {name}: {}", explain(error))))?;
        let (context, stream) = (Handle(context), Handle(result::stream::null()));
        let mut opened = Stream { name, device, context, stream, has_pools: found.has_pools };
        opened.stream = Handle(opened.enter(|_| result::stream::create(result::stream::StreamKind::NonBlocking))?);
        Ok(Arc::new(opened))
    }

    /// Makes calls with this device's context current, and then restores the one that another library may rely on.
    pub(super) fn enter<T>(&self, calls: impl FnOnce(CUstream) -> Called<T>) -> Result<T> {
        let entered = || {
            let previous = result::ctx::get_current()?.unwrap_or(std::ptr::null_mut());
            // SAFETY: this context is retained, and the previous one was current a moment ago.
            let switch = |context| unsafe { result::ctx::set_current(context) };
            switch(self.context.0)?;
            let outcome = calls(self.stream.0);
            _ = switch(previous);
            outcome
        };
        entered().map_err(|error| match error.0 {
            CUresult::CUDA_ERROR_OUT_OF_MEMORY => {
                Failure::OutOfMemory(format!("the device {} is out of memory", self.name))
            }
            // These errors are sticky: the context refuses all further work.
            code if (700..800).contains(&(code as u32)) && code != CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
                Failure::Device(format!("the device {} was lost: {}", self.name, explain(error)))
            }
            _ => Failure::Device(format!("the device {} failed: {}", self.name, explain(error))),
        })
    }

    pub(super) fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        self.enter(|stream| unsafe { result::stream::synchronize(stream) })
    }

    /// Waits for the streams of other libraries too.
    pub(super) fn synchronize_device(&self) -> Result<()> {
        self.enter(|_| result::ctx::synchronize())
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the stream. The driver lets its remaining work finish.
        _ = self.enter(|stream| if stream.is_null() { Ok(()) } else { unsafe { result::stream::destroy(stream) } });
        // SAFETY: it pairs with the `retain` in `new`.
        _ = unsafe { result::primary_ctx::release(self.device) };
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
            if stream.has_pools { result::malloc_async(queue, size) } else { result::malloc_sync(size) }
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
                true => result::free_async(self.address, stream),
                false => result::stream::synchronize(stream).and_then(|()| result::free_sync(self.address)),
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
            let copied = result::event::create(CUevent_flags::CU_EVENT_DISABLE_TIMING)?;
            // SAFETY: the memory is initialised before anything refers to it, and the event is unused if there is none.
            unsafe {
                let start =
                    result::malloc_host(Pinned::BYTES, 0).inspect_err(|_| _ = result::event::destroy(copied))?;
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
        self.stream.enter(|stream| unsafe { result::event::record(self.copied.0, stream) })
    }

    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.stream.enter(|_| unsafe { result::event::synchronize(self.copied.0) })
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        _ = self.stream.synchronize();
        // SAFETY: no copy is left that uses them.
        _ = self
            .stream
            .enter(|_| unsafe { result::free_host(self.start.0).and(result::event::destroy(self.copied.0)) });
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
            let module = result::module::load_data(image.as_ptr().cast())?;
            let function = result::module::get_function(module, ENTRY.into())
                .inspect_err(|_| _ = result::module::unload(module))?;
            Ok(Module { stream: stream.clone(), module: Handle(module), function: Handle(function) })
        })
    }

    /// # Safety
    /// `arguments` is the kernel's whole parameter, and the memory that it names is this stream's.
    pub(super) unsafe fn launch(&self, workgroups: u32, threads: u32, arguments: &mut [u64]) -> Result<()> {
        let parameters = &mut [arguments.as_mut_ptr().cast()];
        // SAFETY: the caller vouches for the parameter, which the driver copies before it returns.
        self.stream.enter(|stream| unsafe {
            result::launch_kernel(self.function.0, (workgroups, 1, 1), (threads, 1, 1), 0, stream, parameters)
        })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        _ = self.stream.synchronize();
        // SAFETY: none of its launches is left.
        _ = self.stream.enter(|_| unsafe { result::module::unload(self.module.0) });
    }
}
