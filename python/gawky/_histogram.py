"""Histograms that fuse with what is filled into them, and that follow scikit-hep's Unified Histogram Interface."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _array, _hooks, _native
from ._array import Array
from ._bins import Bins
from ._handles import handle, operand, optional_operand, refuse_if_tracing, to_host
from ._statistics import noted_scaling


class _Contents(Array):
    """An array with the flow bins. UHI calls it, to get NumPy's array without them."""

    _axes: tuple[Bins, ...]

    def __call__(self, flow: bool = False) -> np.ndarray:
        refuse_if_tracing("Calling a histogram's `values` or `variances`, which are lazy arrays already,")
        shape = [len(bins) + bins.traits.underflow + bins.traits.overflow for bins in self._axes]
        numbers = np.array(to_host(_native.at_axis("flatten", self._handle, None)), np.float64).reshape(shape)
        if flow and _hooks.uproot.is_writing():
            # It drops the flow bins of every axis unless each has both, as ROOT's do.
            return np.pad(numbers, [(1 - bins.traits.underflow, 1 - bins.traits.overflow) for bins in self._axes])
        inner = (slice(int(bins.traits.underflow), len(bins) + bins.traits.underflow) for bins in self._axes)
        return numbers if flow else numbers[tuple(inner)]


class _Part:
    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, histogram: Histogram, owner: type) -> Any:
        if histogram is None:
            return self
        contents = _Contents._of(vars(histogram)[self.name]._handle)
        contents._axes = histogram.axes
        return contents

    def __set__(self, histogram: Histogram, contents: Array) -> None:
        vars(histogram)[self.name] = contents


