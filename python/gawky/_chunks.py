"""Cutting files into chunks that any process can open."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from . import _native, _uproot
from ._array import Array
from ._files import Options
from ._handles import handle
from ._native import Device
from ._sources import File, Source, Stored, named

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Found:
    """One file, of those that a folder or a glob may stand for."""

    name: str
    partition: str
    source: Source | None


@dataclass(frozen=True)
class Chunk:
    file: Found
    number: int
    # Its entries, if Uproot may be needed.
    entries: range | None = None
    # Whether the native reader opens the file at all.
    is_native: bool = True
    # Its rows, if they were asked for and are not its entries.
    rows: range | None = None

    def __str__(self) -> str:
        return f"chunk {self.number} of {_native.redacted(self.file.name)!r}"


@dataclass(frozen=True)
class Reader:
    rows: int
    options: Options
    storage_options: Mapping[str, Any] | None
    # Whether each chunk is told its rows, for which a JSON file is read once more.
    counts_rows: bool = False

    def find(self, file: File) -> list[Found]:
        name, source = named(file, self.storage_options)
        if source is not None:
            return [Found(name, "", source)]
        return [Found(path, partition, None) for path, partition in _native.find_files(name, self.options)]

    def chunks(self, file: Found) -> list[Chunk]:
        """At least one, even for a file with no rows."""
        options = self._options(file)
        if not _uproot.may_help(file.name, options.format):
            if self.counts_rows:
                ranges = _native.chunk_ranges(file.name, options, self.rows)
                return [Chunk(file, number, rows=range(*bounds)) for number, bounds in enumerate(ranges)]
            return [Chunk(file, number) for number in range(_native.count_chunks(file.name, options, self.rows))]
        try:
            ranges = _native.chunk_ranges(file.name, options, self.rows)
        except ValueError:
            if (entries := _uproot.count(file.name, file.source, options.tree)) is None:
                raise
            starts = enumerate(range(0, max(entries, 1), self.rows))
            return [Chunk(file, number, range(at, min(at + self.rows, entries)), False) for number, at in starts]
        return [Chunk(file, number, range(*bounds)) for number, bounds in enumerate(ranges)]

    def in_common_type(self, chunks: Sequence[Chunk]) -> "Reader":
        """A reader that gives all these chunks one type, however their files' columns drift."""
        files = [chunk.file for chunk in chunks if chunk.number == 0 and chunk.is_native]
        if len(files) < 2:
            return self
        # File objects may have one name, and the extension must stay last.
        names = [file.name if file.source is None else f"{number}: {file.name}" for number, file in enumerate(files)]
        sources = {name: file.source for name, file in zip(names, files, strict=True) if file.source is not None}
        opener = (lambda name: sources.get(name) or Stored.at(name, None)) if sources else None
        found = [(name, file.partition) for name, file in zip(names, files, strict=True)]
        common = _native.common_type(found, replace(self.options, opener=opener))
        return replace(self, options=replace(self.options, item_type=common))

    def apply(self, function: Callable[[Array], _Result], chunk: Chunk, device: Device) -> _Result:
        """Calls a function on a chunk's rows, and again if it has used a column that only Uproot can read."""
        file, options = chunk.file, replace(self._options(chunk.file), device=device)
        if chunk.entries is None:
            return function(Array._of(_native.open_chunk(file.name, options, self.rows, chunk.number)))
        tree = _uproot.Tree(file.name, file.source, options.tree, chunk.entries)
        if not chunk.is_native:
            flat = tree.columns(options.columns, options.group_by_prefix)
            return function(Array._of(_native.arrange(handle(flat), options)))

        rows = _native.open_chunk(file.name, options, self.rows, chunk.number)
        unread = [_uproot.Unread(*field) for field in _native.unreadable_fields(rows)]
        wanted = [] if options.columns is None else list(unread)
        while True:
            for field in wanted:
                unread.remove(field)
                # If Uproot cannot read it either, it stays an error of whatever uses it.
                if (values := tree.column(field.column)) is not None:
                    rows = _native.with_field(rows, field.path, handle(values))
            try:
                return function(Array._of(rows))
            except (TypeError, ValueError) as error:
                if not (wanted := [field for field in unread if field.column == getattr(error, "column", None)]):
                    raise

    def _options(self, file: Found) -> Options:
        source = file.source
        return replace(self.options, partition=file.partition, opener=None if source is None else lambda _: source)
