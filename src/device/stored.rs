//! A buffer, and its copies on the devices that have used it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use gawky_kernels::{Buffer, Failure, HostBuffer};

use super::{Device, Turn};
use crate::error::{Result, from_backend};

#[derive(Clone)]
pub(crate) struct Stored(Arc<Copies>);

/// A buffer starts on one device, and reaches others through the host. The copy there is never evicted, so from
/// then on every copy on a GPU may be, the original too.
pub(super) struct Copies {
    len: usize,
    bytes: u64,
    /// Never empty. The copy in host memory is listed under the CPU.
    held: Mutex<Vec<(Device, Buffer)>>,
    /// When it was last placed, by [`CLOCK`].
    last_use: AtomicU64,
    /// See [`Stored::read_together`].
    companions: OnceLock<Arc<[Weak<Copies>]>>,
}

/// Copying this much takes about as long as one wait for a GPU.
const MAX_COMPANION_BYTES: u64 = 256 << 10;

/// Counts placements.
static CLOCK: AtomicU64 = AtomicU64::new(1);

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Copies {
    pub(super) fn last_use(&self) -> u64 {
        self.last_use.load(Ordering::Relaxed)
    }

    pub(super) fn drop_copy_on(&self, device: &Device) {
        lock(&self.held).retain(|(holder, _)| holder != device);
    }
}

impl Stored {
    /// A buffer that `device` made.
    pub fn new(device: &Device, buffer: Buffer) -> Stored {
        let holder = if matches!(buffer, Buffer::Host(_)) { Device::cpu() } else { device.clone() };
        let (len, bytes, last_use) = (buffer.len(), buffer.byte_len() as u64, CLOCK.load(Ordering::Relaxed).into());
        let held = Mutex::new(vec![(holder, buffer)]);
        Stored(Arc::new(Copies { len, bytes, held, last_use, companions: OnceLock::new() }))
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn bytes(&self) -> u64 {
        self.0.bytes
    }

    /// Makes the small ones among some buffers come to the host as soon as any of them is read, in the same wait.
    pub fn read_together(buffers: &[Stored]) {
        let is_small = |stored: &&Stored| stored.bytes() <= MAX_COMPANION_BYTES && stored.in_host_memory().is_none();
        let small: Arc<[_]> = buffers.iter().filter(is_small).map(|stored| Arc::downgrade(&stored.0)).collect();
        if !small.is_empty() {
            buffers.iter().for_each(|stored| _ = stored.0.companions.set(small.clone()));
        }
    }

    /// `preferred` if it holds this buffer, and otherwise the device that has held it longest.
    pub fn location(&self, preferred: &Device) -> Device {
        if self.held_by(preferred).is_some() { preferred.clone() } else { self.oldest().0 }
    }

    /// The buffer, if it can be read without waiting for a device.
    pub fn in_host_memory(&self) -> Option<HostBuffer> {
        lock(&self.0.held).iter().find_map(|(_, copy)| copy.host().ok().cloned())
    }

    /// Reads buffers, waiting once for each device that holds some.
    pub fn to_host(buffers: &[Stored]) -> Result<Vec<HostBuffer>> {
        let unread = buffers.iter().filter(|stored| stored.in_host_memory().is_none());
        let mut groups: Vec<_> = unread.filter_map(|stored| stored.0.companions.get()).collect();
        groups.sort_by_key(|group| group.as_ptr());
        groups.dedup_by_key(|group| group.as_ptr());
        let companions = groups.into_iter().flat_map(|group| group.iter()).filter_map(Weak::upgrade);
        let companions: Vec<Stored> = companions.map(Stored).collect();
        let originals = buffers.iter().chain(&companions).map(|stored| (stored, stored.oldest()));
        let mut remote: Vec<_> = originals.filter(|(stored, _)| stored.in_host_memory().is_none()).collect();
        remote.sort_by_key(|(stored, _)| Arc::as_ptr(&stored.0));
        remote.dedup_by_key(|(stored, _)| Arc::as_ptr(&stored.0));
        while let Some(device) = remote.first().map(|(_, (holder, _))| holder.clone()) {
            let batch = remote.extract_if(.., |(_, (holder, _))| *holder == device);
            let (batch, originals): (Vec<&Stored>, Vec<Buffer>) =
                batch.map(|(stored, (_, copy))| (stored, copy)).unzip();
            for (stored, copy) in batch.iter().zip(device.backend().download(&originals).map_err(from_backend)?) {
                stored.add_copy(&Device::cpu(), copy.into(), &device);
            }
        }
        Ok(buffers.iter().map(|stored| stored.in_host_memory().expect("host copies are never evicted")).collect())
    }

    /// The buffers as `device` takes them. Copies are kept, so each is made once.
    ///
    /// A GPU gets host buffers if it has no room to cache them, and then streams them a block at a time.
    pub fn place(buffers: &[Stored], device: &Device, _during: &Turn) -> Result<Vec<Buffer>> {
        let now = CLOCK.fetch_add(1, Ordering::Relaxed) + 1;
        buffers.iter().for_each(|stored| stored.0.last_use.store(now, Ordering::Relaxed));
        let absent: Vec<Stored> = buffers.iter().filter(|stored| stored.held_by(device).is_none()).cloned().collect();
        let on_host = Stored::to_host(&absent)?;
        let cached = buffers.iter().filter(|stored| stored.in_host_memory().is_some());
        if Some(cached.map(|stored| stored.0.bytes).sum()) <= device.cache_capacity() {
            device.reserve_cache(absent.iter().map(|stored| stored.0.bytes).sum(), now);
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

    fn oldest(&self) -> (Device, Buffer) {
        lock(&self.0.held)[0].clone()
    }

    fn held_by(&self, device: &Device) -> Option<Buffer> {
        let serves = |holder: &Device| holder == device || !holder.is_gpu() && !device.is_gpu();
        lock(&self.0.held).iter().find(|(holder, _)| serves(holder)).map(|(_, copy)| copy.clone())
    }

    /// Records a copy that has crossed between the host and `gpu`, unless another thread was first.
    fn add_copy(&self, holder: &Device, copy: Buffer, gpu: &Device) {
        let mut held = lock(&self.0.held);
        if held.iter().all(|(known, _)| known != holder) {
            held.push((holder.clone(), copy));
            drop(held);
            gpu.cache_copy(Arc::downgrade(&self.0), self.0.bytes);
        }
    }

    /// Does nothing if the device has no room even without its other copies.
    fn keep_on(&self, device: &Device, host: &HostBuffer) -> Result<()> {
        if self.held_by(device).is_none() {
            match device.making_room(|| device.backend().upload(host)) {
                Ok(copy) => self.add_copy(device, copy, device),
                Err(Failure::OutOfMemory(_)) => {}
                Err(failure) => return Err(from_backend(failure)),
            }
        }
        Ok(())
    }
}

impl From<HostBuffer> for Stored {
    fn from(buffer: HostBuffer) -> Stored {
        Stored::new(&Device::cpu(), buffer.into())
    }
}
