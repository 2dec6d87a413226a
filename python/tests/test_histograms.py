"""Histograms, against hist, Uproot and UHI's schema."""

import json
import pickle
from importlib import resources
from pathlib import Path
from typing import Any, cast
from xml.etree import ElementTree

import awkward as ak
import boost_histogram as bh
import hist
import jsonschema
import numpy as np
import pytest
import uproot
from uhi.tag import loc, overflow, rebin, underflow
from uhi.typing.plottable import PlottableHistogram

import gawky
from gawky import Bins, Histogram

RNG = np.random.default_rng(5)
X, WEIGHT = RNG.normal(size=(2, 400))
JETS, FLAVOUR, REGION = RNG.integers(0, 7, 400), RNG.choice([0, 4, 5, 21], 400), RNG.choice(["b", "a", "c"], 400)


def both(device: Any = "cpu") -> tuple[Histogram, Any]:
    """The same histogram of five axes, in gawky and in hist."""
    ours = Histogram(
        (gawky.Array(X, device=device), Bins.regular(8, -2, 2, "x [cm]", name="x")),
        (WEIGHT, Bins.variable([-1, 0, 0.5], name="w")),
        (JETS, Bins.integer(2, 5, name="jets")),
        (FLAVOUR, Bins.categories([5, 4], name="flavour")),
        (gawky.Array(REGION.tolist()), Bins.categories(name="region", growth=True)),
        weight=WEIGHT,
    )
    theirs = hist.Hist.new.Reg(8, -2, 2, name="x", label="x [cm]").Var([-1, 0, 0.5], name="w").Int(2, 5, name="jets")
    theirs = theirs.IntCat([5, 4], name="flavour").StrCat(["a", "b", "c"], name="region", growth=True)
    return ours, theirs.Weight().fill(X, WEIGHT, JETS, FLAVOUR, REGION, weight=WEIGHT)


def assert_same(ours: Any, theirs: Any, flow: bool = True) -> None:
    for own, other in zip(ours.axes, theirs.axes, strict=True):
        assert list(own) == list(other) if own.traits.discrete else np.allclose(own.edges, other.edges, 0, 1e-15)
    for part in ("values", "variances"):
        np.testing.assert_allclose(getattr(ours, part)(flow=flow), getattr(theirs, part)(flow=flow), atol=1e-12)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int64", "uint64", "int16"])
def test_values_fall_between_the_edges_that_are_reported(device: gawky.Device, dtype: str) -> None:
    crowded = Bins.variable([*np.geomspace(1e-9, 1e9, 40), 2.0**60, 1e30])
    for bins in [Bins.regular(100, 0, 1), Bins.regular(49, -147, 147), Bins.regular(3, 0.1, 0.7), crowded]:
        if dtype.startswith("float"):
            near = bins.edges.astype(dtype)
            values = np.concatenate(
                [near, np.nextafter(near[near != 0], np.inf), np.nextafter(near[near != 0], -np.inf)]
            )
        else:
            whole = [int(edge) + step for edge in bins.edges for step in (-1, 0, 1)]
            values = np.array([x for x in whole if np.iinfo(dtype).min <= x <= np.iinfo(dtype).max], dtype)
        # Python compares integers with floats exactly.
        slots = [sum(edge <= value for edge in bins.edges.tolist()) for value in values.tolist()]
        found = Histogram((gawky.Array(values, device=device), bins)).values
        assert found.to_list() == np.bincount(slots, minlength=len(bins) + 2).tolist(), bins


def test_every_kind_of_axis_fills_as_in_hist(device: gawky.Device) -> None:
    assert_same(*both(device))


def test_reshaping_and_arithmetic_agree_with_hist() -> None:
    ours, theirs = both()
    changes: list[Any] = [
        lambda h: h.project("jets", "x"),
        lambda h: h[2:7, ..., "b"],
        lambda h: h[{"x": slice(-1j, 1j, 2j), "w": sum, "flavour": loc(4)}],
        lambda h: h[:: rebin(3), 0:2:sum, 3j, -1, :],
        lambda h: h[underflow, overflow, 1:, 1:, :],
        lambda h: h[loc(0) :: sum, :1:sum, ...],
        lambda h: h[-5j::sum, -5j:5j:sum, ...],
        lambda h: h[underflow : overflow + 1 : sum, 0j : 5j + 1 : sum, 1:20:sum, : overflow + 1 : sum, :],
        lambda h: 2 * h / np.float32(8) + h,
    ]
    for change in changes:
        assert_same(change(ours), change(theirs))
    assert ours[0.1j, 1, ::sum, 0, "a"] == pytest.approx(theirs[0.1j, 1, ::sum, 0, "a"].value)
    np.testing.assert_allclose((ours - ours).variances(), 2 * theirs.variances())
    assert not (ours - ours).values().any()


