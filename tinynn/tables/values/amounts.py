"""Reads numbers as people write them: 1.5, $1,200, 1 234,5, (20), 12 %, 26.7C or <0.5."""

import math
import re
from collections.abc import Callable, Sequence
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
OTHER_MARK = {".": ",", ",": "."}

_MINUS = r"[-\u2212\u2013]"
# This is matched against a shape, in which every digit is 0.
_NUMBER = rf"""
    (?P<limit>                                           # <0.5, >=100, ND<1.0 or ND (<1.0)
        (?: (?i:n\.?d\.?|b?dl|b?lo[dq]|bql) \s? (?P<limit_bracket>\()? )? (?:[<>]=?|[≤≥]) \s? )?
    (?P<bracket>\()?                                     # accountants write -20 as (20)
    (?: (?P<minus>{_MINUS}) | \+ )?
    (?: \s? (?P<currency>{CURRENCY}) \.?? \s*
        (?: (?P<later_minus>{_MINUS}) | \+ | (?P<later_bracket>\() )? )?
    \s*
    (?P<digits>
        (?: 0{{1,3}} (?:[\s'\u2019]000)+ (?:[.,]0+)?     # 1 234,5 or 1'234.5
          | 0{{1,2}} (?:,00)+ ,000 (?:\.0+)?             # 12,34,567 as in India
          | 0{{1,3}} (?:,000)+ (?:\.0+)?                 # 1,234.5
          | 0{{1,3}} (?:\.000)+ (?:,0+)?                 # 1.234,5
          | 0+ (?:\.0*|,0+)?
          | \.0+ )
        (?P<exponent> [eE][-+]?0+ | [dD][-+]0+ )?
      | (?P<infinity> (?i:inf(?:inity)?) | ∞ )
      | (?(currency) -$ | (?!) ) )                       # $ - is zero
    (?: (?P<last_minus>-)
      | \s? (?: (?P<debit>DR|Dr) | CR | Cr )
      | (?<=,00) \s (?: (?P<soll>S) | H ) )?             # a German bank's debit or credit
    (?P<unit> \s*{UNIT} | \s? [*°]? [^\W\d_]{{1,10}} (?:/[^\W\d_]+0?)? )?
    (?(bracket)\)) (?(later_bracket)\)) (?(limit_bracket)\))
"""
_MINUS_GROUPS = ("bracket", "minus", "later_minus", "later_bracket", "last_minus", "debit", "soll")
_SENTINEL = r"-?99+(\.(0|9+|25))?|-3276[78]\.0|(32767|65535)\.0"


class NumberForm(NamedTuple):
    """Says how to read the texts of one shape."""

    digits: slice  # where they stand in the text
    sign: float
    translation: dict[int, str | None]  # makes the digits a Python float
    mark: str  # the decimal mark that the shape shows, or ""
    ambiguous: bool  # the mark could also group thousands, as in 1,234
    unit: str
    coded: bool  # it could as well be a code, such as 3A
    censored: bool  # it is only a limit, such as <0.5


class Amounts(NamedTuple):
    """Holds the numbers of some texts, and the form in which each was written."""

    values: Floats  # NaN for no number; an ambiguous mark is taken as a decimal mark
    forms: list[NumberForm | None]  # the distinct ones; None is no number
    places: Rows  # of each text's form

    def where(self, test: Callable[[NumberForm], bool]) -> Mask:
        """Mark the texts that are numbers and whose form passes a test."""
        passed = [form is not None and test(form) for form in self.forms]
        return np.array(passed, dtype=bool)[self.places]

    def with_decimal_mark(self, decimal: str | None) -> Floats:
        """Return the values, given that any other ambiguous mark than this groups thousands."""
        grouped = self.where(lambda form: form.ambiguous and form.mark != decimal)
        values = self.values.copy()
        values[grouped] = np.rint(values[grouped] * 1000)
        return values


@cache
def _number_pattern() -> re.Pattern[str]:
    return re.compile(_NUMBER, re.VERBOSE)


