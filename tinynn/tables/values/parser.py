"""Decides whether columns hold numbers, dates, times or categories, and reads them.

This is the one typing layer: every container and every file hands its cells to `parse_columns`.
Cells that have a type keep it, and only text is guessed at.

One cell cannot say whether 1,234 is a thousand, or 01/02/2024 is in January. What the user says
settles it, then the column's other cells, then what a model remembers, then the other columns. So
all the columns are observed before any is finished.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...arrays import Array, Floats
from ..cells import Cells, Text, as_seconds, as_text, holds, spell
from .amounts import read_amounts
from .conventions import Conventions
from .date_columns import SERIAL_DATE, DateParser
from .dates import STAMP, are_days, epoch_seconds
from .kinds import BLANKS_AMONG_WORDS, CODE, DATE, LIMIT, NUMBER, TIME, kinds_of
from .number_columns import NumberParser
from .reading import DURATION, Columns, Reading, Typed
from .text_column import FEW_WORDS, PROBED_LABELS, TextColumn
from .word_columns import read_words

_KIND_LETTERS = {"number": NUMBER, "date": DATE, "time": TIME}
_FIRST_STAMP = 1900_01_01_0000  # a date and a time, written as one number
_LAST_STAMP = 2099_12_31_2359
_LAST_SECOND = 253_402_300_800  # since 1970, of the year 9999


def parse_columns(columns: Mapping[str, Cells], conventions: Conventions) -> Columns:
    """Read each column as it is known to be, or else as what it seems to be."""
    parsers = {name: _ColumnParser(name, cells, conventions) for name, cells in columns.items()}
    parsed = Columns()
    for name in columns:
        cells, reading = parsers.pop(name).finish()  # popped, to free its memory
        parsed.add(name, cells, reading)
    return parsed


def blank_numbers(blanks: Sequence[str]) -> Floats:
    """Return the numbers, such as -999, among the ways to write a blank."""
    numbers = read_amounts([blank.strip() for blank in blanks]).values
    return np.unique(numbers[np.isfinite(numbers)])


def _without_blanks(values: Array, blanks: Sequence[str]) -> Array:
    """Put NaN in place of each number that stands for a blank."""
    if not blanks or values.dtype.kind in "Mm":
        return values
    sentinels = blank_numbers(blanks)
    if values.dtype.kind == "f":
        sentinels = sentinels.astype(values.dtype)
    return np.where(np.isin(values, sentinels), np.nan, values)


class _ColumnParser:
    """Observes a column when it is made, and reads the column when it is finished."""

    def __init__(self, name: str, cells: Cells, conventions: Conventions) -> None:
        self._name = name
        self._conventions = conventions
        self._known = name in conventions.known
        self._reading = _starting_reading(name, conventions)
        self._cells = _as_array_or_text(cells, self._reading, conventions.origin.is_file)
        self._values: NumberParser | DateParser | None = None  # None for an array, and for words
        if isinstance(self._cells, Text):
            self._values = self._observe(self._cells)

    def _observe(self, text: Text) -> NumberParser | DateParser | None:
        """Return a parser for the text's values, or None if it holds words."""
        is_category = self._reading.kind == "category"
        reading = self._reading
        if is_category:
            if not reading.category_values:
                return None
            reading = replace(reading, kind=reading.category_values)
        elif text.declared and not self._known:
            return None
        self._column = TextColumn(
            self._name, text, reading, self._conventions, known=self._known, lenient=is_category
        )
        if reading.is_target and _likely_kinds(self._column) == ["time"]:
            reading = self._column.reading = replace(reading, unit=DURATION)
        for kind in [reading.kind] if self._known else _likely_kinds(self._column):
            parser: NumberParser | DateParser
            if kind == "number" and reading.unit != DURATION:
                parser = NumberParser(self._column)
            else:
                parser = DateParser(self._column, kind)
            if parser.observe():
                return parser
        return None

    def finish(self) -> Typed:
        """Return the column's cells and its reading."""
        if not isinstance(self._cells, Text):
            return self._finish_array(self._cells)
        text, origin = self._cells, self._conventions.origin
        if self._values is None:
            return read_words(self._name, text, self._reading, origin)
        by_label, reading = self._values.finish()
        by_label = _without_blanks(np.asarray(by_label), reading.blanks)
        if self._reading.kind == "category":
            text = _spelled_as_values(self._column, by_label, self._values.good)
            return read_words(self._name, text, self._reading, origin)
        blank = np.array(["NaT" if holds(by_label, "Mm") else "nan"], dtype=by_label.dtype)
        return Typed(np.concatenate([by_label, blank])[text.codes], reading)

    def _finish_array(self, values: Array) -> Typed:
        reading = self._reading
        if not self._known:
            reading = replace(Reading.of_array(values), blanks=reading.blanks)
        elif values.dtype.kind == "M" and reading.kind != "date" and not np.isnat(values).all():
            column = self._conventions.origin.column(self._name)
            raise ValueError(f"{column} must hold numbers, not dates.")
        if reading.kind == "number":
            # A model keeps the table's decimal mark, for any text that it is given later.
            decimal = self._conventions.decide(self._name, "decimal", reading.decimal)
            reading = replace(reading, decimal=decimal)
        return Typed(_without_blanks(values, reading.blanks), reading)


