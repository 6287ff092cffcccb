"""What a fitted model knows about each column, as plain data that the exporters also read."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..limits import MAX_CATEGORIES
from .operations import CYCLES, Blank, Feature, Lookup, Match, Operation, as_rows, from_rows
from .values.reading import KINDS, Reading

# New readings often pass the extremes of a training sample by a little, and are none the worse.
RANGE_MARGIN = 0.1

_DATE_PARTS = {
    "smooth": "its value",
    "trend": "a trend",
    "day": "the time of day",
    "week": "the weekday",
    "year": "the time of year",
}


class _HasFeatures:
    features: tuple[Feature, ...]  # consecutive inputs of the networks

    @property
    def width(self) -> int:
        return len(self.features)

    @property
    def operations(self) -> list[Operation]:
        return [operation for feature in self.features for operation in feature.operations]

    @property
    def blank_flag(self) -> bool:
        return Blank in map(type, self.operations)


@dataclass(frozen=True, eq=False)
class NumberColumn(_HasFeatures):
    """Numbers, dates as seconds since 1970, or times of day as seconds since midnight."""

    name: str
    kind: str  # "number", "date" or "time"
    features: tuple[Feature, ...]
    center: float  # with scale, gives the z of its ramps
    scale: float  # a power of two, so that float32 hardware gets the same z
    minimum: float  # of the training values
    maximum: float
    exact_in_float32: bool  # rounding to float32 changes no training value
    reading: Reading  # how its cells are written

    def __post_init__(self) -> None:
        if not (
            self.features
            and all(map(math.isfinite, (self.center, self.scale, self.minimum, self.maximum)))
            and self.minimum <= self.maximum
            and {Match, Lookup}.isdisjoint(map(type, self.operations))
        ):
            raise ValueError(f"the encoding of column {self.name!r} is malformed.")

    @property
    def bounded(self) -> bool:
        """Whether a value past the training range is new to the model. To a cycle it is not."""
        roles = {feature.role for feature in self.features}
        return roles.isdisjoint(CYCLES) or not roles <= {*CYCLES, "blank"}

    def accepted_range(self, margin: float = RANGE_MARGIN) -> tuple[float, float]:
        """Return the training range, widened at each end by a share `margin` of its width.

        An end moves at most halfway to 0, since 0 is what a dead sensor reads.
        """
        low, high = float(self.minimum), float(self.maximum)
        below = above = margin * high - margin * low
        if low >= 0:
            below = min(below, low / 2)
        if high <= 0:
            above = min(above, -high / 2)
        if low.is_integer() and high.is_integer():  # whole ends take less flash in a C header
            below, above = below // 1, above // 1
        return max(low - below, -sys.float_info.max), min(high + above, sys.float_info.max)

    @property
    def description(self) -> str:
        roles = {"smooth" if role == "piece" else role for role, _ in self.features}
        parts = [words for role, words in _DATE_PARTS.items() if role in roles]
        used = f" ({', '.join(parts)})" if roles - {"smooth", "blank"} else ""
        return self.kind + used + (", with blanks" if self.blank_flag else "")


@dataclass(frozen=True, eq=False)
class CategoryColumn(_HasFeatures):
    """Labels. One that is not among `categories` leaves all the features 0.

    A column of IDs or free text has no categories, and only a flag for its blanks.
    """

    name: str
    kind: str  # "category"
    features: tuple[Feature, ...]
    categories: list[str]
    rare: list[str]  # seen in training, but too seldom to learn from
    reading: Reading

    def __post_init__(self) -> None:
        if not (
            isinstance(self.categories, list)
            and isinstance(self.rare, list)
            and self.features
            and len(self.categories) <= MAX_CATEGORIES
            and all(isinstance(category, str) for category in self.categories + self.rare)
            and len(set(self.categories)) == len(self.categories)
            and all(map(self._fits, self.operations))
        ):
            raise ValueError(f"the categories of column {self.name!r} are malformed.")

    def _fits(self, operation: Operation) -> bool:
        if isinstance(operation, Match):
            return operation.category < len(self.categories)
        if isinstance(operation, Lookup):
            return len(operation.values) == len(self.categories) > 0
        return isinstance(operation, Blank)

    @property
    def description(self) -> str:
        count = len(self.categories)
        if not count:
            return "text, of which only the blanks are used"
        rare = f" and {len(self.rare)} too rare to learn from" if self.rare else ""
        blanks = ", with blanks" if self.blank_flag else ""
        return f"{count} {'category' if count == 1 else 'categories'}{rare}{blanks}"


@dataclass(frozen=True, eq=False)
class UnusedColumn(_HasFeatures):
    """A column that the model ignores, and why."""

    name: str
    kind: str  # "unused"
    reason: str
    text: bool  # its cells were text
    features = ()

    @property
    def description(self) -> str:
        return f"left out: {self.reason}"


Column = NumberColumn | CategoryColumn | UnusedColumn


def column_to_dict(column: Column) -> dict[str, Any]:
    data = {field.name: getattr(column, field.name) for field in fields(column)}
    if data.pop("features", None):
        data["reading"] = data["reading"].to_dict()
        data["roles"] = [feature.role for feature in column.features]
        rows, values = as_rows(column.features)
        data["operations"] = np.array(rows, np.float64)
        data |= {"values": values} if len(values) else {}
    return data


def column_from_dict(data: dict[str, Any]) -> Column:
    name, kind = data["name"], data["kind"]
    if not isinstance(name, str):
        raise TypeError(f"a column's name must be text, not {name!r}.")
    if kind == "unused":
        return UnusedColumn(name, kind, str(data["reason"]), bool(data["text"]))
    features = from_rows(data["roles"], data["operations"], data.get("values", ()))
    if kind not in KINDS:
        raise ValueError(f"column {name!r} is of an unknown kind, {kind!r}.")
    reading = Reading.from_dict(kind, data["reading"])
    if kind == "category":
        return CategoryColumn(name, kind, features, data["categories"], data["rare"], reading)
    center, scale, low, high = (float(data[k]) for k in ("center", "scale", "minimum", "maximum"))
    exact = bool(data["exact_in_float32"])
    return NumberColumn(name, kind, features, center, scale, low, high, exact, reading)
