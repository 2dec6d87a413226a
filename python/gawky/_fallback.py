"""Handing what gawky cannot do to Awkward Array, on the host."""

import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import awkward as ak

from . import _array
from ._handles import Holder, refuse_if_tracing
from ._native import Device


class FallbackWarning(UserWarning):
    """An operation ran in Awkward Array, on the host and unfused, because gawky lacks it. Each warns once."""

    __module__ = "gawky"


class Unsupported(Exception):
    """gawky has the operation, but not with these arguments."""


_warned: set[str] = set()


def warn(what: str) -> None:
    refuse_if_tracing(what)
    if what in _warned:
        return
    frame, level = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in ("gawky", "awkward", "numpy"):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{what} falls back to Awkward Array, on the host", FallbackWarning, stacklevel=level)
    _warned.add(what)


def fall_back(what: str, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Warns, runs the function in Awkward, and brings its arrays back to the arguments' device."""
    warn(what)
    devices: list[Device] = []
    _mapped([args, kwargs], Holder, lambda value: devices.append(value._handle.device()))
    if not devices:
        raise TypeError(f"{what} takes gawky's arrays only by themselves, or in lists, tuples and dicts")
    device = max(devices, key=lambda device: device.is_gpu)
    return _mapped(on_host(function, args, kwargs), ak.Array | ak.Record, lambda x: _array.from_awkward(x, device))


def on_host(function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    args, kwargs = _mapped([args, kwargs], Holder, _array.to_awkward)
    return function(*args, **kwargs)


def _mapped(value: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, Mapping):
        return {key: _mapped(item, kind, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = (_mapped(item, kind, change) for item in value)
        return getattr(value, "_make", type(value))(items)
    return value