def _starting_reading(name: str, conventions: Conventions) -> Reading:
    """Return what is known of a column, with the blanks that the options add and take away."""
    reading = conventions.known.get(name, Reading())
    options = conventions.origin.options
    blanks = dict.fromkeys([*reading.blanks, *options.blanks])
    kept = tuple(blank for blank in blanks if blank not in options.not_blanks)
    return reading if kept == reading.blanks else replace(reading, blanks=kept)


def _as_array_or_text(cells: Cells, reading: Reading, is_file: bool) -> Cells:
    """Turn an array into text if it holds categories, or numbers that must be read as dates."""
    if isinstance(cells, Text):
        return cells
    if reading.kind == "category":
        return as_text(cells)
    if reading.kind == "number" or cells.dtype.kind not in "fiu":
        return cells
    if is_file and not reading.unit:  # a sheet's 45000 is a day that lost its format, not seconds
        return as_text(cells)
    if reading.kind == "time":
        return cells
    if reading.unit:
        cells = epoch_seconds(cells)
    # Any other numbers are seconds since 1970. Those reach the stamps only around the year 8000.
    filled = cells[~np.isnan(cells)]
    are_stamps = len(filled) and filled.min() >= _FIRST_STAMP and filled.max() <= _LAST_STAMP
    if are_stamps or are_days(cells) or (filled > _LAST_SECOND).any():
        return as_text(cells)
    return cells


def _likely_kinds(column: TextColumn) -> list[str]:
    """Return the kinds to try for a column, from a sample of its labels. Words have none."""
    places = np.flatnonzero(column.filled)
    if not len(places):
        # A column of blanks is numbers, but one of blanks and "None" is words.
        all_blank = BLANKS_AMONG_WORDS.issuperset(label.lower() for label in column.labels)
        return ["number"] if all_blank else []
    sample = places[:: len(places) // PROBED_LABELS + 1]
    labels = [column.labels[place] for place in sample]
    if all(re.fullmatch(STAMP, label) for label in labels):
        return ["date", "number"]
    letters = np.array(list(kinds_of(labels).replace(CODE, NUMBER).replace(LIMIT, NUMBER)))
    not_dates = list(compress(labels, letters != DATE))
    if DATE in letters and all(re.fullmatch(SERIAL_DATE, label) for label in not_dates):
        return ["date", "number"] if not_dates else ["date"]  # some may have lost their format
    counts = column.counts[sample]
    rows = {kind: counts[letters == letter].sum() for kind, letter in _KIND_LETTERS.items()}
    kind = max(rows, key=rows.__getitem__)
    others = counts[letters != _KIND_LETTERS[kind]]
    mostly_words = len(others) > FEW_WORDS and others.sum() > rows[kind]
    return [] if mostly_words or not rows[kind] else [kind]


def _spelled_as_values(column: TextColumn, values: Array, parsed: Array) -> Text:
    """Spell each category that was parsed as its plain number, with dates and times in seconds."""
    numbers = np.asarray(as_seconds(values)).tolist()
    labels = list(column.text.labels)
    for place, label in enumerate(labels):
        if not column.filled[place] or (parsed[place] and math.isnan(numbers[place])):
            labels[place] = ""
        # Plain digits stay as they are: a long code has more of them than a float64 holds.
        elif parsed[place] and not (label.isdigit() and column.reading.kind == "number"):
            labels[place] = spell(numbers[place])
    respelled = {label for label, number in zip(labels, parsed, strict=True) if number}
    return replace(column.text.relabelled(labels), numbers=frozenset(respelled))
