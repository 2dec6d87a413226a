"""The class of an array or a record whose type has a behaviour."""

import json
from abc import ABCMeta
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any

import awkward as ak

from . import _hooks, _momentum
from ._context import Behavior, Context, registered
from ._handles import Holder
from ._layout import outermost_parameter
from ._native import Handle


class Metaclass(ABCMeta):
    __str__ = _hooks.correctionlib.class_text  # type: ignore[assignment]


class Docstring:
    """As in Awkward, an array's `__doc__` is the parameter of that name, if it has one."""

    def __init__(self, of_class: str | None) -> None:
        self.of_class = of_class

    def __get__(self, value: Holder | None, owner: type) -> str | None:
        own = None if value is None else outermost_parameter(value._handle, "__doc__")
        return own if isinstance(own, str) else self.of_class


def registered_class(held: Handle, behavior: Behavior) -> Any:
    """The class that Awkward would give it, or None for its plain ones."""
    name = outermost_parameter(held, "__record__", "__list__")
    if not isinstance(name, str):
        return None
    if held.ndim() == 0:
        return _subclass(registered(behavior, name), ak.Record)
    of_list = _subclass(registered(behavior, name), ak.Array)
    if of_list and json.loads(held.parameters()).get("__list__") == name:
        return of_list
    return _subclass(registered(behavior, ("*", name)), ak.Array)


def _subclass(candidate: Any, base: type) -> Any:
    return candidate if isinstance(candidate, type) and candidate is not base and base in candidate.__mro__ else None


def leaves_vectors_alone(entry: Any) -> bool:
    """Whether a class or an overload, if there is one, gives way to gawky's own formulas for `Momentum4D` and its kin.

    Those of the `vector` package do, since gawky's mean the same and lose fewer digits.
    """
    return entry is None or _hooks.vector.defines(entry)


def class_of(held: Handle, behavior: Behavior, plain: type) -> type:
    """`plain` is gawky's class of arrays or of records."""
    if not held.has_named_type() or (theirs := registered_class(held, behavior)) is None:
        return plain
    return _combined(theirs, plain, frozenset(_momentum.attributes(held) if leaves_vectors_alone(theirs) else ()))


@lru_cache(maxsize=1024)
def _combined(theirs: type, plain: type, own_formulas: frozenset[str]) -> type:
    """The behaviour comes first, so its methods win, and its `super()` finds gawky's where it would find Awkward's.

    The name and the module are the behaviour's, since some behaviours read them.
    """
    members: dict[str, Any] = {name: _OwnFormula(name, theirs) for name in own_formulas if hasattr(theirs, name)}
    members |= {"__module__": theirs.__module__, "__qualname__": theirs.__qualname__}
    members |= {"__doc__": Docstring(theirs.__doc__), "_is_generated": True}
    metaclass: type = Metaclass
    if not issubclass(Metaclass, type(theirs)):
        metaclass = type(type(theirs).__name__, (type(theirs), Metaclass), {})
    return metaclass(theirs.__name__, (theirs, *_hooks.bases_for(theirs), plain), members)


def vector_attribute(value: Holder, name: str, otherwise: Callable[..., Any] | None = None) -> Any:
    """One of gawky's own vector formulas. A method gives way to `otherwise` for arguments that it does not take."""
    own = _momentum.attributes(value._handle)[name]
    found = getattr(_momentum.Momentum(value), own)
    if not callable(found):
        return Context(value, [value]).wrap(found)

    @wraps(found)
    def method(*args: Any, **kwargs: Any) -> Any:
        try:
            result = found(*args, **kwargs)
        except TypeError:
            if otherwise is None:
                raise
        else:
            return Context(value, [value, *args]).wrap(result)
        return otherwise(value, *args, **kwargs)

    return method


class _OwnFormula:
    def __init__(self, name: str, theirs: type) -> None:
        self.name, self.theirs = name, getattr(theirs, name)

    def __get__(self, value: Holder | None, owner: type) -> Any:
        if value is not None and value._handle.has_field(self.name):
            return Context(value, [value]).wrap(value._handle.field(self.name))
        return self.theirs if value is None else vector_attribute(value, self.name, self.theirs)
