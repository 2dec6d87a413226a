//! A GPU's guests: its buffers that the host has too, and which it may therefore evict.

use std::sync::Weak;

use gawky_kernels::Failure;

use super::Device;
use super::stored::{Copies, lock};

#[derive(Default)]
pub(super) struct Guests {
    buffers: Vec<(Weak<Copies>, u64)>,
    /// Of all in the list, even those that have since been dropped.
    bytes: u64,
}

impl Guests {
    fn forget_dropped(&mut self) {
        self.buffers.retain(|(buffer, _)| buffer.strong_count() > 0);
        self.bytes = self.buffers.iter().map(|(_, bytes)| bytes).sum();
    }
}

impl Device {
    /// Guests may fill half of the budget. A back end makes do with what they leave, so with more it would run in
    /// tiny blocks and send its results to the host.
    pub(super) fn room_for_guests(&self) -> Option<u64> {
        self.memory_budget().map(|budget| budget / 2)
    }

    /// Evicts copies last used before `now` until there is room for more.
    pub(super) fn expect_guests(&self, bytes: u64, now: u64) {
        let is_full = |guests: &Guests| Some(guests.bytes + bytes) > self.room_for_guests();
        let mut guests = lock(&self.0.guests);
        if is_full(&guests) {
            guests.forget_dropped();
        }
        while is_full(&guests) && self.evict(&mut guests, now) {}
    }

    pub(super) fn admit(&self, guest: Weak<Copies>, bytes: u64) {
        let mut guests = lock(&self.0.guests);
        if guests.buffers.len() == guests.buffers.capacity() {
            guests.forget_dropped();
        }
        guests.buffers.push((guest, bytes));
        guests.bytes += bytes;
    }

    /// Retries work that runs out of memory, for as long as there are copies to evict.
    pub(crate) fn making_room<T>(&self, work: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
        loop {
            match work() {
                Err(Failure::OutOfMemory(_)) if self.evict(&mut lock(&self.0.guests), u64::MAX) => {}
                outcome => return outcome,
            }
        }
    }

    /// Drops the least recently used half of the copies last used before `now`, and tells whether there were any.
    fn evict(&self, guests: &mut Guests, now: u64) -> bool {
        let last_use = |(buffer, _): &(Weak<Copies>, u64)| buffer.upgrade().map_or(0, |buffer| buffer.last_use());
        guests.buffers.sort_by_cached_key(last_use);
        let evicted = guests.buffers.iter().take_while(|guest| last_use(guest) < now).count().div_ceil(2);
        for buffer in guests.buffers.drain(..evicted).filter_map(|(buffer, _)| buffer.upgrade()) {
            buffer.drop_copy_on(self);
        }
        guests.forget_dropped();
        evicted > 0
    }
}
