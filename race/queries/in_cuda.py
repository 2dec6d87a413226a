"""The queries as hand-written CUDA, one launch each, through CuPy."""

from pathlib import Path
from typing import Any

import cupy
import numpy as np

from race.queries.peer import Collection, buffers, count_events
from race.queries.specification import BINS, HISTOGRAMS, Counts


def load(collections: dict[str, Collection], query: int, threads: int) -> Any:
    kernel = cupy.RawKernel(Path(__file__).with_name("loops.cu").read_text(), f"q{query}")
    blocks = cupy.cuda.Device().attributes["MultiProcessorCount"] * (8 if query < 4 else 32)
    return kernel, blocks, count_events(collections), [cupy.asarray(x) for x in buffers(collections)]


def run(loaded: Any, query: int, threads: int) -> Counts:
    kernel, blocks, events, columns = loaded
    histograms = cupy.zeros((2, 128), np.uint64)
    kernel((blocks,), (256,), (np.uint32(events), histograms, *columns))
    return histograms.get()[: len(HISTOGRAMS[query]), : BINS + 2].tolist()
