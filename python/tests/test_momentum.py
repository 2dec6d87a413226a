"""Records such as Momentum4D, against the `vector` package."""

from typing import Any

import awkward as ak
import numpy as np
import pytest
import vector

import gawky
from gawky._momentum import _NAMES, Momentum

BEHAVIOR = vector.backends.awkward.behavior
NAMES = _NAMES[4]
COORDINATES = ["pt eta phi mass", "px py pz E", "rho phi eta tau", "x y z t", "pt phi theta energy", "px py eta M"]
METHODS = "add dot deltaphi deltaeta deltaR deltaR2 deltaangle deltaRapidityPhi deltaRapidityPhi2".split()
METHODS += "boost boost_p4 boostCM_of boostCM_of_p4 equal not_equal".split()
FORMULAS = [f"a.{name}" for name, own in NAMES.items() if not hasattr(Momentum, own)]
FORMULAS += [f"a.{name}(b)" for name in METHODS]
FORMULAS += [f"a.{name}()" for name in "unit to_2D to_Vector3D to_beta3".split()]
FORMULAS += [f"a.rotate{axis}({angle})" for axis in "XYZ" for angle in ("2.5", "b.phi")]
FORMULAS += ["a.boostX(0.5)", "a.boostY(beta=b.costheta)", "a.boostZ(gamma=-2.0)", "a.rotate_axis(b.to_3D(), 1)"]
FORMULAS += ["a.boost_beta3(b.to_beta3())", "a.boostCM_of_beta3(b.to_beta3())", "a.to_3D().cross(b.to_3D())"]
FORMULAS += ["a**2", "a**3", "np.sqrt(a)", "np.cbrt(a)", "np.square(a)", "a == a", "a != a", "a.to_2D().to_4D()"]
FORMULAS += ["(a + b + a).mass", "ak.sum(a, axis=0).mass", "ak.sum(a, axis=None).mass", "a.rotateZ(1).charge"]
# vector keeps a difference by its mass, which loses the sign of its energy.
FORMULAS += ["a + b", "a.subtract(b).px", "(a - b).mass", "a * 2", "b.pt * a", "a / 3", "abs(a)", "a.scale(2).charge"]
FORMULAS += ["ak.sum(a, axis=1)", "(a[0, 0] + b[2, 1]).mass", "a[0, 0].deltaR(b)"]
FORMULAS += ["-a", "a * -0.5", "a * b.eta", "a.scale(np.array([-1, 0, 2]))"]


def particles(fields: str, seed: int, kind: str = "Momentum") -> Any:
    px, py, pz, mass = np.random.default_rng(seed).normal(size=(4, 12)) * 20
    source = vector.array({"px": px, "py": py, "pz": pz, "mass": abs(mass)})
    columns = {name: getattr(source, name) for name in fields.split()} | {"charge": np.sign(px)}
    records = ak.zip(columns, with_name=f"{kind}{len(fields.split())}D", behavior=BEHAVIOR)
    return ak.unflatten(records, [5, 0, 7])


def numbers(result: Any) -> Any:
    if getattr(result, "fields", None):
        return [numbers(getattr(result, name)) for name in "xyzt" if hasattr(result, name)]
    return np.asarray(ak.ravel(result)) if getattr(result, "ndim", 0) else result


def assert_agree(formulas: list[str], **theirs: Any) -> None:
    ours = {name: gawky.from_awkward(array) for name, array in theirs.items()}
    for formula in formulas:
        found, expected = (numbers(eval(formula, {"ak": ak, "np": np} | arrays)) for arrays in (ours, theirs))
        np.testing.assert_allclose(found, expected, rtol=1e-7, err_msg=formula)


@pytest.mark.parametrize("fields", COORDINATES)
def test_formulas_agree_with_vector(fields: str) -> None:
    assert_agree(FORMULAS, a=particles(fields, 1), b=particles("pt eta phi mass", 2))


@pytest.mark.parametrize("kind", ["Momentum", "Vector"])
@pytest.mark.parametrize("fields", ["rho phi", "x y", "rho phi eta", "x y z"])
def test_fewer_dimensions_agree_too(kind: str, fields: str) -> None:
    formulas = ["a.x", "a.phi", "abs(a)", "a - b", "a * -2", "a.dot(b)", "ak.sum(a, axis=1)", "c.deltaphi(a)"]
    formulas += ["hasattr(a, 'z')", "hasattr(a, 't')"] + ["a.deltaR(c)"] * (len(fields.split()) == 3)
    assert_agree(formulas, a=particles(fields, 1, kind), b=particles(fields, 2, kind), c=particles("x y z t", 3))


