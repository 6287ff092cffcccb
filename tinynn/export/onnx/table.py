"""A table's columns in an ONNX graph: its inputs, and their encoding as features."""

import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...tables.cells import spell
from ...tables.columns import CategoryColumn, Column, UnusedColumn
from ...tables.names import fold
from ..plan import Plan, Ramp, numbers_of
from .graph import Graph

# What str.split takes for a space.
_SPACE = "[\\t-\\r\\x1c-\\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"


class Matrix(NamedTuple):
    """The inputs as one matrix of numbers."""

    value: str
    places: dict[int, int]  # from a training column's position to the matrix's
    codes: dict[tuple[int, str | None], float]  # of each text column's categories, and its blank


def add_inputs(graph: Graph, plan: Plan) -> Matrix:
    if not any(map(_is_text, plan.columns)):
        places = {at: at for at in range(len(plan.columns))}
        return Matrix(graph.input("X", graph.real, plan.inputs), places, {})

    used = {at: column for at, column in enumerate(plan.columns) if column.width}
    inputs = [graph.input(c.name, object if _is_text(c) else graph.real) for c in used.values()]
    codes: dict[tuple[int, str | None], float] = {}
    parts = []
    for (at, column), value in zip(used.items(), inputs, strict=True):
        if isinstance(column, CategoryColumn) and _is_text(column):
            texts = [*column.categories, None]
            codes |= {(at, text): code for code, text in enumerate(texts, 1)}
            value = _add_text_codes(graph, value, texts)
        parts.append(graph.node("Unsqueeze", value, np.array([1], np.int64)))
    return Matrix(graph.join(parts), {at: place for place, at in enumerate(used)}, codes)


def add_features(graph: Graph, plan: Plan, matrix: Matrix) -> tuple[str, list[int]]:
    """A float matrix, and the feature that each of its columns adds to.

    Taking the first layer's weights in that order does the adding up.
    """
    if not plan.columns:
        value = graph.cast(matrix.value, np.float32) if plan.double else matrix.value
        return value, list(range(plan.features))

    def gather(items: list[Any]) -> str:
        places = [matrix.places[item.input] for item in items]
        if places == list(range(len(matrix.places))):
            return matrix.value
        return graph.node("Gather", matrix.value, np.array(places, np.int64), axis=1)

    matches, codes, blanks = [], [], []
    for flag in plan.flags:
        code = matrix.codes.get((flag.input, flag.category))
        if code is None and flag.category is None:
            blanks.append(flag)
        else:
            matches.append(flag)
            codes.append(code or float(str(flag.category)))

    parts = [_add_ramps(graph, plan.ramps, gather(plan.ramps))] if plan.ramps else []
    if matches:
        equal = graph.node("Equal", gather(matches), np.array(codes, graph.real))
        parts.append(graph.cast(equal, np.float32))
    if blanks:
        parts.append(graph.cast(graph.node("IsNaN", gather(blanks)), np.float32))
    sources = [ramp.feature for ramp in plan.ramps] + [flag.feature for flag in matches + blanks]
    return graph.join(parts), sources


def _add_ramps(graph: Graph, ramps: list[Ramp], values: str) -> str:
    def field(name: str, dtype: Any = np.float32) -> NDArray[Any]:
        return np.array([getattr(ramp, name) for ramp in ramps], dtype)

    z = graph.node("Sub", values, field("center", graph.real))
    z = graph.node("Mul", z, field("scale", graph.real))
    if graph.real is not np.float32:
        z = graph.cast(z, np.float32)
    z = graph.node("Where", graph.node("IsNaN", z), np.array(0, np.float32), z)
    z = graph.node("Min", graph.node("Max", z, field("low")), field("high"))
    return graph.node("Mul", graph.node("Sub", z, field("origin")), field("slope"))


def _add_text_codes(graph: Graph, value: str, texts: list[str | None]) -> str:
    """k for text that matches the k-th of `texts` (from 1), and 0 for any other.

    Only a pattern can ignore case and spaces as Python does. One finds each bit of k, so that
    the passes over the distinct texts grow with the logarithm of the categories.
    """
    value, places = graph.distinct(value)
    patterns, bits = [_pattern(text or "") for text in texts], []
    for bit in (1 << shift for shift in range(len(texts).bit_length())):
        choices = "|".join(pattern for code, pattern in enumerate(patterns, 1) if code & bit)
        found = graph.node("RegexFullMatch", value, pattern=f"(?i){_SPACE}*(?:{choices}){_SPACE}*")
        bits.append(graph.node("Mul", graph.cast(found, graph.real), np.array(bit, graph.real)))
    return graph.node("Gather", graph.node("Sum", *bits), places)


def _pattern(text: str) -> str:
    """Matches what `fold` does: (?i) sees to case, but not to ß and ss or to combining accents."""
    text = text.encode(errors="backslashreplace").decode()
    forms = {unicodedata.normalize(form, t) for form in ("NFC", "NFD") for t in (text, fold(text))}
    distinct = {form.lower() if form.isascii() else form for form in forms}
    words = (map(re.escape, form.split()) for form in sorted(distinct))
    return "|".join(f"{_SPACE}+".join(form).replace("\0", "\\x00") for form in words)


def _is_text(column: Column) -> bool:
    if isinstance(column, CategoryColumn):
        plain = {spell(number) for number in numbers_of(column).values()}
        return not plain or not plain.issuperset(column.categories + column.rare)
    return isinstance(column, UnusedColumn) and column.text
