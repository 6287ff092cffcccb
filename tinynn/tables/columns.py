"""What a fitted model knows about each column, as plain data that the exporters also read.

Each column in use fills `width` consecutive inputs of the networks, called features.
"""

from __future__ import annotations

import math
import operator
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..limits import MAX_CATEGORIES
from .names import fold

UNCLIPPED = 2.0**60  # a ramp's bound that no sensible value reaches


class Unchanging:
    """Never changed once made, so copies of a model can share it."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Unchanging:
        return self


@dataclass(frozen=True, eq=False)
class NumberColumn(Unchanging):
    """Numbers, or dates as seconds since 1970.

    A value becomes z = float32((x - center) * scale), computed in float64; a blank becomes 0.
    Ramp k then adds slope[k] * (clip(z, low[k], high[k]) - clip(0, low[k], high[k])) to the
    column's feature number feature[k]. With `blank_flag`, one more feature is 1 for a blank.
    """

    name: str
    kind: str  # "number" or "date"
    center: float
    scale: float  # a power of two, so that float32 hardware gets the same z
    low: NDArray[np.float32]
    high: NDArray[np.float32]
    slope: NDArray[np.float32]
    feature: NDArray[np.int32]  # starts at 0 and rises by 0 or 1
    blank_flag: bool
    minimum: float  # of the training values
    maximum: float
    exact_in_float32: bool  # rounding to float32 changes no training value

    def __post_init__(self) -> None:
        # As lists: there are few ramps, and may be thousands of columns.
        low, high = self.low.tolist(), self.high.tolist()
        slope, feature = self.slope.tolist(), self.feature.tolist()
        ends = (self.center, self.scale, self.minimum, self.maximum)
        if not (
            self.low.ndim == self.high.ndim == self.slope.ndim == self.feature.ndim == 1
            and len(low) == len(high) == len(slope) == len(feature) > 0
            and all(map(math.isfinite, (*ends, *low, *high, *slope)))
            and all(map(operator.le, low, high))
            and feature[0] == 0
            and set(map(operator.sub, feature[1:], feature)) <= {0, 1}
        ):
            raise ValueError(f"the encoding of column {self.name!r} is malformed.")

    @property
    def width(self) -> int:
        return int(self.feature[-1]) + 1 + self.blank_flag

    @property
    def description(self) -> str:
        return self.kind + (", with blanks" if self.blank_flag else "")


@dataclass(frozen=True, eq=False)
class CategoryColumn(Unchanging):
    """One feature for each category: 1 where the cell matches it, else 0.

    With `blank_flag`, one more feature is 1 for a blank. Any other cell leaves them all 0.
    A column of IDs or free text has no categories, and only that flag.
    """

    name: str
    kind: str  # "category"
    categories: list[str]  # distinct under `fold`
    blank_flag: bool
    rare: list[str]  # seen in training, but too seldom to get a feature

    def __post_init__(self) -> None:
        if not (
            isinstance(self.categories, list)
            and isinstance(self.rare, list)
            and self.width > 0
            and len(self.categories) <= MAX_CATEGORIES
            and all(isinstance(category, str) for category in self.categories + self.rare)
            and len(set(map(fold, self.categories))) == len(self.categories)
        ):
            raise ValueError(f"the categories of column {self.name!r} are malformed.")

    @property
    def width(self) -> int:
        return len(self.categories) + self.blank_flag

    @property
    def description(self) -> str:
        count = len(self.categories)
        if not count:
            return "text, of which only the blanks are used"
        rare = f" and {len(self.rare)} too rare to learn from" if self.rare else ""
        blanks = ", with blanks" if self.blank_flag else ""
        return f"{count} {'category' if count == 1 else 'categories'}{rare}{blanks}"


@dataclass(frozen=True, eq=False)
class UnusedColumn(Unchanging):
    """A column that the model ignores, and why."""

    name: str
    kind: str  # "unused"
    reason: str
    text: bool  # its cells were text

    @property
    def width(self) -> int:
        return 0

    @property
    def description(self) -> str:
        return f"left out: {self.reason}"


Column = NumberColumn | CategoryColumn | UnusedColumn


def column_to_dict(column: Column) -> dict[str, Any]:
    return {field.name: getattr(column, field.name) for field in fields(column)}


def column_from_dict(data: dict[str, Any]) -> Column:
    name, kind = data["name"], data["kind"]
    if not isinstance(name, str):
        raise TypeError(f"a column's name must be text, not {name!r}.")
    if kind == "unused":
        return UnusedColumn(name, kind, str(data["reason"]), bool(data["text"]))
    if kind == "category":
        return CategoryColumn(
            name, kind, data["categories"], bool(data["blank_flag"]), data["rare"]
        )
    if kind not in ("number", "date"):
        raise ValueError(f"column {name!r} is of an unknown kind, {kind!r}.")
    with np.errstate(all="ignore"):  # what overflows here fails the column's own check
        low, high = np.array(data["low"], np.float32), np.array(data["high"], np.float32)
        slope, feature = np.array(data["slope"], np.float32), np.array(data["feature"], np.int32)
    return NumberColumn(
        name,
        kind,
        float(data["center"]),
        float(data["scale"]),
        low,
        high,
        slope,
        feature,
        bool(data["blank_flag"]),
        float(data["minimum"]),
        float(data["maximum"]),
        bool(data["exact_in_float32"]),
    )
