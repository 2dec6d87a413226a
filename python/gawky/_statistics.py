"""Which numbers `map_reduce` must not add, such as maxima and ratios. They look just like sums.

A total is one of NumPy's numbers, computed at once, so no plan shows what becomes of it. While a chunk is watched it
is therefore of a subclass that follows its arithmetic. `len` and `float` give Python's own numbers, which can only be
recognised by their values.
"""

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

_TOTALS = frozenset("count count_nonzero num sum".split())
_NOT_ADDITIVE = frozenset(
    """argmax argmin average corr covar max max_by mean median min min_by moment percentile prod ptp quantile std
    var""".split()
)
# What these make of totals and constants is a total, or one rounded.
_LINEAR = frozenset("add subtract negative positive rint".split())
_RATIO = "a ratio of totals"


@dataclass
class Seen:
    """What a function has computed from one chunk."""

    # The values of sums, counts and lengths.
    totals: set[float] = field(default_factory=set)
    # By value, what each statistic is.
    statistics: dict[float, str] = field(default_factory=dict)
    # By identity, what else is not additive. Holding it keeps its identity from being used again.
    others: dict[int, tuple[Any, str]] = field(default_factory=dict)

    def known(self, value: Any) -> str | None:
        """What it is, if it is certainly not additive."""
        return value.what if isinstance(value, _Traced) else self.others.get(id(value), (None, None))[1]

    def is_telling(self, number: Any) -> bool:
        """Whether its value says anything. A ratio is often 0, 1 or NaN, and the mean of one item is its sum."""
        is_comparable = self.statistics or self.totals and isinstance(number, float | np.floating)
        return bool(is_comparable) and number not in (0, 1) and abs(number) < np.inf and number not in self.totals

    def resembled(self, number: Any) -> str | None:
        """What else has its value, which in one chunk may be by chance."""
        if isinstance(number, _Traced):
            return _RATIO if number.is_over_a_total else None
        if (what := self.statistics.get(number)) or not isinstance(number, float | np.floating):
            return what
        above, value = np.sort(np.fromiter(self.totals, float)), float(number)
        with np.errstate(all="ignore"):
            # Dividing by 1 makes no ratio.
            wanted = value * np.fromiter(self.totals - {0, 1}, float)
            error = 2 * np.abs(wanted) * np.finfo(np.float32 if float(np.float32(value)) == value else float).eps
            is_found = np.searchsorted(above, wanted - error) < np.searchsorted(above, wanted + error, "right")
        return _RATIO if is_found.any() else None


_seen: ContextVar[Seen | None] = ContextVar("seen", default=None)


@contextmanager
def watching() -> Iterator[Seen]:
    token = _seen.set(seen := Seen())
    try:
        yield seen
    finally:
        _seen.reset(token)


def noted(function: str, result: Any) -> Any:
    """`function` is named with its package, as in "ak.mean"."""
    if (seen := _seen.get()) is None or not isinstance(result, np.number):
        return result
    name = function.rpartition(".")[2].removeprefix("nan")
    if name in _TOTALS and is_real(result):
        seen.totals.add(float(result))
        return _marked(seen, result, None)
    if name in _NOT_ADDITIVE:
        what = f"what {function} gives"
        if is_real(result):
            seen.statistics[float(result)] = what
        return _marked(seen, result, what)
    return result


def noted_length(length: int) -> int:
    if seen := _seen.get():
        seen.totals.add(length)
    return length


def noted_scaling(operation: str, histogram: Any, number: Any) -> Any:
    """`histogram` is the result of "multiply" or "divide" by a number."""
    if (seen := _seen.get()) and isinstance(number, _Traced):
        if number.what == _RATIO or operation == "divide" and number.what is None:
            return _marked(seen, histogram, "a histogram that is divided by a total")
    return histogram


def plain(value: Any) -> Any:
    return value.dtype.type(value.item()) if isinstance(value, np.number) and isinstance(value, _Traced) else value


