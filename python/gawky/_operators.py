"""Python's operators, and NumPy's ufuncs, on gawky's values."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _dispatch, _hooks


def _applied(value: Any, ufunc: np.ufunc, *inputs: Any) -> Any:
    # Going through NumPy costs time, and matters only to a behaviour that has a hook of its own.
    return _dispatch.ufunc(value, ufunc, inputs, {}) if _has_plain_hook(value) else ufunc(*inputs)


def _unary(ufunc: np.ufunc) -> Callable[[Any], Any]:
    return lambda self: _applied(self, ufunc, self)


def _binary(ufunc: np.ufunc) -> Callable[[Any, Any], Any]:
    return lambda self, other: _applied(self, ufunc, self, other)


def _both_ways(ufunc: np.ufunc) -> tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]:
    return _binary(ufunc), lambda self, other: _applied(self, ufunc, other, self)


def _array_ufunc(self: Any, ufunc: np.ufunc, method: str, /, *inputs: Any, **kwargs: Any) -> Any:
    return _dispatch.ufunc(self, ufunc, inputs, kwargs) if method == "__call__" else NotImplemented


def _has_plain_hook(value: Any) -> bool:
    return type(value).__array_ufunc__ is _array_ufunc


class _UfuncHook:
    """NumPy finds the hook on the class. Awkward's operators look on the instance, and give way if it is None there.

    So gawky runs `ak_array * gawky_array` too. All others find the hook there: Numba's ufuncs call it, as does a
    behaviour that overrides it, and NumPy's masked arrays would give way as well.
    """

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return _array_ufunc
        gives_way = _has_plain_hook(instance) and _hooks.awkward.is_operator(sys._getframe(1))
        return None if gives_way else partial(_array_ufunc, instance)


def _not_in_place(self: Any, other: Any) -> Any:
    return NotImplemented


class Operators:
    """None works in place, so `x += 1` names a new value."""

    __array_ufunc__ = _UfuncHook()

    __abs__ = _unary(np.absolute)
    __invert__ = _unary(np.invert)
    __neg__ = _unary(np.negative)
    __pos__ = _unary(np.positive)

    __eq__ = _binary(np.equal)
    __ne__ = _binary(np.not_equal)
    __lt__ = _binary(np.less)
    __le__ = _binary(np.less_equal)
    __gt__ = _binary(np.greater)
    __ge__ = _binary(np.greater_equal)

    __add__, __radd__ = _both_ways(np.add)
    __sub__, __rsub__ = _both_ways(np.subtract)
    __mul__, __rmul__ = _both_ways(np.multiply)
    __matmul__, __rmatmul__ = _both_ways(np.matmul)
    __truediv__, __rtruediv__ = _both_ways(np.divide)
    __floordiv__, __rfloordiv__ = _both_ways(np.floor_divide)
    __mod__, __rmod__ = _both_ways(np.remainder)
    __divmod__, __rdivmod__ = _both_ways(np.divmod)
    __pow__, __rpow__ = _both_ways(np.power)
    __lshift__, __rlshift__ = _both_ways(np.left_shift)
    __rshift__, __rrshift__ = _both_ways(np.right_shift)
    __and__, __rand__ = _both_ways(np.bitwise_and)
    __xor__, __rxor__ = _both_ways(np.bitwise_xor)
    __or__, __ror__ = _both_ways(np.bitwise_or)

    __iadd__ = __isub__ = __imul__ = __imatmul__ = __itruediv__ = __ifloordiv__ = __imod__ = _not_in_place
    __ipow__ = __ilshift__ = __irshift__ = __iand__ = __ixor__ = __ior__ = _not_in_place
