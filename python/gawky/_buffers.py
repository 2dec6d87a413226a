"""Awkward's layouts as native handles, and back. This is where memory is copied or shared."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

from . import _native
from ._native import Handle


def is_immutable(memory: Any) -> bool:
    """Whether nobody can write to it. NumPy's flag never promises that: it can be lifted, and older views ignore it."""
    while True:
        if isinstance(memory, np.ndarray):
            if memory.flags.writeable or memory.base is None:
                return False
            memory = memory.base
        elif isinstance(memory, memoryview):
            memory = memory.obj
        else:
            return isinstance(memory, bytes | _native.Buffer)


def from_layout(layout: Any, copy: bool | None = None, before_read: Callable[[], None] | None = None) -> Handle:
    """One of Awkward's layouts or low-level records. By default it is copied unless its memory is immutable.

    Plans read their buffers long after they are recorded, so a later write would change an earlier result. Virtual
    buffers are read only then, each after a call of `before_read`.
    """
    if isinstance(layout, ak.record.Record):
        return from_layout(layout.array[layout.at : layout.at + 1], copy, before_read).slice([0])
    form, length, buffers = ak.to_buffers(layout, backend="cpu")
    if not all(map(_is_read, buffers.values())):
        return _from_virtual_buffers(form, length, buffers, copy, before_read)
    flat = {name: _as_bytes(buffer) for name, buffer in buffers.items()}
    shared = _native.from_buffers(form.to_json(), length, flat)
    # The import has trimmed the buffers by now, so a short slice of a long array is a short copy.
    return shared if not copy and all(map(is_immutable, flat.values())) else secured(shared, copy)


def secured(shared: Handle, copy: bool | None) -> Handle:
    """A copy of an array whose memory another library may write to. Without one, no work on it is kept."""
    if copy is None or copy:
        return shared.deep_copy()
    shared.set_volatile()
    return shared


def _from_virtual_buffers(
    form: Any, length: int, buffers: Mapping[str, Any], copy: bool | None, before_read: Callable[[], None] | None
) -> Handle:
    def taken(buffer: Any) -> np.ndarray:
        flat = _as_bytes(buffer)
        return flat.copy() if copy or copy is None and not is_immutable(flat) else flat

    read = {name: taken(buffer) for name, buffer in buffers.items() if _is_read(buffer)}
    unread = {name: buffer for name, buffer in buffers.items() if name not in read}

    def fetch(name: str) -> np.ndarray:
        if name in read:
            return read[name]
        if before_read is not None:
            before_read()
        return taken(unread[name])

    lazy = _native.from_lazy_buffers(form.to_json(), length, fetch)
    return lazy if copy is None or copy else secured(lazy, False)


def _is_read(buffer: Any) -> bool:
    return isinstance(buffer, np.ndarray) or getattr(buffer, "is_materialized", False)


def _as_bytes(buffer: Any) -> np.ndarray:
    """Times have no buffer protocol, and bytes do."""
    return np.ascontiguousarray(buffer).reshape(-1).view(np.uint8)


def to_layout(handle: Handle, *, writable: bool = False, lazily: bool = False) -> Any:
    """Evaluates it, and gives one of Awkward's layouts. A scalar or a record is an array of one item.

    The buffers are gawky's own and read-only, or else `writable` copies. With `lazily` they are virtual, so that only
    the fields that are then used are computed.
    """

    def as_numpy(buffer: _native.Buffer) -> np.ndarray:
        shared = np.frombuffer(buffer, np.uint8)  # type: ignore[call-overload]
        return shared.copy() if writable else shared

    container: dict[str, Any]
    if lazily:
        form, length, pending = _native.to_lazy_buffers(handle)
        container = {name: partial(lambda name: as_numpy(pending.get(name)), name) for name in pending.names()}
    else:
        form, length, buffers = _native.to_buffers(handle)
        container = {name: as_numpy(buffer) for name, buffer in buffers.items()}
    return ak.from_buffers(form, length, container, allow_noncanonical_form=True, highlevel=False)


def to_numbers(handle: Handle) -> np.ndarray | None:
    """The items of a flat array of plain numbers. Wrapping a histogram for Awkward takes longer than filling it."""
    dtype = handle.dtype()
    if dtype is None or handle.ndim() != 1 or handle.item_type() != dtype:
        return None
    _, length, buffers = _native.to_buffers(handle)
    numbers: list[Any] = list(buffers.values())
    return np.frombuffer(numbers[0], dtype, length) if len(numbers) == 1 else None
