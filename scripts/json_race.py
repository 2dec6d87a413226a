"""Times Array::from_json beside ak.from_json: python scripts/json_race.py

It runs the example that `cargo build --release --example from_json` makes.
"""

import json
import random
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import awkward as ak

ROWS = 200_000
REPEATS = 15
EXAMPLE = "target/release/examples/from_json"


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
    report = subprocess.check_output([EXAMPLE, path, str(REPEATS)], text=True)
    kind, seconds = report.splitlines()
    if kind != str(ak.from_json(text).type):
        sys.exit(f"gawky reads another type: {kind}")
    theirs = timeit.repeat(lambda: ak.from_json(text), repeat=REPEATS, number=1)
    return float(seconds), min(theirs)


def main() -> int:
    ratios = []
    print("workload  gawky ms  awkward ms  speed-up")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.json"
        for name, rows in workloads().items():
            path.write_text(json.dumps(rows))
            ours, theirs = race(path)
            ratios.append(theirs / ours)
            print(f"{name:8}{1e3 * ours:10.1f}{1e3 * theirs:12.1f}{ratios[-1]:10.2f}")
    return 1 if min(ratios) < 1 else 0


if __name__ == "__main__":
    sys.exit(main())
