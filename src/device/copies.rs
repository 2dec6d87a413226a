//! A GPU's LRU cache of copies: its buffers that the host has too, and which it may therefore evict.

use std::sync::Weak;

use gawky_kernels::Failure;

use super::Device;
use super::stored::{Copies, lock};

#[derive(Default)]
pub(super) struct CopyCache {
    buffers: Vec<(Weak<Copies>, u64)>,
    /// Of all in the list, even those that have since been dropped.
    bytes: u64,
}

impl CopyCache {
    fn forget_dropped(&mut self) {
        self.buffers.retain(|(buffer, _)| buffer.strong_count() > 0);
        self.bytes = self.buffers.iter().map(|(_, bytes)| bytes).sum();
    }
}

impl Device {
    /// The cache may fill half of the budget. A back end makes do with what it leaves, so with more it would run in
    /// tiny blocks and send its results to the host.
    pub(super) fn cache_capacity(&self) -> Option<u64> {
        self.memory_budget().map(|budget| budget / 2)
    }

    /// Evicts copies last used before `now` until there is room for more.
    pub(super) fn reserve_cache(&self, bytes: u64, now: u64) {
        let is_full = |cache: &CopyCache| Some(cache.bytes + bytes) > self.cache_capacity();
        let mut cache = lock(&self.0.copies);
        if is_full(&cache) {
            cache.forget_dropped();
        }
        while is_full(&cache) && self.evict(&mut cache, now) {}
    }

    pub(super) fn cache_copy(&self, copy: Weak<Copies>, bytes: u64) {
        let mut cache = lock(&self.0.copies);
        if cache.buffers.len() == cache.buffers.capacity() {
            cache.forget_dropped();
        }
        cache.buffers.push((copy, bytes));
        cache.bytes += bytes;
    }

    /// Retries work that runs out of memory, for as long as there are copies to evict.
    pub(crate) fn making_room<T>(&self, work: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
        loop {
            match work() {
                Err(Failure::OutOfMemory(_)) if self.evict(&mut lock(&self.0.copies), u64::MAX) => {}
                outcome => return outcome,
            }
        }
    }

    /// Drops the least recently used half of the copies last used before `now`, and tells whether there were any.
    fn evict(&self, cache: &mut CopyCache, now: u64) -> bool {
        let last_use = |(buffer, _): &(Weak<Copies>, u64)| buffer.upgrade().map_or(0, |buffer| buffer.last_use());
        cache.buffers.sort_by_cached_key(last_use);
        let evicted = cache.buffers.iter().take_while(|copy| last_use(copy) < now).count().div_ceil(2);
        for buffer in cache.buffers.drain(..evicted).filter_map(|(buffer, _)| buffer.upgrade()) {
            buffer.drop_copy_on(self);
        }
        cache.forget_dropped();
        evicted > 0
    }
}
