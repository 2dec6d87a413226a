//! The [`Driver`] for Vulkan, Metal and DX12.

mod adapters;
mod batch;
mod pipeline;
mod probe;
mod read;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, Once, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use gawky_kernels::{DeviceInfo, Failure, Result, cancel};
use wgpu::{BufferUsages, ErrorFilter, SubmissionIndex};

use self::batch::Batch;
use self::pipeline::Pipeline;
use crate::{Allocation, Capabilities, DiskCache, Driver, Launch, Program, Shader};

/// A submission costs as much as dozens of commands, but a long one idles the device and may trip a watchdog.
const BATCH_COMMANDS: u32 = 32;
/// Uploads are staged in host memory until their batch has run.
const BATCH_UPLOAD_BYTES: usize = 32 << 20;
/// How far the host may run ahead of the device. Memory that a waiting batch uses cannot be freed.
const BATCHES_IN_FLIGHT: usize = 4;

pub struct WgpuDriver {
    info: DeviceInfo,
    capabilities: Capabilities,
    device: wgpu::Device,
    queue: wgpu::Queue,
    batch: Mutex<Batch>,
    /// Buffers for read-backs that are not in use.
    staging: Mutex<Vec<wgpu::Buffer>>,
    /// Where the driver can save its pipelines, which only Vulkan's can.
    pipelines: Option<DiskCache>,
    /// Why the device's memory can no longer be trusted.
    lost: Arc<OnceLock<String>>,
    adapters_forgotten: Once,
}

struct Memory {
    buffer: wgpu::Buffer,
    /// The number of the last batch with a command that uses it.
    batch: AtomicU64,
}

impl WgpuDriver {
    /// The devices that [`open`](Self::open) can open: real GPUs first, and each physical device once.
    pub fn adapters() -> Vec<DeviceInfo> {
        adapters::find().iter().enumerate().map(|(index, adapter)| adapters::describe(index, adapter)).collect()
    }

    pub fn open(index: usize) -> Result<WgpuDriver> {
        let found = adapters::find();
        let adapter = found.get(index).ok_or_else(|| {
            Failure::Device(match found.len() {
                0 => "wgpu finds no Vulkan, Metal or DX12 device; install the GPU's driver".into(),
                found => format!("there is no device wgpu:{index}; the last is wgpu:{}", found - 1),
            })
        })?;
        let info = adapters::describe(index, adapter);
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapters::features(adapter),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Failure::Device(format!("cannot open {}: {error}", info.name)))?;

        let lost = Arc::new(OnceLock::new());
        let (on_loss, on_error) = (lost.clone(), lost.clone());
        device.set_device_lost_callback(move |reason, cause| _ = on_loss.set(format!("{reason:?} {cause}")));
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = on_error.set(error.to_string())));
        let capabilities = adapters::capabilities(adapter);
        let can_save = device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let pipelines = can_save.then(|| DiskCache::from_environment("wgpu"));
        let batch = Mutex::new(Batch::new(&device, &queue, &capabilities)?);
        let (staging, adapters_forgotten) = (Mutex::default(), Once::new());
        let mut driver =
            WgpuDriver { info, capabilities, device, queue, batch, staging, pipelines, lost, adapters_forgotten };
        driver.check_alive()?;
        if driver.info.software {
            probe::check_loops(&driver)?;
        }
        if driver.capabilities.subgroups.is_some() && !probe::has_sound_subgroups(&driver) {
            driver.capabilities.subgroups = None;
        }
        Ok(driver)
    }

    /// For tests: a function that makes the device lost.
    pub fn destroyer(&self) -> impl Fn() + use<> {
        let device = self.device.clone();
        move || device.destroy()
    }

    fn check_alive(&self) -> Result<()> {
        self.lost.get().map_or(Ok(()), |cause| Err(self.lose(cause)))
    }

    /// Makes every later call fail too.
    fn lose(&self, cause: impl ToString) -> Failure {
        let cause = self.lost.get_or_init(|| cause.to_string());
        self.adapters_forgotten.call_once(adapters::forget);
        Failure::Device(format!("the device {} was lost: {}", self.info.name, cause.trim()))
    }

    /// Returns the errors that wgpu reports on this thread during `work`.
    fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        // wgpu tells of a loss only when it is polled, and until then calls the lost device's new buffers invalid.
        if !errors.is_empty() {
            _ = self.device.poll(wgpu::PollType::Poll);
        }
        self.check_alive()?;
        match errors.first() {
            None => Ok(result),
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(Failure::OutOfMemory(format!("the device {} is out of memory", self.info.name)))
            }
            Some(error) => Err(Failure::Device(format!("the device {} failed: {error}", self.info.name))),
        }
    }

    fn create_buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let largest = self.device.limits().max_buffer_size;
        if size > largest {
            let name = &self.info.name;
            return Err(Failure::OutOfMemory(format!("a buffer on {name} holds {largest} bytes, not {size}")));
        }
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.guarded(|| self.device.create_buffer(&descriptor))
    }

    fn batch(&self) -> MutexGuard<'_, Batch> {
        self.batch.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a command that uses `memory` to the batch.
    fn record(&self, memory: &[&Memory], command: impl FnOnce(&mut Batch)) -> Result<()> {
        let mut batch = self.batch();
        memory.iter().for_each(|memory| memory.batch.store(batch.number, Ordering::Relaxed));
        batch.commands += 1;
        command(&mut batch);
        self.submit_if_full(batch)
    }

    fn submit_if_full(&self, mut batch: MutexGuard<Batch>) -> Result<()> {
        if batch.commands >= BATCH_COMMANDS || batch.upload_bytes >= BATCH_UPLOAD_BYTES {
            self.submit(&mut batch)?;
        }
        let excess = batch.in_flight.len().saturating_sub(BATCHES_IN_FLIGHT);
        let overdue = batch.in_flight.drain(..excess).next_back();
        drop(batch);
        overdue.map_or_else(|| self.check_alive(), |submission| self.wait(submission))
    }

    /// A batch holds the commands of every thread, so if it fails no thread can trust its memory.
    fn submit(&self, batch: &mut Batch) -> Result<SubmissionIndex> {
        let submission = self.guarded(|| self.queue.submit(batch.finish()));
        let submission = submission.map_err(|failure| self.lose(failure))?;
        let submission = submission.ok_or_else(|| self.lose("it refused a submission"))?;
        batch.in_flight.push_back(submission.clone());
        Ok(submission)
    }

    /// Work that is cancelled is left to finish, since a device cannot be made to drop it.
    fn wait(&self, submission: SubmissionIndex) -> Result<()> {
        /// Waking from a sleep takes as long as a light query does, so a GPU is first polled for this long.
        const SPIN: Duration = Duration::from_millis(1);
        let start = Instant::now();
        loop {
            cancel::check()?;
            let spins = !self.info.software && start.elapsed() < SPIN;
            let timeout = if spins { Some(Duration::ZERO) } else { cancel::current().map(|_| cancel::POLL_INTERVAL) };
            match self.device.poll(wgpu::PollType::Wait { submission_index: Some(submission.clone()), timeout }) {
                Err(wgpu::PollError::Timeout) if timeout.is_some() => {}
                Err(error) => return Err(self.lose(error)),
                Ok(_) => return self.check_alive(),
            }
        }
    }

    /// Each kernel has a pipeline cache to itself, so that processes share what any of them has compiled.
    fn compile_cached(&self, shader: &Shader, disk: &DiskCache) -> Pipeline {
        let key = DiskCache::key(&format!("{} {} {}", self.info.name, self.info.driver, shader.wgsl));
        let saved = disk.read(key);
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: saved.as_deref(), fallback: true };
        // SAFETY: the data is what `get_data` gave for this model and driver, as its key and checksum show.
        let cache = unsafe { self.device.create_pipeline_cache(&descriptor) };
        let pipeline = Pipeline::new(&self.device, shader, Some(&cache));
        if let Some(data) = cache.get_data().filter(|data| Some(data) != saved.as_ref()) {
            _ = disk.write(key, &data);
        }
        pipeline
    }
}

