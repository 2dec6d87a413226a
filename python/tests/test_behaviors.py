"""What is registered in `ak.behavior` runs in Awkward Array, with a warning."""

from typing import Any

import awkward as ak
import numpy as np
import pytest

import gawky

POINTS = [[{"x": 3.0, "y": 4.0}, {"x": 0.0, "y": 1.0}], []]


class Point:
    @property
    def x(self: Any) -> Any:
        """It hides a field."""
        return self["x"] * 10

    def distance(self: Any, other: Any, *, scale: float = 1) -> Any:
        return np.hypot(self["x"] - other["x"], self.y - other.y) * scale


@pytest.fixture(autouse=True)
def registered(monkeypatch: pytest.MonkeyPatch) -> None:
    behavior: dict[Any, Any] = {
        "point": type("PointRecord", (Point, ak.Record), {}),
        ("*", "point"): type("PointArray", (Point, ak.Array), {}),
        (np.absolute, "point"): lambda points: np.hypot(points["x"], points.y),
        (ak.sum, "point"): lambda points, mask_identity: ak.sum(points.y, axis=-1),
    }
    for key, value in behavior.items():
        monkeypatch.setitem(ak.behavior, key, value)
    monkeypatch.setattr("gawky._fallback._warned", set())


@pytest.mark.parametrize("formula", ["p.x", "p[0, 0].x", "p.distance(p[:, ::-1], scale=2)", "abs(p)", "np.sum(p, 1)"])
def test_a_behaviour_gives_awkwards_result(formula: str) -> None:
    theirs = ak.Array(POINTS, with_name="point")
    with pytest.warns(gawky.FallbackWarning):
        found = eval(formula, {"np": np, "p": gawky.from_awkward(theirs)})
    assert not isinstance(found, ak.Array)
    assert ak.to_list(found) == ak.to_list(eval(formula, {"np": np, "p": theirs}))


def test_what_no_behaviour_defines_does_not_fall_back() -> None:
    points = gawky.Array(POINTS, with_name="point")
    assert (points.y.to_list(), hasattr(points, "z")) == ([[4, 1], []], False)
    for undefined in (np.negative, ak.prod):
        with pytest.raises(TypeError, match="field"):
            undefined(points)
