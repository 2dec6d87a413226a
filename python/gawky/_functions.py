"""The `ak.*` functions, with Awkward's argument names and defaults. A handle in a result is wrapped by the caller."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import awkward as ak
import numpy as np

from . import _native
from ._fallback import Unsupported
from ._handles import Holder, device_of, dtype_name, field_path, handle, operand, optional_operand, to_host
from ._native import Handle

FUNCTIONS: dict[str, Callable[..., Any]] = {}


def implements(names: str, table: dict[str, Any] = FUNCTIONS) -> Callable[[Any], Any]:
    """Registers a function under each name. The name is its first argument."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        table.update({name: partial(function, name) for name in names.split()})
        return function

    return register


# ---------------------------------------------------------------------------------------------------------- structure


@implements("from_categorical nan_to_none ravel real run_lengths to_packed without_parameters")
def _plain(name: str, array: Any) -> Handle:
    return _native.plain(name, handle(array))


@implements("copy without_named_axis")
def _copy(_: str, array: Any) -> Handle:
    return handle(array)


@implements("with_named_axis")
def _with_named_axis(_: str, array: Any, named_axis: Any) -> Handle:
    """The names of a result's axes are set by the caller, as for every function."""
    return handle(array)


@implements("materialize")
def _materialize(_: str, array: Any) -> Handle:
    return _native.eval([handle(array)])[0]


def _at_axis(names: str, default: int | None) -> None:
    @implements(names)
    def at_axis(name: str, array: Any, axis: int | None = default) -> Handle:
        return _native.at_axis(name, handle(array), axis)


_at_axis("drop_none", None)
_at_axis("is_none singletons", 0)
_at_axis("firsts flatten from_regular num to_regular", 1)
_at_axis("local_index merge_option_of_records merge_union_of_records", -1)


@implements("pad_none")
def _pad_none(_: str, array: Any, target: int, axis: int = 1, *, clip: bool = False) -> Handle:
    return _native.pad_none(handle(array), target, axis, bool(clip))


@implements("fill_none")
def _fill_none(_: str, array: Any, value: Any, axis: int | None = -1) -> Handle:
    return _native.fill_none(handle(array), operand(value), axis)


@implements("unflatten")
def _unflatten(_: str, array: Any, counts: Any, axis: int = 0) -> Handle:
    return _native.unflatten(handle(array), int(counts) if isinstance(counts, np.integer) else operand(counts), axis)


@implements("mask")
def _mask(_: str, array: Any, mask: Any, *, valid_when: bool = True) -> Handle:
    return _native.mask(handle(array), handle(mask), bool(valid_when))


@implements("argsort sort")
def _sort(name: str, array: Any, axis: int = -1, *, ascending: bool = True, stable: bool = True) -> Handle:
    return _native.sort(name, handle(array), None, axis, bool(ascending))


# ----------------------------------------------------------------------------------------------------------- reducers


def _reduce(name: str, array: Any, axis: int | None, keepdims: bool, masks: bool, **more: Any) -> Handle:
    for key in more.keys() & {"initial", "weight"}:
        more[key] = optional_operand(more[key])
    return _native.reduce(name, handle(array), axis, bool(keepdims), bool(masks), **more)


@implements("all any count count_nonzero nanprod nansum prod sum")
def _total(name: str, array: Any, axis: Any = None, *, keepdims: bool = False, mask_identity: bool = False) -> Any:
    return _reduce(name, array, axis, keepdims, mask_identity)


@implements("argmax argmin nanargmax nanargmin ptp")
def _place(name: str, array: Any, axis: Any = None, *, keepdims: bool = False, mask_identity: bool = True) -> Handle:
    return _reduce(name, array, axis, keepdims, mask_identity)


