"""gawky's Forth machine, beside Awkward's."""

import argparse
import json
import random
import struct
import sys
import tempfile
import timeit
from pathlib import Path

from awkward.forth import ForthMachine64

from race.programs import example, output
from race.report import Report

ROWS = 500_000
REPEATS = 21


def until_end(declarations: str, body: str) -> str:
    return f"input data {declarations} begin {body} data end until"


def workloads() -> dict[str, tuple[str, bytes]]:
    rng = random.Random(0)
    counts = [rng.randrange(8) for _ in range(ROWS)]
    lists = b"".join(struct.pack(f">i{n}f", n, *range(n)) for n in counts)
    records = b"".join(bytes([0x80 + n, n, 2 * n]) + b"a" * n + bytes(8) for n in counts)
    words = [None, True, 1234567, 3.25, "some text"]
    text = " ".join(json.dumps(rng.choice(words)) for _ in counts).encode()
    return {
        "arithmetic": (
            "input data 0 5000000 0 do i dup * + 1023 and loop",
            b"",
        ),
        "recursion": (
            "input data : fib dup 1 > if 1- dup 1- fib swap fib + then ; 30 fib",
            b"",
        ),
        "one number at a time": (
            until_end("output y int32", "data i-> y"),
            rng.randbytes(16 * ROWS),
        ),
        "one bulk read": (
            "input data output y float64 data len 4 / data #!f-> y",
            bytes(64 * ROWS),
        ),
        "big-endian lists": (
            until_end(
                "output o int64 output y float32",
                "data !i-> stack dup o +<- stack data #!f-> y",
            ),
            lists,
        ),
        "Avro-like records": (
            until_end(
                "output n int64 output o int64 output s uint8 output y float64",
                "data zigzag-> n data zigzag-> stack dup o +<- stack data #B-> s data d-> y",
            ),
            records,
        ),
        "packed bits": (
            "input data output y int32 data len 8 * 11 / data #11bit-> y",
            rng.randbytes(8 * ROWS),
        ),
        "JSON values": (
            until_end(
                "output o int64 output s uint8 output y float64",
                'data skipws data enum s" null" s" true" s" \\"" case'
                " 0 of endof 1 of endof"
                " 2 of -1 data skip data quotedstr-> s o +<- stack endof"
                " data textfloat-> y endcase",
            ),
            text,
        ),
    }


def race(source: str, data: bytes) -> tuple[float, float]:
    machine, inputs = ForthMachine64(source), {"data": bytearray(data)}
    theirs = min(timeit.repeat(lambda: machine.run(inputs), number=1, repeat=REPEATS))
    with tempfile.TemporaryDirectory() as folder:
        program, file = Path(folder, "program"), Path(folder, "data")
        program.write_text(source)
        file.write_bytes(data)
        printed = output(example("forth"), program, file)
    timing, *outputs = printed.splitlines()
    expected = [f"{key}: {len(y)} * {y.dtype}" for key, y in machine.outputs.items()]
    if sorted(outputs) != sorted(expected):
        sys.exit(f"gawky's outputs are {outputs}, and Awkward's {expected}")
    return float(timing.split()[0]), theirs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--each", type=float, default=0, help="floor for every ratio")


def run(args: argparse.Namespace, report: Report) -> None:
    report.heading("program", "Awkward, ms", "gawky, ms", "ratio")
    for name, (source, data) in workloads().items():
        ours, theirs = race(source, data)
        report.row(name, 1e3 * theirs, 1e3 * ours, theirs / ours)
        report.require(f"the ratio of {name}", theirs / ours, args.each)
