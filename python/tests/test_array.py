"""What is particular to gawky's arrays: sharing, laziness, devices, the user's line, and the fallback."""

import copy
import inspect
import json
import pickle
import sys
import threading
import warnings
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pandas as pd
import pytest

import gawky


def this_line() -> str:
    return f"{__file__}:{inspect.stack()[1].lineno}"


def test_a_result_outlives_its_array() -> None:
    numbers = np.asarray(gawky.Array(np.arange(100_000)) * 2, copy=False)
    litter = [np.asarray(gawky.Array(np.arange(100_000)) * 3) for _ in range(4)]
    assert (numbers[-1], litter[0][-1], numbers.flags.writeable) == (199_998, 299_997, False)


def test_strided_numbers_come_in() -> None:
    assert gawky.Array(np.arange(6)[::-2]).to_list() == [5, 3, 1]
    assert gawky.Array(np.arange(4).reshape(2, 2).T).to_list() == [[0, 2], [1, 3]]


def test_assignment_changes_one_name_alone() -> None:
    events = gawky.Array([{"jet": {"pt": 1}}, {"jet": {"pt": 2}}])
    before, pt = copy.copy(events), events.jet.pt
    events["jet", "twice"] = pt * 2
    events["run"] = 7
    del events["jet", "pt"]
    pt += 1
    assert events.to_list() == [{"jet": {"twice": 2}, "run": 7}, {"jet": {"twice": 4}, "run": 7}]
    assert (before.jet.pt.to_list(), pt.to_list()) == ([1, 2], [2, 3])
    with pytest.raises(AttributeError, match=r"array\['run'\] = value"):
        events.run = 8
    with pytest.raises(TypeError, match="gawky.assign"):
        events[0] = 1  # type: ignore[index]


def test_nested_dicts_of_columns_are_records() -> None:
    run = gawky.Array([1, 2])
    assert gawky.Array({"run": run, "met": {"pt": run * 10}})[1].to_list() == {"run": 2, "met": {"pt": 20}}


def test_a_record_stays_one_record() -> None:
    record = gawky.Record({"x": 1})
    with pytest.raises(ValueError, match="not to an array"):
        record["y"] = [1, 2]
    record["y"] = 2
    assert record.to_list() == {"x": 1, "y": 2}


def test_numpys_masked_value_and_pandas_nanoseconds_are_operands() -> None:
    assert (gawky.Array([1, 2]) * np.ma.masked).to_list() == [None, None]
    assert (gawky.Array(np.array([1], "m8[us]")) + pd.Timedelta(1, "ns"))[0] == np.timedelta64(1001, "ns")


def test_a_formula_runs_late_and_as_one_stage(device: gawky.Device) -> None:
    pt = gawky.Array(ak.values_astype([[10, 40, 50], [], [20]], "f4"), device=device)
    before = device.counters()["launches"]
    total = ak.sum(np.sqrt(pt * pt)[pt > 30], axis=1)
    assert device.counters()["launches"] == before
    assert (total.explain().stages, total.device) == (1, device)
    assert total.to_list() == pytest.approx([90, 0, 0])
    assert device.counters()["launches"] > before


def test_arrays_evaluated_together_share_a_pass() -> None:
    device = gawky.Device("cpu", threads=1)
    x = gawky.Array([[1.0, 2.0], [3.0]], device=device)
    more: Any = {"high": [ak.max(x, axis=1)]}
    low, more = gawky.eval(ak.min(x, axis=1), more)
    assert (low.to_list(), more["high"][0].to_list(), device.counters()["launches"]) == ([1, 3], [2, 3], 1)


def test_a_late_error_names_the_users_line(device: gawky.Device) -> None:
    leading, line = gawky.Array([[1], []], device=device)[:, 0], this_line()
    total = ak.sum(leading + 1, keepdims=True)
    with pytest.raises(IndexError) as error:
        total.to_list()
    assert str(error.value).endswith(f"called at {line}")


