"""The same expression gives the same thing, whether its arrays are gawky's or Awkward's."""

from typing import Any

import awkward as ak
import numpy as np
import pytest

import gawky

DATA = {
    "x": [[1.5, 2, 3], [], [4, 5]],
    "index": [[2, 0], [], [1]],
    "flat": [1, 2, 3],
    "flags": [True, False, True],
    "optional": [1, None, 3],
    "records": [{"a": 1, "b": [1, 2]}, {"a": 2, "b": []}, {"a": 3, "b": [5]}],
    "maybe_records": [{"a": 1}, None],
    "empty_records": [{}, {}],
    "pairs": [(1, 2.0), (3, 4.0)],
    "union": [1, [2], "x", {"a": 1}],
    "text": ["a", "bc", ""],
    "matrix": np.arange(6, dtype=np.float32).reshape(3, 2),
    "days": np.array(["2020-01-01", "2021-01-01"], "datetime64[D]"),
    "logs": [{"device": "phone", "eval": 1, "explain": [1], "to_device": 2.5, "type": "x"}],
    "long": np.arange(1000),
}

INDEXING = """
x[0]; x[0, 1]; x[-1]; x[np.int32(1)]; x[np.array(1)]; x[index]; x[[0, 2]]; x[[0, None]]; x[[]]; x[range(2)]; x[flags]
x[np.array([True, False, True])]; x[ak.Array([[0], [], [1]])]; x[..., :1]; x[:, None]; x[:10**30]
x[::-1]; x.mask[x > 2]
records.a; records["b", 0]; records[["a"]]; records[np.array(["a"])]; records[0]; records[0].a; records[0]["b"]
records[0][["a"]]; maybe_records[0]; maybe_records[1]; empty_records[0]; pairs[0]; pairs["0"]; optional[1]; union[1]
union[2]; union[3]; text[1]; text[1, 0]; days[0]; matrix[1, 1]
logs.device; logs.eval; logs[0].explain; logs.to_device; logs.type; list(logs); str(logs); ak.backend(logs)
"""
OPERATORS = """
x + 1; 1 - x; x * flat; np.array([1, 2, 3]) + x; x + [1, 2, 3]; x / ak.Array([1, 2, 4]); ak.Array([1, 2, 4]) - x
ak.Array([2, 2, 4]) < x; matrix * 2.0; matrix * np.float64(2); np.float32(2) * x; x ** 2; 2 ** index; -x; abs(x); ~flags
x // 2; x % 2; divmod(x, 2); flat << 1; flags & (flat > 1); text == "a"; x + 1j; days - days[0]; np.radians(x * 0)
days > np.datetime64("2020-06-01"); days + np.timedelta64(1, "D"); np.maximum(x, 2); np.sqrt(x * x)
"""
NUMPY = """
np.sum(x); np.sum(x, axis=1); np.mean(x[::2], axis=1); np.max(x); np.argmax(x, axis=1); np.sort(-x); np.argsort(-x)
np.concatenate([x, x]); np.where(x > 2, x, 0); np.where(flags); np.round(x); np.zeros_like(x); np.full_like(x, 3)
np.isclose(x, 2); np.nan_to_num(x); np.ravel(x); np.array_equal(x, x); np.broadcast_arrays(x, flat); np.any(x > 9)
np.asarray(flat); np.asarray(matrix); np.array(flat, dtype="f4"); np.asarray(days)
np.asarray(text); optional.to_numpy(); np.repeat(flat, 2); np.repeat(text, flat); np.repeat(flat, [0, 2, 1], axis=0)
np.repeat(flat, flat.mask[flat >= 0]); np.repeat(flat, flags.mask[flat >= 0])
np.repeat(flat, flags); np.repeat(np.arange(3.0), flat); np.histogram(flat, 2); np.shape(matrix)
np.searchsorted([1, 2, 2.5], flat, side="right"); np.searchsorted(flat, 2); np.select([flat > 2, flags], [flat, 0.5], 7)
"""
PROTOCOLS = """
len(x); list(x); list(flat); list(text); list(optional); list(union); list(records); list(maybe_records); 3 in flat
list(empty_records); bool(flat[:1]); str(x); str(long); str(records[0]); long.show(stream=None); x.ndim; text.ndim
union.ndim; x.type; records[0].type; x.typestr; records.fields; records[0].fields; pairs.is_tuple; x.nbytes
long.show(all=True, stream=None); records.show(type=True, stream=None); records[0].nbytes > 0
"""
FUNCTIONS = """
ak.max(x[1]); ak.sum(array=x, axis=1); ak.min(x, initial=np.float32(2), axis=1); ak.mean(x, x, 1, keepdims=True)[2]
ak.to_list(records[0]); ak.type(x); ak.unzip(records[0]); ak.unzip(records, how=dict); ak.with_field(records[0], 5, "c")
ak.zip({"a": x, "b": 1, "c": [1, 2, 3]}, with_name="P"); ak.zip(y for y in (x, x)); ak.concatenate(y for y in (x, x))
ak.concatenate(x); ak.concatenate([x, [[1]], np.ones((1, 2))]); ak.cartesian({"a": x, "b": index}, nested=["a"])
ak.cartesian([x, x, x], nested=(0,)); ak.combinations(x, 2, fields=["a", "b"], with_name="P", parameters={"k": [1]})
ak.fill_none(optional, [1]); ak.fill_none(maybe_records, {"a": 5}); ak.with_field(records, None, "c")
ak.unflatten(flat, np.int64(3)); ak.unflatten([1, 2, 3], flat[:2]); ak.values_astype(x, int); ak.is_valid(x)
ak.enforce_type(flat, ak.types.NumpyType("float32")); ak.mask(flat, flags, valid_when=False); ak.categories(flat)
ak.backend(x); ak.to_json(x); ak.parameters(text); ak.str.upper(text); ak.str.split_pattern(text, "b")
ak.str.is_in(text, ["bc"]); ak.str.replace_substring_regex(text, "[ab]", "-", max_replacements=1)
ak.zip(arrays=(y for y in (x, x))); ak.round(x, 0, None); ak.nan_to_num(x / (x > 2) * (x > 1.7), nan=x, posinf=flat)
ak.zip({"a": x}, parameters={"k": [1]}, with_name="P"); ak.zip([x], parameters={"__record__": "P"})
"""
FALLBACKS = """
ak.isclose(flat, 2, atol=np.arange(3)); ak.min(days, initial=np.datetime64("2020-06-01")); ak.moment(x, 0.5)
ak.str.join_element_wise(text); np.cumsum(flat); np.add(x, 1, dtype="f4")
"""
MISTAKES = """
x[5]; x[1, 0]; x[:, 0]; x[1.0]; x[::0]; x[[True] * 4]; records.c; records["c"]; records[0].c; len(records[0]); hash(x)
x + x[::-1]; x + [1, 2]; x == None; records + 1; bool(flat); np.asarray(x); np.asarray(optional); np.add.reduce(x)
ak.num(x, axis=2); ak.sum(records); ak.flatten(records); ak.unflatten(flat, [1, 1]); ak.where(flags, flat)
list(np.repeat(flat, -1)); list(np.repeat(flat, [1, 2])); list(np.repeat(flat, flat.mask[flat < 0]))
"""


