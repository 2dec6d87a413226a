//! Compiles a folder of CUDA C++ with NVIDIA's NVRTC, which needs no GPU: `nvrtc_check ARCHITECTURE FOLDER`.
//!
//! With `--no-spills` after those, nothing is cached, and a kernel that spills registers fails.

use std::error::Error;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{env, fs, io, thread};

use gawky_cuda::Compiler;
use gawky_kernels::Failure;
use gawky_shaders::DiskCache;

const NEWEST_CUDA: u32 = 13;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let (architecture, folder, no_spills) = match &arguments[..] {
        [architecture, folder] => (architecture, folder, false),
        [architecture, folder, flag] if flag == "--no-spills" => (architecture, folder, true),
        _ => return Err("usage: nvrtc_check 90 FOLDER [--no-spills]".into()),
    };
    let files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    let (compiler, cache) = (Compiler::find(NEWEST_CUDA, architecture.parse()?)?, DiskCache::from_environment("cuda"));

    let check = |source: String| match no_spills {
        true => require_machine_code(&compiler.compile_without_spills(&source)?),
        false => compiler.compile_cached(&cache, &source, require_machine_code),
    };
    let (next, failures) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while let Some(file) = files.get(next.fetch_add(1, Relaxed)) {
            let source = fs::read_to_string(file).map_err(|error| Failure::Invalid(error.to_string()));
            if let Err(failure) = source.and_then(check) {
                eprintln!("{}: {failure}", file.display());
                failures.fetch_add(1, Relaxed);
            }
        }
    };
    let threads = thread::available_parallelism()?.get();
    thread::scope(|scope| (0..threads).for_each(|_| _ = scope.spawn(work)));

    let compiled = files.len() - failures.into_inner();
    println!("{} compiled {compiled} of {} kernels for sm_{architecture}", compiler.version(), files.len());
    if compiled == files.len() && compiled > 0 { Ok(()) } else { Err("the check failed".into()) }
}

/// An ELF file whose machine is `EM_CUDA`.
fn require_machine_code(image: &[u8]) -> Result<(), Failure> {
    match image {
        [0x7f, b'E', b'L', b'F', rest @ ..] if rest.get(14) == Some(&190) => Ok(()),
        _ => Err(Failure::Device("the image is not NVIDIA machine code".into())),
    }
}
