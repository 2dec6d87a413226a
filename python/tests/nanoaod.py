"""A small NanoAOD-like file of random numbers, with valid cross-references."""

from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import uproot
from coffea.nanoevents import NanoAODSchema, NanoEventsFactory

MEAN_COUNTS = {"Jet": 4, "Muon": 1.5, "Electron": 1, "GenJet": 3, "GenPart": 6}
LINKS = {
    "Jet": {"genJetIdx": "GenJet", "muonIdx1": "Muon", "muonIdx2": "Muon"},
    "Muon": {"jetIdx": "Jet", "genPartIdx": "GenPart"},
    "Electron": {"jetIdx": "Jet", "genPartIdx": "GenPart"},
}


class Schema(NanoAODSchema):
    warn_missing_crossrefs = False


def write(path: Path, size: int, seed: int = 1) -> None:
    random = np.random.default_rng(seed)
    counts = {name: random.poisson(mean, size) for name, mean in MEAN_COUNTS.items()}

    def below(limits: np.ndarray) -> np.ndarray:
        """An index under each limit, or -1."""
        return random.integers(-1, limits).astype("i4")

    columns: dict[str, Any] = {}
    for name, count in counts.items():
        total = count.sum()
        fields = {
            "pt": 10 + random.exponential(40, total),
            "eta": random.normal(0, 1.2, total),
            "phi": random.uniform(-np.pi, np.pi, total),
            "mass": random.uniform(5, 15, total),
        }
        fields = {field: values.astype("f4") for field, values in fields.items()}
        fields |= {field: below(np.repeat(counts[target], count)) for field, target in LINKS.get(name, {}).items()}
        if name in ("Muon", "Electron"):
            fields["charge"] = random.choice(np.array([-1, 1], "i4"), total)
            fields["cutBased" if name == "Electron" else "nStations"] = random.integers(0, 5, total, "i4")
        if name == "Jet":
            fields |= {"jetId": random.choice(np.array([0, 2, 6], "i4"), total), "btag": random.random(total, "f4")}
            fields |= {
                "hadronFlavour": random.choice(np.array([0, 4, 5], "i4"), total),
                "area": random.random(total, "f4"),
            }
        if name == "GenPart":
            places = np.arange(total) - np.repeat(np.cumsum(count) - count, count)
            fields |= {
                "genPartIdxMother": below(places),
                "pdgId": random.choice(np.array([6, 24, 13, 21], "i4"), total),
            }
            fields["statusFlags"] = random.integers(0, 1 << 15, total, "i4")
        columns[name] = ak.unflatten(ak.zip(fields), count)
    columns |= {
        "run": np.ones(size, "u4"),
        "luminosityBlock": random.integers(1, 9, size, "u4"),
        "event": np.arange(size, dtype="u8"),
        "genWeight": random.normal(1, 0.3, size).astype("f4"),
        "MET_pt": random.exponential(40, size).astype("f4"),
        "MET_phi": random.uniform(-np.pi, np.pi, size).astype("f4"),
        "HLT_IsoMu24": random.random(size) < 0.7,
    }
    with uproot.recreate(path) as file:
        file.mktree("Events", {name: ak.type(values).content for name, values in columns.items()}).extend(columns)


def events(path: Path, **options: Any) -> Any:
    options = {"schemaclass": Schema, "mode": "virtual", "metadata": {"dataset": "random"}} | options
    return NanoEventsFactory.from_root({str(path): "Events"}, **options).events()
