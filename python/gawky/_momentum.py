"""Four-vector methods for records named `Momentum4D`, with the names and conventions of the `vector` package."""

from __future__ import annotations

from collections.abc import Callable
from math import pi
from typing import Any

import numpy as np

from . import _array, _native
from ._handles import Holder, operand
from ._native import Handle

_RECORD = "Momentum4D"

# Each attribute of `Momentum`, and after it vector's other names for it. A field may have any of them.
_SYNONYMS = {
    names[0]: names
    for names in map(
        str.split,
        """px x, py y, pz z, pt rho, phi, eta, theta, energy t E e, mass tau M m, p mag, pt2 rho2, p2 mag2,
        energy2 t2 E2 e2, mass2 tau2 M2 m2, costheta, cottheta, rapidity, beta, gamma, mt Mt transverse_mass,
        mt2 Mt2 transverse_mass2, et Et transverse_energy, et2 Et2 transverse_energy2, add, subtract, scale, dot,
        deltaphi, deltaeta, deltaR, deltaR2, deltaangle, deltaRapidityPhi, deltaRapidityPhi2, boost_p4,
        boostCM_of_p4""".split(","),
    )
}
NAMES = {synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms}


def is_momentum(held: Handle) -> bool:
    return held.record_name() == _RECORD


def _zipped(**fields: Any) -> Any:
    return _array.wrap(_native.zip("zip", list(fields), map(operand, fields.values()), _RECORD, None, False, False))


def _signed_root(square: Any) -> Any:
    return np.copysign(np.sqrt(abs(square)), square)


class _Coordinate:
    """A field if the records have it, and otherwise a formula."""

    def __init__(self, formula: Callable[[Momentum], Any]) -> None:
        self.formula = formula

    def __get__(self, momentum: Momentum, owner: type) -> Any:
        field = momentum.stored.get(self.formula.__name__)
        return self.formula(momentum) if field is None else momentum.records[field]


