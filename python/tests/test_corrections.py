"""Corrections and luminosity masks, against correctionlib."""

import gzip
import json
import pickle
import random
from pathlib import Path
from typing import Any

import awkward as ak
import correctionlib
import numpy as np
import pytest

import gawky

INPUTS = {"pt": "real", "eta": "real", "rho": "real", "flavour": "int", "event": "int", "shift": "string"}
FORMULAS = [
    "[0] + [1]*x - y/[2]",
    "max(0.1, 1 - y*([0] + [1]*log(abs(x) + 1))/x[2])",
    "-x^2 + 2^-1^2 - -3.5e-1*min(y, [0])",
    "erf(x*[0]) + erf(y/3) + tanh([1])*atan2(y, z) + pow(abs(x), 0.5)",
    "(x > 0)*(y <= 1) + (x < y || z >= 2 && y != 0) + (x == 1)",
    "sqrt(exp(sin(x)) + cosh(cos(y))) + asinh(tan(z/9)) + log10(acos(0.5) + atan(x)^2)",
]


def signature(names: Any) -> dict[str, Any]:
    inputs = [{"name": name, "type": INPUTS[name]} for name in names]
    return {"inputs": inputs, "output": {"name": "factor", "type": "real"}}


def document(data: Any, names: Any = tuple(INPUTS), **more: Any) -> str:
    return json.dumps(
        {"schema_version": 2, "corrections": [{"name": "sf", "version": 1, "data": data, **signature(names), **more}]}
    )


def formula(expression: str, **more: Any) -> dict[str, Any]:
    variables = ["pt", "eta", "rho"]
    return {"nodetype": "formula", "parser": "TFormula", "expression": expression, "variables": variables, **more}


def binning(edges: Any, content: list[Any], flow: Any, name: str = "pt") -> dict[str, Any]:
    edges = [edge if isinstance(edge, str) else float(edge) for edge in edges] if isinstance(edges, list) else edges
    return {"nodetype": "binning", "input": name, "edges": edges, "content": content, "flow": flow}


def category(name: str, content: dict[Any, Any], default: Any = None) -> dict[str, Any]:
    items = [{"key": key, "value": value} for key, value in content.items()]
    return {"nodetype": "category", "input": name, "content": items, "default": default}


def edges_and_bins(rng: random.Random, most: int, wraps: bool) -> tuple[Any, int]:
    """In wrapping a value, correctionlib may round it across an edge, so no value is near one of those."""
    bins, shift = rng.randint(1, most), 0.0123 * wraps
    if rng.random() < 0.4:
        return {"n": bins, "low": rng.choice([-3.0, -0.3]) - shift, "high": rng.choice([1.0, 4.9]) + shift / 7}, bins
    low, *inner, high = (edge / 10 + shift / 3 for edge in sorted(rng.sample(range(-40, 50), bins + 1)))
    return ["-inf", *inner, "inf"] if not wraps and rng.random() < 0.3 else [low - shift, *inner, high + shift], bins


