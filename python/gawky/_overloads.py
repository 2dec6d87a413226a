"""The ufuncs and reducers that behaviours overload for named records and lists.

An overload is called as Awkward calls it, on flat arrays from beneath all lists and options. Those arrays are lazy, so
what it does is only recorded.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from types import NoneType
from typing import Any

import awkward as ak
import numpy as np

from . import _classes, _momentum, _native
from ._context import Behavior, Context, registered
from ._errors import OperandTypeError
from ._fallback import Unsupported
from ._handles import Holder, handle, operand
from ._native import Handle

REDUCERS = frozenset("all any argmax argmin count count_nonzero max min prod sum".split())

# Applies a ufunc to operands that no overload takes.
Native = Callable[[Sequence[Any]], Any]


def may_apply(behavior: Behavior, inputs: Iterable[Any]) -> bool:
    """Whether any ufunc or reducer is overloaded for the records of any input."""
    names = {value._handle.record_name() for value in inputs if isinstance(value, Holder)} - {None}
    keys = chain(ak.behavior, behavior or ()) if names else ()
    return any(type(key) is tuple and callable(key[0]) and names.intersection(key) for key in keys)


def operands_of(inputs: Sequence[Any], behavior: Behavior) -> list[Any]:
    """Handles for the arrays, and any other input as it is, since an overload may take it."""
    return [value._handle if isinstance(value, Holder) else _operand(value, behavior) for value in inputs]


def _operand(value: Any, behavior: Behavior) -> Any:
    if type(value) in (int, float, NoneType) or isinstance(value, np.generic):
        return value
    casts = (registered(behavior, ("__cast__", cls)) for cls in type(value).__mro__)
    if cast := next(filter(None, casts), None):
        value = cast(value)
    try:
        return operand(value)
    except TypeError:
        if isinstance(value, np.ndarray | ak.Array | list):
            raise
        return value


def ufunc(context: Context, function: np.ufunc, operands: list[Any], native: Native) -> Any:
    """A ufunc of which some operand has a named type."""
    behavior = context.behavior
    has_behaviors = bool(behavior or ak.behavior)
    if _takes_own_vectors(function, operands, behavior):
        try:
            return _momentum.ufunc(function.__name__, list(map(operand, operands)))
        except TypeError:
            if not has_behaviors:
                raise
    if not has_behaviors:
        return native(operands)
    places = [place for place, value in enumerate(operands) if isinstance(value, Handle)]

    def visit(arrays: list[Handle]) -> list[Handle] | None:
        inputs = operands.copy()
        for place, array in zip(places, arrays, strict=True):
            inputs[place] = array
        result = _at_one_depth(context, function, inputs, native)
        return None if result is None else list(map(handle, result if isinstance(result, tuple) else [result]))

    results = _native.transform([operands[place] for place in places], visit)
    return results[0] if len(results) == 1 else tuple(results)


def _at_one_depth(context: Context, function: np.ufunc, inputs: list[Any], native: Native) -> Any:
    """None if the walk must go deeper."""
    behavior = context.behavior
    arrays = [value for value in inputs if isinstance(value, Handle)]
    signature = [_name(value) or _number_type(value) if isinstance(value, Handle) else type(value) for value in inputs]
    names = [name for name in signature if isinstance(name, str)]

    def wrapped() -> list[Any]:
        return [context.caller._wrap_handle(x, behavior, None) if isinstance(x, Handle) else x for x in inputs]

    if names and (overload := _find(behavior, (function, *signature))):
        return overload(*wrapped())
    for name in names:
        if catch_all := registered(behavior, (function, name)) or registered(behavior, (np.ufunc, name)):
            if (result := catch_all(function, "__call__", wrapped(), {})) is not NotImplemented:
                return result
    kinds = {array.item_kind() for array in arrays}
    if len(names) == len(arrays) and kinds != {"text"}:
        raise OperandTypeError(f"{function.__name__} has no overload for {', '.join(names)}; use their fields or items")
    return None if kinds & {"list", "option", "union"} else native(inputs)


def _name(held: Handle) -> str | None:
    parameters = json.loads(held.parameters())
    return parameters.get("__record__") or parameters.get("__list__")


def _number_type(held: Handle) -> type | None:
    return np.dtype(held.dtype()).type if held.item_kind() == "number" else None


def _find(behavior: Behavior, signature: tuple[Any, ...]) -> Any:
    """A class in a key stands for its subclasses too."""

    def fits(wanted: Any, given: Any) -> bool:
        return wanted == given or isinstance(wanted, type) and isinstance(given, type) and issubclass(given, wanted)

    if None in signature:
        return None
    if (exact := registered(behavior, signature)) or not any(isinstance(part, type) for part in signature):
        return exact
    for key in chain(ak.behavior, behavior or ()):
        if (
            type(key) is tuple
            and key[0] is signature[0]
            and len(key) == len(signature)
            and all(map(fits, key, signature))
        ):
            return registered(behavior, key)
    return None


def _takes_own_vectors(function: Any, operands: Sequence[Any], behavior: Behavior) -> bool:
    """Whether gawky's vector formulas apply: nothing but the `vector` package has claimed these records."""
    vectors = [value for value in operands if _momentum.is_momentum(value)]
    if not vectors or not all(_classes.leaves_vectors_alone(_classes.registered_class(x, behavior)) for x in vectors):
        return False

    def innermost(value: Any) -> Any:
        if not isinstance(value, Handle):
            return type(value)
        return value.record_name() or (np.dtype(dtype).type if (dtype := value.dtype()) else None)

    return _classes.leaves_vectors_alone(_find(behavior, (function, *map(innermost, operands))))


def reduce(context: Context, function: Any, native: Callable[..., Handle], args: Any, kwargs: Any) -> Any:
    """A reducer of named records."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    records, axis, keepdims, masks = (bound.arguments[key] for key in ("array", "axis", "keepdims", "mask_identity"))
    held = handle(records)
    if function is ak.sum and _takes_own_vectors(function, [held], context.behavior):
        return _momentum.summed(held, axis, keepdims, masks)
    if (overload := registered(context.behavior, (function, held.record_name()))) is None:
        return native(*args, **kwargs)
    if axis is None and not keepdims:
        while (held.ndim() or 0) > 1:
            held = _native.at_axis("flatten", held, 1)
    elif not held.ndim() or axis not in (-1, (held.ndim() or 0) - 1):
        raise Unsupported("an overload, across lists")
    gives_places = function in (ak.argmax, ak.argmin)

    def visit(arrays: list[Handle]) -> list[Handle] | None:
        if arrays[0].item_kind() != "list" or arrays[0].ndim() != 2:
            return None
        if gives_places and _native.at_axis("flatten", arrays[0], 1).item_kind() != "record":
            raise Unsupported("an overload, among missing records")
        lists = _native.at_axis("drop_none", _native.at_axis("from_regular", arrays[0], 1), 1)
        result = handle(
            overload(context.caller._wrap_handle(lists, context.behavior, None), masks and not gives_places)
        )
        if masks:
            result = _native.mask(result, handle(_native.ufunc("greater", [_native.at_axis("num", lists, 1), 0])), True)
        return [result.slice([slice(None), None]) if keepdims else result]

    if held.ndim() == 1:
        return _native.transform([held.slice([None])], visit)[0].slice([0])
    return _native.transform([held], visit)[0]
