"""Named groups of files, and what a chunk knows of its origin."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias, cast

from ._sources import File


class Sample:
    """Files that belong together, such as one simulated process, with any values of the user's."""

    __module__ = "gawky"

    def __init__(self, files: File | Iterable[File], **metadata: Any) -> None:
        is_one = isinstance(files, str | os.PathLike) or hasattr(files, "read") or hasattr(files, "path")
        self.files: list[Any] = [files] if is_one else list(cast(Iterable[File], files))
        self.metadata = metadata


@dataclass(frozen=True)
class Chunk:
    """Where some rows come from. Plain files are one sample, with the empty name."""

    __module__ = "gawky"
    sample: str
    metadata: Mapping[str, Any]
    file: str
    rows: range


Files: TypeAlias = File | Iterable[File] | Mapping[str, Sample | File | Iterable[File]]


def samples_of(files: Files) -> dict[str, Sample]:
    named: Mapping[str, Any] = files if isinstance(files, Mapping) else {"": files}
    samples = {name: given if isinstance(given, Sample) else Sample(given) for name, given in named.items()}
    if not samples or not all(sample.files for sample in samples.values()):
        raise ValueError("there must be at least one file, and one in each sample")
    return samples
