//! The buffers that a device keeps from one evaluation to the next. The planner decides which: see `plan::execute::keep`.
//!
//! The store only finds buffers and evicts them. It does not own them: a [`Kept`] is held by the node that it was
//! computed for, so it goes when no array can reach that node. A node that is recorded anew for each use is gone
//! between uses, so its buffer is *adopted* by something that lives longer, a source that it is computed from. An
//! adopted buffer that no node holds is an *orphan*, and orphans get only a small part of the budget.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use gawky_cpu::MemoryBudget;
use gawky_kernels::BackendKind;
use rustc_hash::FxHashMap;

use super::stored::lock;
use super::{Device, Recent, Stored, require_memory};

/// The host's budget is an eighth of its free memory, and no more than this, since many processes may share it.
const MAX_HOST_BUDGET: u64 = 2 << 30;

/// The system is asked for room this much at a time, since asking costs as much as a small evaluation.
const CLAIM_BYTES: u64 = 32 << 20;

const ORPHAN_BYTES: u64 = 64 << 20;

/// What even a single number counts for, which bounds the number of entries.
const MIN_ENTRY_BYTES: u64 = 16 << 10;

/// The nodes whose history is remembered: those of a few hundred evaluations.
const HISTORY: usize = 1 << 15;

/// A buffer in a store, until the last clone is dropped or the store evicts it.
#[derive(Clone)]
pub(crate) struct Kept(Arc<Mutex<Option<Entry>>>);

struct Entry {
    found: Contents,
    /// What says which positions its elements are at, if those were computed too.
    within: Option<Kept>,
    last_use: u64,
    is_adopted: bool,
}

#[derive(Clone)]
pub(crate) struct Contents {
    pub buffer: Stored,
    /// For a buffer that says where others lie, how many positions it gives.
    pub items: usize,
}

pub(crate) struct Store {
    budget: u64,
    entries: FxHashMap<u128, Weak<Mutex<Option<Entry>>>>,
    /// Counts evaluations.
    clock: u64,
    /// What it held when it was last trimmed, and what it has gained since.
    held_bytes: u64,
    added_bytes: u64,
    /// What is left of the room that the system last said it had.
    unclaimed_bytes: u64,
    /// Buffers that evaluations have read.
    pub reused: u64,
    /// The nodes that evaluations have computed.
    pub seen: Recent<u128, ()>,
    /// For shapes of nodes that were needed again, how many more times one is kept on that evidence.
    pub credit: Recent<u64, u8>,
}

impl Kept {
    pub fn is_evicted(&self) -> bool {
        lock(&self.0).is_none()
    }

    fn evict(&self) {
        let _entry = lock(&self.0).take();
    }
}

impl Entry {
    fn bytes(&self) -> u64 {
        self.found.buffer.bytes().max(MIN_ENTRY_BYTES)
    }
}

impl Store {
    fn new(budget: u64) -> Store {
        let (seen, credit) = (Recent::new(HISTORY), Recent::new(HISTORY));
        Store {
            budget,
            entries: FxHashMap::default(),
            clock: 0,
            held_bytes: 0,
            added_bytes: 0,
            unclaimed_bytes: 0,
            reused: 0,
            seen,
            credit,
        }
    }

    pub fn budget(&self) -> u64 {
        self.budget
    }

    /// Whether the host has room for so many more bytes twice over, since an evaluation needs memory of its own.
    pub fn claim_host_memory(&mut self, bytes: u64) -> bool {
        if bytes > self.unclaimed_bytes {
            let asked = bytes.max(CLAIM_BYTES);
            if require_memory(usize::try_from(asked.saturating_mul(2)).unwrap_or(usize::MAX)).is_err() {
                return false;
            }
            self.unclaimed_bytes = asked;
        }
        self.unclaimed_bytes -= bytes;
        true
    }

    /// Whether [`Store::get`] is worth asking.
    pub fn may_have(&self, key: u128) -> bool {
        self.entries.contains_key(&key)
    }

    /// A buffer is valid only within the very buffer that it was computed beside.
    pub fn get(&self, key: u128, within: Option<&Kept>) -> Option<(Kept, Contents)> {
        let kept = Kept(self.entries.get(&key)?.upgrade()?);
        let address = |kept: &Kept| Arc::as_ptr(&kept.0);
        let is_valid = |entry: &&Entry| entry.within.as_ref().map(address) == within.map(address);
        let found = lock(&kept.0).as_ref().filter(is_valid)?.found.clone();
        Some((kept, found))
    }

