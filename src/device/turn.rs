//! Threads share a GPU, and take turns only when its memory is too little for them all.

use std::sync::{LockResult, RwLockReadGuard, RwLockWriteGuard};

use super::Device;
use crate::error::{ErrorKind, Result};

/// A thread's place on a GPU, while it holds intermediate results there.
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
    /// Runs work beside that of other threads. If they leave it no memory, it runs again once it has the GPU to itself.
    pub(crate) fn alone_if_short<T>(&self, work: impl Fn(&mut Turn) -> Result<T>) -> Result<T> {
        if !self.is_gpu() {
            return work(&mut Turn::default());
        }
        let beside_others = work(&mut Turn { _shared: Some(self.0.turn.read()), _alone: None });
        match beside_others {
            Err(error) if error.kind() == ErrorKind::Memory => {
                work(&mut Turn { _shared: None, _alone: Some(self.0.turn.write()) })
            }
            outcome => outcome,
        }
    }
}
