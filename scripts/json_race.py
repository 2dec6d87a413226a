"""Times reading JSON beside ak.from_json: python scripts/json_race.py GAWKY

gawky's time is a whole process, and Awkward's only the call. Both are CPU time.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

import awkward as ak

ROWS = 200_000
REPEATS = 5


def workloads() -> dict[str, list[object]]:
    rng = random.Random(0)
    counts = [rng.randrange(8) for _ in range(ROWS)]
    jets = [[{"pt": round(rng.random(), 5), "id": i} for i in range(n)] for n in counts]
    return {
        "floats": [[rng.random() for _ in range(n)] for n in counts],
        "integers": [[rng.randrange(10**6) for _ in range(n)] for n in counts],
        "records": [{"tag": "x" * len(some) or None, "jets": some} for some in jets],
    }


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def race(gawky: str, path: Path) -> tuple[float, float]:
    command, text = [gawky, "show", "--layout", str(path)], path.read_bytes()
    shown = subprocess.check_output(command, text=True).partition("\n")[0]
    if shown != str(ak.from_json(text).type):
        sys.exit(f"gawky reads another type: {shown}")
    ours = timeit.Timer(lambda: subprocess.check_output(command), timer=children_seconds)
    theirs = timeit.Timer(lambda: ak.from_json(text), timer=time.process_time)
    return min(ours.repeat(REPEATS, 1)), min(theirs.repeat(REPEATS, 1))


def main() -> int:
    ratios = []
    print("workload  gawky ms  awkward ms  speed-up")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.json"
        for name, rows in workloads().items():
            path.write_text(json.dumps(rows))
            ours, theirs = race(sys.argv[1], path)
            ratios.append(theirs / ours)
            print(f"{name:8}{1e3 * ours:10.1f}{1e3 * theirs:12.1f}{ratios[-1]:10.2f}")
    return 1 if min(ratios) < 1 else 0


if __name__ == "__main__":
    sys.exit(main())
