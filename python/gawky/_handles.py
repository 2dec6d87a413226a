"""Python's, NumPy's and Awkward's values as native handles, and back."""

import datetime
import operator
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeAlias

import awkward as ak
import numpy as np

from . import _native
from ._buffers import from_layout, is_immutable, to_layout
from ._native import Device, Handle

# Plain numbers stay plain, so that they take the dtype of what they meet.
Operand: TypeAlias = Handle | bool | int | float | complex | str | bytes


class Holder:
    """What gawky's arrays, records and lazy scalars have in common.

    The modules that the classes are built on know them only as this, and make new ones through `_wrap_handle`.
    """

    _handle: Handle
    _behavior: Mapping[Any, Any] | None = None
    _attrs: Any = None

    @staticmethod
    def _wrap_handle(held: Handle, behavior: Mapping[Any, Any] | None, attrs: Mapping[str, Any] | None) -> Any:
        """What the user sees of a result."""
        raise NotImplementedError

    def _on_host(self, *, writable: bool = False, lazily: bool = False) -> Any:
        """Awkward's array or record, or NumPy's number. The options are those of `to_layout`."""
        layout = to_layout(self._handle, writable=writable, lazily=lazily)
        host = ak.Array(layout, behavior=self._behavior, attrs=self._attrs)
        return host[0] if self._handle.ndim() == 0 else host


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


def to_host(handle: Handle) -> ak.Array:
    """Evaluates it, and shares its buffers with Awkward. A scalar or a record is an array of one item."""
    return ak.Array(to_layout(handle))


def item_form(handle: Handle) -> Any:
    """One of `ak.forms` that has the type of its items."""
    return ak.forms.from_json(handle.item_form())


def is_tensor(value: Any) -> bool:
    """Whether only DLPack can share it. NumPy, Awkward and Arrow have types that DLPack lacks."""
    is_richer = isinstance(value, np.ndarray | ak.Array) or hasattr(type(value), "__arrow_c_array__")
    return hasattr(type(value), "__dlpack_device__") and not is_richer


def from_dlpack(tensor: Any, copy: bool | None = None) -> Handle:
    """By default it is copied, on its own device, unless its memory is immutable."""
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(f"a {type(tensor).__name__} has no __dlpack__")
    # DLPack's read-only flag binds only the receiver, so the owner has to be known.
    is_from_jax = type(tensor).__module__.partition(".")[0] in ("jax", "jaxlib")
    is_safe = is_from_jax or isinstance(tensor, Holder) or is_immutable(tensor)
    if isinstance(tensor, Holder):
        refuse_if_tracing("DLPack")
        capsule = _native.to_dlpack(tensor._handle, False, False)
    else:
        try:
            capsule = tensor.__dlpack__(max_version=(1, 0))
        except TypeError:
            capsule = tensor.__dlpack__()
    shared = _native.from_dlpack(capsule, is_safe)
    is_copied = not is_safe if copy is None else copy
    return _native.from_dlpack(_native.to_dlpack(shared, True, False), True) if is_copied else shared


def operand(value: Any) -> Operand:
    if isinstance(value, Holder):
        return value._handle
    if type(value) in (bool, int, float):
        return value
    if value is None or value is np.ma.masked:
        return from_layout(ak.to_layout([None])).slice([0])
    if isinstance(value, np.ndarray):
        return operand(value[()]) if value.ndim == 0 else from_layout(ak.to_layout(value, regulararray=False))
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
        return from_dlpack(value)
    layout = ak.to_layout(list(value) if isinstance(value, tuple) else value)
    return layout._handle if isinstance(layout, Holder) else from_layout(layout)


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
    return to_host(index).to_list() if index.item_kind() == "text" else index
