//! DLPack, against another library that the tests play, with its own spelling of the C structures.

#[cfg(feature = "cuda")]
mod cuda;

use std::ffi::c_void;
use std::ptr::{NonNull, null};
use std::sync::Arc;

use gawky::{Array, DLPackTensor, Device, ErrorKind, Result, s};

use crate::support::{assert_is, json, test_devices};

const CPU: [i32; 2] = [1, 0];
const INT16: [u8; 2] = [0, 16];
const INT32: [u8; 2] = [0, 32];
const BOOL: [u8; 2] = [6, 8];

#[repr(C)]
struct Managed {
    version: [u32; 2],
    context: *mut c_void,
    deleter: unsafe extern "C" fn(*mut Managed),
    flags: u64,
    data: *const c_void,
    device: [i32; 2],
    ndim: i32,
    dtype: [u8; 2],
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// Runs when a tensor is deleted.
type OnDelete = Box<dyn FnOnce()>;

unsafe extern "C" fn delete(managed: *mut Managed) {
    // SAFETY: both boxes were leaked by `offer`.
    unsafe { Box::from_raw(Box::from_raw(managed).context.cast::<OnDelete>())() }
}

/// A tensor with no strides, if `strides` is empty.
fn describe(data: *const c_void, dtype: [u8; 2], shape: &'static [i64], strides: &'static [i64]) -> Managed {
    Managed {
        version: [1, 1],
        context: std::ptr::null_mut(),
        deleter: delete,
        flags: 0,
        data,
        device: CPU,
        ndim: shape.len() as i32,
        dtype,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: if strides.is_empty() { null() } else { strides.as_ptr() },
        byte_offset: 0,
    }
}

fn offer(managed: Managed, on_delete: impl FnOnce() + 'static) -> Result<Array> {
    let context = Box::into_raw(Box::new(Box::new(on_delete) as OnDelete)).cast();
    let managed = NonNull::from(Box::leak(Box::new(Managed { context, ..managed })));
    // SAFETY: the tests describe memory that outlives the array, or else a tensor that is refused unread.
    Array::from_dlpack(unsafe { DLPackTensor::from_raw(managed.cast()) }?)
}

static NUMBERS: [i32; 12] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11];

/// The first element, shape and strides of views of [`NUMBERS`], with their types and values.
type View = (u64, &'static [i64], &'static [i64], &'static str, &'static str);
const VIEWS: [View; 9] = [
    (0, &[3, 2], &[], "3 * 2 * int32", "[[0,1],[2,3],[4,5]]"),
    (3, &[2, 1, 2], &[2, 99, 1], "2 * 1 * 2 * int32", "[[[3,4]],[[5,6]]]"),
    (0, &[2, 3], &[1, 2], "2 * 3 * int32", "[[0,2,4],[1,3,5]]"),
    (11, &[4], &[-3], "4 * int32", "[11,8,5,2]"),
    (7, &[2, 1, 2], &[-6, 5, 2], "2 * 1 * 2 * int32", "[[[7,9]],[[1,3]]]"),
    (4, &[2, 3], &[0, 1], "2 * 3 * int32", "[[4,5,6],[4,5,6]]"),
    (5, &[], &[], "int32", "5"),
    (0, &[0, 3], &[7, 7], "0 * 3 * int32", "[]"),
    (0, &[2, 0], &[], "2 * 0 * int32", "[[],[]]"),
];

fn numbers(shape: &'static [i64], strides: &'static [i64]) -> Managed {
    describe(NUMBERS.as_ptr().cast(), INT32, shape, strides)
}

