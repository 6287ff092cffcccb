"""Reads dates and times of day in any spelling, as microseconds since 1970 or since midnight."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Floats, Mask
from ..cells import factorised
from .reading import DATE_ORDERS
from .shapes import LONGEST, shapes_of
from .zones import on_the_clock_of, zone_of_offsets

Integers = NDArray[np.int64]

NOT_A_DATE = np.iinfo(np.int64).min  # NumPy's NaT
MICROS_A_DAY = 86_400 * 10**6
STAMP = r"(?:19|20)\d{10}(?:\d\d)?"  # digits that may be a date and a time, as 20240131093000
FIRST_SHORT_YEAR = 1969  # a year of two digits is in the century from here, as for strptime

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
_ZONE_SAMPLE = 2000  # dates, spread through a column, that show its offsets
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9}

# The patterns are matched against a shape, in which every digit is 0. The groups y, m and d are
# the year, month and day. The groups a, b and c are those three in an order that is not known.
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<d>00?)(?:st|nd|rd|th|er|\.)?"
_GAP = r"(?:\s(?:de|of)\s|[-/\s]?)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s)?"
_FRACTION = r"(?:[.,:](?P<fraction>0{1,6})0*)?"
_HALF = r"(?:\s?(?P<half>[ap])\.?\s?m\.?)?"
_CLOCK = rf"""
    (?P<hour>00?)
    (?: (?P<colon> : | [-.](?=00[-.]00) ) (?P<minute>00|0(?=:))
        (?: (?P=colon) (?P<second>00?) {_FRACTION} )?
      | (?=\s?[ap]\.?m) )
    {_HALF}"""
_COMPACT_CLOCK = r"""
    (?P<hour>00)
    (?: [:h]? (?P<minute>00) (?: :? (?P<second>00) (?:[.,_]?(?P<fraction>000|0{6}))? )?
      | (?<=t00) )"""
_ZONE = r"""
    (?: \s? (?P<zone>z|utc|gmt|(?-i:[A-Z]{1,4}T)) )?
    (?: \s? (?P<sign>[-+]) (?P<zone_hour>00?) (?::?(?P<zone_minute>00))? )?
    (?: \[[\w/]+\] | [ ](?-i:[A-Z]{2,3}T|UTC) )?"""
_TIME = rf"(?:(?:[-t_:]|,?\s+(?:at\s|-\s)?){_CLOCK}{_ZONE})?"
_DATE_SPELLINGS = (
    # 2024-01-31
    rf"(?P<y>0000)(?P<mark>[-/.:_])(?P<m>00?)(?P=mark)(?P<d>00?){_TIME}",
    # 31/01/2024 or 1-31-24
    rf"{_WEEKDAY}(?P<a>00?)(?P<mark>[-/])(?P<b>00?)(?P=mark)(?P<c>0000|00){_TIME}",
    # 31.01.24. A short year needs a full day and month before it, since 1.2.10 is a version.
    rf"(?!0\.0+\.00\b|00\.0\.00\b)(?P<a>00?)(?P<mark>\.)\s?(?P<b>00?)\.\s?(?P<c>0000|00){_TIME}",
    # 31 Jan 2024
    rf"{_WEEKDAY}{_DAY}{_GAP}{_NAME},?{_GAP}(?P<y>0000|00){_TIME}",
    # January 31st, 2024
    rf"{_WEEKDAY}{_NAME}[-/\s]+{_DAY}(?:,\s?|[-/\s])(?P<y>0000|00){_TIME}",
    # 2024 Jan 31
    rf"(?P<y>0000)[-/\s]{_NAME}(?:[-/\s](?P<d>00?){_TIME})?",
    # Jan-24
    rf"{_NAME},?[-/\s](?P<y>0000|(?<=-)00)",
    # Wed Jan 31 09:30:00 2024
    rf"{_WEEKDAY}{_NAME}\s+(?P<d>00?)\s{_CLOCK}{_ZONE}\s(?P<y>0000)",
    # 2024-01, 2024M01, 2024-Q1, Q1 2024 and 01/2024
    r"(?P<y>0000)(?:-|(?P<compact>-?M))(?P<m>00)",
    r"(?P<y>0000)[-\s]?(?P<compact>Q)(?P<quarter>0)",
    r"(?P<compact>Q)(?P<quarter>0)[-\s](?P<y>0000)",
    r"(?P<m>00)/(?P<y>0000)",
    # As in China, Japan and Korea
    rf"(?P<y>0000)[年년]\s?(?P<m>00?)[月월]\s?(?P<d>00?)[日일]{_TIME}",
    # 20240131, 20240131_093000 or 20240131:0930
    rf"(?P<compact>(?P<y>0000)(?P<m>00)(?P<d>00))(?:[-t_:\s]?{_COMPACT_CLOCK}{_ZONE})?",
    # 2024-01-31 0930, 2024-01-31_09h30 or 2024-01-31T09
    rf"(?P<compact>(?P<y>0000)[-/](?P<m>00)[-/](?P<d>00))[t_:\s]{_COMPACT_CLOCK}{_ZONE}",
)
# 13:45, 1:45:10 PM or 2 days 01:00:00. With a fraction, two parts are minutes and seconds.
_TIME_SPELLING = rf"""
    (?: (?P<days>0{{1,4}}) \sdays?,?\s )?
    (?: (?P<hour>0{{1,4}}) : (?!0+[.,]) )?
    (?P<minute>00|0(?=:)) (?(hour)|(?=:0+[.,]))
    (?: :(?P<second>00?) {_FRACTION} )?
    {_HALF}{_ZONE}"""
_HAS_A_YEAR = r"0000|0\W+0+\W+0|(0.*[^\W\d]{3}.*|-)00"


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE)


@lru_cache(maxsize=4096)
def time_form(shape: str) -> re.Match[str] | None:
    """Return where the parts of a time stand in a text of this shape, or None if it is no time."""
    if "0:0" not in shape:
        return None
    return _compiled(_TIME_SPELLING).fullmatch(shape)


@lru_cache(maxsize=4096)
def date_form(shape: str) -> re.Match[str] | None:
    """Return where the parts of a date stand in a text of this shape, or None if it is no date."""
    if len(shape) > LONGEST or not re.search(_HAS_A_YEAR, shape):
        return None  # most words end here, before the patterns need compiling
    for spelling in _DATE_SPELLINGS:
        match = _compiled(spelling).fullmatch(shape)
        if match and ("name" not in match.re.groupindex or _month_named(match["name"])):
            return match
    return None


def has_short_year(shape: str) -> bool:
    """Return whether a text of this shape is a date whose year has two digits."""
    match = date_form(shape)
    if match is None:
        return False
    year = match.groupdict().get("y") or match["c"]
    return len(year) == 2


def has_unclear_order(shape: str) -> bool:
    """Return whether a text of this shape is a date whose day or month may come first."""
    match = date_form(shape)
    return match is not None and "a" in match.re.groupindex


def _month_named(name: str) -> int | None:
    """Return the number of the one month that has a name which begins so."""
    months = [
        number
        for number, names in enumerate(_MONTHS, start=1)
        if any(each.startswith(name.lower()) for each in names.split())
    ]
    return months[0] if len(months) == 1 else None


def epoch_seconds(counts: Array) -> Floats:
    """Return seconds since 1970, from counts of seconds or of milli-, micro- or nanoseconds."""
    thousands = np.digitize(counts, bins=[1e11, 1e14, 1e17])
    return np.asarray(counts / 1000.0**thousands)


def are_days(values: Array) -> bool:
    """Return whether numbers are all dates that are written as 20240131."""
    known = values[~np.isnan(values)].astype(np.float64)
    year = known // 10_000
    month = known // 100 % 100
    day = known % 100
    real = np.isin(month, range(1, 13)) & np.isin(day, range(1, 32)) & _is_recent(year)
    return bool(len(known) and real.all())


def _is_recent(year: Array) -> Mask:
    """Mark the years that make digits without separators a date, and not just any code."""
    return (year >= 1900) & (year < 2100)


def read_times(
    texts: Sequence[str], kind: str, zone: str = "", month_first: bool = False
) -> dict[str, Integers]:
    """Read texts as the `kind` "date" or "time", under each order of day, month and year.

    A text that is none gives NOT_A_DATE. Between dots the day comes first, unless `month_first`
    allows the month to as well.
    """
    times = {order: np.full(len(texts), NOT_A_DATE) for order in DATE_ORDERS}
    for places, parts in _by_shape(texts, kind):
        for order, micros in parts.read(zone, month_first).items():
            times[order][places] = micros
    return times


def zone_of_texts(texts: Sequence[str]) -> str:
    """Return the time zone that these dates state, or "" if they state none or several."""
    some = texts[:: len(texts) // _ZONE_SAMPLE + 1]
    offsets = [parts.utc_offsets() for _, parts in _by_shape(some, "date")]
    stated = [each for each in offsets if each is not None]
    return zone_of_offsets(np.concatenate(stated)) if stated else ""


def _by_shape(texts: Sequence[str], kind: str) -> Iterator[tuple[Integers, "_DateParts"]]:
    """Yield the places and the parts of the texts of each shape that is of this kind."""
    codes, shapes = factorised(shapes_of(texts))
    ends = np.bincount(codes).cumsum()
    places_by_shape = np.split(np.argsort(codes, kind="stable"), ends[:-1])
    for shape, places in zip(shapes, places_by_shape, strict=False):
        match = date_form(shape) if kind == "date" else time_form(shape)
        if match is not None:
            alike = texts if len(shapes) == 1 else [texts[place] for place in places.tolist()]
            yield places, _DateParts(match, alike)


class _DateParts:
    """Reads many texts of one shape at once, since each part stands at the same place in all."""

    def __init__(self, match: re.Match[str], texts: Sequence[str]) -> None:
        self._match = match
        self._parts = {name: text for name, text in match.groupdict().items() if text}
        data = "".join(texts).encode("ascii", errors="replace")
        self._characters = np.frombuffer(data, dtype=np.uint8).reshape(len(texts), -1)

    def read(self, zone: str, month_first: bool) -> dict[str, Integers]:
        """Return the microseconds under each order that the shape allows."""
        clock, valid = self._clock()
        if "y" not in self._parts and "a" not in self._parts:
            return dict.fromkeys(DATE_ORDERS, np.where(valid, clock, NOT_A_DATE))
        valid &= clock <= MICROS_A_DAY
        offsets = self.utc_offsets() if zone else None

        def dates(year: str, month: str, day: str) -> Integers:
            days, real = self._days(year, month, day)
            micros = days * MICROS_A_DAY + clock
            if offsets is not None:
                micros = on_the_clock_of(zone, micros, offsets)
            return np.where(valid & real, micros, NOT_A_DATE)

        if "y" in self._parts:
            return dict.fromkeys(DATE_ORDERS, dates(year="y", month="m", day="d"))
        by_order = {"dmy": dates(day="a", month="b", year="c")}
        if self._parts["mark"] != "." or month_first:
            by_order["mdy"] = dates(month="a", day="b", year="c")
        if len(self._parts["a"]) == len(self._parts["c"]) == 2:
            by_order["ymd"] = dates(year="a", month="b", day="c")
        return by_order

    def _number(self, group: str, default: int = 0) -> Integers:
        """Return the number that each text has in a group of the pattern."""
        if group not in self._parts:
            return np.full(len(self._characters), default, dtype=np.int64)
        number = np.zeros(len(self._characters), dtype=np.int64)
        for place in range(*self._match.span(group)):
            number = 10 * number + (self._characters[:, place] - ord("0"))
        return number

    def _clock(self) -> tuple[Integers, Mask]:
        """Return the microseconds since midnight, and whether each is a real time."""
        hour = self._number("hour")
        minute = self._number("minute")
        second = self._number("second")
        valid = (minute < 60) & (second <= 60)
        if "half" in self._parts:
            valid &= hour <= 12
            hour %= 12
            if self._parts["half"].lower() == "p":
                hour += 12
        seconds = (hour * 60 + minute) * 60 + second
        missing_digits = 6 - len(self._parts.get("fraction", ""))
        fraction = self._number("fraction") * 10**missing_digits
        return self._number("days") * MICROS_A_DAY + seconds * 10**6 + fraction, valid

    def utc_offsets(self) -> Integers | None:
        """Return the microseconds by which each clock is ahead of UTC, if the texts say."""
        if "sign" not in self._parts and self._parts.get("zone", "").lower() not in _ZONES:
            return None
        minutes = self._number("zone_hour") * 60 + self._number("zone_minute")
        if self._parts.get("sign") == "-":
            minutes = -minutes
        minutes += 60 * _ZONES.get(self._parts.get("zone", "").lower(), 0)
        return minutes * 60 * 10**6

    def _days(self, year_group: str, month_group: str, day_group: str) -> tuple[Integers, Mask]:
        """Return the days since 1970, and whether each is a real day."""
        year = self._number(year_group)
        if len(self._parts[year_group]) == 2:
            year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
        if "quarter" in self._parts:
            month = 3 * self._number("quarter") - 2
        else:
            named = _month_named(self._parts["name"]) if "name" in self._parts else None
            month = self._number(month_group, default=named or 0)
        day = self._number(day_group, default=1)

        # Looking up the first day of each month is quicker than converting every date.
        months = (year - 1970) * 12 + month - 1
        calendar = np.arange(months.min(), months.max() + 2).astype("datetime64[M]")
        first_days = calendar.astype("datetime64[D]").view(np.int64)
        places = months - months.min()
        first = first_days[places]
        length = first_days[places + 1] - first
        real = (month >= 1) & (month <= 12) & (day >= 1) & (day <= length)
        if "compact" in self._parts:
            real &= _is_recent(year)
        return first + day - 1, real
