"""Arrays, single records and lazy scalars, and the ways into and out of them."""

from __future__ import annotations

import operator
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

import awkward as ak
import numpy as np

from . import _behaviors, _dispatch, _fallback, _handles, _interchange, _momentum, _native
from ._handles import Holder, device_of, field_path, handle, operand, to_host
from ._native import Device, Explain, Handle
from ._operators import Operators

# No line of Awkward's printing has room for more items than this at each end.
_PRINTED = 40


class Value(Holder, Operators):
    """Anything that gawky computes."""

    __slots__ = ()

    @classmethod
    def _of(cls, held: Handle) -> Self:
        value = object.__new__(cls)
        value._handle = held
        return value

    @property
    def device(self) -> Device:
        """The device that it is stored or will be computed on."""
        return self._handle.device()

    def to_device(self, device: str | Device) -> Self:
        """The same value on another device, where what is computed from it will run. Pending work runs first."""
        return self._of(self._handle.to_device(device_of(device)))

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
        return ak.to_list(_evaluated(self))

    tolist = to_list

    @property
    def type(self) -> Any:
        """Its type, as one of `ak.types`."""
        return ak.types.ScalarType(self._item_type())

    @property
    def typestr(self) -> str:
        """Its type, as text."""
        return self._handle.item_type()

    def _item_type(self) -> Any:
        return ak.types.from_datashape(self._handle.item_type(), highlevel=False)

    def __awkward_function__(self, function: Callable[..., Any], array_likes: Any, args: Any, kwargs: Any) -> Any:
        return _dispatch.awkward_function(function, array_likes, args, kwargs)

    def __array_function__(self, function: Callable[..., Any], types: Any, args: Any, kwargs: Any) -> Any:
        return _dispatch.numpy_function(function, types, args, kwargs)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        host = to_awkward(self)
        numbers = ak.to_numpy(host, allow_missing=False) if isinstance(host, ak.Array) else host
        return np.array(numbers, dtype=dtype, copy=copy)

    def __reduce__(self) -> tuple[Any, ...]:
        return from_awkward, (to_awkward(self._of(_native.plain("to_packed", self._handle))),)

    def __copy__(self) -> Self:
        return self._of(self._handle)

    def __deepcopy__(self, memo: Any) -> Self:
        return self._of(self._handle)

    def __str__(self) -> str:
        return str(self._printed())

    def __repr__(self) -> str:
        device = self._handle.device()
        place = f":{device}" if device.is_gpu else ""
        typestr = self.typestr
        shortened = typestr if len(typestr) <= 200 else typestr[:197] + "..."
        return f"<gawky.{type(self).__name__}{place} {self} type={shortened!r}>"

    def _printed(self, room: int = _PRINTED) -> Any:
        return _evaluated(self)


class Scalar(Value):
    """One number inside a function that is being differentiated, where it must stay lazy."""

    __slots__ = ()

    def __bool__(self) -> bool:
        return bool(_evaluated(self))

    def __float__(self) -> float:
        return float(to_awkward(self))

    def __format__(self, spec: str) -> str:
        return format(_evaluated(self), spec)

    def __index__(self) -> int:
        return operator.index(_evaluated(self))

    def __int__(self) -> int:
        return int(_evaluated(self))


