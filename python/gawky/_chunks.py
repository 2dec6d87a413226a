"""Cutting files into chunks that any process can open."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import _native
from ._array import Array
from ._handles import handle

# The type of a branch that the native reader cannot read.
_UNREADABLE = "?unknown"


@dataclass(frozen=True)
class Chunk:
    path: str
    # Its number among the native reader's chunks, or the entries that Uproot reads.
    part: int | range

    def __str__(self) -> str:
        part = f"chunk {self.part}" if isinstance(self.part, int) else f"entries {self.part.start} to {self.part.stop}"
        return f"{part} of {self.path!r}"


@dataclass(frozen=True)
class Reader:
    rows: int
    format: str | None
    columns: list[str] | None
    group_by_prefix: bool
    tree: str | None

    def chunks(self, path: str) -> list[Chunk]:
        """At least one, even for a file with no rows."""
        if not self._needs_uproot(path):
            count = _native.count_chunks(path, self._options(), self.rows)
            return [Chunk(path, number) for number in range(count)]
        with _in_uproot(path) as file:
            entries = self._table(file).num_entries
        starts = range(0, max(entries, 1), self.rows)
        return [Chunk(path, range(start, min(start + self.rows, entries))) for start in starts]

    def open(self, chunk: Chunk) -> Array:
        if isinstance(chunk.part, int):
            return Array._of(_native.open_chunk(chunk.path, self._options(), self.rows, chunk.part))
        with _in_uproot(chunk.path) as file:
            entries = {"entry_start": chunk.part.start, "entry_stop": chunk.part.stop}
            flat = self._table(file).arrays(**entries, **self._branches())
        return Array._of(_native.arrange(handle(flat), self._options()))

    def _options(self) -> tuple[str | None, list[str] | None, bool, str | None]:
        return self.format, self.columns, self.group_by_prefix, self.tree

    def _needs_uproot(self, path: str) -> bool:
        """Without Uproot, the native reader's error says that Uproot would read it."""
        if (self.format or Path(path).suffix.lower()[1:]) != "root" or not find_spec("uproot"):
            return False
        try:
            return _UNREADABLE in _native.open(path, self._options()).item_type()
        except ValueError:
            return True
        except IndexError:
            # A column is missing, or else the tree is an RNTuple.
            if self.tree is None:
                raise
            return True

    def _table(self, file: Any) -> Any:
        """As in the native reader, it is by default the only one, or else `Events`."""
        found = file.keys(filter_classname=["TTree", "ROOT::RNTuple"], cycle=False)
        return file[self.tree or (found[0] if len(found) == 1 else "Events")]

    def _branches(self) -> dict[str, list[str]]:
        """Patterns for every branch that `columns` may select from."""
        if self.columns is None:
            return {}
        patterns = []
        for column in self.columns:
            first, _, rest = column.partition(".")
            patterns += [column, first, f"{first}.*"]
            if self.group_by_prefix:
                patterns.append(f"{first}_{rest.partition('.')[0] or '*'}")
        return {"filter_name": patterns}


def _in_uproot(path: str) -> Any:
    import uproot

    # In a string, Uproot would take a colon to start a URL or an object's name.
    return uproot.open(Path(path))
