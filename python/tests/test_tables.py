from typing import Any

import awkward as ak
import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import gawky

ROWS = [
    {"id": 1, "hits": [1.5, None], "tag": "a"},
    {"id": 2, "hits": [], "tag": None},
    {"id": 3, "hits": [4.0], "tag": "é"},
]


@pytest.mark.parametrize("values", [ROWS, [[1, 2], None, []], ["a", ""], [True, None], [{"x": [1]}, None], []])
def test_pyarrow_arrays_come_and_go(values: Any, device: gawky.Device) -> None:
    exported = pa.array(gawky.Array(values, device=device))
    exported.validate(full=True)
    assert exported.to_pylist() == values
    assert gawky.from_arrow(pa.array(values)).to_list() == values


def test_pyarrow_may_ask_for_another_type() -> None:
    wanted = pa.list_(pa.float32())
    assert pa.array(gawky.Array([[1, 2], []]), type=wanted).equals(pa.array([[1, 2], []], wanted))
    assert pa.table({"x": gawky.Array([1])}, pa.schema({"x": pa.int8()}))["x"].type == pa.int8()


def test_what_arrow_lacks_survives_a_round_trip() -> None:
    array = ak.with_name(gawky.Array([[(1, 2.5)], []]), "pair")
    assert gawky.from_arrow(pa.array(array)).typestr == array.typestr


def test_numbers_are_shared_both_ways() -> None:
    source = pa.array([[1.0, 2.0], [3.0]])
    assert pa.array(gawky.from_arrow(source, copy=False)).buffers()[-1].address == source.buffers()[-1].address


def test_streams_of_any_type_are_joined() -> None:
    table = pa.Table.from_pylist(ROWS)
    assert gawky.from_arrow(pa.concat_tables([table, table.slice(1)])).to_list() == ROWS + ROWS[1:]
    assert gawky.from_arrow(pa.chunked_array([[[1], None], [[2, 3]]])).to_list() == [[1], None, [2, 3]]
    assert gawky.from_arrow(pa.chunked_array([[{"x": 1}, None], [{"x": 2}]])).to_list() == [{"x": 1}, None, {"x": 2}]
    assert gawky.from_arrow(pa.chunked_array([], pa.int8())).typestr == "0 * int8"
    assert pa.RecordBatchReader.from_stream(gawky.Array(ROWS)).read_all().to_pylist() == ROWS
    assert pa.table(gawky.Array(ROWS)).to_pylist() == ROWS


def test_a_failing_stream_gives_its_own_message() -> None:
    def batches() -> Any:
        yield pa.record_batch({"x": [1]})
        raise OSError("the disk is gone")

    with pytest.raises(ValueError, match="the disk is gone"):
        gawky.from_arrow(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches()))
    with pytest.raises(TypeError, match="list has neither"):
        gawky.from_arrow([1])


def test_polars_frames_and_series_come_and_go() -> None:
    rows = gawky.from_arrow(pl.DataFrame(ROWS))
    assert rows.to_list() == ROWS
    assert pl.DataFrame(rows[rows.id > 1]).to_dicts() == ROWS[1:]
    assert pl.Series(gawky.from_arrow(pl.Series([[1, 2], []])) * 2).to_list() == [[2, 4], []]


def test_duckdb_queries_an_array_and_gives_one() -> None:
    rows = gawky.Array(ROWS)
    with duckdb.connect() as database:
        database.register("rows", rows[rows.id != 2])
        found = gawky.from_arrow(database.sql("select tag, list_append(hits, id) as more from rows order by id"))
    assert found.to_list() == [{"tag": "a", "more": [1.5, None, 1.0]}, {"tag": "é", "more": [4.0, 3.0]}]


def test_pandas_rows_have_a_level_for_each_depth(device: gawky.Device) -> None:
    rows = gawky.Array(ROWS, device=device)
    frame = ak.zip({"id": rows.id, "twice": rows.hits * 2}).to_pandas()
    assert (frame.index.names, list(frame.index)) == (["entry", "subentry"], [(0, 0), (0, 1), (2, 0)])
    np.testing.assert_array_equal(frame.to_numpy(), [[1, 3.0], [1, np.nan], [3, 8.0]])
    for how in ("inner", "outer"):
        assert rows.to_pandas(how=how).equals(ak.to_dataframe(ak.Array(ROWS), how=how))
