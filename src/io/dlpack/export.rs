//! From an array to a tensor.

use std::ffi::c_void;

use bytes::Bytes;
use gawky_kernels::{BackendKind, Buffer, Owner};

use super::{DLPackTensor, abi};
use crate::array::Array;
use crate::device::{Device, Stored};
use crate::error::{Call, Result, error, fail, from_backend};
use crate::layout::{Context, Encoded, Kind, Layout, Packing};
use crate::plan::{self, Checks, HostBuffer, Node, Wanted};
use crate::types::{Class, DType};

impl Array {
    /// Evaluates a rectangular array of numbers, or one number, and gives it as a read-only tensor that shares its
    /// memory. Lists may be variable if they have one length, and items may be optional if none is missing.
    ///
    /// An array on CUDA stays there, and is complete for every stream. Its memory is not reused until the tensor has
    /// been dropped and the work that any stream had then been given has finished. An array on wgpu is copied to the
    /// CPU, and the tensor's flags say so.
    ///
    /// ```
    /// let tensor = gawky::Array::from_json("[[1, 2], [3, 4], [5, 6]]")?.to_dlpack()?;
    /// assert_eq!(tensor.shape(), [3, 2]);
    /// # Ok::<(), gawky::Error>(())
    /// ```
    #[track_caller]
    pub fn to_dlpack(&self) -> Result<DLPackTensor> {
        let call = Call::here("to_dlpack");
        self.tensor(call, false).map_err(|error| error.during(call))
    }

    /// Like [`Array::to_dlpack`], but gives a copy that the receiver may change.
    #[track_caller]
    pub fn to_dlpack_copy(&self) -> Result<DLPackTensor> {
        let call = Call::here("to_dlpack_copy");
        self.tensor(call, true).map_err(|error| error.during(call))
    }

    fn tensor(&self, call: Call, copied: bool) -> Result<DLPackTensor> {
        let (value, device) = (call.enter(|_| self.eval())?.shaped()?, self.device()?);
        let cx = Context::new(call, device.clone(), value.layout.domain().clone(), Checks::default());
        let mut sizes = Vec::new();
        let (dtype, numbers) = numbers(&cx, &value.layout, &mut sizes)?;
        let Some(&(_, code, bits)) = abi::DTYPES.iter().find(|known| known.0 == dtype) else {
            fail!(Type, "DLPack has no type for {dtype}");
        };
        // Lists that are scattered over their content are packed, and wgpu's memory is read back.
        let is_in_place = numbers.source().is_some() && (!device.is_gpu() || device.kind() == BackendKind::Cuda);
        let wanted = [Wanted::Length(value.layout.domain().clone()), numbers];
        let sources = plan::evaluate(&device, &cx.finish().1, &wanted, false)?;
        let rows = (!value.scalar).then_some(sources[0].to_host()?.get(0).as_int() as i64);
        let shape: Vec<i64> = rows.into_iter().chain(sizes.into_iter().map(|size| size as i64)).collect();
        let strides = abi::packed_strides(&shape);

        let (device_type, device_index, (data, memory)) = match device.kind() {
            BackendKind::Cuda => {
                (abi::CUDA, device.backend().info().index as i32, on_cuda(sources[1].load()?, &device, copied)?)
            }
            _ => (abi::CPU, 0, on_host(sources[1].to_host()?, copied)),
        };
        let tensor = abi::Tensor {
            data: if shape.contains(&0) { std::ptr::null() } else { data },
            device_type,
            device_index,
            dimensions: shape.len() as i32,
            code,
            bits,
            lanes: 1,
            shape: shape.as_ptr(),
            strides: strides.as_ptr(),
            byte_offset: 0,
        };
        let flags = match (copied, is_in_place) {
            (true, _) => abi::IS_COPIED,
            (false, true) => abi::READ_ONLY,
            (false, false) => abi::READ_ONLY | abi::IS_COPIED,
        };
        Ok(DLPackTensor { tensor, flags, is_immutable: false, _owner: Box::new((memory, shape, strides)) })
    }
}

/// The numbers at the bottom of a layout, in order. The size of each level of lists is added to `sizes`.
fn numbers(cx: &Context, layout: &Layout, sizes: &mut Vec<usize>) -> Result<(DType, Wanted)> {
    match (layout.export(Packing::Packed), layout.kind()) {
        (Encoded { class: Class::Numpy { dtype, inner_shape }, mut buffers, .. }, _) => {
            sizes.extend(inner_shape);
            Ok((dtype, buffers.remove(0)))
        }
        (_, Kind::Leaf(leaf)) => numbers(cx, &leaf.clone().into(), sizes),
        (_, Kind::Unknown) => Ok((DType::Float64, Wanted::Elements(Node::constant(layout.domain(), 0.0f64)))),
        (_, Kind::List(list)) if !layout.is_text() => {
            sizes.push(list.common_size(cx)?);
            numbers(cx, &list.packed().1, sizes)
        }
        (_, Kind::Option(option)) => {
            cx.require(option.present(), &[], |culprit| {
                error!(Value, "the item at {} is missing", culprit.path).note("help", "use `fill_none` first")
            })?;
            numbers(cx, option.raw_content(), sizes)
        }
        _ => fail!(Type, "a tensor holds numbers, not {}", layout.item_type()),
    }
}

fn on_host(buffer: HostBuffer, copied: bool) -> (*const c_void, Owner) {
    if !copied {
        let bytes: Bytes = buffer.bytes().clone();
        return (bytes.as_ptr().cast(), Box::new(bytes));
    }
    let mut words: Vec<u64> = bytemuck::pod_collect_to_vec(buffer.bytes());
    (words.as_mut_ptr().cast_const().cast(), Box::new(words))
}

fn on_cuda(stored: Stored, device: &Device, copied: bool) -> Result<(*const c_void, Owner)> {
    let turn = device.shared_turn();
    let Buffer::Device(buffer) = Stored::place(&[stored], device, &turn)?.remove(0) else {
        fail!(Memory, "{device} has no room for the whole array");
    };
    let memory = device.making_room(|| device.backend().lend(&buffer, copied)).map_err(from_backend)?;
    Ok((std::ptr::without_provenance(memory.address() as usize), Box::new(memory)))
}
