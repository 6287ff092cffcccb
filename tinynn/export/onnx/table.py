"""A table's columns in an ONNX graph: its inputs, and their encoding as features."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array
from ...estimators.model.integers import pick
from ...tables.columns import CategoryColumn, Column
from ...tables.operations import DAY, Blank, Match, Ramp, Wave, Weekday
from ..exported import ExportedModel
from .categories import is_text, number_codes, text_codes
from .graph import Graph, Value


class _Use(NamedTuple):
    """An operation, with the column that it reads and the feature that it adds to."""

    operation: Any
    column: Any
    place: int
    feature: int


def add_inputs(graph: Graph, exported: ExportedModel) -> tuple[Any, dict[int, int]]:
    """One matrix of numbers, with codes for text, and each training column's place in it."""
    columns, real = dict(enumerate(exported.columns)), exported.real
    if any(map(is_text, columns.values())):
        columns = {at: column for at, column in columns.items() if column.width}
        inputs = [graph.input(c.name, object if is_text(c) else real) for c in columns.values()]
        pairs = zip(columns.values(), inputs, strict=True)
        vectors = [text_codes(c, x, real) if is_text(c) else x for c, x in pairs]
        X = np.concatenate([np.expand_dims(vector, 1) for vector in vectors], 1)
    else:
        X = graph.input("X", real, exported.inputs)
    places = {at: place for place, at in enumerate(columns)}
    for mark, marked in exported.blank_marks.items():
        marks = np.full(len(places), np.nan, real)
        marks[[places[at] for at in marked if not is_text(columns[at])]] = mark
        X = np.where(np.equal(X, marks), np.nan, X)
    return X, places


def add_features(
    columns: Sequence[Column], X: Any, places: dict[int, int], dtype: Any
) -> tuple[Any, Any]:
    """A matrix of this type with a column for each operation, and the feature that each adds to.

    Taking the first layer's weights in that order does the adding up.
    """
    if not columns:
        return X.astype(dtype), slice(None)
    features = ((at, c, feature) for at, c in enumerate(columns) for feature in c.features)
    kinds: dict[type, list[_Use]] = {}
    for number, (at, column, feature) in enumerate(features):
        for operation in feature.operations:
            use = _Use(operation, column, places[at], number)
            kinds.setdefault(type(operation), []).append(use)
    parts = []
    for kind, uses in kinds.items():
        read = [use.place for use in uses]
        x = X if read == list(range(len(places))) else np.take(X, read, 1)
        values = _values(kind, uses, x, dtype).astype(dtype)
        parts.append(values * _field(uses, "operation.weight"))
    return np.concatenate(parts, 1), [use.feature for uses in kinds.values() for use in uses]


def _values(kind: type, uses: list[_Use], x: Any, dtype: Any) -> Any:
    """What operations of one kind give for their cells, as `tables.operations` defines it."""
    real, single = partial(_field, uses, dtype=x.dtype), partial(_field, uses)
    if kind is Ramp:
        z = _zero_for_blanks((x - real("column.center")) * real("column.scale"), dtype)
        z = np.minimum(np.maximum(z, single("operation.low")), single("operation.high"))
        return z - single("operation.origin")
    if kind is Wave:
        turns = x / real("operation.period") + real("operation.shift")
        t = 1 - 2 * _zero_for_blanks(_remainder(turns, 1), dtype)
        return 4 * t * (1 - abs(t))
    if kind is Weekday:
        seconds, starts = _remainder(x, 7 * DAY), real("operation.day") * DAY
        return (seconds >= starts) & (seconds < starts + DAY)
    if kind is Match:
        codes = {column: codes_of(column) for column in {use.column for use in uses}}
        return x == np.array([codes[use.column][use.operation.category] for use in uses], x.dtype)
    if kind is Blank:
        return np.isnan(x)
    groups = groupby(range(len(uses)), lambda at: uses[at].column)
    return np.concatenate([_looked_up(column, uses, list(own), x) for column, own in groups], 1)


def _looked_up(column: CategoryColumn, uses: list[_Use], own: list[int], x: Any) -> Any:
    cells, table = np.take(x, own[0], 1), np.transpose([uses[at].operation.values for at in own])
    text = is_text(column)
    codes = _zero_for_blanks(cells).astype(np.int64) if text else number_codes(column, cells)
    return pick(codes, np.pad(table, ((1, 0), (0, 0))))


def _field(uses: list[_Use], name: str, dtype: Any = np.float32) -> Array:
    return np.array(list(map(attrgetter(name), uses)), dtype)


def _zero_for_blanks(values: Any, dtype: Any = np.float32) -> Any:
    values = values.astype(dtype)
    return np.where(np.isnan(values), 0, values)


def _remainder(values: Value, divisor: float) -> Any:
    """From 0 up to the divisor, also for negative values, unlike ONNX's Mod of floats."""
    size = np.array(divisor, values.dtype)
    return (values.apply("Mod", size, fmod=1) + size).apply("Mod", size, fmod=1)


def codes_of(column: Any) -> list[float]:
    """What stands for each category in the matrix."""
    if is_text(column):
        return list(range(1, len(column.categories) + 1))
    return list(map(float, column.categories))
