//! What a device has done so far.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Timeline;

#[derive(Debug, Default)]
pub struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Relaxed);
    }

    pub fn raise_to(&self, value: u64) {
        self.0.fetch_max(value, Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }
}

#[derive(Debug, Default)]
pub struct Counters {
    /// Kernels launched. On the host, stages run.
    pub launches: Counter,
    /// Times that the host waited for data from the device.
    pub readbacks: Counter,
    pub bytes_uploaded: Counter,
    pub bytes_downloaded: Counter,
    /// The most memory that the back end has held at once.
    pub peak_bytes: Counter,
    /// Kernels compiled, and not found in a cache.
    pub compilations: Counter,
    /// Pieces of work that ran on the CPU because the device could not run them.
    pub fallbacks: Counter,
    pub timeline: Timeline,
}
