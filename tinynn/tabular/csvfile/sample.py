"""A first look at a few cells: are they blanks, numbers, dates or words?"""

from collections.abc import Sequence
from functools import lru_cache

from .amounts import number_form
from .dates import date_form
from .shapes import shapes_of

BLANK, NUMBER, DATE, WORD = "blank", "number", "date", "word"

# In lower case. Among words, "none" and "null" may be categories, so they stay.
BLANKS_AMONG_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "?"})
BLANKS = BLANKS_AMONG_WORDS | {"null", "none", "nat", "-nan", "n.a.", "#na", ".", "\\n"}


def kinds_of(cells: Sequence[str]) -> list[str]:
    return list(map(_kind, shapes_of(cells)))


def count_values(kinds: Sequence[str]) -> int:
    return kinds.count(NUMBER) + kinds.count(DATE)


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    if shape.strip().lower() in BLANKS:
        return BLANK
    if number_form(shape.strip()):
        return NUMBER
    return DATE if date_form(shape.strip()) else WORD
