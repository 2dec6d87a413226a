import os
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import awkward as ak
import collisions
import numpy as np
import pytest
import uproot
from distributed import Client, LocalCluster

import gawky

ROWS = [1500, 0, 700]
BINS = gawky.Bins.regular(100, 0, 200)

run = partial(gawky.map_reduce, chunk_rows=200, group_by_prefix=True, device="cpu", progress=False)


def flat(seed: int) -> ak.Array:
    return ak.Array(collisions.columns(max(ROWS), seed))[: ROWS[seed]]


@pytest.fixture(scope="module")
def files(tmp_path_factory: pytest.TempPathFactory) -> list[Path]:
    paths = [tmp_path_factory.mktemp("events") / f"{seed}.parquet" for seed in range(len(ROWS))]
    for seed, path in enumerate(paths):
        ak.to_parquet(flat(seed), path, row_group_size=400)
    return paths


@pytest.fixture(scope="module")
def client(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    folder = str(tmp_path_factory.mktemp("workers"))
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", local_directory=folder, **quiet) as cluster:
        with Client(cluster, set_as_default=False) as connected:
            yield connected


def adl(events: gawky.Array) -> dict[str, Any]:
    histograms = {name: gawky.Histogram((values, BINS)) for name, values in collisions.queries(events).items()}
    return {"histograms": histograms, "met": (ak.sum(events.MET.pt), events.MET.pt[events.MET.pt > 100])}


def plain(result: dict[str, Any]) -> dict[str, Any]:
    total, highest = result["met"]
    return {name: h.values.to_list() for name, h in result["histograms"].items()} | {"met": (total, highest.to_list())}


@pytest.fixture(scope="module")
def local(files: list[Path]) -> dict[str, Any]:
    return plain(run(adl, files))


def test_the_chunks_add_up_to_what_awkward_finds_in_the_whole(local: dict[str, Any]) -> None:
    whole = ak.concatenate([flat(seed) for seed in range(len(ROWS))])
    groups = ["MET", "Jet", "Muon", "Electron"]
    events = ak.Array({x: ak.zip({f[len(x) + 1 :]: whole[f] for f in whole.fields if f.startswith(x)}) for x in groups})
    for name, values in collisions.queries(events).items():
        counts, _ = np.histogram(ak.to_numpy(ak.flatten(values, axis=None)), [-np.inf, *BINS.edges, np.inf])
        assert local[name] == counts.tolist() and counts.sum() > 100, name
    assert local["met"] == (pytest.approx(ak.sum(whole.MET_pt)), whole.MET_pt[whole.MET_pt > 100].to_list())


def test_two_workers_give_the_same_bits_as_one_process(files: list[Path], client: Client, local: Any) -> None:
    assert plain(run(adl, files, client=client)) == local


def adl_with_a_death(log: Path, events: gawky.Array) -> dict[str, Any]:
    """The first worker to start its third chunk dies, with results that no other has."""
    with open(log / str(os.getpid()), "a") as chunks:
        chunks.write(".")
        if chunks.tell() == 3 and not (log / "died").exists():
            (log / "died").touch()
            os._exit(1)
    return adl(events)


def test_a_worker_may_die_in_mid_run(files: list[Path], client: Client, local: Any, tmp_path: Path) -> None:
    assert plain(run(partial(adl_with_a_death, tmp_path), files, client=client)) == local
    assert (tmp_path / "died").exists()


def test_the_workers_of_a_machine_take_the_devices_in_turn(files: list[Path], client: Client) -> None:
    client.wait_for_workers(2)
    used = run(
        lambda events: {(os.getpid(), str(events.device)): 1}, files, client=client, device=["cpu", "interpreter"]
    )
    assert sorted(device for _, device in used) == ["cpu", "interpreter"]


@pytest.mark.parametrize("is_local", [True, False])
def test_an_error_keeps_its_class_and_names_its_chunk(files: list[Path], client: Client, is_local: bool) -> None:
    where = None if is_local else client
    with pytest.raises(IndexError, match=r"(?s)out of range.*in chunk \d+ of .*parquet"):
        run(lambda events: events.Jet.pt[:, 0], files, client=where)
    with pytest.raises(OSError, match="absent.parquet"):
        run(len, [*files, "absent.parquet"], client=where)


def test_results_merge_by_their_kind(files: list[Path], device: gawky.Device) -> None:
    def each(events: gawky.Array) -> Any:
        return {
            "sizes": Counter([len(events)]),
            "jets": np.bincount(np.minimum(ak.to_numpy(ak.num(events.Jet)), 1), minlength=2),
            "first": gawky.to_awkward(events.MET.pt[:1]),
            "devices": [str(events.device)] if len(events) == 300 else None,
            "met": gawky.Histogram((events.MET.pt, BINS)),
        }

    found = run(each, files[0], device=str(device), chunk_rows=400)
    has_jets = ak.num(flat(0).Jet_pt) > 0
    assert found["sizes"] == Counter({400: 3, 300: 1}) and isinstance(found["sizes"], Counter)
    assert found["jets"].tolist() == [ak.sum(~has_jets), ak.sum(has_jets)]
    assert found["first"].to_list() == flat(0).MET_pt[::400].to_list()
    assert found["devices"] == [str(device)]
    assert ak.sum(found["met"].values) == ROWS[0] and str(found["met"].values.device) == "cpu"


def test_a_column_may_have_the_name_of_a_method(tmp_path: Path) -> None:
    ak.to_parquet(ak.Array({"to_device": [1, 2], "eval": [3, 4]}), tmp_path / "logs.parquet")
    assert run(lambda logs: logs, tmp_path / "logs.parquet", group_by_prefix=False)["eval"].to_list() == [3, 4]


def test_a_merge_of_ones_own_sees_the_chunks_in_order(files: list[Path]) -> None:
    sizes = run(lambda events: str(len(events)), files, merge="{} {}".format)
    assert sizes == "200 200 200 200 200 200 150 150 0 200 200 150 150"


def test_the_maximum_passes_over_an_empty_chunk(files: list[Path]) -> None:
    assert run(lambda events: ak.max(events.MET.pt), files[1:], merge=max) == ak.max(flat(2).MET_pt)


def test_numpy_arrays_of_rows_are_not_broadcast_into_a_sum(files: list[Path]) -> None:
    with pytest.raises(ValueError, match="have the shapes"):
        run(lambda events: ak.to_numpy(events.MET.pt), files)


def test_the_bar_counts_the_chunks(files: list[Path], client: Client, capsys: pytest.CaptureFixture[str]) -> None:
    for where in (None, client):
        assert run(len, files, progress=True, client=where) == sum(ROWS)
        assert "13/13" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["tree", "rntuple"])