def node(rng: random.Random, depth: int) -> Any:
    parameters = [rng.uniform(0.5, 2) for _ in range(3)]
    kinds = ["binning", "binning", "multibinning", "category", "string", "transform"] if depth else []
    flow = rng.choice(["clamp", "wrap", "value"])
    match rng.choice(kinds * 3 + ["number", "number", "formula", "formularef"]):
        case "number":
            return parameters[0]
        case "formula":
            return formula(rng.choice(FORMULAS[:3]), parameters=parameters)
        case "formularef":
            return {"nodetype": "formularef", "index": rng.randrange(len(FORMULAS)), "parameters": parameters}
        case "binning":
            edges, bins = edges_and_bins(rng, 3 if depth > 1 else 14, flow == "wrap")
            content = [node(rng, depth - 1) for _ in range(bins)]
            return binning(edges, content, node(rng, 0) if flow == "value" else flow, rng.choice(["pt", "flavour"]))
        case "multibinning":
            (first, rows), (second, columns) = (edges_and_bins(rng, 2, flow == "wrap") for _ in range(2))
            content = [node(rng, depth - 1) for _ in range(rows * columns)]
            axes = {"inputs": ["eta", "rho"], "edges": [first, second], "content": content}
            return {"nodetype": "multibinning", **axes, "flow": node(rng, 0) if flow == "value" else flow}
        case "category":
            keys = rng.sample(range(-2, 20), rng.randint(0, 3 if depth > 1 else 13))
            return category("flavour", {key: node(rng, depth - 1) for key in keys}, node(rng, depth - 1))
        case "string":
            return category("shift", {rng.choice(["up", "down"]): node(rng, depth - 1)}, node(rng, depth - 1))
    rule = rng.choice([formula("x*0.5 + 1"), binning([-1, 0, 2], [2.5, -0.5], "clamp", "eta")])
    return {
        "nodetype": "transform",
        "input": rng.choice(["pt", "flavour"]),
        "rule": rule,
        "content": node(rng, depth - 1),
    }


def sample(seed: int, dtype: str = "float64") -> list[np.ndarray]:
    """Half of the reals lie on edges."""
    rng = np.random.default_rng(seed)
    reals = np.where(rng.random((3, 300)) < 0.5, rng.uniform(-6, 6, (3, 300)), rng.integers(1, 99, (3, 300)) / 10 - 5)
    return [*reals.astype(dtype), rng.integers(-3, 8, 300, np.int32), rng.integers(0, 2**62, 300)]


def assert_agrees(text: str, device: gawky.Device, seed: int = 0, dtype: str = "float64") -> None:
    columns = sample(seed, dtype)
    expected = correctionlib.CorrectionSet.from_string(text)["sf"].evaluate(*columns, "up")
    ragged = [gawky.Array(ak.unflatten(column, [100, 0, 200]), device=device) for column in columns]
    found = gawky.CorrectionSet.from_string(text)["sf"].evaluate(*ragged, "up")
    assert found.explain().fallbacks == 0
    np.testing.assert_allclose(np.asarray(ak.flatten(found)), expected, rtol=1e-12, atol=1e-14, err_msg=f"seed {seed}")


def test_random_corrections_agree_with_correctionlib(device: gawky.Device) -> None:
    for seed in range(8 if device.is_gpu else 150):
        text = document(node(random.Random(seed), 3), generic_formulas=list(map(formula, FORMULAS)))
        assert_agrees(text, device, seed, ["float64", "float32"][seed % 2])


@pytest.mark.parametrize("expression", FORMULAS)
def test_each_formula_agrees(device: gawky.Device, expression: str) -> None:
    assert_agrees(document(formula(expression, parameters=[1.25, -0.5, 3])), device)


@pytest.mark.filterwarnings("ignore:'stdnormal' distribution")
@pytest.mark.parametrize("distribution", ["stdflat", "stdnormal", "normal"])
def test_hashprng_gives_correctionlibs_numbers(device: gawky.Device, distribution: str) -> None:
    for inputs in [["event"], ["pt", "eta", "rho", "flavour", "event"]]:
        assert_agrees(document({"nodetype": "hashprng", "inputs": inputs, "distribution": distribution}), device)


def test_hashprng_takes_the_bits_of_every_float() -> None:
    text = document({"nodetype": "hashprng", "inputs": ["pt"], "distribution": "stdflat"}, ["pt"])
    floats = np.array([0.0, -0.0, 5e-324, 2.2e-308, 2.3e-308, 1.0, 2.0, -1.7e308, np.inf, -np.inf, np.nan])
    expected = correctionlib.CorrectionSet.from_string(text)["sf"].evaluate(floats)
    assert gawky.CorrectionSet.from_string(text)["sf"].evaluate(floats).to_list() == np.asarray(expected).tolist()


