"""Automatic differentiation of Python functions on arrays."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from . import _native
from ._array import wrap
from ._handles import Operand, handle, is_tracing, operand, tracing
from ._native import Handle


def _differentiate(
    name: str, function: Callable[[Any], Any], at: Any, vector: Operand | None = None
) -> tuple[list[Handle], Any]:
    """The results of that name, and what the function gave, whose behaviours they may inherit."""
    given = None

    def traced(variable: Handle) -> Handle:
        nonlocal given
        if (given := function(wrap(variable, at))) is None:
            raise TypeError("the function that is being differentiated gave None")
        return handle(given)

    point = handle(at)
    with tracing():
        return _native.differentiate(name, traced, point, vector), given


def _pair(name: str, function: Callable[[Any], Any], at: Any, vector: Operand | None = None) -> tuple[Any, Any]:
    results, given = _differentiate(name, function, at, vector)
    # A number is computed at once, so the other result joins it and shares its work.
    if not is_tracing() and any(result.ndim() == 0 for result in results):
        _native.eval(results)
    return wrap(results[0], given), wrap(results[1], given if name == "jvp" else at)


def grad(function: Callable[..., Any]) -> Callable[..., Any]:
    """The gradient, by its first argument, of a function that gives one number.

    It has that argument's structure, and is lazy, fused and differentiable like any other array.
    """

    @wraps(function)
    def gradient(at: Any, /, *args: Any, **kwargs: Any) -> Any:
        return wrap(_differentiate("grad", lambda x: function(x, *args, **kwargs), at)[0][0], at)

    return gradient


def value_and_grad(function: Callable[..., Any]) -> Callable[..., tuple[Any, Any]]:
    """Like `grad`, but gives the function's value too. Both are computed in one pass."""

    @wraps(function)
    def both(at: Any, /, *args: Any, **kwargs: Any) -> tuple[Any, Any]:
        return _pair("value_and_grad", lambda x: function(x, *args, **kwargs), at)

    return both


def vjp(function: Callable[[Any], Any], at: Any, weights: Any) -> tuple[Any, Any]:
    """Reverse mode: the function's value, and the gradient of the sum of that value times `weights`."""
    return _pair("vjp", function, at, operand(weights))


def jvp(function: Callable[[Any], Any], at: Any, direction: Any) -> tuple[Any, Any]:
    """Forward mode: the function's value, and its rate of change as `at` moves along `direction`."""
    return _pair("jvp", function, at, operand(direction))
