//! Threads share a GPU, and take turns only when its memory is too little for them all.

use std::sync::{LockResult, RwLockReadGuard, RwLockWriteGuard};

use super::Device;

/// A thread's place on a GPU. It lasts while the thread holds memory there that no other can evict: intermediate
/// results, an upload that is not yet listed among the copies, or a buffer that is not yet in the store.
#[derive(Default)]
pub(crate) struct Turn<'a> {
    _shared: Option<LockResult<RwLockReadGuard<'a, ()>>>,
    _alone: Option<LockResult<RwLockWriteGuard<'a, ()>>>,
}

impl Turn<'_> {
    /// Comes before work on the CPU, whose threads may themselves be waiting for a turn.
    pub fn give_up(&mut self) {
        *self = Turn::default();
    }
}

impl Device {
    /// A turn beside those of other threads.
    pub(crate) fn shared_turn(&self) -> Turn<'_> {
        Turn { _shared: self.is_gpu().then(|| self.0.turn.read()), _alone: None }
    }

    /// Waits until it has the GPU to itself.
    pub(crate) fn exclusive_turn(&self) -> Turn<'_> {
        Turn { _shared: None, _alone: self.is_gpu().then(|| self.0.turn.write()) }
    }
}
