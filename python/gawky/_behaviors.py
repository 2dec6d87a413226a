"""The classes and overloads that are registered in `ak.behavior`, which run in Awkward Array."""

from collections.abc import Callable, Iterable
from typing import Any

import awkward as ak
import numpy as np

from ._fallback import fall_back
from ._handles import Holder
from ._native import Handle


def _registered_class(held: Handle) -> type | None:
    record = held.record_name()
    return None if record is None else ak.behavior.get(record if held.ndim() == 0 else ("*", record))


def defines(held: Handle, name: str) -> bool:
    """Whether the class that Awkward would give these records adds this attribute."""
    return not name.startswith("_") and hasattr(_registered_class(held), name) and not hasattr(ak.Array, name)


def attribute(value: Holder, name: str) -> Any:
    what = f"The behaviour {value._handle.record_name()}.{name}"
    if not callable(getattr(_registered_class(value._handle), name)):
        return fall_back(what, getattr, (value, name), {})

    def method(host: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(host, name)(*args, **kwargs)

    return lambda *args, **kwargs: fall_back(what, method, (value, *args), kwargs)


def overloads(function: Callable[..., Any], inputs: Iterable[Any]) -> bool:
    """Whether a ufunc or a reducer is registered for the records of any input."""
    records = {x._handle.record_name() for x in inputs if isinstance(x, Holder)} - {None}
    functions = (function, np.ufunc) if isinstance(function, np.ufunc) else (function,)
    return any(isinstance(key, tuple) and key[0] in functions and records.intersection(key) for key in ak.behavior)
