"""Handing what gawky cannot do to Awkward Array, on the host."""

import sys
import warnings
from collections.abc import Callable, Mapping
from types import FrameType
from typing import Any

import awkward as ak

from . import _native
from ._handles import Holder, handle, refuse_if_tracing

# The packages through which a call passes on its way here.
_GO_BETWEENS = ("gawky", "awkward", "numpy", "abc")
# Their work is on the host in any case, so what they ask for is an export.
_EXPORTERS = ("uproot.", "fastjet.", "numba.", "coffea.lumi_tools.", "coffea.processor.accumulator.")


class FallbackWarning(UserWarning):
    """An operation ran in Awkward Array, on the host and unfused, because gawky lacks it. Each warns once."""

    __module__ = "gawky"


class Unsupported(Exception):
    """gawky has the operation, but not with these arguments."""


_warned: set[str] = set()


def _caller() -> tuple[str, int]:
    """The module that made the call into gawky, and its `stacklevel` from the function that asks."""
    frame: FrameType = sys._getframe(1)
    level = 1
    while frame.f_back and str(frame.f_globals.get("__name__")).partition(".")[0] in _GO_BETWEENS:
        frame, level = frame.f_back, level + 1
    return str(frame.f_globals.get("__name__")), level


def is_export() -> bool:
    return f"{_caller()[0]}.".startswith(_EXPORTERS)


def warn(what: str) -> None:
    refuse_if_tracing(what)
    if what not in _warned and not is_export():
        warnings.warn(f"{what} falls back to Awkward Array, on the host", FallbackWarning, stacklevel=_caller()[1])
        _warned.add(what)


def is_worth_deferring(value: Holder) -> bool:
    """Whether Awkward should get it with virtual buffers. Of wide records it usually needs only a few fields."""
    return bool(value._handle.fields()) and not is_export()


def fall_back(what: str, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Warns, and goes on as `round_trip`."""
    warn(what)
    return round_trip(function, args, kwargs)


def round_trip(function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Runs the function in Awkward, and brings its arrays back to the arguments' device."""
    values = _holders([args, kwargs])
    if not values:
        raise TypeError(f"{function.__name__} takes gawky's arrays only by themselves, or in lists, tuples and dicts")
    device = max((value._handle.device() for value in values), key=lambda device: device.is_gpu)

    def returned(host: Any) -> Any:
        return values[0]._wrap_handle(handle(host).to_device(device), host.behavior, host.attrs or None)

    return mapped(_on_host(function, args, kwargs, is_worth_deferring, False), ak.Array | ak.Record, returned)


def export(function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any], *, writable: bool = True) -> Any:
    """Runs a function whose result stays on the host. Unless that is known to be a copy, it is made from one."""
    return _on_host(function, args, kwargs, lambda _: False, writable)


def _on_host(
    function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any], defers: Callable[[Holder], bool], writable: bool
) -> Any:
    refuse_if_tracing("A copy out of gawky")
    if len(together := [value._handle for value in _holders([args, kwargs]) if not defers(value)]) > 1:
        _native.eval(together)
    args, kwargs = mapped([args, kwargs], Holder, lambda value: value._on_host(writable=writable, lazily=defers(value)))
    return function(*args, **kwargs)


def _holders(value: Any) -> list[Holder]:
    found: list[Holder] = []
    mapped(value, Holder, found.append)
    return found


def mapped(value: Any, kind: Any, change: Callable[[Any], Any]) -> Any:
    """Changes each instance of a class, also inside lists, tuples and dicts."""
    if isinstance(value, kind):
        return change(value)
    if isinstance(value, Mapping):
        changed = {key: mapped(item, kind, change) for key, item in value.items()}
        # One that is only to be filled, such as the container of `ak.to_buffers`, must stay itself.
        return value if all(changed[key] is item for key, item in value.items()) else changed
    if isinstance(value, list | tuple):
        items = (mapped(item, kind, change) for item in value)
        return getattr(value, "_make", type(value))(items)
    return value
