//! The buffers that plans start from: stored already, or loaded when a plan first needs them.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use gawky_kernels::HostBuffer;

use super::Domain;
use super::key::identified_by_key;
use crate::device::{Kept, Stored};
use crate::error::Result;
use crate::types::Storage;

#[derive(Clone)]
pub(crate) struct Source(Arc<SourceData>);

struct SourceData {
    key: u64,
    storage: Storage,
    stored: OnceLock<Stored>,
    loader: Option<Loader>,
    latest_trace: AtomicU64,
    is_full_mask: AtomicBool,
    is_volatile: AtomicBool,
    adopted: Mutex<Vec<Kept>>,
}

identified_by_key!(Source);

struct Loader {
    load: Box<dyn Fn() -> Result<HostBuffer> + Send + Sync>,
    origin: Option<(Arc<dyn Prefetch>, String)>,
    comparison: OnceLock<Source>,
}

/// Something that loads better when it knows everything that a plan is about to ask for.
pub(crate) trait Prefetch: Send + Sync {
    fn prefetch(&self, names: &[&str]) -> Result<()>;

    /// If a buffer lies under offsets that may be another column's, until it is loaded and they are compared: the
    /// member of the group that it belongs to. Loading any buffer of that member compares them.
    fn needs_comparison(&self, _name: &str) -> Option<String> {
        None
    }
}

impl Source {
    fn new(storage: Storage, stored: OnceLock<Stored>, loader: Option<Loader>) -> Source {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Source(Arc::new(SourceData {
            key: NEXT.fetch_add(1, Relaxed),
            storage,
            stored,
            loader,
            latest_trace: 0.into(),
            is_full_mask: false.into(),
            is_volatile: false.into(),
            adopted: Mutex::default(),
        }))
    }

    pub fn stored(storage: Storage, stored: Stored) -> Source {
        Source::new(storage, stored.into(), None)
    }

    /// `origin` is told this buffer's name, with the others that a plan needs from it, before any is loaded.
    pub fn lazy(
        storage: Storage,
        origin: Option<(Arc<dyn Prefetch>, String)>,
        load: impl Fn() -> Result<HostBuffer> + Send + Sync + 'static,
    ) -> Source {
        Source::new(
            storage,
            OnceLock::new(),
            Some(Loader { load: Box::new(load), origin, comparison: OnceLock::new() }),
        )
    }

    /// If it [needs one](Prefetch::needs_comparison): its member, and a single `false` whose loading makes the
    /// comparison or fails.
    pub fn comparison(&self) -> Option<(String, Source)> {
        let loader = self.0.loader.as_ref().filter(|_| self.loaded().is_none())?;
        let (origin, name) = loader.origin.clone()?;
        let member = origin.needs_comparison(&name)?;
        let compare = move || origin.prefetch(&[&name]).map(|()| vec![false].into());
        let comparison = loader.comparison.get_or_init(|| Source::lazy(Storage::Bool, loader.origin.clone(), compare));
        Some((member, comparison.clone()))
    }

    /// A length: one int64.
    pub fn length(length: usize) -> Source {
        HostBuffer::from(vec![length as i64]).into()
    }

    pub fn storage(&self) -> Storage {
        self.0.storage
    }

    /// As [`Node::latest_trace`](super::Node::latest_trace), for a checkpoint.
    pub(in crate::plan) fn latest_trace(&self) -> u64 {
        self.0.latest_trace.load(Relaxed)
    }

    pub(in crate::plan) fn set_latest_trace(&self, trace: u64) {
        self.0.latest_trace.store(trace, Relaxed);
    }

    pub fn loaded(&self) -> Option<&Stored> {
        self.0.stored.get()
    }

    /// Whether it was loaded lazily, and turned out to be a byte mask of ones.
    pub(in crate::plan) fn is_full_mask(&self) -> bool {
        self.0.is_full_mask.load(Relaxed)
    }

    /// Says that another library may write to its memory, so that nothing computed from it is kept.
    pub fn set_volatile(&self) {
        self.0.is_volatile.store(true, Relaxed);
    }

