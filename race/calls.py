"""Single calls from Python, where nothing fuses and gawky has least to gain, beside Awkward Array."""

import argparse
import tempfile
from functools import cache, partial
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np

import gawky
from race import side_by_side
from race.report import Report

ROWS = 300_000


@cache
def numbers() -> Any:
    """1.2 million, in lists and in lists of lists."""
    random = np.random.default_rng(5)
    counts = random.poisson(4, ROWS)
    total = int(counts.sum())
    x = ak.unflatten(random.uniform(0.5, 1.5, total), counts)
    halves = ak.unflatten(ak.flatten(x), np.stack([counts // 2, counts - counts // 2], axis=1).ravel())
    return ak.zip({"x": x, "nested": ak.unflatten(halves, np.full(ROWS, 2)), "counts": counts}, depth_limit=1)


@cache
def flat() -> Any:
    random = np.random.default_rng(6)
    x, y = random.normal(size=(2, 4 * ROWS))
    return ak.zip({"x": x, "z": x + 1j * y, "w": y - 1j * x, "index": random.integers(0, len(x), len(x))})


@cache
def strings() -> Any:
    """Of up to 15 bytes, from 5,000 distinct ones."""
    random = np.random.default_rng(7)
    words = ak.Array(["".join(random.choice(list("abcdefgh"), size)) for size in random.integers(0, 16, 5000)])
    return ak.to_packed(ak.zip({name: words[random.integers(0, len(words), ROWS)] for name in "st"}, depth_limit=1))


@cache
def folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def write(rows: Any, suffix: str, name: str = "written") -> Path:
    """With each engine's own writer. Neither compresses, since they would by different methods."""
    path = Path(folder().name, name).with_suffix(suffix)
    if isinstance(rows, gawky.Array):
        gawky.save(rows, path, compression="none")
    elif suffix == ".parquet":
        ak.to_parquet(rows, path, compression=None)
    else:
        ak.to_feather(rows, path, compression="uncompressed")
    return path


@cache
def written(make: Any, suffix: str) -> Path:
    return write(make(), suffix, make.__name__)


def read(make: Any, suffix: str, like: Any) -> tuple[Any, ...]:
    """All the columns of a file that Awkward wrote."""
    reader = (
        gawky.open if isinstance(like, gawky.Array) else ak.from_parquet if suffix == ".parquet" else ak.from_feather
    )
    return tuple(ak.unzip(reader(written(make, suffix))))


CALLS: dict[str, tuple[Any, side_by_side.Work]] = {
    "min on an outer axis": (numbers, lambda a: ak.min(a.x, axis=0)),
    "max on a middle axis": (numbers, lambda a: ak.max(a.nested, axis=1)),
    "prod on an outer axis": (numbers, lambda a: ak.prod(1 + (a.x - 1) / 1000, axis=0)),
    "max of a whole array": (numbers, lambda a: ak.max(a.x)),
    "argmax of a whole array": (numbers, lambda a: ak.argmax(a.x)),
    "indexing by integers": (flat, lambda a: a.x[a["index"]]),
    "unflatten": (numbers, lambda a: ak.unflatten(ak.flatten(a.x), a.counts)),
    "flatten of an inner axis": (numbers, lambda a: ak.flatten(a.nested, axis=2)),
    "complex sum": (flat, lambda a: a.z + a.w),
    "complex product": (flat, lambda a: a.z * a.w),
    "str.join_element_wise": (strings, lambda a: ak.str.join_element_wise(a.s, a.t, a.s)),
    "str.reverse": (strings, lambda a: ak.str.reverse(a.s)),
    "str.lpad": (strings, lambda a: ak.str.lpad(a.s, 12, " ")),
    "str.is_in": (strings, lambda a: ak.str.is_in(a.s, a.t[:100])),
    "str.to_categorical": (strings, lambda a: ak.str.to_categorical(a.s)),
    "to_list": (numbers, lambda a: len(a.x.to_list())),
    "reading strings from Parquet": (strings, partial(read, strings, ".parquet")),
    "reading numbers from Parquet": (numbers, partial(read, numbers, ".parquet")),
    "reading an Arrow file": (numbers, partial(read, numbers, ".arrow")),
    "writing an Arrow file": (numbers, lambda a: write(a, ".arrow").exists()),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    side_by_side.add_arguments(parser)


def run(args: argparse.Namespace, report: Report) -> None:
    side_by_side.race(CALLS, args, report)
