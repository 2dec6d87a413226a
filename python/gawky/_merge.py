"""What a function gave for each chunk, merged into one result."""

import copy
import operator
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import awkward as ak
import numpy as np

from . import _array
from ._array import Array
from ._histogram import Histogram
from ._statistics import is_real, plain, watching

# Their `+` aligns or adds rows, where the chunks' rows should follow one another.
_TABLE_LIBRARIES = ("pandas", "polars", "pyarrow", "xarray")
_WAY_OUT = "say how they combine with merge="


def settled(result: Any) -> Any:
    """Computes its arrays and histograms in one pass, and leaves them on the host, with no hold on their chunk."""
    packed = _mapped(result, lambda value: ak.to_packed(value) if isinstance(value, Array) else value)
    _array.eval(packed)
    return _mapped(packed, _detached)


def merged(results: Sequence[Any]) -> Any:
    """Goes into dicts by key, and into tuples and lists of histograms by position. `None` adds nothing."""
    values = [value for value in results if value is not None]
    if len(values) < 2:
        return values[0] if values else None
    if all(isinstance(value, dict) for value in values):
        # A copy is still a Counter or a defaultdict.
        whole = copy.copy(values[0])
        for key in dict.fromkeys(key for value in values for key in value):
            whole[key] = merged([value.get(key) for value in values])
        return whole
    if all(isinstance(value, tuple) for value in values):
        return getattr(values[0], "_make", tuple)(_by_position(values))
    if all(isinstance(value, list) for value in values):
        return _merged_lists(values)
    return _combined(values)


def _by_position(values: Sequence[Any]) -> list[Any]:
    if len(set(map(len, values))) > 1:
        raise ValueError(f"chunks gave {type(values[0]).__name__}s of different lengths; {_WAY_OUT}")
    return [merged(place) for place in zip(*values, strict=True)]


def _merged_lists(lists: Sequence[list[Any]]) -> list[Any]:
    if any(map(_holds_histogram, lists)):
        return _by_position([items for items in lists if items])
    return [item for items in lists for item in items]


class Watched(NamedTuple):
    """The result of some chunks, which merges as any tuple does."""

    result: Any
    # For a number's place in it, how many chunks gave the value of each kind of statistic, or of none.
    resemblances: dict[tuple[Any, ...], dict[str | None, int]]


def watched(compute: Callable[[], Any]) -> Watched:
    """Refuses a chunk's result if it could be merged, but probably not as it is meant."""
    with watching() as seen:
        result = compute()
    resemblances = {}
    for place, value in _leaves(result, ()):
        if what := seen.known(value):
            raise TypeError(f"{what} for each chunk cannot be added{_at(place)}; {_WAY_OUT}")
        # `[ak.sum(a), ak.sum(b)]` would be concatenated.
        if isinstance(value, list):
            if sum(isinstance(item, np.ndarray | np.number | np.bool_ | Array | ak.Array) for item in value) > 1:
                raise TypeError(f"a list of totals or arrays is ambiguous; return a tuple, or {_WAY_OUT}")
        elif (type(value) in (int, float) or is_real(value)) and seen.is_telling(plain(value)):
            resemblances[place] = {seen.resembled(value): 1}
    return Watched(_mapped(result, plain), resemblances)


def accepted(whole: Any) -> Any:
    """The result of all chunks, unless one of its numbers had the value of a statistic in every one of them."""
    if not isinstance(whole, Watched):
        return whole
    for place, counts in whole.resemblances.items():
        if None not in counts and sum(counts.values()) > 1:
            raise TypeError(f"{next(iter(counts))} for each chunk cannot be added{_at(place)}; {_WAY_OUT}")
    return whole.result


def _at(place: tuple[Any, ...]) -> str:
    return f" (at {''.join(f'[{key!r}]' for key in place)} of the result)" if place else ""


def _leaves(value: Any, place: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """What is not merged item by item, with the keys that lead to it."""
    if isinstance(value, dict | tuple) or isinstance(value, list) and _holds_histogram(value):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*place, key))
    else:
        yield place, value


def _holds_histogram(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_holds_histogram, value.values() if isinstance(value, dict) else value))
    # Hist's are boost-histogram's.
    return isinstance(value, Histogram) or any(
        kind.__module__.startswith("boost_histogram") for kind in type(value).__mro__
    )


def _mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        whole = copy.copy(value)
        for key, item in value.items():
            whole[key] = _mapped(item, change)
        return whole
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(_mapped(item, change) for item in value)
    return [_mapped(item, change) for item in value] if type(value) is list else change(value)


def _detached(value: Any) -> Any:
    if isinstance(value, Histogram):
        value = copy.copy(value)
        value.values, value.variances = _detached(value.values), _detached(value.variances)
    is_gawkys = isinstance(value, Array | _array.Record)
    return _array.from_awkward(_array.to_awkward(value), copy=False) if is_gawkys else value


def _combined(values: Sequence[Any]) -> Any:
    arrays = [isinstance(value, Array | ak.Array) for value in values]
    if all(arrays):
        return ak.concatenate(values)
    if any(arrays):
        raise TypeError(f"one chunk gave an array where another did not; {_WAY_OUT}")
    if all(isinstance(value, set | frozenset) for value in values):
        return reduce(operator.or_, values)
    for value in values:
        if problem := _why_not_added(value):
            raise TypeError(f"chunks gave {problem}; {_WAY_OUT}")
    if len(shapes := {value.shape for value in values if isinstance(value, np.ndarray)}) > 1:
        raise ValueError(f"NumPy's arrays are added, but have the shapes {sorted(shapes)}; gawky's are concatenated")
    # Beside int64, uint64 would be added as float64.
    dtypes = {value.dtype for value in values if isinstance(value, np.ndarray | np.generic)}
    integer = np.uint64 if np.dtype(np.uint64) in dtypes and all(dtype.kind == "u" for dtype in dtypes) else np.int64
    return reduce(operator.add, (_widened(value, integer) for value in values))


def _why_not_added(value: Any) -> str | None:
    kind = value.dtype.kind if isinstance(value, np.ndarray | np.generic) else None
    if isinstance(value, bool) or kind == "b":
        return "booleans, which might mean `and` or `or`"
    is_foreign = type(value).__module__.partition(".")[0] in _TABLE_LIBRARIES and hasattr(value, "__len__")
    is_sequence = isinstance(value, str | bytes | list | tuple) or kind in ("S", "U", "T", "M")
    if is_foreign or is_sequence or isinstance(value, _array.Record | ak.Record) or not hasattr(value, "__add__"):
        return f"a {type(value).__name__}, whose sum has no meaning"
    return None


def _widened(value: Any, integer: type) -> Any:
    """NumPy's sum of narrow numbers would wrap around, or stop growing."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "iuf" and value.dtype.itemsize < 8:
        return value.astype(np.float64 if value.dtype.kind == "f" else integer)
    return value
