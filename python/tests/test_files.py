"""Files that other libraries wrote, and what those libraries see in gawky's."""

import datetime as dt
import io
import pickle
import subprocess
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import awkward as ak
import fsspec
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
import uproot

import gawky


@pytest.fixture(params=["arrow", "parquet", "root"])
def with_bad_column(request: pytest.FixtureRequest, tmp_path: Path) -> Path:
    path = tmp_path / f"a.{request.param}"
    if request.param == "root":
        with uproot.recreate(path, compression=None) as file:
            file.mktree("Events", {"run": np.int32([1, 2, 3]), "weight": np.ones(3)})
        path.write_bytes(path.read_bytes().replace(b"TLeafD", b"TLeafQ"))
    else:
        frame = pl.DataFrame({"weight": pl.Series([1, 2, 3], dtype=pl.Int128), "run": [1, 2, 3]})
        (frame.write_ipc if request.param == "arrow" else frame.write_parquet)(path)
    return path


USES: list[Callable[[Any], Any]] = [
    *(lambda x, f=f: f(x.weight) for f in (ak.sum, ak.any, ak.count, ak.is_none, ak.num, ak.drop_none, ak.argsort)),
    lambda x: ak.any(x.weight == "a"),
    lambda x: ak.fill_none(x.weight, 0),
    lambda x: x.weight[0],
    lambda x: x[x.weight > 0].run,
    lambda x: ak.sum(ak.flatten(x, axis=None)),
    lambda x: ak.count(ak.concatenate([x, x]).weight),
    lambda x: ak.sum(x[x.run > 1].to_device("interpreter").weight),
    lambda x: pickle.dumps(x),
    lambda x: pa.table(x),
]


def test_an_unreadable_column_fails_every_use_and_stops_no_other(with_bad_column: Path, tmp_path: Path) -> None:
    events = gawky.open(with_bad_column)
    for use in [*USES, lambda x: gawky.save(x, tmp_path / "b.json")]:
        with pytest.raises((TypeError, ValueError), match='column: "weight"'):
            gawky.eval(use(events))
    assert "run: 3" in str(events) and "weight: ?unknown" in repr(events) and "run: 1" in repr(events[0])
    assert events[events.run > 1].to_device("interpreter").run.to_list() == [2, 3]
    assert ak.zip({"a": events.run, "b": events.weight}).a.to_list() == [1, 2, 3]
    assert gawky.open(str(with_bad_column).replace("a.", "[a].")).run.to_list() == [1, 2, 3]


@pytest.mark.parametrize("options", [{"use_dictionary": False}, {}, {"data_page_version": "2.0"}])
def test_a_page_checksum_is_verified(tmp_path: Path, options: dict[str, Any]) -> None:
    path, table = tmp_path / "a.parquet", pa.table({"v": [1.0, 2.5, 4.0], "w": [1, 2, 3]})
    pq.write_table(table, path, compression="none", write_page_checksum=True, **options)
    assert gawky.open(path).to_list() == table.to_pylist()
    path.write_bytes(path.read_bytes().replace(np.float64(2.5).tobytes(), np.float64(3.5).tobytes()))
    with pytest.raises(ValueError, match="checksum"):
        ak.sum(gawky.open(path).v)
    assert ak.sum(gawky.open(path).w) == 6


def test_a_wrong_count_of_nulls_is_not_believed(tmp_path: Path) -> None:
    values = [None] * 37 + [1.5]
    pl.DataFrame({"v": values}, schema={"v": pl.Float64}).write_parquet(tmp_path / "a.parquet")
    # Thrift's third field of the statistics, with 37 in its zigzag form.
    (tmp_path / "a.parquet").write_bytes((tmp_path / "a.parquet").read_bytes().replace(b"\x36\x4a", b"\x36\x00"))
    assert pq.read_metadata(tmp_path / "a.parquet").row_group(0).column(0).statistics.null_count == 0
    assert gawky.open(tmp_path / "a.parquet").v.to_list() == values


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_long_decimals_repeated_names_and_polars_nulls_are_read(tmp_path: Path, name: str) -> None:
    shares = [Decimal("-0.333333333333333333"), Decimal("1" * 50 + ".25")]
    columns = [pa.array(shares, pa.decimal256(70, 18)), pa.array([1, 2])]
    (pq.write_table if name == "a.parquet" else pyarrow.feather.write_feather)(
        pa.table(columns, ["x", "x"]), tmp_path / name
    )
    assert gawky.open(tmp_path / name).to_list() == [{"x": float(x), "x_1": n} for n, x in enumerate(shares, 1)]

    frame = pl.DataFrame({"a": [None, None], "b": [[None], []], "c": [{"x": None, "y": 1}, None]})
    (frame.write_parquet if name == "a.parquet" else frame.write_ipc)(tmp_path / name)
    assert gawky.open(tmp_path / name).to_list() == gawky.from_arrow(frame).to_list() == frame.to_dicts()


def test_int96_times_far_from_today_are_read_beside_near_ones(tmp_path: Path) -> None:
    times = [dt.datetime(2024, 5, 6, 7, 8, 9, 10), dt.datetime(9999, 12, 31), dt.datetime(1, 1, 1)]
    for number, time in enumerate(times):
        pq.write_table(pa.table({"t": [time]}), tmp_path / f"{number}.parquet", flavor="spark", store_schema=False)
    assert "[ns]" in gawky.open(tmp_path / "0.parquet").typestr
    for rows in (gawky.open(tmp_path), gawky.map_reduce(lambda rows: rows, tmp_path, device="cpu", progress=False)):
        assert rows.t.to_list() == times


