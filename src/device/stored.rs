//! A buffer with a home, and the copies of it that other devices keep.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use gawky_kernels::{Buffer, Failure, HostBuffer};

use super::Device;
use crate::error::{Result, from_backend};

#[derive(Clone)]
pub(crate) struct Stored(Arc<Copies>);

pub(super) struct Copies {
    home: Device,
    buffer: Buffer,
    /// The copy in host memory, under the CPU, and those on other GPUs.
    kept: Mutex<Vec<(Device, Buffer)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Stored {
    /// A buffer that `device` made.
    pub fn new(device: &Device, buffer: Buffer) -> Stored {
        let home = if matches!(buffer, Buffer::Host(_)) { Device::cpu() } else { device.clone() };
        Stored(Arc::new(Copies { home, buffer, kept: Mutex::default() }))
    }

    pub fn len(&self) -> usize {
        self.0.buffer.len()
    }

    pub fn is_from_gpu(&self) -> bool {
        self.0.home.is_gpu()
    }

    /// `preferred` if it holds this buffer, and otherwise the buffer's home.
    pub fn location(&self, preferred: &Device) -> Device {
        if self.held_by(preferred).is_some() { preferred.clone() } else { self.0.home.clone() }
    }

    /// The buffer, if it can be read without waiting for a device.
    pub fn in_host_memory(&self) -> Option<HostBuffer> {
        self.held_by(&Device::cpu())?.host().ok().cloned()
    }

    /// Reads buffers, waiting once for each device that holds some.
    pub fn to_host(buffers: &[Stored]) -> Result<Vec<HostBuffer>> {
        let mut remote: Vec<&Stored> = buffers.iter().filter(|stored| stored.in_host_memory().is_none()).collect();
        while let Some(device) = remote.first().map(|stored| stored.0.home.clone()) {
            let batch: Vec<&Stored> = remote.extract_if(.., |stored| stored.0.home == device).collect();
            let originals: Vec<Buffer> = batch.iter().map(|stored| stored.0.buffer.clone()).collect();
            for (stored, copy) in batch.iter().zip(device.backend().download(&originals).map_err(from_backend)?) {
                lock(&stored.0.kept).push((Device::cpu(), copy.into()));
            }
        }
        Ok(buffers.iter().map(|stored| stored.in_host_memory().expect("host copies are never evicted")).collect())
    }

    /// The buffers as `device` takes them. Copies are kept, so each is made once.
    ///
    /// A GPU gets host buffers if they would fill over half its budget, and then streams them a block at a time.
    pub fn place(buffers: &[Stored], device: &Device) -> Result<Vec<Buffer>> {
        let absent: Vec<Stored> = buffers.iter().filter(|stored| stored.held_by(device).is_none()).cloned().collect();
        let on_host = Stored::to_host(&absent)?;
        let bytes: usize = buffers.iter().map(|stored| stored.0.buffer.byte_len()).sum();
        if device.memory_budget().is_some_and(|budget| bytes as u64 <= budget / 2) {
            for (stored, host) in absent.iter().zip(&on_host) {
                stored.keep_on(device, host)?;
            }
        }
        let best = |stored: &Stored| match stored.held_by(device) {
            Some(buffer) => Ok(buffer),
            None => Ok(Stored::to_host(std::slice::from_ref(stored))?.remove(0).into()),
        };
        buffers.iter().map(best).collect()
    }

    fn held_by(&self, device: &Device) -> Option<Buffer> {
        let serves = |holder: &Device| holder == device || !holder.is_gpu() && !device.is_gpu();
        if serves(&self.0.home) {
            return Some(self.0.buffer.clone());
        }
        lock(&self.0.kept).iter().find(|(holder, _)| serves(holder)).map(|(_, copy)| copy.clone())
    }

    /// Does nothing if the device has no room even without its other copies.
    fn keep_on(&self, device: &Device, host: &HostBuffer) -> Result<()> {
        if self.held_by(device).is_some() {
            return Ok(());
        }
        match device.making_room(|| device.backend().upload(host)) {
            Ok(copy) => {
                lock(&self.0.kept).push((device.clone(), copy));
                let mut guests = lock(&device.0.guests);
                if guests.len() == guests.capacity() {
                    guests.retain(|guest| guest.strong_count() > 0);
                }
                guests.push(Arc::downgrade(&self.0));
                Ok(())
            }
            Err(Failure::OutOfMemory(_)) => Ok(()),
            Err(failure) => Err(from_backend(failure)),
        }
    }
}

impl From<HostBuffer> for Stored {
    fn from(buffer: HostBuffer) -> Stored {
        Stored::new(&Device::cpu(), buffer.into())
    }
}

impl Device {
    /// Retries work that runs out of memory, each time after evicting the older half of the kept copies.
    pub(crate) fn making_room<T>(&self, work: impl Fn() -> Result<T, Failure>) -> Result<T, Failure> {
        loop {
            match work() {
                Err(Failure::OutOfMemory(_)) if self.evict() => {}
                outcome => return outcome,
            }
        }
    }

    fn evict(&self) -> bool {
        let mut guests = lock(&self.0.guests);
        let older = guests.len().div_ceil(2);
        for guest in guests.drain(..older).filter_map(|guest| guest.upgrade()) {
            lock(&guest.kept).retain(|(holder, _)| holder != self);
        }
        older > 0
    }
}
