"""Makes the features of a date: a trend, and the cycles that the data can show."""

from itertools import pairwise

import numpy as np

from ..arrays import Floats
from .operations import DAY, UNCLIPPED, YEAR, Feature, Ramp, Wave, Weekday
from .ramps import ramp_feature

_HARMONICS = {"day": 4, "year": 3}
_NEARLY_WHOLE = 0.9  # of a cycle: the dates of one calendar year span a little less than it
SHORTEST_YEAR = _NEARLY_WHOLE * YEAR  # that the seasons are learned from
_TREND_PIECES = 10  # between evenly spaced knots
# The smaller a feature is, the more firmly a ridge fit holds its effect to 0.
_STEP_SIZE = 0.25
_HINGE_SIZE = 3.0
_PHASES = 24  # parts of a cycle in which the samples are counted


def calendar_features(kind: str, seconds: Floats, center: float, scale: float) -> list[Feature]:
    """Return the features of a "date" or "time" column that has these sorted values."""
    if kind == "time":
        return _waves("day", DAY, seconds)
    span = seconds[-1] - seconds[0]
    features = _trends(seconds, center, scale)
    if span >= _NEARLY_WHOLE * DAY:
        features += _waves("day", DAY, seconds)
    days = np.unique(seconds // DAY)
    # Monthly dates fall on every weekday too, but cannot show a weekly pattern.
    if span >= 7 * DAY and np.diff(days).min() < 7:
        features += [Feature("week", (Weekday(int(day)),)) for day in np.unique(days % 7)]
    if span >= SHORTEST_YEAR:
        features += _waves("year", YEAR, seconds)
    return features


def _trends(seconds: Floats, center: float, scale: float) -> list[Feature]:
    """Return a straight line, a step between each two knots, and a hinge at the inner knots.

    After the last date the steps stay level, while the line and the hinges carry on.
    """
    span = seconds[-1] - seconds[0]
    dates = np.linspace(seconds[0], seconds[-1], _TREND_PIECES + 1)
    knots = np.unique(np.float32((dates - center) * scale)).tolist()
    line = Ramp(-UNCLIPPED, UNCLIPPED, 1 / (seconds.std() * scale))
    steps = [Ramp(low, high, _STEP_SIZE / (high - low)) for low, high in pairwise(knots)]
    hinges = [Ramp(knot, UNCLIPPED, _HINGE_SIZE / (span * scale)) for knot in knots[1:-2]]
    return [ramp_feature("trend", piece) for piece in [line, *steps, *hinges]]


def _waves(role: str, period: float, seconds: Floats) -> list[Feature]:
    """Return a sine and a cosine for each harmonic that is sampled at least twice in its period.

    Higher harmonics are smaller, so that the networks prefer the lower ones.
    """
    phases = len(np.unique(np.rint(seconds / period * _PHASES) % _PHASES))
    highest = min(_HARMONICS[role], phases // 2)
    features = []
    for harmonic in range(1, highest + 1):
        weight = float(np.float32(1 / harmonic))
        for shift in (0.0, 0.25):  # a sine and a cosine
            wave = Wave(period / harmonic, shift, weight)
            features.append(Feature(role, (wave,)))
    return features
