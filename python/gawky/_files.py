"""Opening and saving files."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from . import _native
from ._array import Array, has_arrays, wrap
from ._handles import device_of, field_path, handle
from ._native import Device, Handle
from ._sources import File, Source, named


@dataclass(frozen=True)
class Options:
    """`gawky::OpenOptions`, as the native module reads it."""

    format: str | None = None
    columns: list[str] | None = None
    group_by_prefix: bool = False
    tree: str | None = None
    rows: tuple[int, int | None] | None = None
    partition: str = ""
    item_type: str | None = None
    device: Device | None = None
    opener: Callable[[str], Source] | None = None


def open(
    path: File,
    *,
    columns: str | Iterable[str] | None = None,
    rows: range | slice | tuple[int, int] | None = None,
    group_by_prefix: bool = False,
    tree: str | None = None,
    format: str | None = None,
    device: str | Device = "cpu",
    storage_options: Mapping[str, Any] | None = None,
) -> Any:
    """Opens a Parquet, Arrow, JSON or ROOT file. A column is read when a result first needs it, except in JSON.

    `path` may also be a folder, a glob, a URL (through fsspec and its `storage_options`, unless it is plain HTTP), or a
    binary file object, which must stay open. The result is an `Array`, or a `Record` if the file is one JSON object.

    `columns` keeps some fields: a dot goes into a record, and `*` stands for any part of a name. `rows`, such as
    `range(1000, 2000)`, keeps some rows. `group_by_prefix` makes `Jet_pt` and `Jet_eta` one list of records, `Jet`.
    `tree` names a TTree or an RNTuple. `format` overrides the extension.
    """
    if isinstance(path, list | tuple):
        raise TypeError(
            "open takes one file, folder or glob; gawky.map_reduce takes a list, and ak.concatenate joins arrays"
        )
    name, source = named(path, storage_options)
    options = Options(
        format=format,
        columns=None if columns is None else field_path(columns),
        group_by_prefix=group_by_prefix,
        tree=tree,
        rows=None if rows is None else _bounds(rows),
        device=device_of(device),
        opener=None if source is None else lambda _: source,
    )
    return wrap(_native.open(name, options))


def _bounds(rows: range | slice | tuple[int, int]) -> tuple[int, int | None]:
    span = slice(*rows) if isinstance(rows, tuple) else rows
    if not isinstance(span, range | slice):
        raise TypeError(f"rows is a range, such as range(1000), not {rows!r}")
    if span.step not in (None, 1) or min(span.start or 0, span.stop or 0) < 0:
        raise ValueError("rows must be consecutive, and counted from the first")
    return span.start or 0, span.stop


def _rows(array: Any) -> Handle:
    """As one record, a dict of arrays would be built item by item, and be one row of the file."""
    return handle(Array(array) if isinstance(array, dict) and has_arrays(array) else array)


def save(
    array: Any, path: str | os.PathLike[str], *, format: str | None = None, compression: str | None = None
) -> None:
    """Writes `.parquet`, `.arrow`, `.arrows`, `.json` or `.jsonl`. An old file stays until the new one is whole.

    A dict of gawky's arrays of one length is written as columns. `compression` is "none", "snappy", "lz4", "zstd" or
    "gzip". Arrow files take "lz4" and "zstd", and JSON "gzip".
    """
    _native.save(_rows(array), path, (format, compression))


class Writer:
    """Writes the rows of many arrays to one file, in bounded memory. The arguments are those of `gawky.save`.

    The file appears when the `with` block ends. If that is by an exception, there is none, and an old one stays.
    """

    __module__ = "gawky"

    def __init__(
        self, path: str | os.PathLike[str], *, format: str | None = None, compression: str | None = None
    ) -> None:
        self._native = _native.Writer(path, (format, compression))

    def write(self, rows: Any) -> None:
        """Adds rows, which have the type of those before them."""
        self._native.write(_rows(rows))

    def close(self) -> None:
        """Completes the file, and gives it its name."""
        self._native.close(True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, raised: type[BaseException] | None, *_: object) -> None:
        self._native.close(raised is None)
