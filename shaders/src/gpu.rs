//! The back end that wgpu and CUDA share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gawky_kernels::{
    Arguments, Backend, Buffer, Counters, DType, DeviceBuffer, DeviceInfo, HostBuffer, Kernel, RegularBins, Result,
    SharedMemory, Stage,
};
use rustc_hash::FxHashMap;

use crate::limits::{GpuOptions, Limits};
use crate::lower::{Estimates, Facts, Interval, Lists, Lowering, Strategy};
use crate::memory::{Lease, Pool, Resident};
use crate::{Allocation, Binding, Driver, Launch, Program, Shader, concatenate, run, sharing};

/// A cache starts afresh when it has this many entries.
const CACHE_ENTRIES: usize = 1024;

type Cache<K, V> = Mutex<FxHashMap<K, V>>;

/// Runs stages as fused WGSL kernels on a [`Driver`].
pub struct Gpu {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) limits: Limits,
    pub(crate) pool: Arc<Pool>,
    info: DeviceInfo,
    counters: Counters,
    lowerings: Cache<Stage, Vec<(Strategy, Arc<Lowering>)>>,
    programs: Cache<String, Program>,
    edges: Cache<(u32, u64, u64), HostBuffer>,
}

impl Gpu {
    pub fn new(driver: Box<dyn Driver>, options: GpuOptions) -> Gpu {
        let limits = Limits::new(&*driver, &options);
        let info = DeviceInfo {
            memory_budget: Some(limits.device.memory_budget),
            largest_binding: Some(limits.device.largest_binding),
            ..driver.info().clone()
        };
        Gpu {
            pool: Pool::new(limits.device.memory_budget),
            driver,
            limits,
            info,
            counters: Counters::default(),
            lowerings: Cache::default(),
            programs: Cache::default(),
            edges: Cache::default(),
        }
    }

    pub(crate) fn lower(&self, stage: &Stage, strategy: Strategy) -> Result<Arc<Lowering>> {
        if let Some(known) = lock(&self.lowerings).get(stage)
            && let Some((_, lowering)) = known.iter().find(|(known, _)| *known == strategy)
        {
            return Ok(lowering.clone());
        }
        let lowering = Arc::new(Lowering::new(stage, &strategy, &self.limits)?);
        lock(&self.lowerings).entry(stage.clone()).or_default().push((strategy, lowering.clone()));
        Ok(lowering)
    }

    pub(crate) fn program(&self, name: &str, wgsl: &str) -> Result<Program> {
        if let Some(program) = lock(&self.programs).get(wgsl) {
            return Ok(program.clone());
        }
        let program =
            self.timed("compile", name, 0, || self.driver.compile(&Shader::parse(name, wgsl, &self.limits.device)?))?;
        self.counters.compilations.add(1);
        lock(&self.programs).insert(wgsl.into(), program.clone());
        Ok(program)
    }

    /// The table that `bin.wgsl` searches: the edges as ordered integers, between two sentinels.
    pub(crate) fn edges(&self, bins: &RegularBins) -> Result<Buffer> {
        let ordered = |edge: f32| edge.abs().to_bits() as i32 * if edge.is_sign_negative() { -1 } else { 1 };
        let table = || {
            let edges = bins.float32_edges().into_iter().map(ordered);
            HostBuffer::from([i32::MIN].into_iter().chain(edges).chain([i32::MAX]).collect::<Vec<i32>>())
        };
        let key = (bins.count, bins.low.to_bits(), bins.scale.to_bits());
        let table = lock(&self.edges).entry(key).or_insert_with(table).clone();
        self.upload(&table)
    }

    pub(crate) fn lease(&self, bytes: u64) -> Result<Lease> {
        self.pool.lease(&*self.driver, &self.counters, bytes)
    }

    /// Fills the last word with zeros.
    pub(crate) fn write(&self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        self.counters.bytes_uploaded.add(bytes.len() as u64);
        let (words, rest) = bytes.split_at(bytes.len() / 4 * 4);
        if !words.is_empty() {
            self.timed("upload", "to the device", words.len() as u64, || self.driver.write(to, offset, words))?;
        }
        if !rest.is_empty() {
            let mut last = [0; 4];
            last[..rest.len()].copy_from_slice(rest);
            self.driver.write(to, offset + words.len() as u64, &last)?;
        }
        Ok(())
    }

