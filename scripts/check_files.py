"""Checks gawky's readers and writers against sample files and against Awkward Array and Uproot.

    python scripts/check_files.py GAWKY SAMPLES

SAMPLES is a folder with files, a NAME.expected.json beside each, and their checker, check.py.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import uproot


def run(*command: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)


def shown(gawky: str, path: Path) -> tuple[str, str]:
    """A file's type and rows, or what went wrong."""
    kind, rows = run(gawky, "show", path), run(gawky, "show", "--json", path)
    return kind.stdout.partition("\n")[0] or kind.stderr, rows.stdout or rows.stderr


def check_values(gawky: str, samples: Path) -> Iterator[str]:
    for folder in (samples, samples / "extra", samples / "legacy"):
        report = run(
            sys.executable,
            samples / "check.py",
            "--dir",
            folder,
            "--",
            gawky,
            "show",
            "--json",
        )
        failures = [line for line in report.stdout.splitlines() if line.startswith("FAIL")]
        if report.returncode and not failures:
            yield report.stdout + report.stderr
        yield from (line for line in failures if folder.name != "legacy" or "exit status 1 " not in line)


def check_types_and_conversion(gawky: str, samples: Path, scratch: Path) -> Iterator[str]:
    for expected in sorted(samples.rglob("*.expected.json")):
        path = expected.with_suffix("").with_suffix("")
        kind, rows = original = shown(gawky, path)
        if path.parent.name == "legacy" and "two-level lists" in rows:
            continue
        if kind != json.loads(expected.read_text())["type"]:
            yield f"{path.name} has the type {kind}"
        for name in ("copy.parquet", "copy.arrow", "copy.arrows"):
            refusal = run(gawky, "convert", path, scratch / name).stderr
            if refusal and not (name == "copy.parquet" and "union" in kind and "union" in refusal):
                yield f"{path.name} to {name}: {refusal}"
            elif not refusal and (copy := shown(gawky, scratch / name)) != original:
                yield f"{path.name} to {name} gives {copy[0]}: {copy[1]:.200}"


def arrays() -> Iterator[Any]:
    """What Arrow's types cannot say without Awkward's metadata, and some that they can."""
    yield ak.Array([[1.5, 2.5], [], [3.5]])
    yield ak.Array([1, None, 3])[::2]
    yield ak.Array([(1, [2.5]), (3, [])])
    yield ak.Array([[(1, "a"), None], None, []])
    yield ak.Array([[], []])
    yield ak.Array([{"x": [None], "y": b"\x00\xff"}])
    yield ak.with_name(ak.Array([{"x": 1, "y": None}, None, {"x": 2, "y": [3]}]), "Point")
    yield ak.Array([{"x": None, "y": 1}, None, {"x": 2, "y": None}])
    yield ak.zip(
        {"pt": [[1.5], [], [2.5, 3.5]], "charge": [[1], [], [-1, 1]]},
        with_name="Momentum",
    )
    yield ak.with_name(
        ak.Array({"muons": ak.with_parameter([[1], []], "unit", "GeV"), "run": [1, 2]}),
        "Event",
    )
    yield ak.with_parameter(ak.Array([1, None]), "note", {"a": [1]})
    yield ak.Array(np.arange(12, dtype=np.float32).reshape(2, 3, 2))
    yield ak.str.to_categorical(ak.Array([["a", "b"], ["a"]]))
    yield ak.Array({unit: np.array([1000, -5000], f"M8[{unit}]") for unit in ("D", "ms", "us", "ns")})
    yield ak.Array({unit: np.array([1000, -5000], f"m8[{unit}]") for unit in ("s", "ns")})


def write_with_awkward(array: Any, path: Path) -> None:
    if path.suffix == ".parquet":
        ak.to_parquet(array, path, categorical_as_dictionary=True)
    else:
        table = ak.to_arrow_table(array, categorical_as_dictionary=True)
        with pa.ipc.new_file(path, table.schema) as writer:
            writer.write_table(table)


def read_with_awkward(path: Path) -> Any:
    return ak.from_parquet(path) if path.suffix == ".parquet" else ak.from_arrow(pa.ipc.open_file(path).read_all())


def check_awkward_round_trips(gawky: str, scratch: Path) -> Iterator[str]:
    routes = [("theirs.parquet", "ours.arrow"), ("theirs.arrow", "ours.parquet")]
    unions = [ak.Array([1, "a", [2], None])[::-1], ak.Array([{"x": 1}, {"x": [2]}])]
    trips = [(array, *route) for array in arrays() for route in routes]
    for array, theirs, ours in trips + [(array, "theirs.arrow", "ours.arrow") for array in unions]:
        write_with_awkward(array, scratch / theirs)
        if refusal := run(gawky, "convert", scratch / theirs, scratch / ours).stderr:
            yield f"{array.type} from {theirs}: {refusal}"
            continue
        back = read_with_awkward(scratch / ours)
        if (str(back.type), back.to_list()) != (str(array.type), array.to_list()):
            yield f"{array.type} comes back from {theirs} and {ours} as {back.type}: {back}"


def check_root(gawky: str, scratch: Path) -> Iterator[str]:
    """The first basket holds as many jets as the tree has entries, which must not be taken for one in each."""
    pt = ak.values_astype([[1.5, 2.5, 3.5], [], [4.5], [5.5, 6.5]], np.float32)
    jets = ak.zip({"pt": pt, "id": ak.values_astype(pt, np.uint8), "tight": pt > 2})
    branches = {
        "Jet": jets,
        "event": np.arange(4, dtype=np.uint64) << 60,
        "cov": np.arange(24.0).reshape(4, 2, 3),
    }
    path = scratch / "tree.root"
    for codec in (None, uproot.ZLIB(1), uproot.LZMA(1), uproot.LZ4(1), uproot.ZSTD(1)):
        with uproot.recreate(path, compression=codec) as file:
            tree = file.mktree(
                "T",
                {name: ak.type(branch).content for name, branch in branches.items()},
            )
            for rows in (slice(0, 3), slice(3, 4)):
                tree.extend({name: branch[rows] for name, branch in branches.items()})
        with uproot.open(path) as file:
            expected = file["T"].arrays()
        kind, text = shown(gawky, path)
        if kind != str(expected.type) or json.loads(text) != expected.to_list():
            yield f"a tree compressed with {codec} reads as {kind}: {text}"


def main() -> int:
    gawky, samples = sys.argv[1], Path(sys.argv[2])
    with tempfile.TemporaryDirectory() as folder:
        failures = [
            *check_values(gawky, samples),
            *check_types_and_conversion(gawky, samples, Path(folder)),
            *check_awkward_round_trips(gawky, Path(folder)),
            *check_root(gawky, Path(folder)),
        ]
    print(*failures, f"{len(failures)} failures", sep="\n")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