@pytest.mark.parametrize("unit", ["s", "ns"])
@pytest.mark.parametrize("name", ["b.parquet", "b.arrow"])
def test_a_time_zone_is_saved_again(tmp_path: Path, unit: str, name: str) -> None:
    kind = pa.timestamp(unit, "Asia/Tokyo")
    table = pa.table({"t": pa.array([0, None, 5], kind), "ts": pa.array([[1], [], [2, None]], pa.list_(kind))})
    pq.write_table(table, tmp_path / "a.parquet")
    gawky.save(gawky.open(tmp_path / "a.parquet")[1:], tmp_path / name)
    back = (pq.read_table if name == "b.parquet" else pyarrow.feather.read_table)(tmp_path / name)
    assert back["t"].type.tz == back["ts"].type.value_type.tz == "Asia/Tokyo"
    assert back.to_pylist() == table[1:].to_pylist()


def test_others_see_seconds_as_times_and_nat_as_null(tmp_path: Path) -> None:
    times = gawky.Array({"t": ak.unflatten(np.array(["NaT", "2025-06-07T08:09:10"], "M8[s]"), [2])})
    gawky.save(times, tmp_path / "a.parquet")
    expected = [{"t": [None, dt.datetime(2025, 6, 7, 8, 9, 10)]}]
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == pa.table(times).to_pylist() == expected
    assert (
        pl.read_parquet(tmp_path / "a.parquet").to_dicts()
        == ak.from_parquet(tmp_path / "a.parquet").to_list()
        == expected
    )


def test_a_pickle_holds_nothing_that_is_hidden() -> None:
    names = ak.str.to_categorical(gawky.Array(["SECRET", "bob"]))
    rows = ak.zip({"name": names, "pin": np.frombuffer(b"SECRET..        ", np.int64)})
    for hidden in (rows[1:], rows[1], rows.mask[[False, True]], rows.pin.mask[[False, True]]):
        assert b"SECRET" not in pickle.dumps(hidden)
        assert pickle.loads(pickle.dumps(hidden)).to_list() == hidden.to_list()


class Counted(io.BytesIO):
    given = 0

    def read(self, size: int | None = -1) -> bytes:
        """Gives little at a time, as a raw stream may."""
        data = super().read(min(size or 0, 5000))
        self.given += len(data)
        return data


def test_a_file_object_gives_only_the_rows_and_columns_that_are_used() -> None:
    values, file = np.random.default_rng(0).random(100_000), Counted()
    pq.write_table(pa.table({"a": values, "b": -values}), file, row_group_size=10_000)
    rows = gawky.open(file, rows=range(19_999, 20_001))
    assert rows.b.to_list() == list(-values[19_999:20_001]) and file.given < len(file.getvalue()) / 6
    file.write(b"more" * 1_000_000)
    with pytest.raises(OSError, match="changed"):
        rows.a.to_list()
    assert gawky.open(io.StringIO('{"a": 1}'), format="json").a == 1


def test_fsspec_urls_are_read_and_their_credentials_never_shown(tmp_path: Path) -> None:
    for name, table in [("1", {"a": [1]}), ("2", {"a": [2], "b": [0.5]})]:
        with fsspec.open(f"memory://gawky/{name}.parquet", "wb") as file:
            pq.write_table(pa.table(table), file)
    urls = ["memory://gawky/1.parquet", "memory://gawky/2.parquet"]
    assert gawky.open(urls[1]).to_list() == gawky.open(fsspec.open(urls[1])).to_list() == [{"a": 2, "b": 0.5}]
    assert gawky.map_reduce(lambda rows: rows.b, urls, device="cpu", progress=False).to_list() == [None, 0.5]
    absent = "memory://me:hunter2@gawky/3.parquet?token=swordfish"
    for read in (gawky.open, lambda url: gawky.map_reduce(len, url, progress=False)):
        with pytest.raises(OSError, match="3.parquet") as failure:
            read(absent)
        assert "hunter2" not in str(failure.value) and "swordfish" not in str(failure.value)


LIMITED = """
import resource, sys, gawky
gawky.open(sys.argv[1], rows=(0, 0)) if "json" not in sys.argv[1] else None
(gawky.Array([1.0] * 100_000) + 1).eval()
with open("/proc/self/status") as status:
    used = next(int(line.split()[1]) for line in status if line.startswith("VmSize")) << 10
resource.setrlimit(resource.RLIMIT_AS, (used + (60 << 20),) * 2)
try:
    gawky.open(sys.argv[1]).eval()
except MemoryError:
    print("refused")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.jsonl"])
def test_a_limit_on_the_address_space_raises(tmp_path: Path, name: str) -> None:
    table = pa.concat_tables([pa.table({"v": np.ones(1_000_000)})] * 20)
    if name == "a.jsonl":
        (tmp_path / name).write_text("1\n" * 10_000_000)
    else:
        (pq.write_table if name == "a.parquet" else pyarrow.feather.write_feather)(table, tmp_path / name)
    done = subprocess.run([sys.executable, "-c", LIMITED, tmp_path / name], capture_output=True, text=True, check=False)
    assert done.stdout == "refused\n", done.stderr


def test_mistaken_arguments_of_open_say_what_it_takes() -> None:
    mistakes: list[tuple[Any, Any, str]] = [(["a.json", "b.json"], None, "map_reduce"), ("a.json", 10, "is a range")]
    for path, rows, message in mistakes:
        with pytest.raises(TypeError, match=message):
            gawky.open(path, rows=rows)
