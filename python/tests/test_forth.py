import json
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import awkward as ak
import numpy as np
import pytest

import gawky
from gawky.forth import ForthMachine32, ForthMachine64

# `recorded.rs`, beside it, describes the format.
RECORDED = Path(__file__).parents[2] / "tests/suite/forth/recorded.jsonl"


def history(module: Any, case: dict[str, Any]) -> list[Any]:
    """All that can be seen of a machine after each action."""
    name, limits = case.get("name", "x"), {key: case[key] for key in ("stack_size", "recursion_depth") if key in case}
    try:
        machine = getattr(module, f"ForthMachine{case.get('bits', 32)}")(case["source"], **limits)
    except ValueError:
        return []
    seen: list[Any] = [machine.source, machine.dictionary, machine.is_ready, machine.is_done, machine.is_input(name)]
    for action, *arguments in case.get("actions", [["run"]]):
        if action in ("run", "begin", "begin_again"):
            text = arguments.pop(0) if arguments else case.get("input")
            arguments.insert(0, {} if text is None else {name: np.frombuffer(bytearray(text, "latin-1"), np.uint8)})
        try:
            getattr(machine, action)(*arguments)
        except ValueError as error:
            return [*seen, str(error).split("'")[1], machine.stack, machine.is_ready]
        outputs = {key: (output.dtype, output.tobytes()) for key, output in machine.outputs.items()}
        seen += [machine.stack, machine.variables, outputs, machine.is_ready, machine.is_done]
        seen += [machine.input_position(name)] if machine.is_input(name) else []
    return seen


def test_programs_run_as_on_awkwards_machines() -> None:
    cases = [json.loads(line) for line in RECORDED.read_text().splitlines()]
    assert len(cases) > 100
    for case in cases:
        assert history(gawky.forth, case) == history(ak.forth, case), case["source"]


@pytest.mark.parametrize("module", [gawky.forth, ak.forth])
def test_the_rest_of_the_interface_is_awkwards(module: Any) -> None:
    machine = module.ForthMachine32('variable v input x output y int16 : w 7 v ! ; s" hi" begin x h-> y again')
    assert machine.run({"x": np.array([1, 2], np.int16)}, raise_read_beyond=False) == "read beyond"
    assert (machine["y"].tolist(), machine.output("y").dtype, machine["v"]) == ([1, 2], np.int16, 0)
    assert (machine.stack_pop(), machine.string_at(machine.stack_pop())) == (2, "hi")
    assert [machine.is_defined("w"), machine.is_variable("v"), machine.is_output("y")] == [True] * 3
    assert [machine.is_defined("v"), machine.is_variable("y"), machine.is_output("x")] == [False] * 3
    machine.stack_push(5)
    machine.stack_clear()
    refused: list[tuple[type[Exception], Any]] = [
        (ValueError, machine.stack_pop),
        (TypeError, lambda: machine.stack_push(2**31)),
        (ValueError, lambda: machine["q"]),
        (ValueError, lambda: machine.input_position("q")),
        (RuntimeError, lambda: machine.call("q")),
        (TypeError, lambda: machine.resume(raise_anything=False)),
        (ValueError, machine.run),
        (ValueError, lambda: machine.begin_again({}, True)),
    ]
    for error, action in refused:
        with pytest.raises(error):
            action()


def test_awkwards_avro_reader_runs_on_it(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    def sized(data: bytes) -> bytes:
        return bytes([2 * len(data)]) + data

    marker, schema = bytes(range(16)), b'{"type": "array", "items": "int"}'
    header = b"Obj\1\4" + b"".join(map(sized, [b"avro.schema", schema, b"avro.codec", b"null"])) + b"\0" + marker
    # Numbers are doubled. Each block has its count of rows, and each list its count of items and a closing 0.
    blocks = [b"\4" + sized(b"\4\2\4\0" + b"\2\0\0") + marker, b"\2" + sized(b"\2\6\0") + marker]
    (tmp_path / "lists.avro").write_bytes(header + b"".join(blocks))
    build = Mock(wraps=ForthMachine64)
    monkeypatch.setattr(ak.forth, "ForthMachine64", build)
    assert ak.from_avro_file(tmp_path / "lists.avro").to_list() == [[1, 2], [0], [3]]
    build.assert_called_once()


def test_it_prints_as_it_goes(capsys: pytest.CaptureFixture[str]) -> None:
    machine = ForthMachine32('." é" pause 1 .')
    machine.run()
    assert capsys.readouterr().out == "é"
    machine.resume()
    assert capsys.readouterr().out == "1 "


def test_an_endless_loop_ends_and_a_strided_input_is_refused() -> None:
    with pytest.raises(ValueError, match="'instruction limit'"):
        ForthMachine64("begin again", instructions=1000).run()
    with pytest.raises(ValueError, match="contiguous"):
        ForthMachine64("input x").run({"x": np.arange(4)[::2]})
