"""Defines the cells of one column: an array of numbers, dates or durations, or else `Text`."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import chain, count
from typing import Any

import numpy as np

from ..arrays import Array, Mask, Rows

EXACT_WHOLES = 2**53  # below this, float64 tells a whole number from its neighbours


@dataclass(frozen=True, eq=False)
class Text:
    """Holds dictionary-encoded text: row i is labels[codes[i]], or a blank if its code is -1.

    A label may be listed twice. In a column that mixes types, every cell becomes a label, and
    `numbers` and `dates` say which labels had a type of their own, so that none is guessed at.
    """

    codes: Rows
    labels: list[str]
    declared: bool = False  # its container called it categorical
    numbers: frozenset[str] = frozenset()
    dates: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> Text:
        return replace(self, codes=self.codes[rows])

    def counts(self) -> Rows:
        """Count the rows that hold each label."""
        with_blanks = np.bincount(self.codes + 1, minlength=len(self.labels) + 1)
        return with_blanks[1:]

    def spread(self, values: Sequence[Any], blank: Any, dtype: Any = np.float64) -> Array:
        """Return a value for each row, given a value for each label and one for a blank."""
        by_code: Array = np.fromiter(chain(values, [blank]), dtype)
        return by_code[self.codes]

    def objects(self) -> Array:
        """Return each row's label, or None for a blank."""
        return self.spread(self.labels, None, object)

    def rows_with(self, marked: Any) -> Mask:
        """Mark the rows whose label is marked, given a bool for each label."""
        return np.append(marked, False)[self.codes]

    def first_row(self, marked: Any) -> tuple[int, str]:
        """Return the first row whose label is marked, and that label."""
        row = int(self.rows_with(marked).argmax())
        return row, self.labels[self.codes[row]]

    def relabelled(self, labels: Sequence[str]) -> Text:
        """Replace each label. Labels that become the same merge, and "" becomes a blank."""
        places, distinct = factorised(["", *labels])
        new_codes = np.append(places[1:] - 1, -1)
        return replace(self, codes=new_codes[self.codes], labels=distinct[1:])


Cells = Array | Text  # an array holds real numbers, datetime64 or timedelta64


@dataclass(frozen=True)
class Percentage:
    """Holds a spreadsheet's number that is shown as a percentage: 0.1 is spelled 10%."""

    fraction: float

    def __str__(self) -> str:
        # A spreadsheet keeps 15 digits, and 100 * 0.07 is not quite 7.
        return f"{100 * self.fraction:.15g}%"


_NUMBER_TYPES = (float, int, np.floating, np.integer, Decimal, Percentage)


def as_array(values: Any, what: str) -> Array:
    """Return an array of any shape that keeps each value's type. An error names `what`."""
    array: Array = values if type(values) is np.ndarray else _converted(values, what)
    if array.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {what} must hold real numbers.")
    return array


def _converted(values: Any, what: str) -> Array:
    if hasattr(values, "toarray"):
        raise TypeError(f"{what} is sparse, and only dense data is supported. Use .toarray().")
    if hasattr(values, "filled") and hasattr(values, "mask"):
        raise TypeError(f"{what} is a masked array. Use .filled(np.nan) to mark its blanks.")
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"{what} is ragged: its rows differ in length.") from None
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        # NumPy has turned the numbers of a mixed list into text, NaN included.
        return np.array(values, dtype=object)
    return array


def as_objects(values: Any) -> list[Any]:
    """Return Python's own values for an array or a pandas, polars or Arrow column."""
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def holds(cells: Cells, kinds: str) -> bool:
    """Return whether the cells are an array of one of NumPy's `kinds`, such as "f" or "Mm"."""
    return not isinstance(cells, Text) and cells.dtype.kind in kinds


def as_seconds(cells: Cells) -> Cells:
    """Convert dates to seconds since 1970, and durations to seconds. Other cells are kept."""
    if isinstance(cells, Text) or cells.dtype.kind not in "Mm":
        return cells
    if cells.dtype.kind == "M":
        # Whole microseconds divide to the same seconds, whatever the array's unit was.
        cells = cells.astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(cells / np.timedelta64(1, "s"))


