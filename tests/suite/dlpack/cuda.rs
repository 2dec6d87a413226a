//! The other library has memory and a stream of its own. The stand-in runs a stream's work only once something
//! waits for it, so there a missing wait gives wrong numbers every time.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cudarc::driver::result::{self, stream::StreamKind};
use cudarc::driver::sys::{CUdeviceptr, CUstream};
use gawky::{Array, Device, Result};

use super::{BOOL, INT16, INT32, Managed, NUMBERS, VIEWS, describe, offer};
use crate::support::{assert_is, private_gpus};

/// Its memory is never freed.
struct Peer {
    stream: CUstream,
    _alone: MutexGuard<'static, ()>,
}

impl Peer {
    /// Also gives a device that no other test uses. Peers take turns, so that none waits on another's behalf.
    fn start() -> Option<(Peer, Device)> {
        static TURN: Mutex<()> = Mutex::new(());
        let private = private_gpus().into_iter().find(|device| device.to_string() == "cuda:0")?;
        // SAFETY: the context is retained for good.
        unsafe { result::ctx::set_current(result::primary_ctx::retain(result::device::get(0).unwrap()).unwrap()) }
            .unwrap();
        let stream = result::stream::create(StreamKind::NonBlocking).unwrap();
        Some((Peer { stream, _alone: TURN.lock().unwrap_or_else(PoisonError::into_inner) }, private))
    }

    fn pinned(bytes: usize) -> &'static mut [u8] {
        // SAFETY: the memory is new, and is cleared before it is referred to.
        unsafe {
            let start = result::malloc_host(bytes, 0).unwrap().cast::<u8>();
            start.write_bytes(0, bytes);
            std::slice::from_raw_parts_mut(start, bytes)
        }
    }

    /// Starts to fill new memory, and does not wait.
    fn upload(&self, bytes: &[u8]) -> *const c_void {
        let staged = Peer::pinned(bytes.len());
        staged.copy_from_slice(bytes);
        // SAFETY: both sides have that many bytes.
        unsafe {
            let address = result::malloc_sync(bytes.len()).unwrap();
            result::memcpy_htod_async(address, staged, self.stream).unwrap();
            address as *const c_void
        }
    }

    /// Starts to read `count` int32, and gives what waits for them.
    fn download(&self, data: *const c_void, count: usize) -> impl FnOnce() -> Vec<i32> + use<> {
        let (staged, stream) = (Peer::pinned(4 * count), self.stream);
        // SAFETY: the tests read only what a tensor holds.
        unsafe { result::memcpy_dtoh_async(staged, data as CUdeviceptr, stream) }.unwrap();
        move || {
            // SAFETY: the stream is never destroyed.
            unsafe { result::stream::synchronize(stream) }.unwrap();
            bytemuck::cast_slice(staged).to_vec()
        }
    }
}

fn on_cuda(managed: Managed) -> Managed {
    Managed { device: [2, 0], ..managed }
}

#[test]
fn a_tensor_that_is_still_being_written_comes_and_goes_without_a_copy() -> Result<()> {
    let Some((peer, _)) = Peer::start() else { return Ok(()) };
    let data = peer.upload(bytemuck::cast_slice(&NUMBERS));
    let array = offer(on_cuda(describe(data, INT32, &[3, 2], &[])), || ())?;
    assert_eq!(array.device()?, Device::open("cuda:0")?);
    assert_is(&array.sum(1), "3 * int64", "[1,5,9]");
    assert_eq!(array.to_dlpack()?.data(), data);

    let copy = array.to_dlpack_copy()?;
    assert_ne!(copy.data(), data);
    assert_eq!(peer.download(copy.data(), 6)(), NUMBERS[..6]);
    Ok(())
}

#[test]
fn views_and_parts_of_words_are_read_on_the_device() -> Result<()> {
    let Some((peer, _)) = Peer::start() else { return Ok(()) };
    let data = peer.upload(bytemuck::cast_slice(&NUMBERS));
    for (first, shape, strides, r#type, values) in VIEWS {
        let view = Managed { byte_offset: 4 * first, ..on_cuda(describe(data, INT32, shape, strides)) };
        assert_is(&(offer(view, || ())? * 1), r#type, values);
    }
    let data = peer.upload(&[0, 0, 1, 0, 2, 0, 3, 0, 0, 1, 9]);
    let shorts = Managed { byte_offset: 2, ..on_cuda(describe(data, INT16, &[4], &[])) };
    assert_is(&(offer(shorts, || ())? + 1), "4 * int16", "[2,3,4,257]");
    assert_is(&offer(on_cuda(describe(data, BOOL, &[11], &[])), || ())?.sum(0), "int64", "5");
    Ok(())
}

#[test]
fn borrowed_memory_is_returned_only_after_the_kernels_that_read_it() -> Result<()> {
    let Some((peer, _)) = Peer::start() else { return Ok(()) };
    let (data, stream, alive) = (peer.upload(bytemuck::cast_slice(&NUMBERS)), peer.stream, Arc::new(()));
    let held = alive.clone();
    // SAFETY: the memory and the stream are the peer's.
    let reuse = move || unsafe {
        result::memset_d8_async(data as CUdeviceptr, 0, 48, stream).unwrap();
        result::stream::synchronize(stream).unwrap();
        drop(held);
    };
    let doubled = (offer(on_cuda(describe(data, INT32, &[3], &[])), reuse)? * 2).eval()?;
    assert_eq!(Arc::strong_count(&alive), 1);
    assert_is(&doubled, "3 * int32", "[0,2,4]");
    Ok(())
}

#[test]
fn lent_memory_is_complete_and_is_not_reused_while_another_stream_reads_it() -> Result<()> {
    let Some((peer, device)) = Peer::start() else { return Ok(()) };
    let x = Array::from(vec![1, 2, 3]).to_device(&device);
    let tensor = (&x * 10).to_dlpack()?;
    assert_eq!(device.counters().bytes_downloaded, 0);
    assert_eq!(peer.download(tensor.data(), 3)(), [10, 20, 30]);

    let late = peer.download(tensor.data(), 3);
    drop(tensor);
    let others = [&x * 7, &x * 8, &x * 9].map(|other| other.eval());
    assert_is(&others[0].clone()?, "3 * int32", "[7,14,21]");
    assert_eq!(late(), [10, 20, 30]);
    Ok(())
}
