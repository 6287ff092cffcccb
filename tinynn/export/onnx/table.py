"""A table's columns in an ONNX graph: its inputs, and their encoding as features."""

import re
import unicodedata
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...tables.cells import spell
from ...tables.columns import CategoryColumn, Column, UnusedColumn
from ...tables.names import fold
from ...tables.operations import DAY, Blank, Match, Ramp, Wave, Weekday
from ...tables.packing import numbers_of
from ..exported import ExportedModel
from .graph import Graph

# What str.split takes for a space.
_SPACE = "[\\t-\\r\\x1c-\\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"


class Matrix(NamedTuple):
    """The inputs as one matrix of numbers."""

    value: str
    places: dict[int, int]  # from a training column's position to the matrix's


class _Term(NamedTuple):
    """An operation, with the column that it reads and the feature that it adds to."""

    operation: Any
    column: Any
    place: int
    feature: int


def add_inputs(graph: Graph, exported: ExportedModel) -> Matrix:
    """A column of text becomes codes: from 1 for its categories, 0 if unknown, NaN if blank."""
    if not any(map(_is_text, exported.columns)):
        places = {at: at for at in range(len(exported.columns))}
        return Matrix(graph.input("X", graph.real, exported.inputs), places)

    used = {at: column for at, column in enumerate(exported.columns) if column.width}
    inputs = [graph.input(c.name, object if _is_text(c) else graph.real) for c in used.values()]
    parts = []
    for column, value in zip(used.values(), inputs, strict=True):
        if isinstance(column, CategoryColumn) and _is_text(column):
            value = _add_text_codes(graph, value, [*column.categories, None])
            blank = graph.node("Equal", value, np.array(len(column.categories) + 1, graph.real))
            value = graph.node("Where", blank, np.array(np.nan, graph.real), value)
        parts.append(graph.node("Unsqueeze", value, np.array([1], np.int64)))
    return Matrix(graph.join(parts), {at: place for place, at in enumerate(used)})


def add_features(graph: Graph, exported: ExportedModel, matrix: Matrix) -> tuple[str, list[int]]:
    """A float matrix with a column for each operation, and the feature that each adds to.

    Taking the first layer's weights in that order does the adding up.
    """
    if not exported.columns:
        return graph.single(matrix.value), list(range(exported.features))
    features = ((at, c, feature) for at, c in enumerate(exported.columns) for feature in c.features)
    kinds: dict[type, list[_Term]] = {}
    for number, (at, column, feature) in enumerate(features):
        for operation in feature.operations:
            term = _Term(operation, column, matrix.places[at], number)
            kinds.setdefault(type(operation), []).append(term)
    parts = []
    for kind, terms in kinds.items():
        x, places = matrix.value, [term.place for term in terms]
        if places != list(range(len(matrix.places))):
            x = graph.node("Gather", x, np.array(places, np.int64), axis=1)
        values = _OPERATIONS[kind](graph, terms, x)
        parts.append(graph.node("Mul", values, _field(terms, "operation.weight")))
    return graph.join(parts), [term.feature for terms in kinds.values() for term in terms]


def _field(terms: list[_Term], name: str, dtype: Any = np.float32) -> NDArray[Any]:
    return np.array(list(map(attrgetter(name), terms)), dtype)


def _zero_for_blanks(graph: Graph, values: str) -> str:
    values = graph.single(values)
    return graph.node("Where", graph.node("IsNaN", values), np.array(0, np.float32), values)


def _ramps(graph: Graph, terms: list[_Term], x: str) -> str:
    z = graph.node("Sub", x, _field(terms, "column.center", graph.real))
    z = _zero_for_blanks(graph, graph.node("Mul", z, _field(terms, "column.scale", graph.real)))
    z = graph.node("Max", z, _field(terms, "operation.low"))
    z = graph.node("Min", z, _field(terms, "operation.high"))
    return graph.node("Sub", z, _field(terms, "operation.origin"))


def _remainder(graph: Graph, values: str, divisor: float) -> str:
    """From 0 up to the divisor, also for negative values, unlike ONNX's Mod of floats."""
    size = np.array(divisor, graph.real)
    return graph.node(
        "Mod", graph.node("Add", graph.node("Mod", values, size, fmod=1), size), size, fmod=1
    )


def _waves(graph: Graph, terms: list[_Term], x: str) -> str:
    turns = graph.node("Div", x, _field(terms, "operation.period", graph.real))
    turns = graph.node("Add", turns, _field(terms, "operation.shift", graph.real))
    one, two, four = (np.array(number, np.float32) for number in (1, 2, 4))
    phase = _zero_for_blanks(graph, _remainder(graph, turns, 1))
    t = graph.node("Sub", one, graph.node("Mul", phase, two))
    rest = graph.node("Sub", one, graph.node("Abs", t))
    return graph.node("Mul", graph.node("Mul", t, four), rest)


def _weekdays(graph: Graph, terms: list[_Term], x: str) -> str:
    seconds = _remainder(graph, x, 7 * DAY)
    starts = _field(terms, "operation.day", graph.real) * DAY
    begun = graph.node("GreaterOrEqual", seconds, starts)
    return graph.cast(
        graph.node("And", begun, graph.node("Less", seconds, starts + DAY)), np.float32
    )


def _matches(graph: Graph, terms: list[_Term], x: str) -> str:
    codes = {column: _codes(column) for column in {term.column for term in terms}}
    wanted = [codes[term.column][term.operation.category] for term in terms]
    return graph.cast(graph.node("Equal", x, np.array(wanted, graph.real)), np.float32)


def _blanks(graph: Graph, terms: list[_Term], x: str) -> str:
    return graph.cast(graph.node("IsNaN", x), np.float32)


_OPERATIONS = {Ramp: _ramps, Wave: _waves, Weekday: _weekdays, Match: _matches, Blank: _blanks}


def _codes(column: CategoryColumn) -> list[float]:
    """What stands for each category in the matrix."""
    if _is_text(column):
        return list(range(1, len(column.categories) + 1))
    return list(map(float, column.categories))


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
