//! What the scheduler asks of a back end.

use std::fmt;

use crate::{Buffer, Counters, DType, DeviceBuffer, HostBuffer, RegularBins, Scalar, SharedMemory, Stage};

/// For a thread that compiles kernels. Shader compilers recurse, and expect the stack of a main thread.
pub const COMPILER_STACK_BYTES: usize = 8 << 20;

/// Runs stages on one device. It is shared between threads, and holds no lock while a kernel runs.
///
/// The provided methods suit a back end that computes in host memory.
pub trait Backend: Send + Sync {
    fn info(&self) -> &DeviceInfo;

    fn counters(&self) -> &Counters;

    /// Computes the stage's outputs, in order, as the [`Interpreter`](crate::Interpreter) does.
    ///
    /// An input is this device's buffer or a host buffer: one too large to keep on the device is sent a
    /// block at a time. Likewise an output too large to keep comes back as a host buffer.
    fn run(&self, stage: &Stage, arguments: &Arguments) -> Result<Vec<Buffer>>;

    /// Runs stages that do not depend on each other, waiting for the device as seldom as it can. One that runs out of
    /// memory may yet fit alone.
    fn run_all(&self, runs: &[(&Stage, &Arguments)]) -> Vec<Result<Vec<Buffer>>> {
        runs.iter().map(|(stage, arguments)| self.run(stage, arguments)).collect()
    }

    /// Compiles what a stage is likely to need before its arguments are known, until `is_due` says that they are.
    fn compile_ahead(&self, _stage: &Stage, _is_due: &(dyn Fn() -> bool + Sync)) {}

    /// The kernels that `run` would launch for one block of rows. Nothing runs.
    fn kernels(&self, stage: &Stage) -> Result<Vec<Kernel>>;

    /// Joins buffers end to end.
    fn concatenate(&self, dtype: DType, parts: &[Buffer]) -> Result<Buffer> {
        let parts = parts.iter().map(Buffer::host).collect::<Result<Vec<_>>>()?;
        Ok(crate::primitives::concatenate(dtype, &parts).into())
    }

    /// Copies a buffer to the device. Fails with [`Failure::OutOfMemory`] if the budget has no room for it.
    fn upload(&self, buffer: &HostBuffer) -> Result<Buffer> {
        Ok(buffer.clone().into())
    }

    /// Copies buffers to the host, waiting once for all of them. Host buffers pass through.
    fn download(&self, buffers: &[Buffer]) -> Result<Vec<HostBuffer>> {
        buffers.iter().map(|buffer| buffer.host().cloned()).collect()
    }

    /// Makes a buffer of another library's memory on this device, once all work on the device has finished.
    fn borrow(&self, _dtype: DType, _memory: SharedMemory) -> Result<Buffer> {
        Err(self.info().cannot_share())
    }

    /// Gives another library the memory of a buffer, or of a copy of it, once it has been computed.
    fn lend(&self, _buffer: &DeviceBuffer, _copied: bool) -> Result<SharedMemory> {
        Err(self.info().cannot_share())
    }

    /// Waits for all submitted work.
    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    /// Whether the device has failed for good, so that it must be opened again.
    fn is_lost(&self) -> bool {
        false
    }
}

/// Everything about one run that is not part of the stage, and so not part of a kernel cache's key.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    /// The length of [`Domain::Rows`](crate::Domain::Rows).
    pub rows: u64,
    pub inputs: Vec<Buffer>,
    pub params: Vec<Scalar>,
    pub bins: Vec<RegularBins>,
}

/// One kernel of a lowered stage.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// What it computes, in a line.
    pub summary: String,
    /// Its WGSL or CUDA C++, or the CPU's instructions.
    pub source: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendKind {
    Interpreter,
    Cpu,
    Wgpu,
    Cuda,
}

impl BackendKind {
    pub fn name(self) -> &'static str {
        match self {
            BackendKind::Interpreter => "interpreter",
            BackendKind::Cpu => "cpu",
            BackendKind::Wgpu => "wgpu",
            BackendKind::Cuda => "cuda",
        }
    }

    /// Whether its buffers are host buffers.
    pub fn is_host(self) -> bool {
        matches!(self, BackendKind::Interpreter | BackendKind::Cpu)
    }
}

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub kind: BackendKind,
    /// Its place among the devices of its kind.
    pub index: usize,
    pub name: String,
    /// The API and driver, or the CPU's instruction set.
    pub driver: String,
    /// Whether a GPU API is emulated on the host, so that its times say nothing of a GPU.
    pub software: bool,
    /// Whether the hardware has float64. If not, that is computed in software.
    pub float64: bool,
    /// The most bytes that the back end will hold; `None` on the host.
    pub memory_budget: Option<u64>,
    /// The most bytes of one buffer that a kernel can address; `None` on the host.
    pub largest_binding: Option<u64>,
}

impl DeviceInfo {
    pub fn cannot_share(&self) -> Failure {
        Failure::Unsupported(format!("{} cannot share device memory with other libraries", self.name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The device lacks something that the stage needs. The scheduler runs it on the CPU, and counts that.
    Unsupported(String),
    /// A single row is past a stated limit.
    Limit(String),
    OutOfMemory(String),
    /// The device is missing or lost, or its driver failed.
    Device(String),
    /// The arguments do not fit the stage, such as an input shorter than its domain.
    Invalid(String),
    /// See [`cancel`](crate::cancel).
    Cancelled,
}

pub type Result<T> = std::result::Result<T, Failure>;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Failure::Unsupported(cause)
            | Failure::Limit(cause)
            | Failure::OutOfMemory(cause)
            | Failure::Device(cause)
            | Failure::Invalid(cause) => f.write_str(cause),
            Failure::Cancelled => f.write_str("the work was cancelled"),
        }
    }
}

impl std::error::Error for Failure {}
