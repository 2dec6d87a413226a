"""No write to memory, on either side of an import or an export, changes an array."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import awkward as ak
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import gawky


def read_only(numbers: np.ndarray) -> np.ndarray:
    view = numbers[:]
    view.flags.writeable = False
    return view


def tensor(numbers: np.ndarray) -> Any:
    return SimpleNamespace(__dlpack__=numbers.__dlpack__, __dlpack_device__=numbers.__dlpack_device__)


def virtual(buffers: dict[str, Any]) -> ak.Array:
    def column(name: str) -> Any:
        return {"class": "NumpyArray", "primitive": "float64", "form_key": name}

    form = {"class": "RecordArray", "fields": ["x", "y"], "contents": [column("x"), column("y")]}
    return ak.from_buffers(form, 3, {f"{name}-data": buffer for name, buffer in buffers.items()})


IMPORTS: dict[str, Callable[..., Any]] = {
    "Array": gawky.Array,
    "a read-only view": lambda x, **how: gawky.Array(read_only(x), **how),
    "a read-only memoryview": lambda x, **how: gawky.Array(np.frombuffer(x.data.toreadonly()), **how),
    "a dict": lambda x, **how: gawky.Array({"x": x}, **how).x,
    "a dict with an array": lambda x, **how: gawky.Array({"x": x, "y": gawky.Array([1, 2, 3])}, **how).x,
    "a masked array": lambda x, **how: gawky.Array(np.ma.masked_array(x), **how),
    "a record": lambda x, **how: gawky.Record({"x": x}, **how).x,
    "from_awkward": lambda x, **how: gawky.from_awkward(ak.unflatten(x, [3]), **how)[0],
    "beside a virtual buffer": lambda x, **how: gawky.from_awkward(virtual({"x": x, "y": lambda: x}), **how).x,
    "from_dlpack": gawky.from_dlpack,
    "from_dlpack, read-only": lambda x, **how: gawky.from_dlpack(read_only(x), **how),
    "from_dlpack, of an unknown library": lambda x, **how: gawky.from_dlpack(tensor(read_only(x)), **how),
    "from_arrow": lambda x, **how: gawky.from_arrow(pa.array(x), **how),
    "from_arrow, a table": lambda x, **how: gawky.from_arrow(pa.table({"x": x}), **how).x,
    "from_arrow, Polars": lambda x, **how: gawky.from_arrow(pl.Series(x), **how),
    "Array, of Arrow": lambda x, **how: gawky.Array(pa.array(x), **how),
}
OPERANDS: dict[str, Callable[[Any, Any], Any]] = {
    "NumPy": lambda zeros, x: zeros + x,
    "Awkward": lambda zeros, x: ak.Array(x) + zeros,
    "Arrow": lambda zeros, x: zeros + pa.array(x),
    "a field": lambda zeros, x: ak.zip({"a": zeros, "x": ak.Array(x)}).x,
    "a table": lambda zeros, x: gawky.take(ak.Array(x), gawky.Array([0, 1, 2])),
    "a concatenation": lambda zeros, x: ak.concatenate([zeros[:0], read_only(x)]),
}
EXPORTS: dict[str, Callable[[Any], np.ndarray]] = {
    "to_numpy": lambda x: x.to_numpy(),
    "ak.to_numpy": ak.to_numpy,
    "masked": lambda x: x.mask[x > 0].to_numpy(),
    "np.asarray": np.asarray,
    "np.array": np.array,
    "ak.to_buffers": lambda x: ak.to_buffers(x)[2]["node0-data"],
}


@pytest.mark.parametrize("way", IMPORTS)
def test_a_write_after_an_import_changes_nothing(way: str) -> None:
    numbers = np.array([1.0, 2.0, 3.0])
    doubled = IMPORTS[way](numbers) * 2
    numbers[:] = 0
    assert doubled.to_list() == [2, 4, 6]


@pytest.mark.parametrize("way", IMPORTS)
def test_an_import_with_copy_false_shares(way: str) -> None:
    numbers = np.array([1.0, 2.0, 3.0])
    shared = IMPORTS[way](numbers, copy=False)
    numbers[0] = 9
    assert shared.to_list() == [9, 2, 3]


@pytest.mark.parametrize("way", IMPORTS)
def test_work_is_kept_only_on_memory_that_cannot_change(way: str) -> None:
    numbers = np.array([1.0, 2.0, 3.0])
    cpu, shared, copied = gawky.Device("cpu"), IMPORTS[way](numbers, copy=False), IMPORTS[way](numbers)
    for first in (1.0, 1.0, 1.0, 5.0):
        numbers[0] = first
        assert ak.sum(np.exp(np.sin(shared))) == pytest.approx(np.exp(np.sin(numbers)).sum())
        reused = cpu.counters()["reused"]
        ak.sum(np.exp(np.sin(copied)))
    assert cpu.counters()["reused"] > reused


@pytest.mark.parametrize("way", OPERANDS)
def test_a_write_to_an_operand_changes_nothing(way: str) -> None:
    numbers = np.array([1.0, 2.0, 3.0])
    result = OPERANDS[way](gawky.Array(np.zeros(3)), numbers)
    numbers[:] = 0
    assert result.to_list() == [1, 2, 3]


def test_a_write_to_an_index_or_to_offsets_changes_nothing() -> None:
    places, offsets = np.array([2, 0]), np.array([0, 1, 3])
    numbers = ak.contents.NumpyArray(np.frombuffer(bytes([1, 2, 3]), np.uint8))
    picked = gawky.Array([1, 2, 3])[ak.Array(places)]
    lists = gawky.Array(ak.contents.ListOffsetArray(ak.index.Index64(offsets), numbers))
    places[:] = offsets[:] = 0
    assert (picked.to_list(), lists.to_list()) == ([3, 1], [[1], [2, 3]])


@pytest.mark.parametrize("convert", [gawky.Array, gawky.from_dlpack])
def test_an_array_that_was_made_read_only_is_copied(convert: Any) -> None:
    owner = np.arange(3.0)
    earlier_view = owner[:]
    owner.flags.writeable = False
    doubled = convert(owner) * 2
    earlier_view[:] = 0
    assert doubled.to_list() == [0, 2, 4]


def test_immutable_memory_is_shared_unless_a_copy_is_asked_for() -> None:
    for numbers in (np.frombuffer(bytes(16)), np.asarray(gawky.Array([1.0]) * 2, copy=False)):
        for convert in (gawky.Array, gawky.from_dlpack):
            assert np.shares_memory(gawky.to_awkward(convert(numbers)).layout.data, numbers)
            assert not np.shares_memory(gawky.to_awkward(convert(numbers, copy=True)).layout.data, numbers)


@pytest.mark.parametrize("way", EXPORTS)
def test_an_export_may_be_written_to_and_the_array_stays(way: str, device: gawky.Device) -> None:
    stored = gawky.Array([1, 2, 3], device=device)
    for array in (stored, stored + 0):
        EXPORTS[way](array)[:] = 0
        assert array.to_list() == [1, 2, 3]


def test_a_data_frame_may_be_written_to() -> None:
    rows = gawky.Array({"x": [1, 2]})
    for frame in (rows.to_pandas(), ak.to_dataframe(rows)):
        frame.iloc[0, 0] = 7
        assert (frame.x.tolist(), rows.x.to_list()) == ([7, 2], [1, 2])


def test_what_is_shared_cannot_be_written_to() -> None:
    array = gawky.Array([1, 2, 3])
    for shared in (np.asarray(array, copy=False), np.from_dlpack(array), gawky.to_awkward(array).layout.data):
        with pytest.raises(ValueError, match="read-only"):
            shared[0] = 0


def test_a_virtual_buffer_is_read_once_and_only_when_it_is_needed(device: gawky.Device) -> None:
    numbers, read = np.array([1.0, 2.0, 3.0]), []

    def reader(name: str) -> Callable[[], np.ndarray]:
        def load() -> np.ndarray:
            read.append(name)
            return numbers

        return load

    rows = gawky.from_awkward(virtual({name: reader(name) for name in "xy"}), device)
    chosen = rows[rows.x > 1]
    assert (read, rows.typestr) == ([], "3 * {x: float64, y: float64}")
    assert chosen.x.to_list() == [2, 3]
    numbers[:] = 0
    assert (rows.x.to_list(), read) == ([1, 2, 3], ["x"])


def test_what_a_virtual_buffer_raises_reaches_the_user() -> None:
    def fail() -> None:
        raise TimeoutError("the server is gone")

    rows = gawky.from_awkward(virtual({"x": fail, "y": lambda: np.ones(3)}))
    with pytest.raises(TimeoutError, match="the server is gone"):
        (rows.x + 1).to_list()
    assert rows.y.to_list() == [1, 1, 1]
