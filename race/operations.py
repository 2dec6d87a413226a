"""The operations of `gawky bench`, beside Awkward Array and Polars."""

import argparse
import json
import math
import sys
import timeit
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import awkward as ak
import numpy as np

from race.programs import command, output
from race.report import Report, geometric_mean

Operation = Callable[[Any], Any]


def hashed(count: int) -> Any:
    mixed = np.arange(count, dtype=np.uint32) * np.uint32(2_654_435_761)
    mixed = (mixed ^ mixed >> 15) * np.uint32(2_246_822_519)
    return mixed ^ mixed >> 13


def make_input(lists: str, elements: int, dtype: str) -> Any:
    """The data of `Lists::input` in src/bin/gawky/bench/workloads.rs."""
    draws = hashed(elements + 8).astype(np.int64)
    counts = {
        "short": draws % 8,
        "long": 500 + draws % 1000,
        "skewed": np.where(np.arange(len(draws)) % 1000 == 500, 2000, draws % 4),
    }[lists]
    counts = counts[: np.searchsorted(np.cumsum(counts), elements) + 1]
    return ak.unflatten(((hashed(int(counts.sum())) >> 8) / 2**24).astype(dtype), counts)


def checksum(result: Any) -> float:
    numbers = ak.values_astype(result, np.float64)
    return float(ak.sum(numbers * (ak.local_index(numbers, axis=-1) % 7 + 1)))


def sum_of_fields(pairs: Any) -> Any:
    return pairs["0"] + pairs["1"]


AWKWARD: dict[str, Operation] = {
    "map": lambda x: x * 2.0 + 1.0,
    "expand": lambda x: ak.local_index(x, axis=1),
    "mask": lambda x: x[x > 0.5],
    "sum": lambda x: ak.sum(x, axis=1),
    "sort": lambda x: ak.sort(x, axis=1),
    "histogram": lambda x: np.bincount((ak.to_numpy(ak.flatten(x)) * 128).astype(np.int64) + 1, minlength=130),
    "concatenate": lambda x: ak.concatenate([x, x]),
    "argmin": lambda x: ak.argmin(x, axis=1),
    "outer sum": lambda x: ak.sum(x, axis=0),
    "broadcast": lambda x: x * ak.values_astype(ak.num(x), np.float32),
    "combinations": lambda x: sum_of_fields(ak.combinations(x, 2)),
    "cartesian": lambda x: sum_of_fields(ak.cartesian([x, x])),
}


def polars_operations() -> tuple[Operation, dict[str, Operation]]:
    """Imported late, since Polars sizes its thread pool on import."""
    import polars as pl

    return lambda x: pl.Series(ak.to_arrow(x, extensionarray=False)), {
        "map": lambda x: x * 2.0 + 1.0,
        "scan": lambda x: x.list.eval(pl.element().cum_sum()),
        "expand": lambda x: pl.select(pl.int_ranges(x.list.len())).to_series(),
        "mask": lambda x: x.list.filter(pl.element() > 0.5),
        "sum": lambda x: x.list.sum(),
        "sort": lambda x: x.list.sort(),
        "concatenate": lambda x: pl.concat([x, x], rechunk=True),
        "argmin": lambda x: x.list.arg_min(),
        "broadcast": lambda x: x * x.list.len().cast(pl.Float32),
    }


def seconds(operation: Operation, data: Any, ours: dict[str, Any], repeat: int) -> float:
    """A peer's best time, once its answer is found to be ours."""
    result = operation(data)
    found = checksum(ak.from_arrow(result.to_arrow()) if hasattr(result, "to_arrow") else result)
    if not math.isclose(found, ours["checksum"], rel_tol=1e-4):
        sys.exit(f"{ours['operation']} of {ours['lists']} lists: the checksums are {ours['checksum']} and {found}")
    return min(timeit.repeat(lambda: operation(data), number=1, repeat=repeat))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--elements", type=int, default=4_000_000)
    parser.add_argument("--repeat", type=int, default=5)
    parser.add_argument("--rounds", type=int, default=2, help="turns that each engine takes; its best time counts")
    parser.add_argument("--only", nargs="+", default=[*AWKWARD, "scan"])
    parser.add_argument("--each", type=float, default=0, help="floor for every ratio")
    parser.add_argument("--awkward", type=float, default=0, help="floor for the geometric mean against Awkward")


def run(args: argparse.Namespace, report: Report) -> None:
    peers: dict[str, tuple[Operation, dict[str, Operation]]] = {"Awkward": (lambda x: x, AWKWARD)}
    if report.has("polars", "Polars"):
        peers["Polars"] = polars_operations()
    ratios: dict[str, list[float]] = {peer: [] for peer in peers}
    report.heading("operation", *(f"against {peer}" for peer in peers))
    for name in args.only:
        options = ["--device", args.device, "--threads", args.threads, "--elements", args.elements, "--only", name]
        best: dict[tuple[str, str], dict[str, float]] = defaultdict(lambda: defaultdict(lambda: math.inf))
        for _ in range(args.rounds):
            for line in output(command(), "bench", "--json", "--repeat", args.repeat, *options).splitlines():
                ours = json.loads(line)
                data = make_input(ours["lists"], ours["elements"], ours["dtype"])
                times = best[ours["lists"], ours["dtype"]]
                times["gawky"] = min(times["gawky"], ours["seconds"])
                for peer, (convert, operations) in peers.items():
                    if name in operations:
                        times[peer] = min(times[peer], seconds(operations[name], convert(data), ours, args.repeat))
        found = {peer: [times[peer] / times["gawky"] for times in best.values() if peer in times] for peer in peers}
        report.row(name, *(f"{min(some):.2f}–{max(some):.2f}" if some else None for some in found.values()))
        for peer, some in found.items():
            ratios[peer] += some
    means = {peer: geometric_mean(some) if some else None for peer, some in ratios.items()}
    report.row("geometric mean", *means.values())
    report.require("the mean against Awkward", means["Awkward"], args.awkward)
    report.require("the least ratio", min((min(some) for some in ratios.values() if some), default=None), args.each)
