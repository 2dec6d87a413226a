"""Array::from_json, beside ak.from_json."""

import argparse
import json
import random
import sys
import tempfile
import timeit
from pathlib import Path

import awkward as ak

from race.programs import example, output
from race.report import Report

ROWS = 200_000
REPEATS = 15


def workloads() -> dict[str, list[object]]:
    rng = random.Random(0)
    counts = [rng.randrange(8) for _ in range(ROWS)]
    jets = [[{"pt": round(rng.random(), 5), "id": i} for i in range(n)] for n in counts]
    return {
        "floats": [[rng.random() for _ in range(n)] for n in counts],
        "integers": [[rng.randrange(10**6) for _ in range(n)] for n in counts],
        "records": [{"tag": "x" * len(some) or None, "jets": some} for some in jets],
    }


def race(path: Path) -> tuple[float, float]:
    text = path.read_bytes()
    kind, seconds = output(example("from_json"), path, REPEATS).splitlines()
    if kind != str(ak.from_json(text).type):
        sys.exit(f"gawky reads another type: {kind}")
    theirs = timeit.repeat(lambda: ak.from_json(text), repeat=REPEATS, number=1)
    return float(seconds), min(theirs)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--each", type=float, default=0, help="floor for every ratio")


def run(args: argparse.Namespace, report: Report) -> None:
    report.heading("text", "Awkward, ms", "gawky, ms", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.json"
        for name, rows in workloads().items():
            path.write_text(json.dumps(rows))
            ours, theirs = race(path)
            report.row(name, 1e3 * theirs, 1e3 * ours, theirs / ours)
            report.require(f"the ratio of {name}", theirs / ours, args.each)
