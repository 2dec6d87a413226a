//! The [`Driver`] for CUDA.

mod api;
mod devices;
mod stream;
mod transfers;

use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::sys::CUdeviceptr;
use gawky_kernels::{DeviceInfo, Failure, Owner, Result, SharedMemory};
use gawky_shaders::{Allocation, Capabilities, DiskCache, Driver, Launch, Program, Shader};

use self::devices::Found;
use self::stream::{Loan, Memory, Module, Stream};
use self::transfers::Transfers;
use crate::translate;

pub struct CudaDriver {
    found: Found,
    stream: Arc<Stream>,
    transfers: Transfers,
    cache: DiskCache,
}

struct Kernel {
    module: Module,
    threads: u32,
    /// The element size of each binding.
    strides: Vec<u64>,
    immediate_words: usize,
}

impl CudaDriver {
    /// The devices that [`open`](Self::open) can open. If there is none, the error says what is missing.
    pub fn devices() -> Result<Vec<DeviceInfo>> {
        let (_, count) = devices::start()?;
        let usable: Vec<_> = (0..count).filter_map(|index| Some(devices::find(index).ok()?.info)).collect();
        if usable.is_empty() { devices::find(0).map(|found| vec![found.info]) } else { Ok(usable) }
    }

    pub fn open(index: usize) -> Result<CudaDriver> {
        let found = devices::find(index)?;
        let stream = Stream::new(&found)?;
        Ok(CudaDriver {
            found,
            transfers: Transfers::new(&stream)?,
            stream,
            cache: DiskCache::from_environment("cuda"),
        })
    }

    /// Compiles CUDA C++ that was written by hand, for benchmarks to compare gawky's kernels with.
    ///
    /// # Safety
    /// Its entry point has the name and the parameter that [`translate`](crate::translate()) gives one, with this many
    /// bindings of words and one immediate. It stays inside the bindings that it is launched with.
    pub unsafe fn compile_cuda(&self, source: &str, threads: u32, bindings: usize) -> Result<Program> {
        let image = self.found.compiler.compile_with_contraction(source)?;
        // SAFETY: the image is NVRTC's.
        let module = unsafe { Module::load(&self.stream, &image) }?;
        Ok(Arc::new(Kernel { module, threads, strides: vec![4; bindings], immediate_words: 1 }))
    }

    fn memory<'a>(&self, allocation: &'a Allocation) -> Result<&'a Memory> {
        let own = allocation.downcast_ref::<Memory>().filter(|memory| Arc::ptr_eq(&memory.stream, &self.stream));
        own.ok_or_else(|| Failure::Invalid("the memory belongs to another device".into()))
    }

    /// The address of a range, checked to lie in this driver's memory: CUDA itself checks nothing.
    fn address(&self, allocation: &Allocation, range: Range<u64>) -> Result<CUdeviceptr> {
        match self.memory(allocation)? {
            memory if range.start <= range.end && range.end <= memory.bytes => Ok(memory.address + range.start),
            memory => Err(Failure::Invalid(format!("bytes {range:?} are not in a buffer of {}", memory.bytes))),
        }
    }

    /// Follows a command, so that a later upload to its memory waits for it.
    fn mark_used<'a>(&self, allocations: impl IntoIterator<Item = &'a Allocation>) -> Result<()> {
        allocations.into_iter().try_for_each(|allocation| self.memory(allocation)?.mark_used())
    }

    /// The kernel's parameter, as [`translate`](crate::translate()) lays it out.
    fn arguments(&self, kernel: &Kernel, launch: &Launch) -> Result<Vec<u64>> {
        let misfit = || Failure::Invalid("the bindings do not fit the kernel".into());
        if launch.bindings.len() != kernel.strides.len() {
            return Err(misfit());
        }
        let mut arguments = Vec::new();
        for (binding, stride) in launch.bindings.iter().zip(&kernel.strides) {
            let address = self.address(binding.allocation, binding.range.clone())?;
            let length = (binding.range.end - binding.range.start) / stride;
            if !(1..=u32::MAX.into()).contains(&length) || address % stride != 0 {
                return Err(misfit());
            }
            arguments.extend([address, length]);
        }
        let word = |place: usize| u64::from(launch.immediates.get(place).copied().unwrap_or(0));
        arguments
            .extend((0..kernel.immediate_words.max(1)).step_by(2).map(|place| word(place) | word(place + 1) << 32));
        Ok(arguments)
    }
}

