#!/usr/bin/env python3
"""Checks gawky's Forth machine against Awkward's, live.

    python scripts/forth_cross_check.py           recorded, random and Avro programs
    python scripts/forth_cross_check.py --record  answers tests/suite/forth/recorded.jsonl anew

Awkward answers each case, and `tests/suite/forth/recorded.rs`, which describes the format,
replays it.
"""

import json
import os
import random
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import awkward as ak
from awkward.forth import ForthMachine32, ForthMachine64

Case = dict[str, Any]

RECORDED = Path(__file__).parent.parent / "tests/suite/forth/recorded.jsonl"
RANDOM_PROGRAMS = 20_000
TYPES = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
TYPES += ["float32", "float64"]


def perform(machine: Any, case: Case) -> None:
    def inputs(text: str) -> dict[str, bytearray]:
        return {case.get("name", "x"): bytearray(text, "latin-1")}

    for action, *arguments in case.get("actions", [["run"]]):
        if action in ("run", "begin"):
            getattr(machine, action)(inputs(case["input"]) if "input" in case else {})
        elif action == "begin_again":
            machine.begin_again(inputs(arguments[0]), arguments[1])
        else:
            getattr(machine, action)(*arguments)


def answer(case: Case) -> Case:
    build = ForthMachine64 if case.get("bits") == 64 else ForthMachine32
    limits = {key: case[key] for key in ("stack_size", "recursion_depth") if key in case}
    try:
        machine = build(case["source"], **limits)
    except ValueError:
        return {"error": "compile"}
    found: Case = {}
    try:
        perform(machine, case)
    except ValueError as error:
        found["error"] = str(error).split("'")[1]
    found["stack"] = machine.stack
    if "error" not in found and not machine.is_done:
        found["paused"] = True
    if machine.variables:
        found["variables"] = machine.variables
    if machine.outputs:
        outputs = machine.outputs.items()
        found["outputs"] = {key: f"{y.dtype} {y.tobytes().hex()}" for key, y in outputs}
    if "input" in case and machine.is_ready:
        found["position"] = machine.input_position(case.get("name", "x"))
    return found


def random_words(rng: random.Random, depth: int = 0, loops: int = 0) -> str:
    """Avoids what docs/forth.md lists as differences."""

    def block(extra_loops: int = 0) -> str:
        return random_words(rng, depth + 1, loops + extra_loops)

    def read() -> str:
        code = rng.choice([*"bhiqnBHIQN", f"{rng.randint(1, 31)}bit"])
        word = f"{rng.choice(['', '!'])}{code}-> {rng.choice(['stack', 'y'])}"
        return rng.choice([f"x {word}", f"{rng.randint(-1, 4)} x #{word}"])

    def case() -> str:
        plus = rng.choice(["", "0 +"])
        arms = [f"{rng.randrange(4)} {plus} of {block()} endof" for _ in range(3)]
        return f"3 and case {' '.join(arms)} endcase"

    plain = "dup drop swap over rot nip tuck + - * negate 1+ 1- min max = <> > >= < <="
    plain += " 0= invert and or xor lshift rshift true false"
    phrases = [
        "v !",
        "v +!",
        "v @",
        "y <- stack",
        "y +<- stack",
        "y len",
        "3 and y dup",
    ]
    phrases += ["1 and y rewind", "x pos", "x end", "x len", "7 and x skip", "x skipws"]
    phrases += [
        "15 and x seek",
        "7 and x peek",
        "7 and /",
        "-7 mod",
        "5 /mod",
        "-7 mod abs",
    ]
    makers = [
        lambda: str(rng.choice([rng.randint(-9, 9), rng.randint(-(2**31), 2**31 - 1)])),
        lambda: rng.choice(plain.split()),
        lambda: rng.choice(phrases + list("ijk"[:loops]) * 5),
        read,
    ] * 3
    if depth < 3:
        makers += [
            lambda: f"if {block()} {rng.choice(['', 'else ' + block()])} then",
            lambda: f"{rng.randint(0, 4)} 0 do {block(1)} {rng.choice(['loop', '2 +loop'])}",
            case,
        ]
    return " ".join(rng.choice(makers)() for _ in range(rng.randrange(12 >> depth) + 1))


def random_case(rng: random.Random) -> Case:
    declarations = f"input x variable v output y {rng.choice(TYPES)}"
    return {
        "source": f"{declarations} : f {random_words(rng)} ; 1 2 3 4 5 f {random_words(rng)}",
        "input": rng.randbytes(100).decode("latin-1"),
        "bits": rng.choice([32, 64]),
    }


