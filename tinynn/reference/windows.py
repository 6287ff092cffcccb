"""The features of one window of one channel, from the whole list of its readings.

The C sums the same features as the samples arrive, and keeps no list. Both work in whole numbers,
so they agree exactly.
"""

from collections.abc import Sequence
from itertools import pairwise

LAGS = (1, 2, 3, 6)
BLOCKS = (2, 4, 8, 16, 32)
MIDDLE_LEVEL = 16384
TOP_LEVEL = 32767


def window_features(readings: Sequence[int], gain: int = 1) -> dict[str, int]:
    """Return each feature by name. A size is a `log2`, so a difference of two is their ratio."""
    # Readings become levels of 15 bits, with the first one in the middle.
    farthest = 2**25 if gain > 1 else 2**29
    origin = clip(readings[0], -farthest, farthest)
    levels = [clip(MIDDLE_LEVEL + (each - origin) * gain, 0, TOP_LEVEL) for each in readings]
    length = len(levels)

    def size(distances: Sequence[int], weight: int = 1) -> int:
        """Add one level for each sample, so that a flat signal has a logarithm too."""
        return log2(weight * sum(distances) + length)

    def earlier(lag: int) -> list[int]:
        """Give the level `lag` samples before each. Before the window, the signal stood still."""
        return ([MIDDLE_LEVEL] * lag + levels)[:length]

    total = sum(levels)
    mean = (total + length // 2) // length
    squares = sum(level * level + 1 for level in levels)
    deviation = log2(length * squares - total * total) // 2  # of length * the standard deviation
    span = max(levels) - min(levels) + 1
    features = {
        "mean": origin * gain + mean - MIDDLE_LEVEL,
        "deviation": deviation - log2(length),
        "range": log2(span) + log2(length) - deviation,
        "skew": ratio(max(levels) + min(levels) - 2 * mean, span),
    }

    quarter = length // 4
    for number, start in ((1, 0), (2, quarter), (4, length - quarter)):
        excess = sum(levels[start : start + quarter]) - quarter * mean
        features[f"quarter {number}"] = ratio(excess, quarter * span)

    for lag in LAGS:
        features[f"lag {lag}"] = size(distances(levels, earlier(lag))) - deviation

    steps = distances(levels, earlier(1))
    between_neighbours = [(a + b) // 2 for a, b in zip(levels, earlier(2), strict=True)]
    features["curvature"] = size(distances(between_neighbours, earlier(1))) - size(steps)
    features["peak"] = log2(max(steps) + 1) + log2(length) - size(steps)

    means = levels
    for block in BLOCKS:
        means = [(a + b) // 2 for a, b in zip(means[::2], means[1::2], strict=False)]
        block_steps = [abs(b - a) for a, b in pairwise(means)]
        features[f"block {block}"] = size(block_steps, weight=block) - deviation
    return features


def distances(these: Sequence[int], those: Sequence[int]) -> list[int]:
    return [abs(a - b) for a, b in zip(these, those, strict=True)]


def clip(value: int, low: int, high: int) -> int:
    return min(max(value, low), high)


def log2(value: int) -> int:
    """Return 256 * log2(value), to within 4. A parabola joins the powers of two."""
    whole = value.bit_length() - 1
    part = (value * 256 >> whole) - 256  # of the way to the next power, in 256ths
    arch = part * (255 - part) // 256
    return 256 * whole + part + (arch * 89 + 128) // 256


def ratio(part: int, whole: int) -> int:
    """Return 256 * part / whole, rounded towards 0 and less than 256 in size."""
    size = 256 * min(abs(part), whole - 1) // whole
    return -size if part < 0 else size