@lru_cache(maxsize=4096)
def number_form(shape: str) -> NumberForm | None:
    """Return how to read the texts of a shape, or None if they are not numbers."""
    match = _number_pattern().fullmatch(shape) if len(shape) <= LONGEST else None
    if not match or (match["unit"] and (match["currency"] or match["infinity"])):
        return None
    minuses = sum(bool(match[group]) for group in _MINUS_GROUPS)
    if minuses > 1:
        return None

    digits = match["digits"]
    marks = re.sub("[^.,]", "", digits)
    mark = _decimal_mark(marks)
    ambiguous = bool(re.fullmatch("0{1,3}[.,]000", digits))
    if ambiguous and mark == "," and match["currency"] in ("$", "£", "¥"):
        mark, ambiguous = ".", False
    translation = _translation(digits, mark, infinite=bool(match["infinity"]))
    if match["exponent"] and mark == ".":
        mark = ""  # programs write 1.5e-05 so in any language

    unit = match["currency"] or match["unit"] or ""
    plainly_a_unit = not unit or unit[0].isspace() or re.fullmatch(UNIT, unit)
    return NumberForm(
        digits=slice(*match.span("digits")),
        sign=-1.0 if minuses else 1.0,
        translation=translation,
        mark=mark,
        ambiguous=ambiguous,
        unit=unit.strip(),
        coded=not (plainly_a_unit or marks or minuses),
        censored=bool(match["limit"]),
    )


def _decimal_mark(marks: str) -> str:
    """Return the decimal mark that a number's points and commas show, or "" if it has none."""
    if not marks:
        return ""
    last = marks[-1]
    return last if marks.count(last) == 1 else OTHER_MARK[last]


def _translation(digits: str, mark: str, infinite: bool) -> dict[int, str | None]:
    """Return the table for `str.translate` that makes such digits readable by `float`."""
    changes: dict[str, str | None]
    if infinite:
        changes = {"∞": "inf"}
    elif digits == "-":
        changes = {"-": "0"}
    else:
        changes = dict.fromkeys(set(digits) - set("0eE+-"))  # what groups thousands is dropped
        changes |= {"d": "e", "D": "e"}  # Fortran's exponent
        if mark:
            changes[mark] = "."
    return str.maketrans(changes)


def read_amounts(texts: Sequence[str]) -> Amounts:
    """Read each text as a number, in whatever form it has."""
    values, places = [], []
    forms: list[NumberForm | None] = []
    place_of_shape: dict[str, int] = {}
    for text, shape in zip(texts, shapes_of(texts), strict=True):
        place = place_of_shape.get(shape)
        if place is None:
            place = place_of_shape[shape] = len(forms)
            form = number_form(shape)
            # The second form is for a text such as 0,125: no thousands begin with 0.
            forms += [form, form._replace(ambiguous=False) if form else None]
        form = forms[place]
        if form is None:
            values.append(math.nan)
            places.append(place)
        else:
            digits = text[form.digits].translate(form.translation)
            values.append(form.sign * float(digits))
            places.append(place + 1 if digits[0] == "0" else place)
    return Amounts(np.array(values, dtype=np.float64), forms, np.array(places, dtype=np.intp))


def sentinel_in(values: Floats, rare: bool = False) -> float | None:
    """Find a code such as -999 or 9999.9 that lies farther from the other values than they spread.

    The code must be in over 1% of the rows. With `rare` it must be in no more than that.
    """
    for extreme in (np.fmin.reduce(values), np.fmax.reduce(values)):
        if not re.fullmatch(_SENTINEL, str(extreme)):
            continue
        is_rare = (values == extreme).sum() <= max(len(values) / 100, 1)
        others = values[np.abs(values - extreme) > 0]  # without NaN
        if is_rare != rare or len(others) < 10:
            continue
        spread = np.ptp(others)
        # Real values have long upper tails more often than long lower ones.
        least_gap = spread if extreme < 0 else 3 * spread
        if spread > 0 and np.abs(others - extreme).min() > least_gap:
            return float(extreme)
    return None
