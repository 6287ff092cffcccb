"""Settles what a single cell cannot: is 1,234 a thousand, and is 01/02/2024 in January?

A column's own cells decide if they can, and then the file's other columns.
"""

import numpy as np
from numpy.typing import NDArray

from ..._native import csv
from .blanks import blanks_for
from .options import DATE_ORDERS
from .source import Source

_SURE = {".": csv.POINT, ",": csv.COMMA}
_UNSURE = {".": csv.POINT_UNSURE, ",": csv.COMMA_UNSURE}
_MARK_NAMES = {".": "decimal point", ",": "decimal comma"}


class AmbiguityError(ValueError):
    """Nothing read so far settles how to read a cell. Later rows still might."""


class Conventions:
    def __init__(self, source: Source, separator: str) -> None:
        self.source = source
        self.blanks = blanks_for(tuple(source.options.blanks), tuple(source.options.not_blanks))
        self._usual_mark = "," if separator == ";" else "."
        self._marks: dict[str, tuple[str, int]] = {}  # column -> its mark, and a line that shows it
        self._marks_in_file: set[str] = set()
        self._orders: dict[str, set[str]] = {}  # column -> those still possible
        self._orders_in_file: set[str] = set()
        self.units: dict[str, str] = {}  # column -> the unit beside its numbers

    def are_clear(self, seen: int) -> bool:
        """Whether columns with these tags are bare numbers with one reading. Notes their mark."""
        options = self.source.options
        if options.blanks or not seen & csv.NUMBER:
            return False
        telling = seen & ~(csv.EMPTY | csv.PLAIN)
        for mark, tag in _SURE.items():
            if telling & ~_UNSURE[mark] == tag and options.decimal in (None, mark):
                self._marks_in_file.add(mark)
                return True
        return not telling

    def see_numbers(self, name: str, cells: csv.Cells) -> None:
        options = self.source.options
        for mark, tag in _SURE.items():
            if not cells.seen & tag or self._marks.get(name, " ")[0] == mark:
                continue
            line = int(cells.lines[_first_row(cells, tag)])
            if options.decimal not in (None, mark):
                given = options.spell("decimal", options.decimal)
                raise self.source.error(f"a {_MARK_NAMES[mark]} contradicts {given}.", line, name)
            if name in self._marks:
                other, other_line = self._marks[name]
                raise self.source.error(
                    f"this number has a {_MARK_NAMES[mark]}, but line {other_line} has a "
                    f"{_MARK_NAMES[other]}. Correct one of them.",
                    line,
                    name,
                )
            self._marks[name] = mark, line
            self._marks_in_file.add(mark)

    def settle_numbers(self, name: str, cells: csv.Cells) -> NDArray[np.float64]:
        unsure = [mark for mark, tag in _UNSURE.items() if cells.seen & tag]
        if not unsure:
            return cells.values
        own = self._marks.get(name)
        decimal = self.source.options.decimal or (own[0] if own else None)
        if decimal is None:
            row = _first_row(cells, _UNSURE[unsure[0]])
            decimal = self._borrow_mark(unsure)
            if decimal is None:
                raise self._ambiguous_number(name, cells.values[row], unsure[0], cells.lines[row])
            self._marks[name] = decimal, int(cells.lines[row])
        thousands = "," if decimal == "." else "."
        if thousands not in unsure:
            return cells.values
        self.source.note(f"Read {thousands!r} in column {name!r} as a thousands separator.")
        grouped = cells.tags == _UNSURE[thousands]
        values = cells.values.copy()
        values[grouped] = np.rint(values[grouped] * 1000)
        return values

    def _borrow_mark(self, unsure: list[str]) -> str | None:
        if unsure == [self._usual_mark]:
            # Nothing says otherwise, or some column agrees.
            agreed = not self._marks_in_file or self._usual_mark in self._marks_in_file
            return self._usual_mark if agreed else None
        return next(iter(self._marks_in_file)) if len(self._marks_in_file) == 1 else None

    def _ambiguous_number(self, name: str, value: float, mark: str, line: int) -> AmbiguityError:
        spell, other = self.source.options.spell, "," if mark == "." else "."
        problem = (
            f"'{f'{value:.3f}'.replace('.', mark)}' could be {value:g} or {value * 1000:.0f}. Pass "
            f"{spell('decimal', mark)} for the first or {spell('decimal', other)} for the second."
        )
        return AmbiguityError(*self.source.error(problem, line, name).args)

    def date_orders(self, name: str) -> set[str]:
        """The orders of day, month and year that a column may still be in."""
        return self._orders.get(name, set(DATE_ORDERS))

    def see_dates(self, name: str, orders: set[str]) -> None:
        self._orders[name] = orders
        if len(orders) == 1:
            self._orders_in_file |= orders

    def settle_dates(self, name: str, text: str, line: int) -> str:
        """The order of a column in which `text` has more than one reading."""
        own = self._orders[name]
        orders = own if len(own) == 1 else own & self._orders_in_file
        if len(orders) != 1:
            spell = self.source.options.spell
            choices = " or ".join(spell("date_order", order) for order in sorted(own))
            problem = f"the order of day and month in {text!r} is not clear. Pass {choices}."
            raise AmbiguityError(*self.source.error(problem, line, name).args)
        if orders != own:
            self.source.note(
                f"Read the dates in column {name!r} as {min(orders)}, like the others."
            )
        self._orders[name] = orders
        return min(orders)


def _first_row(cells: csv.Cells, tag: int) -> int:
    return cells.tags.tobytes().find(tag)
