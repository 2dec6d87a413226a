import ctypes
import gc
import weakref
from types import SimpleNamespace
from typing import Any

import awkward as ak
import jax.numpy as jnp
import numpy as np
import pytest

import gawky

DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()
VIEWS: list[Any] = [
    np.s_[...],
    np.s_[1:],
    np.s_[::-1, :, 1::2],
    np.s_[:, 1, ::-2],
    np.s_[None, :1],
    np.s_[:0],
    np.s_[:, :0],
]


def numbers(dtype: str) -> np.ndarray:
    values = np.arange(24).reshape(2, 3, 4) % 7
    return (values + 1j * values[::-1] if "complex" in dtype else values).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_arrays_come_and_go_without_a_copy(dtype: str) -> None:
    source = numbers(dtype)
    array = gawky.from_dlpack(source, copy=False)
    back = np.from_dlpack(array)
    assert (array.typestr, array.to_list()) == (f"2 * 3 * 4 * {dtype}", source.tolist())
    assert (back.ctypes.data, back.shape, back.dtype) == (source.ctypes.data, source.shape, source.dtype)
    assert not back.flags.writeable


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex64"])
def test_views_are_read_as_numpy_reads_them(dtype: str, device: gawky.Device) -> None:
    source = numbers(dtype)
    for view in [*(source[where] for where in VIEWS), source.T, np.broadcast_to(source[0, 0], (5, 4))]:
        for copy in (None, False):
            array = gawky.from_dlpack(view, copy=copy).to_device(device)
            np.testing.assert_array_equal(np.from_dlpack(array), view, strict=True)


def test_a_tensor_with_no_dimensions_is_a_number() -> None:
    assert gawky.from_dlpack(np.array(2.5)) == 2.5


def test_the_owner_lives_as_long_as_its_last_user() -> None:
    source = np.arange(6.0)
    owner = weakref.ref(source)
    array = gawky.from_dlpack(source, copy=False)
    users = [array + 1, np.from_dlpack(array), array.__dlpack__(copy=False), array.__dlpack__(max_version=(1, 0))]
    del source, array
    while users:
        gc.collect()
        assert owner() is not None
        users.pop()
    assert owner() is None


def test_a_copy_is_the_receivers_own() -> None:
    array = gawky.Array([[1, 2], [3, 4]])
    np.from_dlpack(array, copy=True)[:] = 0
    assert array.to_list() == [[1, 2], [3, 4]]


def flags(capsule: Any) -> int:
    """They follow the version, the context and the deleter."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    address = signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")
    return ctypes.c_uint64.from_address(address + 8 + 2 * ctypes.sizeof(ctypes.c_void_p)).value


def test_a_capsule_says_whether_it_is_a_copy(device: gawky.Device) -> None:
    read_only, is_copied = 1, 2
    array = gawky.Array([[1, 2], [3, 4], [5, 6]], device=device)
    assert flags(array.__dlpack__(max_version=(1, 0))) == (is_copied if device.is_gpu else read_only)
    assert flags(array.__dlpack__(max_version=(1, 0), copy=True)) == is_copied
    assert flags(array[::-2].__dlpack__(max_version=(1, 0))) & is_copied


def test_a_receiver_that_knows_no_read_only_flag_gets_a_copy() -> None:
    array = gawky.Array([1, 2])
    as_pytorch = eval("array.__dlpack__(max_version=(1, 0))", {"__name__": "torch.utils.dlpack", "array": array})
    for capsule in (array.__dlpack__(), as_pytorch):
        received = gawky.from_dlpack(SimpleNamespace(__dlpack__=lambda given=capsule, **_: given), copy=False)
        assert received.to_list() == [1, 2]
        assert not np.shares_memory(np.from_dlpack(received), np.from_dlpack(array))


def test_a_gpu_that_cannot_share_gives_a_copy_unless_told_not_to(device: gawky.Device) -> None:
    array = gawky.Array([1, 2], device=device) * 2
    assert (array.__dlpack_device__(), np.from_dlpack(array).tolist()) == ((1, 0), [2, 4])
    assert not hasattr(array, "__cuda_array_interface__")
    if device.is_gpu:
        with pytest.raises(BufferError, match="needs a copy"):
            np.from_dlpack(array, copy=False)


@pytest.mark.parametrize("values", [[[1], []], [1, None], ["a"], [{"x": 1}], np.array([1], "datetime64[s]")])
def test_what_is_not_a_tensor_is_a_buffer_error(values: Any) -> None:
    with pytest.raises(BufferError):
        np.from_dlpack(gawky.Array(values))


def test_a_capsule_is_taken_once() -> None:
    capsule = np.arange(3).__dlpack__()

    class Old:
        def __dlpack__(self, stream: None = None) -> Any:
            return capsule

    assert gawky.from_dlpack(Old()).to_list() == [0, 1, 2]
    with pytest.raises(ValueError):
        gawky.from_dlpack(Old())
    with pytest.raises(TypeError, match="list has no __dlpack__"):
        gawky.from_dlpack([1])


def test_jax_uses_the_same_door() -> None:
    source = jnp.arange(6, dtype="int32").reshape(3, 2)
    array = gawky.Array(source)
    assert np.from_dlpack(array).ctypes.data == source.unsafe_buffer_pointer()
    assert jnp.from_dlpack(ak.sum(array, axis=1) * 2).tolist() == [2, 10, 18]
    assert (array * source + jnp.array(1))[jnp.array([2])].to_list() == [[17, 26]]
    with pytest.raises(TypeError, match="no dtype"):
        gawky.from_dlpack(source.astype("bfloat16"))
