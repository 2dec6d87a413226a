"""Uproot's writer of histograms, which reads them through UHI's protocol and has no hook of its own."""

import sys


def is_writing() -> bool:
    """Whether it made the call to the function that asks."""
    return sys._getframe(2).f_globals.get("__name__") == "uproot.writing.identify"