def test_a_string_is_no_bin_of_numbers() -> None:
    for axis in ("x", "w", "jets"):
        with pytest.raises(TypeError, match="'up' is no bin of an axis of numbers"):
            both()[0][{axis: "up"}]


def test_only_the_lazy_contents_can_be_differentiated() -> None:
    def slope(total: Any) -> Any:
        return gawky.grad(lambda scale: total(Histogram(([1, 3], Bins.regular(2, 0, 4)), weight=scale)))(1.0)

    assert slope(lambda h: ak.sum(h.values)) == 2
    for total in (lambda h: h.values().sum(), lambda h: h.counts().sum(), lambda h: hist.Hist(h).values().sum()):
        with pytest.raises(TypeError, match="would lose derivatives"):
            slope(total)


def test_growing_categories_meet_by_name() -> None:
    def of(sample: Any, x: list[float]) -> Histogram:
        return Histogram((sample, Bins.categories(name="sample", growth=True)), (x, Bins.regular(1, 0, 1)))

    total = pickle.loads(pickle.dumps(of("top", [0.5, 2]) + of([], []) + of(["data", None, "top"], [0.5, 0.5, 0.5])))
    assert (list(total.axes[0]), total.values.to_list()) == (["top", "data"], [[0, 2, 1], [0, 1, 0]])
    with pytest.raises(TypeError, match="all strings or all integers"):
        of([1.5], [1.5])


def test_several_weights_fill_one_histogram(device: gawky.Device) -> None:
    pt, weight = gawky.Array([[5, 15], [12]], device=device), gawky.Array([0.5, 2], device=device)
    varied = Histogram((pt, Bins.regular(2, 0, 20)), weight={"nominal": weight, "up": weight.mask[weight > 1] * 2})
    assert varied.values().tolist() == [[0.5, 2.5], [0, 4]]
    assert varied[{"variation": "up"}].variances().tolist() == [0, 16]


def test_the_round_trip_through_hist_and_files(tmp_path: Path) -> None:
    ours, theirs = both()
    assert isinstance(ours, PlottableHistogram)
    converted = hist.Hist(cast(Any, ours))
    assert converted.axes == theirs.axes
    assert_same(converted, theirs)
    assert_same(bh.Histogram(cast(Any, ours)), theirs)
    back = Histogram.from_uhi(theirs)
    assert [(axis, axis.name) for axis in back.axes] == [(axis, axis.name) for axis in ours.axes]
    assert back.axes[0].label == "x [cm]"
    assert_same(back, ours)

    counts = Histogram((JETS, Bins.integer(0, 3)))
    gawky.save_histograms({"all": ours, "counts": counts}, tmp_path / "h.json")
    schema = json.loads((resources.files("uhi") / "resources" / "histogram.schema.json").read_text())
    for written in json.loads((tmp_path / "h.json").read_text()).values():
        jsonschema.validate(written, schema)
    opened = gawky.open_histograms(tmp_path / "h.json")
    assert_same(opened["all"], theirs)
    assert opened["counts"].values.to_list() == counts.values.to_list()


def test_the_round_trip_through_root_files(tmp_path: Path) -> None:
    ours = both()[0]
    with uproot.recreate(tmp_path / "h.root") as file:
        file["numbers"], file["names"] = ours.project("x", "w"), ours.project("region")
    with uproot.open(tmp_path / "h.root") as file:
        numbers, names = (Histogram.from_uhi(file[name]) for name in ("numbers", "names"))
    assert_same(numbers, ours.project("x", "w"))
    assert_same(names, ours.project("region"), flow=False)
    assert numbers.axes[0].label == "x [cm]"


def test_root_files_keep_the_flow_bins_of_every_kind_of_axis(tmp_path: Path) -> None:
    ours = both()[0]
    with uproot.recreate(tmp_path / "h.root") as file:
        file["jets"], file["mixed"] = ours.project("jets"), ours.project("flavour", "jets", "x")
        file["regions"] = ours.project("region", "jets")
        for name, labelled in [("counts", hist.storage.Double()), ("weights", hist.storage.Weight())]:
            model = uproot.to_writable(hist.Hist(hist.axis.Integer(2, 5), storage=labelled).fill(JETS))
            model.member("fXaxis")._members["fLabels"] = (
                uproot.to_writable(ours.project("region")).axis().member("fLabels")
            )
            file[name] = model
    with uproot.open(tmp_path / "h.root") as file:
        jets, mixed, regions, *labelled = (Histogram.from_uhi(file[name]) for name in file)
    assert jets.axes[0].edges.tolist() == [2, 3, 4, 5]
    for part in ("values", "variances"):
        found, expected = (lambda h, part=part: getattr(h, part)(flow=True).tolist()), ours.project
        assert found(jets) == found(expected("jets"))
        assert found(mixed) == found(expected("flavour", "jets", "x"))
        assert found(regions) == [*found(expected("region", "jets")), [0] * 5]
        for histogram in labelled:
            assert found(histogram) == [*np.bincount(JETS)[2:5], np.sum((JETS < 2) | (JETS >= 5))]


