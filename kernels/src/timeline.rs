//! When each kernel, transfer and compilation ran, while a profile is being taken.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::thread::ThreadId;
use std::time::Instant;

#[derive(Clone, Debug)]
pub struct Event {
    /// `stage`, `kernel`, `compile`, `upload` or `download`.
    pub category: &'static str,
    pub name: String,
    /// The size of the buffers that it was given.
    pub bytes: u64,
    pub thread: ThreadId,
    pub start: Instant,
    pub stop: Instant,
}

#[derive(Debug, Default)]
pub struct Timeline {
    watchers: AtomicUsize,
    events: Mutex<Vec<Event>>,
}

impl Timeline {
    /// The events, from any thread, that start while `work` runs.
    pub fn watch<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<Event>) {
        struct Watcher<'a>(&'a Timeline);
        impl Drop for Watcher<'_> {
            fn drop(&mut self) {
                let mut events = self.0.events.lock().unwrap_or_else(PoisonError::into_inner);
                if self.0.watchers.fetch_sub(1, Relaxed) == 1 {
                    events.clear();
                }
            }
        }
        self.watchers.fetch_add(1, Relaxed);
        let (_watcher, start) = (Watcher(self), Instant::now());
        let result = work();
        let events = self.events.lock().unwrap_or_else(PoisonError::into_inner);
        (result, events.iter().filter(|event| event.start >= start).cloned().collect())
    }

    pub fn is_watched(&self) -> bool {
        self.watchers.load(Relaxed) > 0
    }

    /// Runs `work`, and if anything is watching, times it. `describe` gives its name and bytes.
    pub fn record<T>(
        &self,
        category: &'static str,
        describe: impl FnOnce(&T) -> (String, u64),
        work: impl FnOnce() -> T,
    ) -> T {
        if !self.is_watched() {
            return work();
        }
        let start = Instant::now();
        let result = work();
        let (stop, (name, bytes)) = (Instant::now(), describe(&result));
        let event = Event { category, name, bytes, thread: std::thread::current().id(), start, stop };
        self.events.lock().unwrap_or_else(PoisonError::into_inner).push(event);
        result
    }
}
