"""Named axes, which live in `attrs`.

Each operation has its own rule for the names of its result. So the operation is also run in Awkward, on arrays that
have types and names but no data, and the result takes the names that come out.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import awkward as ak

from . import _fallback
from ._context import Attrs
from ._fallback import Unsupported
from ._handles import Holder, item_form

KEY = "__named_axis__"


def has_names(attrs: Attrs) -> bool:
    return attrs is not None and KEY in attrs


def without_names(attrs: Attrs) -> Attrs:
    return attrs and {key: value for key, value in attrs.items() if key != KEY}


def _position(name: str, arrays: Iterable[Any]) -> int:
    names = [array.named_axis for array in arrays if isinstance(array, ak.Array)]
    for known in names:
        if name in known:
            return int(known[name])
    raise ValueError(f"no axis is named {name!r}; the names are {sorted(set().union(*names))}")


def with_numbered_axis(function: Callable[..., Any], arrays: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """The same arguments, with a number for the name of an `axis`."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    if isinstance(name := bound.arguments.get("axis"), str):
        bound.arguments["axis"] = _position(name, arrays)
    return bound.args, bound.kwargs


def numbered_index(array: Any, where: Mapping[Any, Any]) -> tuple[Any, ...]:
    """An index such as `{"jets": 0}` as a tuple."""
    index: list[Any] = [slice(None)] * item_form(array._handle).minmax_depth[1]
    for axis, item in where.items():
        index[_position(axis, [array]) if isinstance(axis, str) else axis] = slice(None) if item is ... else item
    return tuple(index)


def name(result: Any, function: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    """Gives the new arrays in `result` the names that this call would give them in Awkward."""
    if not (arrays := _arrays(result)):
        return result
    args, kwargs = _fallback.mapped([args, kwargs], Holder, _without_data)
    try:
        models = _arrays(function(*args, **kwargs))
    except ValueError:
        raise
    except Exception as error:
        raise Unsupported("named axes") from error
    for array, model in zip(arrays, models, strict=True):
        array.attrs.pop(KEY, None)
        if model.named_axis:
            array.attrs[KEY] = model.named_axis
    return result


def _arrays(result: Any) -> list[Any]:
    found: list[Any] = []
    _fallback.mapped(result, ak.Array, found.append)
    return found


def _without_data(value: Holder) -> Any:
    array = ak.typetracer.typetracer_from_form(item_form(value._handle), behavior=value._behavior, attrs=value._attrs)
    return array[0] if value._handle.ndim() == 0 else array
