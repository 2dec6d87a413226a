import os

import pytest

import gawky


@pytest.fixture(params=["cpu", "wgpu"])
def device(request: pytest.FixtureRequest) -> gawky.Device:
    """Each device in turn. A missing one is skipped, unless GAWKY_REQUIRE names it."""
    try:
        return gawky.Device(request.param)
    except RuntimeError as error:
        if request.param in os.environ.get("GAWKY_REQUIRE", ""):
            raise
        pytest.skip(str(error))
