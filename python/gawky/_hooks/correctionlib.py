"""correctionlib: `evaluate` on gawky's arrays."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import awkward as ak

from .._fallback import Unsupported, round_trip
from .._handles import Holder


def class_text(cls: type) -> str:
    """correctionlib takes an array for Awkward's only if `str` of its class starts with that package's name."""
    return f"<class 'awkward.Array as {cls.__module__}.{cls.__qualname__}'>" if issubclass(cls, ak.Array) else repr(cls)


def in_order(arrays: Sequence[Any], constants: Sequence[Any], places: Sequence[int]) -> list[Any]:
    """The inputs of a look-up, which was called with its arrays and then its constants at these places."""
    inputs = dict(zip(places, [*arrays, *constants], strict=True))
    return [inputs[place] for place in sorted(inputs)]


def on_cpu(function: partial[Any], arrays: Sequence[Any]) -> Any:
    """Calls a look-up's own code. Its inputs are computed in one pass, and on the CPU nothing has to move."""
    if any(isinstance(array, Holder) and array._handle.device().is_gpu for array in arrays):
        raise Unsupported("this look-up")
    return round_trip(ak.transform, (function, *arrays), {})


def _evaluate(function: partial[Any], arrays: Sequence[Any]) -> Any:
    return on_cpu(function, arrays)


TRANSFORMS = {("correctionlib.highlevel", "_call_as_numpy"): _evaluate}
