"""Which numbers are statistics, such as maxima. `map_reduce` must not add those, and they look just like sums."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

_NOT_ADDITIVE = frozenset(
    """argmax argmin average corr covar max max_by mean median min min_by moment percentile prod ptp quantile std
    var""".split()
)

# By identity, each number and the function that gave it. Holding the number keeps its identity from being used again.
Seen = dict[int, tuple[Any, str]]
_seen: ContextVar[Seen | None] = ContextVar("seen", default=None)


@contextmanager
def watching() -> Iterator[Seen]:
    seen: Seen = {}
    token = _seen.set(seen)
    try:
        yield seen
    finally:
        _seen.reset(token)


def noted(function: str, result: Any) -> Any:
    """`function` is named with its package, as in "ak.mean"."""
    seen = _seen.get()
    if seen is not None and isinstance(result, np.number):
        if function.rpartition(".")[2].removeprefix("nan") in _NOT_ADDITIVE:
            seen[id(result)] = result, function
    return result
