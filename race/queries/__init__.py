"""The eight ADL queries on gawky's devices, beside Awkward Array, Numba and hand-written CUDA, if they are installed.

Every answer must agree with that of gawky's CPU before its time counts. A time runs from loaded columns to counts on
the host, and is the best of several runs in each round. The engines take turns, each in a process of its own.
"""

import argparse
import json
import math
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from race.programs import command, output
from race.queries.specification import INPUTS, agree
from race.report import Report, figure, geometric_mean

# For each peer, the package that it needs, and how often it repeats a query.
PEERS = {"Awkward": ("awkward", 2), "Numba": ("numba", 5), "CUDA": ("cupy", 5)}
REPEATS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--input", type=Path, help="a file of events, with columns such as Jet_pt or records such as Jet"
    )
    parser.add_argument("--events", type=int, default=1_000_000, help="how many to make, if there is no input")
    parser.add_argument(
        "--device", nargs="+", help="by default the CPU and every GPU; floors and chart are the first's"
    )
    parser.add_argument("--query", type=int, nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--awkward", type=float, default=0, help="floor for the geometric mean against Awkward")
    parser.add_argument("--numba", type=float, default=0, help="the same against Numba")
    parser.add_argument(
        "--file", type=float, default=0, help="the same from file to histogram, against the faster peer"
    )
    parser.add_argument("--each", type=float, default=0, help="floor for every query against Numba")


def hardware() -> list[str]:
    return [it["device"] for it in json.loads(output(command(), "devices", "--json"))["devices"] if not it["software"]]


def write_events(args: argparse.Namespace, path: Path) -> None:
    """Every engine reads this one file."""
    if args.input:
        columns = {
            f"{name}.{f}" for query in args.query for name, fields in INPUTS[query].items() for f in fields.split()
        }
        output(command(), "convert", args.input, path, "--group-by-prefix", "--columns", ",".join(sorted(columns)))
    else:
        output(command(), "adl", "--events", args.events, "--save", path)


def race(args: argparse.Namespace, events: Path, query: int, devices: list[str], peers: list[str]) -> dict[str, float]:
    """The best seconds of each device and each peer, and from the file those of "gawky" and "peer"."""
    best: dict[str, float] = defaultdict(lambda: math.inf)

    def gawky(device: str, *options: object) -> Any:
        options += ("--query", query, "--device", device, "--threads", args.threads)
        return json.loads(output(command(), "adl", "--json", "--input", events, *options))

    def keep(name: str, result: Any, seconds: float) -> None:
        if not agree(query, *([histogram["counts"] for histogram in it["histograms"]] for it in (result, expected))):
            sys.exit(f"{name} and gawky's CPU differ in Q{query}:\n{result['histograms']}\n{expected['histograms']}")
        best[name] = min(best[name], seconds)

    expected = gawky("cpu")
    for _ in range(args.rounds):
        for device in devices:
            result = gawky(device, "--repeat", REPEATS)
            keep(device, result, result["compute_seconds"])
        start = time.perf_counter()
        keep("gawky", gawky(devices[0]), time.perf_counter() - start)
        for peer in peers:
            arguments = (peer.lower(), events, query, args.threads, PEERS[peer][1])
            result = json.loads(output(sys.executable, "-m", "race.queries.peer", *arguments))
            keep(peer, result, result["compute_seconds"])
            keep("peer", result, result["file_seconds"])
    return best


def run(args: argparse.Namespace, report: Report) -> None:
    devices = args.device or hardware()
    if not args.device and devices == ["cpu"]:
        report.skip("GPUs (none found)")
    can_read = report.has("pyarrow", "every peer")
    peers = [peer for peer, (package, _) in PEERS.items() if can_read and report.has(package, peer)]
    with tempfile.TemporaryDirectory() as folder:
        events = Path(folder) / "events.parquet"
        write_events(args, events)
        times = []
        for query in args.query:
            print(f"Q{query}", end=" ", file=sys.stderr, flush=True)
            times.append(race(args, events, query, devices, peers))
        print(file=sys.stderr)

    def ratios(ours: str, theirs: str) -> list[float]:
        return [best[theirs] / best[ours] for best in times]

    report.heading("", *(f"Q{query}" for query in args.query), "geometric mean")
    for device in devices:
        report.row(f"gawky on {device}, ms", *(1e3 * best[device] for best in times), None)
        for peer in peers:
            report.row(f"against {peer}", *ratios(device, peer), geometric_mean(ratios(device, peer)))
    first = {peer: ratios(devices[0], peer) for peer in peers}
    from_file = geometric_mean(ratios("gawky", "peer")) if peers else None
    if from_file:
        report.say(f"\nFrom the file to a histogram, gawky is {figure(from_file)} times as fast as the faster peer.")
    for peer, floor in (("Awkward", args.awkward), ("Numba", args.numba)):
        report.require(f"the mean against {peer}", geometric_mean(first[peer]) if peer in first else None, floor)
    report.require("the least ratio to Numba", min(first.get("Numba", []), default=None), args.each)
    report.require("the mean from the file", from_file, args.file)
    if peers and report.has("matplotlib", "the chart"):
        from race.queries.chart import draw

        threads = "one CPU thread" if args.threads == 1 else f"{args.threads} CPU threads"
        title = f"gawky on the ADL queries, {threads if devices[0] == 'cpu' else devices[0]}"
        draw(report.folder / "speed.svg", title, args.query, first)
