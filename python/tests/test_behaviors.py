"""Behaviours, `attrs` and named axes give what they give in Awkward Array, and are only recorded."""

import copy
import numbers
import pickle
from typing import Any

import awkward as ak
import numpy as np
import pytest
import vector

import gawky

BEHAVIOR: dict[Any, Any] = {}


@ak.mixin_class(BEHAVIOR)
class Point:
    @property
    def x(self: Any) -> Any:
        """It hides a field."""
        return self["x"] * 10

    def distance(self: Any, other: Any, *, scale: float = 1) -> Any:
        return np.hypot(self["x"] - other["x"], self.y - other.y) * scale

    @ak.mixin_class_method(np.add, {"Point"})
    def add(self: Any, other: Any) -> Any:
        """It is right only for the flat arrays that Awkward gives it."""
        fields = {"x": self["x"] + other["x"], "y": self.y + other.y}
        return ak.zip(fields, depth_limit=1, with_name="Point", behavior=self.behavior)

    @ak.mixin_class_method(np.multiply, {numbers.Real})
    def multiply(self: Any, factor: Any) -> Any:
        return ak.Array({"y": np.asarray(self.y) * np.asarray(factor)})

    @ak.mixin_class_method(np.absolute)
    def absolute(self: Any) -> Any:
        return np.hypot(self["x"], self.y)

    @ak.mixin_class_method(ak.sum)
    def total(self: Any, mask_identity: bool) -> Any:
        return ak.sum(self.y, axis=1)

    @ak.mixin_class_method(ak.argmax)
    def place(self: Any, mask_identity: bool) -> Any:
        return ak.argmax(self.y, axis=1, mask_identity=False)

    def __awkward_validation__(self: Any) -> None:
        if "y" not in self.fields:
            raise ValueError("a point needs y")


@ak.mixin_class(BEHAVIOR)
class Weighted(Point):
    def distance(self: Any, other: Any, *, scale: float = 1) -> Any:
        return super().distance(other, scale=scale) * self.w


class Reversible(ak.Array):
    def reversed(self) -> Any:
        return self[..., ::-1]


class Doubling(ak.Array):
    def __getitem__(self, where: Any) -> Any:
        return super().__getitem__(where) * 2 if where == "a" else super().__getitem__(where)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        return super().__array_ufunc__(np.absolute if ufunc is np.negative else ufunc, method, *inputs, **kwargs)


def any_ufunc(ufunc: np.ufunc, method: str, inputs: list[Any], kwargs: Any) -> Any:
    return ufunc(*(x.a if isinstance(x, ak.Array) and x.fields else x for x in inputs))


BEHAVIOR |= {"chain": Reversible, ("*", "box"): Doubling, (np.ufunc, "box"): any_ufunc}
BEHAVIOR[np.add, "chain", "chain"] = lambda left, right: ak.concatenate([left, right], axis=1)
BEHAVIOR[np.equal, "word", "word"] = lambda left, right: ak.str.lower(left) == ak.str.lower(right)
BEHAVIOR["__cast__", complex] = lambda z: ak.Array([{"x": z.real, "y": z.imag}], with_name="Point")
BEHAVIOR["__typestr__", "Weighted"] = "weighted point"

POINTS = [[{"x": 3.0, "y": 4.0}, {"x": 0.0, "y": 1.0}], [], [{"x": 1.0, "y": 2.0}]]


def arrays() -> dict[str, ak.Array]:
    points = ak.Array(POINTS, with_name="Point", behavior=BEHAVIOR, attrs={"unit": "cm", "@file": 3})
    weighted = ak.with_name(ak.with_field(points, 2.0, "w"), "Weighted")
    return {
        "p": points,
        "w": weighted,
        "both": ak.concatenate([points, weighted], axis=1),
        "plain": ak.Array(POINTS, attrs={"unit": "m", "run": 7}),
        "chain": ak.with_parameter(ak.Array([[1, 2], [], [3]], behavior=BEHAVIOR), "__list__", "chain"),
        "words": ak.with_parameter(ak.Array(["a", "B", "A"], behavior=BEHAVIOR), "__list__", "word"),
        "box": ak.Array([{"a": -1}, {"a": 2}], with_name="box", behavior=BEHAVIOR),
        "n": ak.Array([[1.0, 2.0], [], [3.0]], named_axis=("events", "hits")),
        "deep": ak.Array([[[1], []], [], [[2, 3]]], named_axis={"events": 0, "cells": -1}),
    }


def described(value: Any) -> Any:
    if isinstance(value, ak.Array | ak.Record):
        return type(value).__name__, str(value.type), value.to_list(), dict(value.attrs), set(value.behavior or ())
    return list(map(described, value)) if isinstance(value, list | tuple) else value


