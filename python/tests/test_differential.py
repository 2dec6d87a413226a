"""Every operation gives what the real Awkward Array gives, on seeded random arrays in random encodings."""

import math
import re
from functools import cache
from typing import Any

import awkward as ak
import numpy as np
import pytest

import gawky
from gawky import _functions, _strings

SEEDS = range(3)
ROWS = 40

# Each line is a template, and the words that fill its braces.
CALLS = [
    (
        "ak.{}(x, axis=1); ak.{}(n, axis=0); ak.{}(deep, axis=-1, keepdims=True); ak.{}(holes, axis=1); ak.{}(gaps)",
        "all any argmax argmin count count_nonzero max min prod ptp sum mean std var",
    ),
    (
        "ak.{}(nans, axis=1); ak.{}(deep, axis=2)",
        "nanargmax nanargmin nanmax nanmean nanmin nanprod nanstd nansum nanvar",
    ),
    ("ak.{}(x, y, axis=1, mask_identity=True); ak.{}(x, y)", "covar"),
    ("ak.{}(x, y)", "corr linear_fit"),
    ("ak.moment(x, 3, y * y, axis=1); ak.softmax(x, axis=1); ak.mean(x, y * y, axis=1)", ""),
    ("ak.{}(x); ak.{}(n, ascending=False); ak.{}(deep); ak.{}(holes); ak.{}(text)", "argsort sort"),
    (
        "ak.{}(x, axis=1); ak.{}(deep, axis=2); ak.{}(deep, axis=1); ak.{}(holes, axis=1); ak.{}(records, axis=1)",
        "drop_none firsts flatten is_none local_index num",
    ),
    (
        "ak.{}(x); ak.{}(deep); ak.{}(holes); ak.{}(gaps)",
        "angle copy imag is_categorical is_tuple is_valid materialize nan_to_none nan_to_num ones_like parameters "
        "ravel real round to_packed validity_error without_named_axis without_parameters zeros_like",
    ),
    ("ak.{}(records); ak.{}(text)", "backend fields type unzip"),
    ("ak.{}(x, 2); ak.{}(n, 3, replacement=True); ak.{}(deep, 2, axis=2)", "argcombinations combinations"),
    ("ak.{}([x, text]); ak.{}([x, holes, n], nested=True); ak.{}([deep, deep], axis=2)", "argcartesian cartesian"),
    ("ak.{}(x, y); ak.{}(x, x + 1e-9)", "almost_equal array_equal isclose"),
    ("ak.{}(dict(a=x, b=n)); ak.{}([x, holes])", "zip"),
    ("ak.zip_no_broadcast([ak.to_packed(x), ak.to_packed(n)])", ""),
    ("ak.{}(ak.str.to_categorical(text))", "from_categorical"),
    ("ak.sort(ak.categories(ak.str.to_categorical(text)))", ""),
    ("ak.pad_none(x, 3); ak.pad_none(deep, 2, axis=2, clip=True); ak.fill_none(holes, 7); ak.singletons(gaps)", ""),
    ("ak.from_regular(ak.pad_none(x, 2, clip=True)); ak.to_regular(ak.pad_none(x, 9)); ak.run_lengths(n)", ""),
    ("ak.unflatten(ak.flatten(x), ak.num(x)); ak.mask(x, y > 0); ak.where(x > 0, y, n); ak.full_like(holes, 3)", ""),
    ("ak.concatenate([x, n]); ak.concatenate([x, holes, n], axis=1); ak.concatenate([x, text])", ""),
    ("ak.broadcast_arrays(x, flat, 2); ak.broadcast_fields(records, ak.zip(dict(c=x)))", ""),
    ("ak.with_field(records, flat, 'c'); ak.without_field(records, 'a'); ak.with_name(records, 'P')", ""),
    ("ak.with_parameter(x, 'k', [1]); ak.with_named_axis(x, ('a', 'b')); ak.to_backend(x, 'cpu')", ""),
    ("ak.values_astype(x * 9, np.int16); ak.enforce_type(n, 'var * ?float32'); ak.strings_astype(digits, int)", ""),
    ("ak.merge_option_of_records(ak.mask(records, x > 0), axis=1)", ""),
    ("ak.merge_union_of_records(ak.concatenate([records, ak.zip(dict(c=n))], axis=1), axis=1)", ""),
    ("x[y > 0]; x[flat > 0]; x[::-3, 1:]; deep[..., :1]; x[ak.argsort(y)]; records[n > 1].a; gaps[5:20, ::2]", ""),
    (
        "np.{}(x); np.{}(deep); np.{}(holes)",
        "absolute arccos arccosh arcsin arcsinh arctan arctanh cbrt ceil cos cosh deg2rad exp exp2 expm1 floor "
        "isfinite isinf isnan log log10 log1p log2 logical_not negative positive rad2deg rint sign sin sinh sqrt "
        "square tan tanh trunc",
    ),
    (
        "np.{}(x, y); np.{}(n, flat); np.{}(holes, 2); np.{}(n, 3)",
        "add arctan2 copysign divide divmod equal floor_divide fmax fmin fmod greater greater_equal hypot less "
        "less_equal logical_and logical_or logical_xor maximum minimum multiply not_equal power remainder subtract",
    ),
    ("np.{}(n, 2); np.{}(n, n + 2); ~n", "bitwise_and bitwise_or bitwise_xor left_shift right_shift"),
    (
        "ak.str.{}(text)",
        "capitalize is_alnum is_alpha is_ascii is_decimal is_digit is_lower is_numeric is_printable is_space is_title "
        "is_upper length lower ltrim_whitespace reverse rtrim_whitespace split_whitespace swapcase title "
        "trim_whitespace upper",
    ),
    (
        "ak.str.{}(text, 'a'); ak.str.{}(text, 'é ')",
        "count_substring count_substring_regex ends_with find_substring find_substring_regex join ltrim match_like "
        "match_substring match_substring_regex rtrim split_pattern split_pattern_regex starts_with trim",
    ),
    ("ak.str.{}(text, 3)", "center lpad repeat rpad slice"),
    ("ak.str.{}(text, 'a', '--')", "replace_substring replace_substring_regex"),
    ("ak.str.{}(text, ['', 'a', 'B'])", "index_in is_in"),
    ("ak.str.replace_slice(text, 1, 2, 'é'); ak.str.extract_regex(text, '(?P<first>[aB])')", ""),
    ("ak.str.join_element_wise(text, digits, text)", ""),
]
EXPRESSIONS = sorted(
    {
        part.strip().replace("{}", word)
        for line, words in CALLS
        for part in line.split(";")
        for word in words.split() or [""]
    }
)


