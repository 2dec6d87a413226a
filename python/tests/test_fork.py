"""A forked worker gives the right answer or an error. Each case is a process of its own, since its history matters."""

import os
import subprocess
import sys
import textwrap

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

PRELUDE = """
import multiprocessing
from concurrent.futures import ThreadPoolExecutor
import awkward as ak, gawky, numpy as np

inherited = gawky.Array(ak.unflatten(np.ones(2_000_000), 4))

def total(array):
    return float(ak.sum(array)), float(ak.sum(inherited * 2))

def in_pool(argument):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(total, [argument]).get(60)

def assert_refused(argument):
    try:
        in_pool(argument)
    except RuntimeError as error:
        assert "spawn" in str(error)
    else:
        raise AssertionError("it was not refused")

assert ak.sum(inherited) == 2_000_000
"""


def run(script: str) -> None:
    program = PRELUDE + textwrap.dedent(script)
    subprocess.run([sys.executable, "-c", program], env=os.environ | {"RAYON_NUM_THREADS": "2"}, check=True)


def test_the_cpu_works_after_a_fork() -> None:
    run("assert in_pool(gawky.Array([1, 2])) == (3, 4_000_000)")


def test_the_cpu_works_after_a_fork_whatever_else_was_open() -> None:
    run("""
        for device in gawky.devices():
            assert ak.sum(gawky.Array([1, 2], device=device)) == 3
        assert in_pool(gawky.Array([1, 2], device=device)) == (3, 4_000_000)
    """)


def test_a_device_whose_threads_are_gone_is_refused() -> None:
    run("""
        inherited = inherited.to_device(gawky.Device("cpu", threads=2))
        assert_refused(gawky.Array([1, 2]))
    """)


def test_a_fork_during_a_call_is_refused_at_the_first_use_and_not_in_unpickling() -> None:
    run("""
        def fork_meanwhile(x):
            with ThreadPoolExecutor() as threads:
                threads.submit(assert_refused, argument).result()
            return x

        for argument in (gawky.Array([1, 2]), gawky.Record({"x": 1}, attrs={"a": 1})):
            assert gawky.grad(fork_meanwhile)(1.0) == 1
    """)