def outcome(expression: str, convert: Any) -> Any:
    names = {"ak": ak, "np": np, "copy": copy, "BEHAVIOR": BEHAVIOR, "theirs": arrays()["p"]}
    return eval(expression, names | {name: convert(array) for name, array in arrays().items()})


def expressions(text: str) -> list[str]:
    return [part.strip() for part in text.strip().replace("\n", ";").split(";")]


TRACED = """
p.x; p[0, 0].x; p[0, 0]; p[1:].distance(p[1:, ::-1], scale=2); w.distance(p); ak.firsts(p).x; list(p); p.mask[p.y > 1]
p + p; p + w; w + p[0, 0]; p[0, 0] + p[0, 1]; p + ak.firsts(p); ak.firsts(p) + ak.firsts(p); theirs + p; p + theirs
both + both; abs(both); abs(p); p * 2; 2.5 * p; p * p.y; p * np.float32(3); p + (1 + 2j); p[:0] + p[:0]
ak.sum(p, axis=1); np.sum(p, -1); ak.sum(p); ak.sum(p[0], axis=0); ak.sum(p, axis=1, keepdims=True, mask_identity=True)
ak.sum(ak.pad_none(p, 2), axis=1); ak.sum(p.mask[[True, False, True]], axis=1); ak.argmax(p, axis=1)
chain.reversed(); chain + chain; chain[:, :1].reversed(); words == words[::-1]; box.a; -box; box + 1; box * box
ak.zip({"x": plain.x, "y": 1}, with_name="Point", behavior=BEHAVIOR).x; ak.with_name(plain, "Point").x
ak.with_name(plain, "Point", behavior=BEHAVIOR).x; ak.unzip(ak.combinations(p, 2)); ak.cartesian([plain, p])["1"].x
p.y + plain.y; plain.y + p.y; ak.num(p, attrs={"new": 1}); ak.broadcast_arrays(plain.y, p.y); np.where(p.y > 1, 1, 0)
copy.copy(p); copy.deepcopy(p).x; w.type; ak.to_list(box); p.layout.purelist_depth
p.layout.purelist_parameter("__record__")
p.layout.minmax_depth; p.layout.fields; chain.layout.parameters; ak.with_parameter(p.y, "__doc__", "text").__doc__
"""
NAMED_AXES = """
n; n.named_axis; n.positional_axis; ak.sum(n, axis="hits"); ak.sum(n, "events"); ak.max(n, axis="hits", keepdims=True)
ak.num(n, axis="hits"); ak.flatten(n, axis="hits"); ak.firsts(n); n[0]; n[:, :1]; n[:, None]; n[{"hits": slice(1)}]
n[n > 1]; n + 1; n * ak.sum(n, axis=1); n + plain.y; ak.sum(deep, axis="cells"); deep[0]; ak.mean(n, axis="hits")[0]
ak.with_named_axis(plain.y, {"rows": 0}); ak.without_named_axis(n); ak.zip({"a": n, "b": 1}).a; ak.sort(n, axis="hits")
ak.concatenate([n, n], axis="hits"); ak.combinations(n, 2, axis="hits"); ak.singletons(ak.sum(n, axis=1)); np.sum(n)
ak.broadcast_arrays(n, 1); ak.local_index(deep, axis="cells"); ak.fill_none(ak.pad_none(n, 1, axis="hits"), 0)
"""


@pytest.mark.parametrize("expression", expressions(TRACED) + expressions(NAMED_AXES))
def test_results_are_awkwards(expression: str) -> None:
    found = outcome(expression, gawky.from_awkward)
    assert isinstance(found, gawky.Array | gawky.Record) or not isinstance(found, ak.Array | ak.Record)
    assert described(found) == described(outcome(expression, ak.Array))


