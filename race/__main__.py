import argparse
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import race
from race.programs import TARGET
from race.report import Report

# For each race, its module and the packages that it cannot run without.
RACES = {
    "queries": ("race.queries", []),
    "operations": ("race.operations", ["awkward"]),
    "analyses": ("race.analyses", ["awkward", "pyarrow", "gawky"]),
    "calls": ("race.calls", ["awkward", "pyarrow", "gawky"]),
    "cut-flow": ("race.cut_flow", ["awkward", "gawky"]),
    "root": ("race.root", ["uproot", "gawky"]),
    "json": ("race.json_text", ["awkward"]),
    "forth": ("race.forth", ["awkward"]),
}


def main() -> int:
    words = sys.argv[1:]
    name = words.pop(0) if words and words[0] in RACES else "queries"
    module_name, needs = RACES[name]
    if absent := [package for package in needs if not find_spec(package)]:
        sys.exit(f"the race {name} needs the Python package {' and '.join(absent)}")
    module = import_module(module_name)
    parser = argparse.ArgumentParser(
        prog=f"python -m race {name}",
        description=module.__doc__,
        epilog=f"{race.__doc__}\nThe races are {', '.join(RACES)}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--threads", type=int, default=1, help="for every engine on the CPU")
    parser.add_argument("--out", type=Path, default=TARGET / "race", help="the folder for tables and charts")
    module.add_arguments(parser)
    args = parser.parse_args(words)
    # The engines size their pools when they are first used.
    for engine in ("NUMBA_NUM", "OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX", "RAYON_NUM"):
        os.environ[f"{engine}_THREADS"] = str(args.threads)
    report = Report(name, args.out)
    module.run(args, report)
    return report.finish()


if __name__ == "__main__":
    sys.exit(main())
