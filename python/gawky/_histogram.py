"""Histograms that fuse with what is filled into them."""

from __future__ import annotations

import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Never

import numpy as np

from . import _array, _native
from ._array import Array
from ._handles import handle, optional_operand


@dataclass(frozen=True, init=False, repr=False)
class Bins:
    """The bins of one axis, from `Bins.regular` or `Bins.variable`. Each includes its lower edge."""

    __module__ = "gawky"
    _regular: tuple[int, float, float] | None
    _edges: tuple[float, ...]
    label: str = field(compare=False)

    def __init__(self, *_: Never) -> None:
        raise TypeError("bins come from Bins.regular or Bins.variable")

    @staticmethod
    def _of(**fields: Any) -> Bins:
        bins = object.__new__(Bins)
        vars(bins).update(fields)
        return bins

    @staticmethod
    def regular(count: int, low: float, high: float, label: str = "") -> Bins:
        """`count` equal bins from `low` to `high`."""
        return Bins._of(_regular=(operator.index(count), float(low), float(high)), _edges=(), label=label)

    @staticmethod
    def variable(edges: Iterable[float], label: str = "") -> Bins:
        """Bins between increasing edges."""
        return Bins._of(_regular=None, _edges=tuple(map(float, edges)), label=label)

    @property
    def edges(self) -> np.ndarray:
        """One more edge than there are bins."""
        if self._regular is None:
            return np.array(self._edges)
        count, low, high = self._regular
        return np.linspace(low, high, count + 1)

    def __repr__(self) -> str:
        shape = f"regular({str(self._regular)[1:-1]}" if self._regular else f"variable({list(self._edges)}"
        return f"Bins.{shape}, label={self.label!r})"


class Histogram:
    """Counts entries, or sums their weights, given a pair of coordinates and `Bins` for each axis.

    Coordinates and weights are broadcast, and an entry that lacks one is left out. `values` and `variances` are lazy,
    with a regular dimension for each axis, which starts with underflow and ends with overflow.
    """

    __module__ = "gawky"
    axes: tuple[Bins, ...]
    values: Array
    variances: Array

    def __init__(self, *axes: tuple[Any, Bins], weight: Any = None) -> None:
        if not all(isinstance(axis, tuple) and len(axis) == 2 and isinstance(axis[1], Bins) for axis in axes):
            raise TypeError("each axis is a pair, as in Histogram((pt, Bins.regular(100, 0, 200)))")
        self.axes = tuple(bins for _, bins in axes)
        filled = _native.fill([handle(coordinates) for coordinates, _ in axes], self.axes, optional_operand(weight))
        self.values, self.variances = map(Array._of, filled)

    def eval(self) -> Histogram:
        """Computes its values and variances in one pass."""
        return _array.eval(self)[0]

    def to_text(self) -> str:
        """Draws one or two axes in block characters, for a terminal."""
        return _native.draw(self.axes, self.values._handle, self.variances._handle, False)

    def to_svg(self) -> str:
        """Draws one axis as steps with error bars, or two as a map of shades."""
        return _native.draw(self.axes, self.values._handle, self.variances._handle, True)

    def save_svg(self, path: str | os.PathLike[str]) -> None:
        """Writes `to_svg` to a file."""
        _native.save_svg(self.axes, self.values._handle, self.variances._handle, path)

    def _parts(self) -> list[Array]:
        return [self.values, self.variances]

    def __add__(self, other: Histogram) -> Histogram:
        if not isinstance(other, Histogram):
            return NotImplemented
        if self.axes != other.axes:
            raise ValueError("the histograms have different bins")
        total = object.__new__(Histogram)
        total.axes = self.axes
        total.values, total.variances = self.values + other.values, self.variances + other.variances
        return total

    def __radd__(self, zero: int) -> Histogram:
        """For `sum`."""
        return self if isinstance(zero, int) and zero == 0 else NotImplemented

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.eval())

    def __repr__(self) -> str:
        return f"<gawky.Histogram {', '.join(map(repr, self.axes))}>"

    def __str__(self) -> str:
        return self.to_text() if len(self.axes) <= 2 else repr(self)

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if len(self.axes) <= 2 else None
