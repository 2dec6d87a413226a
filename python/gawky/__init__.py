"""Runs Awkward Array code fused, on the CPU or any GPU.

After `events = gawky.from_awkward(events, device="auto")`, indexing, operators, `np.*` and `ak.*` only record a plan,
which runs when a result is asked for.
"""

from . import _nvrtc, forth
from ._array import Array, Record, eval, from_arrow, from_awkward, from_dlpack, to_awkward
from ._fallback import FallbackWarning
from ._files import open, save
from ._gradients import grad, jvp, value_and_grad, vjp
from ._histogram import Bins, Histogram
from ._lists import (
    assign,
    cumprod,
    cumsum,
    diff,
    filter,
    group_by,
    identities,
    max_by,
    median,
    min_by,
    quantile,
    searchsorted,
    sort_by,
    take,
    top_k,
    unique,
)
from ._map_reduce import map_reduce
from ._native import Device, Explain, Profile, __version__, devices

__all__ = [
    "Array",
    "Bins",
    "Device",
    "Explain",
    "FallbackWarning",
    "Histogram",
    "Profile",
    "Record",
    "__version__",
    "assign",
    "cumprod",
    "cumsum",
    "devices",
    "diff",
    "eval",
    "filter",
    "forth",
    "from_arrow",
    "from_awkward",
    "from_dlpack",
    "grad",
    "group_by",
    "identities",
    "jvp",
    "map_reduce",
    "max_by",
    "median",
    "min_by",
    "open",
    "quantile",
    "save",
    "searchsorted",
    "sort_by",
    "take",
    "to_awkward",
    "top_k",
    "unique",
    "value_and_grad",
    "vjp",
]

_nvrtc.announce()