def zigzag(number: int) -> bytes:
    rest = (number << 1) ^ (number >> 63)
    groups = [rest >> shift & 0x7F for shift in range(0, rest.bit_length() or 1, 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def sized(data: bytes) -> bytes:
    return zigzag(len(data)) + data


def avro_value(schema: Any, rng: random.Random) -> bytes:
    if isinstance(schema, list):
        branch = rng.randrange(len(schema))
        return zigzag(branch) + avro_value(schema[branch], rng)
    match schema if isinstance(schema, str) else schema["type"]:
        case "null":
            return b""
        case "boolean":
            return bytes([rng.randrange(2)])
        case "int" | "long" as kind:
            return zigzag(rng.randint(-(2**30), 2**30) << (30 if kind == "long" else 0))
        case "float" | "double" as kind:
            return struct.pack("<" + kind[0], rng.gauss())
        case "string" | "bytes":
            return sized(b"gawky"[: rng.randrange(6)])
        case "fixed":
            return rng.randbytes(schema["size"])
        case "enum":
            return zigzag(rng.randrange(len(schema["symbols"])))
        case "array":
            items = [avro_value(schema["items"], rng) for _ in range(rng.randint(1, 4))]
            return zigzag(len(items)) + b"".join(items) + zigzag(0)
    return b"".join(avro_value(field["type"], rng) for field in schema["fields"])


def avro_schemas() -> list[Any]:
    def record(*types: Any) -> Any:
        fields = [{"name": f"f{n}", "type": kind} for n, kind in enumerate(types)]
        return {"type": "record", "name": "r", "fields": fields}

    simple = ["boolean", "int", "long", "float", "double", "string", "bytes"]
    named = [
        {"type": "enum", "name": "e", "symbols": ["a", "bc", "def"]},
        {"type": "fixed", "name": "f", "size": 3},
    ]
    # Awkward 2.15.1 misreads arrays of bytes, and unions without null.
    items = [*simple[:-1], record(*simple)]
    arrays = [{"type": "array", "items": kind} for kind in items]
    arrays.append({"type": "array", "items": arrays[1]})
    unions = [["null", kind] for kind in [*simple, record("int", "double")]]
    unions.append(["null", "double", "string"])
    return [record(kind, "int") for kind in [*simple, *named, *arrays, *unions]]


def avro_case(schema: Any, rng: random.Random) -> Case:
    """Takes the program that `ak.from_avro_file` writes, and feeds it as Awkward does."""
    rows, sync = 20, bytes(16)
    blocks = [b"".join(avro_value(schema, rng) for _ in range(rows)) for _ in range(2)]
    metadata = zigzag(1) + sized(b"avro.schema") + sized(json.dumps(schema).encode())
    body = b"".join(zigzag(rows) + sized(block) + sync for block in blocks)
    with (
        tempfile.NamedTemporaryFile(buffering=0) as file,
        mock.patch("awkward.forth.ForthMachine64", wraps=ForthMachine64) as spy,
    ):
        file.write(b"Obj\x01" + metadata + zigzag(0) + sync + body)
        assert len(ak.from_avro_file(file.name)) == 2 * rows
    first, second = (block.decode("latin-1") for block in blocks)
    go = [["stack_push", rows], ["resume"]]
    return {
        "source": spy.call_args.args[0],
        "bits": 64,
        "name": "stream",
        "input": first,
        "actions": [
            ["begin"],
            ["call", "init-out"],
            *go,
            ["begin_again", second, True],
            *go,
        ],
    }


def answered(cases: list[Case]) -> str:
    return "".join(json.dumps({**case, "answer": answer(case)}) + "\n" for case in cases)


def main() -> int:
    cases = [json.loads(line) for line in RECORDED.read_text().splitlines()]
    if "--record" in sys.argv:
        RECORDED.write_text(answered(cases))
        return 0
    rng = random.Random(0)
    cases += [avro_case(schema, rng) for schema in avro_schemas()]
    cases += [random_case(rng) for _ in range(RANDOM_PROGRAMS)]
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(answered(cases))
        file.flush()
        test = "cargo test --release --workspace --test suite forth::recorded -- --nocapture"
        return subprocess.call(test.split(), env={**os.environ, "GAWKY_FORTH_CASES": file.name})


if __name__ == "__main__":
    sys.exit(main())
