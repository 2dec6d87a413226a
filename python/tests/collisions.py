"""Seeded events, and the eight queries of the IRIS-HEP ADL benchmark, for gawky's arrays or Awkward's."""

from typing import Any

import awkward as ak
import numpy as np


def columns(count: int, seed: int) -> dict[str, Any]:
    """Flat columns, as in NanoAOD."""
    rng = np.random.default_rng(seed)
    found = {"MET_pt": rng.exponential(30, count), "MET_phi": rng.uniform(-np.pi, np.pi, count)}
    for name, mean in [("Jet", 3.5), ("Muon", 1.5), ("Electron", 1.0)]:
        counts = rng.poisson(mean, count)
        size = counts.sum()
        fields = {"pt": 10 + rng.exponential(30, size), "eta": rng.normal(0, 1.5, size)}
        fields |= {"phi": rng.uniform(-np.pi, np.pi, size), "mass": rng.uniform(0, 10, size)}
        fields |= {"btag": rng.random(size)} if name == "Jet" else {"charge": rng.choice([-1, 1], size)}
        found |= {f"{name}_{field}": ak.unflatten(values, counts) for field, values in fields.items()}
    return found


def _total(*particles: Any) -> tuple[Any, Any]:
    """The transverse momentum and the mass of their sum."""
    x, y = (sum(p.pt * turn(p.phi) for p in particles) for turn in (np.cos, np.sin))
    z = sum(p.pt * np.sinh(p.eta) for p in particles)
    energy = sum(np.hypot(p.pt * np.cosh(p.eta), p.mass) for p in particles)
    return np.hypot(x, y), np.sqrt(abs(energy**2 - x**2 - y**2 - z**2))


def _has_z(muons: Any) -> Any:
    a, b = ak.unzip(ak.combinations(muons, 2))
    return ak.any((abs(_total(a, b)[1] - 90) < 30) & (a.charge != b.charge), axis=1)


def _trijets(jets: Any) -> tuple[Any, Any]:
    a, b, c = ak.unzip(ak.combinations(jets, 3))
    pt, mass = _total(a, b, c)
    best = ak.argmin(abs(mass - 172.5), axis=1, keepdims=True)
    return pt[best], np.maximum(np.maximum(a.btag, b.btag), c.btag)[best]


def _isolated_ht(jets: Any, leptons: Any) -> Any:
    jets = jets[jets.pt > 30]
    jet, lepton = ak.unzip(ak.cartesian([jets, leptons[leptons.pt > 10]], nested=True))
    turn = (jet.phi - lepton.phi + np.pi) % (2 * np.pi) - np.pi
    return ak.sum(jets.pt[ak.all(np.hypot(jet.eta - lepton.eta, turn) >= 0.4, axis=2)], axis=1)


def _transverse_mass(leptons: Any, met: Any) -> Any:
    leptons = ak.with_field(leptons, ak.local_index(leptons), "place")
    pairs = ak.combinations(leptons, 2)
    a, b = ak.unzip(pairs[pairs["0"].code == -pairs["1"].code])
    best = ak.argmin(abs(_total(a, b)[1] - 91.2), axis=1, keepdims=True)
    first, second = (ak.firsts(lepton.place[best]) for lepton in (a, b))
    others = leptons[(leptons.place != first) & (leptons.place != second)]
    third = ak.firsts(others[ak.argmax(others.pt, axis=1, keepdims=True)])
    return np.sqrt(2 * third.pt * met.pt * (1 - np.cos(third.phi - met.phi)))


def queries(events: Any) -> dict[str, Any]:
    """The values that each histogram is filled with. All lie mostly between 0 and 200."""
    jets, met = events.Jet, events.MET
    flavours = [
        ak.with_field(events[x], events[x].charge * code, "code") for x, code in [("Electron", 11), ("Muon", 13)]
    ]
    leptons = ak.concatenate(flavours, axis=1)
    trijet_pt, btag = _trijets(jets)
    return {
        "q1": met.pt,
        "q2": jets.pt,
        "q3": jets.pt[abs(jets.eta) < 1],
        "q4": met.pt[ak.sum(jets.pt > 40, axis=1) >= 2],
        "q5": met.pt[_has_z(events.Muon)],
        "q6 pt": trijet_pt,
        "q6 btag": 200 * btag,
        "q7": _isolated_ht(jets, leptons),
        "q8": _transverse_mass(leptons, met),
    }
