"""File objects and fsspec's URLs, as the sources of byte ranges that the native readers take."""

import io
import os
import threading
from collections.abc import Mapping
from typing import IO, Any, Protocol, TypeAlias

File: TypeAlias = str | os.PathLike[str] | IO[bytes]

# What fsspec's file systems call the things that change with a file's contents.
_STAMPS = ("size", "ETag", "etag", "generation", "mtime", "LastModified", "last_modified", "updated", "created")


class Source(Protocol):
    """`gawky::ByteSource`. Several threads call it at once."""

    def size(self) -> int: ...
    def read(self, start: int, size: int) -> bytes: ...
    def version(self) -> str: ...


def is_fsspec_url(name: str) -> bool:
    """gawky has its own client for plain HTTP."""
    scheme, is_url, _ = name.partition("://")
    return bool(is_url) and scheme.lower() not in ("http", "https")


def named(file: Any, storage_options: Mapping[str, Any] | None) -> tuple[str, Source | None]:
    """A file's name, and its source unless the native library opens it by that name."""
    if hasattr(file, "read"):
        names = (getattr(file, attribute, None) for attribute in ("name", "path"))
        return next((name for name in names if isinstance(name, str)), "<file object>"), FileObject(file)
    # An `OpenFile` of fsspec's, or a `UPath`.
    if hasattr(file, "fs") and hasattr(file, "path") and not isinstance(file, str):
        return file.path, Stored(file.fs, file.path)
    name = os.fspath(file)
    return name, (Stored.at(name, storage_options) if is_fsspec_url(name) or storage_options else None)


class FileObject:
    def __init__(self, file: Any) -> None:
        if isinstance(file, io.TextIOBase):
            file = getattr(file, "buffer", None) or io.BytesIO(file.read().encode())
        is_seekable = hasattr(file, "seek") and getattr(file, "seekable", lambda: True)()
        self._file = file if is_seekable else io.BytesIO(file.read())

    # One object may be opened twice, and it has one position.
    _locks = tuple(threading.Lock() for _ in range(61))

    @property
    def _lock(self) -> threading.Lock:
        return self._locks[id(self._file) % len(self._locks)]

    def size(self) -> int:
        with self._lock:
            self._file.seek(0, io.SEEK_END)
            return int(self._file.tell())

    def read(self, start: int, size: int) -> bytes:
        """A raw stream may give less than it is asked for."""
        parts = []
        with self._lock:
            self._file.seek(start)
            while size > 0 and (part := self._file.read(size)):
                parts.append(part)
                size -= len(part)
        return b"".join(parts)

    def version(self) -> str:
        try:
            status = os.fstat(self._file.fileno())
        except (AttributeError, io.UnsupportedOperation):
            return str(self.size())
        return f"{status.st_size} {status.st_mtime_ns}"


class Stored:
    """A file in one of fsspec's file systems, which see to their own time-outs and retries."""

    def __init__(self, system: Any, path: str) -> None:
        self._system, self._path = system, path

    @classmethod
    def at(cls, url: str, storage_options: Mapping[str, Any] | None) -> "Stored":
        try:
            import fsspec
        except ImportError:
            raise ImportError("a URL of this kind is read through fsspec: pip install fsspec") from None
        return cls(*fsspec.core.url_to_fs(url, **(storage_options or {})))

    def size(self) -> int:
        about = self._system.info(self._path)
        if about["type"] == "directory":
            raise IsADirectoryError("this is a folder, and a URL must name one file")
        return int(about["size"])

    def read(self, start: int, size: int) -> bytes:
        return bytes(self._system.cat_file(self._path, start=start, end=start + size))

    def version(self) -> str:
        self._system.invalidate_cache(self._path)
        about = self._system.info(self._path)
        return str([about.get(stamp) for stamp in _STAMPS])
