"""Uproot, for the parts of a ROOT file that the native reader cannot read."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from . import _native
from ._sources import Source

_TREE_CLASSES = ["TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple"]


def may_help(name: str, format: str | None) -> bool:
    return (format or Path(_native.redacted(name)).suffix.lower()[1:]) == "root" and find_spec("uproot") is not None


@dataclass(frozen=True)
class Unread:
    """A field that the native reader cannot read, and its column's name in the file, before any grouping."""

    path: list[str]
    column: str


def count(name: str, source: Source | None, tree: str | None) -> int | None:
    """The tree's entries, or `None` if Uproot cannot open it either, and the native reader's error should stand."""
    try:
        with _opened(name, source, tree) as table:
            return int(table.num_entries)
    except Exception:  # noqa: BLE001
        return None


@dataclass(frozen=True)
class Tree:
    """Some entries of a TTree or an RNTuple."""

    name: str
    source: Source | None
    tree: str | None
    entries: range

    def column(self, column: str) -> Any:
        """`None` if Uproot cannot give it as an Awkward array."""
        with _opened(self.name, self.source, self.tree) as table:
            try:
                return table[column].array(entry_start=self.entries.start, entry_stop=self.entries.stop)
            except OSError:
                raise
            except Exception:  # noqa: BLE001
                return None

    def columns(self, columns: list[str] | None, group_by_prefix: bool) -> Any:
        """Every branch that `columns` may select from."""
        patterns = []
        for column in columns or []:
            first, _, rest = column.partition(".")
            patterns += [column, first, f"{first}.{rest or '*'}"]
            if group_by_prefix:
                patterns.append(f"{first}_{rest.partition('.')[0] or '*'}")
        with _opened(self.name, self.source, self.tree) as table:
            branches = {"filter_name": patterns} if patterns else {}
            return table.arrays(entry_start=self.entries.start, entry_stop=self.entries.stop, **branches)


@contextmanager
def _opened(name: str, source: Source | None, tree: str | None) -> Iterator[Any]:
    import uproot

    # The bytes come through gawky's own sources, so a URL's credentials never reach Uproot or its messages.
    with uproot.open(_Seekable(source or _native.FileBytes(name))) as file:
        yield file[tree or _default_tree(file.keys(filter_classname=_TREE_CLASSES, cycle=False))]


def _default_tree(trees: list[str]) -> str:
    """As in the native reader: the only one, or the only one outside any directory, or else `Events`."""
    outermost = [name for name in trees if "/" not in name]
    return next((names[0] for names in (trees, outermost) if len(names) == 1), "Events")


class _Seekable(io.RawIOBase):
    def __init__(self, source: Source) -> None:
        self._source, self._size, self._position = source, source.size(), 0

    def seekable(self) -> bool:
        return True

    def readable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = max(self._size - self._position, 0)
        data = self._source.read(self._position, left if size < 0 else min(size, left))
        self._position += len(data)
        return data