@pytest.mark.parametrize(("dtype", "unit"), [("i4", 2e4), ("u4", 2e4), ("i8", 1e9), ("i1", 10), ("f2", 100)])
def test_integer_and_float16_fields_do_not_overflow(dtype: str, unit: float) -> None:
    def at(*components: int) -> Any:
        columns = {name: np.array([x * unit]).astype(dtype) for name, x in zip("xyzt", components, strict=True)}
        return ak.zip(columns, with_name="Momentum4D", behavior=BEHAVIOR)

    narrow = {"a": at(3, 4, 1, 12), "b": at(5, 1, 2, 9)}
    for formula in "a.pt a.pt2 a.mass a.eta a.dot(b) (a+b).mass (a-b).x (a*10**5).t -a a.boost_p4(b)".split():
        found = eval(formula, {name: gawky.Array(v) for name, v in narrow.items()})
        expected = eval(formula, {name: ak.values_astype(v, np.float64) for name, v in narrow.items()})
        np.testing.assert_allclose(numbers(found), numbers(expected), rtol=1e-5, err_msg=formula)


def test_a_missing_vector_gives_a_missing_result() -> None:
    formulas = ["ak.is_none(a + b)", "ak.drop_none(a * 2)", "ak.is_none(ak.sum(c, axis=1, mask_identity=True))"]
    lists = particles("pt eta phi mass", 1)
    assert_agree(formulas, a=ak.firsts(lists), b=ak.firsts(lists[::-1]), c=lists)


def test_a_missing_coordinate_leaves_the_others() -> None:
    a = gawky.Array([{"px": 3.0, "py": 4.0, "pz": 0.0, "E": energy} for energy in (9.0, None)], with_name="Momentum4D")
    assert (a + a).pt.to_list() == (a * 2).pt.to_list() == [10, 10]


def test_empty_sums_and_spacelike_vectors_agree() -> None:
    a = ak.zip({"x": [0.0, 0], "y": 0.0, "z": [0.0, 2], "t": [0.0, 1]}, with_name="Momentum4D", behavior=BEHAVIOR)
    assert_agree(["a.beta", "a.gamma", "a.cottheta", "a.costheta", "a.mass", "a.mt"], a=a)


@pytest.mark.parametrize("behavior", [None, BEHAVIOR])
def test_a_stored_field_wins_until_it_is_out_of_date(behavior: Any) -> None:
    fields = {"pt": [3.0], "eta": [0.0], "phi": [1.0], "mass": [4.0], "beta": [7.0]}
    a = gawky.Array(ak.zip(fields, with_name="Momentum4D", behavior=behavior))
    assert (a.beta.to_list(), (a * 2).beta.to_list()) == ([7], [0.6])


@pytest.mark.parametrize("fields", ["pt eta phi mass", "px py pz mass", "pt phi theta mass"])
def test_float32_masses_of_collinear_particles_do_not_cancel(device: gawky.Device, fields: str) -> None:
    eta = np.array([-2.3, 0, 2.3] if "theta" in fields else [-7, -2.3, 0, 2.3, 7])[:, None] + [0, 1e-3, 0]
    source = vector.array({"pt": eta * 0 + [310, 270, 90], "eta": eta, "phi": eta * 0 + [0.5, 0.5015, 0.498]})
    columns = {name: getattr(source, name) for name in fields.split()[:3]} | {"mass": eta * 0 + [0.10566, 0, 0.14]}
    single = ak.values_astype(ak.zip(columns, with_name="Momentum4D", behavior=BEHAVIOR), np.float32)
    ours, exact = gawky.Array(single, device=device), ak.values_astype(single, np.float64)
    for formula in [
        "v[:, 0] + v[:, 1]",
        "v[:, 0] + v[:, 1] + v[:, 2]",
        "ak.sum(v, axis=1)",
        "ak.sum(v[-1:], axis=None)",
    ]:
        found, expected = (eval(formula, {"ak": ak, "v": v}).mass for v in (ours, exact))
        assert np.asarray(found).dtype == np.float32
        np.testing.assert_allclose(np.asarray(found), np.asarray(expected), rtol=1e-3, err_msg=formula)


def test_sums_with_nothing_or_with_light_down_the_beam() -> None:
    beams = ak.zip({"px": 0.0, "py": 0.0, "pz": [[-5.0, 20.0, 0.0]], "mass": 0.0}, with_name="Momentum4D")
    a = gawky.Array(beams)
    assert ak.sum(a, axis=1).mass.to_list() == (a[:, 0] + a[:, 1]).mass.to_list() == [20]
    padding = gawky.Array([{"pt": 0.0, "eta": 0.0, "phi": 0.0, "mass": 0.0}], with_name="Momentum4D")
    assert (padding + a[:, 0] + a[:, 1] + padding).mass.to_list() == [20]


@pytest.mark.parametrize("fourth", ["mass", "energy"])
def test_rapidity_is_finite_near_the_beam_and_nan_stays_nan(device: gawky.Device, fourth: str) -> None:
    eta = np.array([-12, 3, 9.5, np.nan])
    fields = {"pt": eta * 0 + 2, "eta": eta, "phi": eta * 0, fourth: 2 * np.cosh(eta) * (fourth == "energy")}
    a = gawky.Array(ak.values_astype(ak.zip(fields, with_name="Momentum4D"), np.float32), device=device)
    np.testing.assert_allclose(np.asarray(a.rapidity), eta, rtol=1e-4)
    b = a.boostZ(0.1)
    for name in "beta gamma cottheta costheta eta theta pz mt et".split():
        assert np.isnan(getattr(b, name)[-1]), name