@implements("max min nanmax nanmin")
def _extreme(
    name: str, array: Any, axis: Any = None, *, keepdims: bool = False, initial: Any = None, mask_identity: bool = True
) -> Handle:
    if isinstance(initial, np.datetime64 | np.timedelta64):
        raise Unsupported("an initial time")
    initial = initial.item() if isinstance(initial, np.number) else initial
    return _reduce(name, array, axis, keepdims, mask_identity, initial=initial)


def _statistic(name: str, x: Any, axis: Any, *, keepdims: bool = False, **more: Any) -> Handle:
    return _reduce(name, x, axis, keepdims, more.pop("mask_identity", name.startswith("nan")), **more)


@implements("mean nanmean")
def _mean(name: str, x: Any, weight: Any = None, axis: Any = None, **options: bool) -> Handle:
    return _statistic(name, x, axis, weight=weight, **options)


@implements("nanstd nanvar std var")
def _spread(name: str, x: Any, weight: Any = None, ddof: float = 0, axis: Any = None, **options: bool) -> Handle:
    return _statistic(name, x, axis, weight=weight, ddof=ddof, **options)


@implements("moment")
def _moment(name: str, x: Any, n: Any, weight: Any = None, axis: Any = None, **options: bool) -> Handle:
    if not isinstance(n, int | np.integer):
        raise Unsupported("a power that is not an integer")
    return _statistic(name, x, axis, weight=weight, n=n, **options)


@implements("corr covar linear_fit")
def _paired(name: str, x: Any, y: Any, weight: Any = None, axis: Any = None, **options: bool) -> Handle:
    return _statistic(name, x, axis, weight=weight, y=handle(y), **options)


@implements("softmax")
def _softmax(name: str, x: Any, axis: Any = -1, **options: bool) -> Handle:
    return _statistic(name, x, axis, **options)


# ------------------------------------------------------------------------------------------------------------ numbers


@implements("imag")
def _imag(name: str, val: Any) -> Handle:
    return _native.plain(name, handle(val))


@implements("angle")
def _angle(_: str, val: Any, deg: bool = False) -> Handle:
    return _native.plain("angle_degrees" if deg else "angle", handle(val))


@implements("round")
def _round(_: str, array: Any, decimals: int = 0, out: None = None) -> Handle:
    if out is not None:
        raise Unsupported("out")
    return _native.round(handle(array), decimals)


