"""Chooses the features of a column of numbers, from the spread of its values alone."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats
from .operations import NARROWEST, UNCLIPPED, Feature, Ramp

_TRUSTED = 6.0  # deviations from the median; further out lies a tail
_GAP = 10  # times as far from the median as the next value: more likely a typo than a tail
_WILD_RISE = 3.0
_STRETCHED = 1.5  # a tail that widens the deviation this much leaves the other rows crowded
_MARGIN = 0.5  # of the range: how far past the training values a trend carries on
_RANK_PIECES = 8


class Shape(NamedTuple):
    """z = (x - center) * scale, and the features that are sums of ramps over z."""

    center: float
    scale: float
    features: list[Feature]


def ramp_feature(role: str, *ramps: Ramp) -> Feature:
    """Their sum, rounded to float32 as the engine and the exports hold it."""
    return Feature(role, tuple(map(Ramp._make, np.array(ramps, np.float32).tolist())))


def deviations_of(values: Floats) -> Any:
    """The standard deviations along the last axis, also where squares would overflow or vanish."""
    shifted = np.subtract(values, values[..., :1], order="C")
    spans = np.maximum(np.abs(shifted).max(axis=-1), 5e-324)
    return spans * (shifted / spans[..., None]).std(axis=-1)


def plain_shape(values: Floats) -> Shape:
    """Centring and scaling alone, with no kinks and no clipping."""
    deviation = float(deviations_of(values))
    center, scale = _binary_scale(float(values[0] + (values - values[0]).mean()), deviation)
    ramp = Ramp(-UNCLIPPED, UNCLIPPED, 1 / (deviation * scale))
    return Shape(center, scale, [ramp_feature("smooth", ramp)])


def robust_shape(values: Floats, compact: bool = False) -> Shape:
    """For sorted values that are not all alike. If `compact`, few columns get their rank too."""
    count = len(values)
    trim, median = max(count // 50, 1) if count >= 10 else 0, float(values[count // 2])
    deviation = float(deviations_of(values.clip(values[trim], values[-1 - trim])))
    flag = np.count_nonzero(values[1:] != values[:-1]) == 1
    if flag or not deviation:  # nearly constant: only the gaps tell a size
        others = values[values != median]
        deviation = abs(float(others[len(others) // 2]) - median) / 1.5
    center, scale = _binary_scale(median, deviation)
    with np.errstate(over="ignore"):
        z = ((values - center) * scale).clip(-UNCLIPPED, UNCLIPPED).astype(np.float32)
    unit = deviation * scale
    if flag:
        return Shape(center, scale, [ramp_feature("smooth", Ramp(z[0], z[-1], 1 / unit))])
    features, spread = _value(z, unit, trim)
    if _skewed(z, unit, 0.7 if compact else 0.95) or (not compact and spread > _STRETCHED * unit):
        features.append(_rank(z))
    return Shape(center, scale, features)


def _binary_scale(center: float, deviation: float) -> tuple[float, float]:
    """A center and a power-of-two scale with which float32 hardware gets the same z."""
    if abs(center) < 1e38 and abs(float(np.float32(center)) - center) <= 1e-3 * deviation:
        center = float(np.float32(center))
    return center, math.ldexp(1.0, -max(math.frexp(deviation)[1], -1000))


def _value(z: Array, unit: float, trim: int) -> tuple[list[Feature], float]:
    """The value itself, straight over the whole of a tail, and the deviation that it is scaled by.

    Up to `trim` values at each end may be wild. For those the value falls back to the median and
    a second feature rises, so that a typo cannot bend the tail.
    """
    start, end = 0, len(z)
    if max(-z[0], z[-1]) > _TRUSTED * unit:
        start, end = _wild(-z[: trim + 1], unit), end - _wild(z[::-1][: trim + 1], unit)
        unit = max(unit, float(z[start:end].std(dtype=np.float64)))
    first, last = float(z[start]), float(z[end - 1])
    low, high = first - _MARGIN * (last - first), last + _MARGIN * (last - first)
    value, wild = [Ramp(low, high, 1 / unit)], []
    for beyond in filter(len, (z[:start][::-1], z[end:])):
        near, far = float(beyond[0]), float(beyond[-1])
        value.append(_rise(near / 2, near, -min(max(low, near), high) / unit))
        wild.append(_rise(near / 2, near, math.copysign(_WILD_RISE, near)))
        if far != near:
            wild.append(_rise(near, far, math.copysign(_WILD_RISE, near)))
    return [ramp_feature("smooth", *ramps) for ramps in (value, wild) if ramps], unit


def _rise(start: float, end: float, rise: float) -> Ramp:
    return Ramp(min(start, end), max(start, end), rise / (end - start))


def _wild(tail: Array, unit: float) -> int:
    """How many of these values, farthest first, lie beyond a wide gap."""
    gaps = np.flatnonzero(tail[:-1] > _GAP * np.maximum(tail[1:], unit))
    return int(gaps[-1]) + 1 if len(gaps) else 0


def _skewed(z: Array, unit: float, correlation: float) -> bool:
    """Whether the value tells little of the rank: most rows crowd into a sliver of the range."""
    sample = z[:: max(len(z) // 256, 1)].astype(float).clip(-_TRUSTED * unit, _TRUSTED * unit)
    ranks = _mid_ranks(sample, sample) - 0.5
    sample -= sample.mean()
    return bool(sample @ ranks < correlation * math.sqrt((sample @ sample) * (ranks @ ranks)))


def _rank(z: Array) -> Feature:
    """The share of rows below the value, scaled to a deviation near 1."""
    knots = z[np.arange(_RANK_PIECES + 1) * (len(z) - 1) // _RANK_PIECES]
    knots = knots[np.diff(knots, prepend=-np.inf) > NARROWEST]
    rises = np.diff(_mid_ranks(z, knots)) * math.sqrt(12)
    ramps = (_rise(*ends, rise) for ends, rise in zip(pairwise(knots.tolist()), rises, strict=True))
    return ramp_feature("smooth", *ramps)


def _mid_ranks(ordered: Array, values: Array) -> Array:
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return ranks / (2 * len(ordered))
