//! NVIDIA's run-time compiler. It is loaded here because cudarc looks for only one major version of it.

use std::ffi::{CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use gawky_kernels::{Failure, Result};
use gawky_shaders::DiskCache;
use libloading::Library;

use crate::search;

type Status = c_int;
type Program = *mut c_void;
type Strings = *const *const c_char;

/// Compiles CUDA C++ for one architecture.
pub struct Compiler {
    library: &'static Library,
    version: (c_int, c_int),
    /// `sm_N` gives machine code. `compute_N` gives PTX, for a device that is newer than NVRTC.
    target: String,
}

impl Compiler {
    /// Finds an NVRTC for a compute capability such as 90, whose code a driver for CUDA `newest_major` can load.
    pub fn find(newest_major: u32, architecture: u32) -> Result<Compiler> {
        let mut causes = String::new();
        for path in search::candidates(newest_major) {
            match Compiler::load(&path, architecture) {
                Ok(compiler) => return Ok(compiler),
                Err(cause) if path.is_absolute() => causes += &format!(" ({}: {cause})", path.display()),
                Err(_) => {}
            }
        }
        Err(Failure::Device(format!(
            "no usable NVRTC, NVIDIA's run-time compiler, was found{causes}; install the CUDA toolkit, or run \
             `pip install nvidia-cuda-nvrtc-cu12`, or set {} to the library's file",
            search::OVERRIDE
        )))
    }

    fn load(path: &Path, architecture: u32) -> Result<Compiler> {
        // NVRTC opens this companion by name, and a wheel's folder is not on the loader's path.
        let prefix = if cfg!(windows) { "nvrtc-builtins64_" } else { "libnvrtc-builtins.so." };
        for companion in path.parent().map_or(Vec::new(), |folder| search::entries(folder, prefix)) {
            _ = open(&companion);
        }
        let mut compiler = Compiler { library: open(path)?, version: (0, 0), target: String::new() };
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the signatures are those of nvrtc.h, and the list has room for the number of entries just asked for.
        let supported = unsafe {
            compiler.function::<unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status>("nvrtcVersion")?(
                &mut major, &mut minor,
            );
            compiler.function::<unsafe extern "C" fn(*mut c_int) -> Status>("nvrtcGetNumSupportedArchs")?(&mut count);
            let mut supported = vec![0u32; count.max(0) as usize];
            compiler.function::<unsafe extern "C" fn(*mut u32) -> Status>("nvrtcGetSupportedArchs")?(
                supported.as_mut_ptr(),
            );
            supported
        };
        compiler.version = (major, minor);
        compiler.target = match supported.into_iter().filter(|&supported| supported <= architecture).max() {
            Some(nearest) if nearest == architecture => format!("sm_{nearest}"),
            Some(nearest) => format!("compute_{nearest}"),
            None => return Err(Failure::Device(format!("NVRTC {major}.{minor} is too new for sm_{architecture}"))),
        };
        Ok(compiler)
    }

    pub fn version(&self) -> String {
        format!("NVRTC {}.{}", self.version.0, self.version.1)
    }

    /// Without contraction, every operation rounds as it does on the CPU. Division and roots are exact by default.
    fn options(&self) -> [String; 4] {
        [format!("--gpu-architecture={}", self.target), "--std=c++17".into(), "--fmad=false".into(), "-w".into()]
    }

    /// Hands `load` the image of a source, which is compiled only if the cache lacks it.
    pub fn compile_cached<T>(&self, cache: &DiskCache, source: &str, load: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
        let key = DiskCache::key(&format!("{} {:?} {source}", self.version(), self.options()));
        cache.load_or_build(key, || self.compile(source), load)
    }

    /// An image for the driver to load.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        self.compile_with(source, &self.options())
    }

    /// With NVRTC's own default, which fuses multiplications into additions.
    pub(crate) fn compile_with_contraction(&self, source: &str) -> Result<Vec<u8>> {
        let mut options = self.options().to_vec();
        options.retain(|option| option != "--fmad=false");
        self.compile_with(source, &options)
    }

    /// Fails if a kernel needs more registers than a thread has, and so spills some to memory.
    pub fn compile_without_spills(&self, source: &str) -> Result<Vec<u8>> {
        let mut options = self.options().to_vec();
        options.retain(|option| option != "-w");
        options.extend(["--warn-on-spills", "--warning-as-error"].map(|option| format!("--ptxas-options={option}")));
        self.compile_with(source, &options)
    }

    fn compile_with(&self, source: &str, options: &[String]) -> Result<Vec<u8>> {
        type Create =
            unsafe extern "C" fn(*mut Program, *const c_char, *const c_char, c_int, Strings, Strings) -> Status;
        type Compile = unsafe extern "C" fn(Program, c_int, Strings) -> Status;
        type Destroy = unsafe extern "C" fn(*mut Program) -> Status;
        let text = |text: &str| CString::new(text).map_err(|error| Failure::Invalid(error.to_string()));
        let source = text(source)?;
        let options = options.iter().map(|option| text(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();

        // SAFETY: the signatures are those of nvrtc.h, the strings outlive the calls, and `destroy` comes last.
        unsafe {
            let create = self.function::<Create>("nvrtcCreateProgram")?;
            let compile = self.function::<Compile>("nvrtcCompileProgram")?;
            let destroy = self.function::<Destroy>("nvrtcDestroyProgram")?;
            let mut program = null_mut();
            self.check(create(&mut program, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null()))?;
            let image = match self.check(compile(program, options.len() as c_int, options.as_ptr())) {
                Ok(()) => self.output(program, if self.target.starts_with("sm_") { "CUBIN" } else { "PTX" }),
                Err(failure) => self.output(program, "ProgramLog").and_then(|log| {
                    let log = String::from_utf8_lossy(&log);
                    Err(Failure::Device(format!("{failure}: {}", log.trim_end_matches(['\0', '\n']))))
                }),
            };
            destroy(&mut program);
            image
        }
    }

    /// # Safety
    /// `program` is alive, and `what` is one of NVRTC's outputs.
    unsafe fn output(&self, program: Program, what: &str) -> Result<Vec<u8>> {
        // SAFETY: every output has these two signatures, and the buffer has the size that the first call gives.
        unsafe {
            let size_of =
                self.function::<unsafe extern "C" fn(Program, *mut usize) -> Status>(&format!("nvrtcGet{what}Size"))?;
            let get = self.function::<unsafe extern "C" fn(Program, *mut u8) -> Status>(&format!("nvrtcGet{what}"))?;
            let mut size = 0;
            self.check(size_of(program, &mut size))?;
            let mut bytes = vec![0; size];
            self.check(get(program, bytes.as_mut_ptr()))?;
            Ok(bytes)
        }
    }

    /// # Safety
    /// `F` is the function's type.
    unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never unloaded.
        let symbol = unsafe { self.library.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|_| Failure::Device(format!("the library has no function {name}")))
    }

    fn check(&self, status: Status) -> Result<()> {
        match status {
            0 => Ok(()),
            _ => Err(Failure::Device(format!("{} failed with status {status}", self.version()))),
        }
    }
}

/// NVRTC keeps global state, so a library stays loaded for good.
fn open(path: &Path) -> Result<&'static Library> {
    // SAFETY: loading runs the library's initialisers. It is NVIDIA's, or one that the user named.
    let library = unsafe { Library::new(path) }.map_err(|error| {
        Failure::Device(std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string))
    })?;
    Ok(Box::leak(Box::new(library)))
}
