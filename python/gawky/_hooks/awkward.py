"""Awkward Array: what its own code expects of an instance of `ak.Array` or `ak.Record`.

It also reads `_behavior` and `_attrs`, which `Holder` keeps under the same names.
"""

from types import FrameType
from typing import Any

import awkward as ak

from .._handles import Holder, refuse_if_tracing
from .._layout import real_layout

# The mapping that `array.attrs` gives.
Attrs = type(ak.Array([]).attrs)


def is_operator(frame: FrameType) -> bool:
    """Whether it belongs to one of the operators of Awkward's arrays."""
    return frame.f_globals.get("__name__") == "awkward._operators"


class HighLevel(Holder):
    @property
    def _layout(self) -> Any:
        """`ak.Array(array)` keeps this, and its users may write to what they get from it."""
        return real_layout(self, writable=True)

    def _repr(self, limit_cols: int) -> str:
        """Awkward shows this in a note on an exception, which is no time to evaluate."""
        return f"<gawky.{type(self).__name__} on {self._handle.device()}>"

    @property
    def numba_type(self) -> Any:
        """Numba asks for this, and then reads `_numbaview`. Compiled code can write to buffers, so it gets a copy."""
        refuse_if_tracing("Numba")
        state = vars(self)
        if state.get("_numba_source") is not self._handle:
            host = self._on_host(writable=True)
            state.update(_numba_type=host.numba_type, _numbaview=host._numbaview, _numba_source=self._handle)
        return state["_numba_type"]
