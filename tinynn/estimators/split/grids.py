"""Recognises a full grid, whose model is for the points between those of the table."""

import math

import numpy as np

from ...arrays import Array, Rows
from ..data.split import MOST_LEVELS, has_gaps
from ..data.typed import TypedColumn

_FEWEST_LEVELS = 4  # that can spare one, and still show a bend
_FILLED = 0.9  # of the grid's points; a few runs may have failed


def rows_of_a_middle_level(columns: list[TypedColumn]) -> tuple[str, Rows] | None:
    """In a full grid, return the name of its coarsest axis, and the rows at one inner level."""
    rows = len(columns[0].numbers)
    levels: list[Array] = []
    for column in columns:
        levels.append(np.unique(column.numbers))
        if math.prod(map(len, levels)) * _FILLED > rows:
            return None
    points = np.unique(np.column_stack([column.numbers for column in columns]), axis=0)
    if len(columns) < 2 or len(points) < _FILLED * math.prod(map(len, levels)):
        return None
    axes = [place for place, column in enumerate(columns) if column.kind == "number"]
    if not any(has_gaps(levels[place]) for place in axes):  # such as weekdays by hours
        return None
    coarse = [place for place in axes if _FEWEST_LEVELS <= len(levels[place]) <= MOST_LEVELS]
    if not coarse:
        return None
    place = min(coarse, key=lambda place: len(levels[place]))
    middle = levels[place][len(levels[place]) // 2]
    return columns[place].name, np.flatnonzero(columns[place].numbers == middle)
