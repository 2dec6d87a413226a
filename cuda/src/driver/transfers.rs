//! Copies between host and device, staged through pinned memory.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use cudarc::driver::sys::CUdeviceptr;
use gawky_kernels::Result;

use super::api;
use super::stream::{Event, Memory, Pinned, Queue, Stream};

/// An upload of this size takes longer than the events that let it overlap other work.
pub(super) const LARGE_UPLOAD_BYTES: usize = 256 << 10;

/// One core copies about 10 GB in a second, and a bus carries up to six times that.
const MAX_THREADS: usize = 8;

/// What is worth starting a thread for.
const BYTES_PER_THREAD: usize = 2 * Pinned::BYTES;

pub(super) struct Transfers {
    stream: Arc<Stream>,
    small_uploads: Mutex<SmallUploads>,
    /// The buffers of large uploads, in the order of their last copies, which may still be running.
    draining: Mutex<VecDeque<Pinned>>,
    /// Each download takes one, so that it holds no lock while it waits.
    spare: Mutex<Vec<Pinned>>,
    threads: usize,
}

/// The host fills one buffer while the device drains the other. Many uploads share a buffer, and so do not wait.
struct SmallUploads {
    filling: Pinned,
    filled: usize,
    draining: Pinned,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Transfers {
    pub(super) fn new(stream: &Arc<Stream>) -> Result<Transfers> {
        let small_uploads = SmallUploads { filling: Pinned::new(stream)?, filled: 0, draining: Pinned::new(stream)? };
        Ok(Transfers {
            stream: stream.clone(),
            small_uploads: Mutex::new(small_uploads),
            draining: Mutex::default(),
            spare: Mutex::default(),
            threads: thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS),
        })
    }

    /// # Safety
    /// `to` has room for the bytes, in `memory`, which is this stream's.
    pub(super) unsafe fn upload(&self, memory: &Memory, to: CUdeviceptr, bytes: &[u8]) -> Result<()> {
        // SAFETY: the caller vouches for `to`.
        unsafe {
            match &memory.last_use {
                Some(last_use) if bytes.len() >= LARGE_UPLOAD_BYTES => self.upload_large(last_use, to, bytes),
                _ => self.upload_small(to, bytes).and_then(|()| memory.mark_used()),
            }
        }
    }

    /// # Safety
    /// `to` has room for the bytes, in this stream's memory.
    unsafe fn upload_small(&self, to: CUdeviceptr, bytes: &[u8]) -> Result<()> {
        let uploads = &mut *lock(&self.small_uploads);
        for (to, piece) in (to..).step_by(Pinned::BYTES).zip(bytes.chunks(Pinned::BYTES)) {
            if uploads.filled + piece.len() > Pinned::BYTES {
                uploads.filling.copied.mark(Queue::Work)?;
                uploads.draining.copied.wait()?;
                std::mem::swap(&mut uploads.filling, &mut uploads.draining);
                uploads.filled = 0;
            }
            // SAFETY: since this buffer was waited for, copies have used only what lies before `filled`.
            let staged = unsafe { uploads.filling.bytes(uploads.filled, piece.len()) };
            staged.copy_from_slice(piece);
            uploads.filled += piece.len();
            // SAFETY: the caller vouches for `to`, and the staged bytes stay until the buffer is waited for.
            let copy = |stream| unsafe { api::cuMemcpyHtoDAsync_v2(to, staged.as_ptr(), piece.len(), stream) };
            self.stream.enter(copy)?;
        }
        Ok(())
    }

    /// Waits only for the last use of its destination, so it overlaps any other work. Later work waits for it.
    ///
    /// # Safety
    /// `to` has room for the bytes, in the memory that has this event.
    unsafe fn upload_large(&self, last_use: &Event, to: CUdeviceptr, bytes: &[u8]) -> Result<()> {
        last_use.hold_back(Queue::Uploads)?;
        let pieces = Mutex::new((to..).step_by(Pinned::BYTES).zip(bytes.chunks(Pinned::BYTES)));
        // SAFETY: the caller vouches for `to`, and each piece is a part of that range.
        let work =
            || std::iter::from_fn(|| lock(&pieces).next()).try_for_each(|(to, piece)| unsafe { self.send(to, piece) });
        let sent = thread::scope(|scope| {
            // Not on a pool, whose threads may all be waiting for their turn on this device.
            let helpers = 1..self.threads.min(bytes.len() / BYTES_PER_THREAD);
            let helpers: Vec<_> =
                helpers.filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            let joined = |helper: thread::ScopedJoinHandle<_>| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            helpers.into_iter().map(joined).fold(work(), Result::and)
        });
        // Even after a failure, since the memory must not be reused under the copies that did start. The event is this
        // upload's own, which no other thread can move in between.
        let done = Event::new(&self.stream)?;
        done.mark(Queue::Uploads)?;
        done.hold_back(Queue::Work).and(sent)
    }

    /// # Safety
    /// `to` has room for the piece, which fits a pinned buffer.
    unsafe fn send(&self, to: CUdeviceptr, piece: &[u8]) -> Result<()> {
        // The newest buffer is left alone, so that the bus has work while the next is filled.
        let oldest =
            Some(lock(&self.draining)).filter(|buffers| buffers.len() > 1).and_then(|mut buffers| buffers.pop_front());
        let mut pinned = oldest.map_or_else(|| Pinned::new(&self.stream), Ok)?;
        pinned.copied.wait()?;
        // SAFETY: its last copy has finished.
        let staged = unsafe { pinned.bytes(0, piece.len()) };
        staged.copy_from_slice(piece);
        // SAFETY: the caller vouches for `to`, and the staged bytes stay until the buffer is waited for.
        let copy = |stream| unsafe { api::cuMemcpyHtoDAsync_v2(to, staged.as_ptr(), piece.len(), stream) };
        self.stream.enter_on(Queue::Uploads, copy)?;
        pinned.copied.mark(Queue::Uploads)?;
        lock(&self.draining).push_back(pinned);
        Ok(())
    }

    /// Waits once for each buffer that the requests fill.
    ///
    /// # Safety
    /// Each address has as many bytes as its slice, in this stream's memory.
    pub(super) unsafe fn download(&self, requests: Vec<(CUdeviceptr, &mut [u8])>) -> Result<()> {
        let reused = lock(&self.spare).pop();
        let mut pinned = reused.map_or_else(|| Pinned::new(&self.stream), Ok)?;
        let pieces = requests
            .into_iter()
            .flat_map(|(from, to)| (from..).step_by(Pinned::BYTES).zip(to.chunks_mut(Pinned::BYTES)));
        let mut pieces = pieces.peekable();
        while pieces.peek().is_some() {
            let (mut staged, mut filled) = (Vec::new(), 0);
            while let Some((from, to)) = pieces.next_if(|(_, to)| filled + to.len() <= Pinned::BYTES) {
                let length = to.len();
                // SAFETY: the caller vouches for `from`, and no other copy uses this range.
                let copy = |stream| unsafe {
                    api::cuMemcpyDtoHAsync_v2(pinned.bytes(filled, length).as_mut_ptr(), from, length, stream)
                };
                self.stream.enter(copy)?;
                staged.push((filled, to));
                filled += length;
            }
            pinned.copied.mark(Queue::Work)?;
            pinned.copied.wait()?;
            for (start, to) in staged {
                // SAFETY: the copies have finished.
                to.copy_from_slice(unsafe { pinned.bytes(start, to.len()) });
            }
        }
        lock(&self.spare).push(pinned);
        Ok(())
    }
}
