"""correctionlib's corrections and luminosity masks, recorded like any other operation."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeVar

from . import _native
from ._array import wrap
from ._handles import operand

_Parsed = TypeVar("_Parsed")


def _from_file(path: str | os.PathLike[str], parse: Callable[[str], _Parsed]) -> _Parsed:
    text = _native.read_text(path)
    try:
        return parse(text)
    except ValueError as error:
        raise ValueError(f"{error}\n  file: {os.fspath(path)!r}") from None


class Variable(NamedTuple):
    """One input of a correction. Its type is "real", "int" or "string"."""

    name: str
    type: str
    description: str


class Correction:
    """A function of some inputs, from a `CorrectionSet`."""

    __module__ = "gawky"

    def __init__(self, native: _native.Correction, owner: CorrectionSet, is_compound: bool) -> None:
        self._native, self._owner, self._is_compound = native, owner, is_compound
        self.name, self.description, inputs = native.about()
        self.inputs = [Variable(*variable) for variable in inputs]

    def evaluate(self, *inputs: Any) -> Any:
        """Its float64 value for each element of the inputs: arrays of any structure, numbers and strings.

        They are broadcast, and the result is lazy and on their device.
        """
        return wrap(self._native.evaluate(map(operand, inputs)), *inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._owner._find, (self.name, self._is_compound)

    def __repr__(self) -> str:
        return f"<gawky.Correction {self.name}({', '.join(variable.name for variable in self.inputs)})>"


class CorrectionSet(Mapping[str, Correction]):
    """The corrections of a text in correctionlib's JSON format, by name. The compound ones are in `compound`."""

    __module__ = "gawky"

    def __init__(self, text: str) -> None:
        self._text = text
        self._plain, self.compound = (
            {found.name: found for found in (Correction(native, self, is_compound) for native in natives)}
            for is_compound, natives in zip((False, True), _native.corrections(text), strict=True)
        )

    @classmethod
    def from_string(cls, text: str) -> CorrectionSet:
        """An error names the place in the text."""
        return cls(text)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> CorrectionSet:
        """The file may be gzipped."""
        return _from_file(path, cls)

    def _find(self, name: str, is_compound: bool) -> Correction:
        return (self.compound if is_compound else self._plain)[name]

    def __getitem__(self, name: str) -> Correction:
        return self._plain[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._plain)

    def __len__(self) -> int:
        return len(self._plain)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._text,)


class LumiMask:
    """The good luminosity blocks, from a JSON file that has a list of first and last blocks for each run."""

    __module__ = "gawky"

    def __init__(self, path: str | os.PathLike[str]) -> None:
        _from_file(path, self.__setstate__)

    def __call__(self, runs: Any, lumis: Any) -> Any:
        """Whether each pair of a run and a luminosity block is good."""
        return wrap(self._native.contains(operand(runs), operand(lumis)), runs, lumis)

    def __getstate__(self) -> str:
        return self._text

    def __setstate__(self, text: str) -> None:
        self._text, self._native = text, _native.LumiMask(text)