class Histogram:
    """Counts entries, or sums their weights, given a pair of coordinates and `Bins` for each axis.

    Coordinates and weights are broadcast, and an entry that lacks one is left out. A dict of weights gives a first axis
    named "variation", with a bin for each. `values` and `variances` are lazy arrays, with a regular dimension for each
    axis; one of numbers starts with underflow and ends with overflow. Called, they give NumPy's arrays without those.

    Histograms add and subtract, are scaled by `*` and `/`, and are indexed as UHI's are.
    """

    __module__ = "gawky"
    # NumPy's numbers then leave `number * histogram` to the histogram.
    __array_ufunc__ = None
    __iter__ = None
    kind = "COUNT"
    axes: tuple[Bins, ...]
    values = _Part()
    variances = _Part()

    def __init__(self, *axes: tuple[Any, Bins], weight: Any = None) -> None:
        if not all(isinstance(axis, tuple) and len(axis) == 2 and isinstance(axis[1], Bins) for axis in axes):
            raise TypeError("each axis is a pair, as in Histogram((pt, Bins.regular(100, 0, 200)))")
        pairs = [(handle(coordinates), bins._native) for coordinates, bins in axes]
        if isinstance(weight, Mapping):
            self._take(_native.Histogram.varied(pairs, "variation", [(key, operand(x)) for key, x in weight.items()]))
        else:
            grow = any(bins.traits.growth for _, bins in axes)
            given = None if grow else tuple(bins for _, bins in axes)
            self._take(_native.Histogram.filled(pairs, optional_operand(weight)), given)

    def _take(self, native: _native.Histogram, axes: tuple[Bins, ...] | None = None) -> None:
        found, values, variances = native.parts()
        self.axes = axes or tuple(map(Bins._from_native, found))
        self.values, self.variances = Array._of(values), Array._of(variances)

    @staticmethod
    def _of(native: _native.Histogram) -> Histogram:
        if not native.parts()[0]:
            raise ValueError("a histogram needs at least one axis")
        histogram = object.__new__(Histogram)
        histogram._take(native)
        return histogram

    @property
    def _native(self) -> _native.Histogram:
        values, variances = (part._handle for part in self._parts())
        return _native.Histogram([bins._native for bins in self.axes], values, variances)

    def _parts(self) -> list[Array]:
        return [vars(self)["values"], vars(self)["variances"]]

    @staticmethod
    def stack(name: str, histograms: Mapping[Any, Histogram]) -> Histogram:
        """Joins histograms with the same bins along a new first axis of growing categories, which has this name."""
        return Histogram._of(_native.Histogram.stack(name, _natives(histograms, "histograms")))

    @staticmethod
    def from_uhi(source: Any) -> Histogram:
        """From a histogram of `hist`, boost-histogram or Uproot, or from UHI's dict or JSON text.

        A storage without variances must hold counts, whose variances are their values.
        """
        source = _as_boost(source) if hasattr(source, "_to_boost_histogram_") else source
        if hasattr(source, "_to_uhi_") and hasattr(source, "variances") and source.variances() is None:
            raise ValueError(
                "from_uhi: this histogram was weighted or scaled in a storage without variances, so its errors are not"
                " known; fill it with storage=hist.storage.Weight()"
            )
        source = source._to_uhi_() if hasattr(source, "_to_uhi_") else source
        text = source if isinstance(source, str) else json.dumps(source, default=lambda numbers: numbers.tolist())
        return Histogram._of(_native.Histogram.from_uhi(text))

    def to_uhi(self) -> str:
        """Its UHI JSON."""
        return self._native.written("to_uhi")

    def _to_uhi_(self) -> dict[str, Any]:
        refuse_if_tracing("A copy out of gawky")
        whole: dict[str, Any] = json.loads(self.to_uhi())
        storage = whole["storage"]
        for key in storage.keys() - {"type"}:
            storage[key] = np.array(storage[key], np.int64 if storage["type"] == "int" else np.float64)
        return whole

    def _to_boost_histogram_(self) -> Any:
        import boost_histogram

        return boost_histogram.Histogram(self._to_uhi_())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes `to_uhi` to a file, which `gawky.open_histograms` reads."""
        self._native.save(path, False)

    def eval(self) -> Histogram:
        """Computes its values and variances in one pass."""
        return _array.eval(self)[0]

    def counts(self, flow: bool = False) -> np.ndarray:
        """The effective number of entries in each bin: the square of its value, over its variance."""
        values, variances = self.eval().values(flow), self.variances(flow)
        return np.asarray(np.divide(values**2, variances, out=np.zeros_like(values), where=variances != 0))

    def project(self, *axes: int | str) -> Histogram:
        """Keeps these axes, given by number, name or label, and sums over the others with their flow bins."""
        return Histogram._of(self._native.project(axes))

    def to_text(self) -> str:
        """Draws one or two axes in block characters, for a terminal."""
        return self._native.written("to_text")

    def to_svg(self) -> str:
        """Draws one axis as steps with error bars, or two as a map of shades."""
        return self._native.written("to_svg")

    def save_svg(self, path: str | os.PathLike[str]) -> None:
        """Writes `to_svg` to a file."""
        self._native.save(path, True)

    def __getitem__(self, where: Any) -> Any:
        """An item for each axis, or a dict of them by axis. With no axis left, it gives the value as a number.

        An item is the number of a bin, a category, `1.5j` for the bin of a value, or one of `uhi.tag`; or a slice of
        those, whose step may be `sum`, or `2j` to merge pairs of bins.
        """
        native = self._native
        if isinstance(where, Mapping):
            items = {native.find_axis(axis): item for axis, item in where.items()}
            if len(items) < len(where):
                raise IndexError(f"one axis is indexed twice among {list(where)}")
        else:
            items = dict(enumerate(_spelled_out(where if isinstance(where, tuple) else (where,), len(self.axes))))
        for axis in sorted(items, reverse=True):
            native = _indexed(native, axis, self.axes[axis], items[axis])
        axes, values, _ = native.parts()
        return Histogram._of(native) if axes else _array.wrap(values)

    def __add__(self, other: Histogram) -> Histogram:
        return (
            Histogram._of(self._native.combined(other._native, False))
            if isinstance(other, Histogram)
            else NotImplemented
        )

    def __sub__(self, other: Histogram) -> Histogram:
        return (
            Histogram._of(self._native.combined(other._native, True))
            if isinstance(other, Histogram)
            else NotImplemented
        )

    def __radd__(self, zero: int) -> Histogram:
        """For `sum`."""
        return self if isinstance(zero, int) and zero == 0 else NotImplemented

    def __mul__(self, factor: Any) -> Histogram:
        return (
            NotImplemented
            if isinstance(factor, Histogram)
            else noted_scaling("multiply", Histogram._of(self._native.scaled(operand(factor), False)), factor)
        )

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Histogram:
        return (
            NotImplemented
            if isinstance(divisor, Histogram)
            else noted_scaling("divide", Histogram._of(self._native.scaled(operand(divisor), True)), divisor)
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.eval())

    def __repr__(self) -> str:
        return f"<gawky.Histogram {', '.join(map(repr, self.axes))}>"

    def _can_draw(self) -> bool:
        return len(self.axes) <= 2 and all(map(len, self.axes))

    def __str__(self) -> str:
        return self.to_text() if self._can_draw() else repr(self)

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if self._can_draw() else None


def _as_boost(source: Any) -> Any:
    """Uproot drops the underflow of an axis with labels. Here it joins the overflow, as the bin of all others."""
    converted = source._to_boost_histogram_()
    if not hasattr(source, "weighted") or converted.kind != "COUNT":
        return converted

    def folded(numbers: np.ndarray) -> np.ndarray:
        for axis, bins in enumerate(converted.axes):
            if not bins.traits.underflow:
                under, inner, over = np.split(numbers, [1, -1], axis)
                numbers = np.concatenate([inner, under + over], axis)
        return numbers

    view = converted.view(flow=True)
    if source.weighted:
        view.value, view.variance = folded(source.values(flow=True)), folded(source.variances(flow=True))
    else:
        view[...] = folded(source.values(flow=True))
    return converted


def _spelled_out(items: tuple[Any, ...], axes: int) -> tuple[Any, ...]:
    if ... in items:
        place = items.index(...)
        items = items[:place] + (slice(None),) * (axes - len(items) + 1) + items[place + 1 :]
    if len(items) > axes:
        raise IndexError(f"{len(items)} indexes are too many for {axes} axes")
    return items


def _whole(bins: float) -> int:
    if not bins.is_integer():
        raise IndexError(f"{bins} is not a whole number of bins")
    return int(bins)


def _bin(bins: Bins, item: Any) -> int:
    """Underflow is -1, and overflow is the number of bins."""
    if isinstance(item, str):
        return bins.index(item)
    if isinstance(item, complex):
        if not bins.traits.underflow and abs(item.imag) >= 2**53:
            raise IndexError(f"{item} may have been rounded to another category; `uhi.tag.loc` takes any integer")
        return bins.index(item.imag) + _whole(item.real)
    if callable(item):
        return int(item(bins))
    number = operator.index(item)
    return max(number + len(bins), -2) if number < 0 else number


def _reaches_flow(item: Any) -> bool:
    """A tag or a value may stand for a flow bin, and a plain number may not."""
    return callable(item) or isinstance(item, complex)


def _indexed(native: _native.Histogram, axis: int, bins: Bins, item: Any) -> _native.Histogram:
    count = len(bins)
    if item is sum or hasattr(item, "factor"):
        item = slice(None, None, item)
    if not isinstance(item, slice):
        place = _bin(bins, item)
        has_flow = not isinstance(item, int | np.integer)
        if not -(has_flow and bins.traits.underflow) <= place < count + (has_flow and bins.traits.overflow):
            raise IndexError(f"{item} is out of range for an axis of {count} bins")
        return native.ranged(axis, None if place < 0 else place, None if place == count else place + 1, True)

    def end(given: Any) -> int | None:
        return None if given is None else min(max(_bin(bins, given), 0), count)

    start, stop = end(item.start), end(item.stop)
    if item.step is sum:
        from_underflow = _reaches_flow(item.start) and _bin(bins, item.start) < 0
        through_overflow = _reaches_flow(item.stop) and _bin(bins, item.stop) > count
        return native.ranged(axis, None if from_underflow else start, None if through_overflow else stop, True)
    if (start, stop) != (None, None):
        native = native.ranged(axis, start, stop, False)
    if item.step is None:
        return native
    if not (isinstance(item.step, complex) or getattr(item.step, "factor", None) is not None):
        raise IndexError(f"the step of a slice is `sum`, or a factor such as 2j, not {item.step!r}")
    return native.rebin(axis, _whole(item.step.imag) if isinstance(item.step, complex) else item.step.factor)


def _natives(histograms: Mapping[Any, Histogram], argument: str) -> list[tuple[Any, _native.Histogram]]:
    if not isinstance(histograms, Mapping) or not all(isinstance(x, Histogram) for x in histograms.values()):
        raise TypeError(f'`{argument}` is a dict of gawky\'s histograms, as in {{"signal": histogram}}')
    return [(key, histogram._native) for key, histogram in histograms.items()]


def save_histograms(histograms: Mapping[str, Histogram], path: str | os.PathLike[str]) -> None:
    """Computes histograms in one pass, and writes them by name as UHI's JSON."""
    _native.save_histograms(path, _natives(histograms, "histograms"))


