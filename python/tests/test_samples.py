"""Named groups of files, several devices, and files that are written a chunk at a time."""

import threading
from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import gawky


@pytest.fixture
def samples(tmp_path: Path) -> dict[str, Any]:
    for name, columns in [("a", {"v": range(5)}), ("b", {"v": range(5, 7)}), ("c", {"v": [7], "weight": [0.5]})]:
        pq.write_table(pa.table(columns), tmp_path / f"{name}.parquet", row_group_size=3)
    return {"data": [tmp_path / "a.parquet", tmp_path / "b.parquet"], "top": gawky.Sample(tmp_path / "c.*", xsec=832)}


def origins(events: Any, chunk: gawky.Chunk) -> Any:
    return {chunk.sample: [(Path(chunk.file).stem, chunk.rows, dict(chunk.metadata), events.fields)]}


ORIGINS = {
    "data": [("a", range(3), {}, ["v"]), ("a", range(3, 5), {}, ["v"]), ("b", range(2), {}, ["v"])],
    "top": [("c", range(1), {"xsec": 832}, ["v", "weight"])],
}


def test_each_chunk_knows_its_sample_file_and_rows(samples: dict[str, Any]) -> None:
    options: Any = {"device": "cpu", "chunk_rows": 3, "progress": False}
    assert gawky.map_reduce(origins, samples, **options) == ORIGINS
    assert gawky.map_reduce(origins, samples["data"], with_chunk=True, **options) == {"": ORIGINS["data"]}


def test_samples_run_on_a_cluster(samples: dict[str, Any]) -> None:
    from distributed import Client

    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert gawky.map_reduce(origins, samples, client=client, device="cpu", chunk_rows=3, progress=False) == ORIGINS


def test_several_devices_work_at_once_and_keep_the_order(samples: dict[str, Any]) -> None:
    devices, both = [gawky.Device("cpu", threads=1), gawky.Device("interpreter")], threading.Barrier(2)

    def tagged(events: Any, _: gawky.Chunk) -> Any:
        both.wait(60)
        return events.v, [devices.index(events.device)]

    values, turns = gawky.map_reduce(tagged, samples, device=devices, chunk_rows=3, progress=False)
    assert (values.to_list(), turns) == (list(range(8)), [0, 1, 0, 1])


def test_a_skim_appears_whole_or_not_at_all(samples: dict[str, Any], tmp_path: Path) -> None:
    out, options = tmp_path / "out" / "skim.parquet", dict[str, Any](device="cpu", chunk_rows=3, progress=False)
    out.parent.mkdir()
    gawky.skim(lambda events: events[events.v > 2], samples["data"], out, compression="zstd", **options)
    with pytest.raises(TypeError, match="differ in type"):
        gawky.skim(lambda events, _: events, samples, out, **options)
    assert list(out.parent.iterdir()) == [out]
    assert ak.from_parquet(out).v.to_list() == [3, 4, 5, 6]
    assert pq.read_metadata(out).row_group(0).column(0).compression == "ZSTD"


@pytest.mark.parametrize(
    ("name", "compression"),
    [("a.parquet", "lz4"), ("a.arrow", "zstd"), ("a.arrows", "lz4"), ("a.json", None), ("a.jsonl", "gzip")],
)
def test_a_writer_takes_rows_however_they_are_stored(tmp_path: Path, name: str, compression: str | None) -> None:
    def rows(times: list[str], values: list[float], names: list[str], offsets: Any) -> Any:
        lists = ak.contents.ListOffsetArray(ak.index.Index(np.array([0, 2, 2], offsets)), ak.to_layout(values))
        columns = {"x": gawky.Array(lists), "name": ak.str.to_categorical(gawky.Array(names))}
        return gawky.Array(columns if "json" in name else columns | {"time": np.array(times, "M8[ms]")})

    parts = [
        rows(["2020-01-01", "2021-01-01"], [1.5, np.inf], ["a", "b"], np.int32),
        rows(["NaT", "2022-01-01"], [-np.inf, np.inf], ["c", "a"], np.int64),
        rows(["2023-01-01", "2024-01-01"], [2.5, 3.5], ["NaN", "d"], np.int32),
    ]
    with gawky.Writer(tmp_path / name, compression=compression) as out:
        for part in [gawky.Array([]), *parts, parts[0][:0]]:
            out.write(part)
        assert not (tmp_path / name).exists()
    assert gawky.open(tmp_path / name).to_list() == [row for part in parts for row in part.to_list()]


def test_a_dict_of_arrays_is_written_as_columns(samples: dict[str, Any], tmp_path: Path) -> None:
    out = tmp_path / "out.parquet"
    gawky.skim(lambda events: {"twice": events.v * 2}, samples["data"], out, device="cpu", progress=False)
    assert gawky.open(out).twice.to_list() == [0, 2, 4, 6, 8, 10, 12]
    gawky.save({"pt": gawky.Array(np.ones(2, np.float32)), "n": [1, 2]}, out)
    assert str(gawky.open(out).type) == "2 * {pt: float32, n: int64}"


def test_a_skim_of_nothing_keeps_its_columns(tmp_path: Path) -> None:
    with gawky.Writer(tmp_path / "a.parquet") as out:
        out.write(gawky.Array([{"pt": [1.5]}])[:0])
    assert gawky.open(tmp_path / "a.parquet").typestr == "0 * {pt: var * float64}"
    with pytest.raises(ValueError, match="Lz4 or Zstd"):
        gawky.save([1], tmp_path / "a.arrow", compression="snappy")


def test_a_column_of_one_row_is_not_repeated(tmp_path: Path) -> None:
    source, target = tmp_path / "events.parquet", tmp_path / "skim.parquet"
    ak.to_parquet(ak.Array({"met": [20.0, 130.0], "run": [1, 2]}), source)

    def select(events: Any) -> dict[str, Any]:
        return {"hard": {"met": events.met[events.met > 100]}, "run": events.run}

    with pytest.raises(ValueError, match="different lengths.*'hard': 1, 'run': 2"):
        gawky.skim(select, source, target, device="cpu", progress=False)
    with pytest.raises(ValueError, match="different lengths"):
        gawky.save(select(gawky.open(source)), target)
    assert not target.exists()
