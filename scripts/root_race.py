"""Times gawky.open beside Uproot: python scripts/root_race.py [--only rntuple] [--rntuple FILE ...]

It needs the Python package and Linux, and writes its own files of a million events: trees whose branches are like
NanoAOD's, and an RNTuple of ten columns. If `root` is on the PATH, ROOT writes that RNTuple too. Each reader opens a
file and reads all of it. Times are the best of several, in a process of its own for each number of cores.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

EVENTS = 1_000_000
BASKETS = 50
MEAN_COUNTS = {"Jet": 3.2, "Muon": 1.3, "Electron": 0.3}
COMPRESSIONS = {"zlib": uproot.ZLIB(1), "lz4": uproot.LZ4(1), "none": None}
QUANTITIES = ("pt", "eta", "phi", "mass")
REPEATS = 7

# The least speed-ups: over Uproot on one core, and of two cores over one.
TREE_TARGET = 1.0
RNTUPLE_TARGET = 1.5
TWO_CORES_TARGET = 1.6

# ROOT splits the bytes of numbers and cuts columns into pages, which Uproot does not.
REWRITE = """
void rewrite(const char *from, const char *to) {
    auto reader = ROOT::RNTupleReader::Open("Events", from);
    auto model = ROOT::RNTupleModel::Create();
    std::vector<std::function<void()>> copies;
    auto add = [&](std::string name, auto value) {
        auto source = reader->GetModel().GetDefaultEntry().GetPtr<decltype(value)>(name);
        copies.push_back([source, target = model->MakeField<decltype(value)>(name)] { *target = *source; });
    };
    for (std::string particle : {"Muon_", "Jet_"})
        for (auto quantity : {"pt", "eta", "phi", "mass"}) add(particle + quantity, std::vector<float>());
    for (auto name : {"MET_pt", "MET_phi"}) add(name, 0.f);
    auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", to);
    for (auto entry : *reader) {
        reader->LoadEntry(entry);
        for (auto &copy : copies) copy();
        writer->Fill();
    }
}
"""


def particles(rng: np.random.Generator, mean: float) -> ak.Array:
    counts = rng.poisson(mean, EVENTS // BASKETS)
    fields = {name: rng.normal(size=counts.sum()).round(3).astype(np.float32) for name in QUANTITIES}
    return ak.unflatten(ak.zip(fields), counts)


def write_trees(folder: Path) -> Iterator[Path]:
    rng = np.random.default_rng(0)
    baskets = [{name: particles(rng, mean) for name, mean in MEAN_COUNTS.items()} for _ in range(BASKETS)]
    for name, compression in COMPRESSIONS.items():
        path = folder / f"tree-{name}.root"
        with uproot.recreate(path, compression=compression) as file:
            tree = file.mktree("Events", {name: lists.type.content for name, lists in baskets[0].items()})
            for basket in baskets:
                tree.extend(basket)
        yield path


def write_rntuples(folder: Path) -> Iterator[Path]:
    """Values are random, but for the muons' mass."""
    rng, columns = np.random.default_rng(0), {}
    for particle, mean in {"Muon": 2, "Jet": 5}.items():
        counts = rng.poisson(mean, EVENTS)
        for name in QUANTITIES:
            values = (
                np.full(counts.sum(), 0.106) if (particle, name) == ("Muon", "mass") else rng.normal(size=counts.sum())
            )
            columns[f"{particle}_{name}"] = ak.unflatten(values.astype(np.float32), counts)
    columns |= {name: rng.normal(size=EVENTS).astype(np.float32) for name in ("MET_pt", "MET_phi")}
    path = folder / "rntuple-uproot.root"
    with uproot.recreate(path, compression=uproot.ZSTD(5)) as file:
        file.mkrntuple("Events", columns)
    yield path
    if shutil.which("root"):
        (folder / "rewrite.C").write_text(REWRITE)
        macro = f'rewrite.C("{path.name}", "rntuple-root.root")'
        subprocess.run(["root", "-l", "-b", "-q", macro], cwd=folder, check=True, capture_output=True)
        yield folder / "rntuple-root.root"


def seconds(read: Callable[[], object], clock: Callable[[], float]) -> float:
    start = clock()
    read()
    return clock() - start


def race(path: Path, cores: int, is_cpu_time: bool) -> list[float]:
    """The seconds of gawky, and on one core those of Uproot, taken in turns."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.environ["RAYON_NUM_THREADS"] = str(cores)
    import gawky

    def ours() -> gawky.Array:
        return gawky.open(path, device="cpu").eval()

    def theirs() -> ak.Array:
        with uproot.open(path, handler=uproot.MemmapSource) as file:
            return file["Events"].arrays()

    if not ak.array_equal(gawky.to_awkward(ours()), theirs()):
        raise ValueError(f"gawky reads other values from {path}")
    readers: list[Callable[[], object]] = [ours, theirs] if cores == 1 else [ours]
    clock = time.process_time if is_cpu_time else time.perf_counter
    rounds = [[seconds(read, clock) for read in readers] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def report(path: Path, is_rntuple: bool, is_busy: bool) -> bool:
    """Prints a line, and says whether it meets the targets."""

    def apart(cores: int) -> list[float]:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return pool.apply(race, (path, cores, is_busy))

    ours, theirs = apart(1)
    line = f"{path.stem:16}{path.stat().st_size / 1e6:5.0f}{1e3 * theirs:11.0f}{1e3 * ours:10.0f}{theirs / ours:10.2f}"
    is_met = theirs / ours >= (RNTUPLE_TARGET if is_rntuple else TREE_TARGET)
    if not is_busy and len(os.sched_getaffinity(0)) > 1:
        (both,) = apart(2)
        line += f"{1e3 * both:14.0f}{ours / both:10.2f}"
        is_met &= not is_rntuple or ours / both >= TWO_CORES_TARGET
    print(line, flush=True)
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=["tree", "rntuple"])
    parser.add_argument("--rntuple", type=Path, nargs="+", help="race these files' Events, and write no RNTuple")
    parser.add_argument("--busy", action="store_true", help="compare CPU time, and leave out two cores")
    args = parser.parse_args()
    print("file               MB  uproot ms  gawky ms  speed-up  two cores ms  speed-up")
    with tempfile.TemporaryDirectory() as folder:
        trees = [] if args.only == "rntuple" else list(write_trees(Path(folder)))
        rntuples = [] if args.only == "tree" else args.rntuple or list(write_rntuples(Path(folder)))
        return int(not all([report(path, path in rntuples, args.busy) for path in trees + rntuples]))


if __name__ == "__main__":
    sys.exit(main())
