"""NumPy's look-ups on ragged arrays, exact integers, and statistics of times."""

from collections.abc import Callable
from typing import Any

import awkward as ak
import numpy as np
import pytest

import gawky

pytestmark = pytest.mark.filterwarnings("error::gawky.FallbackWarning")

NAN, INF = np.nan, np.inf
BIG = 2**63 + 5
CALLS: list[Callable[[Any], Any]] = [
    lambda x: np.clip(x, 1, 4),
    lambda x: np.clip(x, -300, None),
    lambda x: np.clip(x, 3, None),
    lambda x: np.clip(x, max=2.5),
    lambda x: np.clip(x, 5, 2),
    lambda x: np.isin(x, [7, 2, 2, NAN]),
    lambda x: np.isin(x, range(3, 40), invert=True),
    lambda x: np.isin(x, []),
    lambda x: np.isin(x, 2),
    lambda x: np.digitize(x, [1, 2, 2, 5]),
    lambda x: np.digitize(x, [1, 2, 5], right=True),
    lambda x: np.digitize(x, [5, 2, 1]),
    lambda x: np.digitize(x, [5, 2, 1], right=True),
    lambda x: np.interp(x, [0, 2, 2, 6], [10, 20, 30, 0]),
    lambda x: np.interp(x, [1, 5], [1, 3j], left=-1, right=-2),
    lambda x: np.interp(x, [5, 1, -1], [1, 2, 4], period=5),
    lambda x: np.interp(x, [0, 1, 2.5, 4, 6, 8], [INF, 1, -INF, 2, INF, -INF]),
    lambda x: np.interp(x, [-INF, 1, 4], [3, 2, complex(INF, 1)]),
]


@pytest.mark.parametrize("dtype", ["float32", "float64", "uint8", "int64"])
def test_look_ups_agree_with_numpy(device: gawky.Device, dtype: str) -> None:
    flat = np.array([0.5, 2, 7, 3, 1, 5, 0] + [NAN, INF, -INF] * dtype.startswith("float")).astype(dtype)
    ragged = gawky.Array(ak.unflatten(flat, [3, 0, len(flat) - 3]), device=device)
    for number, call in enumerate(CALLS):
        found = call(ragged)
        with np.errstate(invalid="ignore"):
            expected = call(flat)
        assert found.typestr == f"3 * var * {expected.dtype}", number
        np.testing.assert_allclose(np.asarray(ak.flatten(found)), expected, rtol=1e-14, err_msg=str(number))


def test_look_ups_keep_missing_values_and_take_strings_times_and_large_integers(device: gawky.Device) -> None:
    assert np.isin(gawky.Array([["a", None], None, ["b"]], device=device), ["b"]).tolist() == [
        [False, None],
        None,
        [True],
    ]
    ids = gawky.Array(np.array([BIG, BIG + 1, 2**60 + 1], np.uint64), device=device)
    assert np.isin(ids, [BIG]).tolist() == [True, False, False]
    assert np.isin(ids, [2**60, -1]).tolist() == [False, False, False]
    assert np.digitize(ids, [2**60 + 2]).tolist() == [1, 1, 0]
    assert gawky.searchsorted(ak.sort(ids), 2**60 + 2) == 1
    days = gawky.Array(np.array(["2020-01-01", "2020-03-01"], "M8[D]"), device=device)
    assert np.digitize(days, np.array(["2020-01-01T00:00:01"], "M8[s]")).tolist() == [0, 1]


def assert_same(found: Any, expected: Any) -> None:
    assert found.type == expected.type
    np.testing.assert_array_equal(np.asarray(found), np.asarray(expected))


@pytest.mark.parametrize("dtype", ["float32", "uint8", "int64", "bool"])
def test_look_ups_in_regular_arrays_take_missing_numbers_as_awkward_does(device: gawky.Device, dtype: str) -> None:
    lists = ak.values_astype(ak.Array([[2, 0], [], [5]]), dtype)
    calls: list[Callable[[Any], Any]] = [
        lambda x: ~np.isin(x, [2, 0]),
        lambda x: np.isin([0, 5], x),
        lambda x: np.digitize(x, [1, 3, 7]),
        lambda x: np.searchsorted([1, 3, 7], x),
        lambda x: np.interp(x, [0, 4], [1, 9]),
        lambda x: np.select([x > 1], [x], 1),
    ]
    for x in (ak.firsts(lists), ak.pad_none(lists, 2, clip=True)):
        for call in calls:
            assert_same(call(gawky.from_awkward(x, device)), call(x))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("edges", [[1, 2, 2], [1, 2, NAN, NAN], [NAN], [-INF, INF]])
