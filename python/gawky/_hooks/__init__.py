"""What gawky knows of other packages' private names, in one module for each package. None is imported here.

Without these hooks the packages compute on layouts, which falls back and is still right. So a hook whose name has gone
from its package is never called, or finds that out and raises `Unsupported`.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

from .._fallback import Unsupported
from . import awkward, coffea, correctionlib, uproot, vector

__all__ = ["awkward", "bases_for", "coffea", "correctionlib", "transform", "uproot", "vector"]

# For a class, by its module and name, the methods that replace its own on gawky's arrays.
_OVERRIDES = vector.OVERRIDES | coffea.OVERRIDES
# For a function that a package gives to `ak.transform`, what does the same without layouts.
_TRANSFORMS = coffea.TRANSFORMS | correctionlib.TRANSFORMS


def bases_for(behaviour: type) -> list[type]:
    """Further base classes for a behaviour's arrays."""
    return [_overriding(base) for base in behaviour.__mro__ if (base.__module__, base.__name__) in _OVERRIDES]


@cache
def _overriding(base: type) -> type:
    """As a subclass it comes just before `base`, so a user's own override of the same method still wins."""
    return type(base.__name__, (_OVERRIDES[base.__module__, base.__name__], base), {"__module__": __name__})


def transform(function: Any, arrays: Sequence[Any]) -> Any:
    """`ak.transform` with a function whose meaning is known."""
    inner = function.func if isinstance(function, partial) else None
    known = _TRANSFORMS.get((getattr(inner, "__module__", ""), getattr(inner, "__name__", "")))
    if known is None:
        raise Unsupported("this function")
    return known(function, arrays)
