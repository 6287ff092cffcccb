"""Finds the column that says when each row was recorded."""

import numpy as np

from ...arrays import Array, Floats
from ...tables.name_hints import MONTH, TIME, name_hint
from ...tables.operations import DAY, YEAR
from ...tables.order import in_order
from ..data.split import TimeColumn
from ..data.typed import TypedColumn

_FEWEST_TIMES = 5  # different ones in order; twice as many for any weaker sign
_LONGEST_LOG = 15 * YEAR  # shuffled dates that span more are usually a fact such as a birth date
_MONTHS = 12


def find_time_column(columns: dict[int, TypedColumn], forced: bool) -> TimeColumn | None:
    """Return the time column, if there is one. If `forced`, any date or the rows' order will do."""
    dates = {position: column for position, column in columns.items() if column.kind == "date"}
    found = [position for position, column in dates.items() if _dates_the_rows(column.numbers)]
    if forced:
        found += dates
    if found:
        column = dates[found[0]]
        hint = _by_its_name(column) if column.reading.unit == "s" else ""
        return TimeColumn(found[0], _without_blanks(column.numbers), hint)
    if len(columns) > 1 and (counted := _counted_time(columns)):  # a number alone is an axis
        return counted
    if forced:
        rows = len(next(iter(columns.values())).cells)
        return TimeColumn(None, np.arange(rows, dtype=np.float64))
    return None


def _dates_the_rows(seconds: Array) -> bool:
    """Return whether dates are those of a log, and not an attribute such as a birth date.

    A log's dates give the rows their order. If it was shuffled, they still tick regularly or
    have times of day.
    """
    known = seconds[~np.isnan(seconds)]
    ticks, counts = np.unique(known, return_counts=True)
    if len(known) < len(seconds) / 2 or len(ticks) < _FEWEST_TIMES:
        return False
    if in_order(known):
        return True
    if len(ticks) <= 2 * _FEWEST_TIMES:
        return False
    gaps = np.diff(ticks)
    regular = np.median(gaps) < 1.15 * gaps.min()  # months differ by that much
    if gaps.sum() < _LONGEST_LOG:
        has_times_of_day = np.count_nonzero(known % DAY) > len(known) / 2
        return bool(regular or has_times_of_day)
    return bool(regular and counts.max() < 2 * np.median(counts))


def _counted_time(columns: dict[int, TypedColumn]) -> TimeColumn | None:
    """Find plain numbers that are in order and called a time, such as years or milliseconds."""
    numbers = {position: column for position, column in columns.items() if column.kind == "number"}
    months = [column.numbers for column in numbers.values() if name_hint(column.name) == MONTH]
    for position, column in numbers.items():
        if name_hint(column.name) != TIME:
            continue
        times = column.numbers
        if months and in_order(times + months[0] / _MONTHS):
            times = times + months[0] / _MONTHS
        if in_order(times) and len(np.unique(times)) >= 2 * _FEWEST_TIMES:
            return TimeColumn(position, _without_blanks(times), _by_its_name(column))
    return None


def _by_its_name(column: TypedColumn) -> str:
    return f"Column {column.name!r} was taken for the time, by its name and the rows' order."


def _without_blanks(times: Array) -> Floats:
    """Put each blank time between its neighbours."""
    known = np.flatnonzero(~np.isnan(times))
    return np.asarray(np.interp(np.arange(len(times)), known, times[known]))
