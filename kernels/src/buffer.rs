//! Immutable one-dimensional buffers, on the host or on a device.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::{DType, Native, Scalar};

/// A cheaply cloned view of aligned, little-endian elements in host memory.
#[derive(Clone, PartialEq)]
pub struct HostBuffer {
    dtype: DType,
    bytes: Bytes,
}

struct Elements<T>(Vec<T>);

impl<T: Native> AsRef<[u8]> for Elements<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl HostBuffer {
    /// Shares the whole elements in `bytes`, or copies them if they are not aligned.
    ///
    /// The bytes of booleans must be 0 or 1.
    pub fn new(dtype: DType, mut bytes: Bytes) -> HostBuffer {
        bytes.truncate(bytes.len() / dtype.size() * dtype.size());
        if !bytes.as_ptr().addr().is_multiple_of(dtype.size()) {
            let words: Vec<u64> = bytemuck::pod_collect_to_vec(&bytes);
            bytes = Bytes::from_owner(Elements(words)).slice(..bytes.len());
        }
        HostBuffer { dtype, bytes }
    }

    pub fn from_scalars(dtype: DType, scalars: impl IntoIterator<Item = Scalar>) -> HostBuffer {
        let bytes = scalars.into_iter().flat_map(|scalar| scalar.bits().to_le_bytes().into_iter().take(dtype.size()));
        HostBuffer::new(dtype, bytes.collect())
    }

    pub fn dtype(&self) -> DType {
        self.dtype
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / self.dtype.size()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The elements as any type that is no wider than the dtype.
    pub fn as_slice<T: Native>(&self) -> &[T] {
        if self.is_empty() { &[] } else { bytemuck::cast_slice(&self.bytes) }
    }

    pub fn slice(&self, range: Range<usize>) -> HostBuffer {
        let size = self.dtype.size();
        HostBuffer { dtype: self.dtype, bytes: self.bytes.slice(range.start * size..range.end * size) }
    }

    pub fn get(&self, position: usize) -> Scalar {
        let (size, mut bits) = (self.dtype.size(), [0; 8]);
        bits[..size].copy_from_slice(&self.bytes[position * size..][..size]);
        Scalar::from_bits(self.dtype, u64::from_le_bytes(bits))
    }

    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> {
        (0..self.len()).map(|position| self.get(position))
    }
}

impl<T: Native> From<Vec<T>> for HostBuffer {
    fn from(elements: Vec<T>) -> HostBuffer {
        HostBuffer { dtype: T::DTYPE, bytes: Bytes::from_owner(Elements(elements)) }
    }
}

impl From<Vec<bool>> for HostBuffer {
    fn from(elements: Vec<bool>) -> HostBuffer {
        HostBuffer { dtype: DType::Bool, bytes: elements.into_iter().map(u8::from).collect() }
    }
}

impl std::fmt::Debug for HostBuffer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.scalars()).finish()
    }
}

/// Elements in a device's memory, which is freed with the last clone.
#[derive(Clone, Debug)]
pub struct DeviceBuffer {
    pub dtype: DType,
    pub len: usize,
    /// Only the back end that made it knows its type.
    pub storage: Arc<dyn Any + Send + Sync>,
}

#[derive(Clone, Debug)]
pub enum Buffer {
    Host(HostBuffer),
    Device(DeviceBuffer),
}

impl Buffer {
    pub fn dtype(&self) -> DType {
        match self {
            Buffer::Host(buffer) => buffer.dtype(),
            Buffer::Device(buffer) => buffer.dtype,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Buffer::Host(buffer) => buffer.len(),
            Buffer::Device(buffer) => buffer.len,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn byte_len(&self) -> usize {
        self.len() * self.dtype().size()
    }

    /// For back ends that compute in host memory.
    pub fn host(&self) -> crate::Result<&HostBuffer> {
        match self {
            Buffer::Host(buffer) => Ok(buffer),
            Buffer::Device(_) => Err(crate::Failure::Invalid("a device buffer reached a host back end".into())),
        }
    }
}

impl From<HostBuffer> for Buffer {
    fn from(buffer: HostBuffer) -> Buffer {
        Buffer::Host(buffer)
    }
}
