"""Finds the column that says when each row was recorded, and those that name a series."""

import numpy as np

from ...arrays import Array, Floats, Rows
from ...tables.cycles import SHORTEST_YEAR
from ...tables.name_hints import MONTH, TIME, name_hint
from ...tables.operations import DAY, YEAR
from ...tables.order import in_order
from ..data.split import TimeColumn, number_series
from ..data.typed import TypedColumn, TypedData
from ..options import Options
from .panels import changes_gradually, could_count_periods, find_keys, key_candidates

_FEWEST_TIMES = 5  # different ones in order; twice as many for any weaker sign
_LONGEST_LOG = 15 * YEAR  # shuffled dates that span more are usually a fact such as a birth date
_MONTHS = 12
_FOUR_WEEKS = 28 * DAY  # a shorter log is of a test or a sensor, and not about the seasons


def find_time_column(options: Options, typed: TypedData) -> TimeColumn | None:
    """Return the time column, if there is one. For split="time", the rows' order will do."""
    found = None
    if options.time is not None:
        finder = _Finder(options, typed)
        found = finder.search() if typed.time is None else finder.taking(typed.time)
    if found is None and options.split == "time":
        return TimeColumn({}, np.arange(len(typed.data.y), dtype=np.float64))
    return found


class _Finder:
    """Looks for a date, then for numbers called a time, and then for numbers that act as one."""

    def __init__(self, options: Options, typed: TypedData) -> None:
        self._columns = typed.used
        self._y = typed.data.y
        self._forced = options.split == "time"
        # The table of a surrogate is a sweep, whose grid would look like a panel.
        self._keys: dict[int, Rows] = {} if options.solver == "lm" else key_candidates(typed.used)

    def search(self) -> TimeColumn | None:
        return self._date() or self._called_a_time() or self._periods_of_a_panel()

    def taking(self, position: int) -> TimeColumn:
        """Return this column as the time. A year is joined by a month, if there is one."""
        column = self._columns[position]
        factors, times = {position: 1.0}, column.numbers
        months = self._called(MONTH) if self._counts_years(column) else []
        if months and set(self._columns[months[0]].numbers.tolist()) <= set(range(_MONTHS + 1)):
            factors[months[0]] = 1 / _MONTHS
            times = times + factors[months[0]] * self._columns[months[0]].numbers
        known = ~np.isnan(times)
        others = {key: codes[known] for key, codes in self._keys.items() if key not in factors}
        keys = find_keys(times[known], others)
        partial = column.kind == "date" and _FOUR_WEEKS <= np.ptp(times[known]) < SHORTEST_YEAR
        return TimeColumn(factors, _without_blanks(times), keys, part_of_a_year=bool(partial))

    def _date(self) -> TimeColumn | None:
        dates = [position for position, column in self._columns.items() if column.kind == "date"]
        # The date that makes a panel comes first, since any other only describes its series.
        for time in sorted(map(self.taking, dates), key=lambda time: not time.keys):
            assert time.position is not None
            column = self._columns[time.position]
            if time.keys or _dates_the_rows(column.numbers):
                is_unix_time = column.reading.unit == "s"  # which only its name shows to be a date
                return time._replace(hint=_by_its_name(column)) if is_unix_time else time
        return self.taking(dates[0]) if dates and self._forced else None

    def _called_a_time(self) -> TimeColumn | None:
        """Find plain numbers such as years or milliseconds, in order or in a panel."""
        if len(self._columns) == 1:  # a number alone is an axis
            return None
        for position in self._called(TIME):
            time = self.taking(position)
            ordered = in_order(time.times) and len(np.unique(time.times)) >= 2 * _FEWEST_TIMES
            if time.keys or ordered:
                return time._replace(hint=_by_its_name(self._columns[position]))
        return None

    def _periods_of_a_panel(self) -> TimeColumn | None:
        """Find the one column of whole numbers along which every series changes gradually."""
        found = []
        for position in self._keys:
            column = self._columns[position]
            if column.kind != "number" or np.isnan(column.numbers).any():
                continue
            if not could_count_periods(column.numbers):
                continue
            time = self.taking(position)
            if not time.keys:
                continue
            series = number_series([self._keys[key] for key in time.keys])
            if changes_gradually(self._y, time.times, series):
                found.append(time)
        return found[0] if len(found) == 1 else None  # several are the axes of a grid

    def _called(self, hint: str) -> list[int]:
        return [
            position
            for position, column in self._columns.items()
            if column.kind == "number" and name_hint(column.name) == hint
        ]

    @staticmethod
    def _counts_years(column: TypedColumn) -> bool:
        """Return whether the column could, as whole numbers that repeat and have no gaps."""
        if column.kind != "number" or name_hint(column.name) != TIME:
            return False
        distinct = np.unique(column.numbers)
        return len(distinct) < len(column.numbers) and bool(np.median(np.diff(distinct)) == 1)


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


def _by_its_name(column: TypedColumn) -> str:
    return f"Column {column.name!r} was taken for the time, by its name and its values."


def _without_blanks(times: Array) -> Floats:
    """Put each blank time between its neighbours."""
    known = np.flatnonzero(~np.isnan(times))
    return np.asarray(np.interp(np.arange(len(times)), known, times[known]))
