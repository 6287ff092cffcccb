"""Dates in any spelling, as seconds since 1970 in UTC."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..._native.csv_texts import LONGEST, DateForm
from .options import DATE_ORDERS
from .texts import Texts

NOT_A_DATE = np.iinfo(np.int64).min  # NumPy's NaT

# English, German, French, Spanish, Italian, Portuguese and Dutch. Three letters or more of a name
# will do, unless they also begin another month's.
_MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9}

_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<d>00?)(?:st|nd|rd|th|er|\.)?"
_GAP = r"(?:\s(?:de|of)\s|[-/\s]?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s)?"
_CLOCK = r"""
    (?P<hour>00?) (?::(?P<minute>00) (?::(?P<second>00)(?:[.,]0+)?)? | (?=\s?[ap]\.?m))
    (?:\s?(?P<half>[ap])\.?m\.?)?"""
_ZONE = rf"""
    (?:\s?(?P<zone>{"|".join(_ZONES)}))?
    (?:\s?(?P<sign>[-+])(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?)?"""
_TIME = rf"(?:(?:t|_|,?\s+(?:at\s)?){_CLOCK}{_ZONE})?"
_SPELLINGS = (
    rf"(?P<y>0000)(?P<mark>[-/.])(?P<m>00?)(?P=mark)(?P<d>00?){_TIME}",
    rf"{_WEEKDAY}(?P<a>00?)(?P<mark>[-/])(?P<b>00?)(?P=mark)(?P<c>0000|00){_TIME}",
    # 1.2.10 is a version, so a short year needs a full day and month before it.
    rf"(?!0\.0+\.00\b|00\.0\.00\b)(?P<a>00?)(?P<mark>\.)\s?(?P<b>00?)\.\s?(?P<c>0000|00){_TIME}",
    rf"{_WEEKDAY}{_DAY}{_GAP}{_NAME},?{_GAP}(?P<y>0000|00){_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/\s]{_DAY}(?:,\s?|[-/\s])(?P<y>0000|00){_TIME}",
    rf"(?P<y>0000)[-/\s]{_NAME}(?:[-/\s](?P<d>00?){_TIME})?",
    rf"{_NAME},?[-/\s](?P<y>0000)",
    rf"{_WEEKDAY}{_NAME}\s+(?P<d>00?)\s{_CLOCK}{_ZONE}\s(?P<y>0000)",
    r"(?P<y>0000)-(?P<m>00)",
    r"(?P<m>00)/(?P<y>0000)",
    rf"(?P<y>0000)[年년]\s?(?P<m>00?)[月월]\s?(?P<d>00?)[日일]{_TIME}",
    rf"(?P<y>0000)(?P<m>00)(?P<d>00)t(?P<hour>00)(?P<minute>00)(?P<second>00)?{_ZONE}",
)


@cache
def _spelling(number: int) -> re.Pattern[str]:
    return re.compile(_SPELLINGS[number], re.VERBOSE | re.IGNORECASE)


@lru_cache(maxsize=4096)
def date_form(shape: str) -> re.Match[str] | None:
    """Where the parts of a date stand in a text of this shape, if it is one."""
    if len(shape) > LONGEST or shape.count("0") < 3:
        return None
    if not re.search(r"0000|0\W+0+\W+0|0.*[^\W\d]{3}.*00", shape):
        return None  # most words end here, before the patterns need compiling
    for number in range(len(_SPELLINGS)):
        match = _spelling(number).fullmatch(shape)
        if match and ("name" not in match.re.groupindex or _month(match["name"])):
            return match
    return None


def _month(name: str) -> int | None:
    months = [
        number for number, names in enumerate(_MONTHS, 1) if f" {name.lower()}" in f" {names}"
    ]
    return months[0] if len(months) == 1 else None


def read_dates(texts: Texts, order: str | None) -> dict[str, NDArray[np.int64]]:
    """The texts' seconds under each order of day, month and year that they may be in."""
    shapes = texts.shapes()
    read: dict[tuple[DateForm, ...], NDArray[np.int64]] = {}  # orders that agree share an array
    readings = {}
    for each in (order,) if order else DATE_ORDERS:
        forms = tuple(_form(shape, each, bool(order)) for shape in shapes.distinct)
        if forms not in read:
            read[forms] = shapes.read_dates(forms)
        readings[each] = read[forms]
    return readings


@lru_cache(maxsize=4096)
def _form(shape: str, order: str, told: bool) -> DateForm:
    """Where the parts stand if they are in this order, which the user may have `told`."""
    match = date_form(shape)
    if not match:
        return DateForm()
    words = match.groupdict()
    spans = {name: match.span(name) for name, word in words.items() if word}
    if "a" in spans:
        if order == "ymd" and not len(words["a"]) == len(words["c"]) == 2:
            return DateForm()
        if order == "mdy" and not told and words["mark"] == ".":  # nobody writes it so
            return DateForm()
        spans |= {part: spans[name] for part, name in zip(order, "abc", strict=True)}
    parts = ("y", "m", "d", "hour", "minute", "second", "zone_hour", "zone_minute")
    return DateForm._make(
        [
            *(spans.get(part, (0, 0)) for part in parts),
            _month(words["name"]) if "name" in spans else 0,
            "ap".index(words["half"].lower()) + 1 if "half" in spans else 0,
            -1 if words.get("sign") == "-" else 1,
            _ZONES[(words.get("zone") or "z").casefold()],
        ]
    )
