#!/usr/bin/env python3
"""Like `gawky eval`, but answers each conformance case by calling `ak.*` or `np.*` on a `gawky.Array`.

A case that falls back to Awkward Array is answered "unsupported".
"""

import argparse
import base64
import json
import math
import sys
import warnings
from typing import Any

import awkward as ak
import numpy as np

import gawky


def decoded(value: Any, device: str) -> Any:
    if isinstance(value, list):
        return [decoded(item, device) for item in value]
    if not isinstance(value, dict):
        return value
    [(kind, body)] = value.items()
    match kind:
        case "array" | "record":
            buffers = {name: base64.b64decode(text) for name, text in body["buffers"].items()}
            array = ak.from_buffers(body["form"], body["length"], buffers, allow_noncanonical_form=True)
            return gawky.from_awkward(array if kind == "array" else array[body["at"]], device)
        case "scalar":
            return np.array(decoded(body["value"], device)).astype(body["type"])[()]
        case "dict":
            return {name: decoded(item, device) for name, item in body}
        case "json":
            return body
    builders: dict[str, Any] = {
        "float": float,
        "complex": lambda parts: complex(*parts),
        "bytes": base64.b64decode,
        "dtype": np.dtype,
        "tuple": tuple,
        "slice": lambda bounds: slice(*bounds),
        "ellipsis": lambda _: ...,
        "newaxis": lambda _: None,
    }
    return builders[kind](decoded(body, device))


def encoded(value: Any) -> Any:
    if isinstance(value, gawky.Array | gawky.Record):
        is_record = isinstance(value, gawky.Record)
        layout = gawky.to_awkward(value).layout
        form, length, buffers = ak.to_buffers(layout.array if is_record else layout)
        texts = {name: base64.b64encode(buffer.tobytes()).decode() for name, buffer in buffers.items()}
        body = {"form": form.to_dict(), "length": length, "buffers": texts}
        return {"record": body | {"at": layout.at}} if is_record else {"array": body}
    if isinstance(value, np.generic):
        plain = value.astype(np.int64) if value.dtype.kind in "mM" else value
        return {"scalar": {"type": value.dtype.name, "value": encoded(plain.item())}}
    if isinstance(value, tuple | list):
        return {"tuple": [encoded(item) for item in value]}
    if isinstance(value, complex):
        return {"complex": [encoded(value.real), encoded(value.imag)]}
    if isinstance(value, bytes):
        return {"bytes": base64.b64encode(value).decode()}
    return {"float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def result(case: Any, device: str) -> Any:
    op = case["op"]
    if op == "from_json":
        raise gawky.FallbackWarning("ak.from_json takes no array, so it cannot reach gawky")
    try:
        args = decoded(case["args"], device)
    except (ValueError, TypeError):
        if op == "validity_error":
            return True
        raise
    kwargs = {name: decoded(value, device) for name, value in case["kwargs"].items()}
    if op == "getitem":
        return encoded(args[0][args[1]])
    module, _, name = op.rpartition(".")
    answer = getattr({"": ak, "str": ak.str, "ufunc": np}[module], name)(*args, **kwargs)
    spellings: dict[str, Any] = {
        "fields": list,
        "parameters": lambda x: {"json": x},
        "type": str,
        "validity_error": bool,
    }
    return spellings.get(op, encoded)(answer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    device = parser.parse_args().device
    warnings.simplefilter("error", gawky.FallbackWarning)
    for case in map(json.loads, sys.stdin):
        try:
            answer = {"result": result(case, device)}
        except gawky.FallbackWarning as warning:
            answer = {"unsupported": str(warning)}
        except (ArithmeticError, LookupError, TypeError, ValueError) as error:
            answer = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps({"id": case["id"], **answer}), flush=True)


if __name__ == "__main__":
    main()
