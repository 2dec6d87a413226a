"""correctionlib: `evaluate` on gawky's arrays."""

import sys
import traceback
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import awkward as ak

from .. import _native
from .._fallback import Unsupported, round_trip
from .._handles import Holder, Operand, operand

_MODULE = "correctionlib.highlevel"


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
    """Records one of gawky's own corrections. What that refuses is left to correctionlib, to compute or to explain."""
    try:
        correction = _being_evaluated(function.keywords["func"])
        own = _parsed(correction._context._data)[type(correction).__name__, correction.name]
        inputs = in_order(arrays, function.keywords["non_array_args"], function.keywords["arg_indices"])
        kinds = [kind for _, kind, _ in own.about()[2]]
        return own.evaluate([_as_input(value, kind) for value, kind in zip(inputs, kinds, strict=True)])
    except (AttributeError, LookupError, TypeError, ValueError):
        return on_cpu(function, arrays)


def _as_input(value: Any, kind: str) -> Operand:
    """correctionlib truncates an array of floats that is given for an integer."""
    found = operand(value)
    if kind == "int" and isinstance(found, _native.Handle) and str(found.dtype()).startswith(("float", "bool")):
        return _native.values_astype(found, "int64", False)
    return found


def _being_evaluated(method: Any) -> Any:
    """Only the compiled correction reaches `ak.transform`. The object that knows its JSON is further up the stack."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__") == _MODULE:
            for value in frame.f_locals.values():
                if type(value).__module__ == _MODULE and getattr(value, "_base", None) is method.__self__:
                    return value
    raise LookupError("no correction is being evaluated")


@lru_cache(maxsize=32)
def _parsed(text: str) -> dict[tuple[str, str], _native.Correction]:
    """The corrections of a set, by the name of correctionlib's class for them and by their own."""
    kinds = zip(("Correction", "CompoundCorrection"), _native.corrections(text), strict=True)
    return {(kind, correction.about()[0]): correction for kind, corrections in kinds for correction in corrections}


TRANSFORMS = {(_MODULE, "_call_as_numpy"): _evaluate}
