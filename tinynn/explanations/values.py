"""Turns cells back into the user's own values, and into text."""

import math
import re

import numpy as np

from ..arrays import Array, Floats
from ..tables.cells import in_coarsest_unit
from ..tables.columns import CategoryColumn, NumberColumn
from ..tables.values.amounts import CURRENCY
from ..tables.values.reading import DURATION


def as_given(column: NumberColumn | CategoryColumn, cells: Floats) -> Array:
    """Return numbers, dates, times of day or labels. A blank is NaN, NaT or None."""
    if isinstance(column, CategoryColumn):
        labels = [None if math.isnan(cell) else _label(column, cell) for cell in cells.tolist()]
        return np.array(labels, object)
    if column.kind == "number":
        return cells.copy()
    dtype = "datetime64[us]" if column.kind == "date" else "timedelta64[us]"
    times = np.round(np.nan_to_num(cells) * 10**6).astype(dtype)
    times[np.isnan(cells)] = np.array("NaT", dtype)
    return in_coarsest_unit(times)


def spell_cell(column: NumberColumn | CategoryColumn, cell: float, digits: int = 6) -> str:
    """Return one cell as a person would write it, with more `digits` if its range is narrow."""
    if math.isnan(cell):
        return "(blank)"
    if isinstance(column, CategoryColumn):
        return _label(column, cell)
    if column.kind == "date":
        return spell_date(cell)
    if column.kind == "time" or column.reading.unit == DURATION:
        return spell_duration(cell)
    span = column.maximum - column.minimum or 1.0
    digits = max(digits, digits - 2 + _exponent(cell) - _exponent(span), _exponent(cell) + 1)
    number = f"{cell + 0.0:.{min(digits, 15)}g}"
    return with_unit(number, column.reading.unit)


def spell_date(seconds: float) -> str:
    """Return a date, with its time unless that is midnight."""
    text = np.datetime_as_string(np.datetime64(round(seconds), "s"))
    return text.replace("T", " ").removesuffix(":00").removesuffix(" 00:00")


def spell_duration(seconds: float) -> str:
    """Return a duration or a time of day, as 1:30:00."""
    minutes, rest = divmod(round(abs(seconds)), 60)
    return f"{'-' if seconds < 0 else ''}{minutes // 60}:{minutes % 60:02}:{rest:02}"


def with_unit(number: str, unit: str) -> str:
    """Put a currency's sign before a number, and any other unit after it."""
    if re.fullmatch(CURRENCY, unit) and not unit.isalpha():
        return re.sub(r"^-?", lambda minus: minus[0] + unit, number)
    return f"{number} {unit}" if unit[:1].isalpha() else number + unit


def rounded(value: float, scale: float, signed: bool = False) -> str:
    """Return a number with the digits that show a hundredth of `scale`, or so."""
    decimals = 2 - _exponent(scale or value)
    sign = "+" if signed else ""
    if decimals > 8 or abs(value) >= 1e15:
        digits = _exponent(value) + decimals + 1
        return f"{value:{sign}.{min(max(digits, 1), 17)}g}"
    value = round(value, max(decimals, 0)) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return f"{value:{sign},.{max(decimals, 0)}f}"


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


def _label(column: CategoryColumn, cell: float) -> str:
    if cell >= 0:
        return column.categories[int(cell)]
    return "(rare or new)" if column.categories else "(filled in)"
