"""gawky.open beside Uproot, on one core and then on two. It needs Linux.

It writes its own files of a million events: trees whose branches are like NanoAOD's, and an RNTuple of ten columns.
If `root` is on the PATH, ROOT writes that RNTuple too. Each reader opens a file and reads all of it.
"""

import argparse
import multiprocessing
import os
import shutil
import subprocess
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

from race.report import Report

EVENTS = 1_000_000
BASKETS = 50
MEAN_COUNTS = {"Jet": 3.2, "Muon": 1.3, "Electron": 0.3}
COMPRESSIONS = {"zlib": uproot.ZLIB(1), "lz4": uproot.LZ4(1), "none": None}
QUANTITIES = ("pt", "eta", "phi", "mass")
REPEATS = 7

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


def race(path: Path, cores: int) -> list[float]:
    """The best seconds of gawky, and on one core those of Uproot, taken in turns."""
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
    rounds = [[timeit.timeit(read, number=1) for read in readers] for _ in range(REPEATS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def in_new_process(path: Path, cores: int) -> list[float]:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(race, (path, cores))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", choices=["tree", "rntuple"])
    parser.add_argument("--input", type=Path, nargs="+", help="race these files' Events, and write none")
    parser.add_argument("--each", type=float, default=0, help="floor for every ratio to Uproot")
    parser.add_argument("--two-cores", type=float, default=0, help="floor for two cores against one")


def run(args: argparse.Namespace, report: Report) -> None:
    has_two = len(os.sched_getaffinity(0)) > 1
    if not has_two:
        report.skip("two cores")
    if not (args.input or args.only == "tree" or shutil.which("root")):
        report.skip("an RNTuple that ROOT wrote (no root)")
    report.heading("file", "Uproot, ms", "gawky, ms", "ratio", "two cores against one")
    with tempfile.TemporaryDirectory() as folder:
        writers = [
            write for kind, write in (("tree", write_trees), ("rntuple", write_rntuples)) if args.only in (None, kind)
        ]
        for path in args.input or [path for write in writers for path in write(Path(folder))]:
            ours, theirs = in_new_process(path, 1)
            gain = ours / in_new_process(path, 2)[0] if has_two else None
            report.row(path.stem, 1e3 * theirs, 1e3 * ours, theirs / ours, gain)
            report.require(f"the ratio of {path.stem}", theirs / ours, args.each)
            report.require(f"the gain of two cores on {path.stem}", gain, args.two_cores)
