//! Wall time, and on Unix the process's CPU time and peak memory.

use std::time::Instant;

/// Seconds.
#[derive(Clone, Copy, Default)]
pub struct Elapsed {
    pub wall: f64,
    pub cpu: Option<f64>,
}

impl Elapsed {
    pub fn least(self, other: Option<Elapsed>) -> Elapsed {
        let other = other.unwrap_or(self);
        Elapsed { wall: self.wall.min(other.wall), cpu: self.cpu.zip(other.cpu).map(|(a, b)| a.min(b)) }
    }
}

pub fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(T, Elapsed), E> {
    let (start, before) = (Instant::now(), usage());
    let result = work()?;
    let wall = start.elapsed().as_secs_f64();
    Ok((result, Elapsed { wall, cpu: before.zip(usage()).map(|(before, after)| after.0 - before.0) }))
}

/// Bytes.
pub fn peak_memory() -> Option<u64> {
    usage().map(|(_, bytes)| bytes)
}

#[cfg(unix)]
fn usage() -> Option<(f64, u64)> {
    let mut usage = std::mem::MaybeUninit::uninit();
    // SAFETY: the pointer has room for one `rusage`, which is read only if the call has filled it.
    let usage = unsafe { (libc::getrusage(libc::RUSAGE_SELF, usage.as_mut_ptr()) == 0).then(|| usage.assume_init()) }?;
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let unit = if cfg!(target_vendor = "apple") { 1 } else { 1024 };
    Some((seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as u64 * unit))
}

#[cfg(not(unix))]
fn usage() -> Option<(f64, u64)> {
    None
}
