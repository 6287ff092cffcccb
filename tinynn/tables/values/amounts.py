"""Numbers as people write them: 1.5, $1,200, 1 234,5, (20), 12 %, 26.7C."""

import math
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ...arrays import Floats, Mask, Rows
from .shapes import LONGEST, shapes_of

CURRENCY = (
    r"[A-Z]{0,2}\$|[¢£¥\u20a0-\u20bf]|USD|EUR|GBP|CHF|JPY|[CA][AU]D|[SND][EOK]K|PLN|INR|Rs|kr"
)
# Units that make a number of the digits before them. Other letters may be a code, as in 3A or 4G.
UNIT = rf"""(?x: {CURRENCY} | [%‰℃℉CFVWΩ] | [°º]\s?[CFK]? | [kmµμu]?g | [kcmµμun]?m | [mµμun]?s
    | [kMm][VWN] | [mµμu]A | [kMG]?(?:Hz|Wh) | [hkM]?Pa | m?bar | psi | pp[mb] | rpm | dBm? | lbs?
    | lu?x | m[lL] | mAh | [kMG]B | %RH | min | mph | k?m/[hs] )"""
_MINUS = r"[-\u2212\u2013]"
_PATTERN = rf"""
    (?P<bracket>\()? (?:(?P<minus>{_MINUS})|\+)?
    (?:\s?(?P<currency>{CURRENCY})\.??\s*(?:(?P<later_minus>{_MINUS})|\+|(?P<later_bracket>\())?)?
    \s*(?P<digits>
        (?: 0{{1,3}}(?:[\s'\u2019]000)+(?:[.,]0+)? | 0{{1,2}}(?:,00)+,000(?:\.0+)?
          | 0{{1,3}}(?:,000)+(?:\.0+)? | 0{{1,3}}(?:\.000)+(?:,0+)? | 0+(?:\.0*|,0+)? | \.0+ )
        (?P<exponent>[eE][-+]?0+|[dD][-+]0+)?
      | (?P<infinity>(?i:inf(?:inity)?)|∞) | (?(currency)-$|(?!)) )
    (?: (?P<last_minus>-) | \s?(?:(?P<debit>DR|Dr)|CR|Cr) | (?<=,00)\s(?:(?P<soll>S)|H) )?
    (?P<unit>(?:\s*{UNIT}|\s?[*°]?[^\W\d_]{{1,10}}(?:/[^\W\d_]+0?)?))?
    (?(bracket)\)) (?(later_bracket)\))
"""


class NumberForm(NamedTuple):
    """How to read the texts of one shape."""

    digits: slice
    sign: float
    table: dict[int, str | None]  # makes the digits a Python float
    mark: str  # the decimal mark that it shows, or ""
    unsure: bool  # the mark could also group thousands, as in 1,234
    unit: str
    coded: bool  # it could as well be a code, such as 3A


class Amounts(NamedTuple):
    values: Floats  # with an unsure mark taken as a decimal mark
    forms: list[NumberForm | None]  # the distinct ones; None is no number
    places: Rows  # of each text's form

    def where(self, marked: list[bool]) -> Mask:
        """The texts whose forms are marked."""
        return np.array(marked, bool)[self.places]


@cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_PATTERN, re.VERBOSE)


@lru_cache(maxsize=4096)
def number_form(shape: str) -> NumberForm | None:
    match = len(shape) <= LONGEST and _pattern().fullmatch(shape)
    if not match or (match["unit"] and (match["currency"] or match["infinity"])):
        return None
    signs = ("bracket", "minus", "later_minus", "later_bracket", "last_minus", "debit", "soll")
    minuses = sum(bool(match[name]) for name in signs)
    if minuses > 1:
        return None
    digits, unit = match["digits"], match["currency"] or match["unit"] or ""
    marks = re.sub("[^.,]", "", digits)
    mark = marks[-1:] if marks.count(marks[-1:]) == 1 else {".": ",", ",": "."}.get(marks[-1:], "")
    table: dict[str, str | None] = dict.fromkeys(set(digits) - set("0eE+-"))
    table |= {"d": "e", "D": "e", mark or "0": "." if mark else "0"}
    if match["infinity"]:
        table = {"∞": "inf"}
    elif digits == "-":  # accountants write $ - for zero
        table = {"-": "0"}
    elif match["exponent"] and mark == ".":  # programs write 1.5e-05 so in any language
        mark = ""
    unsure = bool(re.fullmatch("0{1,3}[.,]000", digits))
    if unsure and mark == "," and match["currency"] in ("$", "£", "¥"):
        mark, unsure, table = ".", False, {",": None}
    known = not unit or unit[0].isspace() or re.fullmatch(UNIT, unit)
    span, sign = slice(*match.span("digits")), -1.0 if minuses else 1.0
    coded = not (known or marks or minuses)
    return NumberForm(span, sign, str.maketrans(table), mark, unsure, unit.strip(), coded)


def read_amounts(texts: Sequence[str]) -> Amounts:
    values, places = [], []
    seen: dict[str, tuple[int, NumberForm | None]] = {}
    forms: list[NumberForm | None] = []
    for text, shape in zip(texts, shapes_of(texts), strict=True):
        if shape not in seen:
            form = number_form(shape)
            seen[shape] = len(forms), form
            forms += [form, form and form._replace(unsure=False)]
        place, form = seen[shape]
        digits = text[form.digits].translate(form.table) if form else ""
        values.append(form.sign * float(digits) if form else math.nan)
        places.append(place + (digits[:1] == "0"))  # no thousands begin with 0
    return Amounts(np.array(values, np.float64), forms, np.array(places, np.intp))


def sentinel_in(values: Floats, rare: bool = False) -> float | None:
    """A code such as -999 or 9999.9 that lies farther from the other values than they spread.

    It is in over 1% of the rows or, if `rare`, in no more: a Regressor sets those aside itself.
    """
    for end in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if re.fullmatch(r"-?99+(\.(0|9+|25))?|-3276[78]\.0|(32767|65535)\.0", str(end)):
            others = values[np.abs(values - end) > 0]
            often = (values == end).sum() > max(len(values) / 100, 1)
            varied = often != rare and len(others) >= 10 and np.ptp(others) > 0
            if varied and np.abs(others - end).min() > (1 if end < 0 else 3) * np.ptp(others):
                return float(end)
    return None