#[test]
fn strides_and_offsets_are_followed() -> Result<()> {
    for (first, shape, strides, r#type, values) in VIEWS {
        let array = offer(Managed { byte_offset: 4 * first, ..numbers(shape, strides) }, || ())?;
        assert_is(&array, r#type, values);
        assert_is(&Array::from_dlpack(array.to_dlpack()?)?, r#type, values);
    }
    Ok(())
}

#[test]
fn memory_is_shared_until_its_last_user_is_dropped() -> Result<()> {
    let alive = Arc::new(());
    let held = alive.clone();
    let array = offer(numbers(&[3, 2], &[2, 1]), || drop(held))?;
    let (tensor, copy, pending) = (array.to_dlpack()?, array.to_dlpack_copy()?, &array + 1);
    assert_eq!(tensor.data(), NUMBERS.as_ptr().cast());
    assert_ne!(copy.data(), tensor.data());
    // SAFETY: the pointer has just been made, and is not used again.
    let back = Array::from_dlpack(unsafe { DLPackTensor::from_raw_legacy(tensor.into_raw_legacy()) })?;
    drop(array);
    assert_is(&back, "3 * 2 * int32", "[[0,1],[2,3],[4,5]]");
    drop(back);
    assert_eq!(Arc::strong_count(&alive), 2);
    drop(pending);
    assert_eq!(Arc::strong_count(&alive), 1);
    Ok(())
}

#[test]
fn a_receiver_is_told_the_layout_and_who_may_write() -> Result<()> {
    let array = json("[[[1.5, 2, 3]], [[4, 5, 6]]]", &Device::cpu());
    for (tensor, flags) in [(array.to_dlpack()?, 1), (array.to_dlpack_copy()?, 2)] {
        let raw = tensor.into_raw().cast::<Managed>();
        // SAFETY: the structure is read as its fields describe it, and then deleted once.
        unsafe {
            let managed = raw.as_ref();
            assert_eq!((managed.version[0], managed.flags, managed.device), (1, flags, CPU));
            assert_eq!((managed.ndim, managed.dtype, managed.lanes), (3, [2, 64], 1));
            assert_eq!(
                (*managed.shape.cast::<[i64; 3]>(), *managed.strides.cast::<[i64; 3]>()),
                ([2, 1, 3], [3, 3, 1])
            );
            assert_eq!(*managed.data.cast::<[f64; 6]>(), [1.5, 2.0, 3.0, 4.0, 5.0, 6.0]);
            (managed.deleter)(raw.as_ptr());
        }
    }
    Ok(())
}

#[test]
fn unaligned_numbers_and_loose_booleans_are_read_right() -> Result<()> {
    static WORDS: [u32; 2] = [u32::from_le_bytes([0, 1, 2, 0]), u32::from_le_bytes([3, 0, 0, 0])];
    let unaligned = Managed { byte_offset: 1, ..describe(WORDS.as_ptr().cast(), INT16, &[2], &[]) };
    assert_is(&offer(unaligned, || ())?, "2 * int16", "[513,768]");
    let mask = offer(describe(WORDS.as_ptr().cast(), BOOL, &[5], &[]), || ())?;
    assert_is(&mask.sum(0), "int64", "3");
    Ok(())
}

#[test]
fn a_tensor_that_is_refused_is_still_deleted() {
    let refused = [
        (Managed { version: [2, 0], ..numbers(&[2], &[]) }, ErrorKind::Format),
        (Managed { dtype: [4, 16], ..numbers(&[2], &[]) }, ErrorKind::Type),
        (Managed { lanes: 4, ..numbers(&[2], &[]) }, ErrorKind::Type),
        (Managed { device: [10, 0], ..numbers(&[2], &[]) }, ErrorKind::Device),
        (Managed { device: [2, 99], ..numbers(&[2], &[]) }, ErrorKind::Device),
        (Managed { data: null(), ..numbers(&[2], &[]) }, ErrorKind::Format),
        (Managed { ndim: -1, ..numbers(&[2], &[]) }, ErrorKind::Format),
        (numbers(&[2, -1], &[]), ErrorKind::Format),
        (numbers(&[1; 65], &[]), ErrorKind::Limit),
        (numbers(&[1, 1 << 31], &[0, 0]), ErrorKind::Limit),
        (numbers(&[1 << 50, 1 << 30], &[0, 0]), ErrorKind::Limit),
        (numbers(&[3], &[i64::MIN]), ErrorKind::Limit),
    ];
    for (case, (managed, kind)) in refused.into_iter().enumerate() {
        let alive = Arc::new(());
        let held = alive.clone();
        assert_eq!(offer(managed, || drop(held)).unwrap_err().kind(), kind, "case {case}");
        assert_eq!(Arc::strong_count(&alive), 1, "case {case}");
    }
}

#[test]
fn whatever_is_rectangular_becomes_a_tensor() -> Result<()> {
    for device in test_devices() {
        let x = json("[[1, 2, 3], null, [4, 5], [6, 7]]", &device);
        let again = |array: Array| Array::from_dlpack(array.to_dlpack()?);
        assert_is(&again(x.slice(s![[3, 0], ..2]))?, "2 * 2 * int64", "[[6,7],[1,2]]");
        assert_is(&again(x.slice(s![2..]).gt(4))?, "2 * 2 * bool", "[[false,true],[true,true]]");
        assert_is(&again(x.slice(s![0, 1]))?, "int64", "2");
        assert_is(&again(json("[[], []]", &device))?, "2 * 0 * float64", "[[],[]]");

        let refusal = |array: Array| format!("{:#}", array.to_dlpack().unwrap_err());
        assert!(refusal(x.slice(s![1..])).starts_with("to_dlpack: the item at [0] is missing"));
        assert!(refusal(x.slice(s![[0, 2]])).starts_with("to_dlpack: the lists have from 2 to 3 elements"));
        assert!(refusal(json(r#"["ab"]"#, &device)).starts_with("to_dlpack: a tensor holds numbers, not string"));
    }
    Ok(())
}
