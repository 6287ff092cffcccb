"""The features that a date offers besides its value: a trend, and the cycles that the data show."""

from itertools import pairwise

import numpy as np

from ..arrays import Floats
from .operations import DAY, UNCLIPPED, Feature, Ramp, Wave, Weekday
from .ramps import ramp_feature

_YEAR = 365.2425 * DAY
_HARMONICS = {"day": 4, "year": 3}
_NEARLY_WHOLE = 0.9  # of a cycle: the dates of one calendar year span a little less than it
_STEPS, _RISE, _TURN = 10, 0.25, 3.0  # their sizes set how firmly a ridge fit holds them to 0
_PHASES = 24  # parts of a cycle in which the samples are counted


def calendar_features(kind: str, seconds: Floats, center: float, scale: float) -> list[Feature]:
    """The features of a "date" or "time" column with these sorted values.

    The trends are a straight line, steps that stay level after the last date, and turns that go on.
    """
    if kind == "time":
        return _waves("day", DAY, seconds)
    span = seconds[-1] - seconds[0]
    ramps = [Ramp(-UNCLIPPED, UNCLIPPED, 1 / (seconds.std() * scale))]
    knots = np.linspace(seconds[0], seconds[-1], _STEPS + 1)
    ends = np.unique(np.float32((knots - center) * scale)).tolist()
    ramps += [Ramp(low, high, _RISE / (high - low)) for low, high in pairwise(ends)]
    ramps += [Ramp(low, UNCLIPPED, _TURN / (span * scale)) for low in ends[1:-2]]
    features = [ramp_feature("trend", ramp) for ramp in ramps]
    if span >= _NEARLY_WHOLE * DAY:
        features += _waves("day", DAY, seconds)
    days = np.unique(seconds // DAY)
    # Monthly dates fall on every weekday too, but cannot show a weekly pattern.
    if span >= 7 * DAY and np.diff(days).min() < 7:
        features += [Feature("week", (Weekday(int(day)),)) for day in np.unique(days % 7)]
    if span >= _NEARLY_WHOLE * _YEAR:
        features += _waves("year", _YEAR, seconds)
    return features


def _waves(role: str, period: float, seconds: Floats) -> list[Feature]:
    """A sine and a cosine for each harmonic that is sampled at least twice in its period.

    Higher harmonics are smaller, so that the networks prefer the lower ones.
    """
    phases = len(np.unique(np.rint(seconds / period * _PHASES) % _PHASES))
    return [
        Feature(role, (Wave(period / harmonic, shift, float(np.float32(1 / harmonic))),))
        for harmonic in range(1, min(_HARMONICS[role], phases // 2) + 1)
        for shift in (0.0, 0.25)
    ]
