"""Methods for records such as `Momentum4D` and `Vector2D`: Rust's `P4`, under the names of the `vector` package."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._errors import OperandTypeError
from ._handles import Operand, handle, operand
from ._native import Handle, Vectors, if_else
from ._native import mask as masked
from ._native import ufunc as native_ufunc

_DIMENSIONS = {f"{kind}{dimension}D": dimension for kind in ("Momentum", "Vector") for dimension in (2, 3, 4)}

# What vectors have from each dimension on: an attribute of `Momentum`, and after it vector's other names for it.
_ATTRIBUTES = {
    2: """px x, py y, pt rho, phi, pt2 rho2, add, subtract, scale, dot, deltaphi, equal, not_equal, unit, rotateZ,
    to_2D to_Vector2D, to_3D to_Vector3D, to_4D to_Vector4D, metric_table, nearest""",
    3: """pz z, eta pseudorapidity, theta, p mag, p2 mag2, costheta, cottheta, deltaeta, deltaR, deltaR2, deltaangle,
    cross, rotateX, rotateY, rotate_axis""",
    4: """energy t E e, mass tau M m, energy2 t2 E2 e2, mass2 tau2 M2 m2, rapidity, beta, gamma, mt Mt transverse_mass,
    mt2 Mt2 transverse_mass2, et Et transverse_energy, et2 Et2 transverse_energy2, deltaRapidityPhi, deltaRapidityPhi2,
    boost boost_p4 boost_beta3, boostCM_of boostCM_of_p4 boostCM_of_beta3, boostX, boostY, boostZ, to_beta3""",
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


def is_momentum(value: Operand) -> bool:
    return isinstance(value, Handle) and value.record_name() in _DIMENSIONS


def attributes(held: Handle) -> dict[str, str]:
    """The attribute of `Momentum` that each name stands for. Other records have none."""
    return _NAMES[_DIMENSIONS[str(held.record_name())]] if is_momentum(held) else {}


def _apply(name: str, *operands: Operand) -> Handle:
    return handle(native_ufunc(name, operands))


def _distance(name: str, least: int) -> Callable[[Momentum, Any], Handle]:
    return lambda self, other: self.native.between(name, Momentum(other, least).native)


def _rotation(name: str) -> Callable[[Momentum, Any], Handle]:
    return lambda self, angle: self.native.moved(name, operand(angle))


def _conversion(name: str) -> Callable[[Momentum], Handle]:
    return lambda self: self.native.converted(name)


def _boost(axis: str) -> Callable[..., Handle]:
    def boost(self: Momentum, beta: Any = None, gamma: Any = None) -> Handle:
        """A negative gamma stands for the opposite direction."""
        if (beta is None) == (gamma is None):
            raise TypeError("a boost takes either beta or gamma")
        if beta is None:
            beta_gamma = ((gamma - 1.0) * (gamma + 1.0)) ** 0.5 * (gamma / abs(gamma))
            return self.native.boosted_along(axis, operand(beta_gamma))
        return self.native.moved(f"boost_{axis}", operand(beta))

    return boost


class Momentum:
    """Its attributes and the results of its methods are handles. A TypeError says that it does not take an argument."""

    def __init__(self, records: Any, least: int = 2) -> None:
        self.records, self.held = records, handle(records)
        self.name = str(self.held.record_name())
        self.dimension = _DIMENSIONS.get(self.name, 0)
        if self.dimension < least:
            raise OperandTypeError(f"expected vectors such as Momentum{least}D, not {self.held.item_type()}")
        self.native = Vectors(self.held)

    def __getattr__(self, name: str) -> Handle:
        if name.startswith("_"):
            raise AttributeError(name)
        return self.native.value(name)

    deltaphi = _distance("delta_phi", 2)
    deltaeta = _distance("delta_eta", 3)
    deltaR = _distance("delta_r", 3)
    deltaR2 = _distance("delta_r2", 3)
    deltaangle = _distance("delta_angle", 3)
    deltaRapidityPhi = _distance("delta_rapidity_phi", 4)
    deltaRapidityPhi2 = _distance("delta_rapidity_phi2", 4)
    rotateX, rotateY, rotateZ = map(_rotation, ("rotate_x", "rotate_y", "rotate_z"))
    boostX, boostY, boostZ = map(_boost, "xyz")
    unit, to_beta3, to_2D, to_3D, to_4D = map(_conversion, ("unit", "to_beta3", "to_2d", "to_3d", "to_4d"))

    def _alike(self, other: Any) -> Vectors:
        vectors = Momentum(other)
        if vectors.dimension != self.dimension:
            raise OperandTypeError(f"{self.name} and {vectors.name} differ in dimension")
        return vectors.native

    def add(self, other: Any) -> Handle:
        return self.native.combined("add", self._alike(other))

    def subtract(self, other: Any) -> Handle:
        return self.native.combined("subtract", self._alike(other))

    def scale(self, factor: Any) -> Handle:
        return self.native.moved("scale", operand(factor))

    def dot(self, other: Any) -> Handle:
        return self.native.between("dot", self._alike(other))

    def cross(self, other: Any) -> Handle:
        return self.native.combined("cross", Momentum(other, 3).native)

    def equal(self, other: Any) -> Handle:
        return self.native.between("eq", self._alike(other))

    def not_equal(self, other: Any) -> Handle:
        return _apply("logical_not", self.equal(other))

    def rotate_axis(self, axis: Any, angle: Any) -> Handle:
        return self.native.rotate_axis(Momentum(axis, 3).native, operand(angle))

    def boost(self, booster: Any = None, *, p4: Any = None, beta3: Any = None) -> Handle:
        return self.native.combined("boost", _frame(booster, p4, beta3))

    def boostCM_of(self, booster: Any = None, *, p4: Any = None, beta3: Any = None) -> Handle:
        return self.native.combined("boost_to_rest_of", _frame(booster, p4, beta3))

    def _matched(self, other: Any, metric: Callable[[Any, Any], Any] | None, nearest: bool) -> list[Handle]:
        def on_handles(*pair: Handle) -> Handle:
            if metric is None:
                return Momentum(pair[0], 3).deltaR(pair[1])
            return handle(metric(*(self.records._wrap_handle(side, self.records._behavior, None) for side in pair)))

        return self.native.matched(Momentum(other).native, on_handles, nearest)

    def metric_table(self, other: Any, *, metric: Callable[[Any, Any], Any] | None = None) -> Handle:
        """For each vector, the `deltaR` or other metric to each of the others in its event."""
        return self._matched(other, metric, False)[0]

    def nearest(
        self,
        other: Any,
        *,
        metric: Callable[[Any, Any], Any] | None = None,
        return_metric: bool = False,
        threshold: Any = None,
    ) -> Handle | tuple[Handle, Handle]:
        """For each vector, the other with the least metric in its event, unless that is over the threshold."""
        found, distance = self._matched(other, metric, True)
        if threshold is not None:
            found = masked(found, _apply("less_equal", distance, operand(threshold)), True)
        return (found, distance) if return_metric else found


def _frame(*choices: Any) -> Vectors:
    given = [choice for choice in choices if choice is not None]
    if len(given) != 1:
        raise TypeError("a boost takes one four-momentum or velocity")
    return Momentum(given[0], 3).native


def summed(records: Handle, axis: int | None, keepdims: bool, mask_identity: bool) -> Handle:
    return Momentum(records).native.sum(axis, bool(keepdims), bool(mask_identity))


def ufunc(name: str, operands: Sequence[Operand]) -> Handle:
    """An operator of which at least one operand is a vector."""
    which = list(map(is_momentum, operands))
    vectors = Momentum(operands[which.index(True)])
    match name, which:
        case "add" | "subtract" | "equal" | "not_equal", [True, True]:
            return handle(getattr(vectors, name)(operands[1]))
        case "matmul", [True, True]:
            return vectors.dot(operands[1])
        case "multiply", [True, False] | [False, True]:
            return vectors.scale(operands[which.index(False)])
        case "divide", [True, False]:
            return vectors.native.moved("divide", operands[1])
        case "negative" | "positive", _:
            return vectors.scale(-1 if name == "negative" else 1)
        case "absolute", _:
            return vectors.norm
        case "square", _:
            return vectors.norm2
        case "sqrt" | "cbrt", _:
            return _apply(name, _apply("sqrt", vectors.norm2))
        case "power", [True, False]:
            return _power(vectors, operands[1])
    raise OperandTypeError(f"{name} is not defined for these operands, of which one is {vectors.name}")


def _power(vectors: Momentum, exponent: Operand) -> Handle:
    """The square of a spacelike vector is negative, and that of its negative mass would not be."""
    if not isinstance(exponent, Handle):
        return vectors.norm2 if exponent == 2 else _apply("power", vectors.norm, exponent)
    return if_else(_apply("equal", exponent, 2), vectors.norm2, _apply("power", vectors.norm, exponent), True)
