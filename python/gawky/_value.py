"""What arrays, single records and lazy scalars share."""

from __future__ import annotations

import copy
import inspect
import operator
import sys
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import awkward as ak
import numpy as np

from . import _classes, _dispatch, _fallback, _handles, _hooks, _momentum, _named_axes, _native
from ._buffers import to_numbers
from ._context import Attrs, Behavior, registered
from ._handles import Holder, device_of, field_path, handle, item_form, operand, to_host
from ._layout import LayoutView
from ._native import Device, Explain, Handle
from ._operators import Operators


class Value(Holder, Operators):
    """Anything that gawky computes."""

    def _with_handle(self, held: Handle) -> Self:
        """Another of the same class, for a handle of the same type."""
        value = object.__new__(type(self))
        attrs = self._attrs and _hooks.awkward.Attrs(self._attrs)
        vars(value).update(_handle=held, _behavior=self._behavior, _attrs=attrs or None)
        return value

    @property
    def device(self) -> Device:
        """The device that it is stored or will be computed on."""
        return self._handle.device()

    def to_device(self, device: str | Device) -> Self:
        """The same value on another device, where what is computed from it will run. Pending work runs first."""
        moved = self._with_handle(self._handle.to_device(device_of(device)))
        _hooks.coffea.link(moved, self)
        return moved

    def eval(self) -> Self:
        """Computes it now and keeps the result, from which later operations start."""
        _native.eval([self._handle])
        return self

    def explain(self) -> Explain:
        """The stages and kernels that evaluating it would run, with the lines that they come from."""
        return self._handle.explain()

    def preload(self) -> None:
        """Reads the columns that its pending work needs, and copies them to its device. It computes nothing."""
        self._handle.preload()

    def layout_dump(self) -> str:
        """How it is stored: its tree of nodes, with each buffer's dtype, length and device. It runs nothing."""
        return self._handle.layout_dump()

    def to_list(self) -> Any:
        """Its values, as Python's lists, dicts, tuples and numbers."""
        # A user who calls it means to read a constant, but Awkward calls it on what it finds in a list or a dict.
        if _handles.is_tracing() and sys._getframe(1).f_globals.get("__name__", "").startswith("awkward."):
            _handles.refuse_if_tracing("An array made from a list or a dict of gawky's values")
        numbers = to_numbers(self._handle)
        return ak.to_list(self._on_host()) if numbers is None else numbers.tolist()

    tolist = to_list

    @property
    def type(self) -> Any:
        """Its type, as one of `ak.types`. Of an array, only the length is computed."""
        item = item_form(self._handle).type
        if self._handle.ndim() == 0:
            return ak.types.ScalarType(item, self._behavior)
        return ak.types.ArrayType(item, self._handle.length(), self._behavior)

    @property
    def typestr(self) -> str:
        """Its type, as text."""
        return str(self.type)

    def __awkward_function__(self, function: Callable[..., Any], array_likes: Any, args: Any, kwargs: Any) -> Any:
        return _dispatch.awkward_function(self, function, array_likes, args, kwargs)

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, kwargs: Any) -> Any:
        return _dispatch.numpy_function(self, function, types, args, kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        """A copy that may be written to, or with `copy=False` a read-only view."""
        _handles.refuse_if_tracing("A copy out of gawky")
        host = to_host(self._handle)
        numbers = host[0] if self._handle.ndim() == 0 else ak.to_numpy(host, allow_missing=False)
        return np.array(numbers, dtype=dtype, copy=copy is not False)

    def __copy__(self) -> Self:
        return self._with_handle(self._handle)

    def __deepcopy__(self, memo: Any) -> Self:
        value = self._with_handle(self._handle)
        # An entry under "@" is a link to something outside the array, such as an open file.
        for key in [key for key in self._attrs or () if not key.startswith("@")]:
            value._attrs[key] = copy.deepcopy(self._attrs[key], memo)
        return value

    def __str__(self) -> str:
        return str(self._printed())

    def __repr__(self) -> str:
        device = self._handle.device()
        place = f":{device}" if device.is_gpu else ""
        typestr = self.typestr
        shortened = typestr if len(typestr) <= 200 else typestr[:197] + "..."
        return f"<gawky.{type(self).__name__}{place} {self} type={shortened!r}>"

    def _printed(self, room: int = 40) -> Any:
        """What Awkward is to print. No line of its printing has room for more than 40 items at each end."""
        held = _native.plain("readable", self._handle)
        if held.ndim() != 0 and held.length() > 2 * room:
            held = held.slice([handle(np.r_[:room, -room:0])])
        if not self._prints_no_fields():
            return self._with_handle(held)._on_host()
        host = self._with_handle(held)._on_host(lazily=True)
        # Awkward prints "??" for a virtual buffer that is unread, so those above the records are read.
        if held.item_kind() != "record":
            ak.is_none(host, axis=host.ndim - 1).to_list()
        return host

    def _prints_no_fields(self) -> bool:
        """Whether its records have a behaviour that prints them, for which all of a wide file need not be read."""
        name = self._handle.record_name()
        printer = getattr(name and registered(self._behavior, name), "__repr__", None)
        return inspect.isfunction(printer) and printer is not ak.Record.__repr__


class Container(Value, _hooks.awkward.HighLevel):
    """What has fields and behaviours, and takes an index."""

    # `gawky.Array` or `gawky.Record`.
    _plain_class: ClassVar[Any]
    # Whether the class was made for a behaviour, and so follows the array's type.
    _is_generated: ClassVar[bool] = False

    @classmethod
    def _of(cls, held: Handle, behavior: Behavior = None, attrs: Attrs = None) -> Any:
        """An instance of the behaviour's class, if there is one. A subclass of gawky's own keeps its class."""
        actual = _classes.class_of(held, behavior, cls) if cls is cls._plain_class else cls
        value: Any = object.__new__(actual)
        vars(value).update(_handle=held, _behavior=behavior, _attrs=_hooks.awkward.Attrs(attrs) if attrs else None)
        if actual is not cls and hasattr(actual, "__awkward_validation__"):
            value.__awkward_validation__()
        return value

    def _become(self, held: Handle, behavior: Behavior) -> None:
        """Changes it in place, unless its new class finds it invalid."""
        changed = (self._plain_class if self._is_generated else type(self))._of(held, behavior, self._attrs)
        vars(self).update(_handle=held, _behavior=behavior)
        object.__setattr__(self, "__class__", type(changed))

    @property
    def fields(self) -> list[str]:
        """The names of the outermost records' fields."""
        return self._handle.fields()

    @property
    def is_tuple(self) -> bool:
        """Whether the outermost records are tuples."""
        return self._handle.is_tuple()

    @property
    def behavior(self) -> Behavior:
        """The classes and overloads that it has besides those in `ak.behavior`."""
        return self._behavior

    @behavior.setter
    def behavior(self, behavior: Behavior) -> None:
        if not isinstance(behavior, Mapping | None):
            raise TypeError(f"behavior is a mapping or None, not a {type(behavior).__name__}")
        self._become(self._handle, behavior)

    @property
    def nbytes(self) -> int:
        """The size of its buffers, once it is evaluated."""
        return int(self._on_host().nbytes)

    @property
    def layout(self) -> Any:
        """It answers questions about the type, and for anything else falls back to one of Awkward's layouts."""
        return LayoutView(self)

    @layout.setter
    def layout(self, layout: Any) -> None:
        held = handle(layout)
        if (held.ndim() == 0) != (self._handle.ndim() == 0):
            raise TypeError("an array takes the layout of an array, and a record that of a record")
        self._become(held.to_device(self._handle.device()), self._behavior)

    def show(self, limit_rows: int = 20, limit_cols: int = 80, **options: Any) -> Any:
        """Prints it on several lines, like `ak.Array.show`."""
        needs_whole = any(map(options.get, ("type", "nbytes", "all")))
        whole = self._with_handle(_native.plain("readable", self._handle))
        shown = whole._on_host() if needs_whole else self._printed(max(limit_rows, limit_cols))
        return shown.show(limit_rows, limit_cols, **options)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return {"text/plain": repr(self)}

    def __getitem__(self, where: Any) -> Any:
        if isinstance(where, str):
            return self._wrap_handle(self._handle.field(where), self._behavior, self._attrs)
        index = _named_axes.numbered_index(self, where) if isinstance(where, dict) else where
        result = self._wrap_handle(self._handle.slice(_handles.selectors(index)), self._behavior, self._attrs)
        if not _named_axes.has_names(self._attrs):
            return result
        try:
            return _named_axes.name(result, operator.getitem, (self, index), {})
        except _fallback.Unsupported as which:
            return _fallback.fall_back(f"An index with {which}", operator.getitem, (self, index), {})

    def __setitem__(self, where: str | tuple[str, ...], what: Any) -> None:
        changed = _native.with_field(self._handle, _assigned_path(where), operand(what))
        if self._handle.ndim() == 0 and changed.ndim() != 0:
            raise ValueError("the field of one record is set to one value, not to an array")
        self._become(changed, self._behavior)

    def __delitem__(self, where: str | tuple[str, ...]) -> None:
        self._become(_native.without_field(self._handle, _assigned_path(where)), self._behavior)

    def __getattr__(self, name: str) -> Any:
        if name == "_handle":
            # It was unpickled in a forked process where gawky cannot run.
            _native.check_process()
        if name == "_handle" or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        if self._handle.has_field(name):
            return self[name]
        if name in _momentum.attributes(self._handle):
            return _classes.vector_attribute(self, name)
        raise AttributeError(f"no field named {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if not (name.startswith("_") or hasattr(type(self), name)):
            raise AttributeError(f"a field is set by array[{name!r}] = value")
        object.__setattr__(self, name, value)

    def __dir__(self) -> list[str]:
        methods = _momentum.attributes(self._handle)
        return sorted({*object.__dir__(self), *methods, *(name for name in self.fields if name.isidentifier())})

    def _ipython_key_completions_(self) -> list[str]:
        return self.fields


def _assigned_path(where: Any) -> list[str]:
    if not (isinstance(where, str) or isinstance(where, tuple) and where and all(isinstance(x, str) for x in where)):
        raise TypeError("only a field can be set or deleted; gawky.assign gives an array with other items")
    return field_path(where)
