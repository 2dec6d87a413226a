"""One function over the chunks of many files, in this process or on a Dask cluster."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import chain, cycle, groupby, islice, repeat
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

from . import _samples
from ._chunks import Chunk, Reader
from ._files import Options, Writer
from ._handles import device_of, field_path
from ._merge import accepted, merged, settled, watched
from ._native import Device
from ._samples import Files
from ._sources import File

if TYPE_CHECKING:
    from distributed import Client

# How many results one task merges.
_FAN_IN = 8

_Result = TypeVar("_Result")


def map_reduce(
    function: Callable[..., _Result],
    files: Files,
    *,
    client: Client | None = None,
    device: str | Device | Sequence[str | Device] = "auto",
    chunk_rows: int = 1 << 20,
    merge: Callable[[_Result, _Result], _Result] | None = None,
    progress: bool = True,
    with_chunk: bool | None = None,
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
    Without a client, the devices of a list take the chunks in turn, and work at once.

    `files` may also be a dict of samples by name, each a `gawky.Sample` or plain files, with a common type of its own.
    Then, or if `with_chunk` is true, `function` is given a `gawky.Chunk` too: the sample, its metadata, file and rows.

    Unless `merge` is given, arrays of gawky and Awkward and plain lists are concatenated; dicts, tuples and lists of
    histograms are merged item by item; sets are united; and histograms, numbers and NumPy's arrays are added. Booleans,
    strings, maxima, means and ratios need a `merge`. The last five options are `gawky.open`'s.
    """
    options = Options(format, None if columns is None else field_path(columns), group_by_prefix, tree)
    jobs, devices = _jobs(function, files, with_chunk, chunk_rows, options, storage_options), _listed(device)
    if client is not None:
        return accepted(_on_cluster(jobs, merge, [str(device) for device in devices], progress, client))
    tasks = _tasks(jobs, merge is None)
    with closing(_in_order(tasks, devices, progress)) as results:
        return accepted(_tree(results, len(tasks), partial(_combine, merge)))


def skim(
    function: Callable[..., Any],
    files: Files,
    path: str | os.PathLike[str],
    *,
    compression: str | None = None,
    device: str | Device | Sequence[str | Device] = "auto",
    chunk_rows: int = 1 << 20,
    progress: bool = True,
    with_chunk: bool | None = None,
    columns: str | Iterable[str] | None = None,
    group_by_prefix: bool = False,
    tree: str | None = None,
    format: str | None = None,
    storage_options: Mapping[str, Any] | None = None,
) -> None:
    """Writes the array that `function` gives for each chunk to one file, in the order of the rows.

    It may give a dict of columns instead. Only a few chunks are in memory at once, and the file appears whole or not at
    all. `compression` is `gawky.save`'s, and the other options are `map_reduce`'s.
    """
    options = Options(format, None if columns is None else field_path(columns), group_by_prefix, tree)
    jobs = _jobs(function, files, with_chunk, chunk_rows, options, storage_options)
    tasks = _tasks(jobs, False)
    with Writer(path, compression=compression) as out, closing(_in_order(tasks, _listed(device), progress)) as results:
        for rows in results:
            if rows is not None:
                out.write(rows)


@dataclass(frozen=True)
class _Job:
    """The work on each chunk of one sample."""

    function: Callable[..., Any]
    reader: Reader
    sample: str
    metadata: Mapping[str, Any]
    merges_by_type: bool = False

    def process(self, chunk: Chunk, device: Device) -> Any:
        rows = chunk.entries if chunk.rows is None else chunk.rows
        is_told = self.reader.counts_rows and rows is not None
        origin = [_samples.Chunk(self.sample, self.metadata, chunk.file.name, cast(range, rows))] * is_told

        def result(events: Any) -> Any:
            compute = partial(self.function, events, *origin)
            return settled(watched(compute) if self.merges_by_type else compute())

        try:
            return self.reader.apply(result, chunk, device)
        except Exception as error:
            error.add_note(f"in {chunk}")
            raise


