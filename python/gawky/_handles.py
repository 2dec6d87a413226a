"""Python's, NumPy's and Awkward's values as native handles, and back."""

import datetime
import operator
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import awkward as ak
import numpy as np

from . import _native
from ._native import Device, Handle

# Plain numbers stay plain, so that they take the dtype of what they meet.
Operand: TypeAlias = Handle | bool | int | float | complex | str | bytes


class Holder:
    """What gawky's arrays, records and lazy scalars have in common."""

    __slots__ = ("__weakref__", "_handle")
    _handle: Handle


class _Tracing(threading.local):
    active = False


_tracing = _Tracing()


def is_tracing() -> bool:
    """Whether this thread is inside a function that is being differentiated."""
    return _tracing.active


def refuse_if_tracing(what: str) -> None:
    if is_tracing():
        raise TypeError(f"{what} would lose derivatives, so gawky cannot differentiate it; `to_list` reads constants")


@contextmanager
def tracing() -> Iterator[None]:
    outer, _tracing.active = _tracing.active, True
    try:
        yield
    finally:
        _tracing.active = outer


def device_of(device: str | Device) -> Device:
    return device if isinstance(device, Device) else Device(device)


def dtype_name(dtype: Any) -> str:
    return np.dtype(dtype).name


def from_layout(layout: Any) -> Handle:
    """Shares the buffers of one of Awkward's layouts or low-level records."""
    if isinstance(layout, ak.record.Record):
        return from_layout(layout.array[layout.at : layout.at + 1]).slice([0])
    form, length, buffers = ak.to_buffers(layout, backend="cpu")
    # Times have no buffer protocol, and bytes do.
    flat = {name: np.ascontiguousarray(buffer).reshape(-1).view(np.uint8) for name, buffer in buffers.items()}
    return _native.from_buffers(form.to_json(), length, flat)


def to_host(handle: Handle) -> ak.Array:
    """Evaluates it, and shares its buffers with Awkward. A scalar or a record is an array of one item."""
    form, length, buffers = _native.to_buffers(handle)
    flat = {name: np.frombuffer(buffer, np.uint8) for name, buffer in buffers.items()}
    return ak.from_buffers(form, length, flat, allow_noncanonical_form=True)


def is_tensor(value: Any) -> bool:
    """Whether only DLPack can share it. NumPy, Awkward and Arrow have types that DLPack lacks."""
    is_richer = isinstance(value, np.ndarray | ak.Array) or hasattr(type(value), "__arrow_c_array__")
    return hasattr(type(value), "__dlpack_device__") and not is_richer


def from_dlpack(tensor: Any) -> Handle:
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(f"a {type(tensor).__name__} has no __dlpack__")
    try:
        capsule = tensor.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = tensor.__dlpack__()
    return _native.from_dlpack(capsule)


def operand(value: Any) -> Operand:
    if isinstance(value, Holder):
        return value._handle
    if value is None or value is np.ma.masked:
        return from_layout(ak.to_layout([None])).slice([0])
    if isinstance(value, np.ndarray):
        # The caller may write to it before the plan has run.
        return operand(value[()]) if value.ndim == 0 else from_layout(ak.to_layout(value.copy(), regulararray=False))
    if isinstance(value, np.datetime64 | np.timedelta64):
        return _native.scalar(int(value.astype(np.int64)), value.dtype.name)
    if isinstance(value, np.number | np.bool_):
        return _native.scalar(value.item(), value.dtype.name)
    if isinstance(value, Handle | int | float | complex | str | bytes):
        return value
    if isinstance(value, datetime.date | datetime.timedelta):
        convert: Any = np.datetime64 if isinstance(value, datetime.date) else np.timedelta64
        # pandas' times have nanoseconds, which NumPy's conversion drops.
        return operand(convert(getattr(value, "asm8", value)))
    if is_tensor(value):
        # Copied for the same reason, on its own device.
        return _native.from_dlpack(_native.to_dlpack(from_dlpack(value), True, False))
    return from_layout(ak.to_layout(list(value) if isinstance(value, tuple) else value))


def optional_operand(value: Any) -> Operand | None:
    return None if value is None else operand(value)


def handle(value: Any) -> Handle:
    found = operand(value)
    return found if isinstance(found, Handle) else _native.scalar(found, None)


def field_path(where: str | Iterable[str]) -> list[str]:
    return [where] if isinstance(where, str) else list(where)


def selectors(where: Any) -> list[Any]:
    return [_selector(item) for item in (where if isinstance(where, tuple) else [where])]


def _selector(item: Any) -> Any:
    if item is None or item is Ellipsis or isinstance(item, str | slice):
        return item
    if not isinstance(item, Iterable) or isinstance(item, np.ndarray) and item.ndim == 0:
        if isinstance(item, bool):
            raise TypeError("a boolean is not an index; an array of them is")
        return operator.index(item)
    if isinstance(item, list | tuple) and item and all(isinstance(name, str) for name in item):
        return list(item)
    index = handle(item)
    return to_host(index).to_list() if index.item_type() == "string" else index
