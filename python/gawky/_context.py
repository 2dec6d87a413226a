"""The `behavior` and `attrs` that a result inherits from its operands."""

from collections.abc import Iterable, Mapping
from typing import Any

import awkward as ak

from ._handles import Holder
from ._native import Handle

Behavior = Mapping[Any, Any] | None
Attrs = Mapping[str, Any] | None


def inherited(operands: Iterable[Any]) -> tuple[Behavior, Attrs]:
    """As in Awkward, each is the union of the operands', in which an earlier one wins."""
    behavior = attrs = None
    for value in operands:
        if isinstance(value, Holder):
            behavior, attrs = _merged(behavior, value._behavior), _merged(attrs, value._attrs)
        elif type(value) not in (int, float) and isinstance(value, ak.Array | ak.Record):
            behavior, attrs = _merged(behavior, value.behavior), _merged(attrs, value.attrs or None)
    return behavior, attrs


def _merged(earlier: Any, later: Any) -> Any:
    if earlier is None:
        return later
    return earlier if later is None or later is earlier else {**later, **earlier}


def registered(behavior: Behavior, key: Any) -> Any:
    """An entry of an array's own behaviours, or else of `ak.behavior`."""
    return behavior[key] if behavior is not None and key in behavior else ak.behavior.get(key)


class Context:
    """Wraps the results of one call, which reached gawky through `caller`."""

    __slots__ = ("attrs", "behavior", "caller")

    def __init__(self, caller: Holder, operands: Iterable[Any], behavior: Behavior = None, attrs: Attrs = None) -> None:
        """A `behavior` or `attrs` that the call gives replaces the operands'."""
        self.caller = caller
        self.behavior, self.attrs = inherited(operands)
        if behavior is not None:
            self.behavior = behavior
        if attrs is not None:
            self.attrs = attrs

    def wrap(self, result: Any) -> Any:
        """Wraps a handle, or those in a tuple, a list or a dict. Anything else is left as it is."""
        if isinstance(result, Handle):
            return self.caller._wrap_handle(result, self.behavior, self.attrs)
        if isinstance(result, Holder):
            return self.wrap(result._handle)
        if type(result) in (tuple, list):
            return type(result)(map(self.wrap, result))
        return {key: self.wrap(item) for key, item in result.items()} if type(result) is dict else result
