"""The hooks through which `ak.*` and `np.*` reach gawky."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import awkward as ak
import numpy as np

from . import _array, _behaviors, _functions, _momentum, _native, _numpy, _strings
from ._errors import OperandTypeError
from ._fallback import Unsupported, fall_back, on_host
from ._handles import operand

# Awkward translates these into calls of its own functions, which come back here.
_AWKWARDS_NUMPY = frozenset(
    getattr(np, name)
    for name in """all amax amin angle any argmax argmin argsort around array_equal broadcast_arrays concatenate copy
    count_nonzero full_like imag isclose max mean min nan_to_num nanargmax nanargmin nanmax nanmean nanmin nanprod
    nanstd nansum nanvar ones_like prod ptp ravel real round sort std sum var where zeros_like""".split()
)
_TRANSLATOR = ak.Array([])
_SYNONYMS = {"radians": "deg2rad", "degrees": "rad2deg"}


def awkward_function(function: Callable[..., Any], array_likes: Any, args: Any, kwargs: Mapping[str, Any]) -> Any:
    # Awkward has run a generator of arrays to its end, in looking for this hook.
    if args and isinstance(args[0], Iterator):
        args = list(array_likes), *args[1:]
    elif isinstance(kwargs.get("arrays"), Iterator):
        kwargs = {**kwargs, "arrays": list(array_likes)}
    is_text = function.__module__.startswith("awkward.operations.str.")
    name = function.__name__
    what = f"ak.str.{name}" if is_text else f"ak.{name}"
    own = (_strings.FUNCTIONS if is_text else _functions.FUNCTIONS).get(name)
    if own is None:
        # An export ends on the host anyway. `to_layout` is how Awkward takes in an array that no hook has caught.
        if name.startswith("to_") and name != "to_layout":
            return on_host(function, args, kwargs)
        return fall_back("Using a gawky array as an ak.Array" if name == "to_layout" else what, function, args, kwargs)
    options = {key: value for key, value in kwargs.items() if key not in ("behavior", "attrs")}
    try:
        if not options.pop("highlevel", True):
            raise Unsupported("highlevel=False")
        return _wrapped(own(*args, **options))
    except Unsupported as which:
        return fall_back(f"{what} with {which}", function, args, kwargs)
    except OperandTypeError:
        if not _behaviors.overloads(function, array_likes):
            raise
    return fall_back(f"{what} with a behaviour", function, args, kwargs)


def numpy_function(function: Callable[..., Any], types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if function in _AWKWARDS_NUMPY:
        return _TRANSLATOR.__array_function__(function, types, args, kwargs)
    if own := _numpy.FUNCTIONS.get(function):
        with suppress(Unsupported):
            return _wrapped(own(*args, **kwargs))
    return fall_back(f"np.{function.__name__}", function, args, kwargs)


def ufunc(function: np.ufunc, *inputs: Any, **kwargs: Any) -> Any:
    name = function.__name__
    # Other libraries have ufuncs of the same names.
    if not kwargs and getattr(np, name, None) is function:
        if any(x is None for x in inputs):
            raise TypeError(f"{name} is not defined for None; ak.is_none finds missing values")
        operands = [operand(x) for x in inputs]
        try:
            if any(map(_momentum.is_momentum, operands)):
                return _momentum.ufunc(name, operands)
            if name == "divmod":
                return _wrapped(tuple(_native.divmod(*operands)))
            if (result := _native.ufunc(_SYNONYMS.get(name, name), operands)) is not None:
                return _wrapped(result)
        except OperandTypeError:
            if not _behaviors.overloads(function, inputs):
                raise
    return fall_back(f"The ufunc {name}" + (f" with {', '.join(kwargs)}" if kwargs else ""), function, inputs, kwargs)


def _wrapped(result: Any) -> Any:
    if isinstance(result, _native.Handle):
        return _array.wrap(result)
    return tuple(map(_wrapped, result)) if isinstance(result, tuple) else result