fn memory(allocation: &Allocation) -> Result<&Memory> {
    allocation.downcast_ref().ok_or_else(|| Failure::Invalid("the memory does not belong to a wgpu device".into()))
}

impl Driver for WgpuDriver {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Allocation> {
        let buffer =
            self.create_buffer(bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?;
        Ok(Arc::new(Memory { buffer, batch: AtomicU64::new(u64::MAX) }))
    }

    fn write(&self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        let to = memory(to)?;
        for (offset, bytes) in (offset..).step_by(BATCH_UPLOAD_BYTES).zip(bytes.chunks(BATCH_UPLOAD_BYTES)) {
            let mut batch = self.batch();
            // An upload would overtake the commands of its own batch.
            if to.batch.load(Ordering::Relaxed) == batch.number {
                self.submit(&mut batch)?;
            }
            self.guarded(|| batch.upload(&to.buffer, offset, bytes))?;
            self.submit_if_full(batch)?;
        }
        Ok(())
    }

    fn clear(&self, allocation: &Allocation, range: Range<u64>) -> Result<()> {
        let memory = memory(allocation)?;
        self.record(&[memory], |batch| {
            batch.copies().clear_buffer(&memory.buffer, range.start, Some(range.end - range.start))
        })
    }

    fn copy(&self, from: &Allocation, range: Range<u64>, to: &Allocation, offset: u64) -> Result<()> {
        let (from, to) = (memory(from)?, memory(to)?);
        self.record(&[from, to], |batch| {
            batch.copies().copy_buffer_to_buffer(
                &from.buffer,
                range.start,
                &to.buffer,
                offset,
                range.end - range.start,
            );
        })
    }

    fn read(&self, requests: &mut [(&Allocation, u64, &mut [u8])]) -> Result<()> {
        self.read_back(requests)
    }

    fn compile(&self, shader: &Shader) -> Result<Program> {
        Ok(Arc::new(self.guarded(|| match &self.pipelines {
            Some(disk) => self.compile_cached(shader, disk),
            None => Pipeline::new(&self.device, shader, None),
        })?))
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let pipeline: &Pipeline = (launch.program.downcast_ref())
            .ok_or_else(|| Failure::Invalid("the program does not belong to a wgpu device".into()))?;
        let used = launch.bindings.iter().map(|binding| memory(binding.allocation)).collect::<Result<Vec<_>>>()?;
        let ranges = used.iter().zip(launch.bindings).map(|(memory, binding)| (&memory.buffer, &binding.range));
        let group = self.guarded(|| pipeline.bind(&self.device, ranges))?;
        self.record(&used, |batch| pipeline.dispatch(batch.pass(), &group, launch.immediates, launch.workgroups))
    }

    fn flush(&self) -> Result<()> {
        let mut batch = self.batch();
        self.submit(&mut batch)?;
        self.submit_if_full(batch)
    }

    fn synchronize(&self) -> Result<()> {
        self.read_back(&mut [])
    }

    fn is_lost(&self) -> bool {
        self.check_alive().is_err()
    }
}
