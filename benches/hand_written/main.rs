//! What an NVIDIA GPU does without gawky, for `scripts/gpu-check` to compare gawky with.
//!
//! ```text
//! cargo bench --bench hand_written -- queries LOOPS.cu EVENTS   # lines like those of `gawky adl --json`
//! cargo bench --bench hand_written -- copies BYTES              # the speeds of copies, and of gawky's transfers
//! ```

mod loops;
#[path = "../../src/bin/gawky/adl/synthetic.rs"]
mod synthetic;

use std::time::Instant;
use std::{env, fs};

use cudarc::driver::CudaContext;
use cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
use gawky_cuda::CudaDriver;
use gawky_shaders::Driver;
use serde_json::json;

use self::loops::{Fallible, HandWritten};

const REPEATS: usize = 5;

fn main() -> Fallible<()> {
    let arguments: Vec<String> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["queries", source, events] => queries(&fs::read_to_string(source)?, events.parse()?),
        ["copies", bytes] => copies(bytes.parse()?),
        // A plain `cargo bench` runs every benchmark, with or without a GPU.
        [] => {
            eprintln!("skipped hand_written: give it `queries LOOPS.cu EVENTS` or `copies BYTES`");
            Ok(())
        }
        _ => Err("usage: hand_written queries LOOPS.cu EVENTS | copies BYTES".into()),
    }
}

/// The seconds of the fastest of several runs.
fn fastest<T>(mut work: impl FnMut() -> Fallible<T>) -> Fallible<f64> {
    (0..REPEATS).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|_| best.min(start.elapsed().as_secs_f64()))
    })
}

fn queries(source: &str, count: usize) -> Fallible<()> {
    let (driver, events) = (CudaDriver::open(0)?, synthetic::events(count)?);
    let processors = CudaContext::new(0)?.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32;
    for query in 1..=8 {
        let kernel = HandWritten::new(&driver, source, query, &events)?;
        // Where the work varies from event to event, more workgroups even it out.
        let workgroups = processors * if query < 4 { 8 } else { 32 };
        let filled = kernel.run(workgroups)?.into_iter().take(if query == 6 { 2 } else { 1 });
        let histograms: Vec<_> = filled.map(|counts| json!({"counts": counts})).collect();
        let seconds = fastest(|| kernel.run(workgroups))?;
        println!("{}", json!({"query": query, "events": count, "compute_seconds": seconds, "histograms": histograms}));
    }
    Ok(())
}

fn copies(bytes: usize) -> Fallible<()> {
    let (driver, mut host) = (CudaDriver::open(0)?, vec![1u8; bytes / 4 * 4]);
    let size = host.len() as u64;
    let (first, second) = (driver.allocate(size)?, driver.allocate(size)?);
    let finished = |issued: gawky_kernels::Result<()>| Ok(issued.and_then(|()| driver.synchronize())?);
    let upload = fastest(|| finished(driver.write(&first, 0, &host)))?;
    let within = fastest(|| finished(driver.copy(&first, 0..size, &second, 0)))?;
    let download = fastest(|| finished(driver.read(&mut [(&second, 0, &mut host)])))?;
    let (pinned_upload, pinned_download) = pinned_copies(host.len())?;

    let speed = |seconds: f64| size as f64 / seconds / 1e9;
    println!("copy within the device: {:.1} GB/s read and written", 2.0 * speed(within));
    for (name, own, pinned) in [("upload", upload, pinned_upload), ("download", download, pinned_download)] {
        let share = 100.0 * pinned / own;
        println!(
            "{name}: {:.1} GB/s, which is {share:.0}% of {:.1} GB/s with pinned memory",
            speed(own),
            speed(pinned)
        );
    }
    Ok(())
}

/// The seconds of one copy from pinned memory to the device, and of one back.
fn pinned_copies(bytes: usize) -> Fallible<(f64, f64)> {
    use cudarc::driver::result::{self, stream};
    let context = CudaContext::new(0)?;
    context.bind_to_thread()?;
    let queue = stream::create(stream::StreamKind::NonBlocking)?;
    // SAFETY: both allocations have this many bytes, the host's is initialised before it is borrowed, and each copy is
    // waited for.
    unsafe {
        let (start, device) = (result::malloc_host(bytes, 0)?.cast::<u8>(), result::malloc_sync(bytes)?);
        start.write_bytes(1, bytes);
        let host = std::slice::from_raw_parts_mut(start, bytes);
        let upload = fastest(|| Ok(result::memcpy_htod_async(device, host, queue).and(stream::synchronize(queue))?))?;
        let download = fastest(|| Ok(result::memcpy_dtoh_async(host, device, queue).and(stream::synchronize(queue))?))?;
        result::free_host(start.cast()).and(result::free_sync(device)).and(stream::destroy(queue))?;
        Ok((upload, download))
    }
}