def test_root_files_are_read(kind: str, client: Client, tmp_path: Path) -> None:
    source, path = flat(2), tmp_path / "a:b.root"
    with uproot.recreate(path) as file:
        write = file.mkrntuple if kind == "rntuple" else file.mktree
        write("Events", {"Jet_pt": source.Jet_pt, "Jet_eta": source.Jet_eta, "run": np.arange(len(source))})
    jets, runs = run(lambda events: (events.Jet, events.run), path, client=client, columns=["Jet.pt", "run"])
    assert jets.fields == ["pt"]
    assert (jets.pt.to_list(), runs.to_list()) == (source.Jet_pt.to_list(), list(range(len(source))))


def test_uproot_reads_only_the_used_branches_that_gawky_cannot(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    with uproot.recreate(tmp_path / "sound.root", compression=None) as file:
        file.mktree("old/Events", {"run": np.int32, "a": np.float64, "b": np.float64})
        tree = file.mktree("Data", {"run": np.int32, "a": np.float64, "b": np.float64})
        for start in (0, 2):
            numbers = np.arange(start, start + 2)
            tree.extend({"run": numbers.astype(np.int32), "a": numbers + 0.5, "b": numbers * 2.0})
    # No reader knows this class of leaf, so Uproot is shown the file as it was.
    (tmp_path / "a.root").write_bytes((tmp_path / "sound.root").read_bytes().replace(b"TLeafD", b"TLeafQ"))
    native_bytes, read, asked = gawky._native.FileBytes, uproot.TBranch.array, []
    monkeypatch.setattr(gawky._native, "FileBytes", lambda _: native_bytes(tmp_path / "sound.root"))

    def noted(branch: Any, **entries: Any) -> Any:
        asked.append(branch.name)
        return read(branch, **entries)

    monkeypatch.setattr(uproot.TBranch, "array", noted)
    assert run(lambda events: ak.sum(events.run), tmp_path / "a.root") == 6 and not asked
    assert run(lambda events: events.a + events.run, tmp_path / "a.root", chunk_rows=2).to_list() == [
        0.5,
        2.5,
        4.5,
        6.5,
    ]
    assert asked == ["a", "a"]
    assert run(lambda events: events, tmp_path / "a.root", columns="b").b.to_list() == [0, 2, 4, 6]
    assert asked[2:] == ["b"]


@pytest.mark.parametrize(
    "each",
    [
        lambda events: ak.all(events.MET.pt > 5),
        lambda events: {"flags": np.array([True, False])},
        lambda events: "label",
        lambda events: [ak.sum(events.MET.pt), ak.sum(events.MET.phi)],
        lambda events: (len(events), ak.max(events.MET.pt)),
        lambda events: {"mean": np.mean(events.MET.pt)},
        lambda events: gawky.median(events.MET.pt),
        lambda events: gawky.max_by(events.MET.phi, events.MET.pt),
        lambda events: ak.mean(ak.with_named_axis(events.MET.pt, ("events",))),
        pytest.param(
            lambda events: np.percentile(events.MET.pt, 90),
            marks=pytest.mark.filterwarnings("ignore::gawky.FallbackWarning"),
        ),
        lambda events: events.MET.to_pandas(),
        lambda events: ak.sum(events.Jet.pt) / ak.count(events.Jet.pt),
        lambda events: {"percent": round(100 * ak.sum(events.MET.pt > 20) / ak.num(events, axis=0), 1)},
        lambda events: np.sqrt(ak.sum(events.MET.pt**2)),
        lambda events: (ak.max(events.MET.pt) - ak.min(events.MET.pt)) / 1000,
        lambda events: np.ones(3) / ak.sum(events.MET.pt),
        lambda events: gawky.Histogram((events.MET.pt, BINS)) / ak.sum(events.MET.pt),
        lambda events: gawky.Histogram((events.MET.pt, BINS)) * (0.3 / ak.sum(events.MET.pt)),
        lambda events: ak.sum(events.MET.pt) / 1000 / len(events),
        lambda events: (len(events), len(events[events.MET.pt > 20]) / len(events)),
        lambda events: float(ak.sum(events.MET.pt)) / len(events),
        lambda events: ak.sum(events.MET.pt > 20) / len(events) * 100,
        lambda events: float(ak.mean(events.MET.pt)),
        lambda events: int(ak.max(ak.num(events.Jet))),
    ],
)
def test_what_has_no_sum_asks_for_a_merge(files: list[Path], each: Any) -> None:
    with pytest.raises(TypeError, match="merge="):
        run(each, files[2])


def test_arithmetic_that_keeps_a_sum_is_added(files: list[Path], client: Client) -> None:
    def each(events: gawky.Array) -> Any:
        met, rows = events.MET.pt, len(events)
        total, passed = ak.sum(met), ak.sum(met > 20)
        assert (repr(passed), hash(passed), passed.dtype) == (repr(np.int64(passed)), hash(int(passed)), np.int64)
        assert ak.sum(ak.Array([1, 2]) * passed) == ak.sum(passed * gawky.Array([1, 2])) == np.sum([passed] * 3)
        if not rows:
            return None
        # Most chunks have 200 rows.
        scaled = total / 200, float(total) * 0.25, rows - passed, 0.5 * (passed + 2 * passed), np.ones(2) * total
        return *scaled, ak.mean(met) * rows, passed * ak.max(met * 0 + 3), ak.sum(met / ak.max(met) <= 1)

    for where in (None, client):
        found = run(each, files, client=where)
        assert [type(x) for x in found[:3]] == [np.float64, float, np.int64]
        for number, expected in zip(found, each(run(lambda events: events, files)), strict=True):
            np.testing.assert_allclose(number, expected, rtol=1e-5)


def test_a_literal_is_not_taken_for_the_length_of_a_chunk(tmp_path: Path) -> None:
    ak.to_parquet(ak.Array({"mev": np.arange(2000.0)}), tmp_path / "a.parquet", row_group_size=1000)
    found = run(lambda rows: (len(rows), ak.sum(rows.mev) / 1000), tmp_path / "a.parquet", chunk_rows=1000)
    assert found == (2000, 1999)


def test_a_mean_over_a_length_is_named_on_a_cluster_too(files: list[Path], client: Client) -> None:
    with pytest.raises(TypeError, match=r"a ratio of totals .* \(at \['met'\]\[1\] of the result\)"):
        run(lambda x: {"met": (len(x), ak.sum(x.MET.pt) / max(len(x), 1))}, files, client=client)


def test_lists_of_histograms_sets_and_narrow_numbers_merge_rightly(files: list[Path]) -> None:
    def each(events: gawky.Array) -> Any:
        return [{"met": gawky.Histogram((events.MET.pt, BINS))}, len(events)], {len(events)}, np.uint8(200)

    [histograms, rows], sizes, total = run(each, files[2])
    assert (ak.sum(histograms["met"].values), rows, sizes, total) == (ROWS[2], ROWS[2], {200, 150}, 800)
    numbers = iter([np.uint64(2**53 + 1), *[np.uint8(2)] * 3])
    assert run(lambda _: next(numbers), files[2]) == 2**53 + 7


def test_chunks_of_a_folder_have_one_type(client: Client, tmp_path: Path) -> None:
    for day, text in enumerate(['{"muons": []}', "", '{"muons": [{"pt": 1.5}], "new": "x"}']):
        (tmp_path / f"day={day}").mkdir()
        (tmp_path / f"day={day}" / "part.json").write_text(text)
    for where in (None, client):
        total, new, days = run(lambda rows: (ak.sum(rows.muons.pt), rows.new, rows.day), tmp_path, client=where)
        assert (total, new.to_list(), days.to_list()) == (1.5, [None, "x"], [0, 2])
