//! Copies between host and device, staged through pinned memory.

use std::sync::{Arc, Mutex, PoisonError};

use cudarc::driver::sys::CUdeviceptr;
use gawky_kernels::Result;

use super::api;
use super::stream::{Pinned, Stream};

pub(super) struct Transfers {
    stream: Arc<Stream>,
    uploads: Mutex<Uploads>,
    /// Each download takes one, so that it holds no lock while it waits.
    spare: Mutex<Vec<Pinned>>,
}

/// The host fills one buffer while the device drains the other. Small uploads share a buffer, and so do not wait.
struct Uploads {
    filling: Pinned,
    filled: usize,
    draining: Pinned,
}

impl Transfers {
    pub(super) fn new(stream: &Arc<Stream>) -> Result<Transfers> {
        let uploads = Uploads { filling: Pinned::new(stream)?, filled: 0, draining: Pinned::new(stream)? };
        Ok(Transfers { stream: stream.clone(), uploads: Mutex::new(uploads), spare: Mutex::default() })
    }

    /// # Safety
    /// `to` has room for the bytes, in this stream's memory.
    pub(super) unsafe fn upload(&self, to: CUdeviceptr, bytes: &[u8]) -> Result<()> {
        let uploads = &mut *self.uploads.lock().unwrap_or_else(PoisonError::into_inner);
        for (to, piece) in (to..).step_by(Pinned::BYTES).zip(bytes.chunks(Pinned::BYTES)) {
            if uploads.filled + piece.len() > Pinned::BYTES {
                uploads.filling.mark()?;
                uploads.draining.wait()?;
                std::mem::swap(&mut uploads.filling, &mut uploads.draining);
                uploads.filled = 0;
            }
            // SAFETY: since this buffer was waited for, copies have used only what lies before `filled`.
            let staged = unsafe { uploads.filling.bytes(uploads.filled, piece.len()) };
            staged.copy_from_slice(piece);
            uploads.filled += piece.len();
            // SAFETY: the caller vouches for `to`, and the staged bytes stay until the buffer is waited for.
            self.stream
                .enter(|stream| unsafe { api::cuMemcpyHtoDAsync_v2(to, staged.as_ptr(), piece.len(), stream) })?;
        }
        Ok(())
    }

    /// Waits once for each buffer that the requests fill.
    ///
    /// # Safety
    /// Each address has as many bytes as its slice, in this stream's memory.
    pub(super) unsafe fn download(&self, requests: Vec<(CUdeviceptr, &mut [u8])>) -> Result<()> {
        let spare = || self.spare.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = spare().pop();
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
            pinned.mark()?;
            pinned.wait()?;
            for (start, to) in staged {
                // SAFETY: the copies have finished.
                to.copy_from_slice(unsafe { pinned.bytes(start, to.len()) });
            }
        }
        spare().push(pinned);
        Ok(())
    }
}
