"""Numbers and dates that arrive as text, or in a unit of their own."""

from __future__ import annotations

import contextlib
import datetime
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Cells, Text

# Blanks only among numbers or dates. Among words they are words.
_BLANK_WORDS = frozenset({"na", "n/a", "#n/a", "nan", "nat", "null", "none", "?"})
_TRUTH = {"true": 1.0, "false": 0.0}


def parse_number(label: str) -> float | None:
    """NaN for a word that marks a blank, and None for anything else that is not a number."""
    if label.strip().lower() in _BLANK_WORDS:
        return math.nan
    try:
        return None if "_" in label else float(label)  # float() would read 1_2 as 12
    except ValueError:
        return None


def parse_date(label: str) -> float | None:
    """As parse_number, for the seconds since 1970 of an ISO date. No time zone means UTC."""
    label = label.strip()
    if label.lower() in _BLANK_WORDS:
        return math.nan
    if label[4:5] == label[7:8] == "-":
        with contextlib.suppress(ValueError):
            moment = datetime.datetime.fromisoformat(label.replace("Z", "+00:00"))
            return moment.replace(tzinfo=moment.tzinfo or datetime.timezone.utc).timestamp()
    return None


def as_numbers(cells: Cells, kind: str, what: str) -> NDArray[Any]:
    """Cells of the kind "number" or "date" as real numbers, or an error naming one that is not."""
    if isinstance(cells, Text):
        return _parsed(cells, parse_date if kind == "date" else parse_number_or_truth, kind, what)
    if cells.dtype.kind != "M":
        return cells
    if kind != "date" and not np.isnat(cells).all():
        raise ValueError(f"{what} must hold numbers, but holds dates.")
    # Whole microseconds divide to the same seconds whatever the array's own unit.
    microseconds = cells.astype("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(microseconds / np.timedelta64(1, "s"))


def refuse_infinite(values: NDArray[Any], name: str, what: str = "X") -> None:
    infinite = np.isinf(values)
    if infinite.any():
        row = infinite.argmax()
        raise ValueError(f"{what} has an infinite value at row {row}, column {name!r}.")


def parse_number_or_truth(label: str) -> float | None:
    number = parse_number(label)
    return _TRUTH.get(label.strip().lower()) if number is None else number


def _parsed(
    text: Text, parse: Callable[[str], float | None], kind: str, what: str
) -> NDArray[np.float64]:
    values = list(map(parse, text.labels))
    if None in values:
        # A data frame's categories may list labels that no row holds.
        wrong = (np.array([value is None for value in values]) & (text.counts() > 0)).tolist()
        if any(wrong):
            row, label = text.first_row(wrong)
            raise ValueError(f"{what} has {label[:80]!r} at row {row}, which is not a {kind}.")
    return text.spread(values, math.nan)