def test_mplhep_draws_them() -> None:
    import mplhep
    from matplotlib.figure import Figure

    ours = both()[0].project("x")
    (artists,) = mplhep.histplot(ours, ax=Figure().subplots(), w2method="sqrt")
    np.testing.assert_allclose(artists.stairs.get_data().values, ours.values())


def test_sparse_empty_and_flowless_storages_are_read() -> None:
    axis = {
        "type": "regular",
        "bins": 2,
        "lower": 0,
        "upper": 1,
        "underflow": False,
        "overflow": True,
        "circular": False,
    }

    def read(**storage: Any) -> Any:
        whole = {"uhi_schema": 1, "axes": [axis, {"type": "boolean"}], "storage": storage}
        return Histogram.from_uhi(whole).values[:, 1:3].to_list()

    assert read(type="double", index=[[0, 2], [1, 0]], values=[5, np.inf]) == [[0, 0], [0, 5], [0, 0], [np.inf, 0]]
    assert read(type="weighted") == [[0, 0]] * 4
    for storage, message in [
        ({"type": "int", "values": [[1, 2], [3], [5, 6]]}, r"storage.values\[1\]: expected 2 items, not 1"),
        ({"type": "int", "index": [[3], [0]], "values": [1]}, r"storage.index\[0\]\[0\]: bin 3 is out of range"),
        ({"type": "mean"}, "storage.type: expected"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(**cast(Any, storage))


def test_a_plot_stacks_overlays_and_keeps_labels_as_text(tmp_path: Path) -> None:
    ours = both()[0]
    parts = {f"<{region}> &": ours[..., region].project("x") for region in "abc"}
    data = Histogram((ak.Array(X), Bins.regular(8, -2, 2)))
    gawky.Plot(stack=parts, points={"data": data}, steps={"half": data / 2}, log=True).save_svg(tmp_path / "a.svg")
    texts = {text.text for text in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")}
    assert texts >= {*parts, "data", "half", "x [cm]", "10", "100"}
    assert ">b</text>" in ours.project("region").to_svg()
    with pytest.raises(ValueError, match="different bins"):
        gawky.Plot(stack={"a": data, "b": data[::2j]}).to_svg()
    with pytest.raises(TypeError, match="`stack` is a dict of gawky's histograms"):
        gawky.Plot(stack=cast(Any, [data]))


@pytest.mark.parametrize(
    ("where", "message"),
    [
        (np.s_[::2.5j, :], "whole number"),
        (1j + 0.5, "whole number"),
        ({"x": 0, 0: 1}, "twice"),
        ({"event": (2**53 + 1) * 1j}, "rounded"),
    ],
)
def test_an_index_is_not_taken_for_another(where: Any, message: str) -> None:
    events = [2**53, 2**53, 2**53 + 1]
    ours = Histogram(([0, 1, 2], Bins.regular(6, 0, 6, name="x")), (events, Bins.categories(name="event", growth=True)))
    assert ours[::sum, loc(2**53 + 1)] == 1
    with pytest.raises(IndexError, match=message):
        ours[where]


def test_unknown_variances_are_not_made_up(tmp_path: Path) -> None:
    counts = hist.Hist.new.Reg(2, -1, 1).Double().fill(X)
    assert Histogram.from_uhi(counts).variances().tolist() == counts.variances().tolist()
    weighted = counts.copy().fill(X, weight=WEIGHT)
    for theirs in (counts * 10, weighted):
        with pytest.raises(ValueError, match="from_uhi: .* without variances"):
            Histogram.from_uhi(theirs)
    # A file does not say how it was filled.
    with uproot.recreate(tmp_path / "h.root") as file:
        file["h"] = weighted
    with uproot.open(tmp_path / "h.root") as file:
        for stored in (file["h"], weighted._to_uhi_(), (counts * -1)._to_uhi_()):
            with pytest.raises(ValueError, match="from_uhi: .* is no count"):
                Histogram.from_uhi(stored)
