"""The hooks through which `ak.*` and `np.*` reach gawky."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

from . import _functions, _hooks, _named_axes, _native, _numpy, _overloads, _statistics, _strings
from ._context import Context
from ._errors import OperandTypeError
from ._fallback import Unsupported, export, fall_back, round_trip
from ._handles import Holder, operand
from ._native import Handle

# Awkward translates these into calls of its own functions, which come back here.
_AWKWARDS_NUMPY = frozenset(
    getattr(np, name)
    for name in """all amax amin angle any argmax argmin argsort around array_equal broadcast_arrays concatenate copy
    count_nonzero full_like imag isclose max mean min nan_to_num nanargmax nanargmin nanmax nanmean nanmin nanprod
    nanstd nansum nanvar ones_like prod ptp ravel real round sort std sum var where zeros_like""".split()
)
# What these give is a summary that is wanted on the host, so they are exports and not fallbacks.
_NUMPY_EXPORTS = frozenset(
    getattr(np, name)
    for name in """allclose histogram histogram2d histogram_bin_edges histogramdd ndim save savetxt savez
    savez_compressed shape size""".split()
)
# These give no array, and behaviours ask them very often.
_QUESTIONS = frozenset(["backend", "fields", "parameters", "type"])
_TRANSLATOR = ak.Array([])
_SYNONYMS = {"radians": "deg2rad", "degrees": "rad2deg"}


def awkward_function(
    caller: Holder, function: Callable[..., Any], array_likes: Any, args: Any, kwargs: Mapping[str, Any]
) -> Any:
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
        return _other_function(caller, what, function, array_likes, args, kwargs)
    if name in _QUESTIONS and not kwargs:
        return own(*args)
    context = Context(caller, array_likes, kwargs.get("behavior"), kwargs.get("attrs"))
    try:
        if not (_named_axes.has_names(context.attrs) or name == "with_named_axis"):
            return _statistics.noted(what, _recorded(context, function, own, args, kwargs))
        result = _recorded(context, function, own, *_named_axes.with_numbered_axis(function, array_likes, args, kwargs))
        return _statistics.noted(what, _named_axes.name(result, function, args, kwargs))
    except Unsupported as which:
        reason = str(which)
    except OperandTypeError:
        # A function such as `ak.mean` is built on others, which may be overloaded.
        if name in _overloads.REDUCERS or not _overloads.may_apply(context.behavior, array_likes):
            raise
        reason = "a behaviour"
    return _statistics.noted(what, fall_back(f"{what} with {reason}", function, args, kwargs))


def _recorded(context: Context, function: Any, own: Callable[..., Any], args: Any, kwargs: Mapping[str, Any]) -> Any:
    options = {key: value for key, value in kwargs.items() if key not in ("behavior", "attrs")}
    if not options.pop("highlevel", True):
        raise Unsupported("highlevel=False")
    if function.__name__ in _overloads.REDUCERS and context.caller._handle.record_name():
        return context.wrap(_overloads.reduce(context, function, own, args, options))
    result = own(*args, **options)
    if function in (ak.broadcast_arrays, ak.broadcast_fields):
        # Each result stands for one operand, and inherits from that alone.
        contexts = (Context(context.caller, [x], kwargs.get("behavior"), kwargs.get("attrs")) for x in args)
        return [own_context.wrap(held) for own_context, held in zip(contexts, result, strict=True)]
    return context.wrap(result)


def _other_function(caller: Any, what: str, function: Any, array_likes: Any, args: Any, kwargs: Any) -> Any:
    """One that has no native counterpart."""
    name = function.__name__
    if name == "to_layout":
        return caller.layout if isinstance(caller, ak.Array) else fall_back(what, function, args, kwargs)
    if name.startswith("to_"):
        return export(function, args, kwargs, writable=name not in ("to_list", "to_json", "to_parquet", "to_feather"))
    if name == "transform" and args and kwargs.keys() <= {"behavior"}:
        try:
            return Context(caller, array_likes, kwargs.get("behavior")).wrap(_hooks.transform(args[0], args[1:]))
        except Unsupported:
            pass
    return fall_back(what, function, args, kwargs)


def numpy_function(
    caller: Holder, function: Callable[..., Any], types: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if function in _AWKWARDS_NUMPY:
        return _TRANSLATOR.__array_function__(function, types, args, kwargs)
    if function in _NUMPY_EXPORTS:
        return round_trip(function, args, kwargs)
    what = f"np.{function.__name__}"
    if own := _numpy.FUNCTIONS.get(function):
        try:
            return Context(caller, [*args, *kwargs.values()]).wrap(own(*args, **kwargs))
        except Unsupported as which:
            what = f"{what} with {which}"
    return _statistics.noted(what, fall_back(what, function, args, kwargs))


def ufunc(caller: Holder, function: np.ufunc, inputs: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    name = function.__name__
    if kwargs:
        return fall_back(f"The ufunc {name} with {', '.join(kwargs)}", function, inputs, kwargs)
    context = Context(caller, inputs)
    operands = _overloads.operands_of(inputs, context.behavior)
    try:
        if any(isinstance(x, Handle) and x.has_named_type() for x in operands):
            result = context.wrap(_overloads.ufunc(context, function, operands, partial(_native_ufunc, function)))
        else:
            result = context.wrap(_native_ufunc(function, operands))
        return _named_axes.name(result, function, inputs, {}) if _named_axes.has_names(context.attrs) else result
    except Unsupported:
        pass
    return fall_back(f"The ufunc {name}", function, inputs, kwargs)


def _native_ufunc(function: np.ufunc, inputs: Sequence[Any]) -> Any:
    name = function.__name__
    # Other libraries have ufuncs of the same names.
    if getattr(np, name, None) is not function:
        raise Unsupported(name)
    if any(x is None for x in inputs):
        raise TypeError(f"{name} is not defined for None; ak.is_none finds missing values")
    operands = [x if type(x) is Handle else operand(x) for x in inputs]
    if name == "divmod":
        return tuple(_native.divmod(*operands))
    if (result := _native.ufunc(_SYNONYMS.get(name, name), operands)) is None:
        raise Unsupported(name)
    return result
