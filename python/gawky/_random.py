"""Random numbers that depend only on a seed and on what they belong to."""

import operator
from typing import Any

from . import _native
from ._array import wrap
from ._handles import handle, operand


class Random:
    """Random numbers from Philox, a generator without state.

    A number is a function of the seed, of the keys, and of its place in the lists below the deepest key. With a key
    such as the event's number it is the same on every device, however the events are cut into chunks or selected.
    Asking again gives the same numbers: for independent ones, use another seed or a further key, such as a number.
    """

    __module__ = "gawky"

    def __init__(self, seed: int, *keys: Any) -> None:
        self.seed, self.keys = operator.index(seed), keys
        if not 0 <= self.seed < 2**64:
            raise ValueError(f"a seed is from 0 up to 2**64, not {seed}")

    def _draw(self, name: str, like: Any) -> Any:
        return wrap(_native.draw(name, self.seed, map(operand, self.keys), handle(like)), like)

    def uniform(self, like: Any) -> Any:
        """A number from 0 up to 1 for each number or record of `like`: float32 if that is, and otherwise float64."""
        return self._draw("uniform", like)

    def normal(self, like: Any) -> Any:
        """Like `uniform`, but normal, with mean 0 and standard deviation 1."""
        return self._draw("normal", like)

    def poisson(self, mean: Any) -> Any:
        """An int64 count for each mean, which is broadcast with the keys."""
        return self._draw("poisson", mean)
