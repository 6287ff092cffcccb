"""Keeps a column of dates on the clock that it was trained on.

A model learns from the local clock, since that is what people's days follow. It remembers its
zone, which is a name such as "America/New_York" or the offsets that the training dates had, such
as "-05:00 -04:00" with the commonest first. New dates that state a zone are converted to it.
"""

import datetime
import re
import zoneinfo

import numpy as np
from numpy.typing import NDArray

Micros = NDArray[np.int64]

UTC = "+00:00"
_OFFSET = re.compile(r"([-+])(\d\d):(\d\d)")
_MINUTE = 60 * 10**6
_SUMMER_TIME = 60 * _MINUTE
_STEP = 15 * _MINUTE  # clocks change only at multiples of this
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)
_FARTHEST = 1900 * 365 * 24 * 60 * _MINUTE  # from 1970, that Python's dates reach both ways


def is_a_zone(zone: str) -> bool:
    """Return whether this is a list of offsets, or a name that this computer knows."""
    if all(map(_OFFSET.fullmatch, zone.split(" "))):
        return True
    try:
        zoneinfo.ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        return False
    return True


def zone_of_offsets(offsets: Micros) -> str:
    """Return the zone of dates with these offsets from UTC, or "" if they are of several places."""
    distinct, counts = np.unique(offsets, return_counts=True)
    if not len(distinct) or np.ptp(distinct) > _SUMMER_TIME:
        return ""
    minutes = (distinct[np.argsort(-counts, kind="stable")] // _MINUTE).tolist()
    return " ".join(f"{'-' if m < 0 else '+'}{abs(m) // 60:02}:{abs(m) % 60:02}" for m in minutes)


def on_the_clock_of(zone: str, local: Micros, offsets: Micros) -> Micros:
    """Convert dates on clocks that are these offsets ahead of UTC."""
    instants = local - offsets
    if not _OFFSET.match(zone):
        return instants + offsets_in(zone, instants)
    own = _listed_offsets(zone)
    return np.where(np.isin(offsets, own), local, instants + own[0])


def offsets_in(zone: str, instants: Micros) -> Micros:
    """Return how far a zone's clock is ahead of UTC at these instants."""
    if _OFFSET.match(zone):
        return np.full(len(instants), _listed_offsets(zone)[0])
    if not is_a_zone(zone):
        raise ValueError(f"This computer does not know the time zone {zone!r}: pip install tzdata")
    named = zoneinfo.ZoneInfo(zone)
    steps, places = np.unique(instants.clip(-_FARTHEST, _FARTHEST) // _STEP, return_inverse=True)
    moments = (_EPOCH + datetime.timedelta(microseconds=step * _STEP) for step in steps.tolist())
    offsets = np.array([moment.astimezone(named).utcoffset() for moment in moments], "m8[us]")
    return offsets.view(np.int64)[places]


def _listed_offsets(zone: str) -> Micros:
    found = _OFFSET.findall(zone)
    minutes = [int(f"{sign}1") * (60 * int(hours) + int(rest)) for sign, hours, rest in found]
    return np.array(minutes, np.int64) * _MINUTE
