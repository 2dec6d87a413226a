"""Times gawky.open beside Uproot on one core: python scripts/root_race.py

It needs the Python package, and writes its own trees, whose branches are like NanoAOD's.
"""

import os
import sys
import tempfile
import timeit
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

import gawky

BASKETS = 50
EVENTS_IN_BASKET = 20_000
MEAN_COUNTS = {"Jet": 3.2, "Muon": 1.3, "Electron": 0.3}
COMPRESSIONS = {"zlib": uproot.ZLIB(1), "lz4": uproot.LZ4(1), "none": None}
REPEATS = 5


def particles(rng: np.random.Generator, mean: float) -> ak.Array:
    counts = rng.poisson(mean, EVENTS_IN_BASKET)
    fields = {name: rng.normal(size=counts.sum()).round(3).astype(np.float32) for name in ("pt", "eta", "phi", "mass")}
    return ak.unflatten(ak.zip(fields), counts)


def write(path: Path, compression: str) -> None:
    rng = np.random.default_rng(0)
    baskets = [{name: particles(rng, mean) for name, mean in MEAN_COUNTS.items()} for _ in range(BASKETS)]
    with uproot.recreate(path, compression=COMPRESSIONS[compression]) as file:
        tree = file.mktree("Events", {name: lists.type.content for name, lists in baskets[0].items()})
        for basket in baskets:
            tree.extend(basket)


def race(path: Path) -> list[float]:
    readers = [lambda: gawky.open(path).eval(), lambda: uproot.open(path)["Events"].arrays()]
    if not ak.array_equal(gawky.to_awkward(readers[0]()), readers[1]()):
        sys.exit("gawky reads other values")
    return [min(timeit.repeat(read, repeat=REPEATS, number=1)) for read in readers]


def main() -> int:
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    ratios = []
    print("compression  gawky ms  uproot ms  speed-up")
    with tempfile.TemporaryDirectory() as folder:
        for compression in COMPRESSIONS:
            path = Path(folder) / f"{compression}.root"
            write(path, compression)
            ours, theirs = race(path)
            ratios.append(theirs / ours)
            print(f"{compression:11}{1e3 * ours:10.0f}{1e3 * theirs:11.0f}{ratios[-1]:10.2f}")
    return 1 if min(ratios) < 1 else 0


if __name__ == "__main__":
    sys.exit(main())
