"""Chooses the features of a column of numbers, from the spread of its values alone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .columns import UNCLIPPED

Ramp = tuple[float, float, float]  # low, high, slope

_TRUSTED = 6.0  # deviations from the median; values further out are drawn in
_MARGIN = 0.5  # of the range: how far past the training values a trend carries on
_RANK_PIECES = 8
_PIECE_RISE = 0.5  # small beside the smooth features, which the networks then prefer
_MOST_CODES = 32  # whole numbers that may each get a piece of their own
_ROWS_PER_CODE = 25
_NARROWEST = 1e-20  # piece, so that its slope fits float32


@dataclass(frozen=True)
class Shape:
    """z = (x - center) * scale, and for each feature the ramps over z that add up to it."""

    center: float
    scale: float
    smooth: list[list[Ramp]]  # features that rise steadily with the value
    pieces: list[list[Ramp]]  # features that each rise over one stretch of values


def binary_scale(center: float, deviation: float) -> tuple[float, float]:
    """A center and a power-of-two scale with which float32 hardware gets the same z."""
    if abs(center) < 1e38 and abs(float(np.float32(center)) - center) <= 1e-3 * deviation:
        center = float(np.float32(center))
    return center, math.ldexp(1.0, -max(math.frexp(deviation)[1], -1000))


def deviation_of(values: NDArray[np.float64]) -> float:
    """The standard deviation, also where squares would overflow or vanish."""
    shifted = values - values[0]
    span = float(np.abs(shifted).max())
    if not span:
        return 0.0
    shifted /= span
    shifted -= shifted.sum() / len(values)
    return span * math.sqrt(np.square(shifted, out=shifted).sum() / len(values))


def robust_shape(values: NDArray[np.float64], pieces: int, room: int) -> Shape:
    """The shape for sorted values that vary.

    It has `pieces` stretches with equal numbers of rows or, for whole numbers that may be codes,
    one between each pair of neighbours if there is `room`.
    """
    count = len(values)
    trim = max(count // 50, 1) if count >= 10 else 0
    deviation = deviation_of(_clipped(values, values[trim], values[-1 - trim]))
    steps = (values[1:] != values[:-1]).nonzero()[0]
    if not deviation or len(steps) == 1:  # nearly constant, or a flag: only the gaps tell a size
        others = values[values != values[count // 2]]
        deviation = abs(float(others[len(others) // 2] - values[count // 2])) / 1.5
    center, scale = binary_scale(float(values[count // 2]), deviation)
    with np.errstate(over="ignore"):
        z = _clipped((values - center) * scale, -UNCLIPPED, UNCLIPPED).astype(np.float32)
    unit = deviation * scale
    if len(steps) == 1:
        return Shape(center, scale, [[(float(z[0]), float(z[-1]), 1 / unit)]], [])

    smooth = [_trend(z, unit, compact=not room)]
    if _skewed(z, unit, 0.95 if room else 0.7):
        smooth.append(_ranks(z))
    most_codes = min(_MOST_CODES, room, count // _ROWS_PER_CODE)
    if len(steps) <= max(pieces, most_codes) and (values == np.rint(values)).all():
        knots = _spaced(z[np.append(steps, -1)].tolist())
    else:
        knots = _quantiles(z, pieces) if pieces else []
    stretches = pairwise(knots) if len(knots) > 2 else ()
    return Shape(center, scale, smooth, [[(a, b, _PIECE_RISE / (b - a))] for a, b in stretches])


def _clipped(values: NDArray[Any], low: float, high: float) -> NDArray[Any]:
    """Sorted values, clipped. A wide table has many, and few need it."""
    return values if low <= values[0] and values[-1] <= high else values.clip(low, high)


def _trend(z: NDArray[Any], unit: float, compact: bool) -> list[Ramp]:
    """The value itself, in deviations, with far tails drawn in on a logarithmic scale."""
    reach = _TRUSTED * unit
    first, last = float(z[0]), float(z[-1])
    low, high = max(first, -reach), min(last, reach)
    margin = _MARGIN * (high - low)
    ramps = [(low - margin * (low == first), high + margin * (high == last), 1 / unit)]
    for start, end in ((first, low), (high, last)):
        if end - start > 0.01 * unit and not compact:
            rise = min(math.log1p((end - start) / unit), _TRUSTED)
            ramps.append((start, end, rise / (end - start)))
    return ramps


def _skewed(z: NDArray[Any], unit: float, correlation: float) -> bool:
    """Whether the value tells little of the rank: most rows crowd into a sliver of the range."""
    reach = _TRUSTED * unit
    sample = _clipped(z[:: max(len(z) // 256, 1)], -reach, reach).astype(float)
    ranks = _mid_ranks(sample, sample) - 0.5
    sample -= sample.sum() / len(sample)
    return bool(sample @ ranks < correlation * math.sqrt((sample @ sample) * (ranks @ ranks)))


def _ranks(z: NDArray[Any]) -> list[Ramp]:
    """The share of rows below the value, scaled to a deviation near 1."""
    knots = _quantiles(z, _RANK_PIECES)
    rises = np.diff(_mid_ranks(z, np.array(knots, np.float32))) * math.sqrt(12)
    return [
        (low, high, rise / (high - low))
        for (low, high), rise in zip(pairwise(knots), rises.tolist(), strict=True)
    ]


def _mid_ranks(ordered: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return ranks / (2 * len(ordered))


def _quantiles(z: NDArray[Any], pieces: int) -> list[float]:
    return _spaced(z[np.arange(pieces + 1) * (len(z) - 1) // pieces].tolist())


def _spaced(knots: list[float]) -> list[float]:
    kept = knots[:1]
    for knot in knots:
        if knot - kept[-1] > _NARROWEST:
            kept.append(knot)
    return kept
