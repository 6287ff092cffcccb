"""Parses a column of text as dates, times of day or durations, and finds the order of its dates."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from ...arrays import Array, Mask
from ..cells import in_coarsest_unit
from .amounts import read_amounts
from .conventions import AmbiguityError, Remedy
from .dates import (
    FIRST_SHORT_YEAR,
    MICROS_A_DAY,
    NOT_A_DATE,
    Integers,
    epoch_seconds,
    has_short_year,
    has_unclear_order,
    read_times,
    zone_of_texts,
)
from .reading import DATE_ORDERS, DURATION, Typed
from .shapes import shapes_of
from .text_column import TextColumn

SERIAL_DATE = r"[1-6]\d{4}([.,]\d+)?"  # a spreadsheet's count of days, for the years 1927 to 2091


class DateParser:
    """Reads a column in two steps, so that every column is seen before an order is settled.

    `kind` is "date", "time", or "number" for durations, which are seconds written as times.
    """

    def __init__(self, column: TextColumn, kind: str) -> None:
        self._column = column
        self._kind = kind
        self._reading = column.reading
        told = column.origin.options.date_order
        month_first = "mdy" in (told, self._reading.date_order)
        self._micros = read_times(column.labels, kind, self._reading.zone, month_first)
        if self._reading.unit:
            self._read_bare_seconds()

        allowed = [told] if told else DATE_ORDERS
        readable = {order: column.filled & (self._micros[order] != NOT_A_DATE) for order in allowed}
        most = max(labels.sum() for labels in readable.values())
        self._orders = [order for order in allowed if readable[order].sum() == most]
        self.good = readable[self._orders[0]]  # marks the labels that are dates in those orders

    def _read_bare_seconds(self) -> None:
        """Take a plain number as so many seconds, in a column that a model knows to hold them."""
        seconds = read_amounts(self._column.labels).values
        if self._kind == "date":
            seconds = epoch_seconds(seconds)
        micros = np.rint(seconds * 1e6)
        is_number = np.abs(micros) < 2**62
        for each in self._micros.values():
            each[is_number] = micros[is_number]

    def observe(self) -> bool:
        """Return whether the column holds dates or times and, if so, report their orders."""
        column = self._column
        micros = self._micros[self._orders[0]]
        misfits = column.filled & ~self.good
        if misfits.any() and not column.lenient:
            if not column.known and all(map(str.isdigit, compress(column.labels, column.filled))):
                return False  # long numbers, of which only some look like time stamps
            self._refuse_serial_numbers(misfits)
        if not column.accepts(self.good, micros, f"a {self._kind}"):
            return False
        if self._kind == "time" and not column.known and micros.max() > MICROS_A_DAY:
            self._kind = "number"
            self._reading = replace(self._reading, unit=DURATION)
        self._refuse_half_converted()
        if self._year_first_is_unlikely():
            self._orders.remove("ymd")

        row, _ = column.text.first_row(self.good) if self.good.any() else (0, "")
        conflict = column.conventions.observe(column.name, "date_order", set(self._orders), row)
        if conflict:
            problem = f"is among dates in another order than that of {conflict}. {self._advice()}"
            raise ValueError(column.message(self.good, problem))
        return True

    def finish(self) -> Typed:
        """Return a date or a time for each label, or NaT, and the column's reading."""
        order = self._decide_order()
        micros = np.where(self.good, self._micros[order or self._orders[0]], NOT_A_DATE)
        if self._kind != "date":
            reading = replace(self._reading, kind=self._kind, date_order=None)
            return Typed(in_coarsest_unit(micros.view("timedelta64[us]")), reading)
        dates = in_coarsest_unit(micros.view("datetime64[us]"))
        self._note_doubtful_century(dates)
        zone = self._reading.zone if self._column.known else zone_of_texts(self._column.labels)
        return Typed(dates, replace(self._reading, kind="date", date_order=order, zone=zone))

    def _advice(self) -> str:
        return self._column.origin.advice([Remedy("date_order", order) for order in self._orders])

    def _year_first_is_unlikely(self) -> bool:
        """Return whether to rule out that 15/01/24 is in 2015: only fewer years speak for it."""
        if len(self._orders) < 2 or "ymd" not in self._orders or not self.good.any():
            return False
        if self._reading.date_order == "ymd":
            return False
        year_first = self._micros["ymd"][self.good]
        year_last = self._micros[self._orders[0]][self.good]
        if (year_first == year_last).all():
            return False
        return bool(np.ptp(year_first) + 366 * MICROS_A_DAY > np.ptp(year_last))

    def _decide_order(self) -> str | None:
        """Return the order of day and month, or None if no cell needs one. A doubt raises."""
        column = self._column
        order = column.conventions.decide(column.name, "date_order", self._reading.date_order)
        first, *others = (self._micros[each] for each in self._orders)
        ambiguous = np.zeros(len(first), dtype=bool)
        for other in others:
            ambiguous |= self.good & (other != first)
        if not ambiguous.any():
            return order
        if order is None:
            problem = f"has no clear order of day and month. {self._advice()}"
            raise AmbiguityError(column.message(ambiguous, problem))
        row, _ = column.text.first_row(ambiguous)
        column.conventions.require(column.name, "date_order", order, row)
        return order

    def _refuse_serial_numbers(self, misfits: Mask) -> None:
        """Refuse dates among which some have lost their format, and show as 45000 or so."""
        column = self._column
        if self._kind != "date" or not (column.known or self.good.any()):
            return
        if all(re.fullmatch(SERIAL_DATE, label) for label in compress(column.labels, misfits)):
            advice = column.origin.advice(column.ways_to_leave_unread(), "Format them all as dates")
            problem = "is not a date: the column mixes dates with a spreadsheet's serial numbers."
            if not self.good.any():
                problem = "is not a date, though it may be a spreadsheet's serial number for one."
            raise ValueError(column.message(misfits, f"{problem} {advice}"))

    def _refuse_half_converted(self) -> None:
        """Refuse the dates of a spreadsheet that took the day for the month wherever it could.

        It stored 01/02/2024 as the 2nd of January, and left 13/02/2024 as text.
        """
        column = self._column
        if not column.text.dates or column.lenient:
            return
        stored = self.good & [label in column.text.dates for label in column.text.labels]
        unclear = [has_unclear_order(shape) for shape in shapes_of(column.labels)]
        left_as_text = self.good & unclear
        if not stored.any() or not left_as_text.any():
            return
        month, day = _month_and_day(self._micros[self._orders[0]])
        may_be_swapped = (day[stored] <= 12).all() and (day[stored] != month[stored]).any()
        if may_be_swapped and (day[left_as_text] > 12).all():
            first = "Import the column again with the right order of day and month"
            advice = column.origin.advice(column.ways_to_leave_unread(), first)
            problem = (
                f"is text, while {column.counts[stored].sum():,} other cells are stored as dates. "
                "A spreadsheet leaves that mix when it swaps day and month wherever it can."
            )
            raise ValueError(column.message(left_as_text, f"{problem} {advice}"))

    def _note_doubtful_century(self, dates: Array) -> None:
        """Say how two-digit years were read, if that puts some in the future."""
        column = self._column
        future = np.flatnonzero(dates > np.datetime64("today") + np.timedelta64(366, "D"))
        shapes = shapes_of([column.labels[place] for place in future.tolist()])
        doubtful = future[np.array([has_short_year(shape) for shape in shapes], dtype=bool)]
        if len(doubtful):
            latest = doubtful[dates[doubtful].argmax()]
            year = dates[latest].astype("datetime64[Y]")
            column.note(
                "century",
                f"Read {column.labels[latest]!r} in column {column.name!r} as a day in {year}: "
                f"two-digit years run from {FIRST_SHORT_YEAR} to {FIRST_SHORT_YEAR + 99}. Write "
                "four digits for other years.",
                lost=True,
            )


def _month_and_day(micros: Integers) -> tuple[Integers, Integers]:
    days = micros.view("datetime64[us]").astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    return months.view(np.int64) % 12 + 1, (days - months).view(np.int64) + 1
