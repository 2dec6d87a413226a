"""Records named Momentum4D, against the `vector` package."""

from typing import Any

import awkward as ak
import numpy as np
import pytest
import vector

import gawky
from gawky._momentum import NAMES

COORDINATES = ["pt eta phi mass", "px py pz E", "rho phi eta tau", "x y z t", "pt phi theta energy", "px py eta M"]
METHODS = "add dot deltaphi deltaeta deltaR deltaR2 deltaangle deltaRapidityPhi deltaRapidityPhi2".split()
METHODS += ["boost_p4", "boostCM_of_p4"]
FORMULAS = [f"a.{name}(b)" if name in METHODS else f"a.{name}" for name in NAMES if name not in ("scale", "subtract")]
# vector keeps a difference by its mass, which loses the sign of its energy.
FORMULAS += ["a + b", "a.subtract(b).px", "(a - b).mass", "a * 2", "b.pt * a", "a / 3", "abs(a)", "a.scale(2).charge"]
FORMULAS += ["ak.sum(a, axis=1)", "(a[0, 0] + b[2, 1]).mass", "a[0, 0].deltaR(b)"]


def particles(fields: str, seed: int) -> Any:
    px, py, pz, mass = np.random.default_rng(seed).normal(size=(4, 12)) * 20
    source = vector.array({"px": px, "py": py, "pz": pz, "mass": abs(mass)})
    columns = {name: getattr(source, name) for name in fields.split()} | {"charge": np.sign(px)}
    records = ak.zip(columns, with_name="Momentum4D", behavior=vector.backends.awkward.behavior)
    return ak.unflatten(records, [5, 0, 7])


def numbers(result: Any) -> Any:
    if getattr(result, "fields", None):
        return [numbers(getattr(result, name)) for name in ("px", "py", "pz", "energy")]
    return np.asarray(ak.ravel(result)) if getattr(result, "ndim", 0) else result


@pytest.mark.parametrize("fields", COORDINATES)
def test_formulas_agree_with_vector(fields: str) -> None:
    theirs = {"a": particles(fields, 1), "b": particles("pt eta phi mass", 2)}
    ours = {name: gawky.from_awkward(array) for name, array in theirs.items()}
    for formula in FORMULAS:
        found, expected = (numbers(eval(formula, {"ak": ak} | arrays)) for arrays in (ours, theirs))
        np.testing.assert_allclose(found, expected, rtol=1e-7, err_msg=formula)


def test_vectors_of_no_length_have_eta_zero() -> None:
    still = gawky.Array([{"px": 0.0, "py": 0.0, "pz": pz, "E": 1.0} for pz in (0.0, -1.0)], with_name="Momentum4D")
    assert still.eta.to_list() == [0, -np.inf]


def test_missing_coordinates_are_named() -> None:
    with pytest.raises(ValueError, match="needs the fields energy or mass"):
        _ = gawky.Array([{"pt": 1.0, "eta": 0.0, "phi": 0.0}], with_name="Momentum4D").px
