"""Takes the CPU time of one Python function on Awkward's arrays and on gawky's, once their answers agree."""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np

import gawky
from race.report import Report, geometric_mean

# It takes a record array, and gives an array, a number or a tuple of them.
Work = Callable[[Any], Any]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", help="the cases whose names hold one of these")
    parser.add_argument("--repeat", type=int, default=5, help="runs of each engine; its best time counts")
    parser.add_argument("--awkward", type=float, default=0, help="floor for the geometric mean")
    parser.add_argument("--each", type=float, default=0, help="floor for every ratio")


def evaluated(work: Work, data: Any) -> tuple[Any, ...]:
    results = work(data)
    results = results if isinstance(results, tuple) else (results,)
    gawky.eval(*(result for result in results if isinstance(result, gawky.Array)))
    return results


def columns(result: Any) -> Iterator[Any]:
    """Flat arrays that hold the result's lengths, missing places and values."""
    array = gawky.to_awkward(result) if isinstance(result, gawky.Array) else result
    array = array if isinstance(array, ak.Array) else ak.Array([array])
    while True:
        yield ak.to_numpy(ak.is_none(array))
        array = ak.drop_none(array, axis=0)
        if array.ndim == 1:
            break
        yield ak.to_numpy(ak.num(array))
        array = ak.flatten(array)
    is_text = array.layout.purelist_parameter("__array__") in ("string", "categorical")
    yield np.array(array.to_list()) if is_text else ak.to_numpy(array)


def agree(ours: Any, theirs: Any) -> bool:
    """Rounding in float32 may move one value in 10,000 across a cut, or choose another of two near winners."""
    if ours.shape != theirs.shape or ours.dtype.kind not in "fc":
        return bool(np.array_equal(ours, theirs))
    return bool(np.sum(~np.isclose(ours, theirs, rtol=1e-3, atol=1e-4, equal_nan=True)) <= len(ours) // 10_000)


def seconds(work: Work, data: Any) -> float:
    if isinstance(data, gawky.Array):
        data.device.forget_kept()
    start = time.process_time()
    evaluated(work, data)
    return time.process_time() - start


def race(cases: Mapping[str, tuple[Callable[[], Any], Work]], args: argparse.Namespace, report: Report) -> None:
    """Each case has a function that makes its data, and the work that is timed."""
    report.heading("case", "Awkward, ms", "gawky, ms", "ratio")
    ratios = {}
    for name, (make, work) in cases.items():
        if args.only and not any(part in name for part in args.only):
            continue
        plain = make()
        fused = gawky.from_awkward(plain)
        for found, expected in zip(evaluated(work, fused), evaluated(work, plain), strict=True):
            if not all(agree(*pair) for pair in zip(columns(found), columns(expected), strict=True)):
                sys.exit(f"{name}: gawky gives {found}, and Awkward {expected}")
        theirs, ours = (min(seconds(work, data) for _ in range(args.repeat)) for data in (plain, fused))
        ratios[name] = theirs / ours
        report.row(name, 1e3 * theirs, 1e3 * ours, ratios[name])
        report.require(name, ratios[name], args.each)
    if not ratios:
        sys.exit(f"no case has any of {args.only} in its name")
    mean = geometric_mean(ratios.values())
    report.row("geometric mean", None, None, mean)
    report.require("the geometric mean", mean, args.awkward)
