"""vector: its formulas run on gawky's arrays, where it would run them on NumPy's inside `ak.transform`."""

import sys
from collections.abc import Callable
from typing import Any

import awkward as ak
import numpy as np

_BACKEND = "vector.backends.awkward"


def defines(entry: Any) -> bool:
    """Whether a class or an overload is vector's own."""
    return getattr(entry, "__module__", None) == _BACKEND


class _Vectors:
    lib = np

    def _wrap_dispatched_function(self, formula: Callable[..., Any]) -> Callable[..., Any]:
        if not getattr(formula, "__awkward_transform_allowed__", True):
            return formula

        def on_broadcast_arrays(*args: Any) -> Any:
            """A coordinate that the formula passes through must get the same lists as the others."""
            arrays = [arg for arg in args if _is_array(arg)]
            if len(arrays) < 2:
                return formula(*args)
            broadcast = iter(ak.broadcast_arrays(*arrays))
            return formula(*(next(broadcast) if _is_array(arg) else arg for arg in args))

        return on_broadcast_arrays

    def __awkward_validation__(self: Any) -> None:
        """vector's own walks down the layout to find the fields."""
        if check := getattr(sys.modules[_BACKEND], "_check_field_names", None):
            check(self, tuple(self.fields))
        else:
            super().__awkward_validation__()  # type: ignore[misc]


def _is_array(value: Any) -> bool:
    return isinstance(value, ak.Array) or isinstance(value, np.ndarray) and value.ndim > 0


OVERRIDES: dict[tuple[str, str], type] = {(_BACKEND, "VectorAwkward"): _Vectors}