def test_plans_and_profiles_name_the_users_line() -> None:
    total, line = np.sum(gawky.Array([[1.0], []]), axis=1), this_line()
    assert f"sum at {line}" in str(total.explain())
    result, profile = total.device.profile(total.to_list)
    assert result == [1, 0]
    assert any(line in event["name"] for event in json.loads(profile.to_json())["traceEvents"])


def test_devices_are_listed_and_a_missing_one_is_an_error() -> None:
    assert gawky.devices()[0] == gawky.Device("cpu")
    with pytest.raises(RuntimeError, match="no device named"):
        gawky.from_awkward(ak.Array([1]), device="abacus")


def test_printing_shows_both_ends_and_the_type() -> None:
    assert repr(gawky.Array([[1, 2], []])) == "<gawky.Array [[1, 2], []] type='2 * var * int64'>"
    assert repr(gawky.Record({"x": 1.5})) == "<gawky.Record {x: 1.5} type='{x: float64}'>"
    assert repr(gawky.Array(np.arange(10**6)) + 1).endswith("999999, 1000000] type='1000000 * int64'>")


def test_a_pickle_holds_only_what_the_array_shows(device: gawky.Device) -> None:
    events = ak.zip({"x": gawky.Array(np.arange(10**5, dtype="i4"), device=device)}, with_name="Event")
    saved = pickle.dumps([events[5:7], events[9]])
    array, record = pickle.loads(saved)
    assert len(saved) < 2000
    assert (array.typestr, array.x.to_list(), array.device) == ("2 * Event[x: int32]", [5, 6], gawky.Device("cpu"))
    assert (type(record), record.x) == (gawky.Record, 9)


def test_a_fallback_warns_once_and_returns_to_the_device(device: gawky.Device, monkeypatch: Any) -> None:
    monkeypatch.setattr("gawky._fallback._warned", set())
    x = gawky.Array([[1.0, -2.0], []], device=device)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        signs, line = [np.signbit(x), np.signbit(x)], this_line()
        same: Any = ak.transform(lambda layout, **_: None, x)
    assert [warning.category for warning in caught] == [gawky.FallbackWarning] * 2
    assert f"{caught[0].filename}:{caught[0].lineno}" == line
    assert "ak.transform" in str(caught[1].message)
    assert (ak.to_list(signs[1]), same.to_list(), same.device) == ([[False, True], []], x.to_list(), device)


@pytest.mark.filterwarnings("ignore::gawky.FallbackWarning")
def test_awkward_takes_a_ragged_array_as_an_index_or_an_operand() -> None:
    theirs: Any = ak.Array([[1, 2], [3, 4]])
    ours = gawky.Array(theirs)
    assert theirs[ours > 1].to_list() == [[2], [3, 4]]
    assert theirs[ak.argmax(ours, axis=1, keepdims=True)].to_list() == [[2], [4]]
    assert np.add(theirs[:, :1], ours[:, 1:]).tolist() == [[3], [7]]


@pytest.mark.parametrize("extension", ["parquet", "arrow", "jsonl"])
def test_a_saved_file_opens(tmp_path: Path, extension: str) -> None:
    path = tmp_path / f"events.{extension}"
    gawky.save(gawky.Array({"Jet_pt": [[40.5, 20], []], "Jet_id": [[1, 2], []], "run": [1, 2]}), path)
    events = gawky.open(path, group_by_prefix=True, columns="Jet.pt")
    assert events.to_list() == [{"Jet": [{"pt": 40.5}, {"pt": 20}]}, {"Jet": []}]


def test_a_missing_file_is_named(tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match="absent.parquet"):
        gawky.open(tmp_path / "absent.parquet")


def test_other_threads_run_during_an_evaluation() -> None:
    pairs = ak.combinations(gawky.Array(ak.unflatten(np.linspace(0, 1, 20_000), [500] * 40)), 2)
    total = ak.sum(np.sin(pairs["0"] * pairs["1"]), axis=1)
    worker = threading.Thread(target=total.eval)
    # With no forced switches, this thread runs again only when the worker lets go of the GIL or ends.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        worker.start()
        ran_meanwhile = worker.is_alive()
    finally:
        sys.setswitchinterval(interval)
    worker.join()
    assert ran_meanwhile
