"""Defines the operations that turn a column's cell into features, the inputs of the networks.

This is their one definition. The engine (csrc/kernels/encode.h), the C export and the ONNX export
each compute them. A cell `x` is a number, seconds since 1970 or midnight, or a category's index.
Every operation but Blank gives 0 for a blank, and each is multiplied by its `weight`.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Singles

UNCLIPPED = 2.0**60  # a ramp's bound that no sensible value reaches
NARROWEST = 1e-20  # ramp, so that its slope fits float32
DAY = 86_400  # seconds
YEAR = 365.2425 * DAY


class Ramp(NamedTuple):
    """Gives one piece of a piecewise-linear encoding, between the knots `low` and `high`.

    It is clip(z, low, high) - origin, where z = float32((x - center) * scale), from float64.
    """

    low: float
    high: float
    weight: float

    @property
    def origin(self) -> float:
        """Return the clipped value at z = 0, so that the piece is 0 at the column's center."""
        return min(max(0.0, self.low), self.high)


class Wave(NamedTuple):
    """Gives 4 t (1 - |t|), where t = 1 - 2 frac(x / period + shift), from float64.

    This is a sine drawn with two parabolas, which needs no maths library.
    """

    period: float
    shift: float  # in periods: 0.25 makes a cosine
    weight: float


class Weekday(NamedTuple):
    """Gives 1 where floor(x / 86400) mod 7 is `day`. Day 0 is Thursday, as 1 January 1970 was."""

    day: int
    weight: float = 1.0


class Match(NamedTuple):
    """Gives 1 where the cell is the column's category of this index."""

    category: int
    weight: float = 1.0


class Blank(NamedTuple):
    """Gives 1 where the cell is blank."""

    weight: float = 1.0


class Lookup(NamedTuple):
    """Gives values[x], which has a value for each category, and 0 for any other label."""

    values: Singles
    weight: float = 1.0


Operation = Ramp | Wave | Weekday | Match | Blank | Lookup
KINDS = (Ramp, Wave, Weekday, Match, Blank, Lookup)  # in the order of csrc/kernels/encoding.h

CYCLES = ("day", "week", "year")
ROLES = (
    "smooth",  # rises steadily with the value, and levels off past the training range
    "piece",  # has knots that a solver chose, or one of many categories
    "trend",  # a date as a straight line without end
    *CYCLES,
    "category",
    "effect",  # what a category adds to the target, or to a slope
    "blank",
)


class Feature(NamedTuple):
    """Describes one input of the networks: the sum of some operations on one column."""

    role: str
    operations: tuple[Operation, ...]


BLANK_FLAG = Feature("blank", (Blank(),))


def rising_ramp(low: float, high: float, rise: float) -> Ramp:
    """Make the ramp that rises so much from `low` to `high`, with its slope in float32."""
    return Ramp(low, high, float(np.float32(rise / (high - low))))


def weighted_sum(features: Iterable[Feature], weights: Iterable[float]) -> tuple[Operation, ...]:
    """Return the operations of a weighted sum of some features of one column."""
    return tuple(
        operation._replace(weight=float(np.float32(operation.weight * factor)))
        for feature, factor in zip(features, weights, strict=True)
        for operation in (feature.operations if factor else ())
    ) or (Blank(0.0),)


def as_rows(features: Iterable[Feature]) -> tuple[list[tuple[float, ...]], Singles]:
    """Return a row for each operation, and the lookups' values one after another.

    A row holds the feature, the kind, two arguments (0 if unused) and the weight. A lookup's
    arguments are where its values start, and their number.
    """
    rows = []
    tables = [np.zeros(0, np.float32)]
    start = 0
    for number, feature in enumerate(features):
        for operation in feature.operations:
            arguments: tuple[Any, ...] = (*operation[:-1], 0, 0)
            if isinstance(operation, Lookup):
                arguments = (start, len(operation.values))
                tables.append(operation.values)
                start += len(operation.values)
            rows.append((number, KINDS.index(type(operation)), *arguments[:2], operation.weight))
    return rows, np.concatenate(tables, dtype=np.float32)


def from_rows(roles: list[str], rows: Any, values: Any) -> tuple[Feature, ...]:
    """Return the features that `as_rows` describes, or raise a ValueError."""
    rows, values = np.asarray(rows, np.float64), np.array(values, np.float32).ravel()
    if not np.isfinite(values).all():
        raise ValueError("a column's lookup values are not finite.")
    if rows.shape[1:] != (5,) or not (np.abs(rows) <= np.finfo(np.float32).max).all():
        raise ValueError("a column's operations are malformed.")
    groups: dict[float, list[Operation]] = {number: [] for number in range(len(roles))}
    for feature, code, first, second, weight in rows.tolist():
        operation: Operation
        kind = KINDS[int(code)] if code in range(len(KINDS)) else None
        if kind is Ramp and first <= second:
            operation = Ramp(first, second, weight)
        elif kind is Wave and first >= 1:
            operation = Wave(first, second, weight)
        elif kind is Weekday and first in range(7):
            operation = Weekday(int(first), weight)
        elif kind is Match and first >= 0:
            operation = Match(int(first), weight)
        elif kind is Blank:
            operation = Blank(weight)
        elif kind is Lookup and first >= 0:
            operation = Lookup(values[int(first) :][: int(second)], weight)
        else:
            raise ValueError("a column's operations are malformed.")
        groups[feature].append(operation)
    if not (set(roles) <= set(ROLES) and all(groups.values())):
        raise ValueError("a column's features are malformed.")
    return tuple(map(Feature, roles, map(tuple, groups.values())))
