"""A first look at a few cells: are they blanks, numbers, dates or words?"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..._native.csv_texts import LONGEST
from .amounts import number_form
from .blanks import BLANKS
from .dates import date_form
from .texts import join, shapes_of

# A letter each, so that a string holds the kinds of many cells.
BLANK, NUMBER, DATE, WORD = "b", "n", "d", "w"


def kinds_of(cells: Sequence[str]) -> str:
    return kinds_in(join(cells), len(cells))


def kinds_in(joined: bytes, count: int) -> str:
    """The kinds of `count` cells, each followed by a NUL."""
    shapes = shapes_of(joined, count)
    kinds = "".join(map(_kind, shapes.distinct))
    if not kinds.strip(kinds[:1]):
        return kinds[:1] * count
    return shapes.spread(np.frombuffer(kinds.encode(), np.uint8)).tobytes().decode()


def count_values(kinds: str) -> int:
    return kinds.count(NUMBER) + kinds.count(DATE)


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    if len(shape) > LONGEST:
        return WORD
    if shape.strip().lower() in BLANKS:
        return BLANK
    if number_form(shape.strip()):
        return NUMBER
    return DATE if date_form(shape.strip()) else WORD