    pub(in crate::plan) fn is_volatile(&self) -> bool {
        self.0.is_volatile.load(Relaxed)
    }

    /// Keeps something that is computed from it in a device's store, until it goes or the store evicts that.
    pub(in crate::plan) fn adopt(&self, kept: &Kept) {
        let mut adopted = self.0.adopted.lock().unwrap_or_else(PoisonError::into_inner);
        if adopted.len() == adopted.capacity() {
            adopted.retain(|kept| !kept.is_evicted());
        }
        adopted.push(kept.clone());
    }

    /// The value of a [length](Source::length), if it is at hand.
    pub fn known_length(&self) -> Option<usize> {
        Some(self.loaded()?.in_host_memory()?.get(0).as_int() as usize)
    }

    /// No lock is held while loading, so two threads may both load; the first to finish wins.
    pub fn load(&self) -> Result<Stored> {
        if let (None, Some(loader)) = (self.loaded(), &self.0.loader) {
            let buffer = (loader.load)()?;
            let all_ones = |bytes: &[u8]| bytes.iter().fold(true, |all, &byte| all & (byte == 1));
            let is_full_mask = self.storage() == Storage::I8 && buffer.bytes().chunks(1024).all(all_ones);
            self.0.is_full_mask.store(is_full_mask, Relaxed);
            let _ = self.0.stored.set(buffer.into());
        }
        Ok(self.loaded().expect("a source is stored or has a loader").clone())
    }

    pub fn to_host(&self) -> Result<HostBuffer> {
        Ok(Stored::to_host(&[self.load()?])?.remove(0))
    }

    pub fn load_all<'a>(sources: impl IntoIterator<Item = &'a Source>) -> Result<Vec<Stored>> {
        let sources: Vec<&Source> = sources.into_iter().collect();
        let pending = sources.iter().filter(|source| source.loaded().is_none());
        let mut named: Vec<_> = pending.filter_map(|source| source.0.loader.as_ref()?.origin.as_ref()).collect();
        while let Some(&(origin, _)) = named.first() {
            let batch = named.extract_if(.., |(other, _)| Arc::ptr_eq(other, origin));
            origin.prefetch(&batch.map(|(_, name)| name.as_str()).collect::<Vec<_>>())?;
        }
        sources.into_iter().map(Source::load).collect()
    }
}

impl From<HostBuffer> for Source {
    fn from(buffer: HostBuffer) -> Source {
        Source::stored(buffer.dtype(), buffer.into())
    }
}

/// The largest source that a node is computed from, which stands for the data that it belongs to: a file, or a chunk.
#[derive(Clone)]
pub(in crate::plan) struct Anchor {
    source: Weak<SourceData>,
    key: u64,
    /// Its length, or if that is not known yet, the length of its array.
    pub rows: usize,
}

impl Anchor {
    pub fn new(source: &Source, domain: &Domain) -> Anchor {
        let rows = domain.lineage().find_map(Domain::known_length).unwrap_or(0);
        Anchor { source: Arc::downgrade(&source.0), key: source.0.key, rows }
    }

    /// Of equals, the newest, which is likely to go first.
    pub fn largest<'a>(all: impl Iterator<Item = &'a Anchor>) -> Option<Anchor> {
        all.max_by_key(|anchor| (anchor.rows, anchor.key)).cloned()
    }

    pub fn source(&self) -> Option<Source> {
        self.source.upgrade().map(Source)
    }

    /// Whether its node alone holds it. An array that it is stored in would too.
    pub fn is_abandoned(&self) -> bool {
        self.source.strong_count() == 1
    }

    /// Hundreds of smaller sources together are not worth an evaluation of their own.
    pub fn dwarfs(&self, length: usize) -> bool {
        self.rows >= 4096 && self.rows / 8 >= length
    }
}

impl PartialEq for Anchor {
    fn eq(&self, other: &Anchor) -> bool {
        self.key == other.key
    }
}
