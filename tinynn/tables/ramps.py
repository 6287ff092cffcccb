"""Chooses a piecewise-linear encoding for a column of numbers, from its values alone."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats
from .columns import Column, NumberColumn
from .operations import NARROWEST, UNCLIPPED, Feature, Ramp

_TRUSTED = 6.0  # deviations from the median; further out lies a tail
_GAP = 10  # times as far from the median as the next value: more likely a typo than a tail
_WILD_RISE = 3.0  # of the feature that marks an outlier
_STRETCHED = 1.5  # a tail that widens the deviation this much leaves the other rows crowded
_MARGIN = 0.5  # of the range: how far past the training values a trend carries on
_RANK_PIECES = 8


class Shape(NamedTuple):
    """Holds an encoding: its features are piecewise linear in z = (x - center) * scale."""

    center: float
    scale: float
    features: list[Feature]


def ramp_feature(role: str, *ramps: Ramp) -> Feature:
    """Return the sum of some linear pieces, in float32 as the engine and the exports hold it."""
    rounded = np.array(ramps, dtype=np.float32).tolist()
    return Feature(role, tuple(Ramp(*numbers) for numbers in rounded))


def deviations_of(values: Floats) -> Any:
    """Return standard deviations along the last axis, even if squares overflow or vanish."""
    shifted = np.subtract(values, values[..., :1], order="C")
    spans = np.maximum(np.abs(shifted).max(axis=-1), 5e-324)
    return spans * (shifted / spans[..., None]).std(axis=-1)


def same_but_for_rounding(minimum: float, maximum: float) -> bool:
    """Return whether two numbers differ only in their last bits, as 0.1 + 0.2 and 0.3 do."""
    return maximum - minimum <= 4 * math.ulp(maximum)


def without_clipping(column: Column) -> Column:
    """Return the column with its value carrying on straight, where `robust_shape` levels it off.

    A column that had wild values or has just two stays as it is.
    """
    if not isinstance(column, NumberColumn) or column.kind != "number":
        return column
    (role, (ramp, *others)), *other_features = column.features
    highest = (column.maximum - column.center) * column.scale
    if others or not isinstance(ramp, Ramp) or ramp.high <= np.float32(highest):
        return column
    value = Feature(role, (ramp._replace(low=-UNCLIPPED, high=UNCLIPPED),))
    return replace(column, features=(value, *other_features))


def level_after(column: NumberColumn, last: float) -> NumberColumn:
    """Return the column with its value staying level from `last` on. Its trends carry on."""
    end = float(np.float32((last - column.center) * column.scale))
    features = []
    for feature in column.features:
        if feature.role == "smooth":
            ramps = [each for each in feature.operations if isinstance(each, Ramp)]
            cut = [Ramp(min(low, end), min(high, end), weight) for low, high, weight in ramps]
            feature = Feature(feature.role, tuple(cut))
        features.append(feature)
    return replace(column, features=tuple(features))


def plain_shape(values: Floats) -> Shape:
    """Return the encoding that only centres and scales, with no knots and no clipping."""
    deviation = float(deviations_of(values))
    mean = float(values[0] + (values - values[0]).mean())  # the shift keeps the sum finite
    center, scale = _binary_scale(mean, deviation)
    ramp = Ramp(-UNCLIPPED, UNCLIPPED, 1 / (deviation * scale))
    return Shape(center, scale, [ramp_feature("smooth", ramp)])


def robust_shape(values: Floats, compact: bool = False) -> Shape:
    """Return a piecewise-linear encoding that outliers cannot distort.

    The values must be sorted, and not all alike. A skewed column gets its rank as a second
    feature. With `compact`, only a very skewed one does.
    """
    count = len(values)
    trim = max(count // 50, 1) if count >= 10 else 0  # values at each end that may be outliers
    median = float(values[count // 2])
    winsorised = values.clip(values[trim], values[-1 - trim])
    deviation = float(deviations_of(winsorised))
    has_two_values = np.count_nonzero(values[1:] != values[:-1]) == 1
    if has_two_values or not deviation:  # it is nearly constant, so only the gaps tell a size
        others = values[values != median]
        deviation = abs(float(others[len(others) // 2]) - median) / 1.5

    center, scale = _binary_scale(median, deviation)
    with np.errstate(over="ignore"):
        z = ((values - center) * scale).clip(-UNCLIPPED, UNCLIPPED).astype(np.float32)
    unit = deviation * scale  # one deviation, measured in z
    if has_two_values:
        return Shape(center, scale, [ramp_feature("smooth", Ramp(z[0], z[-1], 1 / unit))])

    features, spread = _value_features(z, unit, trim)
    is_skewed = _is_skewed(z, unit, correlation=0.7 if compact else 0.95)
    has_long_tail = spread > _STRETCHED * unit
    if is_skewed or (has_long_tail and not compact):
        features.append(_rank_feature(z))
    return Shape(center, scale, features)


def _binary_scale(center: float, deviation: float) -> tuple[float, float]:
    """Return a center and a power-of-two scale with which float32 hardware gets the same z."""
    if abs(center) < 1e38:
        rounded = float(np.float32(center))
        if abs(rounded - center) <= 1e-3 * deviation:
            center = rounded
    _, exponent = math.frexp(deviation)
    return center, math.ldexp(1.0, -max(exponent, -1000))


def _value_features(z: Array, unit: float, trim: int) -> tuple[list[Feature], float]:
    """Return the features of the value itself, and the deviation that they are scaled by.

    The first is straight over the whole of a tail. Up to `trim` values at each end may be
    outliers. For those it falls back to the median and a second feature rises, so that a typo
    cannot bend the tail.
    """
    start = 0
    end = len(z)
    if max(-z[0], z[-1]) > _TRUSTED * unit:
        start += _count_outliers(-z[: trim + 1], unit)
        end -= _count_outliers(z[::-1][: trim + 1], unit)
        unit = max(unit, float(z[start:end].std(dtype=np.float64)))
    first = float(z[start])
    last = float(z[end - 1])
    margin = _MARGIN * (last - first)
    low = first - margin
    high = last + margin

    value_pieces = [Ramp(low, high, 1 / unit)]
    outlier_pieces = []
    for outliers in (z[:start][::-1], z[end:]):  # those below and those above, nearest first
        if not len(outliers):
            continue
        near = float(outliers[0])
        far = float(outliers[-1])
        clipped = min(max(low, near), high)
        rise = math.copysign(_WILD_RISE, near)
        value_pieces.append(_piece(near / 2, near, -clipped / unit))
        outlier_pieces.append(_piece(near / 2, near, rise))
        if far != near:
            outlier_pieces.append(_piece(near, far, rise))

    features = [ramp_feature("smooth", *value_pieces)]
    if outlier_pieces:
        features.append(ramp_feature("smooth", *outlier_pieces))
    return features, unit


def _piece(start: float, end: float, rise: float) -> Ramp:
    """Return the linear piece that rises so much from the knot `start` to the knot `end`."""
    return Ramp(min(start, end), max(start, end), rise / (end - start))


def _count_outliers(tail: Array, unit: float) -> int:
    """Count the values of a tail, given farthest first, that lie beyond a wide gap."""
    gaps = np.flatnonzero(tail[:-1] > _GAP * np.maximum(tail[1:], unit))
    return int(gaps[-1]) + 1 if len(gaps) else 0


def _is_skewed(z: Array, unit: float, correlation: float) -> bool:
    """Return whether the values and their ranks correlate less than this.

    That happens when most rows crowd into a sliver of the range.
    """
    step = max(len(z) // 256, 1)
    sample = z[::step].astype(float).clip(-_TRUSTED * unit, _TRUSTED * unit)
    ranks = _mid_ranks(sample, sample) - 0.5
    sample -= sample.mean()
    norms = math.sqrt((sample @ sample) * (ranks @ ranks))
    return bool(sample @ ranks < correlation * norms)


def _rank_feature(z: Array) -> Feature:
    """Return the share of rows below the value, interpolated between knots at its quantiles."""
    places = np.arange(_RANK_PIECES + 1) * (len(z) - 1) // _RANK_PIECES
    knots = z[places]
    knots = knots[np.diff(knots, prepend=-np.inf) > NARROWEST]
    rises = np.diff(_mid_ranks(z, knots)) * math.sqrt(12)  # gives ranks a deviation of 1
    spans = pairwise(knots.tolist())
    pieces = [_piece(start, end, rise) for (start, end), rise in zip(spans, rises, strict=True)]
    return ramp_feature("smooth", *pieces)


def _mid_ranks(ordered: Array, values: Array) -> Array:
    """Return the share of `ordered` that lies below each value. A tie counts as half."""
    below = ordered.searchsorted(values, side="left")
    up_to = ordered.searchsorted(values, side="right")
    return (below + up_to) / (2 * len(ordered))
