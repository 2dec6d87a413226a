"""Sharing on CUDA. `scripts/cuda-stand-in` runs all of it but what needs CuPy."""

import os
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import pytest

import gawky


@pytest.fixture
def cuda() -> gawky.Device:
    try:
        return gawky.Device("cuda")
    except RuntimeError as error:
        if "cuda" in os.environ.get("GAWKY_REQUIRE", ""):
            raise
        pytest.skip(str(error))


def test_an_array_on_cuda_stays_there(cuda: gawky.Device) -> None:
    array = gawky.Array([[1, 2], [3, 4], [5, 6]], device=cuda) * 10
    downloaded = cuda.counters()["bytes_downloaded"]
    again = gawky.from_dlpack(array)
    interface = array.__cuda_array_interface__
    # Only a regular type announces itself as a tensor.
    assert not hasattr(array, "__dlpack_device__")
    assert (again.__dlpack_device__(), again.device, again.typestr) == ((2, 0), cuda, "3 * 2 * int64")
    assert (interface["shape"], interface["typestr"], interface["strides"]) == ((3, 2), "<i8", None)
    # PyTorch refuses one that is read-only, so each is a copy.
    other = again.__cuda_array_interface__
    assert (other["data"][1], other["shape"]) == (False, (3, 2)) and other["data"] != interface["data"]
    # Only the least and the greatest length of the lists come back.
    assert cuda.counters()["bytes_downloaded"] - downloaded < 6 * 8
    assert np.from_dlpack(again + 1, device="cpu").tolist() == [[11, 21], [31, 41], [51, 61]]
    assert not hasattr(gawky.Array([[1], []], device=cuda), "__cuda_array_interface__")


def test_cupy_arrays_come_and_go_on_their_device(cuda: gawky.Device) -> None:
    cupy = pytest.importorskip("cupy", reason="the round trip needs CuPy and an NVIDIA GPU")
    with cupy.cuda.Stream(non_blocking=True):
        source = cupy.arange(6).reshape(3, 2) * 10
        array = gawky.from_dlpack(source, copy=False)
        assert (array.typestr, array.device) == ("3 * 2 * int64", cuda)
        assert cupy.from_dlpack(array, copy=False).data.ptr == source.data.ptr
        cupy.asarray(array)[:] = cupy.from_dlpack(array)[:] = 0
        assert cupy.asarray(ak.sum(array, axis=1)).tolist() == [10, 50, 90]
        assert cupy.from_dlpack(gawky.from_dlpack(source.T) + 1).tolist() == [[1, 21, 41], [11, 31, 51]]


@pytest.mark.parametrize("library", ["cuda_nvrtc/lib/libnvrtc.so.12", "cu13/lib/libnvrtc.so.13"])
def test_a_wheel_of_nvrtc_joins_the_search_without_ending_it(library: str, tmp_path: Path) -> None:
    (tmp_path / "nvidia" / library).parent.mkdir(parents=True)
    (tmp_path / "nvidia" / library).touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GAWKY_NVRTC")}
    program = f"""if True:
        import os, sys
        sys.path.append({str(tmp_path)!r})
        import gawky
        assert {str(tmp_path)!r} in os.environ["GAWKY_NVRTC_PACKAGES"].split(os.pathsep)
        assert "GAWKY_NVRTC" not in os.environ"""
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
