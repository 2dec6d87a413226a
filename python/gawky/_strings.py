"""The `ak.str.*` functions, with Awkward's argument names and defaults."""

from collections.abc import Callable
from functools import partial
from typing import Any

from . import _functions, _native
from ._fallback import Unsupported
from ._handles import handle, operand
from ._native import Handle

FUNCTIONS: dict[str, Callable[..., Any]] = {}
implements = partial(_functions.implements, table=FUNCTIONS)


def _pattern(name: str, text: Any, ignore_case: bool = False, reverse: bool = False, limit: int | None = None) -> Any:
    return (
        text,
        name.endswith("_regex"),
        bool(ignore_case),
        bool(reverse),
        None if limit is None or limit < 0 else limit,
    )


@implements(
    """capitalize is_alnum is_alpha is_ascii is_decimal is_digit is_lower is_numeric is_printable is_space is_title
    is_upper length lower ltrim_whitespace reverse rtrim_whitespace swapcase title to_categorical trim_whitespace
    upper"""
)
def _plain(name: str, array: Any) -> Handle:
    return _native.str_plain(name, handle(array))


@implements("ltrim rtrim trim")
def _trim(name: str, array: Any, characters: Any) -> Handle:
    return _native.str_text(name, handle(array), characters)


@implements("extract_regex")
def _extract(name: str, array: Any, pattern: Any) -> Handle:
    return _native.str_text(name, handle(array), pattern)


@implements("center lpad rpad")
def _pad(name: str, array: Any, width: int, padding: Any = " ") -> Handle:
    return _native.str_pad(name, handle(array), width, padding)


@implements(
    """count_substring count_substring_regex ends_with find_substring find_substring_regex match_like match_substring
    match_substring_regex starts_with"""
)
def _search(name: str, array: Any, pattern: Any, *, ignore_case: bool = False) -> Handle:
    return _native.str_search(name.removesuffix("_regex"), handle(array), _pattern(name, pattern, ignore_case))


@implements("split_pattern split_pattern_regex split_whitespace")
def _split(name: str, array: Any, pattern: Any = None, *, max_splits: Any = None, reverse: bool = False) -> Handle:
    return _native.str_search("split", handle(array), _pattern(name, pattern, reverse=reverse, limit=max_splits))


@implements("replace_substring replace_substring_regex")
def _replace(name: str, array: Any, pattern: Any, replacement: Any, *, max_replacements: Any = None) -> Handle:
    return _native.str_replace(handle(array), _pattern(name, pattern, limit=max_replacements), replacement)


@implements("replace_slice")
def _replace_slice(_: str, array: Any, start: int, stop: int, replacement: Any) -> Handle:
    return _native.str_replace_slice(handle(array), start, stop, replacement)


@implements("slice")
def _slice(_: str, array: Any, start: int, stop: int | None = None, step: int = 1) -> Handle:
    return _native.str_slice(handle(array), start, stop, step)


@implements("index_in is_in")
def _lookup(name: str, array: Any, value_set: Any, *, skip_nones: bool = False) -> Handle:
    return _native.str_lookup(name, handle(array), handle(value_set), bool(skip_nones))


@implements("join")
def _join(name: str, array: Any, separator: Any) -> Handle:
    return _native.str_operand(name, handle(array), operand(separator))


@implements("repeat")
def _repeat(name: str, array: Any, num_repeats: Any) -> Handle:
    return _native.str_operand(name, handle(array), operand(num_repeats))


@implements("join_element_wise")
def _join_element_wise(_: str, first: Any, *others: Any) -> Handle:
    if not others:
        raise Unsupported("only a separator")
    *middle, separator = map(operand, others)
    return _native.str_join_element_wise(handle(first), middle, separator)
