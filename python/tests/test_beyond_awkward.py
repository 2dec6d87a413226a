"""Per-list operations, histograms and gradients."""

import pickle
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pytest

import gawky
from gawky import Bins, Histogram


def test_operations_within_lists(device: gawky.Device) -> None:
    x = gawky.Array([[3, 1, 3, 2], [], [5]], device=device)
    results = [
        (gawky.assign(x, x > 2, 0), [[0, 1, 0, 2], [], [0]]),
        (gawky.cumprod(x), [[3, 3, 9, 18], [], [5]]),
        (gawky.cumsum(x), [[3, 4, 7, 9], [], [5]]),
        (gawky.diff(x), [[-2, 2, -1], [], []]),
        (gawky.filter(x, ak.max(x, axis=1) > 3), [[5]]),
        (gawky.group_by(x, x % 2), [[[2], [3, 1, 3]], [], [[5]]]),
        (gawky.identities(x)[x == 3], [[(0, 0), (0, 2)], [], []]),
        (gawky.max_by(x, -x), [1, None, 5]),
        (gawky.median(x), [2.5, None, 5]),
        (gawky.min_by(x, -x), [3, None, 5]),
        (gawky.quantile(x, 0.25), [1.75, None, 5]),
        (gawky.searchsorted(ak.sort(x), [[3], [1], [5]], side="right"), [[4], [0], [1]]),
        (gawky.sort_by(x, x % 2, ascending=False), [[3, 1, 3, 2], [], [5]]),
        (gawky.take(np.arange(6) * 10, x), [[30, 10, 30, 20], [], [50]]),
        (gawky.top_k(x, 3), [[3, 3, 2], [], [5]]),
        (gawky.unique(x), [[1, 2, 3], [], [5]]),
    ]
    assert [result.to_list() for result, _ in results] == [expected for _, expected in results]
    assert gawky.median(x, axis=None) == 3


def test_a_weighted_histogram_is_numpys() -> None:
    x, y, weight = np.random.default_rng(1).normal(size=(3, 1000))
    across, up = Bins.regular(4, -1, 1), Bins.variable([-2, 0, 0.5])
    histogram = Histogram((gawky.Array(x), across), (y, up), weight=weight)
    for found, weights in [(histogram.values, weight), (histogram.variances, weight**2)]:
        expected = np.histogram2d(x, y, (across.edges, up.edges), weights=weights)[0]
        np.testing.assert_allclose(np.asarray(found)[1:-1, 1:-1], expected)


def test_histograms_add_pickle_and_draw(device: gawky.Device, tmp_path: Path) -> None:
    pt = gawky.Array([[-1, 5, 15], [], [None, 12, 20]], device=device)
    histogram = Histogram((pt, Bins.regular(2, 0, 20, label="pt < 20")))
    total = pickle.loads(pickle.dumps(sum([histogram, histogram])))
    total.save_svg(tmp_path / "pt.svg")
    assert total.values.to_list() == [2, 2, 4, 2]
    assert "pt < 20" in str(total)
    assert "pt &lt; 20" in (tmp_path / "pt.svg").read_text()
    with pytest.raises(ValueError, match="different bins"):
        histogram + Histogram((pt, Bins.regular(2, 0, 30)))
    with pytest.raises(ValueError, match="must be finite and increase"):
        Histogram((pt, Bins.variable([1, 0])))
    with pytest.raises(TypeError, match="Bins.regular"):
        Bins(100, 0, 200)  # type: ignore[arg-type]


def test_a_gradient_has_the_structure_of_its_argument(device: gawky.Device) -> None:
    x = gawky.Array([[3.0, -1.0], [], [2.0]], device=device)
    value, gradient = gawky.value_and_grad(lambda x, power: ak.sum(x[x > 0] ** power))(x, power=2)
    assert (value, type(value)) == (13, np.float64)
    assert (gradient.to_list(), gradient.device) == ([[6, 0], [], [4]], device)


@pytest.mark.parametrize("transform", [gawky.grad, gawky.value_and_grad])
def test_an_error_names_the_kind_of_gradient(transform: Any) -> None:
    with pytest.raises(TypeError, match=f"^{transform.__name__}: the function must give one number"):
        transform(lambda x: x)([1.0, 2.0])


def test_totals_items_and_fields_keep_their_derivatives() -> None:
    def loss(parameters: Any) -> Any:
        first, second = parameters.x
        return parameters.scale * (first * second + ak.mean(parameters.x) + np.sum(parameters.x - parameters.x[0]))

    assert gawky.grad(loss)({"scale": 2.0, "x": [3.0, 5.0]}).to_list() == {"scale": 21, "x": [9, 9]}
    assert gawky.grad(gawky.grad(lambda x: x**3 if x > 0 else -x))(2.0) == 12


def test_both_modes() -> None:
    x = gawky.Array([[1.0, 2.0], [3.0]])
    assert gawky.vjp(lambda x: ak.max(x, axis=1), x, [10.0, 20.0])[1].to_list() == [[0, 10], [20]]
    assert gawky.jvp(lambda x: ak.sum(x * x, axis=1), x, 1.0)[1].to_list() == [6, 6]


@pytest.mark.parametrize(
    "leave", [np.cumsum, np.asarray, np.from_dlpack, ak.to_numpy, gawky.to_awkward, ak.Array, lambda x: float(x[0])]
)
def test_leaving_gawky_is_refused_instead_of_losing_the_derivative(leave: Any) -> None:
    with pytest.raises(TypeError, match="cannot differentiate"):
        gawky.grad(lambda x: np.sum(leave(x)))([1.0, 2.0])
    assert type(ak.sum(gawky.Array([1.0]))) is np.float64


@pytest.mark.parametrize(
    "gather",
    [
        lambda x: [ak.sum(x), 1.0],
        lambda x: ak.Array([x, x]),
        lambda x: gawky.Array([x[0], x[1]]),
        lambda x: x * [ak.sum(x), 1],
        lambda x: gawky.Record({"total": ak.sum(x)}).total * x,
    ],
)
def test_a_list_or_a_dict_of_values_does_not_become_a_constant(gather: Any) -> None:
    with pytest.raises(TypeError, match="cannot differentiate"):
        gawky.grad(lambda x: ak.sum(gather(x)))([1.0, 2.0])


def test_constants_may_be_read_on_purpose() -> None:
    assert gawky.grad(lambda x: x * x.to_list() * int(x))(2.5) == 5


def test_a_function_that_gives_nothing_is_refused() -> None:
    with pytest.raises(TypeError, match="gave None"):
        gawky.grad(lambda x: None)([1.0])


def test_the_functions_own_exception_comes_through() -> None:
    with pytest.raises(ZeroDivisionError):
        gawky.grad(lambda x: 1 / 0)([1.0])
