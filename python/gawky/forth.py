"""AwkwardForth machines, with the interface of `awkward.forth`."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np

from . import _native

__all__ = ["ForthMachine32", "ForthMachine64"]

_SWITCHES = frozenset(
    f"raise_{fault}"
    for fault in """user_halt recursion_depth_exceeded stack_underflow stack_overflow read_beyond seek_beyond
    skip_beyond rewind_beyond division_by_zero varint_too_big text_number_missing quoted_string_missing
    enumeration_missing""".split()
)

_Found = TypeVar("_Found")


class _Machine:
    """`run`, `resume`, `step` and `call` raise `ValueError` at a fault. With a switch such as
    `raise_read_beyond=False` they give the fault's name instead, and otherwise they give `None`.
    """

    _bits: ClassVar[int]

    def __init__(
        self,
        source: str,
        stack_size: int = 1024,
        recursion_depth: int = 1024,
        string_buffer_size: int = 1024,
        output_initial_size: int = 1024,
        output_resize_factor: float = 1.5,
        *,
        instructions: int | None = None,
    ) -> None:
        """Compiles a program. Strings and outputs grow as they need to, so the three settings for them do nothing.

        `instructions` limits one `run`, `resume` or `call`: by default to 100 million, and 1000 for each input byte.
        """
        self._machine = _native.Machine(source, self._bits, stack_size, recursion_depth, instructions)
        self._inputs, self._outputs, self._variables, self._words = self._machine.names()
        self._is_ready = False
        self._printed_bytes = 0
        self.source = source
        self.stack_max_depth = stack_size
        self.recursion_max_depth = recursion_depth
        self.string_buffer_size = string_buffer_size
        self.output_initial_size = output_initial_size
        self.output_resize_factor = output_resize_factor

    def run(self, inputs: Mapping[str, Any] | None = None, **switches: bool) -> str | None:
        """Begins, and runs to the first `pause` or the end."""
        self.begin(inputs)
        return self.resume(**switches)

    def begin(self, inputs: Mapping[str, Any] | None = None) -> None:
        """Resets it, takes contiguous bytes for each input without copying them, and pauses before the main code."""
        self.reset()
        self._feed(inputs or {}, restart=True)
        self._is_ready = True

    def begin_again(self, inputs: Mapping[str, Any], reset_instruction: bool = True) -> None:
        """Replaces inputs, keeps the stack, variables and outputs, and by default goes back to the start."""
        if not self._is_ready:
            raise ValueError("'not ready': call begin before begin_again")
        self._feed(inputs, reset_instruction)

    def resume(self, **switches: bool) -> str | None:
        """Runs to the next `pause` or the end."""
        return self._after(_checked(switches), self._machine.advance("resume"))

    def step(self, **switches: bool) -> str | None:
        """Runs one instruction."""
        return self._after(_checked(switches), self._machine.advance("step"))

    def call(self, name: str, **switches: bool) -> str | None:
        """Runs a defined word, once the machine has begun."""
        if not self.is_defined(name):
            raise RuntimeError(f"the program defines no word {name!r}")
        return self._after(_checked(switches), self._machine.call(name))

    def reset(self) -> None:
        """Returns to the state of a new machine."""
        self._machine.reset()
        self._is_ready, self._printed_bytes = False, 0

    @property
    def is_ready(self) -> bool:
        """Whether it has begun, and has not halted."""
        return self._is_ready

    @property
    def is_done(self) -> bool:
        """Whether no code is in progress."""
        return not self._is_ready or self._machine.is_done()

    @property
    def stack(self) -> list[int]:
        """The stack, from bottom to top."""
        return self._machine.stack()

    def stack_push(self, number: int, /) -> None:
        """Pushes a number that fits the machine's width."""
        if not -(1 << self._bits - 1) <= number < 1 << self._bits - 1:
            raise TypeError(f"{number} is not an int{self._bits}")
        _raise(self._machine.push(number))

    def stack_pop(self) -> int:
        """Pops the top of the stack."""
        return _found(self._machine.pop(), "'stack underflow': the stack is empty")

    def stack_clear(self) -> None:
        """Empties the stack."""
        while self._machine.pop() is not None:
            pass

    @property
    def variables(self) -> dict[str, int]:
        """The value of each variable."""
        return {name: self[name] for name in self._variables}

    @property
    def outputs(self) -> dict[str, np.ndarray]:
        """A copy of each output."""
        return {name: self.output(name) for name in self._outputs}

    def output(self, name: str, /) -> np.ndarray:
        """A copy of one output."""
        return np.frombuffer(*_found(self._machine.output(name), f"the program has no output {name!r}"))

    def __getitem__(self, name: str, /) -> Any:
        """An output or a variable."""
        if self.is_output(name):
            return self.output(name)
        return _found(self._machine.variable(name), f"the program has no variable or output {name!r}")

    def input_position(self, name: str, /) -> int:
        """The position in an input, in bytes."""
        return _found(self._machine.input_position(name), f"the program has no input {name!r}")

    def string_at(self, number: int, /) -> str:
        """A string of the source, by the number that `s"` pushes."""
        return _found(self._machine.string(number) if number >= 0 else None, f"the program has no string {number}")

    @property
    def dictionary(self) -> list[str]:
        """The words that the program defines."""
        return list(self._words)

    def is_defined(self, name: str, /) -> bool:
        """Whether the program defines this word."""
        return name in self._words

    def is_input(self, name: str, /) -> bool:
        """Whether the program declares this input."""
        return name in self._inputs

    def is_output(self, name: str, /) -> bool:
        """Whether the program declares this output."""
        return name in self._outputs

    def is_variable(self, name: str, /) -> bool:
        """Whether the program declares this variable."""
        return name in self._variables

    def _feed(self, inputs: Mapping[str, Any], restart: bool) -> None:
        for name, data in inputs.items():
            _raise(self._machine.set_input(name, data))
        if restart:
            _raise(self._machine.advance("restart"))

    def _after(self, switches: Mapping[str, bool], fault: tuple[str, str] | None) -> str | None:
        if text := self._machine.printed(self._printed_bytes):
            self._printed_bytes += len(text.encode())
            print(text, end="")
        if fault is None:
            return None
        self._is_ready &= fault[0] != "user halt"
        if switches.get(f"raise_{fault[0].replace(' ', '_')}", True):
            _raise(fault)
        return fault[0]


class ForthMachine32(_Machine):
    """A machine whose stack and variables hold int32."""

    _bits = 32


class ForthMachine64(_Machine):
    """A machine whose stack and variables hold int64."""

    _bits = 64


def _checked(switches: dict[str, bool]) -> dict[str, bool]:
    if unknown := switches.keys() - _SWITCHES:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return switches


def _raise(fault: tuple[str, str] | None) -> None:
    # Awkward's messages start with the quoted name, and programs look for it.
    if fault is not None:
        raise ValueError(f"{fault[0]!r} in {fault[1]}")


def _found(value: _Found | None, otherwise: str) -> _Found:
    if value is None:
        raise ValueError(otherwise)
    return value
