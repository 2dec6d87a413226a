"""Methods for records such as `Momentum4D` and `Vector2D`, with the names and conventions of the `vector` package."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf, pi
from typing import Any

import numpy as np

from . import _array, _native
from ._errors import OperandTypeError
from ._handles import Operand, handle, operand
from ._native import Handle

_DIMENSIONS = {f"{kind}{dimension}D": dimension for kind in ("Momentum", "Vector") for dimension in (2, 3, 4)}

# What vectors have from each dimension on: an attribute of `Momentum`, and after it vector's other names for it.
_ATTRIBUTES = {
    2: "px x, py y, pt rho, phi, pt2 rho2, add, subtract, scale, dot, deltaphi",
    3: "pz z, eta, theta, p mag, p2 mag2, costheta, cottheta, deltaeta, deltaR, deltaR2, deltaangle",
    4: """energy t E e, mass tau M m, energy2 t2 E2 e2, mass2 tau2 M2 m2, rapidity, beta, gamma, mt Mt transverse_mass,
    mt2 Mt2 transverse_mass2, et Et transverse_energy, et2 Et2 transverse_energy2, deltaRapidityPhi, deltaRapidityPhi2,
    boost_p4, boostCM_of_p4""",
}
_NAMES = {
    dimension: {
        synonym: synonyms[0]
        for least in range(2, dimension + 1)
        for synonyms in map(str.split, _ATTRIBUTES[least].split(","))
        for synonym in synonyms
    }
    for dimension in _ATTRIBUTES
}
# The ways to store the first two dimensions, the third and the fourth.
_SYSTEMS = [[["px", "py"], ["pt", "phi"]], [["pz"], ["theta"], ["eta"]], [["energy"], ["mass"]]]
COORDINATES = frozenset(name for choices in _SYSTEMS for names in choices for name in names)


def is_momentum(value: Operand) -> bool:
    return isinstance(value, Handle) and value.record_name() in _DIMENSIONS


def attributes(held: Handle) -> dict[str, str]:
    """The attribute of `Momentum` that each name stands for. Other records have none."""
    return _NAMES[_DIMENSIONS[str(held.record_name())]] if is_momentum(held) else {}


def _may_be_missing(value: Operand) -> bool:
    """Whether its type has an option above any vector."""
    above = value.item_type().partition("D[")[0] if isinstance(value, Handle) else ""
    return "?" in above or "option[" in above


def _signed_root(square: Any) -> Any:
    return np.copysign(np.sqrt(abs(square)), square)


def _turned(angle: Any) -> Any:
    return (angle + pi) % (2 * pi) - pi


def _ratio(above: Any, below: Any, undefined: float) -> Any:
    return np.nan_to_num(np.divide(above, below), nan=undefined, posinf=inf, neginf=-inf)


def _scaled(coordinate: str, values: Any, factor: Any) -> Any:
    if coordinate not in ("phi", "theta", "eta"):
        return values * (abs(factor) if coordinate in ("pt", "mass") else factor)
    # A plain number stays one, so that float32 stays float32.
    sign = float(np.sign(factor)) if isinstance(factor, int | float) else np.sign(factor)
    if coordinate == "eta":
        return values * sign
    turn = (1 - sign) * (pi / 2)
    return _turned(values + turn) if coordinate == "phi" else abs(values - turn)


class _Coordinate:
    """A field if the records have it, and otherwise a formula."""

    def __init__(self, formula: Callable[[Momentum], Any]) -> None:
        self.formula = formula

    def __get__(self, momentum: Momentum, owner: type) -> Any:
        field = momentum.stored.get(self.formula.__name__)
        return self.formula(momentum) if field is None else momentum.records[field]


class Momentum:
    """Formulas are only recorded, and the planner computes each once however often it is asked for."""

    def __init__(self, records: Any, least: int = 2) -> None:
        self.held = handle(records)
        self.records = _array.wrap(self.held)
        self.name = str(self.held.record_name())
        self.dimension = _DIMENSIONS.get(self.name, 0)
        if self.dimension < least:
            raise OperandTypeError(f"expected vectors such as Momentum{least}D, not {self.held.item_type()}")
        names = _NAMES[self.dimension]
        self.stored: dict[str, str] = {}
        for choices in _SYSTEMS[: self.dimension - 1]:
            fields = [field for field in self.held.fields() if any(names.get(field) in choice for choice in choices)]
            if sorted(names[field] for field in fields) not in map(sorted, choices):
                needed = " or ".join(map(" and ".join, choices))
                raise ValueError(f"{self.name} needs the fields {needed}, once; of those it has {fields}")
            self.stored |= {names[field]: field for field in fields}

    @_Coordinate
    def px(self) -> Any:
        return self.pt * np.cos(self.phi)

    @_Coordinate
    def py(self) -> Any:
        return self.pt * np.sin(self.phi)

    @_Coordinate
    def pz(self) -> Any:
        return self.pt * np.sinh(self.eta) if "eta" in self.stored else _ratio(self.pt, np.tan(self.theta), 0)

    @_Coordinate
    def pt(self) -> Any:
        return np.sqrt(self.pt2)

    @_Coordinate
    def phi(self) -> Any:
        return np.arctan2(self.py, self.px)

    @_Coordinate
    def eta(self) -> Any:
        if "theta" in self.stored:
            return -np.log(np.tan(self.theta / 2))
        # A vector of no length has eta 0.
        return np.arcsinh(self.pz / (self.pt + (self.p2 == 0)))

    @_Coordinate
    def theta(self) -> Any:
        return 2 * np.arctan(np.exp(-self.eta)) if "eta" in self.stored else np.arctan2(self.pt, self.pz)

    @_Coordinate
    def energy(self) -> Any:
        return np.sqrt(self.energy2)

    @_Coordinate
    def mass(self) -> Any:
        return _signed_root(self.mass2)

    @property
    def pt2(self) -> Any:
        return self.pt * self.pt if "pt" in self.stored else self.px * self.px + self.py * self.py

    @property
    def p2(self) -> Any:
        return self.pt2 + self.pz * self.pz

    @property
    def energy2(self) -> Any:
        return self.energy * self.energy if "energy" in self.stored else np.maximum(self.mass2 + self.p2, 0)

    @property
    def mass2(self) -> Any:
        return self.mass * abs(self.mass) if "mass" in self.stored else self.energy2 - self.p2

    @property
    def cottheta(self) -> Any:
        return _ratio(self.pz, self.pt, inf) if "pz" in self.stored else 1 / np.tan(self.theta)

    @property
    def et(self) -> Any:
        return self.energy * (self.pt / self.p if "pz" in self.stored else np.sin(self.theta))

    p = property(lambda self: np.sqrt(self.p2))
    costheta = property(lambda self: np.cos(self.theta))
    rapidity = property(lambda self: 0.5 * np.log((self.energy + self.pz) / (self.energy - self.pz)))
    beta = property(lambda self: _ratio(self.p, self.energy, 0))
    gamma = property(lambda self: _ratio(self.energy, self.mass, inf))
    mt = property(lambda self: _signed_root(self.mt2))
    mt2 = property(lambda self: self.mass2 + self.pt2)
    et2 = property(lambda self: self.et * self.et)

    def components(self) -> dict[str, Any]:
        return {name: getattr(self, _NAMES[4][name]) for name in "xyzt"[: self.dimension]}

    def zipped(self, fields: dict[str, Any], missing_whole: bool) -> Any:
        values = map(operand, fields.values())
        return _array.wrap(
            _native.zip("zip", values, (list(fields), [("__record__", f'"{self.name}"')]), None, False, missing_whole)
        )

    def _alike(self, other: Any) -> Momentum:
        vectors = Momentum(other)
        if vectors.dimension != self.dimension:
            raise OperandTypeError(f"{self.name} and {vectors.name} differ in dimension")
        return vectors

    def _combined(self, other: Momentum, combine: np.ufunc) -> Any:
        others = other.components()
        fields = {name: combine(own, others[name]) for name, own in self.components().items()}
        return self.zipped(fields, _may_be_missing(self.held) or _may_be_missing(other.held))

    def _replaced(self, coordinates: dict[str, Any], by: Operand) -> Any:
        """With other coordinates, and the same further fields, such as a charge."""
        records = self.zipped(coordinates, _may_be_missing(self.held) or _may_be_missing(by))
        if records is None:
            return None
        for name in self.held.fields():
            if name not in self.stored.values():
                records[name] = self.records[name]
        return records

    def _space_dot(self, other: Momentum) -> Any:
        return self.px * other.px + self.py * other.py + self.pz * other.pz

    def add(self, other: Any) -> Any:
        return self._combined(self._alike(other), np.add)

    def subtract(self, other: Any) -> Any:
        return self._combined(self._alike(other), np.subtract)

    def scale(self, factor: Any) -> Any:
        """It keeps its coordinates, since the mass of a fast particle does not survive a trip through its energy."""
        if not isinstance(factor, int | float):
            factor = _array.wrap(handle(factor))
        fields = {field: _scaled(name, self.records[field], factor) for name, field in self.stored.items()}
        return self._replaced(fields, operand(factor))

    def dot(self, other: Any) -> Any:
        vectors = self._alike(other)
        if self.dimension == 2:
            return self.px * vectors.px + self.py * vectors.py
        space = self._space_dot(vectors)
        return space if self.dimension == 3 else self.energy * vectors.energy - space

    def deltaphi(self, other: Any) -> Any:
        return _turned(self.phi - Momentum(other).phi)

    def deltaeta(self, other: Any) -> Any:
        return self.eta - Momentum(other, 3).eta

    def deltaR2(self, other: Any) -> Any:
        return np.square(self.deltaphi(other)) + np.square(self.deltaeta(other))

    def deltaR(self, other: Any) -> Any:
        return np.sqrt(self.deltaR2(other))

    def deltaRapidityPhi2(self, other: Any) -> Any:
        return np.square(self.deltaphi(other)) + np.square(self.rapidity - Momentum(other, 4).rapidity)

    def deltaRapidityPhi(self, other: Any) -> Any:
        return np.sqrt(self.deltaRapidityPhi2(other))

    def deltaangle(self, other: Any) -> Any:
        vectors = Momentum(other, 3)
        return np.arccos(np.minimum(np.maximum(self._space_dot(vectors) / (self.p * vectors.p), -1), 1))

    def boost_p4(self, p4: Any) -> Any:
        return self._boosted(Momentum(p4, 4), 1)

    def boostCM_of_p4(self, p4: Any) -> Any:
        return self._boosted(Momentum(p4, 4), -1)

    def _boosted(self, frame: Momentum, sign: int) -> Any:
        energy = (self.energy * frame.energy + sign * self._space_dot(frame)) / frame.mass
        push = sign * (self.energy + energy) / (frame.energy + frame.mass)
        space = {name: getattr(self, f"p{name}") + push * getattr(frame, f"p{name}") for name in "xyz"}
        return self._replaced(space | ({"tau": self.mass} if "mass" in self.stored else {"t": energy}), frame.held)


def summed(records: Handle, total: Callable[[Any], Handle]) -> Any:
    vectors = Momentum(records)
    return vectors.zipped({name: total(component) for name, component in vectors.components().items()}, True)


def ufunc(name: str, operands: Sequence[Operand]) -> Any:
    """An operator of which at least one operand is a vector."""
    which = list(map(is_momentum, operands))
    vectors = Momentum(operands[which.index(True)])
    others: list[Any] = [_array.wrap(x) if isinstance(x, Handle) else x for x in operands if x is not vectors.held]
    match name, which:
        case "add" | "subtract", [True, True]:
            return getattr(vectors, name)(operands[1])
        case "matmul", [True, True]:
            return vectors.dot(operands[1])
        case "multiply", [True, False] | [False, True]:
            return vectors.scale(others[0])
        case "divide", [True, False]:
            return vectors.scale(1 / others[0])
        case "negative" | "positive", _:
            return vectors.scale(-1 if name == "negative" else 1)
        case "absolute", _:
            return getattr(vectors, ("pt", "p", "mass")[vectors.dimension - 2])
    raise OperandTypeError(f"{name} is not defined for these operands, of which one is {vectors.name}")
