"""Dates in any spelling, as seconds since 1970 in UTC."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from .options import DATE_ORDERS
from .shapes import Texts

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
    if shape.count("0") < 3 or not re.search(r"0000|0\W+0+\W+0|0.*[^\W\d]{3}.*00", shape):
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
    orders = (order,) if order else DATE_ORDERS
    plain = np.full(len(texts), NOT_A_DATE)
    unsure: dict[str, list[tuple[NDArray[np.intp], NDArray[np.int64]]]] = {o: [] for o in orders}
    for match, places, codes in texts.by_form(date_form):
        parts = _Parts(match, codes)
        if not parts.has("a"):
            month = _month(match["name"]) if parts.has("name") else parts.number("m")
            plain[places] = parts.seconds("y", month, parts.number("d", 1))
            continue
        first, middle = parts.number("a"), parts.number("b")
        for each in orders:
            if each == "ymd":
                if len(match["a"]) == len(match["c"]) == 2:
                    unsure[each].append((places, parts.seconds("a", middle, parts.number("c"))))
            elif each == "dmy":
                unsure[each].append((places, parts.seconds("c", middle, first)))
            elif order or match["mark"] != ".":  # nobody puts the month first with dots
                unsure[each].append((places, parts.seconds("c", first, middle)))
    readings = dict.fromkeys(orders, plain)
    for each, groups in unsure.items():
        if groups:
            readings[each] = plain.copy()
            for places, seconds in groups:
                readings[each][places] = seconds
    return readings


class _Parts:
    """The numbers in texts of one shape."""

    def __init__(self, match: re.Match[str], codes: NDArray[np.uint8]) -> None:
        self._match, self._groups = match, match.groupdict()
        self._digits = np.ascontiguousarray(codes.T) - ord("0")  # (length, texts)

    def has(self, name: str) -> bool:
        return bool(self._groups.get(name))

    def number(self, name: str, absent: int = 0) -> NDArray[np.int64]:
        if not self.has(name):
            return np.array([absent])
        number = np.zeros(len(self._digits[0]), np.int16)
        for digits in self._digits[slice(*self._match.span(name))]:
            number = number * 10 + digits
        return number.astype(np.int64)

    def seconds(
        self, year_part: str, month: NDArray[np.int64] | int | None, day: NDArray[np.int64]
    ) -> NDArray[np.int64]:
        year = self.number(year_part)
        if len(self._match[year_part]) == 2:
            year += np.where(year < 69, 2000, 1900)  # as POSIX has it
        hour, minute, second = map(self.number, ("hour", "minute", "second"))
        month_starts = _month_starts()
        months = year * 12 + np.asarray(month) - 1
        start, end = (month_starts.take(months + later, mode="clip") for later in (0, 1))
        valid = (
            (months >= year * 12) & (months < year * 12 + 12) & (day >= 1) & (day <= end - start)
        )
        valid &= (minute < 60) & (second <= 60) & (hour * 60 + minute <= 24 * 60)
        if self.has("half"):
            valid &= hour <= 12
            hour = hour % 12 + 12 * (self._match["half"].lower() == "p")
        ahead = self.number("zone_hour") * 60 + self.number("zone_minute")
        ahead *= -1 if self._groups.get("sign") == "-" else 1
        ahead += 60 * _ZONES[(self._groups.get("zone") or "z").casefold()]
        seconds = (((start + day - 1) * 24 + hour) * 60 + minute - ahead) * 60 + second
        return np.where(valid, seconds, NOT_A_DATE)


@cache
def _month_starts() -> NDArray[np.int64]:
    """Days from 1970 to each month of the years 0 to 9999. NumPy's own conversion is slower."""
    lengths = np.tile([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], (10_000, 1))
    lengths[::4, 1], lengths[::100, 1], lengths[::400, 1] = 29, 28, 29
    starts = np.concatenate(([0], lengths.cumsum(dtype=np.int64)))
    return np.asarray(starts - starts[1970 * 12])
