//! The thin layer in which wgpu and CUDA differ: allocate, copy, compile, launch, wait.

use std::any::Any;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use gawky_kernels::{DeviceInfo, Failure, Owner, Result, SharedMemory};
use naga::valid::{Capabilities as Features, ValidationFlags, Validator};

/// Device memory, freed with its last clone once the work that uses it has finished.
pub type Allocation = Arc<dyn Any + Send + Sync>;

/// A compiled [`Shader`].
pub type Program = Arc<dyn Any + Send + Sync>;

/// One device with one queue: commands take effect in the order of the calls, from whichever thread.
///
/// Offsets and sizes are in bytes, and are multiples of 4. No method panics when the device fails.
pub trait Driver: Send + Sync {
    fn info(&self) -> &DeviceInfo;

    fn capabilities(&self) -> &Capabilities;

    /// The contents are unspecified.
    fn allocate(&self, bytes: u64) -> Result<Allocation>;

    fn write(&self, to: &Allocation, offset: u64, bytes: &[u8]) -> Result<()>;

    fn clear(&self, allocation: &Allocation, range: Range<u64>) -> Result<()>;

    /// Copies between two different allocations.
    fn copy(&self, from: &Allocation, range: Range<u64>, to: &Allocation, offset: u64) -> Result<()>;

    /// Fills each slice from its allocation and offset, waiting once for all of them.
    fn read(&self, requests: &mut [(&Allocation, u64, &mut [u8])]) -> Result<()>;

    /// Another library's memory, once all work on the device has finished. Any range of bytes may be copied from it.
    fn borrow(&self, _memory: SharedMemory) -> Result<Allocation> {
        Err(self.info().cannot_share())
    }

    /// The first bytes of an allocation, for another library, once this queue's work has finished. `keeper` is
    /// dropped after the result is, and after the work that the device had been given by then.
    fn lend(&self, _allocation: &Allocation, _bytes: u64, _keeper: Owner) -> Result<SharedMemory> {
        Err(self.info().cannot_share())
    }

    /// The text that [`Driver::compile`] hands to its compiler.
    fn source(&self, shader: &Shader) -> Result<String> {
        Ok(shader.wgsl.clone())
    }

    fn compile(&self, shader: &Shader) -> Result<Program>;

    fn launch(&self, launch: &Launch) -> Result<()>;

    /// Starts the work so far, so that a watchdog times it apart from what follows.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Like [`Driver::read`], it fails unless all the work so far has run.
    fn synchronize(&self) -> Result<()>;

    /// Whether the device has failed for good, so that it must be opened again.
    fn is_lost(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug)]
pub struct Capabilities {
    /// With the 64-bit integers that reach its bits.
    pub float64: bool,
    /// Exchanges of 64-bit words, in storage and in workgroup memory.
    pub atomic64: bool,
    /// Whether floats follow IEEE 754: NaN compares as it should, and quotients, roots and whole parts are the nearest.
    pub ieee_floats: bool,
    /// Storage buffers in one launch.
    pub bindings: u32,
    /// Bytes in one binding.
    pub largest_binding: u64,
    /// What a binding's offset must be a multiple of.
    pub binding_alignment: u64,
    /// Workgroups in one launch.
    pub workgroups: u32,
    /// Threads in one workgroup.
    pub threads: u32,
    /// The sizes that a subgroup may have, if kernels may use subgroup operations. Each kernel's compiler chooses.
    pub subgroups: Option<RangeInclusive<u32>>,
    /// Bytes of workgroup memory.
    pub workgroup_memory: u32,
    /// Bytes of immediates.
    pub immediates: u32,
    /// Bytes of device memory that gawky may hold.
    pub memory_budget: u64,
    /// The work, counted in additions, that one submission may hold. `None` if no watchdog ends a long one.
    pub watchdog_work: Option<u64>,
}

impl Capabilities {
    /// The [`watchdog_work`](Self::watchdog_work) of a discrete GPU with a display. A slow one that does 7 * 10^10 a
    /// second takes an eighth of the 2 s that Windows allows.
    pub const DISCRETE_WORK: u64 = 1 << 34;
}

/// A validated module with one compute entry point, whose workgroups and grid have one dimension.
///
/// Its storage buffers are runtime-sized arrays of scalars, atomics, `vec2<u32>` or `vec4<u32>`, in group 0 with
/// bindings numbered from 0. It may have one `var<immediate>`, a struct of `u32`. It writes workgroup memory before
/// reading it. All the threads of a subgroup reach each subgroup operation together.
pub struct Shader {
    pub name: String,
    pub wgsl: String,
    pub module: naga::Module,
    pub info: naga::valid::ModuleInfo,
}

impl Shader {
    /// Parses and validates WGSL. It may use only what the device is capable of.
    pub fn parse(name: impl Into<String>, wgsl: impl Into<String>, capabilities: &Capabilities) -> Result<Shader> {
        let (name, wgsl) = (name.into(), wgsl.into());
        let invalid = |report: String| Failure::Device(format!("the kernel `{name}` is not valid WGSL: {report}"));
        let mut features = Features::IMMEDIATES;
        features.set(Features::FLOAT64 | Features::SHADER_INT64, capabilities.float64);
        features.set(Features::SHADER_INT64_ATOMIC_ALL_OPS, capabilities.atomic64);
        features.set(Features::SUBGROUP, capabilities.subgroups.is_some());

        let module = naga::front::wgsl::parse_str(&wgsl).map_err(|error| invalid(error.emit_to_string(&wgsl)))?;
        let info = Validator::new(ValidationFlags::all(), features).validate(&module);
        let info = info.map_err(|error| invalid(error.emit_to_string(&wgsl)))?;
        Ok(Shader { name, wgsl, module, info })
    }

    /// The size of its `var<immediate>`, padding included.
    pub fn immediate_words(&self) -> usize {
        let mut globals = self.module.global_variables.iter().map(|(_, global)| global);
        let immediates = globals.find(|global| global.space == naga::AddressSpace::Immediate);
        immediates.map_or(0, |global| self.module.types[global.ty].inner.size(self.module.to_ctx()) as usize / 4)
    }
}

pub struct Launch<'a> {
    pub program: &'a Program,
    /// One for each storage buffer that the shader declares, used or not.
    pub bindings: &'a [Binding<'a>],
    pub immediates: &'a [u32],
    /// At least 1.
    pub workgroups: u32,
}

/// A range that is not empty. An allocation that is written is bound only once in a launch.
pub struct Binding<'a> {
    pub allocation: &'a Allocation,
    pub range: Range<u64>,
}
