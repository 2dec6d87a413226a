"""What a function gave for each chunk, merged into one result."""

import copy
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import awkward as ak
import numpy as np

from . import _array
from ._array import Array
from ._histogram import Histogram


def settled(result: Any) -> Any:
    """Computes its arrays and histograms in one pass, and leaves them on the host, with no hold on their chunk."""
    packed = _leafwise([result], lambda x: ak.to_packed(x[0]) if isinstance(x[0], Array) else x[0])
    _array.eval(packed)
    return _leafwise([packed], lambda x: _detached(x[0]))


def merged(results: Sequence[Any]) -> Any:
    """Arrays are concatenated, and the rest is added."""
    return _leafwise(results, _combined)


def _leafwise(values: Sequence[Any], combine: Callable[[Sequence[Any]], Any]) -> Any:
    """Goes into dicts by key and into tuples by position. `None` and a missing key add nothing."""
    values = [value for value in values if value is not None]
    if not values:
        return None
    if all(isinstance(value, dict) for value in values):
        # A copy is still a Counter or a defaultdict.
        whole = copy.copy(values[0])
        for key in dict.fromkeys(key for value in values for key in value):
            whole[key] = _leafwise([value.get(key) for value in values], combine)
        return whole
    if all(isinstance(value, tuple) for value in values):
        if len(set(map(len, values))) > 1:
            raise ValueError("chunks gave tuples of different lengths, which cannot be merged")
        items = [_leafwise(place, combine) for place in zip(*values, strict=True)]
        return getattr(values[0], "_make", tuple)(items)
    return combine(values)


def _detached(value: Any) -> Any:
    if isinstance(value, Histogram):
        value = copy.copy(value)
        value.values, value.variances = _detached(value.values), _detached(value.variances)
    return _array.from_awkward(_array.to_awkward(value)) if isinstance(value, Array) else value


def _combined(values: Sequence[Any]) -> Any:
    arrays = [isinstance(value, Array | ak.Array) for value in values]
    if all(arrays):
        return ak.concatenate(values)
    if any(arrays):
        raise TypeError("one chunk gave an array where another did not, so they cannot be merged")
    if len(shapes := {value.shape for value in values if isinstance(value, np.ndarray)}) > 1:
        raise ValueError(f"NumPy's arrays are added, but have the shapes {sorted(shapes)}; gawky's are concatenated")
    return reduce(operator.add, values)
