"""Runs Awkward Array code fused, on the CPU or any GPU.

After `events = gawky.from_awkward(events, device="auto")`, indexing, operators, `np.*` and `ak.*` only record a plan,
which runs when a result is asked for.
"""

from . import _nvrtc, forth
from ._array import Array, Record, eval, from_arrow, from_awkward, from_dlpack, to_awkward
from ._bins import Bins
from ._corrections import Correction, CorrectionSet, LumiMask
from ._fallback import FallbackWarning
from ._files import Writer, open, save
from ._gradients import grad, jvp, value_and_grad, vjp
from ._histogram import Histogram, Plot, open_histograms, save_histograms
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
from ._map_reduce import map_reduce, skim
from ._native import Device, Explain, Profile, __version__, devices
from ._random import Random
from ._samples import Chunk, Sample

__all__ = [
    "Array",
    "Bins",
    "Chunk",
    "Correction",
    "CorrectionSet",
    "Device",
    "Explain",
    "FallbackWarning",
    "Histogram",
    "LumiMask",
    "Plot",
    "Profile",
    "Random",
    "Record",
    "Sample",
    "Writer",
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
    "open_histograms",
    "quantile",
    "save",
    "save_histograms",
    "searchsorted",
    "skim",
    "sort_by",
    "take",
    "to_awkward",
    "top_k",
    "unique",
    "value_and_grad",
    "vjp",
]

_nvrtc.announce()
