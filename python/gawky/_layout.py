"""What `array.layout` gives."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

import awkward as ak

from . import _fallback
from ._buffers import to_layout
from ._handles import Holder, item_form
from ._native import Handle

_HOST_BACKEND = ak.Array([]).layout.backend


def outermost_parameter(held: Handle, *names: str) -> Any:
    text = held.outermost_parameter(names)
    return None if text is None else json.loads(text)


def real_layout(value: Holder, *, writable: bool = False) -> Any:
    """One of Awkward's layouts or low-level records, with a warning."""
    _fallback.warn("Using a gawky array's layout")
    layout = to_layout(value._handle, writable=writable, lazily=_fallback.is_worth_deferring(value))
    return layout[0] if value._handle.ndim() == 0 else layout


class LayoutView(Holder):
    """Answers questions about the type, which is all that most behaviours ask of a layout, and computes nothing.

    For anything else, `isinstance` included, it falls back and stands for Awkward's layout of the evaluated array.
    """

    def __init__(self, value: Holder) -> None:
        vars(self).update(_handle=value._handle, _wrap_handle=value._wrap_handle, _real=None)

    def _on_host(self, **_: bool) -> Any:
        if self._real is None:
            vars(self)["_real"] = real_layout(self)
        return self._real

    backend = _HOST_BACKEND

    @property
    def fields(self) -> list[str]:
        return self._handle.fields()

    @property
    def is_tuple(self) -> bool:
        return self._handle.is_tuple()

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(json.loads(self._handle.parameters()))

    def parameter(self, key: str) -> Any:
        return self.parameters.get(key)

    def purelist_parameter(self, key: str) -> Any:
        return outermost_parameter(self._handle, key)

    def purelist_parameters(self, *keys: str) -> Any:
        return outermost_parameter(self._handle, *keys)

    @property
    def purelist_depth(self) -> int:
        depth = self._handle.ndim()
        return -1 if depth is None else depth

    def __getattr__(self, name: str) -> Any:
        if name in ("branch_depth", "minmax_depth", "purelist_isregular") and self._handle.ndim() != 0:
            return getattr(item_form(self._handle), name)
        return getattr(self._on_host(), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._on_host())

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("the layout of a gawky array cannot be changed; give `array.layout` a new one")

    def __len__(self) -> int:
        return self._handle.length()

    def __getitem__(self, where: Any) -> Any:
        return self._on_host()[where]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._on_host())

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._on_host().__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(self._on_host())