class Container(Value):
    """What has fields, and takes an index."""

    __slots__ = ()

    @property
    def fields(self) -> list[str]:
        """The names of the outermost records' fields."""
        return self._handle.fields()

    @property
    def is_tuple(self) -> bool:
        """Whether the outermost records are tuples."""
        return self._handle.is_tuple()

    @property
    def behavior(self) -> None:
        """None, since it has no behaviours but those in `ak.behavior`."""

    @property
    def nbytes(self) -> int:
        """The size of its buffers, once it is evaluated."""
        return int(_evaluated(self).nbytes)

    @property
    def layout(self) -> Any:
        """Its evaluated values, as one of Awkward's layouts."""
        _fallback.warn("The attribute layout")
        return to_awkward(self).layout

    def show(self, limit_rows: int = 20, limit_cols: int = 80, **options: Any) -> Any:
        """Prints it on several lines, like `ak.Array.show`."""
        needs_whole = any(map(options.get, ("type", "nbytes", "all")))
        shown = _evaluated(self) if needs_whole else self._printed(max(limit_rows, limit_cols))
        return shown.show(limit_rows, limit_cols, **options)

    def __getitem__(self, where: Any) -> Any:
        if isinstance(where, str):
            return wrap(self._handle.field(where))
        return wrap(self._handle.slice(_handles.selectors(where)))

    def __setitem__(self, where: str | tuple[str, ...], what: Any) -> None:
        changed = _native.with_field(self._handle, _assigned_path(where), operand(what))
        if isinstance(self, Record) and changed.ndim() != 0:
            raise ValueError("the field of one record is set to one value, not to an array")
        self._handle = changed

    def __delitem__(self, where: str | tuple[str, ...]) -> None:
        self._handle = _native.without_field(self._handle, _assigned_path(where))

    def __getattr__(self, name: str) -> Any:
        if name == "_handle" or hasattr(type(self), name):
            return object.__getattribute__(self, name)
        is_field = name in self.fields
        if own := _momentum.attributes(self._handle).get(name):
            return self[name] if is_field and own in _momentum.COORDINATES else getattr(_momentum.Momentum(self), own)
        if _behaviors.defines(self._handle, name):
            return _behaviors.attribute(self, name)
        if is_field:
            return self[name]
        raise AttributeError(f"no field named {name!r}")

    def __setattr__(self, name: str, value: Any) -> None:
        if name != "_handle":
            raise AttributeError(f"a field is set by array[{name!r}] = value")
        object.__setattr__(self, name, value)

    def __dir__(self) -> list[str]:
        methods = _momentum.attributes(self._handle)
        return sorted({*super().__dir__(), *methods, *(name for name in self.fields if name.isidentifier())})

    def _ipython_key_completions_(self) -> list[str]:
        return self.fields


class Record(Container):
    """One record of an array, like `ak.Record`. It comes from a dict, an `ak.Record` or an index."""

    __slots__ = ()
    __module__ = "gawky"
    __iter__ = None

    def __init__(self, data: Any, *, with_name: str | None = None, device: str | Device | None = None) -> None:
        self._handle = _made(data._handle if isinstance(data, Record) else handle(ak.Record(data)), with_name, device)

    def __bool__(self) -> bool:
        raise ValueError("a record is neither true nor false")


class Array(Container, _interchange.Shareable):
    """A nested, variable-length array that stands in for `ak.Array`.

    It is made from whatever `ak.Array` takes, and shares the memory of NumPy's and Awkward's arrays. Operations only
    record a plan, which runs, fused, when a value is asked for.
    """

    __slots__ = ()
    __module__ = "gawky"

    def __init__(self, data: Any, *, with_name: str | None = None, device: str | Device | None = None) -> None:
        if isinstance(data, dict) and _has_arrays(data):
            data = ak.zip({name: Array(column) for name, column in data.items()}, depth_limit=1)
        elif _handles.is_tensor(data):
            data = from_dlpack(data)
        self._handle = _made(data._handle if isinstance(data, Array) else handle(ak.Array(data)), with_name, device)

    @property
    def ndim(self) -> int:
        """The number of axes above any record or string; -1 if the members of a union differ in it."""
        return self._handle.ndim() or -1

    @property
    def type(self) -> Any:
        """Its type, as an `ak.types.ArrayType`. Only its length is computed."""
        return ak.types.ArrayType(self._item_type(), len(self))

    @property
    def typestr(self) -> str:
        """Its type, as text. Only its length is computed."""
        return f"{len(self)} * {self._handle.item_type()}"

    @property
    def mask(self) -> _Mask:
        """`array.mask[condition]` has a missing value wherever the condition is false."""
        return _Mask(self._handle)

    def to_numpy(self, allow_missing: bool = True) -> np.ndarray:
        """Its values, like `ak.to_numpy`. The result is read-only if it shares gawky's memory."""
        return ak.to_numpy(self, allow_missing=allow_missing)

    def __len__(self) -> int:
        return self._handle.length()

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1 and not self.fields and not _handles.is_tracing():
            device = self._handle.device()
            return (from_awkward(x, device) if isinstance(x, ak.Record) else x for x in to_awkward(self))
        whole = Array.eval(self)._handle
        return (wrap(whole.slice([row])) for row in range(whole.length()))

    def __bool__(self) -> bool:
        if len(self) != 1:
            raise ValueError("only an array of one item is true or false; use ak.any or ak.all")
        return bool(self[0])

    def _printed(self, room: int = _PRINTED) -> Any:
        return _evaluated(self[np.r_[:room, -room:0]] if len(self) > 2 * room else self)


class _UnlessField:
    """An attribute that Awkward's class lacks. There `logs.device` is a field, so it must be one here."""

    def __init__(self, name: str, attribute: Any) -> None:
        self.name, self.attribute = name, attribute

    def __get__(self, value: Container | None, owner: type) -> Any:
        if value is not None and self.name in value.fields:
            return value[self.name]
        return self.attribute.__get__(value, owner)


