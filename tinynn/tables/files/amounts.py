"""Numbers as people dress them: $1,200, 1 234,5, (20), 12 %, 3 kg. The scanner reads bare ones."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._native.csv_texts import LONGEST, AmountForm
from .texts import Texts

CURRENCY = r"[A-Z]{0,2}\$|[¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY"
_MINUS = r"[-\u2212\u2013]"
# Other units need a space before them, or 3A, 4G and 1st would be numbers.
_UNIT = rf"\s?(?:{CURRENCY}|%|°[CF]?|[km]?g|[kcm]?m|m?s|ml)|\s[^\W\d_]{{1,10}}(?:/[^\W\d_]+)?"
_PATTERN = rf"""
    (?P<bracket>\()? (?:(?P<minus>{_MINUS})|\+)?
    (?:(?P<currency>{CURRENCY})\s?(?:(?P<later_minus>{_MINUS})|(?P<later_bracket>\())?)?
    (?P<digits>
        (?: (?P<groups>0{{1,3}}(?:[\s'\u2019]000)+(?=[.,]|\b) | 0{{1,2}}(?:,00)+,000) (?:[.,]0+)?
          | 0{{1,3}}(?:,000)+(?:\.0+)? | 0{{1,3}}(?:\.000)+(?:,0+)? | 0+(?:\.0*|,0+)? | \.0+ )
        (?:[eE][-+]?0+)?
      | (?P<infinity>(?i:inf(?:inity)?)|∞) )
    (?P<last_minus>-)? (?P<unit>{_UNIT})? (?(bracket)\)) (?(later_bracket)\))
"""


class Numbers(NamedTuple):
    values: NDArray[np.float64]
    tags: NDArray[np.uint8]  # the scanner's; TEXT for a text that is no number
    unit_places: NDArray[np.intp]  # of each text's unit among the units
    units: list[str]  # the first is "", for none


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_PATTERN, re.VERBOSE)


@lru_cache(maxsize=4096)
def number_form(shape: str) -> tuple[AmountForm, str] | None:
    """How to strip a text of this shape to a bare number, if it is one, and its unit."""
    match = len(shape) <= LONGEST and _pattern().fullmatch(shape)
    if not match or (match["currency"] and match["unit"]):
        return None
    signs = ("bracket", "minus", "later_minus", "later_bracket", "last_minus")
    minuses = sum(bool(match[name]) for name in signs)
    if minuses > 1:
        return None
    prefix, unit = b"-" * minuses, (match["currency"] or match["unit"] or "").strip()
    if match["infinity"]:
        return None if unit else (AmountForm(prefix + b"1e999"), "")
    kept = [i for i in range(*match.span("digits")) if shape[i] == "0" or i >= match.end("groups")]
    return AmountForm(prefix, sum(1 << i for i in kept)), unit


def read_numbers(texts: Texts) -> Numbers:
    shapes, units, no_number = texts.shapes(), {"": 0}, (AmountForm(), "")
    forms = [number_form(shape) or no_number for shape in shapes.distinct]
    unit_places = np.array([units.setdefault(unit, len(units)) for _, unit in forms], np.intp)
    values, tags = shapes.read_amounts([form for form, _ in forms])
    return Numbers(values, tags, shapes.spread(unit_places), list(units))