    /// Reads (allocation, offset, bytes) ranges, waiting once. Each comes back padded to a multiple of 8 bytes.
    pub(crate) fn read(&self, ranges: &[(&Allocation, u64, u64)]) -> Result<Vec<Vec<u64>>> {
        let mut data: Vec<Vec<u64>> = ranges.iter().map(|&(_, _, bytes)| vec![0; bytes.div_ceil(8) as usize]).collect();
        let mut requests = Vec::new();
        for (&(from, offset, bytes), words) in ranges.iter().zip(&mut data).filter(|(_, words)| !words.is_empty()) {
            requests.push((from, offset, &mut bytemuck::cast_slice_mut(words)[..bytes.next_multiple_of(4) as usize]));
            self.counters.bytes_downloaded.add(bytes);
        }
        if !requests.is_empty() {
            self.counters.readbacks.add(1);
            let bytes = ranges.iter().map(|&(_, _, bytes)| bytes).sum();
            self.timed("download", "to the host", bytes, || self.driver.read(&mut requests))?;
        }
        Ok(data)
    }

    pub(crate) fn launch(
        &self,
        name: &str,
        program: &Program,
        bindings: &[Binding],
        words: &[u32],
        groups: u64,
    ) -> Result<()> {
        self.counters.launches.add(1);
        let bytes = bindings.iter().map(|binding| binding.range.end - binding.range.start).sum();
        let launch = Launch { program, bindings, immediates: words, workgroups: groups as u32 };
        self.timed("kernel", name, bytes, || self.driver.launch(&launch))
    }

    /// For a profile, waits before and after, so that the time is this work's alone.
    fn timed<T>(&self, category: &'static str, name: &str, bytes: u64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.counters.timeline.is_watched() {
            return work();
        }
        self.driver.synchronize()?;
        let finished = || work().and_then(|result| self.driver.synchronize().map(|()| result));
        self.counters.timeline.record(category, |_| (name.into(), bytes), finished)
    }
}

fn lock<K, V>(cache: &Cache<K, V>) -> MutexGuard<'_, FxHashMap<K, V>> {
    let mut entries = cache.lock().unwrap_or_else(PoisonError::into_inner);
    if entries.len() >= CACHE_ENTRIES {
        entries.clear();
    }
    entries
}

impl Backend for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn counters(&self) -> &Counters {
        &self.counters
    }

    fn run(&self, stage: &Stage, arguments: &Arguments) -> Result<Vec<Buffer>> {
        run::run(self, stage, arguments)
    }

    /// The strategy depends on the lengths of lists, so these are the kernels for short ones.
    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>> {
        stage.validate()?;
        let facts = Facts::typical(stage);
        let lowering = self.lower(stage, Strategy::new(stage, &facts, &Estimates::new(stage, &facts), &self.limits))?;
        let source = |wgsl| self.driver.source(&Shader::parse("explained", wgsl, &self.limits.device)?);
        lowering
            .steps
            .iter()
            .map(|step| Ok(Kernel { summary: step.summary.clone(), source: source(&step.wgsl)? }))
            .collect()
    }

    fn concatenate(&self, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
        concatenate::concatenate(self, dtype, parts)
    }

    fn upload(&self, buffer: &HostBuffer) -> Result<Buffer> {
        let mut resident = Resident::new(self.lease(buffer.bytes().len() as u64)?);
        self.write(&resident.lease.allocation, 0, buffer.bytes())?;
        resident.interval = Interval::measure(buffer);
        if let Some(lists) = Lists::measure(buffer) {
            resident.lists = lists.into();
        }
        Ok(resident.into_buffer(buffer.dtype(), buffer.len() as u64))
    }

    fn download(&self, buffers: &[Buffer]) -> Result<Vec<HostBuffer>> {
        let mut ranges = Vec::new();
        for buffer in buffers {
            if let Buffer::Device(device) = buffer {
                ranges.push((&self.pool.resident(device)?.lease.allocation, 0, buffer.byte_len() as u64));
            }
        }
        let mut data = self.read(&ranges)?.into_iter();
        let host = |buffer: &Buffer| match buffer {
            Buffer::Host(host) => host.clone(),
            Buffer::Device(device) => {
                let words = HostBuffer::from(data.next().unwrap_or_default());
                HostBuffer::new(device.dtype, words.bytes().slice(..buffer.byte_len()))
            }
        };
        Ok(buffers.iter().map(host).collect())
    }

    fn borrow(&self, dtype: DType, memory: SharedMemory) -> Result<Buffer> {
        sharing::borrow(self, dtype, memory)
    }

    fn lend(&self, buffer: &DeviceBuffer, copied: bool) -> Result<SharedMemory> {
        sharing::lend(self, buffer, copied)
    }

    fn synchronize(&self) -> Result<()> {
        self.driver.synchronize()
    }
}