@pytest.mark.parametrize(("input_op", "output_op"), [("*", "*"), ("+", "last"), ("/", "+"), ("*", "/")])
def test_compound_corrections_agree(device: gawky.Device, input_op: str, output_op: str) -> None:
    steps = [
        {"name": "offset", "version": 1, "data": formula("2 + x*x/9"), **signature(["rho", "eta", "pt"])},
        {"name": "scale", "version": 1, "data": binning([-9, 0, 2], [1.5, 3.0], "clamp"), **signature(["pt"])},
    ]
    stack = {"stack": ["offset", "scale", "offset"], "inputs_update": ["pt"], "input_op": input_op}
    compound = {"name": "all", **signature(INPUTS), **stack, "output_op": output_op}
    text = json.dumps({"schema_version": 2, "corrections": steps, "compound_corrections": [compound]})
    expected = correctionlib.CorrectionSet.from_string(text).compound["all"].evaluate(*sample(1), "up")
    correction = pickle.loads(pickle.dumps(gawky.CorrectionSet.from_string(text).compound["all"]))
    found = correction.evaluate(*(gawky.Array(column, device=device) for column in sample(1)), "up")
    np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-12)


def test_only_a_value_that_reaches_a_strict_node_fails(device: gawky.Device) -> None:
    data = category("shift", {"up": category("flavour", {5: binning([0, 10], [2], "error"), 0: 1}), "down": 3})
    sf = gawky.CorrectionSet.from_string(document(data, ["shift", "flavour", "pt"]))["sf"]
    pt = gawky.Array([[5.0, 50.0], None, [None, 1.0]], device=device)
    assert sf.evaluate("up", [[5, 0], [], [7, 5]], pt).to_list() == [[2, 1], None, [None, 2]]
    assert sf.evaluate(gawky.Array(["down", "up", "up"]), 5, pt).to_list() == [[3, 3], None, [None, 2]]
    assert sf.evaluate("up", 5, 1) == 2
    for inputs, message in [
        (("up", 5, pt), r'"sf", "pt" at \[0, 1\] is NaN or beyond the bins, which go from 0 up to 10'),
        (("up", [0, 0, 4], pt), r'"flavour" at \[2, 1\] is 4, which is none of its categories'),
        (("UP", 5, pt), '"shift" is "UP", which is none'),
        (("up", 5), "takes the inputs"),
    ]:
        with pytest.raises(ValueError, match=message):
            sf.evaluate(*inputs).to_list()
    with pytest.raises(TypeError, match='"flavour" is int'):
        sf.evaluate("up", pt, pt)


def test_the_greatest_uint64_is_not_the_category_minus_one(device: gawky.Device) -> None:
    def correction(data: Any) -> Any:
        return gawky.CorrectionSet.from_string(document(data, ["pt", "event"]))["sf"].evaluate

    top, few = 2**64 - 1, category("event", {-1: 2, 3: 4}, 1)
    pt, events = [0.5, 1.5, 0.5], gawky.Array(np.array([top, top, 3], np.uint64), device=device)
    many = category("event", {key: key + 1 for key in range(-9, 9)}, 1)
    for data in (few, many, binning([0, 1, 2], [few, many], "clamp")):
        assert correction(data)(pt, events).to_list() == [1, 1, 4]
        assert correction(data)(pt, top).to_list() == [1, 1, 1]
    with pytest.raises(ValueError, match=f"is {top}, which is none of its categories"):
        correction(category("event", {-1: 2, 3: 4}))(pt, events).to_list()
    transform = {"nodetype": "transform", "input": "event", "rule": 3.0, "content": few}
    assert correction(transform)(pt, events).to_list() == [4, 4, 4]
    with pytest.raises(ValueError, match=r"at \[1\] is too large for int64"):
        correction(binning([0, 1, 2], [transform, few], "clamp"))(pt, events).to_list()


