"""Finding the NVRTC that `gawky[cuda]` installs."""

import os
from importlib.util import find_spec
from pathlib import Path

_LIBRARIES = ["cuda_nvrtc/lib/libnvrtc.so.12", "cuda_nvrtc/bin/nvrtc64_120_0.dll"]


def announce() -> None:
    """Names it to the native library, whose own search cannot see an environment that has not been activated."""
    spec = find_spec("nvidia")
    for folder in spec and spec.submodule_search_locations or []:
        for library in filter(Path.is_file, (Path(folder, name) for name in _LIBRARIES)):
            os.environ.setdefault("GAWKY_NVRTC", str(library.absolute()))