_Task: TypeAlias = tuple[_Job, Chunk]


def _jobs(
    function: Callable[..., Any],
    files: Files,
    with_chunk: bool | None,
    chunk_rows: int,
    options: Options,
    storage_options: Mapping[str, Any] | None,
) -> list[tuple[_Job, list[File]]]:
    if chunk_rows < 1:
        raise ValueError("there must be at least one row in a chunk")
    reader = Reader(
        chunk_rows, options, storage_options, isinstance(files, Mapping) if with_chunk is None else with_chunk
    )
    return [(_Job(function, reader, name, x.metadata), x.files) for name, x in _samples.samples_of(files).items()]


def _listed(device: str | Device | Sequence[str | Device]) -> list[str | Device]:
    if not (devices := [device] if isinstance(device, str | Device) else list(device)):
        raise ValueError("there must be at least one device")
    return devices


def _map_here(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return list(map(function, items))


def _tasks(
    jobs: list[tuple[_Job, list[File]]], merges_by_type: bool, each: Callable[..., list[Any]] = _map_here
) -> list[_Task]:
    """`each` is a `map` that runs wherever the files can be seen."""
    cut = []
    for job, files in jobs:
        found = list(chain.from_iterable(each(job.reader.find, files)))
        chunks = list(chain.from_iterable(each(job.reader.chunks, found)))
        cut.append((replace(job, reader=each(job.reader.in_common_type, [chunks])[0]), chunks))
    is_merged = merges_by_type and sum(len(chunks) for _, chunks in cut) > 1
    return [task for job, chunks in cut for task in zip(repeat(replace(job, merges_by_type=is_merged)), chunks)]


def _in_order(tasks: list[_Task], names: list[str | Device], progress: bool) -> Generator[Any, None, None]:
    """Each of several devices is driven by a thread of its own, and is at most two chunks ahead."""
    devices = list(map(device_of, names))
    with _bar(len(tasks), progress) as bar, ExitStack() as threads:
        if len(devices) == 1:
            for job, chunk in tasks:
                result = job.process(chunk, devices[0])
                bar.update()
                yield result
            return
        lanes = [(ThreadPoolExecutor(1), device) for device in devices]
        for thread, _ in lanes:
            threads.callback(thread.shutdown, cancel_futures=True)
        started = (
            thread.submit(job.process, chunk, device) for (job, chunk), (thread, device) in zip(tasks, cycle(lanes))
        )
        pending = deque(islice(started, 2 * len(lanes)))
        while pending:
            result = pending.popleft().result()
            bar.update()
            pending.extend(islice(started, 1))
            yield result


def _combine(merge: Callable[[Any, Any], Any] | None, results: Sequence[Any]) -> Any:
    if not (given := [result for result in results if result is not None]):
        return None
    return settled(merged(given) if merge is None else reduce(merge, given))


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
    jobs: list[tuple[_Job, list[File]]],
    merge: Callable[[Any, Any], Any] | None,
    devices: list[str],
    progress: bool,
    client: Client,
) -> Any:
    from distributed import as_completed

    # Only the workers need to see the files. No task is pure, since a file may have changed since the last run.
    tasks = _tasks(jobs, merge is None, lambda function, items: client.gather(client.map(function, items, pure=False)))
    leaves = []
    for _, of_sample in groupby(tasks, lambda task: task[0].sample):
        (job, *_), chunks = zip(*of_sample, strict=True)
        leaves += client.map(_process, chunks, job=job, devices=devices, pure=False)
    root = _tree(iter(leaves), len(leaves), lambda group: client.submit(partial(_combine, merge), group, pure=False))
    # Dask keeps a result for as long as its future is held here.
    finished = as_completed(leaves, loop=client.loop)
    del leaves
    try:
        with _bar(len(tasks), progress) as bar:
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