def in_coarsest_unit(times: Array) -> Array:
    """Return dates or durations in seconds, or in milli- or microseconds if they need them."""
    dtype = "datetime64" if times.dtype.kind == "M" else "timedelta64"
    micros = times.astype(f"{dtype}[us]", copy=False)
    fractions = micros.view(np.int64)[~np.isnat(micros)] % 10**6
    if (fractions % 1000).any():
        return micros
    unit = "ms" if fractions.any() else "s"
    return micros.astype(f"{dtype}[{unit}]")


def as_text(cells: Cells) -> Text:
    """Spell numbers, dates or durations as the labels of categories."""
    if isinstance(cells, Text):
        return cells
    values = as_seconds(cells) if cells.dtype.kind == "m" else cells
    distinct, codes = np.unique(np.asarray(values), return_inverse=True)
    return text_of(codes, list(distinct))


def as_spelled(values: list[Any]) -> Text:
    """Spell any values as the labels of categories, without converting a number on the way."""
    codes, distinct = factorised(values)
    return text_of(codes, distinct)


def text_of(codes: Rows, distinct: list[Any], declared: bool = False) -> Text:
    """Make `Text` of the rows' codes and the values that they stand for, which may be blank."""
    is_filled = [not is_blank(value) for value in distinct]
    values = [value for value, filled in zip(distinct, is_filled, strict=True) if filled]
    if len(values) < len(distinct):
        new_codes = np.where(is_filled, np.cumsum(is_filled) - 1, -1)
        codes = np.append(new_codes, -1)[codes]
    labels = [spell(value) for value in values]
    numbers, dates = set(), set()
    for label, value in zip(labels, values, strict=True):
        if isinstance(value, str | bool):
            continue
        if isinstance(value, _NUMBER_TYPES):
            numbers.add(label)
        elif isinstance(value, datetime.date):
            dates.add(label)
    return Text(codes, labels, declared, frozenset(numbers), frozenset(dates))


def blanks_in(cells: Cells) -> Mask:
    """Mark the rows that are blank."""
    if isinstance(cells, Text):
        return cells.codes < 0
    return np.asarray(np.isnan(cells))


def may_be_rounded(cells: Cells) -> bool:
    """Return whether numbers are so large that different whole ones could be one float64."""
    if isinstance(cells, Text) or cells.dtype.kind not in "fiu" or cells.dtype.itemsize < 8:
        return False
    return bool((np.abs(cells) >= EXACT_WHOLES).any())


def joined(pieces: Sequence[Cells]) -> Cells:
    """Join the pieces of a column end to end. If their types differ, the result is `Text`."""
    if any(all(holds(piece, kinds) for piece in pieces) for kinds in ("fiu", "M", "m")):
        return np.concatenate(pieces)  # type: ignore[arg-type]
    texts = [as_readable_text(piece) for piece in pieces]
    places: defaultdict[str, int] = defaultdict(count().__next__)
    codes = []
    for text in texts:
        new_codes = list(map(places.__getitem__, text.labels))
        codes.append(text.spread(new_codes, -1, np.intp))
    return Text(
        np.concatenate(codes),
        list(places),
        declared=any(text.declared for text in texts),
        numbers=frozenset().union(*(text.numbers for text in texts)),
        dates=frozenset().union(*(text.dates for text in texts)),
    )


def as_readable_text(cells: Cells) -> Text:
    """Spell cells so that they can be read among text: a duration as 1:30:00, and not as 5400."""
    if isinstance(cells, Text) or cells.dtype.kind != "m":
        return as_text(cells)
    durations = cells.astype("timedelta64[us]").tolist()
    return as_spelled([None if duration is None else str(duration) for duration in durations])


def factorised(values: Sequence[Any]) -> tuple[Rows, list[Any]]:
    """Return each value's place among the distinct values, and those in order of appearance."""
    places: defaultdict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), np.intp, count=len(values))
    return codes, list(places)


def is_blank(value: Any) -> bool:
    """Return whether a value is None, NaN, NaT, pandas.NA, or text with nothing but spaces."""
    if isinstance(value, str):
        return not value.strip()
    # pandas.NA is neither equal nor unequal to itself.
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def spell(value: Any) -> str:
    """Return a cell as text, with one spelling for 3 and 3.0."""
    if type(value) is str:
        return value
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if hasattr(value, "total_seconds"):
        return spell(value.total_seconds())
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, unit="auto"))
    return str(value)
