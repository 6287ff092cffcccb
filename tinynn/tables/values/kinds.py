"""A first look at cells: are they blanks, numbers, dates or words?"""

from collections.abc import Collection, Sequence
from functools import lru_cache

from .amounts import number_form
from .dates import date_form, time_form
from .shapes import narrowed, shapes_of

# A letter each, so that a string holds the kinds of a row's cells. A code is a word such as 3A.
BLANK, NUMBER, DATE, TIME, CODE, WORD = "bndtcw"

# Among words, "none" and "null" may be categories.
BLANKS_AMONG_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "?"})
BLANKS = BLANKS_AMONG_WORDS | {"null", "none", "nat", "-nan", "n.a.", "#na", "\\n"}
BLANKS |= {".", "..", "...", ":"}  # as statistics offices write them


@lru_cache(maxsize=64)
def spellings(words: frozenset[str], more: tuple[str, ...], less: tuple[str, ...]) -> set[str]:
    """The ways to write a blank: `words` and `more` but not `less`, in the usual letter cases."""
    lower = (words | {word.strip().lower() for word in more}) - {word.lower() for word in less}
    cased = {spell(word) for word in lower for spell in (str.lower, str.upper, str.title)}
    return cased | {word for word in ("NaN", "NaT", *more) if word.lower() in lower}


def kinds_of(cells: Sequence[str], blanks: Collection[str] = ()) -> str:
    """A letter for each cell. `blanks` are blank as well as the usual ones."""
    cells = [cell if cell not in blanks else "" for cell in cells] if blanks else cells
    return "".join(map(_kind, shapes_of(narrowed(cells))))


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    if shape.lower() in BLANKS:
        return BLANK
    form = number_form(shape)
    if form and not (form.unit and date_form(shape)):  # 2024 JAN is no amount
        return CODE if form.coded else NUMBER
    return TIME if time_form(shape) else DATE if date_form(shape) else WORD
