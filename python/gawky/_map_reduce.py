"""One function over the chunks of many files, in this process or on a Dask cluster."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ._array import Array
from ._chunks import Chunk, Reader
from ._files import Options
from ._handles import device_of, field_path
from ._merge import merged, refuse_ambiguous, settled
from ._native import Device
from ._sources import File
from ._statistics import watching

if TYPE_CHECKING:
    from distributed import Client

# How many results one task merges.
_FAN_IN = 8

_Result = TypeVar("_Result")


def map_reduce(
    function: Callable[[Array], _Result],
    files: File | Iterable[File],
    *,
    client: Client | None = None,
    device: str | Sequence[str] = "auto",
    chunk_rows: int = 1 << 20,
    merge: Callable[[_Result, _Result], _Result] | None = None,
    progress: bool = True,
    columns: str | Iterable[str] | None = None,
    group_by_prefix: bool = False,
    tree: str | None = None,
    format: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> _Result:
    """Calls `function` on each chunk of the files, and merges its results in the order of the rows.

    `files` are whatever `gawky.open` takes, and every chunk has their common type: a column that some files lack is
    missing in their rows. With a Dask `client` each chunk is a task, and without one they run here. The result is the
    same either way. `device` is opened by each worker; if it is a list, a machine's workers take its names in turn.

    Unless `merge` is given, arrays of gawky and Awkward and plain lists are concatenated; dicts, tuples and lists of
    histograms are merged item by item; sets are united; and histograms, numbers and NumPy's arrays are added. Booleans,
    strings, maxima and means need a `merge`. The last five options are `gawky.open`'s.
    """
    is_one = isinstance(files, str | os.PathLike) or hasattr(files, "read") or hasattr(files, "path")
    given: list[Any] = [files] if is_one else list(cast(Iterable[File], files))
    devices = [device] if isinstance(device, str) else list(device)
    if not given or not devices or chunk_rows < 1:
        raise ValueError("map_reduce needs at least one file, one device and one row in a chunk")
    options = Options(format, None if columns is None else field_path(columns), group_by_prefix, tree)
    reader = Reader(chunk_rows, options, storage_options)
    if client is not None:
        return _on_cluster(function, merge, reader, given, devices, progress, client)
    chunks = [chunk for file in given for found in reader.find(file) for chunk in reader.chunks(found)]
    job = _Job(function, merge, reader.in_common_type(chunks), len(chunks))
    with _bar(len(chunks), progress) as bar:

        def process(chunk: Chunk) -> Any:
            result = job.process(chunk, device_of(devices[0]))
            bar.update()
            return result

        return _tree(map(process, chunks), len(chunks), job.combine)


@dataclass(frozen=True)
class _Job:
    function: Callable[[Array], Any]
    merge: Callable[[Any, Any], Any] | None
    reader: Reader
    chunks: int

    def process(self, chunk: Chunk, device: Device) -> Any:
        try:
            with watching() as statistics:
                result = self.reader.apply(lambda rows: settled(self.function(rows)), chunk, device)
        except Exception as error:
            error.add_note(f"in {chunk}")
            raise
        if self.merge is None and self.chunks > 1:
            refuse_ambiguous(result, statistics)
        return result

    def combine(self, results: Sequence[Any]) -> Any:
        if not (given := [result for result in results if result is not None]):
            return None
        return settled(merged(given) if self.merge is None else reduce(self.merge, given))


def _tree(leaves: Iterator[Any], count: int, combine: Callable[[list[Any]], Any]) -> Any:
    """Its shape depends only on `count`, so floats round alike in every run. It holds few results at a time."""

    def level(below: Iterator[Any]) -> Iterator[Any]:
        while group := list(islice(below, _FAN_IN)):
            yield combine(group) if len(group) > 1 else group[0]

    while count > 1:
        leaves, count = level(leaves), -(-count // _FAN_IN)
    return next(leaves)


def _bar(chunks: int, is_shown: bool) -> Any:
    from tqdm.auto import tqdm

    return tqdm(total=chunks, unit="chunk", disable=not is_shown)


def _on_cluster(
    function: Callable[[Array], Any],
    merge: Callable[[Any, Any], Any] | None,
    reader: Reader,
    files: list[File],
    devices: list[str],
    progress: bool,
    client: Client,
) -> Any:
    from distributed import as_completed

    # Only the workers need to see the files. No task is pure, since a file may have changed since the last run.
    found = list(chain.from_iterable(client.gather(client.map(reader.find, files, pure=False))))
    chunks = list(chain.from_iterable(client.gather(client.map(reader.chunks, found, pure=False))))
    job = _Job(function, merge, client.submit(reader.in_common_type, chunks, pure=False).result(), len(chunks))
    leaves = client.map(_process, chunks, job=job, devices=devices, pure=False)
    root = _tree(iter(leaves), len(leaves), lambda group: client.submit(job.combine, group, pure=False))
    # Dask keeps a result for as long as its future is held here.
    finished = as_completed(leaves, loop=client.loop)
    del leaves
    try:
        with _bar(len(chunks), progress) as bar:
            for leaf in finished:
                if leaf.status == "error":
                    leaf.result()
                bar.update()
        return root.result()
    finally:
        finished.clear()
        root.release()


def _process(chunk: Chunk, job: _Job, devices: list[str]) -> Any:
    from distributed import get_client, get_worker

    worker, turn = get_worker(), 0
    if len(devices) > 1:
        everyone = get_client().scheduler_info(n_workers=-1)["workers"]
        host = everyone[worker.address]["host"]
        turn = sorted(str(other["name"]) for other in everyone.values() if other["host"] == host).index(
            str(worker.name)
        )
    return job.process(chunk, _workers_device(devices[turn % len(devices)], worker.state.nthreads))


@cache
def _workers_device(name: str, threads: int) -> Device:
    """On the CPU a worker keeps to its own number of threads, since others share the machine."""
    return Device(name, threads=threads)
