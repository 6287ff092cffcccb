"""Chooses the features of a column of numbers, from the spread of its values alone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .operations import UNCLIPPED, Feature, Ramp

Segment = tuple[float, float, float]  # a Ramp's low, high and weight, not yet rounded to float32

_TRUSTED = 6.0  # deviations from the median; further out lies a tail
_GAP = 10  # times as far from the median as the next value: more likely a typo than a tail
_WILD_RISE = 3.0
_STRETCHED = 1.5  # a tail that widens the deviation this much leaves the other rows crowded
_MARGIN = 0.5  # of the range: how far past the training values a trend carries on
_RANK_PIECES = 8
_NARROWEST = 1e-20  # piece, so that its slope fits float32


@dataclass(frozen=True)
class Shape:
    """z = (x - center) * scale, and for each feature the ramps over z that add up to it."""

    center: float
    scale: float
    smooth: list[list[Segment]]  # features that rise steadily with the value

    def features(self) -> list[Feature]:
        rounded = (np.array(group, np.float32).tolist() for group in self.smooth)
        return [Feature("smooth", tuple(map(Ramp._make, group))) for group in rounded]


def binary_scale(center: float, deviation: float) -> tuple[float, float]:
    """A center and a power-of-two scale with which float32 hardware gets the same z."""
    if abs(center) < 1e38 and abs(float(np.float32(center)) - center) <= 1e-3 * deviation:
        center = float(np.float32(center))
    return center, math.ldexp(1.0, -max(math.frexp(deviation)[1], -1000))


def deviations_of(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The standard deviations of (columns, values), also where squares would overflow or vanish."""
    shifted = np.subtract(values, values[:, :1], order="C")
    spans = np.abs(shifted).max(axis=1, keepdims=True)
    shifted /= np.where(spans > 0, spans, 1.0)
    shifted -= shifted.mean(axis=1, keepdims=True)
    return np.asarray(spans[:, 0] * np.sqrt(np.square(shifted, out=shifted).mean(axis=1)))


def robust_shapes(values: NDArray[np.float64], compact: bool) -> list[Shape]:
    """The shapes for (columns, values), each column sorted and not constant.

    If `compact`, only a very skewed column gets a second feature.
    """
    count = values.shape[1]
    trim, medians = max(count // 50, 1) if count >= 10 else 0, values[:, count // 2]
    deviations = deviations_of(values.clip(values[:, [trim]], values[:, [-1 - trim]]))
    distinct = np.count_nonzero(values[:, 1:] != values[:, :-1], axis=1) + 1
    # Nearly constant, or a flag: only the gaps tell a size.
    for at in np.flatnonzero((deviations == 0) | (distinct == 2)).tolist():
        others = values[at, values[at] != medians[at]]
        deviations[at] = abs(others[len(others) // 2] - medians[at]) / 1.5
    scalings = list(map(binary_scale, medians.tolist(), deviations.tolist()))
    centers, scales = np.array(scalings).T[:, :, None]
    with np.errstate(over="ignore"):
        zs = ((values - centers) * scales).clip(-UNCLIPPED, UNCLIPPED).astype(np.float32)
    units = deviations * scales[:, 0]
    skews = _skewed(zs, units, 0.7 if compact else 0.95)

    shapes = []
    for at, (z, unit) in enumerate(zip(zs, units.tolist(), strict=True)):
        if distinct[at] == 2:
            shapes.append(Shape(*scalings[at], [[(float(z[0]), float(z[-1]), 1 / unit)]]))
            continue
        smooth, spread = _value(z, unit, trim)
        if skews[at] or (not compact and spread > _STRETCHED * unit):
            smooth.append(_ranks(z))
        shapes.append(Shape(*scalings[at], smooth))
    return shapes


def _value(z: NDArray[Any], unit: float, trim: int) -> tuple[list[list[Segment]], float]:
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
    value, wild = [(low, high, 1 / unit)], []
    for beyond in (z[:start][::-1], z[end:]):
        if len(beyond):
            near, far = float(beyond[0]), float(beyond[-1])
            value.append(_rise(near / 2, near, -min(max(low, near), high) / unit))
            wild.append(_rise(near / 2, near, math.copysign(_WILD_RISE, near)))
            if far != near:
                wild.append(_rise(near, far, math.copysign(_WILD_RISE, near)))
    return ([value, wild] if wild else [value]), unit


def _rise(start: float, end: float, rise: float) -> Segment:
    return min(start, end), max(start, end), rise / (end - start)


def _wild(tail: NDArray[Any], unit: float) -> int:
    """How many of these values, farthest first, lie beyond a wide gap."""
    gaps = np.flatnonzero(tail[:-1] > _GAP * np.maximum(tail[1:], unit))
    return int(gaps[-1]) + 1 if len(gaps) else 0


def _skewed(zs: NDArray[Any], units: NDArray[Any], correlation: float) -> NDArray[np.bool_]:
    """Where the value tells little of the rank: most rows crowd into a sliver of the range."""
    reach = (_TRUSTED * units[:, None]).astype(np.float32)
    samples = zs[:, :: max(zs.shape[1] // 256, 1)].clip(-reach, reach).astype(float)
    ranks = np.array([_mid_ranks(sample, sample) for sample in samples]) - 0.5
    samples -= samples.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(samples, axis=1) * np.linalg.norm(ranks, axis=1)
    return np.asarray((samples * ranks).sum(axis=1) < correlation * lengths)


def _ranks(z: NDArray[Any]) -> list[Segment]:
    """The share of rows below the value, scaled to a deviation near 1."""
    knots = _spaced(z[np.arange(_RANK_PIECES + 1) * (len(z) - 1) // _RANK_PIECES].tolist())
    rises = np.diff(_mid_ranks(z, np.array(knots, np.float32))) * math.sqrt(12)
    return [
        (low, high, rise / (high - low))
        for (low, high), rise in zip(pairwise(knots), rises.tolist(), strict=True)
    ]


def _mid_ranks(ordered: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    ranks = ordered.searchsorted(values) + ordered.searchsorted(values, "right")
    return ranks / (2 * len(ordered))


def _spaced(knots: list[float]) -> list[float]:
    kept = knots[:1]
    for knot in knots:
        if knot - kept[-1] > _NARROWEST:
            kept.append(knot)
    return kept