def test_a_search_has_nan_last(device: gawky.Device, edges: list[float], side: Any) -> None:
    x = ak.Array([NAN, -INF, 2, 9, INF])
    assert_same(np.searchsorted(edges, gawky.from_awkward(x, device), side), np.searchsorted(edges, x, side))


@pytest.mark.parametrize("dtype", ["float32", "uint8", "bool"])
@pytest.mark.parametrize("default", [0, 0.1, False, np.float64(0.1)])
def test_select_has_numpys_dtype(device: gawky.Device, dtype: str, default: Any) -> None:
    x = ak.Array(np.arange(3).astype(dtype))
    ours = gawky.from_awkward(x, device)
    assert_same(np.select([ours > 0], [ours], default), np.select([x > 0], [x], default))


def test_tables_that_are_out_of_order_are_refused() -> None:
    x = gawky.Array([[1.0]])
    with pytest.raises(ValueError, match="number 2 does not"):
        np.digitize(x, [1, 3, 2, 4]).tolist()
    with pytest.raises(ValueError, match="increasing order"):
        np.interp(x, [2, 1], [0, 0]).tolist()
    with pytest.raises(ValueError, match="no points"):
        np.interp(x, [], []).tolist()


def test_a_python_integer_never_rounds_uint64(device: gawky.Device) -> None:
    ids = gawky.Array(ak.unflatten(np.array([2**60 + 1, BIG], np.uint64), [2]), device=device)
    small = ids < 2**63
    for result, expected, dtype in [
        (ak.fill_none(ids.mask[small], 0), [2**60 + 1, 0], "uint64"),
        (ak.fill_none(ids.mask[small], -1), [2**60 + 1, -1], "int64"),
        (ak.fill_none(ak.zip({"id": ids.mask[~small]}), 3).id, [3, BIG], "uint64"),
        (ak.where(small, 1, ids), [1, BIG], "uint64"),
        (ak.where(small, ids, -1), [2**60 + 1, -1], "int64"),
        (ak.where(small, 1, BIG), [1, BIG], "uint64"),
        (ak.concatenate([ids, 7], axis=1), [2**60 + 1, BIG, 7], "uint64"),
        (ak.ptp(ids, axis=1, keepdims=True, mask_identity=False), [BIG - 2**60 - 1], "uint64"),
    ]:
        assert (result.to_list(), result.typestr.split()[-1]) == ([expected], dtype)
    with pytest.raises(ValueError, match=f"no integer dtype holds both the plain number and {BIG}"):
        ak.fill_none(ids.mask[~small], -1).to_list()


def test_quantiles_and_running_totals_of_times(device: gawky.Device) -> None:
    waits = np.array([2**62 + 1, -(2**62) - 3, 0, 100, 5, "NaT", 1], "m8[ns]")
    lists = gawky.Array(ak.unflatten(waits, [2, 2, 0, 3]), device=device)

    def ticks(times: Any) -> Any:
        return ak.values_astype(times, np.int64).to_list()

    nat = -(2**63)
    assert ticks(gawky.median(lists)) == [-1, 50, None, nat]
    assert ticks(gawky.quantile(lists[1:2], 0.29)) == [29]
    assert ticks(gawky.cumsum(lists)) == [[2**62 + 1, -2], [0, 100], [], [5, nat, nat]]
    assert gawky.median(lists).typestr == "4 * ?timedelta64[ns]"


def test_integers_have_gradients(device: gawky.Device) -> None:
    x = gawky.Array([[1.0, 2.0], [3.0]], device=device)
    assert gawky.grad(lambda scale: ak.sum(x * scale**2))(2) == 24
    assert gawky.grad(gawky.grad(lambda n: n**3))(2) == 12
    assert gawky.jvp(lambda n: n * n, 3, 0.5) == (9, 3)
    assert gawky.grad(lambda p: p.a * p.a * p.b)({"a": 2, "b": 1.5}).to_list() == {"a": 6, "b": 4}
    counts = gawky.Array([[1, 5], [], [3]], device=device)
    assert gawky.grad(lambda n: ak.sum(ak.max(n * n, axis=1)))(counts).to_list() == [[0, 10], [], [6]]
    # An index is still an integer inside the function, and moving it a little changes nothing.
    picks = gawky.Array([{"at": 1, "weight": 2.0}], device=device)
    slope = gawky.grad(lambda p: ak.sum(ak.flatten(x)[p.at] * p.weight))(picks)
    assert slope.to_list() == [{"at": 0, "weight": 2}]
