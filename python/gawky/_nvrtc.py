"""Finding the NVRTC that pip has installed."""

import os
from importlib.util import find_spec
from pathlib import Path


def announce() -> None:
    """Adds the folders that hold NVIDIA's wheels to the native library's search.

    That search knows the wheels for CUDA 12 and 13, and which suits the driver, but cannot see an environment that has
    not been activated.
    """
    spec = find_spec("nvidia")
    if folders := [str(Path(folder).absolute().parent) for folder in spec and spec.submodule_search_locations or []]:
        os.environ["GAWKY_NVRTC_PACKAGES"] = os.pathsep.join(folders)
