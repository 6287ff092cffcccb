"""Numbers as people dress them: $1,200, 1 234,5, (20), 12 %, 3 kg. The scanner reads bare ones."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._native import csv
from .shapes import Texts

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


class Form(NamedTuple):
    prefix: bytes  # goes before the characters that are kept
    kept: list[int]
    unit: str


class Numbers(NamedTuple):
    values: NDArray[np.float64]
    tags: NDArray[np.uint8]  # the scanner's; TEXT for a text that is no number
    unit_places: NDArray[np.intp]  # of each text's unit among the units
    units: list[str]  # the first is "", for none


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_PATTERN, re.VERBOSE)


@lru_cache(maxsize=4096)
def number_form(shape: str) -> Form | None:
    """How to strip a text of this shape to a bare number, if it is one."""
    match = _pattern().fullmatch(shape)
    if not match or (match["currency"] and match["unit"]):
        return None
    signs = ("bracket", "minus", "later_minus", "later_bracket", "last_minus")
    minuses = sum(bool(match[name]) for name in signs)
    if minuses > 1:
        return None
    prefix, unit = b"-" * minuses, (match["currency"] or match["unit"] or "").strip()
    if match["infinity"]:
        return None if unit else Form(prefix + b"1e999", [], "")
    kept = [i for i in range(*match.span("digits")) if shape[i] == "0" or i >= match.end("groups")]
    return Form(prefix, kept, unit)


def read_numbers(texts: Texts) -> Numbers:
    values, tags = np.full(len(texts), np.nan), np.full(len(texts), csv.TEXT, np.uint8)
    unit_places, units = np.zeros(len(texts), np.intp), {"": 0}
    bare, order = [], []
    for form, places, codes in texts.by_form(number_form):
        width = len(form.prefix) + len(form.kept) + 1
        lines = np.full((len(places), width), ord("\n"), np.uint8)
        lines[:, : len(form.prefix)] = list(form.prefix)
        lines[:, len(form.prefix) : -1] = codes[:, form.kept]
        bare.append(lines.tobytes())
        order.append(places)
        unit_places[places] = units.setdefault(form.unit, len(units))
    if order:
        places = np.concatenate(order)
        cells = csv.read_lines(b"".join(bare), len(places), csv.KEEP_NUMBERS)
        values[places], tags[places] = cells.values, cells.tags
    return Numbers(values, tags, unit_places, list(units))