@pytest.mark.parametrize(
    "expression",
    expressions("""ak.sum(p, axis=0); ak.Array(p).x; p.layout.content.to_list()
    ak.transform(lambda *_, **__: None, p).x
    isinstance(chain.layout, ak.contents.ListOffsetArray); ak.num(p, highlevel=False).to_list(); theirs[p.y > 1].x"""),
)
def test_what_cannot_be_traced_warns_and_is_right(expression: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("gawky._fallback._warned", set())
    with pytest.warns(gawky.FallbackWarning):
        assert described(outcome(expression, gawky.from_awkward)) == described(outcome(expression, ak.Array))


@pytest.mark.parametrize(
    "expression",
    expressions("""-p; ak.prod(p); p.z; chain * chain; ak.without_field(p, "y"); ak.sum(n, axis="cells")
    n + ak.with_named_axis(n, ("rows", "hits")); (p + p[::-1]).to_list()"""),
)
def test_mistakes_raise_awkwards_class(expression: str) -> None:
    with pytest.raises((AttributeError, TypeError, ValueError)) as expected:
        outcome(expression, ak.Array)
    with pytest.raises(expected.type):
        outcome(expression, gawky.from_awkward)


def test_an_array_is_an_instance_of_awkwards_class_and_of_its_behaviours() -> None:
    points = gawky.Array(POINTS, with_name="Point", behavior=BEHAVIOR)
    assert all(isinstance(points, cls) for cls in (gawky.Array, ak.Array, Point, BEHAVIOR["*", "Point"]))
    assert all(isinstance(points[0, 0], cls) for cls in (gawky.Record, ak.Record, Point, BEHAVIOR["Point"]))
    assert type(points.y) is gawky.Array


def test_a_behaviour_fuses(device: gawky.Device) -> None:
    points = gawky.Array(POINTS, with_name="Point", behavior=BEHAVIOR, device=device)
    before = device.counters()["launches"]
    total = ak.sum(abs(points + points) + points.distance(points[:, ::-1]), axis=1)
    assert (device.counters()["launches"], total.explain().stages, total.device) == (before, 1, device)


def test_gawkys_own_functions_keep_behaviours() -> None:
    points = gawky.Array(POINTS, with_name="Point", behavior=BEHAVIOR, named_axis=("events", "points"))
    ordered, best = gawky.sort_by(points, points.y), gawky.max_by(points, points.y)
    assert (ordered.x.to_list(), ordered.named_axis) == ([[0, 30], [], [10]], points.named_axis)
    assert (best.x.to_list(), best.named_axis) == ([30, None, 10], {})
    assert gawky.grad(lambda p: ak.sum(p.x + abs(p) * 0))(points)["x"].to_list() == [[10, 10], [], [10]]
    assert gawky.vjp(lambda p: p + p, points, points)[0].x.to_list() == [[60, 0], [], [20]]


def test_global_behaviours_apply_and_an_arrays_own_win(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(ak.behavior, ("*", "Point"), type("Other", (ak.Array,), {"x": "global"}))
    points = gawky.Array(POINTS, with_name="Point")
    assert points.x == "global"
    points.behavior = BEHAVIOR
    assert points.x.to_list() == [[30, 0], [], [10]]


def test_an_invalid_change_leaves_the_array_as_it_was() -> None:
    points = gawky.Array(POINTS, with_name="Point", behavior=BEHAVIOR)
    with pytest.raises(ValueError, match="needs y"):
        del points["y"]
    assert points.fields == ["x", "y"]


def test_attrs_are_each_arrays_own() -> None:
    first: Any = gawky.Array([1], attrs={"a": 1})
    second = first + 1
    second.attrs["a"] = 2
    assert (first.attrs["a"], (second + first).attrs["a"]) == (1, 2)


def test_a_pickle_keeps_behaviours_attrs_and_names() -> None:
    behavior = {("*", "Point"): BEHAVIOR["*", "Point"]}
    attrs = {"unit": "cm", "@file": lambda: None}
    points = gawky.Array(POINTS, with_name="Point", behavior=behavior, attrs=attrs, named_axis=("events",))
    again = pickle.loads(pickle.dumps(points))
    assert (again.x.to_list(), again.named_axis) == (points.x.to_list(), {"events": 0})
    assert (again.attrs["unit"], "@file" in again.attrs) == ("cm", False)
    vectors = gawky.from_awkward(vector.zip({"x": [3.0], "y": [4.0]}))
    assert pickle.loads(pickle.dumps(vectors)).rotateZ(1.0).rho.to_list() == pytest.approx([5])


@pytest.mark.parametrize(
    "formula",
    expressions("""a.rotateZ(0.5).x; a.rotateZ(ak.firsts(a.phi)).y; ak.firsts(a).rotateX(a.eta).x
    a.to_xyzt().to_rhophietatau().eta
    a.boostZ(beta=0.5).z; a.deltaR(one); (a + one).t; a.to_beta3().unit().x; np.sqrt(a); ak.count(a, axis=1) * 1.0"""),
)
def test_the_vector_packages_other_methods_are_traced(formula: str) -> None:
    columns = {"pt": [[30.0, 20.0], [], [5.0]], "eta": [[0.5, -1.0], [], [2.0]], "phi": 1.0, "mass": 4.0}
    theirs, names = vector.zip(columns), {"ak": ak, "np": np, "one": vector.obj(pt=1, eta=0, phi=0, mass=1)}
    found, expected = (eval(formula, names | {"a": a}) for a in (gawky.from_awkward(theirs), theirs))
    assert isinstance(found, gawky.Array) and ak.almost_equal(gawky.to_awkward(found), expected)


def test_a_subclass_of_a_vector_wins_over_gawkys_formulas() -> None:
    class Calibrated(vector.backends.awkward.MomentumArray2D):
        pt = property(lambda self: self["pt"] * 2)

    behavior = vector.backends.awkward.behavior | {("*", "Momentum2D"): Calibrated}
    assert gawky.Array([{"pt": 1.0, "phi": 0.0}], with_name="Momentum2D", behavior=behavior).pt.to_list() == [2]
