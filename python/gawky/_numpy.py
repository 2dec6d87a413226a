"""NumPy's functions that are not ufuncs, and that Awkward Array leaves to NumPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._fallback import Unsupported
from ._handles import Holder, Operand, handle, item_form, operand, optional_operand
from ._native import Handle


def _unmasked(value: Any) -> Operand:
    """Of an array that is regular by its type, Awkward gives NumPy what lies under the mask.

    A missing number is there NaN, the greatest integer or false. NumPy takes no ragged array, which stays as it is.
    """
    found = operand(value)
    if not isinstance(found, Handle) or (dtype := _number_dtype(found)) is None:
        return found
    form, masked = item_form(found), []
    while form.is_regular or form.is_option or form.is_indexed:
        masked += [form.content] if form.is_option else []
        form = form.content
    if not (masked and form.is_numpy):
        return found
    if any(content.purelist_depth > 1 for content in masked):
        raise Unsupported("missing lists")
    hidden = False if dtype.kind == "b" else np.iinfo(dtype).max if dtype.kind in "iu" else np.nan
    return _native.fill_none(found, operand(dtype.type(hidden)), -1)


def _number_dtype(held: Handle) -> np.dtype | None:
    name = held.dtype()
    return np.dtype(name) if name and np.dtype(name).kind in "biufc" else None


def _values(value: Any) -> Handle:
    return handle(_unmasked(value))


def _table(values: Any) -> Handle:
    """NumPy, unlike Awkward, makes uint64 of a list of large integers, and takes a range."""
    is_plain = isinstance(values, list | tuple | range | set | frozenset)
    return _values(np.array(list(values)) if is_plain and not any(isinstance(x, Holder) for x in values) else values)


def _clip(a: Any, a_min: Any = None, a_max: Any = None, out: Any = None, **options: Any) -> Handle:
    low, high = options.pop("min", a_min), options.pop("max", a_max)
    if out is not None or options:
        raise Unsupported(", ".join(options) or "out")
    return _native.clip(handle(a), optional_operand(low), optional_operand(high))


def _isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None
) -> Handle:
    return _native.isin(_values(element), _table(test_elements), bool(invert))


def _digitize(x: Any, bins: Any, right: bool = False) -> Handle:
    return _native.digitize(_values(x), _table(bins), bool(right))


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: float | None = None) -> Handle:
    return _native.interp(_values(x), (_table(xp), _table(fp)), optional_operand(left), optional_operand(right), period)


def _repeat(a: Any, repeats: Any, axis: int | None = None) -> Handle:
    items = handle(a)
    if items.ndim() != 1 or axis not in (None, 0, -1):
        raise Unsupported("more than one dimension")
    counts = operand(repeats)
    if isinstance(counts, Handle) and counts.dtype() == "bool":
        counts = _native.values_astype(counts, "int64", False)
    return _native.repeat(items, counts)


def _searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Handle:
    edges = _table(a)
    if edges.ndim() != 1 or side not in ("left", "right") or sorter is not None:
        raise Unsupported("these arguments")
    return _search(edges, _unmasked(v), side == "right")


def _search(edges: Handle, values: Operand, right: bool) -> Handle:
    """In NumPy's order NaN comes last. In Awkward's, which the library's search follows, it comes first."""
    numbers = edges
    if _is_float(edges):
        numbers = edges.slice([handle(_native.ufunc("equal", [edges, edges]))])
    places = _native.searchsorted(numbers, values, right)
    if not _is_float(handle(values)):
        return places
    end = _native.at_axis("num", edges if right else numbers, 0)
    return _native.if_else(handle(_native.ufunc("isnan", [handle(values)])), end, places, True)


def _is_float(held: Handle) -> bool:
    return str(held.dtype()).startswith("float")


def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Handle:
    conditions = list(map(_values, condlist))
    if not conditions or any(x.dtype() != "bool" or x.item_kind() == "option" for x in conditions):
        raise Unsupported("conditions that are not booleans")
    *choices, result = _promoted([_unmasked(x) for x in (*choicelist, default)])
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        result = _native.if_else(condition, choice, result, True)
    return handle(result)


def _promoted(operands: list[Operand]) -> list[Operand]:
    """In NumPy a plain number takes the arrays' dtype, where in `ak.where` it has its own."""
    dtypes = [_number_dtype(x) if isinstance(x, Handle) else x for x in operands]
    if any(x is None or isinstance(x, str | bytes) for x in dtypes):
        return operands
    common = np.result_type(*dtypes)
    return [_native.values_astype(handle(x), common.name, False) for x in operands]


FUNCTIONS: dict[Callable[..., Any], Callable[..., Handle]] = {
    np.clip: _clip,
    np.digitize: _digitize,
    np.interp: _interp,
    np.isin: _isin,
    np.repeat: _repeat,
    np.searchsorted: _searchsorted,
    np.select: _select,
}
