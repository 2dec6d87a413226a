"""A cut flow that counts its events after each cut, in gawky and in Awkward Array, in CPU time."""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import awkward as ak
import numpy as np

import gawky
from race.report import Report

CUTS: list[Callable[[Any], Any]] = [
    lambda events: events.met > 5,
    lambda events: ak.num(events.jets) >= 1,
    lambda events: ak.any(events.muons.pt > 5, axis=1),
    lambda events: ak.sum(events.jets.pt, axis=1) > 30,
    lambda events: ak.sum((events.jets.pt > 10) & (abs(events.jets.eta) < 2.4), axis=1) >= 1,
    lambda events: ak.all(abs(events.muons.eta) < 3, axis=1),
    lambda events: ak.max(events.jets.btag, axis=1, mask_identity=False) > 0.3,
    lambda events: events.met + ak.sum(events.muons.pt, axis=1) > 40,
]


def make_events(count: int) -> ak.Array:
    random = np.random.default_rng(0)

    def particles(mean: float) -> ak.Array:
        counts = random.poisson(mean, count)
        total = counts.sum()
        fields = {
            "pt": random.exponential(30, total),
            "eta": random.normal(0, 1.5, total),
            "btag": random.random(total),
        }
        return ak.unflatten(ak.zip({name: values.astype(np.float32) for name, values in fields.items()}), counts)

    met = random.exponential(30, count).astype(np.float32)
    return ak.Array({"met": met, "jets": particles(3.2), "muons": particles(1.3)})


def cut_flow(events: Any) -> tuple[float, list[int]]:
    start, counts = time.process_time(), []
    for cut in CUTS:
        events = events[cut(events)]
        counts.append(len(events))
    return time.process_time() - start, counts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--awkward", type=float, default=0, help="floor for the ratio")


def run(args: argparse.Namespace, report: Report) -> None:
    events = make_events(args.events)
    converted = gawky.from_awkward(events)
    plain, fused = [], []
    for _ in range(5):
        converted.device.forget_kept()
        plain.append(cut_flow(events))
        fused.append(cut_flow(converted))
    (theirs, expected), (ours, found) = min(plain), min(fused)
    if not np.allclose(found, expected, rtol=1e-5):
        sys.exit(f"gawky counts {found}, and Awkward {expected}")
    report.heading("cuts", "Awkward, ms", "gawky, ms", "ratio")
    report.row(str(len(CUTS)), 1e3 * theirs, 1e3 * ours, theirs / ours)
    report.require("the ratio", theirs / ours, args.awkward)
