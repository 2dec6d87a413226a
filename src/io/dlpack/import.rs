//! From a tensor to an array.

use std::sync::Arc;

use bytes::Bytes;
use gawky_kernels::{Buffer, SharedMemory};

use super::{DLPackTensor, abi};
use crate::array::{Array, Shaped};
use crate::device::{Device, Stored};
use crate::error::{Call, Result, fail, from_backend};
use crate::layout::{Encoded, Layout, MAX_LIST_LENGTH};
use crate::plan::{Domain, HostBuffer, Node, Segments, Source};
use crate::types::{Class, DType, Parameters, Storage};

/// NumPy's limit.
const MAX_DIMENSIONS: i32 = 64;

/// With 16 bytes to an element, every count of bytes still fits an address.
const MAX_ELEMENTS: i128 = isize::MAX as i128 / 16;

impl Array {
    /// Takes over a tensor on the CPU or on CUDA, and shares its memory. Its dimensions become regular lists, and a
    /// tensor with none becomes a scalar.
    ///
    /// Strided elements are gathered when they are used. Elements that are not aligned are copied on their device,
    /// as are those on CUDA that do not fill whole 4-byte words.
    ///
    /// On CUDA it first waits for the work that any stream has been given, so the tensor may still be being written.
    ///
    /// ```
    /// use gawky::Array;
    ///
    /// let tensor = Array::from_json("[[1, 2], [3, 4], [5, 6]]")?.to_dlpack()?;
    /// assert_eq!(Array::from_dlpack(tensor)?.array_type()?.to_string(), "3 * 2 * int64");
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn from_dlpack(tensor: DLPackTensor) -> Result<Array> {
        let import = || {
            let (device, dtype, grid) = (device(&tensor)?, tensor.dtype()?, Grid::of(&tensor)?);
            let may_change = !tensor.is_immutable && tensor.flags & abi::IS_COPIED == 0;
            let (source, is_scalar) = (source(tensor, &device, dtype, &grid)?, grid.shape.is_empty());
            if may_change {
                source.set_volatile();
            }
            let is_as_stored = grid.is_packed && source.storage() == dtype.storage();
            let layout = if is_as_stored { grid.packed(dtype, source) } else { grid.gathered(dtype, &source) };
            Ok(Array::on(device, Shaped { layout, scalar: is_scalar }))
        };
        Call::here("from_dlpack").blame(import())
    }
}

fn device(tensor: &DLPackTensor) -> Result<Device> {
    match tensor.tensor.device_type {
        _ if tensor.is_on_host() => Ok(Device::cpu()),
        abi::CUDA | abi::CUDA_MANAGED => Device::open(&*format!("cuda:{}", tensor.tensor.device_index)),
        other => fail!(Device, "the tensor's device is of DLPack's type {other}, which is neither the CPU nor CUDA"),
    }
}

/// Where a tensor's elements are, counted in elements.
struct Grid {
    shape: Vec<i64>,
    strides: Vec<i64>,
    /// How many lie below the first, as they do when a stride is negative.
    below: i64,
    /// From the lowest to the highest, gaps included.
    span: i64,
    is_packed: bool,
}

impl Grid {
    fn of(tensor: &DLPackTensor) -> Result<Grid> {
        let dimensions = tensor.tensor.dimensions;
        if dimensions > MAX_DIMENSIONS {
            fail!(Limit, "the tensor has {dimensions} dimensions, and the limit is {MAX_DIMENSIONS}");
        }
        let shape = tensor.shape().to_vec();
        if shape.len() as i32 != dimensions || shape.iter().any(|&size| size < 0) {
            fail!(Format, "a tensor of {dimensions} dimensions cannot have the shape {shape:?}");
        }
        if let Some(size) = shape.iter().skip(1).find(|&&size| size > MAX_LIST_LENGTH) {
            fail!(Limit, "a list would have {size} elements, and the limit is {MAX_LIST_LENGTH}");
        }
        let bounded = |count| if count <= MAX_ELEMENTS { Ok(count) } else { fail!(Limit, "the tensor is too large") };
        let elements = shape.iter().try_fold(1, |elements, &size| bounded(elements * i128::from(size)))?;

        let packed = abi::packed_strides(&shape);
        let strides = tensor.per_dimension(tensor.tensor.strides).filter(|_| elements > 0).unwrap_or(&packed).to_vec();
        let (mut below, mut span) = (0, elements.min(1));
        for (&size, &stride) in shape.iter().zip(&strides).filter(|_| elements > 0) {
            let reach = i128::from(size - 1) * i128::from(stride);
            (below, span) = (below - reach.min(0), bounded(span + reach.abs())?);
        }
        let is_packed = (0..shape.len()).all(|axis| shape[axis] == 1 || strides[axis] == packed[axis]);
        Ok(Grid { shape, strides, below: below as i64, span: span as i64, is_packed })
    }