class Momentum:
    """Formulas are only recorded, and the planner computes each once however often it is asked for."""

    def __init__(self, records: Any) -> None:
        if not (isinstance(records, Holder) and is_momentum(records._handle)):
            raise TypeError(f"expected gawky's records named {_RECORD}")
        self.records: Any = records
        fields = {NAMES[field]: field for field in records._handle.fields() if field in NAMES}
        self.stored: dict[str, str] = {}
        for choices in (("px py", "pt phi"), ("pz", "theta", "eta"), ("energy", "mass")):
            chosen = next((names for names in map(str.split, choices) if fields.keys() >= set(names)), None)
            if chosen is None:
                raise ValueError(f"{_RECORD} needs the fields {' or '.join(x.replace(' ', ' and ') for x in choices)}")
            self.stored |= {name: fields[name] for name in chosen}

    @_Coordinate
    def px(self) -> Any:
        return self.pt * np.cos(self.phi)

    @_Coordinate
    def py(self) -> Any:
        return self.pt * np.sin(self.phi)

    @_Coordinate
    def pz(self) -> Any:
        return self.pt * np.sinh(self.eta) if "eta" in self.stored else self.pt / np.tan(self.theta)

    @_Coordinate
    def pt(self) -> Any:
        return np.sqrt(self.pt2)

    @_Coordinate
    def phi(self) -> Any:
        return np.arctan2(self.py, self.px)

    @_Coordinate
    def eta(self) -> Any:
        # A vector of no length has eta 0.
        return np.arcsinh(self.pz / (self.pt + (self.p2 == 0)))

    @_Coordinate
    def theta(self) -> Any:
        return np.arctan2(self.pt, self.pz)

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

    p = property(lambda self: np.sqrt(self.p2))
    costheta = property(lambda self: np.cos(self.theta))
    cottheta = property(lambda self: self.pz / self.pt)
    rapidity = property(lambda self: 0.5 * np.log((self.energy + self.pz) / (self.energy - self.pz)))
    beta = property(lambda self: self.p / self.energy)
    gamma = property(lambda self: self.energy / self.mass)
    mt = property(lambda self: np.sqrt(self.mt2))
    mt2 = property(lambda self: self.mass2 + self.pt2)
    et = property(lambda self: self.energy * self.pt / self.p)
    et2 = property(lambda self: self.et * self.et)

    def components(self) -> dict[str, Any]:
        return {"px": self.px, "py": self.py, "pz": self.pz, "energy": self.energy}

    def _combined(self, other: Any, combine: np.ufunc) -> Any:
        others = Momentum(other).components()
        return _zipped(**{name: combine(own, others[name]) for name, own in self.components().items()})

    def _replaced(self, components: dict[str, Any]) -> Any:
        """With other coordinates, and the same further fields, such as a charge."""
        coordinates = ("px", "py", "pz", "pt", "phi", "eta", "theta", "energy", "mass")
        kept = {name: self.records[name] for name in self.records.fields if NAMES.get(name) not in coordinates}
        records = _zipped(**components)
        for name, values in kept.items():
            records[name] = values
        return records

    def _space_dot(self, other: Momentum) -> Any:
        return self.px * other.px + self.py * other.py + self.pz * other.pz

    def add(self, other: Any) -> Any:
        return self._combined(other, np.add)

    def subtract(self, other: Any) -> Any:
        return self._combined(other, np.subtract)

    def scale(self, factor: Any) -> Any:
        return self._replaced({name: component * factor for name, component in self.components().items()})

    def dot(self, other: Any) -> Any:
        return self.energy * Momentum(other).energy - self._space_dot(Momentum(other))

    def deltaphi(self, other: Any) -> Any:
        return (self.phi - Momentum(other).phi + pi) % (2 * pi) - pi

    def deltaeta(self, other: Any) -> Any:
        return self.eta - Momentum(other).eta

    def deltaR2(self, other: Any) -> Any:
        return np.square(self.deltaphi(other)) + np.square(self.deltaeta(other))

    def deltaR(self, other: Any) -> Any:
        return np.sqrt(self.deltaR2(other))

    def deltaRapidityPhi2(self, other: Any) -> Any:
        return np.square(self.deltaphi(other)) + np.square(self.rapidity - Momentum(other).rapidity)

    def deltaRapidityPhi(self, other: Any) -> Any:
        return np.sqrt(self.deltaRapidityPhi2(other))

    def deltaangle(self, other: Any) -> Any:
        cosine = self._space_dot(Momentum(other)) / (self.p * Momentum(other).p)
        return np.arccos(np.minimum(np.maximum(cosine, -1), 1))

    def boost_p4(self, p4: Any) -> Any:
        return self._boosted(Momentum(p4), 1)

    def boostCM_of_p4(self, p4: Any) -> Any:
        return self._boosted(Momentum(p4), -1)

    def _boosted(self, frame: Momentum, sign: int) -> Any:
        energy = (self.energy * frame.energy + sign * self._space_dot(frame)) / frame.mass
        push = sign * (self.energy + energy) / (frame.energy + frame.mass)
        space = {name: getattr(self, name) + push * getattr(frame, name) for name in ("px", "py", "pz")}
        return self._replaced(space | {"energy": energy})


def summed(records: Handle, total: Callable[[Any], Handle]) -> Any:
    components = Momentum(_array.wrap(records)).components()
    return _zipped(**{name: total(component) for name, component in components.items()})


def ufunc(name: str, inputs: tuple[Any, ...]) -> Any:
    """An operator of which at least one operand is a four-vector."""
    match name, [isinstance(x, Holder) and is_momentum(x._handle) for x in inputs]:
        case "add" | "subtract", [True, True]:
            return getattr(Momentum(inputs[0]), name)(inputs[1])
        case "multiply", [True, False] | [False, True] as which:
            return Momentum(inputs[which.index(True)]).scale(inputs[which.index(False)])
        case "divide", [True, False]:
            return Momentum(inputs[0]).scale(1 / inputs[1])
        case "negative" | "positive", _:
            return Momentum(inputs[0]).scale(-1 if name == "negative" else 1)
        case "absolute", _:
            return Momentum(inputs[0]).mass
        case "matmul", [True, True]:
            return Momentum(inputs[0]).dot(inputs[1])
    raise TypeError(f"{name} is not defined for these operands, of which one is {_RECORD}")