def open_histograms(path: str | os.PathLike[str]) -> dict[str, Histogram]:
    """The histograms of a file of UHI's JSON, by name. One that is alone in it has the empty name."""
    return {name: Histogram._of(native) for name, native in _native.open_histograms(path)}


class Plot:
    """Histograms of one axis in one picture. Each argument is a dict by the labels of the legend.

    Those of `stack` are piled up from the first, and the others are overlaid with error bars.
    """

    __module__ = "gawky"

    def __init__(
        self,
        *,
        stack: Mapping[str, Histogram] | None = None,
        steps: Mapping[str, Histogram] | None = None,
        points: Mapping[str, Histogram] | None = None,
        log: bool = False,
        title: str = "",
    ) -> None:
        styles = {"stack": stack or {}, "steps": steps or {}, "points": points or {}}
        layers = [(style, str(label), x) for style, named in styles.items() for label, x in _natives(named, style)]
        self._arguments = layers, title, bool(log)

    def to_svg(self) -> str:
        """Computes the histograms in one pass, and draws them."""
        return _native.plot(*self._arguments, None)

    _repr_svg_ = to_svg

    def save_svg(self, path: str | os.PathLike[str]) -> None:
        """Writes `to_svg` to a file."""
        _native.plot(*self._arguments, path)
