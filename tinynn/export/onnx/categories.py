"""Finds a cell's category in an ONNX graph, by the rules that Python follows.

A category's code is its index plus 1. Any other label has the code 0.
"""

import math
import re
import unicodedata
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...tables.cells import spell
from ...tables.columns import CategoryColumn, Column, UnusedColumn
from ...tables.names import utf8
from ...tables.packing import numbers_of
from ...tables.values.kinds import spellings
from ...tables.values.words import loosely
from .graph import Value

# What str.split takes for a space.
_SPACE = "[\\t-\\r\\x1c-\\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"
_EDGE = _SPACE[:-1] + "\u200b\u200e\u200f\ufeff]*"  # with the marks that cannot be seen
_NOTHING = r"[^\s\S]"
# Of bounded size, since Cast fails on a number that overflows.
_NUMBER = r"\s*[-+]?(\d{1,99}\.?\d{0,99}|\.\d{1,99})([eE][-+]?\d{1,2})?\s*"
_LONGEST_PATTERN = 6000  # bytes; with many more, RE2 outgrows its memory and logs errors


def is_text(column: Column) -> bool:
    """Whether the graph takes the column as strings."""
    if isinstance(column, CategoryColumn):
        plain = {spell(number) for number in numbers_of(column).values()}
        return not plain or not plain.issuperset(column.categories + column.rare)
    return isinstance(column, UnusedColumn) and column.text


def number_codes(column: CategoryColumn, values: Value) -> Any:
    codes = {text: code for code, text in enumerate(column.categories, 1)}
    numbers = numbers_of(column)
    keys = np.array(list(numbers.values()), values.dtype)
    return values.graph.look_up(values, keys, [codes.get(text, 0) for text in numbers])


def text_codes(column: Any, texts: Any, real: DTypeLike) -> Any:
    """The codes of some strings as reals, with NaN for a blank.

    A label is matched as spelled, else as `loosely` does, else by its value as a number.
    """
    texts, places = texts.graph.distinct(texts)
    labels = [*(utf8(text).decode() for text in column.categories), ""]
    exact = {label: code for code, label in enumerate(labels, 1)}
    exact |= dict.fromkeys(sorted(spellings(frozenset(), column.reading.blanks, ())), len(labels))
    codes = texts.graph.look_up(texts, np.array(list(exact), object), list(exact.values()))
    cased = column.reading.case_sensitive
    owners = set({loosely(label, cased): label for label in labels}.values())
    patterns = [_pattern(label, cased) if label in owners else _NOTHING for label in labels]
    texts = np.where(codes == 0, texts, "-")  # which the patterns are quick to refuse
    codes = np.where(codes == 0, _matching_pattern(texts, patterns, cased), codes)
    if numbers_of(column):
        codes = np.where(codes == 0, number_codes(column, _as_numbers(texts)), codes)
    return np.take(np.where(codes == len(labels), np.nan, codes.astype(real)), places, 0)


def _as_numbers(texts: Any) -> Any:
    """NaN for a string that is neither a number nor true or false."""
    numbers = np.where(_matches(texts, _NUMBER), texts, "NaN")
    for word, number in (("true", "1"), ("false", "0")):
        numbers = np.where(_matches(texts, f"(?i){_SPACE}*{word}{_SPACE}*"), number, numbers)
    return numbers.astype(np.float64)


def _matches(texts: Value, pattern: str) -> Any:
    return texts.graph.node("RegexFullMatch", bool, texts, pattern=pattern)


def _matching_pattern(texts: Value, patterns: list[str], cased: bool) -> Any:
    """k for text that matches the k-th of the patterns (from 1), and 0 for any other.

    The patterns are laid out in square grids. One expression finds a text's row and another its
    column, so that the expressions are few and each is short.
    """
    longest = max(len(pattern.encode()) for pattern in patterns)
    side = 1 + min(math.isqrt(len(patterns)), _LONGEST_PATTERN // (1 + longest))
    groups: dict[tuple[int, int, int], list[str]] = {}  # by grid, axis and what a match adds to k
    for index, pattern in enumerate(patterns):
        for axis, part in enumerate((index - index % side, index % side + 1)):
            groups.setdefault((index // side**2, axis, part), []).append(pattern)
    form = f"{'(?i)' * (not cased)}{_EDGE}(?:%s){_EDGE}"
    first, *others = (
        _matches(texts, form % "|".join(group)).astype(np.float32) * part
        for (*_, part), group in groups.items()
        if part
    )
    return first.apply("Sum", *others).astype(np.int64)


def _pattern(text: str, cased: bool) -> str:
    """Matches what `loosely` does: (?i) sees to case, but not to ß and ss or combining accents."""
    key = loosely(text, cased)
    typed = text.strip().removesuffix("." * key[-1:].isalpha())
    forms = {unicodedata.normalize(form, t) for form in ("NFC", "NFD") for t in (typed, key)}
    distinct = {form.lower() if form.isascii() and not cased else form for form in forms}
    words = (map(re.escape, form.split()) for form in sorted(distinct))
    stop = r"\.?" * key[-1:].isalpha()
    return "|".join(f"{_SPACE}+".join(form).replace("\0", "\\x00") + stop for form in words)
