"""ROOT files as Uproot writes them. The Rust tests read those that ROOT itself wrote."""

from pathlib import Path
from typing import Any

import awkward as ak
import numpy as np
import pytest
import uproot

import gawky

COLUMNS = {
    "flag": [True, False, True],
    "maybe": [1, None, 3],
    "either": [1, "a", [2.5]],
    "either_or_none": [1, None, "a"],
    "record": [{"x": 1}, None, {"x": 2}],
    "pair": [(1, {"x": 0.5})] * 3,
    "jets": [[{"pt": 1.5, "tags": ["b", ""]}], [], [{"pt": 2.5, "tags": []}] * 2],
    "lists": [[[1], []], None, [[2, 3]]],
    "grid": np.arange(12, dtype=np.int16).reshape(3, 2, 2),
}


@pytest.mark.parametrize("compression", [None, uproot.ZLIB(1), uproot.LZMA(1), uproot.LZ4(1), uproot.ZSTD(1)])
def test_an_rntuple_comes_back_as_it_was_written(compression: Any, tmp_path: Path) -> None:
    rows = ak.Array(COLUMNS)[np.arange(300) % 3]
    with uproot.recreate(tmp_path / "a.root", compression=compression) as file:
        file.mkrntuple("Events", ak.to_packed(rows[:200])).extend(ak.to_packed(rows[200:]))
    assert gawky.open(tmp_path / "a.root").to_list() == rows.to_list()


def test_an_rntuple_without_entries_has_its_type(tmp_path: Path) -> None:
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Events", ak.Array({"pt": [[1.5]]}).layout.form)
    rows = gawky.open(tmp_path / "a.root")
    assert (str(rows.type), rows.to_list()) == ("0 * {pt: var * float64}", [])


def test_lists_with_equal_totals_keep_their_own_offsets(tmp_path: Path) -> None:
    rows = ak.Array({"tau_lead": [[1.0], [2.0]], "tau_sub": [[], [4.0, 5.0]]})
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Events", rows)
    assert gawky.open(tmp_path / "a.root").to_list() == rows.to_list()
    for name in ("lead", "sub"):
        alone = gawky.open(tmp_path / "a.root", group_by_prefix=True, columns=[f"tau.{name}"])
        assert ak.num(alone.tau).to_list() == ak.num(rows[f"tau_{name}"]).to_list()
    grouped = gawky.open(tmp_path / "a.root", group_by_prefix=True)
    with pytest.raises(ValueError, match="differ in the length of list 0"):
        ak.zip([ak.num(grouped.tau.lead), ak.num(grouped.tau.sub)]).to_list()


def test_lists_of_records_are_not_counted_by_another_member_of_their_group(tmp_path: Path) -> None:
    link = {"key": 1, "index": 2}
    rows = ak.Array(
        {"Jets:pt": [[1.0], [2.0]], "Jets:link": [[], [link, link]], "Info:run": [1, 2], "Info:w": [[], [3]]}
    )
    with uproot.recreate(tmp_path / "a.root") as file:
        file.mkrntuple("Events", rows)
    grouped = gawky.open(tmp_path / "a.root", group_by_prefix=True)
    assert grouped.Info.to_list() == [{"run": 1, "w": []}, {"run": 2, "w": [3]}]
    assert ak.num(grouped.Jets.pt).to_list() == [1, 1]
    with pytest.raises(ValueError, match="differ in the length of list 0"):
        ak.num(grouped.Jets.link).to_list()


def test_the_checksum_of_an_lz4_basket_is_verified(tmp_path: Path) -> None:
    values = np.repeat([0x1122334455667788, 0], 500)
    with uproot.recreate(tmp_path / "a.root", compression=uproot.LZ4(1)) as file:
        file.mktree("Events", {"x": values})
    assert gawky.open(tmp_path / "a.root").x.to_list() == values.tolist()
    whole = (tmp_path / "a.root").read_bytes()
    (tmp_path / "b.root").write_bytes(whole.replace(b"\x33\x44\x55", b"\x33\x00\x55"))
    with pytest.raises(ValueError, match="checksum"):
        gawky.open(tmp_path / "b.root").x.to_list()
