"""Arrays, single records and lazy scalars, and the ways into and out of them."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import awkward as ak
import numpy as np

from . import _classes, _handles, _hooks, _interchange, _named_axes, _native, _pickling
from ._context import Attrs, Behavior, inherited
from ._handles import Holder, device_of, handle, to_host
from ._native import Device, Handle
from ._statistics import noted_length
from ._value import Container, Value


def _wrap_handle(held: Handle, behavior: Behavior, attrs: Attrs) -> Any:
    """As in Awkward, one number is NumPy's, so it is computed now."""
    if held.ndim() != 0:
        return Array._of(held, behavior, attrs)
    if not held.fields():
        if _handles.is_tracing():
            return Scalar._of(held)
        item = to_host(held)[0]
        if not isinstance(item, ak.Record):
            return item
    record = held.to_option()
    return None if record is None else Record._of(record, behavior, _named_axes.without_names(attrs))


def wrap(held: Handle, *operands: Any) -> Any:
    """What the user sees of a result, with the `behavior` and `attrs` of its operands.

    The first operand's axes keep their names only if the result has as many.
    """
    behavior, attrs = inherited(operands)
    if _named_axes.has_names(attrs) and getattr(operands[0], "ndim", None) != held.ndim():
        attrs = _named_axes.without_names(attrs)
    return _wrap_handle(held, behavior, attrs)


class _Result(Value):
    _wrap_handle = staticmethod(_wrap_handle)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        _handles.refuse_if_tracing("A copy out of gawky")
        host = to_host(_native.to_compact(self._handle))
        values = host[0] if self._handle.ndim() == 0 else host
        return from_awkward, (values,), _pickling.state(self._behavior, self._attrs)

    def __setstate__(self, state: tuple[Behavior, Attrs]) -> None:
        behavior, self.attrs = state
        if "_handle" in vars(self):
            self.behavior = behavior


class Scalar(_Result):
    """One number inside a function that is being differentiated, where it must stay lazy."""

    @classmethod
    def _of(cls, held: Handle) -> Scalar:
        value = object.__new__(cls)
        value._handle = held
        return value

    def __bool__(self) -> bool:
        return bool(self._on_host())

    def __float__(self) -> float:
        return float(to_awkward(self))

    def __format__(self, spec: str) -> str:
        return format(self._on_host(), spec)

    def __index__(self) -> int:
        return operator.index(self._on_host())

    def __int__(self) -> int:
        return int(self._on_host())


class _Convertible(_Result, Container):
    def _convert(
        self, data: Any, name: str | None, behavior: Behavior, attrs: Attrs, device: Any, copy: bool | None
    ) -> None:
        """Starts it as one of gawky's or Awkward's arrays or records, with what the constructor was given."""
        if not isinstance(behavior, Mapping | None) or not isinstance(attrs, Mapping | None):
            raise TypeError("behavior and attrs are mappings or None")
        held = data._handle if isinstance(data, Holder) else _hooks.coffea.imported(data, copy)
        held = held if name is None else _native.with_name(held, name)
        held = held if device is None else held.to_device(device_of(device))
        self.attrs = data.attrs if attrs is None else attrs
        self._become(held, data.behavior if behavior is None else behavior)
        _hooks.coffea.link(self, data)


class Record(_Convertible, ak.Record, metaclass=_classes.Metaclass):
    """One record of an array, like `ak.Record`. It comes from a dict, an `ak.Record` or an index."""

    __module__ = "gawky"
    __iter__ = None

    def __init__(
        self,
        data: Any,
        *,
        with_name: str | None = None,
        behavior: Behavior = None,
        attrs: Attrs = None,
        device: str | Device | None = None,
        copy: bool | None = None,
    ) -> None:
        self._convert(
            data if isinstance(data, ak.Record) else ak.Record(data), with_name, behavior, attrs, device, copy
        )

    def __bool__(self) -> bool:
        raise ValueError("a record is neither true nor false")