def expressions(*groups: str) -> list[str]:
    return [part.strip() for group in groups for part in group.strip().replace("\n", ";").split(";")]


def outcome(expression: str, array_class: Any) -> Any:
    return described(eval(expression, {"ak": ak, "np": np} | {k: array_class(v) for k, v in DATA.items()}), array_class)


def described(value: Any, array_class: Any) -> Any:
    if isinstance(value, gawky.Array | gawky.Record | ak.Array | ak.Record):
        assert type(value).__module__ == array_class.__module__
        return type(value).__name__, str(value.type), value.to_list()
    if isinstance(value, dict):
        value = tuple(value.items())
    return [described(item, array_class) for item in value] if isinstance(value, list | tuple) else repr(value)


@pytest.mark.parametrize("expression", expressions(INDEXING, OPERATORS, NUMPY, PROTOCOLS, FUNCTIONS))
def test_results_are_awkwards(expression: str) -> None:
    assert outcome(expression, gawky.Array) == outcome(expression, ak.Array)


@pytest.mark.parametrize("expression", expressions(FALLBACKS))
def test_fallbacks_warn_and_give_awkwards_results(expression: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("gawky._fallback._warned", set())
    with pytest.warns(gawky.FallbackWarning):
        assert outcome(expression, gawky.Array) == outcome(expression, ak.Array)


@pytest.mark.parametrize("expression", expressions(MISTAKES))
def test_mistakes_raise_awkwards_class(expression: str) -> None:
    with pytest.raises((AttributeError, IndexError, TypeError, ValueError)) as expected:
        outcome(expression, ak.Array)
    with pytest.raises(expected.type):
        outcome(expression, gawky.Array)
