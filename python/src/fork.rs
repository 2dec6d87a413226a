//! Running in a forked process, which has its parent's thread pools, locks and drivers without their threads.
//!
//! The CPU works there, on a new pool. Where that is not enough, every call is refused instead of waiting for ever.
//! The state here changes only under the GIL.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

crate::exports! {
    fn check_process;
}

/// The process that made the latest call, or 0.
static PROCESS: AtomicU32 = AtomicU32::new(0);
/// One that is in progress in another thread at a fork may hold a lock.
static CALLS_IN_PROGRESS: AtomicUsize = AtomicUsize::new(0);
static IS_UNFORKABLE: AtomicBool = AtomicBool::new(false);
static IS_FORK: AtomicBool = AtomicBool::new(false);
static IS_REFUSED: AtomicBool = AtomicBool::new(false);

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

/// Notes that a driver has been loaded, or that a device has threads of its own. Neither survives a fork.
pub fn forbid_if(is_unforkable: bool) {
    IS_UNFORKABLE.fetch_or(is_unforkable, Relaxed);
}

pub fn enter() -> PyResult<InProgress> {
    let process = std::process::id();
    if ![0, process].contains(&PROCESS.swap(process, Relaxed)) {
        // A thread cannot leave its pool, so a fork of a fork gets no new one.
        let is_fork_of_fork = IS_FORK.swap(true, Relaxed);
        IS_REFUSED
            .fetch_or(is_fork_of_fork || IS_UNFORKABLE.load(Relaxed) || CALLS_IN_PROGRESS.load(Relaxed) > 0, Relaxed);
    }
    if IS_REFUSED.load(Relaxed) || IS_FORK.load(Relaxed) && !join_new_pool() {
        return Err(PyRuntimeError::new_err(
            "gawky cannot run in this forked process, whose parent was computing or had opened a device other than \
             plain \"cpu\"; start workers with multiprocessing's \"spawn\"",
        ));
    }
    CALLS_IN_PROGRESS.fetch_add(1, Relaxed);
    Ok(InProgress(()))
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
