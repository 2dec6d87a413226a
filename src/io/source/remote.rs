//! Sources whose reads are slow to start: nearby ranges become one request, and requests run concurrently.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use bytes::Bytes;
use gawky_kernels::cancel;

use super::url::without_secrets;
use super::{ByteSource, changed};
use crate::cancellation;
use crate::device::pooled;
use crate::error::{Error, ErrorKind, Result, error};
use crate::io::file::printable;

/// Ranges this close are merged, and no lone read asks for less: these bytes take less time than a round trip.
pub(super) const READ_AHEAD: u64 = 16 << 10;
/// A longer range is divided, so that it too is fetched concurrently, and a retry repeats little.
const MAX_REQUEST: usize = 4 << 20;
pub(super) const MAX_CONCURRENT_REQUESTS: usize = 8;
/// How many blocks of metadata are remembered.
const RECENT_BLOCKS: usize = 4;

/// Some bytes, after their position in the file.
pub(super) type Block = (u64, Bytes);

/// Blocks in ascending order, which serve reads until this is dropped.
#[derive(Default)]
pub(in crate::io) struct Prefetched {
    _blocks: Arc<Vec<Block>>,
}

pub(super) struct Remote {
    path: PathBuf,
    source: Box<dyn ByteSource>,
    size: u64,
    version: String,
    cache: Mutex<Cache>,
}

struct Cache {
    prefetched: Vec<Weak<Vec<Block>>>,
    recent: VecDeque<Block>,
}

impl Remote {
    /// `known` is any bytes that came with opening it.
    pub fn new(path: &Path, source: Box<dyn ByteSource>, known: Option<Block>) -> Result<Remote> {
        let version = source.version().map_err(|cause| failure(path, &cause))?;
        let size = source.size().map_err(|cause| failure(path, &cause))?;
        let cache = Mutex::new(Cache { prefetched: Vec::new(), recent: known.into_iter().collect() });
        Ok(Remote { path: path.into(), source, size, version, cache })
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        if let Some(bytes) = self.cache().find(&range) {
            return Ok(bytes);
        }
        // Near the end this reaches backwards, where a footer is.
        let stop = range.end.max(range.start.saturating_add(READ_AHEAD)).min(self.size);
        let start = range.start.min(stop.saturating_sub(READ_AHEAD));
        let block = self.fetch(std::slice::from_ref(&(start..stop)))?.remove(0);
        if stop - start <= READ_AHEAD {
            let recent = &mut self.cache().recent;
            recent.push_front(block.clone());
            recent.truncate(RECENT_BLOCKS);
        }
        Ok(part_of(&block, &range).expect("the block covers the range"))
    }

    /// A range outside the file is left for its read to refuse.
    pub fn prefetch(&self, mut ranges: Vec<Range<u64>>) -> Result<Prefetched> {
        ranges.retain(|range| !range.is_empty() && range.end <= self.size);
        let ranges = merged(ranges);
        let held: Vec<_> = ranges.iter().map(|range| Some((range.start, self.cache().find(range)?))).collect();
        let absent = ranges.into_iter().zip(&held).filter(|(_, held)| held.is_none()).map(|(range, _)| range);
        let mut blocks = self.fetch(&Vec::from_iter(absent))?;
        blocks.extend(held.into_iter().flatten());
        blocks.sort_by_key(|(start, _)| *start);

        let (blocks, mut cache) = (Arc::new(blocks), self.cache());
        cache.prefetched.retain(|blocks| blocks.strong_count() > 0);
        cache.prefetched.push(Arc::downgrade(&blocks));
        Ok(Prefetched { _blocks: blocks })
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn fetch(&self, ranges: &[Range<u64>]) -> Result<Vec<Block>> {
        if ranges.is_empty() {
            return Ok(Vec::new());
        }
        let room = |range: &Range<u64>| pooled(usize::try_from(range.end - range.start).unwrap_or(usize::MAX));
        let mut buffers = ranges.iter().map(room).collect::<Result<Vec<_>>>()?;
        let mut requests = VecDeque::new();
        for (range, bytes) in ranges.iter().zip(&mut buffers) {
            // A source is the user's code, which should not see what others left.
            bytes.fill(0);
            requests.extend((range.start..).step_by(MAX_REQUEST).zip(bytes.chunks_mut(MAX_REQUEST)));
        }
        let outcome = self.serve(requests);
        // A change is the likelier cause of a failure, so it is reported first.
        match self.source.version() {
            Ok(version) if version != self.version => return Err(changed()),
            version => outcome.and(version).map_err(|cause| failure(&self.path, &cause))?,
        };
        Ok(ranges.iter().zip(buffers).map(|(range, bytes)| (range.start, Bytes::from_owner(bytes))).collect())
    }

    /// These threads only wait, so they are not rayon's. The first failure drops the requests that have not begun.
    fn serve(&self, requests: VecDeque<(u64, &mut [u8])>) -> io::Result<()> {
        let helpers = requests.len().clamp(1, MAX_CONCURRENT_REQUESTS) - 1;
        let requests = Mutex::new(requests);
        let queue = || requests.lock().unwrap_or_else(PoisonError::into_inner);
        let read = |(start, buffer)| {
            cancellation::check().map_err(io::Error::other)?;
            self.source.read_at(start, buffer)
        };
        let work = || std::iter::from_fn(|| queue().pop_front()).try_for_each(read).inspect_err(|_| queue().clear());
        let token = cancel::current();
        let help = || cancel::enter(token.clone(), None, work);
        std::thread::scope(|scope| {
            // If the system has no more threads to give, fewer do the work.
            let threads: Vec<_> =
                (0..helpers).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, help).ok()).collect();
            let own = work();
            // Only this thread can ask for another language's signals.
            while cancel::is_polled() && !threads.iter().all(|thread| thread.is_finished()) && cancel::check().is_ok() {
                std::thread::sleep(Duration::from_micros(200));
            }
            let joined =
                threads.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.fold(own, io::Result::and)
        })
    }
}

impl Cache {
    fn find(&self, range: &Range<u64>) -> Option<Bytes> {
        let search = |blocks: Arc<Vec<Block>>| {
            part_of(blocks[..blocks.partition_point(|(start, _)| *start <= range.start)].last()?, range)
        };
        (self.prefetched.iter().filter_map(Weak::upgrade).find_map(search))
            .or_else(|| self.recent.iter().find_map(|block| part_of(block, range)))
    }
}

fn part_of((start, bytes): &Block, range: &Range<u64>) -> Option<Bytes> {
    let (from, to) = (range.start.checked_sub(*start)?, range.end - start);
    (to <= bytes.len() as u64).then(|| bytes.slice(from as usize..to as usize))
}

fn merged(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let is_near = next.start <= last.end.saturating_add(READ_AHEAD);
        if is_near {
            last.end = last.end.max(next.end);
        }
        is_near
    });
    ranges
}

/// Clients quote URLs in their messages.
pub(super) fn failure(path: &Path, cause: &io::Error) -> Error {
    let own = cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>());
    if let Some(own) = own.filter(|own| own.kind() != ErrorKind::Io || own.has_note("help")) {
        return own.clone();
    }
    error!(Io, "{}", printable(&without_secrets(&cause.to_string(), path)))
}