def test_the_nearest_of_another_collection() -> None:
    def at(etas: Any) -> Any:
        return gawky.Array(ak.zip({"pt": 1.0, "eta": etas, "phi": 0.0}, with_name="Momentum3D"))

    jets, muons = at([[0.0, 2.0], [1.0], []]), at([[1.5, np.nan, -1.0], [], [3.0]])
    assert jets.metric_table(muons[:, ::2]).to_list() == [[[1.5, 1], [0.5, 3]], [[]], []]
    muon, distance = jets.nearest(muons, return_metric=True, threshold=0.7)
    assert (muon.eta.to_list(), distance.to_list()) == ([[None, 1.5], [None], []], [[1, 0.5], [None], []])
    farthest = ak.firsts(jets).nearest(muons, metric=lambda a, b: -a.deltaR(b))
    assert farthest.eta.to_list() == [1.5, None, None]


def test_the_mass_of_a_fast_particle_survives_scaling_and_boosting() -> None:
    muon = {"pt": 500.0, "eta": 2.5, "phi": 0.0, "mass": 0.125}
    muons = ak.values_astype(gawky.Array([muon], with_name="Momentum4D"), "f4")
    frames = gawky.Array([muon | {"mass": 1000.0}], with_name="Momentum4D")
    assert ((muons * 2).mass.to_list(), (muons * 2).phi.typestr) == ([0.25], "1 * float32")
    assert muons.boost_p4(frames).mass.to_list() == [0.125]


def test_float32_boosts_into_a_fast_frame_do_not_cancel(device: gawky.Device) -> None:
    def muons(pt: float, step: float) -> Any:
        fields = {"pt": pt, "eta": np.array([-2.3, 0, 1.1]) + step, "phi": 0.5 - step, "mass": 0.10566}
        return ak.values_astype(ak.zip(fields, with_name="Momentum4D", behavior=BEHAVIOR), np.float32)

    single = {"a": muons(310, 0), "b": muons(270, 1e-3)}
    for formula in ("a.boostCM_of(a + b)", "b.boost(-(a + b))", "a.boostCM_of(b)"):
        found = eval(formula, {name: gawky.Array(v, device=device) for name, v in single.items()})
        expected = eval(formula, {name: ak.values_astype(v, np.float64) for name, v in single.items()})
        assert found.x.typestr == "3 * float32"
        np.testing.assert_allclose(numbers(found), numbers(expected), rtol=0, atol=2e-3, err_msg=formula)


def test_float32_boosts_along_an_axis_keep_a_high_speed(device: gawky.Device) -> None:
    def along_z(pz: float) -> Any:
        fields = {"x": np.float32([0.5]), "y": np.float32([0]), "z": np.float32([pz]), "tau": np.float32([1])}
        return gawky.Array(ak.zip(fields, with_name="Momentum4D"), device=device)

    for speed in ({"beta": -((1 - 1e-8) ** 0.5)}, {"gamma": -(10**4)}, {"gamma": np.float32([-1e4])}):
        fast, slow = along_z(0).boostZ(**speed), along_z(2e4).boostZ(**speed)
        assert fast.z.typestr == "1 * float32"
        np.testing.assert_allclose(fast.z.to_list(), [-1e4 * 1.25**0.5], rtol=1e-6)
        np.testing.assert_allclose(slow.z.to_list(), [1 - 1.25 / 4], atol=5e-3)


def test_awkwards_vectors_may_be_the_other_operand() -> None:
    a, b = particles("pt eta phi mass", 1), particles("x y z t", 2)
    ours = gawky.from_awkward(a)
    np.testing.assert_allclose(numbers(ours + b), numbers(a + b))
    np.testing.assert_allclose(numbers(ours.deltaR(b)), numbers(a.deltaR(b)))


def test_vectors_of_no_length_have_eta_zero() -> None:
    still = gawky.Array([{"px": 0.0, "py": 0.0, "pz": pz, "E": 1.0} for pz in (0.0, -1.0)], with_name="Momentum4D")
    assert still.eta.to_list() == [0, -np.inf]


def test_missing_and_conflicting_coordinates_are_named() -> None:
    with pytest.raises(ValueError, match=r"px and py or pt and phi, once; of those it has \['pt', 'phi', 'x', 'y'\]"):
        _ = gawky.Array([{"pt": 1.0, "phi": 0.0, "x": 0.0, "y": 0.0}], with_name="Momentum2D").pt2
    with pytest.raises(ValueError, match="needs the fields energy or mass"):
        _ = gawky.Array([{"pt": 1.0, "eta": 0.0, "phi": 0.0}], with_name="Momentum4D").px
