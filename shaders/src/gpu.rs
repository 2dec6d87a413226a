//! The back end that wgpu and CUDA share.

use std::num::NonZero;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use gawky_kernels::{
    Arguments, Backend, Buffer, COMPILER_STACK_BYTES, Counters, DType, DeviceBuffer, DeviceInfo, HostBuffer, Kernel,
    RegularBins, Result, SharedMemory, Stage, cancel,
};
use rustc_hash::FxHashMap;

use crate::emit::Step;
use crate::limits::{GpuOptions, Limits};
use crate::lower::{Estimates, Facts, Interval, ListStats, Lowering, Strategy};
use crate::memory::{Lease, Pool, Resident};
use crate::{Allocation, Binding, Driver, Launch, Program, Shader, bins, concatenate, run, sharing};

/// A cache starts afresh when it has this many entries.
const CACHE_ENTRIES: usize = 1024;

const KEPT_EDGES_BYTES: usize = 8 << 10;

type Cache<K, V> = Mutex<FxHashMap<K, V>>;

/// Runs stages as fused WGSL kernels on a [`Driver`].
pub struct Gpu {
    pub(crate) driver: Box<dyn Driver>,
    pub(crate) limits: Limits,
    pub(crate) pool: Arc<Pool>,
    info: DeviceInfo,
    counters: Counters,
    lowerings: Cache<Stage, Vec<(Strategy, Arc<Lowering>)>>,
    /// Each is locked while it is compiled, so that other threads wait for it and do not compile it too.
    programs: Cache<String, Arc<Mutex<Option<Program>>>>,
    edges: Cache<(u32, u64, u64), Buffer>,
    /// The work of the blocks since the driver was last flushed.
    unflushed_work: AtomicU64,
}

impl Gpu {
    pub fn new(driver: Box<dyn Driver>, options: GpuOptions) -> Gpu {
        let limits = Limits::new(&*driver, &options);
        let info = DeviceInfo {
            float64: limits.device.float64,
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
            unflushed_work: AtomicU64::new(0),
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

    /// The strategy depends on the lengths of lists, so this is the lowering for short ones.
    fn lower_typical(&self, stage: &Stage) -> Result<Arc<Lowering>> {
        stage.validate()?;
        let facts = Facts::typical(stage);
        self.lower(stage, Strategy::new(stage, &facts, &Estimates::new(stage, &facts), &self.limits))
    }

    pub(crate) fn program(&self, name: &str, wgsl: &str) -> Result<Program> {
        let entry = lock(&self.programs).entry(wgsl.into()).or_default().clone();
        let mut entry = entry.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(program) = &*entry {
            return Ok(program.clone());
        }
        let program =
            self.timed("compile", name, 0, || self.driver.compile(&Shader::parse(name, wgsl, &self.limits.device)?))?;
        self.counters.compilations.add(1);
        Ok(entry.insert(program).clone())
    }

    pub(crate) fn program_of<'a>(&self, step: &'a Step) -> Result<&'a Program> {
        if let Some(program) = step.program.get() {
            return Ok(program);
        }
        let program = self.program(step.grid.name(), &step.wgsl)?;
        Ok(step.program.get_or_init(|| program))
    }

    /// Compiles steps side by side, until `stops`. A step that fails says so when it is launched.
    pub(crate) fn compile_all<'a>(&self, steps: impl Iterator<Item = &'a Step>, stops: &(dyn Fn() -> bool + Sync)) {
        let missing: Vec<&Step> = steps.filter(|step| step.program.get().is_none()).collect();
        if missing.is_empty() {
            return;
        }
        let (next, token) = (AtomicUsize::new(0), cancel::current());
        let work = || {
            while let Some(step) = missing.get(next.fetch_add(1, Relaxed))
                && !stops()
                && cancel::check().is_ok()
            {
                _ = self.program_of(step);
            }
        };
        thread::scope(|scope| {
            // Not on a pool, whose threads may all be waiting for their turn on this device.
            for _ in 1..thread::available_parallelism().map_or(1, NonZero::get).min(missing.len()) {
                let helper = thread::Builder::new().stack_size(COMPILER_STACK_BYTES);
                _ = helper.spawn_scoped(scope, || cancel::enter(token.clone(), None, work));
            }
            work();
        });
    }

    /// A small table stays on the device, outside the budget: sending it takes as long as binning a million values.
    pub(crate) fn edges(&self, bins: &RegularBins) -> Result<Buffer> {
        let key = (bins.count, bins.low.to_bits(), bins.scale.to_bits());
        let known = lock(&self.edges).entry(key).or_insert_with(|| bins::edges(bins).into()).clone();
        let Buffer::Host(table) = known else { return Ok(known) };
        if table.bytes().len() > KEPT_EDGES_BYTES {
            return self.upload(&table);
        }
        let allocation = self.driver.allocate(Pool::rounded(table.bytes().len() as u64))?;
        self.write(&allocation, 0, table.bytes())?;
        let kept = Resident::new(self.pool.outside_budget(allocation)).into_buffer(table.dtype(), table.len() as u64);
        lock(&self.edges).insert(key, kept.clone());
        Ok(kept)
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

    /// Comes before the launches of a block. A watchdog may time a whole submission, so that holds no more than a block may.
    pub(crate) fn expect_work(&self, work: u64) -> Result<()> {
        if self.unflushed_work.fetch_add(work, Relaxed).saturating_add(work) <= self.limits.work() {
            return Ok(());
        }
        self.unflushed_work.store(work, Relaxed);
        self.driver.flush()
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
        self.run_all(&[(stage, arguments)]).swap_remove(0)
    }

    fn run_all(&self, runs: &[(&Stage, &Arguments)]) -> Vec<Result<Vec<Buffer>>> {
        run::run_all(self, runs)
    }

    fn compile_ahead(&self, stage: &Stage, is_due: &(dyn Fn() -> bool + Sync)) {
        // A stage that has run has shown its real strategy, which is a better guess.
        if !lock(&self.lowerings).contains_key(stage)
            && let Ok(lowering) = self.lower_typical(stage)
        {
            self.compile_all(lowering.steps.iter(), is_due);
        }
    }

    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>> {
        let lowering = self.lower_typical(stage)?;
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
        if let Some(lists) = ListStats::measure(buffer) {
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

    fn is_lost(&self) -> bool {
        self.driver.is_lost()
    }
}
