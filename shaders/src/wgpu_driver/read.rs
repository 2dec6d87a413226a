//! Read-backs, through staging buffers that are used again.

use std::sync::{MutexGuard, PoisonError, mpsc};

use gawky_kernels::Result;
use wgpu::BufferUsages;

use super::{WgpuDriver, memory};
use crate::Allocation;

/// The data follows the count of receipts, aligned for the widest loads of a copy.
const HEADER_BYTES: usize = 64;
const MIN_STAGED_BYTES: usize = 64 << 10;
/// A longer read-back waits once for each such part.
const MAX_STAGED_BYTES: usize = 32 << 20;
const MAX_SPARE_BUFFERS: usize = 2;

/// A buffer, an offset in it, and what to fill from there.
type Piece<'a> = (&'a wgpu::Buffer, u64, &'a mut [u8]);

impl WgpuDriver {
    /// With no requests it only waits, and still checks the receipts.
    pub(super) fn read_back(&self, requests: &mut [(&Allocation, u64, &mut [u8])]) -> Result<()> {
        let (mut part, mut filled) = (Vec::new(), 0);
        for (from, offset, to) in requests {
            for (offset, to) in (*offset..).step_by(MAX_STAGED_BYTES).zip(to.chunks_mut(MAX_STAGED_BYTES)) {
                if filled + to.len() > MAX_STAGED_BYTES {
                    self.read_part(std::mem::take(&mut part), std::mem::take(&mut filled))?;
                }
                filled += to.len();
                part.push((&memory(from)?.buffer, offset, to));
            }
        }
        self.read_part(part, filled)
    }

    fn read_part(&self, pieces: Vec<Piece>, bytes: usize) -> Result<()> {
        let staging = self.staging(bytes)?;
        let mut batch = self.batch();
        let issued = batch.read_back(&staging, |encoder| {
            let mut start = HEADER_BYTES as u64;
            for (from, offset, to) in &pieces {
                encoder.copy_buffer_to_buffer(from, *offset, &staging, start, to.len() as u64);
                start += to.len() as u64;
            }
        });
        let submission = self.submit(&mut batch)?;
        drop(batch);

        let (used, (sender, mapping)) = (..(HEADER_BYTES + bytes) as u64, mpsc::channel());
        self.guarded(|| staging.map_async(wgpu::MapMode::Read, used, move |outcome| _ = sender.send(outcome)))?;
        self.wait(submission)?;
        // Another thread's wait may be the one that runs the callback.
        mapping.recv().map_err(|error| self.lose(error))?.map_err(|error| self.lose(error))?;

        let mapped = staging.get_mapped_range(used).map_err(|error| self.lose(error))?;
        let (header, mut data) = mapped.split_at(HEADER_BYTES);
        if header[..4] != issued.to_le_bytes() {
            return Err(self.lose("it dropped some work, as it does when a watchdog ends a launch or memory runs out"));
        }
        for (_, _, to) in pieces {
            to.copy_from_slice(&data[..to.len()]);
            data = &data[to.len()..];
        }
        drop(mapped);
        self.guarded(|| staging.unmap())?;

        let mut spare = self.spare_staging();
        spare.push(staging);
        spare.sort_by_key(|buffer| std::cmp::Reverse(buffer.size()));
        spare.truncate(MAX_SPARE_BUFFERS);
        Ok(())
    }

    /// The smallest spare buffer with room for these bytes, or else a new one.
    fn staging(&self, bytes: usize) -> Result<wgpu::Buffer> {
        let size = (HEADER_BYTES + bytes.max(MIN_STAGED_BYTES).next_power_of_two()) as u64;
        let mut spare = self.spare_staging();
        if let Some(place) = spare.iter().rposition(|buffer| buffer.size() >= size) {
            return Ok(spare.remove(place));
        }
        drop(spare);
        self.create_buffer(size, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// The largest comes first.
    pub(super) fn spare_staging(&self) -> MutexGuard<'_, Vec<wgpu::Buffer>> {
        self.staging.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