for _own, _awkwards in [(Array, ak.Array), (Record, ak.Record)]:
    for _name in set(dir(_own)) - set(dir(_awkwards)):
        if not _name.startswith("_"):
            setattr(_own, _name, _UnlessField(_name, getattr(_own, _name)))


class _Mask:
    def __init__(self, array: Handle) -> None:
        self._array = array

    def __getitem__(self, condition: Any) -> Array:
        return Array._of(_native.mask(self._array, handle(condition), True))


def _has_arrays(columns: dict[str, Any]) -> bool:
    return any(isinstance(x, Array) or isinstance(x, dict) and _has_arrays(x) for x in columns.values())


def _made(held: Handle, name: str | None, device: str | Device | None) -> Handle:
    held = held if name is None else _native.with_name(held, name)
    return held if device is None else held.to_device(device_of(device))


def _assigned_path(where: Any) -> list[str]:
    if not (isinstance(where, str) or isinstance(where, tuple) and where and all(isinstance(x, str) for x in where)):
        raise TypeError("only a field can be set or deleted; gawky.assign gives an array with other items")
    return field_path(where)


def wrap(held: Handle) -> Any:
    """What the user sees of a result. As in Awkward, one number is NumPy's, so it is computed now."""
    if held.ndim() != 0:
        return Array._of(held)
    if not held.fields():
        if _handles.is_tracing():
            return Scalar._of(held)
        item = to_host(held)[0]
        if not isinstance(item, ak.Record):
            return item
    record = held.to_option()
    return None if record is None else Record._of(record)


def from_awkward(array: Any, device: str | Device = "cpu") -> Any:
    """An `ak.Array` or `ak.Record` as gawky's, on a device. On the CPU it shares the buffers, which must not change."""
    return (Record if isinstance(array, ak.Record | ak.record.Record | Record) else Array)(array, device=device)


# Pickles name it, and outlive private modules.
from_awkward.__module__ = "gawky"


def from_dlpack(tensor: Any, /) -> Any:
    """Shares a tensor of NumPy, CuPy, PyTorch, JAX or the like, on its device. It must not change afterwards.

    Its dimensions become regular lists, and a tensor with none becomes a number.
    """
    return wrap(_handles.from_dlpack(tensor))


def from_arrow(data: Any, /) -> Array:
    """Shares an array, a table or a stream of pyarrow, Polars, DuckDB or the like. Several batches are copied."""
    return Array._of(_interchange.from_arrow(data))


def to_awkward(array: Any) -> Any:
    """Evaluates an array or a record, and gives Awkward's. From the CPU it shares the buffers."""
    _handles.refuse_if_tracing("A copy out of gawky")
    return _evaluated(array)


def _evaluated(value: Any) -> Any:
    held = handle(value)
    host = to_host(held)
    return host[0] if held.ndim() == 0 else host


_Evaluated = TypeVar("_Evaluated")


def eval(*values: _Evaluated) -> tuple[_Evaluated, ...]:
    """Computes several arrays or histograms in one pass, so that work that they share is done once. It returns them.

    They may be inside lists, tuples and dicts.
    """
    _native.eval(list(_handles_in(values)))
    return values


def _handles_in(value: Any) -> Iterator[Handle]:
    if isinstance(value, Holder):
        yield value._handle
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _handles_in(item)
    elif hasattr(type(value), "_parts"):
        yield from _handles_in(value._parts())


def open(
    path: str | os.PathLike[str],
    *,
    columns: str | Iterable[str] | None = None,
    group_by_prefix: bool = False,
    tree: str | None = None,
    format: str | None = None,
    device: str | Device = "cpu",
) -> Array:
    """Opens a Parquet, Arrow, JSON or ROOT file. A Parquet or ROOT column is read when a result first needs it.

    `columns` keeps some fields: a dot goes into a record, and `*` stands for any part of a name. `group_by_prefix`
    makes `Jet_pt` and `Jet_eta` one list of records, `Jet`. `tree` names a TTree. `format` overrides the extension.
    """
    opened = _native.open(path, (format, None if columns is None else field_path(columns), group_by_prefix, tree))
    return Array._of(opened.to_device(device_of(device)))


def save(array: Any, path: str | os.PathLike[str], *, format: str | None = None) -> None:
    """Writes `.parquet`, `.arrow`, `.arrows`, `.json` or `.jsonl`. An old file stays until the new one is whole."""
    _native.save(handle(array), path, format)
