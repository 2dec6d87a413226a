//! Running in a forked process, which has its parent's thread pools, locks and drivers without their threads.
//!
//! The plain CPU works there, on a new pool. What would wait for ever is refused. The state here changes only under the
//! GIL.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use gawky::Device;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

crate::exports! {
    fn check_process;
}

/// The process that made the latest call, or 0.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// One that is in progress in another thread at a fork may hold a lock.
static CALLS_IN_PROGRESS: AtomicUsize = AtomicUsize::new(0);
/// Whether a driver has been loaded, or a device has threads of its own. Neither survives a fork.
static HAS_OTHER_DEVICES: AtomicBool = AtomicBool::new(false);
static IS_FORK: AtomicBool = AtomicBool::new(false);
static REFUSES_OTHER_DEVICES: AtomicBool = AtomicBool::new(false);
static REFUSES_ALL: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HAS_NEW_POOL: Cell<bool> = const { Cell::new(false) };
}

/// A call into the library, until it is dropped.
pub struct InProgress(());

impl Drop for InProgress {
    fn drop(&mut self) {
        CALLS_IN_PROGRESS.fetch_sub(1, Relaxed);
    }
}

fn notice_fork() {
    let process = std::process::id();
    if ![0, process].contains(&PROCESS.swap(process, Relaxed)) {
        // A thread cannot leave its pool, so a fork of a fork gets no new one.
        let is_fork_of_fork = IS_FORK.swap(true, Relaxed);
        REFUSES_ALL.fetch_or(is_fork_of_fork || CALLS_IN_PROGRESS.load(Relaxed) > 0, Relaxed);
        REFUSES_OTHER_DEVICES.store(HAS_OTHER_DEVICES.load(Relaxed), Relaxed);
    }
}

fn refusal(what: &str) -> PyErr {
    PyRuntimeError::new_err(format!("{what}; start workers with multiprocessing's \"spawn\""))
}

/// Comes before any call into the library.
pub fn enter() -> PyResult<InProgress> {
    notice_fork();
    if REFUSES_ALL.load(Relaxed) || IS_FORK.load(Relaxed) && !join_new_pool() {
        return Err(refusal("gawky cannot run in a fork of a fork, or of a process that was computing"));
    }
    CALLS_IN_PROGRESS.fetch_add(1, Relaxed);
    Ok(InProgress(()))
}

/// Comes before opening or using a device other than the plain CPU.
pub fn use_other_device() -> PyResult<()> {
    notice_fork();
    HAS_OTHER_DEVICES.store(true, Relaxed);
    if REFUSES_OTHER_DEVICES.load(Relaxed) {
        return Err(refusal("only the device \"cpu\" works in a fork of a process that has opened another"));
    }
    Ok(())
}

/// Comes before using a device.
pub fn use_device(device: &Device) -> PyResult<()> {
    if *device == Device::cpu() { Ok(()) } else { use_other_device() }
}

/// Parallel work goes to the pool that its thread belongs to, and so not to the global one, whose threads are gone.
fn join_new_pool() -> bool {
    if !HAS_NEW_POOL.get() {
        HAS_NEW_POOL.set(rayon::ThreadPoolBuilder::new().use_current_thread().build().map(std::mem::forget).is_ok());
    }
    HAS_NEW_POOL.get()
}

/// Raises what any call would in a forked process that is refused.
#[pyfunction]
fn check_process() -> PyResult<()> {
    enter().map(drop)
}
