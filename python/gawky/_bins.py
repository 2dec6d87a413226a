"""The axes of histograms, which follow UHI's plottable protocol."""

from __future__ import annotations

import json
import operator
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, Never

import numpy as np

from . import _hooks, _native


class Traits(NamedTuple):
    """What UHI asks of an axis."""

    circular: bool
    discrete: bool
    underflow: bool
    overflow: bool
    growth: bool


class Bins:
    """The bins of one axis, from `Bins.regular`, `variable`, `integer` or `categories`. Each includes its lower edge.

    A histogram finds an axis by its name or its label, and plots write the label. As a sequence, it has each bin's two
    edges, its integer, or its category.
    """

    __module__ = "gawky"
    name: str
    label: str
    # The name of the constructor, and its arguments.
    _recipe: tuple[str, tuple[Any, ...]]

    def __init__(self, *_: Never) -> None:
        raise TypeError("bins come from Bins.regular, Bins.variable, Bins.integer or Bins.categories")

    @staticmethod
    def _of(kind: str, arguments: tuple[Any, ...], label: str, name: str) -> Bins:
        bins = object.__new__(Bins)
        vars(bins).update(_recipe=(kind, arguments), label=label, name=name)
        return bins

    @staticmethod
    def _from_native(native: _native.Bins) -> Bins:
        axis = json.loads(native.to_uhi())
        label, name = (axis.get("metadata", {}).get(key, "") for key in ("label", "name"))
        if "categories" in axis:
            return Bins.categories(axis["categories"], label, name=name, growth=not axis["flow"])
        if "edges" in axis:
            return Bins.variable(axis["edges"], label, name=name)
        if isinstance(axis["lower"], int):
            return Bins.integer(axis["lower"], axis["upper"], label, name=name)
        return Bins.regular(axis["bins"], axis["lower"], axis["upper"], label, name=name)

    @staticmethod
    def regular(count: int, low: float, high: float, label: str = "", *, name: str = "") -> Bins:
        """`count` equal bins from `low` to `high`."""
        return Bins._of("regular", (operator.index(count), float(low), float(high)), label, name)

    @staticmethod
    def variable(edges: Iterable[float], label: str = "", *, name: str = "") -> Bins:
        """Bins between increasing edges."""
        return Bins._of("variable", (tuple(map(float, edges)),), label, name)

    @staticmethod
    def integer(low: int, high: int, label: str = "", *, name: str = "") -> Bins:
        """A bin for each integer of `range(low, high)`."""
        return Bins._of("integer", (operator.index(low), operator.index(high)), label, name)

    @staticmethod
    def categories(keys: Iterable[str | int] = (), label: str = "", *, name: str = "", growth: bool = False) -> Bins:
        """A bin for each string or integer, and then one for all others; or with `growth`, a new one for each other."""
        if isinstance(keys, str):
            raise TypeError("the categories are a list of strings or integers, not one string")
        plain = tuple(str(key) if isinstance(key, str) else operator.index(key) for key in keys)
        return Bins._of("categories", (plain, bool(growth)), label, name)

    @cached_property
    def _native(self) -> _native.Bins:
        kind, arguments = self._recipe
        native: _native.Bins = getattr(_native.Bins, kind)(*arguments)
        return native.titled(self.name, self.label)

    @cached_property
    def _all_edges(self) -> list[float]:
        return self._native.edges()

    @property
    def edges(self) -> np.ndarray:
        """One more edge than there are bins: the very floats that values are compared with."""
        return np.array(self._all_edges)

    @property
    def traits(self) -> Traits:
        """Which flow bins it has, and whether its bins are single values."""
        kind, arguments = self._recipe
        grows = kind == "categories" and arguments[1]
        is_discrete = kind == "categories" or kind == "integer" and not _hooks.uproot.is_writing()
        return Traits(False, is_discrete, kind != "categories", not grows, grows)

    def index(self, value: Any) -> int:
        """The bin of a value. Underflow is -1, and overflow is the number of bins."""
        kind, arguments = self._recipe
        if kind != "categories":
            # NumPy would compare a string with the edges as text.
            if isinstance(value, str | bytes):
                raise TypeError(f"{value!r} is no bin of an axis of numbers; a dict of indexes chooses axes by name")
            return int(np.searchsorted(self._all_edges, value, side="right")) - 1
        if value not in arguments[0]:
            raise KeyError(f"the axis has no bin for {value!r}")
        return int(arguments[0].index(value))

    def __len__(self) -> int:
        return len(self._all_edges) - 1

    def __getitem__(self, index: int) -> Any:
        (kind, arguments), place = self._recipe, range(len(self))[index]
        if kind == "categories":
            return arguments[0][place]
        # Uproot would write integers as the labels of categories, and lose their edges.
        if kind == "integer" and not _hooks.uproot.is_writing():
            return arguments[0] + place
        return tuple(self._all_edges[place : place + 2])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return self._recipe == other._recipe if isinstance(other, Bins) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._recipe)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError("bins cannot be changed")

    def __getstate__(self) -> dict[str, Any]:
        return {key: vars(self)[key] for key in ("_recipe", "label", "name")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_recipe" not in state:
            # As version 0.1 stored it.
            recipe = ("regular", state["_regular"]) if state["_regular"] else ("variable", (state["_edges"],))
            state = {"_recipe": recipe, "label": state["label"], "name": ""}
        vars(self).update(state)

    def __repr__(self) -> str:
        kind, arguments = self._recipe
        shown = [repr(list(x) if isinstance(x, tuple) else x) for x in arguments if not isinstance(x, bool)]
        shown += [f"label={self.label!r}"] + [f"name={self.name!r}"] * bool(self.name)
        return f"Bins.{kind}({', '.join(shown + ['growth=True'] * self.traits.growth)})"
