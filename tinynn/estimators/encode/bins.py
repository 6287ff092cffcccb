"""Sorts a column's values into bins, which are all that the trees see of it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array

_BINS = 255  # in a column


class BinnedColumn(NamedTuple):
    bins: NDArray[np.uint8]  # each row's
    tops: list[float]  # the greatest value in each bin but the last
    next_values: list[float]  # the least value above each of those


def bin_column(values: Array) -> BinnedColumn:
    """Give each value a bin of its own or, if there are too many, bin them by quantile."""
    ordered = np.sort(values)
    lasts = np.flatnonzero(ordered[:-1] != ordered[1:])  # of each run of equal values but the last
    if len(lasts) >= _BINS:
        quantiles = np.append(lasts, len(values) - 1) * _BINS // len(values)
        lasts = lasts[quantiles[:-1] != quantiles[1:]]
    tops = ordered[lasts]
    bins = tops.searchsorted(values).astype(np.uint8)
    return BinnedColumn(bins, tops.tolist(), ordered[lasts + 1].tolist())