fn span(offset: u64, bytes: u64) -> Range<u64> {
    offset..offset.saturating_add(bytes)
}

impl Driver for CudaDriver {
    fn info(&self) -> &DeviceInfo {
        &self.found.info
    }

    fn capabilities(&self) -> &Capabilities {
        &self.found.capabilities
    }

    fn allocate(&self, bytes: u64) -> Result<Allocation> {
        Ok(Arc::new(Memory::new(&self.stream, bytes)?))
    }

    fn write(&self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()> {
        let address = self.address(to, span(offset, bytes.len() as u64))?;
        // SAFETY: the range has been checked.
        unsafe { self.transfers.upload(self.memory(to)?, address, bytes) }
    }

    fn clear(&self, allocation: &Allocation, range: Range<u64>) -> Result<()> {
        let start = self.address(allocation, range.clone())?;
        // SAFETY: the range has been checked.
        let clear = |stream| unsafe { api::cuMemsetD8Async(start, 0, (range.end - range.start) as usize, stream) };
        self.stream.enter(clear)?;
        self.mark_used([allocation])
    }

    fn copy(&self, from: &Allocation, range: Range<u64>, to: &Allocation, offset: u64) -> Result<()> {
        let (source, bytes) = (self.address(from, range.clone())?, (range.end - range.start) as usize);
        let target = self.address(to, span(offset, bytes as u64))?;
        // SAFETY: both ranges have been checked.
        self.stream.enter(|stream| unsafe { api::cuMemcpyDtoDAsync_v2(target, source, bytes, stream) })?;
        self.mark_used([from, to])
    }

    fn read(&self, requests: &mut [(&Allocation, u64, &mut [u8])]) -> Result<()> {
        let requests = requests
            .iter_mut()
            .map(|(from, offset, to)| Ok((self.address(from, span(*offset, to.len() as u64))?, &mut **to)));
        let requests = requests.collect::<Result<_>>()?;
        // SAFETY: the ranges have been checked.
        unsafe { self.transfers.download(requests) }
    }

    fn borrow(&self, memory: SharedMemory) -> Result<Allocation> {
        Ok(Arc::new(Memory::borrow(&self.stream, memory)?))
    }

    fn lend(&self, allocation: &Allocation, bytes: u64, keeper: Owner) -> Result<SharedMemory> {
        let address = self.address(allocation, 0..bytes)?;
        self.stream.synchronize()?;
        let loan = Loan { stream: self.stream.clone(), _memory: (allocation.clone(), keeper) };
        // SAFETY: the range has been checked, and the loan holds its allocation.
        Ok(unsafe { SharedMemory::new(address, bytes, Box::new(loan)) })
    }

    fn source(&self, shader: &Shader) -> Result<String> {
        translate(shader)
    }

    fn compile(&self, shader: &Shader) -> Result<Program> {
        // SAFETY: the cache gives out only NVRTC's images, checked against their checksums.
        let load = |image: &[u8]| unsafe { Module::load(&self.stream, image) };
        Ok(Arc::new(Kernel {
            module: self.found.compiler.compile_cached(&self.cache, &translate(shader)?, load)?,
            threads: shader.module.entry_points[0].workgroup_size[0],
            strides: translate::strides(shader),
            immediate_words: shader.immediate_words(),
        }))
    }

    fn launch(&self, launch: &Launch) -> Result<()> {
        let kernel =
            launch.program.downcast_ref::<Kernel>().filter(|kernel| Arc::ptr_eq(&kernel.module.stream, &self.stream));
        let kernel = kernel.ok_or_else(|| Failure::Invalid("the program belongs to another device".into()))?;
        let mut arguments = self.arguments(kernel, launch)?;
        // SAFETY: the parameter is whole, its ranges have been checked, and the kernel clamps its indexes to them.
        unsafe { kernel.module.launch(launch.workgroups, kernel.threads, &mut arguments) }?;
        self.mark_used(launch.bindings.iter().map(|binding| binding.allocation))
    }

    fn synchronize(&self) -> Result<()> {
        self.stream.synchronize()
    }

    fn is_lost(&self) -> bool {
        self.stream.is_lost()
    }
}