class Array(_Convertible, _interchange.Shareable, ak.Array, metaclass=_classes.Metaclass):
    """A nested, variable-length array that is an `ak.Array`, and is made from whatever that takes.

    Operations only record a plan, which runs, fused, when a value is asked for. So memory that could be written to
    meanwhile is copied. `copy=False` shares it, on the promise that it will not change.
    """

    __module__ = "gawky"

    def __init__(
        self,
        data: Any,
        *,
        with_name: str | None = None,
        behavior: Behavior = None,
        attrs: Attrs = None,
        named_axis: Any = None,
        device: str | Device | None = None,
        copy: bool | None = None,
    ) -> None:
        if isinstance(data, dict) and has_arrays(data):
            columns = {name: Array(column, copy=copy) for name, column in data.items()}
            # `ak.zip` would repeat a column of one row beside the others.
            if len(set((lengths := {name: len(column) for name, column in columns.items()}).values())) > 1:
                raise ValueError(f"the columns have different lengths: {lengths}")
            data = ak.zip(columns, depth_limit=1)
        elif _handles.is_tensor(data):
            data = from_dlpack(data, copy=copy)
        self._convert(data if isinstance(data, ak.Array) else ak.Array(data), with_name, behavior, attrs, device, copy)
        if named_axis:
            self.attrs = ak.with_named_axis(self, named_axis).attrs

    @property
    def ndim(self) -> int:
        """The number of axes above any record or string; -1 if the members of a union differ in it."""
        return self._handle.ndim() or -1

    @property
    def positional_axis(self) -> tuple[int, ...]:
        """The numbers of its axes, those inside records included."""
        return tuple(range(self.layout.minmax_depth[1]))

    @property
    def mask(self) -> _Mask:
        """`array.mask[condition]` has a missing value wherever the condition is false."""
        return _Mask(self._with_handle(self._handle))

    def to_numpy(self, allow_missing: bool = True) -> np.ndarray:
        """A copy of its values, like `ak.to_numpy`."""
        return ak.to_numpy(self, allow_missing=allow_missing)

    def __len__(self) -> int:
        return noted_length(self._handle.length())

    def __iter__(self) -> Iterator[Any]:
        if self.ndim == 1 and not self.fields and not _handles.is_tracing():
            device = self._handle.device()
            return (from_awkward(x, device) if isinstance(x, ak.Record) else x for x in to_awkward(self))
        # Of wide records a loop usually wants only a few fields.
        whole = (self if self.fields else Value.eval(self))._handle
        return (wrap(whole.slice([row]), self) for row in range(whole.length()))

    def __bool__(self) -> bool:
        if len(self) != 1:
            raise ValueError("only an array of one item is true or false; use ak.any or ak.all")
        return bool(self[0])


class _UnlessField:
    """An attribute that Awkward's class lacks. There `logs.device` is a field, so it must be one here."""

    def __init__(self, name: str, attribute: Any) -> None:
        self.name, self.attribute = name, attribute

    def __get__(self, value: Container | None, owner: type) -> Any:
        if value is not None and value._handle.has_field(self.name):
            return value[self.name]
        return self.attribute.__get__(value, owner)


for _own, _awkwards in [(Array, ak.Array), (Record, ak.Record)]:
    _own._plain_class = _own
    _own.__doc__ = _classes.Docstring(_own.__doc__)  # type: ignore[assignment]
    for _name in set(dir(_own)) - set(dir(_awkwards)):
        if not _name.startswith("_"):
            setattr(_own, _name, _UnlessField(_name, getattr(_own, _name)))


class _Mask:
    def __init__(self, array: Array) -> None:
        self._array = array

    def __getitem__(self, condition: Any) -> Any:
        return ak.mask(self._array, condition)


def has_arrays(columns: dict[str, Any]) -> bool:
    return any(isinstance(x, Array) or isinstance(x, dict) and has_arrays(x) for x in columns.values())


def from_awkward(array: Any, device: str | Device = "cpu", *, copy: bool | None = None) -> Any:
    """An `ak.Array` or `ak.Record` as gawky's, on a device, with its behaviours, `attrs` and named axes.

    Virtual buffers stay unread until a result needs them. Memory that can be written to is copied; `copy=False` shares
    it, on the promise that it will not change.
    """
    plain = Record if isinstance(array, ak.Record | ak.record.Record) else Array
    try:
        _native.check_process()
    except RuntimeError:
        # An error in unpickling ends a pool's worker and leaves the pool waiting, so it comes at the first use instead.
        return object.__new__(plain)
    return plain(array, device=device, copy=copy)


# Pickles name it, and outlive private modules.
from_awkward.__module__ = "gawky"


def from_dlpack(tensor: Any, /, *, copy: bool | None = None) -> Any:
    """A tensor of NumPy, CuPy, PyTorch, JAX or the like, on its device.

    Its dimensions become regular lists, and a tensor with none becomes a number. Memory that can be written to is
    copied on that device; `copy=False` shares it, on the promise that it will not change.
    """
    return wrap(_handles.from_dlpack(tensor, copy))


def from_arrow(data: Any, /, *, copy: bool | None = None) -> Array:
    """An array, a table or a stream of pyarrow, Polars, DuckDB or the like.

    Its memory may be that of a NumPy array, so it is copied. `copy=False` shares a single batch, on the promise that it
    will not change.
    """
    return Array._of(_interchange.from_arrow(data, copy))


def to_awkward(array: Any) -> Any:
    """Evaluates an array or a record, and gives Awkward's. From the CPU it shares the buffers, which are read-only."""
    _handles.refuse_if_tracing("A copy out of gawky")
    value = array if isinstance(array, Holder) else wrap(handle(array), array)
    return value._on_host() if isinstance(value, Holder) else value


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