@cache
def arrays(seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    counts = random.integers(0, 6, ROWS)
    size = int(counts.sum())

    def lists(items: Any, counts: Any = counts) -> Any:
        """Packed, or out of order with gaps between the lists, or behind an index."""
        packed, encoding = ak.unflatten(items, counts), random.integers(3)
        if encoding == 0:
            return packed
        order = random.permutation(len(counts))
        shuffled = ak.to_packed(ak.concatenate([packed[:3], packed[order]]))
        places = np.argsort(order) + 3
        return (
            shuffled[places]
            if encoding == 1
            else ak.Array(ak.contents.IndexedArray(ak.index.Index64(places), shuffled.layout))
        )

    def words(letters: str, least: int) -> Any:
        return ak.Array(["".join(random.choice(list(letters), random.integers(least, 5))) for _ in range(size)])

    x, n = random.normal(size=size), random.integers(-2, 4, size)
    inner = random.integers(0, 4, size)
    return {
        "x": lists(x),
        "y": lists(random.normal(size=size)),
        "n": lists(n),
        "flat": ak.Array(random.normal(size=ROWS)),
        "nans": lists(np.where(random.random(size) < 0.2, np.nan, x)),
        "holes": lists(ak.mask(x, random.random(size) < 0.8)),
        "gaps": ak.mask(lists(n.astype(np.int32)), random.random(ROWS) < 0.8),
        "deep": lists(lists(random.normal(size=inner.sum()).astype(np.float32), inner)),
        "records": lists(ak.zip({"a": x, "b": n})),
        "text": lists(words("aaB é1", 0)),
        "digits": lists(words("123", 1)),
    }


def plain(value: Any) -> Any:
    if isinstance(value, ak.Array | ak.Record):
        return str(value.type), value.to_list()
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, np.generic):
        return value.dtype.name, value.item()
    return str(value) if isinstance(value, ak.types.ArrayType) else value


def agree(ours: Any, theirs: Any, tolerance: float) -> bool:
    if isinstance(theirs, dict) and isinstance(ours, dict):
        ours, theirs = list(ours.items()), list(theirs.items())
    if isinstance(theirs, list | tuple) and isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(agree(a, b, tolerance) for a, b in zip(ours, theirs, strict=True))
    if isinstance(theirs, float) and isinstance(ours, float):
        return math.isclose(ours, theirs, rel_tol=tolerance, abs_tol=tolerance) or (
            math.isnan(ours) and math.isnan(theirs)
        )
    return type(ours) is type(theirs) and ours == theirs


@pytest.mark.filterwarnings("error::gawky.FallbackWarning", "ignore::RuntimeWarning")
@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_the_type_and_values_are_awkwards(expression: str) -> None:
    for seed in SEEDS:
        theirs = arrays(seed)
        ours = {name: gawky.from_awkward(array) for name, array in theirs.items() if name in expression}
        found, expected = (plain(eval(expression, {"ak": ak, "np": np} | names)) for names in (ours, theirs))
        assert agree(found, expected, 1e-4 if "deep" in expression else 1e-9), (seed, found, expected)


def test_no_function_is_left_out() -> None:
    called = set(re.findall(r"ak\.([\w.]+)\(", " ".join(EXPRESSIONS)))
    assert not {*_functions.FUNCTIONS, *(f"str.{name}" for name in _strings.FUNCTIONS)} - called