    fn rows(&self) -> usize {
        self.shape.first().map_or(1, |&rows| rows as usize)
    }

    fn packed(&self, dtype: DType, source: Source) -> Layout {
        Layout::decode(&Arc::new(Encoded {
            class: Class::Numpy { dtype, inner_shape: self.shape.iter().skip(1).map(|&size| size as usize).collect() },
            parameters: Parameters::default(),
            length: Source::length(self.rows()),
            buffers: vec![source],
            contents: vec![],
        }))
    }

    fn gathered(&self, dtype: DType, source: &Source) -> Layout {
        let rows = Domain::rows(self.rows());
        let step = |place: Node, stride: i64| place.cast(Storage::I64).mul(&Node::scalar(place.domain(), stride));
        let first = step(rows.position(), self.strides.first().copied().unwrap_or(0));
        let (mut index, mut levels) = (first.add(&Node::scalar(&rows, self.below)), Vec::new());
        for (&size, &stride) in self.shape.iter().zip(&self.strides).skip(1) {
            let lists = Segments::new(index.domain(), &index.domain().regular(size as usize));
            index = index.spread(lists.inner()).add(&step(lists.local(), stride));
            levels.push((lists, size as usize));
        }
        let parts = parts(dtype);
        let all = Node::source(&Domain::rows((self.span * parts) as usize), source);
        let part = |part| all.take(&index.mul(&index.like(parts)).add(&index.like(part))).cast(dtype.storage());
        let numbers = Layout::typed_leaf(dtype, part(0), dtype.is_complex().then(|| part(1)));
        levels.iter().rfold(numbers, |content, (lists, size)| Layout::packed_list(lists, Some(*size), content))
    }
}

/// The stored numbers in one element.
fn parts(dtype: DType) -> i64 {
    1 + i64::from(dtype.is_complex())
}

struct HostMemory {
    start: *const u8,
    bytes: usize,
    _owner: DLPackTensor,
}

// SAFETY: the memory is only read, and its owner may be dropped on any thread.
unsafe impl Send for HostMemory {}

impl AsRef<[u8]> for HostMemory {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the tensor's maker vouches for its first and last elements, which are in one allocation.
        unsafe { std::slice::from_raw_parts(self.start, self.bytes) }
    }
}

/// The grid's span. Booleans are left as bytes unless they are known to be 0 or 1.
fn source(tensor: DLPackTensor, device: &Device, dtype: DType, grid: &Grid) -> Result<Source> {
    let storage = dtype.storage();
    let size = storage.size() as i64 * parts(dtype);
    let bytes = (grid.span * size) as usize;
    if bytes == 0 {
        return Ok(HostBuffer::new(storage, Bytes::new()).into());
    }
    if tensor.tensor.data.is_null() {
        fail!(Format, "the tensor has elements and no data");
    }
    let start = tensor.data().cast::<u8>().wrapping_sub((grid.below * size) as usize);
    let unchecked = if storage == Storage::Bool { Storage::U8 } else { storage };
    let buffer: Buffer = if device.is_gpu() {
        // SAFETY: the tensor's maker vouches for its elements, and named this device.
        let memory = unsafe { SharedMemory::new(start.addr() as u64, bytes as u64, Box::new(tensor)) };
        device.backend().borrow(unchecked, memory).map_err(from_backend)?
    } else {
        let memory = Bytes::from_owner(HostMemory { start, bytes, _owner: tensor });
        let is_mask = storage == Storage::Bool && grid.is_packed && memory.iter().fold(0, |all, byte| all | byte) <= 1;
        HostBuffer::new(if is_mask { storage } else { unchecked }, memory).into()
    };
    Ok(Source::stored(buffer.dtype(), Stored::new(device, buffer)))
}