@implements("nan_to_num")
def _nan_to_num(_: str, array: Any, copy: Any = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Handle:
    replacements = [nan, posinf, neginf]
    is_number = [isinstance(value, int | float | np.number | None) for value in replacements]
    values = handle(array)
    if all(is_number):
        return _native.nan_to_num(values, *replacements)
    if not (dtype := values.dtype() or "").startswith("float"):
        raise Unsupported("arrays of replacements for what is not a float")
    result = _native.nan_to_num(values, *(x if plain else 0 for x, plain in zip(replacements, is_number, strict=True)))
    tests: list[tuple[str, list[Any]]] = [
        ("isnan", [values]),
        ("equal", [values, np.inf]),
        ("equal", [values, -np.inf]),
    ]
    for replacement, plain, (test, operands) in zip(replacements, is_number, tests, strict=True):
        if not plain:
            found = handle(_native.ufunc(test, operands))
            result = _native.if_else(found, _native.values_astype(handle(replacement), dtype, False), result, True)
    return result


@implements("isclose")
def _isclose(name: str, a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Handle:
    if not all(map(np.isscalar, (rtol, atol))):
        raise Unsupported("arrays of tolerances")
    return _native.compare(name, handle(a), operand(b), (rtol, atol), bool(equal_nan), (False, False, False))


def _equal(name: str, left: Any, right: Any, tolerance: Any, equal_nan: bool, **checks: bool) -> bool:
    exact, parameters, regular = (
        bool(checks.get(x, True)) for x in ("dtype_exact", "check_parameters", "check_regular")
    )
    same = _native.compare(name, handle(left), handle(right), tolerance, bool(equal_nan), (exact, parameters, regular))
    return bool(to_host(same)[0])


@implements("almost_equal")
def _almost_equal(name: str, left: Any, right: Any, *, rtol: float = 1e-5, atol: float = 1e-8, **checks: bool) -> bool:
    return _equal(name, left, right, (rtol, atol), False, **checks)


@implements("array_equal")
def _array_equal(name: str, a1: Any, a2: Any, equal_nan: bool = False, *flags: bool, **checks: bool) -> bool:
    order = ("dtype_exact", "same_content_types", "check_parameters", "check_regular")
    return _equal(name, a1, a2, (0.0, 0.0), equal_nan, **dict(zip(order, flags, strict=False)), **checks)


# ---------------------------------------------------------------------------------------------------- several at once


def _named(arrays: Any) -> tuple[list[str] | None, list[Any]]:
    return (list(arrays), list(arrays.values())) if isinstance(arrays, Mapping) else (None, list(arrays))


def _parameters(parameters: Mapping[str, Any] | None, with_name: str | None) -> list[tuple[str, str]]:
    named = {**(parameters or {}), **({} if with_name is None else {"__record__": with_name})}
    return [(key, json.dumps(value)) for key, value in named.items()]


@implements("zip zip_no_broadcast")
def _zip(
    name: str,
    arrays: Any,
    depth_limit: int | None = None,
    *,
    parameters: Mapping[str, Any] | None = None,
    with_name: str | None = None,
    right_broadcast: bool = False,
    optiontype_outside_record: bool = False,
) -> Handle:
    fields, values = _named(arrays)
    limit = None if depth_limit is None else max(depth_limit, 0)
    flags = bool(right_broadcast), bool(optiontype_outside_record)
    return _native.zip(name, map(operand, values), (fields, _parameters(parameters, with_name)), limit, *flags)


@implements("unzip")
def _unzip(_: str, array: Any, *, how: type = tuple) -> Any:
    if how not in (tuple, dict):
        raise ValueError(f"how must be tuple or dict, not {how!r}")
    records = handle(array)
    fields = _native.unzip(records)
    return tuple(fields) if how is tuple else dict(zip(records.fields() or ["0"], fields, strict=True))


@implements("broadcast_arrays")
def _broadcast_arrays(
    _: str,
    *arrays: Any,
    depth_limit: int | None = None,
    broadcast_parameters_rule: str = "one_to_one",
    left_broadcast: bool = True,
    right_broadcast: bool = True,
) -> list[Handle]:
    if broadcast_parameters_rule != "one_to_one":
        raise Unsupported(f"the rule {broadcast_parameters_rule!r}")
    limit = None if depth_limit is None else max(depth_limit, 0)
    return _native.broadcast(map(operand, arrays), limit, bool(left_broadcast), bool(right_broadcast))


@implements("broadcast_fields")
def _broadcast_fields(_: str, *arrays: Any) -> list[Handle]:
    return _native.broadcast_fields(list(map(handle, arrays)))


@implements("concatenate")
def _concatenate(_: str, arrays: Any, axis: int = 0, *, mergebool: bool = True) -> Handle:
    return _native.concatenate(map(operand, arrays), axis, bool(mergebool))


@implements("where")
def _where(_: str, condition: Any, *args: Any, mergebool: bool = True) -> Any:
    if not args:
        return tuple(_native.nonzero(handle(condition)))
    if len(args) != 2:
        raise (ValueError if len(args) == 1 else TypeError)("where takes a condition alone, or with two alternatives")
    return _native.if_else(handle(condition), operand(args[0]), operand(args[1]), bool(mergebool))


@implements("argcombinations combinations")
def _combinations(
    name: str,
    array: Any,
    n: int,
    *,
    replacement: bool = False,
    axis: int = 1,
    fields: Any = None,
    parameters: Mapping[str, Any] | None = None,
    with_name: str | None = None,
) -> Handle:
    records = None if fields is None else list(fields), _parameters(parameters, with_name)
    return _native.combinations(name, handle(array), n, axis, bool(replacement), records)


@implements("argcartesian cartesian")
def _cartesian(
    name: str,
    arrays: Any,
    axis: int = 1,
    *,
    nested: Any = None,
    parameters: Mapping[str, Any] | None = None,
    with_name: str | None = None,
) -> Handle:
    fields, values = _named(arrays)
    if not isinstance(nested, bool | None):
        keys: list[Any] = fields or list(range(len(values)))
        # What names no array is past the last one, which the library refuses.
        nested = [keys.index(key) if key in keys else len(keys) for key in nested]
    records = fields, _parameters(parameters, with_name)
    return _native.cartesian(name, list(map(handle, values)), axis, nested or False, records)


# --------------------------------------------------------------------------------------------------- fields and types


@implements("with_field")
def _with_field(_: str, array: Any, what: Any, where: Any = None) -> Handle:
    return _native.with_field(handle(array), [] if where is None else field_path(where), operand(what))


@implements("without_field")
def _without_field(_: str, array: Any, where: Any) -> Handle:
    return _native.without_field(handle(array), field_path(where))


@implements("with_name")
def _with_name(_: str, array: Any, name: str | None) -> Handle:
    return _native.with_name(handle(array), name)


@implements("with_parameter")
def _with_parameter(_: str, array: Any, parameter: str, value: Any) -> Handle:
    return _native.with_parameter(handle(array), parameter, json.dumps(value))


@implements("fields is_categorical is_tuple")
def _ask(name: str, array: Any) -> Any:
    return getattr(handle(array), name)()


@implements("parameters")
def _ask_parameters(_: str, array: Any) -> Any:
    return json.loads(handle(array).parameters())


@implements("type")
def _type(_: str, array: Any) -> Any:
    return array.type


@implements("categories")
def _categories(name: str, array: Any) -> Handle | None:
    try:
        return _native.plain(name, handle(array))
    except TypeError:
        return None


@implements("is_valid validity_error")
def _validity(name: str, array: Any, *, exception: bool = False) -> bool | str:
    fault = handle(array).validity_error() or ""
    if fault and exception:
        raise ValueError(fault)
    return not fault if name == "is_valid" else fault


@implements("ones_like zeros_like")
def _like(name: str, array: Any, *, dtype: Any = None, including_unknown: bool = False, value: Any = None) -> Handle:
    dtype = None if dtype is None else dtype_name(dtype)
    return _native.full_like(name, handle(array), value, dtype, bool(including_unknown))


@implements("full_like")
def _full_like(name: str, array: Any, fill_value: Any, **options: Any) -> Any:
    return _like(name, array, value=operand(fill_value), **options)


@implements("values_astype")
def _values_astype(_: str, array: Any, to: Any, *, including_unknown: bool = False) -> Handle:
    return _native.values_astype(handle(array), dtype_name(to), bool(including_unknown))


@implements("strings_astype")
def _strings_astype(_: str, array: Any, to: Any) -> Handle:
    return _native.strings_astype(handle(array), dtype_name(to))


@implements("enforce_type")
def _enforce_type(_: str, array: Any, type: Any) -> Handle:
    if isinstance(type, ak.types.ArrayType | ak.types.ScalarType):
        raise TypeError("enforce_type takes the type of an item, which is the `content` of this one")
    return _native.enforce_type(handle(array), str(type))


# ------------------------------------------------------------------------------------------------------------ devices


@implements("backend")
def _backend(_: str, *arrays: Any) -> str | None:
    kinds = {str(x._handle.device()).partition(":")[0] if isinstance(x, Holder) else ak.backend(x) for x in arrays}
    return kinds.pop() if len(kinds) == 1 else None


@implements("to_backend")
def _to_backend(_: str, array: Any, backend: Any) -> Handle:
    if backend not in ("cpu", "cuda", "wgpu"):
        raise ValueError(f"gawky has no back end {backend!r}; call gawky.to_awkward first")
    return handle(array).to_device(device_of(backend))
