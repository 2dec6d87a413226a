"""NumPy's functions that are not ufuncs, and that Awkward Array leaves to NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._fallback import Unsupported
from ._handles import Holder, handle, operand, optional_operand
from ._native import Handle


def _table(values: Any) -> Handle:
    """NumPy, unlike Awkward, makes uint64 of a list of large integers, and takes a range."""
    is_plain = isinstance(values, list | tuple | range | set | frozenset)
    return handle(np.array(list(values)) if is_plain and not any(isinstance(x, Holder) for x in values) else values)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **options: Any) -> Handle:
    low, high = options.pop("min", a_min), options.pop("max", a_max)
    if out is not None or options:
        raise Unsupported(", ".join(options) or "out")
    return _native.clip(handle(a), optional_operand(low), optional_operand(high))


def _isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None
) -> Handle:
    return _native.isin(handle(element), _table(test_elements), bool(invert))


def _digitize(x: Any, bins: Any, right: bool = False) -> Handle:
    return _native.digitize(handle(x), _table(bins), bool(right))


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: float | None = None) -> Handle:
    return _native.interp(handle(x), (_table(xp), _table(fp)), optional_operand(left), optional_operand(right), period)


def _repeat(a: Any, repeats: Any, axis: int | None = None) -> Handle:
    items = handle(a)
    if items.ndim() != 1 or axis not in (None, 0, -1):
        raise Unsupported("more than one dimension")
    return _native.repeat(items, operand(repeats))


def _searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Handle:
    edges = _table(a)
    if edges.ndim() != 1 or side not in ("left", "right") or sorter is not None:
        raise Unsupported("these arguments")
    return _native.searchsorted(edges, operand(v), side == "right")


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Handle:
    conditions = list(map(handle, condlist))
    if not conditions or any(x.dtype() != "bool" or x.item_kind() == "option" for x in conditions):
        raise Unsupported("conditions that are not booleans")
    result = operand(default)
    for condition, choice in reversed(list(zip(conditions, choicelist, strict=True))):
        result = _native.if_else(condition, operand(choice), result, True)
    return handle(result)


FUNCTIONS: dict[Callable[..., Any], Callable[..., Handle]] = {
    np.clip: _clip,
    np.digitize: _digitize,
    np.interp: _interp,
    np.isin: _isin,
    np.repeat: _repeat,
    np.searchsorted: _searchsorted,
    np.select: _select,
}
