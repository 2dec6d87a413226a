"""The queries in Awkward Array, tuned: they select before they combine, and work on chunks that fit the cache."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import awkward as ak
import numpy as np

from race.queries.peer import Collection, count_events
from race.queries.specification import BINS, HISTOGRAMS, TOP_MASS, Z_MASS, Counts


def cartesian(p: Any, **extra: Any) -> Any:
    z = p.pt * np.sinh(p.eta)
    t = np.sqrt(p.pt * p.pt + z * z + p.mass * p.mass)
    return ak.zip(dict(x=p.pt * np.cos(p.phi), y=p.pt * np.sin(p.phi), z=z, t=t, **extra))


def mass(first: Any, *rest: Any) -> Any:
    x, y, z, t = (sum((p[k] for p in rest), first[k]) for k in "xyzt")
    return np.sqrt(np.maximum(t * t - x * x - y * y - z * z, 0))


def q1(events: Any) -> list[Any]:
    return [events.MET.pt]


def q2(events: Any) -> list[Any]:
    return [ak.flatten(events.Jet.pt)]


def q3(events: Any) -> list[Any]:
    return [ak.flatten(events.Jet.pt)[abs(ak.flatten(events.Jet.eta)) < 1]]


def q4(events: Any) -> list[Any]:
    return [events.MET.pt[ak.sum(events.Jet.pt > 40, axis=1) >= 2]]


def q5(events: Any) -> list[Any]:
    events = events[ak.num(events.Muon) >= 2]
    muons = ak.to_packed(events.Muon)
    a, b = ak.unzip(ak.combinations(cartesian(muons, charge=muons.charge), 2))
    m = mass(a, b)
    return [events.MET.pt[ak.any((a.charge != b.charge) & (m > 60) & (m < 120), axis=1)]]


def q6(events: Any) -> list[Any]:
    jets = ak.to_packed(events.Jet[ak.num(events.Jet) >= 3])
    trijets = ak.combinations(cartesian(jets, btag=jets.btag), 3)
    best = ak.argmin(abs(mass(*ak.unzip(trijets)) - TOP_MASS), axis=1, keepdims=True)
    a, b, c = ak.unzip(ak.drop_none(ak.flatten(trijets[best])))
    x, y = a.x + b.x + c.x, a.y + b.y + c.y
    return [np.sqrt(x * x + y * y), np.maximum(a.btag, np.maximum(b.btag, c.btag))]


def q7(events: Any) -> list[Any]:
    jets = events.Jet[events.Jet.pt > 30]

    def far_from(leptons: Any) -> Any:
        jet, lepton = ak.unzip(ak.cartesian([jets, leptons[leptons.pt > 10]], nested=True))
        deta, dphi = jet.eta - lepton.eta, abs(jet.phi - lepton.phi)
        dphi = np.minimum(dphi, 2 * math.pi - dphi)
        return ak.all(deta * deta + dphi * dphi >= 0.16, axis=2)

    return [ak.sum(jets.pt[far_from(events.Electron) & far_from(events.Muon)], axis=1)]


def q8(events: Any) -> list[Any]:
    events = events[ak.num(events.Electron) + ak.num(events.Muon) >= 3]
    flavours = [(ak.to_packed(events.Electron), 11), (ak.to_packed(events.Muon), 13)]
    leptons = ak.concatenate([cartesian(p, pt=p.pt, phi=p.phi, id=p.charge * code) for p, code in flavours], axis=1)
    leptons["index"] = ak.local_index(leptons)
    pairs = ak.combinations(leptons, 2, fields=["a", "b"])
    pairs = pairs[pairs.a.id == -pairs.b.id]
    found = ak.num(pairs) > 0
    pairs, leptons, met = pairs[found], leptons[found], events.MET[found]
    best = ak.argmin(abs(mass(pairs.a, pairs.b) - Z_MASS), axis=1, keepdims=True)
    pair = ak.drop_none(ak.flatten(pairs[best]))
    others = leptons[(leptons.index != pair.a.index) & (leptons.index != pair.b.index)]
    third = ak.drop_none(ak.flatten(others[ak.argmax(others.pt, axis=1, keepdims=True)]))
    return [np.sqrt(2 * third.pt * met.pt * (1 - np.cos(third.phi - met.phi)))]


QUERIES = [q1, q2, q3, q4, q5, q6, q7, q8]


def histogram(values: Any, high: int) -> Any:
    slot = ak.to_numpy(values).astype(np.float64)
    slot *= BINS / high
    slot += 1
    np.clip(slot, 0, BINS + 1, out=slot)
    return np.bincount(slot.astype(np.int64), minlength=BINS + 2)


def rows(collection: Collection, start: int, stop: int) -> Any:
    if collection.offsets is None:
        return ak.zip({name: x[start:stop] for name, x in collection.fields.items()})
    offsets = collection.offsets[start : stop + 1].astype(np.int64)
    flat = ak.zip({name: x[offsets[0] : offsets[-1]] for name, x in collection.fields.items()})
    return ak.unflatten(flat, np.diff(offsets))


def load(collections: dict[str, Collection], query: int, threads: int) -> list[Any]:
    events = count_events(collections)
    size = min(500_000 if query in (5, 7, 8) else 100_000, -(-events // threads))
    np.empty(30 << 20, np.uint8)  # once it has freed a large block, glibc reuses smaller ones
    return [
        ak.zip({name: rows(collection, start, start + size) for name, collection in collections.items()}, depth_limit=1)
        for start in range(0, events, size)
    ]


def run(chunks: list[Any], query: int, threads: int) -> Counts:
    def fill(chunk: Any) -> list[Any]:
        return [histogram(x, high) for x, high in zip(QUERIES[query - 1](chunk), HISTOGRAMS[query], strict=True)]

    with ThreadPoolExecutor(threads) as pool:
        return np.sum(list((pool.map if threads > 1 else map)(fill, chunks)), axis=0).tolist()
