"""Decides whether an export can take its readings, and give its targets, as C floats."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .columns import CategoryColumn, Column, NumberColumn
from .operations import Ramp, Wave, Weekday
from .packing import EXACT_FLOAT32_WHOLES, numbers_of

TargetScales = Sequence[tuple[str, float, float]]  # each one's name, center and scale

# Float is enough while rounding to it moves no feature, and no scaled target, by more than this.
_HARMLESS_ROUNDING = 5e-6
_HARMLESS_IF_COARSE = 1e-3  # for whole numbers and sharp steps
_STEEPEST_WAVE = 8  # a bound on a wave's slope, per period
# Float's range, less room for values far outside the training range.
_TINY = 2.0**-100
_HUGE = 2.0**100


def beyond_float(columns: Sequence[Column], targets: TargetScales) -> Iterator[str]:
    """Yield the names of the columns and the targets that float cannot express at all."""
    for column in columns:
        if isinstance(column, NumberColumn):
            largest = max(-column.minimum, column.maximum, abs(column.center))
            if largest > _HUGE or not _fits_float(column.scale):
                yield column.name
        elif isinstance(column, CategoryColumn):
            numbers = numbers_of(column).values()
            if any(number != 0 and not _fits_float(abs(number)) for number in numbers):
                yield column.name
    for name, center, scale in targets:
        if abs(center) > _HUGE or (scale != 0 and not _fits_float(scale)):
            yield name


def _fits_float(size: float) -> bool:
    return _TINY < size < _HUGE


def needs_double(
    columns: Sequence[Column], targets: TargetScales, most: float = _HARMLESS_ROUNDING
) -> bool:
    """Return whether float would move a feature or a scaled target by more than `most`."""
    if list(beyond_float(columns, targets)):
        return True
    for column in columns:
        if isinstance(column, CategoryColumn) and _float_merges_codes(column):
            return True
        if isinstance(column, NumberColumn) and _float_moves_features(column, most):
            return True
    return any(scale > 0 and _rounding(center) > most * scale for _, center, scale in targets)


def _float_merges_codes(column: CategoryColumn) -> bool:
    """Return whether a long code would be taken for another, or for its neighbours."""
    numbers = list(numbers_of(column).values())
    if len(set(np.array(numbers, dtype=np.float32))) < len(numbers):
        return True
    return any(abs(number) >= EXACT_FLOAT32_WHOLES for number in numbers)


def _float_moves_features(column: NumberColumn, most: float) -> bool:
    largest_rounding = _rounding(max(-column.minimum, column.maximum))
    for operation in column.operations:
        if isinstance(operation, Weekday):
            return True
        if isinstance(operation, Wave):
            slope = _STEEPEST_WAVE * abs(operation.weight) / operation.period
            if slope * largest_rounding > most:
                return True

    center_rounding = abs(float(np.float32(column.center)) - column.center)
    for role, operations in column.features:
        ramps = [operation for operation in operations if isinstance(operation, Ramp)]
        lows, highs, weights = np.array(ramps).reshape(-1, 3).T
        slopes = column.scale * np.abs(weights)  # of the feature by the reading, on each ramp
        if (center_rounding * slopes > most).any():
            return True
        # Whole numbers, such as years, lose nothing in float unless it can barely tell them apart.
        # Nor does a sharp step matter, whose place is known far less well than float gives it.
        coarse = column.exact_in_float32 or role == "piece"
        allowed = max(most, _HARMLESS_IF_COARSE) if coarse else most
        ends = column.center + np.array([lows, highs]) / column.scale
        largest = np.abs(ends.clip(column.minimum, column.maximum)).max(axis=0)
        if (_rounding(largest) * slopes > allowed).any():
            return True
    return False


def _rounding(value: Any) -> Any:
    """Return the most that a number near `value` changes when it is stored as a float."""
    size = np.abs(np.asarray(value, dtype=np.float32))
    return np.spacing(size).astype(np.float64) / 2