def test_a_correction_fuses_and_has_a_gradient() -> None:
    data = binning([0, 1, 2], [formula("[0]*x*x", parameters=[p]) for p in (1, 5)], "clamp", "eta")
    sf = gawky.CorrectionSet.from_string(document(data, ["pt", "eta", "rho"]))["sf"]
    pt, eta = gawky.Array([[1.0, 2.0], []]), gawky.Array([[0.5, 1.5], []])
    assert ak.sum(sf.evaluate(pt, eta, 0) * pt, axis=1).explain().stages == 1
    assert gawky.grad(lambda pt: ak.sum(sf.evaluate(pt, eta, 0)))(pt).to_list() == [[2, 20], []]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (binning([0, 2, 1], [1, 2], "clamp"), r'corrections\[0\].data.edges: .* must increase, in "sf"'),
        (binning([0, 1], [1, 2], "clamp"), "the edges make 1 bins, and there is content for 2"),
        (binning({"n": 10**12, "low": 0, "high": 1}, [1], "clamp"), "content for only 1"),
        (binning([0, 1], [[]], "clamp"), r"data.content\[0\]: expected a number, not a list"),
        (binning([0, 1], [1], "bounce"), 'data.flow: expected "clamp" or'),
        (binning([0, 1], [1], "clamp", "shift"), 'the input "shift" cannot be used here'),
        (category("flavour", {"b": 1}), r"content\[0\].key: expected an integer"),
        (formula("x; }} fn main() {{"), "data.expression: expected an operator at character 1"),
        (formula("(" * 5000 + "x"), "nested more than 100 deep"),
        (formula("x + t"), "too few variables at character 4"),
        (formula("[1]", parameters=[1]), "needs 2 parameters"),
        ({"nodetype": "formularef", "index": 0, "parameters": []}, "out of range for 0 generic"),
        ({"nodetype": "spline"}, 'no node of type "spline"'),
    ],
)
def test_a_malformed_correction_names_the_place(data: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        gawky.CorrectionSet.from_string(document(data))


def test_files_as_they_are_saved(tmp_path: Path) -> None:
    text = document(binning([-np.inf, 0, np.inf], [1, 2], "error"), ["pt"], description="NaN or Infinity")
    for name, data in [("a.json.gz", gzip.compress(text.encode())), ("b.json", text.encode("utf-16"))]:
        (tmp_path / name).write_bytes(data)
        sf = gawky.CorrectionSet.from_file(tmp_path / name)["sf"]
        assert (sf.evaluate([-1e300, 0]).to_list(), sf.description) == ([1, 2], "NaN or Infinity")
    (tmp_path / "cut.json").write_text(text[:50])
    with pytest.raises(ValueError, match=r"(?s)not JSON.*column 50.*cut.json"):
        gawky.CorrectionSet.from_file(tmp_path / "cut.json")


def test_a_luminosity_mask_has_exactly_its_ranges(device: gawky.Device, tmp_path: Path) -> None:
    good = {"9": [[7, 9], [1, 3], [2, 4], [5, 5]], "8": [[4, 2**32 - 1]], "11": []}
    (tmp_path / "good.json").write_text(json.dumps(good))
    mask = pickle.loads(pickle.dumps(gawky.LumiMask(tmp_path / "good.json")))
    pairs = [(run, block) for run in (-1, 7, 8, 9, 10, 11) for block in (*range(-1, 11), 2**32 - 1, 2**32 + 1)]
    runs, blocks = (gawky.Array(list(column), device=device) for column in zip(*pairs, strict=True))
    expected = [any(first <= block <= last for first, last in good.get(str(run), [])) for run, block in pairs]
    assert mask(runs, blocks).to_list() == expected
    (tmp_path / "bad.json").write_text('{"9": [[1, 2], [5, 3]]}')
    with pytest.raises(ValueError, match=r'at \["9"\]\[1\]: expected a first and a last block'):
        gawky.LumiMask(tmp_path / "bad.json")
