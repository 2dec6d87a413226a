//! A device's context and streams, and what lives in them. Each resource keeps the streams alive, and frees itself.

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
use super::transfers::LARGE_UPLOAD_BYTES;
use crate::translate::ENTRY;

/// A handle of the driver's.
#[derive(Clone, Copy)]
struct Handle<T>(T);

// SAFETY: the driver's functions may be called with its handles from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

/// Which of a device's two streams.
#[derive(Clone, Copy)]
pub(super) enum Queue {
    /// Everything but large uploads. It waits for each of those, so it alone gives the order of all commands.
    Work,
    Uploads,
}

pub(super) struct Stream {
    name: String,
    device: CUdevice,
    context: Handle<CUcontext>,
    /// For each [`Queue`].
    queues: [Handle<CUstream>; 2],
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
        let (context, queues) = (Handle(context), [Handle(null_mut()); 2]);
        let mut opened = Stream { name, device, context, queues, has_pools: found.has_pools, is_lost: false.into() };
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as _;
        for queue in [Queue::Work, Queue::Uploads] {
            // SAFETY: a context is current.
            let stream = opened.enter(|_| unsafe { out(|stream| api::cuStreamCreate(stream, flags)) })?;
            opened.queues[queue as usize] = Handle(stream);
        }
        Ok(Arc::new(opened))
    }

    pub(super) fn enter<T>(&self, calls: impl FnOnce(CUstream) -> Called<T>) -> Result<T> {
        self.enter_on(Queue::Work, calls)
    }

    /// Makes calls with this device's context current, and then restores the one that another library may rely on.
    pub(super) fn enter_on<T>(&self, queue: Queue, calls: impl FnOnce(CUstream) -> Called<T>) -> Result<T> {
        let entered = || {
            // SAFETY: the driver has started.
            let previous = unsafe { out(|context| api::cuCtxGetCurrent(context)) }?;
            // SAFETY: this context is retained, and the previous one was current a moment ago.
            let switch = |context| unsafe { api::cuCtxSetCurrent(context) };
            switch(self.context.0)?;
            let outcome = calls(self.queues[queue as usize].0);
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
        for stream in self.queues.iter().filter(|stream| !stream.0.is_null()) {
            // SAFETY: nothing else holds the stream. The driver lets its remaining work finish.
            _ = self.enter(|_| unsafe { api::cuStreamDestroy_v2(stream.0) });
        }
        // SAFETY: it pairs with the `retain` in `new`.
        _ = unsafe { api::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

/// A place in a stream. Until it is first marked, it counts as reached.
pub(super) struct Event {
    stream: Arc<Stream>,
    event: Handle<CUevent>,
}

impl Event {
    pub(super) fn new(stream: &Arc<Stream>) -> Result<Event> {
        let flags = CUevent_flags::CU_EVENT_DISABLE_TIMING as _;
        // SAFETY: a context is current.
        let event = stream.enter(|_| unsafe { out(|event| api::cuEventCreate(event, flags)) })?;
        Ok(Event { stream: stream.clone(), event: Handle(event) })
    }

    /// Moves it to the end of what a queue has been given.
    pub(super) fn mark(&self, queue: Queue) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        self.stream.enter_on(queue, |stream| unsafe { api::cuEventRecord(self.event.0, stream) })
    }

    /// Makes a queue's later commands wait for the place that it marks now. The host goes on.
    pub(super) fn hold_back(&self, queue: Queue) -> Result<()> {
        // SAFETY: the event and the stream are alive.
        self.stream.enter_on(queue, |stream| unsafe { api::cuStreamWaitEvent(stream, self.event.0, 0) })
    }

    pub(super) fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.stream.enter(|_| unsafe { api::cuEventSynchronize(self.event.0) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: nothing else holds it, and the driver keeps it for any stream that still waits for it.
        _ = self.stream.enter(|_| unsafe { api::cuEventDestroy_v2(self.event.0) });
    }
}

/// Device memory. What gawky allocates is never managed memory, whose page faults would hide transfers.
pub(super) struct Memory {
    pub stream: Arc<Stream>,
    pub address: CUdeviceptr,
    pub bytes: u64,
    /// Reached when the commands that use it have finished. Only memory that can take a large upload has one.
    pub last_use: Option<Event>,
    /// If it is another library's.
    foreign: Option<SharedMemory>,
}

impl Memory {
    pub(super) fn new(stream: &Arc<Stream>, bytes: u64) -> Result<Memory> {
        let size = bytes.max(1) as usize;
        let last_use = (size >= LARGE_UPLOAD_BYTES).then(|| Event::new(stream)).transpose()?;
        // SAFETY: the memory is used only in this stream's order, and what is in it is unspecified.
        let address = stream.enter(|queue| unsafe {
            out(|address| {
                if stream.has_pools {
                    api::cuMemAllocAsync(address, size, queue)
                } else {
                    api::cuMemAlloc_v2(address, size)
                }
            })
        })?;
        let memory = Memory { stream: stream.clone(), address, bytes, last_use, foreign: None };
        // A pool may hand out memory that earlier work is still using.
        memory.mark_used().map(|()| memory)
    }

    /// Follows each command that uses it and is not waited for.
    pub(super) fn mark_used(&self) -> Result<()> {
        self.last_use.as_ref().map_or(Ok(()), |event| event.mark(Queue::Work))
    }

    pub(super) fn borrow(stream: &Arc<Stream>, memory: SharedMemory) -> Result<Memory> {
        stream.synchronize_device()?;
        Ok(Memory {
            stream: stream.clone(),
            address: memory.address(),
            bytes: memory.bytes(),
            last_use: None,
            foreign: Some(memory),
        })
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
    pub copied: Event,
}

impl Pinned {
    /// Enough for a copy to reach the speed of the bus, and little enough to lock quickly.
    pub(super) const BYTES: usize = 4 << 20;

    pub(super) fn new(stream: &Arc<Stream>) -> Result<Pinned> {
        let copied = Event::new(stream)?;
        // SAFETY: a context is current.
        let start = stream.enter(|_| unsafe { out(|start| api::cuMemHostAlloc(start, Pinned::BYTES, 0)) })?;
        // SAFETY: it has that many bytes, and nothing refers to them yet.
        unsafe { start.cast::<u8>().write_bytes(0, Pinned::BYTES) };
        Ok(Pinned { stream: stream.clone(), start: Handle(start), copied })
    }

    /// # Safety
    /// No unfinished copy uses this range.
    pub(super) unsafe fn bytes(&mut self, start: usize, length: usize) -> &mut [u8] {
        assert!(start + length <= Pinned::BYTES);
        // SAFETY: the range is inside initialised memory, which `self` owns and the device is not using.
        unsafe { std::slice::from_raw_parts_mut(self.start.0.cast::<u8>().add(start), length) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        for queue in [Queue::Uploads, Queue::Work] {
            // SAFETY: the stream is alive.
            _ = self.stream.enter_on(queue, |stream| unsafe { api::cuStreamSynchronize(stream) });
        }
        // SAFETY: no copy is left that uses it.
        _ = self.stream.enter(|_| unsafe { api::cuMemFreeHost(self.start.0) });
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
