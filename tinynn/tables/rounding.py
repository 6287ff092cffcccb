"""Whether an export can take a table's readings, and give its targets, as floats."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from . import operations as ops
from .columns import CategoryColumn, Column, NumberColumn
from .packing import numbers_of

TargetScales = Sequence[tuple[str, float, float]]  # each one's name, center and scale

# Float is enough while rounding to it moves no feature, and no scaled target, by more than this.
_HARMLESS_ROUNDING = 5e-6
_FLOAT_RANGE = (2.0**-100, 2.0**100)  # leaves room for values far outside the training range


def beyond_float(columns: Sequence[Column], targets: TargetScales) -> Iterator[str]:
    """The columns and targets that float cannot express at all."""
    tiny, huge = _FLOAT_RANGE
    for column in columns:
        if isinstance(column, NumberColumn):
            if max(-column.minimum, column.maximum, abs(column.center)) > huge or not (
                tiny < column.scale < huge
            ):
                yield column.name
        elif isinstance(column, CategoryColumn) and any(
            number and not tiny < abs(number) < huge for number in numbers_of(column).values()
        ):
            yield column.name
    for name, center, scale in targets:
        if abs(center) > huge or (scale and not tiny < scale < huge):
            yield name


def needs_double(
    columns: Sequence[Column], targets: TargetScales, most: float = _HARMLESS_ROUNDING
) -> bool:
    return (
        any(True for _ in beyond_float(columns, targets))
        or any(_too_fine_for_float(column, most) for column in columns)
        or any(_rounding(center) > most * s > 0 for _, center, s in targets)
    )


def _too_fine_for_float(column: Column, most: float) -> bool:
    if isinstance(column, CategoryColumn):  # a long code would be taken for its neighbours
        numbers = list(numbers_of(column).values())
        merged = len(set(np.array(numbers, np.float32))) < len(numbers)
        return merged or any(abs(number) >= 2**24 for number in numbers)
    if not isinstance(column, NumberColumn):
        return False
    farthest = _rounding(max(-column.minimum, column.maximum))
    for op in column.operations:
        if isinstance(op, ops.Weekday) or (
            isinstance(op, ops.Wave) and 8 * abs(op.weight) / op.period * farthest > most
        ):
            return True
    for role, operations in column.features:
        # Whole numbers, such as years, lose nothing in float unless it can barely tell them apart.
        # Nor does a sharp step matter, whose place is known far less well than float gives it.
        coarse = column.exact_in_float32 or role == "piece"
        ramps = np.array([op for op in operations if isinstance(op, ops.Ramp)]).reshape(-1, 3)
        gain = column.scale * np.abs(ramps[:, 2])  # d feature / d x, of each ramp
        ends = column.center + ramps.T[:2] / column.scale
        largest = np.abs(ends.clip(column.minimum, column.maximum)).max(axis=0)
        if (abs(float(np.float32(column.center)) - column.center) * gain > most).any():
            return True
        if (_rounding(largest) * gain > max(1e-3 * coarse, most)).any():
            return True
    return False


def _rounding(value: Any) -> Any:
    """The most that a number near `value` changes when it is stored as a float."""
    return np.spacing(np.abs(np.asarray(value, np.float32))).astype(np.float64) / 2
