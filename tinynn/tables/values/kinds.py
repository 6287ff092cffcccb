"""Takes a first look at cells, to tell blanks, numbers, dates and words apart."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from .amounts import number_form
from .dates import date_form, time_form
from .shapes import narrowed, shapes_of

# Each kind is a letter, so that one string holds the kinds of a row's cells.
BLANK = "b"
NUMBER = "n"
DATE = "d"
TIME = "t"
CODE = "c"  # such as 3A, which may be a number with a unit
LIMIT = "l"  # such as <0.5, which may be a detection limit or the name of a range
WORD = "w"

# Among words, "none" and "null" may be categories.
BLANKS_AMONG_WORDS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "?"})
BLANKS = BLANKS_AMONG_WORDS | {"null", "none", "nat", "-nan", "n.a.", "#na", "\\n"}
BLANKS |= {".", "..", "...", ":"}  # as statistics offices write them

# What a spreadsheet shows for a formula that failed. #N/A is a blank.
SPREADSHEET_ERRORS = frozenset(
    {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
)


@lru_cache(maxsize=64)
def spellings(words: frozenset[str], more: tuple[str, ...], less: tuple[str, ...]) -> set[str]:
    """Return the ways to write a blank: `words` and `more` but not `less`, in the usual cases."""
    lower = set(words) | {word.strip().lower() for word in more}
    lower -= {word.lower() for word in less}
    found = {word for word in ("NaN", "NaT", *more) if word.lower() in lower}
    for word in lower:
        found |= {word, word.upper(), word.title()}
    return found


def kinds_of(cells: Sequence[str], blanks: Collection[str] = ()) -> str:
    """Return a letter for each cell. `blanks` are blank as well as the usual ones."""
    if blanks:
        cells = ["" if cell in blanks else cell for cell in cells]
    return "".join(map(_kind, shapes_of(narrowed(cells))))


@lru_cache(maxsize=4096)
def _kind(shape: str) -> str:
    if shape.lower() in BLANKS:
        return BLANK
    form = number_form(shape)
    if form and not (form.unit and date_form(shape)):  # 2024 JAN is no amount
        if form.coded:
            return CODE
        return LIMIT if form.censored else NUMBER
    if time_form(shape):
        return TIME
    return DATE if date_form(shape) else WORD
