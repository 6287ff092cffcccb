"""Turns each column's features into a table of 8-bit values at whole-number knots."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._native.integers import CATEGORY, CURVE, CYCLE, LARGEST_READING
from ...arrays import Array, Floats
from ...tables.columns import CategoryColumn
from ...tables.encoding import Encoding
from ...tables.operations import CYCLES, DAY, YEAR, Ramp, Wave
from ...tables.packing import category_codes
from ...tables.rounding import needs_double
from ..model.integers import LARGEST_WEIGHT, WIDEST_SPAN, IntegerTable
from ..tasks.regression import target_scales
from ..tasks.task import Task
from .curves import TINY
from .offers import UNBOUNDED_ROLES

_PERIODS = {"day": DAY, "week": 7 * DAY, "year": round(YEAR)}
_KNOTS_IN_A_WAVE = 16
_DECIMAL = 10.0
_STEPS_IN_A_DECILE = 30  # of a column's distinct values, at the least
_DECILES = np.linspace(0.01, 0.99, 11)
_FLOAT32_ROUNDING = 2 * float(np.finfo(np.float32).eps)


class Tabulated(NamedTuple):
    table: IntegerTable
    features: list[int]  # those of the encoder that it holds
    steps: Floats  # the size of each one's steps


def reading_scale(column: Any, cells: Array) -> float:
    """Return the least power of ten that makes a column's cells whole, or fine enough to round."""
    if isinstance(column, CategoryColumn):
        return _scale_of_codes(column)
    if any(feature.role in CYCLES for feature in column.features):
        return 1.0
    values = np.unique(np.append(cells[~np.isnan(cells)], [column.minimum, column.maximum]))
    if len(values) == 1:  # all that it tells is whether it is blank
        values = np.append(values, values + (abs(values[0]) or 1))
    deciles = np.quantile(values, _DECILES, method="lower")
    bulk = deciles if np.ptp(deciles) else values
    narrowest_decile = np.diff(np.unique(bulk)).min()
    largest_scale = min(WIDEST_SPAN / np.ptp(bulk), LARGEST_READING / np.abs(bulk).max()) / 4
    most_digits = math.floor(math.log10(largest_scale))
    for digits in range(min(most_digits, 0), most_digits):
        scaled = values * _DECIMAL**digits
        rounded = np.rint(scaled)
        whole = np.allclose(scaled, rounded, _FLOAT32_ROUNDING, atol=0) and np.diff(rounded).all()
        if whole or narrowest_decile * _DECIMAL**digits >= _STEPS_IN_A_DECILE:
            return float(_DECIMAL**digits)
    return float(_DECIMAL**most_digits)


def _scale_of_codes(column: CategoryColumn) -> float:
    codes = np.array([0, *category_codes(column).values()])
    for scale in _DECIMAL ** np.arange(_DECIMAL):
        exact = (np.rint(codes * scale) / scale == codes).all()
        if exact and np.ptp(codes) * scale < LARGEST_READING / 2:
            return float(scale)
    raise ValueError(
        f'With precision="int8", the categories of {column.name!r} that are numbers can have '
        "at most 15 digits, 9 of them decimals. Give them shorter codes, or words."
    )


def tabulate(columns: list[Any], scales: list[float]) -> list[Tabulated]:
    """Make a table for each column in use, and one more for each cycle or trend of a date."""
    tabulated = []
    first_feature = 0
    for place, (column, scale) in enumerate(zip(columns, scales, strict=True)):
        roles = [role if role in UNBOUNDED_ROLES else "" for role, _ in column.features]
        for role in dict.fromkeys(roles):
            own = [index for index, each in enumerate(roles) if each == role]
            part = replace(column, features=tuple(column.features[index] for index in own))
            kind, knots = _knots(part, scale, _PERIODS.get(role, 0))
            knots, exact = _values_at(part, kind, knots, scale)
            steps = np.maximum(np.ptp(exact, axis=0).astype(np.float64), TINY) / 2 / LARGEST_WEIGHT
            values = np.rint((exact - exact.min(axis=0)) / steps - LARGEST_WEIGHT).astype(np.int8)
            table = IntegerTable(place, kind, scale, knots, values)
            tabulated.append(Tabulated(table, [first_feature + index for index in own], steps))
        first_feature += column.width
    return tabulated


def scales_in_double(columns: list[Any], tables: list[IntegerTable], task: Task) -> bool:
    """Return whether float32 would round some reading on its way to a whole number."""
    if needs_double(columns, target_scales(task)):
        return True
    return any(
        table.kind == CYCLE or np.abs(table.knots).max() >= 1 / _FLOAT32_ROUNDING
        for table in tables
    )


def _values_at(column: Any, kind: int, knots: Array, scale: float) -> tuple[Array, Array]:
    """Return the knots worth keeping, and the features of a blank, each knot and any other."""
    unknown_category = [-1] if kind == CATEGORY else []
    cells = np.concatenate([[np.nan], knots / scale, unknown_category])
    values = Encoding([column]).encode(cells[:, None], "C")
    assert values is not None
    if kind != CATEGORY:
        return knots, values
    # Most categories may be no different from an unknown one.
    matters = np.asarray(values[1:-1].any(axis=1))
    matters[0] |= not matters.any()
    return knots[matters], values[np.r_[True, matters, True]]


def _knots(column: Any, scale: float, period: int) -> tuple[int, NDArray[np.int64]]:
    """Return the kind of a column's table, and the readings at which it has values."""
    if isinstance(column, CategoryColumn):
        return CATEGORY, np.arange(max(len(column.categories), 1), dtype=np.int64)
    knots: Any
    if waves := [each.period for each in column.operations if isinstance(each, Wave)]:
        knots = np.linspace(0, period, round(_KNOTS_IN_A_WAVE * period / min(waves)) + 1)
    elif period:  # the first and the last second of each day
        knots = (np.arange(0, period + 1, DAY)[:, None] - [1, 0]).ravel()[1:]
    else:
        knots = _ends_of_ramps(column, scale)
    return CYCLE if period else CURVE, np.unique(np.rint(knots).astype(np.int64))


def _ends_of_ramps(column: Any, scale: float) -> Floats:
    ramps = [each[:2] for each in column.operations if isinstance(each, Ramp)]
    ends = column.center + np.array(ramps or [(0, 0)]) / column.scale
    # Past the training range a curve can be so steep as to use up the 8 bits, so it stops.
    curved = any(role == "piece" for role, _ in column.features)
    reach = 0 if curved else 2 * (column.maximum - column.minimum)
    ends = ends.clip(column.minimum - reach, column.maximum + reach) * scale
    # A short ramp needs the whole readings on both sides of each end.
    short = ends[ends[:, 1] - ends[:, 0] < _DECIMAL]
    nearly_half = 0.45
    knots = np.concatenate([ends, short - nearly_half, short + nearly_half]).ravel()
    limit = WIDEST_SPAN / 2 - 1
    return np.asarray(knots.clip(column.center * scale - limit, column.center * scale + limit))
