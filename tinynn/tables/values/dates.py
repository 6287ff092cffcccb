"""Dates and times of day in any spelling, as microseconds since 1970 or since midnight."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Floats
from ..cells import factorised
from .reading import DATE_ORDERS
from .shapes import LONGEST, shapes_of

NOT_A_DATE = np.iinfo(np.int64).min  # NumPy's NaT
MICROS_A_DAY = 86_400 * 10**6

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
_FRACTION = r"(?:[.,:](?P<fraction>0{1,6})0*)?"
_HALF = r"(?:\s?(?P<half>[ap])\.?\s?m\.?)?"
_CLOCK = rf"""
    (?P<hour>00?) (?: (?P<colon>:|[-.](?=00[-.]00))(?P<minute>00|0(?=:))
        (?:(?P=colon)(?P<second>00?){_FRACTION})? | (?=\s?[ap]\.?m) ) {_HALF}"""
_ZONE = r"""
    (?:\s?(?P<zone>z|utc|gmt|(?-i:[A-Z]{1,4}T)))?
    (?:\s?(?P<sign>[-+])(?P<zone_hour>00?)(?::?(?P<zone_minute>00))?)?
    (?:\[[\w/]+\]|[ ](?-i:[A-Z]{2,3}T|UTC))?"""
_TIME = rf"(?:(?:[-t_:]|,?\s+(?:at\s|-\s)?){_CLOCK}{_ZONE})?"
_SPELLINGS = (
    rf"(?P<y>0000)(?P<mark>[-/.:_])(?P<m>00?)(?P=mark)(?P<d>00?){_TIME}",
    rf"{_WEEKDAY}(?P<a>00?)(?P<mark>[-/])(?P<b>00?)(?P=mark)(?P<c>0000|00){_TIME}",
    # 1.2.10 is a version, so a short year needs a full day and month before it.
    rf"(?!0\.0+\.00\b|00\.0\.00\b)(?P<a>00?)(?P<mark>\.)\s?(?P<b>00?)\.\s?(?P<c>0000|00){_TIME}",
    rf"{_WEEKDAY}{_DAY}{_GAP}{_NAME},?{_GAP}(?P<y>0000|00){_TIME}",
    rf"{_WEEKDAY}{_NAME}[-/\s]+{_DAY}(?:,\s?|[-/\s])(?P<y>0000|00){_TIME}",
    rf"(?P<y>0000)[-/\s]{_NAME}(?:[-/\s](?P<d>00?){_TIME})?",
    rf"{_NAME},?[-/\s](?P<y>0000|(?<=-)00)",
    rf"{_WEEKDAY}{_NAME}\s+(?P<d>00?)\s{_CLOCK}{_ZONE}\s(?P<y>0000)",
    r"(?P<y>0000)(?:-|(?P<compact>-?M))(?P<m>00)",
    r"(?P<y>0000)[-\s]?(?P<compact>Q)(?P<quarter>0)",
    r"(?P<compact>Q)(?P<quarter>0)[-\s](?P<y>0000)",
    r"(?P<m>00)/(?P<y>0000)",
    rf"(?P<y>0000)[年년]\s?(?P<m>00?)[月월]\s?(?P<d>00?)[日일]{_TIME}",
    rf"""(?P<compact>(?P<y>0000)(?P<m>00)(?P<d>00))(?:[-t_\s]?
        (?P<hour>00):?(?P<minute>00)(?::?(?P<second>00)(?:[.,_]?(?P<fraction>000|0{{6}}))?)?{_ZONE})?""",
)
# With a fraction, two parts are minutes and seconds.
_CLOCK_ALONE = rf"""(?:(?P<days>0{{1,4}})\sdays?,?\s)?
    (?:(?P<hour>0{{1,4}}):(?!0+[.,]))? (?P<minute>00|0(?=:))
    (?(hour)|(?=:0+[.,])) (?::(?P<second>00?){_FRACTION})? {_HALF}{_ZONE}"""


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE)


@lru_cache(maxsize=4096)
def time_form(shape: str) -> re.Match[str] | None:
    return _compiled(_CLOCK_ALONE).fullmatch(shape) if "0:0" in shape else None


@lru_cache(maxsize=4096)
def date_form(shape: str) -> re.Match[str] | None:
    """Where the parts of a date stand in a text of this shape, if it is one."""
    if len(shape) > LONGEST or not re.search(r"0000|0\W+0+\W+0|(0.*[^\W\d]{3}.*|-)00", shape):
        return None  # most words end here, before the patterns need compiling
    for spelling in _SPELLINGS:
        match = _compiled(spelling).fullmatch(shape)
        if match and ("name" not in match.re.groupindex or _month(match["name"])):
            return match
    return None


def _month(name: str) -> int | None:
    months = [
        number for number, names in enumerate(_MONTHS, 1) if f" {name.lower()}" in f" {names}"
    ]
    return months[0] if len(months) == 1 else None


def epoch_seconds(counts: Array) -> Floats:
    """Seconds since 1970, from counts of those or of milli-, micro- or nanoseconds."""
    return np.asarray(counts / 1000.0 ** np.digitize(counts, [1e11, 1e14, 1e17]))


def read_moments(
    texts: Sequence[str], kind: str, utc: bool = False, month_first: bool = False
) -> dict[str, NDArray[np.int64]]:
    """The dates or times under each order of day, month and year.

    With dots the day comes first, unless `month_first` allows otherwise.
    """
    moments = {order: np.full(len(texts), NOT_A_DATE) for order in DATE_ORDERS}
    codes, shapes = factorised(shapes_of(texts))
    groups = np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])
    for shape, places in zip(shapes, groups, strict=False):
        if match := (date_form if kind == "date" else time_form)(shape):
            group = map(texts.__getitem__, places.tolist()) if len(shapes) > 1 else texts
            joined = "".join(group).encode("ascii", "replace")
            digits = np.frombuffer(joined, np.uint8).reshape(len(places), -1)
            for orders, values in _read_shape(match, digits, utc, month_first):
                for order in orders:
                    moments[order][places] = values
    return moments


def _read_shape(
    match: re.Match[str], digits: NDArray[np.uint8], utc: bool, month_first: bool
) -> list[tuple[Sequence[str], NDArray[np.int64]]]:
    """The moments of texts of one shape, with the orders under which they hold."""
    parts = {name: text for name, text in match.groupdict().items() if text}

    def number(name: str, default: int = 0) -> NDArray[np.int64]:
        value = np.full(len(digits), 0 if name in parts else default, np.int64)
        for place in range(*match.span(name)) if name in parts else ():
            value = 10 * value + (digits[:, place] - ord("0"))
        return value

    hour, minute, second = map(number, ("hour", "minute", "second"))
    valid = (minute < 60) & (second <= 60)
    if "half" in parts:
        valid &= hour <= 12
        hour = hour % 12 + 12 * (parts["half"].lower() == "p")
    fraction = number("fraction") * 10 ** (6 - len(parts.get("fraction", "")))
    clock = ((hour * 60 + minute) * 60 + second) * 10**6 + fraction + number("days") * MICROS_A_DAY
    if "y" not in parts and "a" not in parts:
        return [(DATE_ORDERS, np.where(valid, clock, NOT_A_DATE))]
    valid &= clock <= MICROS_A_DAY
    if utc:
        sign = -1 if parts.get("sign") == "-" else 1
        offset = sign * (number("zone_hour") * 60 + number("zone_minute"))
        clock -= (offset + 60 * _ZONES.get(parts.get("zone", "").lower(), 0)) * 60 * 10**6

    def moments(y: str, m: str, d: str) -> NDArray[np.int64]:
        year, month, day = number(y), number(m, _month(parts.get("name", "")) or 0), number(d, 1)
        month += 3 * number("quarter") - 2 if "quarter" in parts else 0
        if len(parts[y]) == 2:
            year += np.where(year < 69, 2000, 1900)
        months = (year - 1970) * 12 + month - 1  # a look-up is quicker than converting each
        starts = np.arange(months.min(), months.max() + 2).astype("M8[M]").astype("M8[D]")
        first, following = (starts.view(np.int64)[n:][months - months.min()] for n in (0, 1))
        real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= following - first)
        if "compact" in parts:  # it could be any code
            real &= (year >= 1900) & (year < 2100)
        return np.where(valid & real, (first + day - 1) * MICROS_A_DAY + clock, NOT_A_DATE)

    if "a" not in parts:
        return [(DATE_ORDERS, moments("y", "m", "d"))]
    orders = ["dmy"] + ["mdy"] * (parts["mark"] != "." or month_first)
    orders += ["ymd"] * (len(parts["a"]) == len(parts["c"]) == 2)
    return [([order], moments(*("abc"[order.index(part)] for part in "ymd"))) for order in orders]