    pub fn touch(&mut self, kept: &Kept) {
        lock(&kept.0).iter_mut().for_each(|entry| entry.last_use = self.clock);
        self.reused += 1;
    }

    pub fn insert(&mut self, key: u128, found: Contents, within: Option<Kept>, is_adopted: bool) -> Kept {
        let entry = Entry { found, within, last_use: self.clock, is_adopted };
        self.added_bytes += entry.bytes();
        let kept = Kept(Arc::new(Mutex::new(Some(entry))));
        if let Some(replaced) = self.entries.insert(key, Arc::downgrade(&kept.0)).and_then(|old| old.upgrade()) {
            Kept(replaced).evict();
        }
        kept
    }

    /// Ends an evaluation. Trimming visits every entry, so it waits until enough has been added.
    pub fn settle(&mut self) {
        if self.held_bytes + self.added_bytes > self.budget || self.added_bytes > ORPHAN_BYTES / 8 {
            self.trim();
        }
        self.clock += 1;
    }

    /// Evicts the least recently used. What this evaluation used is no orphan, since it will likely be asked for again.
    fn trim(&mut self) {
        let mut all = self.live();
        all.sort_by_cached_key(|kept| Reverse(lock(&kept.0).as_ref().map(|entry| entry.last_use)));
        let (mut held, mut orphans) = (0, 0);
        for kept in all {
            // One reference is the adopter's, and one is this loop's.
            let is_unheld = Arc::strong_count(&kept.0) <= 2;
            let facts = |entry: &Entry| (entry.bytes(), entry.is_adopted && is_unheld && entry.last_use < self.clock);
            let Some((bytes, is_orphan)) = lock(&kept.0).as_ref().map(facts) else { continue };
            let as_orphan = if is_orphan { bytes } else { 0 };
            if held + bytes > self.budget || orphans + as_orphan > ORPHAN_BYTES {
                kept.evict();
            } else {
                (held, orphans) = (held + bytes, orphans + as_orphan);
            }
        }
        self.entries.retain(|_, entry| entry.upgrade().is_some_and(|entry| !Kept(entry).is_evicted()));
        (self.held_bytes, self.added_bytes) = (held, 0);
    }

    fn live(&self) -> Vec<Kept> {
        self.entries.values().filter_map(Weak::upgrade).map(Kept).collect()
    }

    pub(super) fn bytes(&self) -> u64 {
        self.live().iter().filter_map(|kept| Some(lock(&kept.0).as_ref()?.found.buffer.bytes())).sum()
    }
}

impl Device {
    /// Sets the most bytes of intermediate results that it keeps for later evaluations. With 0 it keeps none.
    ///
    /// By default that is a quarter of a GPU's [budget](Device::memory_budget), and on the CPU an eighth of the free
    /// memory, up to 2 GiB.
    pub fn set_kept_budget(&self, bytes: u64) {
        let mut store = self.store();
        store.budget = bytes;
        store.trim();
    }

    /// Drops the intermediate results that it has kept, and its memory of what it has computed. A benchmark calls this
    /// before each repeat, which would otherwise find its answer ready.
    ///
    /// ```
    /// let device = gawky::Device::open(gawky::DeviceOptions::named("cpu").threads(1))?;
    /// let x = gawky::Array::from(vec![1.0, 2.0]).to_device(&device);
    /// for _ in 0..3 {
    ///     device.forget_kept();
    ///     x.exp().sum(0).item::<f64>()?;
    /// }
    /// assert_eq!(device.counters().reused, 0);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    pub fn forget_kept(&self) {
        let mut store = self.store();
        store.live().iter().for_each(Kept::evict);
        *store = Store { reused: store.reused, ..Store::new(store.budget) };
    }

    pub(crate) fn store(&self) -> MutexGuard<'_, Store> {
        let budget = || match self.memory_budget() {
            // It is the oracle of what is kept, too.
            _ if self.kind() == BackendKind::Interpreter => 0,
            Some(budget) => budget / 4,
            None => (MemoryBudget::default().free() as u64 / 8).min(MAX_HOST_BUDGET),
        };
        lock(self.0.store.get_or_init(|| Mutex::new(Store::new(budget()))))
    }
}