def is_real(value: Any) -> bool:
    return isinstance(value, np.number) and value.dtype.kind in "iuf"


def _marked(seen: Seen, value: Any, what: str | None) -> Any:
    if is_real(value):
        value = _traced_type(value.dtype.type)(value)
        value.what = what
    elif what:
        seen.others[id(value)] = value, what
    return value


def _followed(name: str, inputs: tuple[Any, ...], result: Any) -> Any:
    """The result of the ufunc of that name. Where it may or may not be additive, it is left plain."""
    is_numeric = isinstance(result, np.number | np.ndarray) and result.dtype.kind in "iuf"
    if (seen := _seen.get()) is None or not is_numeric:
        return result
    traced = [x for x in inputs if isinstance(x, _Traced)]
    totals = [x for x in traced if x.what is None]
    if name == "divide" and any(x is inputs[1] for x in totals):
        return _marked(seen, result, _RATIO)
    if isinstance(result, np.ndarray) or not traced:
        return result
    scales = name in ("multiply", "divide")
    by_total = scales and len(traced) == 1 and _may_be_total(seen, inputs[traced[0] is inputs[0]])
    if len(totals) < len(traced):
        # A mean times a count is a sum, and the maximum of a column that is constant is a constant.
        may_add = scales and (totals or by_total and (name == "multiply" or traced[0] is inputs[1]))
        return result if may_add else _marked(seen, result, next(x.what for x in traced if x.what))
    if name in _LINEAR or scales and len(totals) == 1:
        total = _marked(seen, result, None)
        total.is_over_a_total = name == "divide" if by_total else any(x.is_over_a_total for x in totals)
        return total
    return result if name in ("absolute", "floor_divide") else _marked(seen, result, f"np.{name} of a total")


def _may_be_total(seen: Seen, number: Any) -> bool:
    """A literal of the code that does the arithmetic is none, as in `total / 1000` for chunks of 1000 rows."""
    # Python has one object for each small integer, so a length may be that of a literal.
    literals = () if type(number) is int and number <= 256 else sys._getframe(3).f_code.co_consts
    return number != 1 and float(number) in seen.totals and not any(number is literal for literal in literals)


def _operator(name: str, function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(*inputs: Any) -> Any:
        inputs = inputs[::-1] if is_reflected else inputs
        return _followed(name, inputs, function(*map(plain, inputs)))

    return method


class _Traced:
    """A total of a chunk, or with `what` a number that is not additive."""

    what: str | None = None
    # Whether it was divided by a plain number with the value of a total, such as a length.
    is_over_a_total = False

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        options = {key: plain(value) for key, value in options.items()}
        result = getattr(ufunc, method)(*map(plain, inputs), **options)
        return _followed(ufunc.__name__, inputs, result) if method == "__call__" else result

    def __reduce_ex__(self, protocol: Any) -> Any:
        return plain(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(plain(self))

    def __round__(self, digits: int | None = None) -> Any:
        return _followed("rint", (self,), round(plain(self), digits))

    __neg__, __abs__ = _operator("negative", operator.neg), _operator("absolute", abs)
    __add__, __radd__ = (_operator("add", operator.add, way) for way in (False, True))
    __sub__, __rsub__ = (_operator("subtract", operator.sub, way) for way in (False, True))
    __mul__, __rmul__ = (_operator("multiply", operator.mul, way) for way in (False, True))
    __truediv__, __rtruediv__ = (_operator("divide", operator.truediv, way) for way in (False, True))
    __pow__, __rpow__ = (_operator("power", operator.pow, way) for way in (False, True))


@cache
def _traced_type(number: type) -> Any:
    # NumPy finds a number's dtype by its first base, so the methods cannot come from a base before that.
    methods = {name: member for name, member in vars(_Traced).items() if callable(member)}
    return type(number.__name__, (number, _Traced), methods)
