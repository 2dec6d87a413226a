"""Operations within each list, which Awkward Array lacks."""

from typing import Any, Literal

from . import _native
from ._array import wrap
from ._handles import handle, operand
from ._statistics import noted


def assign(array: Any, selection: Any, values: Any) -> Any:
    """A copy in which the items that a mask or an index selects are replaced."""
    return wrap(_native.assign(handle(array), handle(selection), operand(values)), array)


def cumprod(array: Any, axis: int | None = -1) -> Any:
    """The running product of each innermost list. A missing value stays missing."""
    return wrap(_native.at_axis("cumprod", handle(array), axis), array)


def cumsum(array: Any, axis: int | None = -1) -> Any:
    """The running sum of each innermost list. A missing value stays missing."""
    return wrap(_native.at_axis("cumsum", handle(array), axis), array)


def diff(array: Any, axis: int | None = -1) -> Any:
    """Each item less the one before it. A list loses one item, and an empty one stays empty."""
    return wrap(_native.at_axis("diff", handle(array), axis), array)


def filter(array: Any, mask: Any) -> Any:
    """The items where a mask is true. Unlike an index, it also drops those whose mask is missing."""
    return wrap(_native.filter(handle(array), handle(mask)), array)


def group_by(array: Any, key: Any, axis: int | None = -1) -> Any:
    """Splits each list into one list for each distinct key, in the order of the keys."""
    return wrap(_native.by_key("group_by", handle(array), handle(key), axis), array)


def identities(array: Any) -> Any:
    """For each item, the tuple of indexes that leads to it. Select from it as from the array, to trace results."""
    return wrap(_native.plain("identities", handle(array)), array)


def max_by(array: Any, key: Any, axis: int | None = -1) -> Any:
    """The first item of each list whose key is greatest, or a missing value."""
    return noted("gawky.max_by", wrap(_native.by_key("max_by", handle(array), handle(key), axis), array))


def median(array: Any, axis: int | None = -1) -> Any:
    """The median of each innermost list, or a missing value."""
    return noted("gawky.median", wrap(_native.at_axis("median", handle(array), axis), array))


def min_by(array: Any, key: Any, axis: int | None = -1) -> Any:
    """The first item of each list whose key is least, or a missing value."""
    return noted("gawky.min_by", wrap(_native.by_key("min_by", handle(array), handle(key), axis), array))


def quantile(array: Any, q: float, axis: int | None = -1) -> Any:
    """A quantile of each innermost list, interpolated like `np.quantile`, or a missing value."""
    return noted("gawky.quantile", wrap(_native.quantile(handle(array), q, axis), array))


def searchsorted(array: Any, values: Any, side: Literal["left", "right"] = "left") -> Any:
    """Where values would go in each sorted innermost list, like `np.searchsorted`."""
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    return wrap(_native.searchsorted(handle(array), operand(values), side == "right"), array)


def sort_by(array: Any, key: Any, axis: int = -1, *, ascending: bool = True) -> Any:
    """The items of each list, which may be records, sorted stably by a key that has the same lists."""
    return wrap(_native.sort("sort_by", handle(array), handle(key), axis, ascending), array)


def take(table: Any, indexes: Any) -> Any:
    """Looks up each index in a table. The result has the lists and missing values of the indexes."""
    return wrap(_native.take(handle(table), handle(indexes)), table)


def top_k(array: Any, k: int, axis: int | None = -1) -> Any:
    """The `k` greatest values of each list, or as many as it has, greatest first."""
    return wrap(_native.top_k(handle(array), k, axis), array)


def unique(array: Any, axis: int | None = -1) -> Any:
    """The distinct numbers or strings of each innermost list, sorted."""
    return wrap(_native.at_axis("unique", handle(array), axis), array)
