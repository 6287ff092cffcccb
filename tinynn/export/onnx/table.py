"""A table's columns in an ONNX graph: its inputs, and their encoding as features."""

from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...tables.columns import CategoryColumn
from ...tables.operations import DAY, Blank, Lookup, Match, Ramp, Wave, Weekday
from ..exported import ExportedModel
from .categories import is_text, number_codes, text_codes
from .graph import Graph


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
    """A column of text becomes its categories' codes."""
    if not any(map(is_text, exported.columns)):
        places = {at: at for at in range(len(exported.columns))}
        X = graph.input("X", graph.real, exported.inputs)
        return _with_blanks(graph, exported, Matrix(X, places))

    used = {at: column for at, column in enumerate(exported.columns) if column.width}
    inputs = [graph.input(c.name, object if is_text(c) else graph.real) for c in used.values()]
    parts = []
    for column, value in zip(used.values(), inputs, strict=True):
        if isinstance(column, CategoryColumn) and is_text(column):
            value = text_codes(graph, column, value)
        parts.append(graph.node("Unsqueeze", value, np.array([1], np.int64)))
    places = {at: place for place, at in enumerate(used)}
    return _with_blanks(graph, exported, Matrix(graph.join(parts), places))


def _with_blanks(graph: Graph, exported: ExportedModel, matrix: Matrix) -> Matrix:
    """With NaN for each number, such as -999, that training took for a blank."""
    value, blank = matrix.value, np.array(np.nan, graph.real)
    for mark, columns in exported.blank_marks.items():
        marks = np.full(len(matrix.places), blank)
        marks[[matrix.places[at] for at in columns if not is_text(exported.columns[at])]] = mark
        value = graph.node("Where", graph.node("Equal", value, marks), blank, value)
    return matrix._replace(value=value)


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
    codes = {column: codes_of(column) for column in {term.column for term in terms}}
    wanted = [codes[term.column][term.operation.category] for term in terms]
    return graph.cast(graph.node("Equal", x, np.array(wanted, graph.real)), np.float32)


def _blanks(graph: Graph, terms: list[_Term], x: str) -> str:
    return graph.cast(graph.node("IsNaN", x), np.float32)


def _lookups(graph: Graph, terms: list[_Term], x: str) -> str:
    parts = []
    for column, group in groupby(range(len(terms)), lambda at: terms[at].column):
        own = list(group)
        cells = graph.node("Gather", x, np.array(own[0], np.int64), axis=1)
        if is_text(column):
            codes = graph.cast(_zero_for_blanks(graph, cells), np.int64)
        else:
            codes = number_codes(graph, column, cells, graph.real)
        table = np.transpose([terms[at].operation.values for at in own])
        parts.append(graph.node("Gather", np.pad(table, ((1, 0), (0, 0))), codes))
    return graph.join(parts)


_OPERATIONS = {
    Ramp: _ramps,
    Wave: _waves,
    Weekday: _weekdays,
    Match: _matches,
    Blank: _blanks,
    Lookup: _lookups,
}


def codes_of(column: CategoryColumn) -> list[float]:
    """What stands for each category in the matrix."""
    if is_text(column):
        return list(range(1, len(column.categories) + 1))
    return list(map(float, column.categories))
