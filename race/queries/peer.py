"""Times one query in one peer, in a process of its own: python -m race.queries.peer ENGINE FILE QUERY THREADS REPEATS

A peer is a module with `load(collections, query, threads)`, which puts the columns in its own form, and
`run(loaded, query, threads)`, which gives the counts. The line that is printed is like that of `gawky adl --json`.
"""

import json
import sys
import time
import timeit
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from race.queries.specification import INPUTS


class Collection(NamedTuple):
    offsets: Any  # None for a record, such as MET
    fields: dict[str, Any]


def buffers(collections: dict[str, Collection]) -> list[Any]:
    """The arguments of a hand-written loop."""
    return [x for offsets, fields in collections.values() for x in (offsets, *fields.values()) if x is not None]


def count_events(collections: dict[str, Collection]) -> int:
    offsets, fields = next(iter(collections.values()))
    return len(fields["pt"]) if offsets is None else len(offsets) - 1


def read(path: str, query: int) -> dict[str, Collection]:
    file = pq.ParquetFile(path)
    leaves = [file.schema.column(number).path.split(".") for number in range(len(file.schema))]
    collections = {}
    for name, listed in INPUTS[query].items():
        wanted = [".".join(leaf) for leaf in leaves if leaf[0] == name and leaf[-1] in listed.split()]
        records, offsets = file.read(wanted, use_threads=False)[name].combine_chunks(), None
        if name != "MET":
            offsets, records = np.asarray(records.offsets, np.uint32), pc.list_flatten(records)
        dtypes = {field: np.int32 if field == "charge" else np.float32 for field in listed.split()}
        collections[name] = Collection(offsets, {f: np.asarray(records.field(f), dtype) for f, dtype in dtypes.items()})
    return collections


def main() -> None:
    engine, path = import_module(f"race.queries.in_{sys.argv[1]}"), sys.argv[2]
    query, threads, repeats = map(int, sys.argv[3:])
    start = time.perf_counter()
    loaded = engine.load(read(path, query), query, threads)
    counts = engine.run(loaded, query, threads)
    first = time.perf_counter() - start
    best = min(timeit.repeat(lambda: engine.run(loaded, query, threads), number=1, repeat=repeats))
    print(json.dumps({"file_seconds": first, "compute_seconds": best, "histograms": [{"counts": x} for x in counts]}))


if __name__ == "__main__":
    main()
