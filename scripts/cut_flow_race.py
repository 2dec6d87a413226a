"""Times a cut flow that counts its events after each cut, in gawky and in Awkward Array, on one thread."""

import argparse
import os
import sys
import time
from collections.abc import Callable
from typing import Any

os.environ["RAYON_NUM_THREADS"] = "1"

import awkward as ak  # noqa: E402
import numpy as np  # noqa: E402

import gawky  # noqa: E402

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=500_000)
    parser.add_argument("--min", type=float, default=0, help="fail below this ratio")
    arguments = parser.parse_args()
    events = make_events(arguments.events)
    converted = gawky.from_awkward(events)
    plain, fused = [], []
    for _ in range(5):
        converted.device.forget_kept()
        plain.append(cut_flow(events))
        fused.append(cut_flow(converted))
    (theirs, expected), (ours, found) = min(plain), min(fused)
    print(f"{found}: Awkward {theirs * 1e3:.1f} ms, gawky {ours * 1e3:.1f} ms, {theirs / ours:.1f} times as fast")
    if not np.allclose(found, expected, rtol=1e-5) or theirs / ours < arguments.min:
        sys.exit(f"expected {expected}, and a ratio of at least {arguments.min}")


if __name__ == "__main__":
    main()
