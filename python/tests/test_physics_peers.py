from pathlib import Path
from typing import Any

import awkward as ak
import collisions
import fastjet
import hist
import numpy as np
import uproot

import gawky

COLUMNS = collisions.columns(200, seed=1)
PARTICLES = ak.zip({field: COLUMNS[f"Jet_{field}"] for field in ("pt", "eta", "phi", "mass")})


def test_uproots_arrays_go_in(tmp_path: Path, device: gawky.Device) -> None:
    with uproot.recreate(tmp_path / "events.root") as file:
        file.mktree("Events", {"Jet": PARTICLES, "MET": COLUMNS["MET_pt"]})
    with uproot.open(tmp_path / "events.root") as file:
        events = gawky.from_awkward(file["Events"].arrays(how="zip"), device)
    expected = COLUMNS["MET_pt"][ak.sum(PARTICLES.pt > 40, axis=1) >= 2]
    assert events.MET[ak.sum(events.Jet.pt > 40, axis=1) >= 2].to_list() == expected.tolist()


def test_hist_is_filled_from_ragged_arrays_and_their_fields() -> None:
    def filled(particles: Any) -> Any:
        both = hist.Hist.new.Reg(5, 0, 100, name="pt").Reg(2, -3, 3, name="eta").Weight()
        both.fill_flattened(particles[["pt", "eta"]])
        both.fill_flattened(particles.pt, particles.eta, weight=COLUMNS["MET_pt"])
        return both.fill(ak.flatten(particles.pt), 0.5).view(flow=True)

    np.testing.assert_array_equal(filled(gawky.from_awkward(PARTICLES)), filled(PARTICLES))


def test_fastjet_clusters_what_gawky_selected_and_its_jets_come_back(device: gawky.Device) -> None:
    def selected(particles: Any) -> Any:
        kept = particles[(particles.pt > 15) & (abs(particles.eta) < 2.5)]
        x, y, z = kept.pt * np.cos(kept.phi), kept.pt * np.sin(kept.phi), kept.pt * np.sinh(kept.eta)
        return ak.zip({"px": x, "py": y, "pz": z, "E": np.sqrt(x * x + y * y + z * z + kept.mass**2)})

    def jets(particles: ak.Array) -> ak.Array:
        return fastjet.ClusterSequence(particles, fastjet.JetDefinition(fastjet.antikt_algorithm, 1.0)).inclusive_jets()

    particles = selected(gawky.from_awkward(PARTICLES, device))
    found, expected = gawky.from_awkward(jets(gawky.to_awkward(particles)), device), jets(selected(PARTICLES))
    assert ak.num(found).to_list() == ak.num(expected).to_list()
    assert 0 < ak.sum(ak.num(found)) < ak.sum(ak.num(particles))
    np.testing.assert_allclose(ak.flatten(found.pt), np.hypot(ak.flatten(expected.px), ak.flatten(expected.py)))
    np.testing.assert_allclose(ak.sum(found.E, axis=1), ak.sum(particles.E, axis=1))
