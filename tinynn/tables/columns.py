"""Holds what a fitted model knows about each column, as data that the exporters also read."""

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
_RANGE_MARGIN = 0.1
# A window has dozens of features, and a new one often passes a few recordings' extremes in some.
_WINDOW_MARGIN = 0.5

_DATE_PARTS = {
    "smooth": "its value",
    "trend": "a trend",
    "day": "the time of day",
    "week": "the weekday",
    "year": "the time of year",
}


class _HasFeatures:
    """Gives each kind of column the facts that follow from its features."""

    features: tuple[Feature, ...]  # consecutive inputs of the networks

    @property
    def width(self) -> int:
        """Count the column's features."""
        return len(self.features)

    @property
    def operations(self) -> list[Operation]:
        """Return the operations of all its features."""
        return [operation for feature in self.features for operation in feature.operations]

    @property
    def blank_flag(self) -> bool:
        """Return whether some feature responds to a blank."""
        return any(isinstance(operation, Blank) for operation in self.operations)


@dataclass(frozen=True, eq=False)
class NumberColumn(_HasFeatures):
    """Describes numbers, dates as seconds since 1970, or times as seconds since midnight."""

    name: str
    kind: str  # "number", "date" or "time"
    features: tuple[Feature, ...]
    center: float  # its piecewise-linear features read z = (x - center) * scale
    scale: float  # a power of two, so that float32 hardware gets the same z
    minimum: float  # of the training values
    maximum: float
    exact_in_float32: bool  # rounding to float32 changes no training value
    reading: Reading  # how its cells are written
    of_windows: bool = False  # it is no reading, but a feature of a stream's windows

    def __post_init__(self) -> None:
        numbers = (self.center, self.scale, self.minimum, self.maximum)
        has_range = all(map(math.isfinite, numbers)) and self.minimum <= self.maximum
        reads_categories = any(isinstance(each, Match | Lookup) for each in self.operations)
        if not self.features or not has_range or reads_categories:
            raise ValueError(f"the encoding of column {self.name!r} is malformed.")

    @property
    def bounded(self) -> bool:
        """Return whether a value past the training range is new. To a cycle it is not."""
        roles = {feature.role for feature in self.features} - {"blank"}
        has_only_cycles = bool(roles) and roles.issubset(CYCLES)
        return not has_only_cycles

    def accepted_range(self) -> tuple[float, float]:
        """Return the training range, widened at each end by a tenth of its width.

        An end moves at most halfway to 0, since 0 is what a dead sensor reads. A feature of windows
        is widened by half, and freely.
        """
        low, high = float(self.minimum), float(self.maximum)
        margin = _WINDOW_MARGIN if self.of_windows else _RANGE_MARGIN
        below = above = margin * high - margin * low
        if low >= 0 and not self.of_windows:
            below = min(below, low / 2)
        if high <= 0 and not self.of_windows:
            above = min(above, -high / 2)
        if low.is_integer() and high.is_integer():  # whole ends take less flash in a C header
            below, above = below // 1, above // 1
        return max(low - below, -sys.float_info.max), min(high + above, sys.float_info.max)

    @property
    def description(self) -> str:
        """Return the column's line in a summary."""
        roles = {"smooth" if role == "piece" else role for role, _ in self.features}
        parts = [words for role, words in _DATE_PARTS.items() if role in roles]
        used = f" ({', '.join(parts)})" if roles - {"smooth", "blank"} else ""
        blanks = ", with blanks" if self.blank_flag else ""
        return f"{self.kind}{used}{blanks}"


@dataclass(frozen=True, eq=False)
class CategoryColumn(_HasFeatures):
    """Describes labels. One that is not among `categories` leaves all the features 0.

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
        """Return whether an operation can be applied to these categories."""
        if isinstance(operation, Match):
            return operation.category < len(self.categories)
        if isinstance(operation, Lookup):
            return len(operation.values) == len(self.categories) > 0
        return isinstance(operation, Blank)

    @property
    def description(self) -> str:
        """Return the column's line in a summary."""
        count = len(self.categories)
        if not count:
            return "text, of which only the blanks are used"
        rare = f" and {len(self.rare)} too rare to learn from" if self.rare else ""
        blanks = ", with blanks" if self.blank_flag else ""
        noun = "category" if count == 1 else "categories"
        return f"{count} {noun}{rare}{blanks}"


@dataclass(frozen=True, eq=False)
class UnusedColumn(_HasFeatures):
    """Describes a column that the model ignores, and says why."""

    name: str
    kind: str  # "unused"
    reason: str
    text: bool  # its cells were text
    features = ()

    @property
    def description(self) -> str:
        """Return the column's line in a summary."""
        return f"left out: {self.reason}"


Column = NumberColumn | CategoryColumn | UnusedColumn


def column_to_dict(column: Column) -> dict[str, Any]:
    """Return a column as the data that a model file stores."""
    data = {field.name: getattr(column, field.name) for field in fields(column)}
    if data.pop("features", None):
        data["reading"] = data["reading"].to_dict()
        data["roles"] = [feature.role for feature in column.features]
        rows, values = as_rows(column.features)
        data["operations"] = np.array(rows, np.float64)
        if len(values):
            data["values"] = values
    return data


def column_from_dict(data: dict[str, Any]) -> Column:
    """Restore a column from what `column_to_dict` returned, and check it."""
    name = data["name"]
    kind = data["kind"]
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
    return NumberColumn(
        name,
        kind,
        features,
        center=float(data["center"]),
        scale=float(data["scale"]),
        minimum=float(data["minimum"]),
        maximum=float(data["maximum"]),
        exact_in_float32=bool(data["exact_in_float32"]),
        reading=reading,
        of_windows=bool(data.get("of_windows")),  # older formats had no windows
    )
