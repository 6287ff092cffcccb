"""Small gradient-boosted trees on histograms, which are grown only to see where they split."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Array, Floats, Mask, Rows

_BINS = 255  # in a column
_ROWS_IN_A_TREE = 3000
_COLUMNS_IN_A_TREE = 20  # those with the best first split
_TREES_PER_CHOICE = 4  # of those columns
_DEPTH = 4
_SHRINKAGE = 1 / 2
_PRIOR_ROWS = 3  # of residual 0, that each leaf starts with
_TINY = 1e-9


class BinnedColumn(NamedTuple):
    bins: NDArray[np.uint8]  # each row's
    tops: Array  # the greatest value in each bin
    next_values: Array  # the least value above each bin


class Threshold(NamedTuple):
    """A split, as the span of all the thresholds that are about as good as the best.

    So a step in the target gives a narrow span, and a gradual change a wide one.
    """

    column: int
    low: float
    high: float


def bin_column(values: Array) -> BinnedColumn:
    """Give each value a bin of its own or, if there are too many, bin them by quantile."""
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    bins = np.arange(len(distinct))
    if len(bins) > _BINS:
        quantiles = (counts.cumsum() - 1) * _BINS // len(values)
        bins = np.unique(quantiles, return_inverse=True)[1]
    lasts = np.flatnonzero(np.diff(bins, append=_BINS))
    next_values = distinct.take(lasts + 1, mode="clip")
    return BinnedColumn(bins.astype(np.uint8)[places], distinct[lasts], next_values)


class Boosting:
    """Each tree is fitted to what the trees before it left of the residuals."""

    def __init__(
        self,
        columns: list[BinnedColumn],
        rows: Mask,
        residuals: Floats,
        weights: Floats,
        generator: np.random.Generator,
    ) -> None:
        """`residuals`, (rows, outputs), and `weights` are those of the marked rows."""
        self._columns = columns
        self._bins = np.array([column.bins[rows] for column in columns])
        self._sizes = np.array([len(column.tops) for column in columns])
        self._residuals = residuals
        self._weights = weights / weights.mean()
        self._generator = generator
        self._in_use = np.arange(len(columns))
        self._trees = 0

    def grow_tree(self) -> list[Threshold]:
        """Fit one tree to the output with the largest residuals, a level at a time."""
        squares = self._weights @ np.square(self._residuals)
        residuals = self._residuals[:, squares.argmax()]
        sample = self._generator.permutation(len(residuals))[:_ROWS_IN_A_TREE]
        if len(self._columns) > _COLUMNS_IN_A_TREE and self._trees % _TREES_PER_CHOICE == 0:
            self._in_use = self._strongest_columns(residuals, sample)
        self._trees += 1

        bins = self._bins[self._in_use]
        histogram = _Histogram(bins[:, sample], self._sizes[self._in_use], self._weights[sample])
        nodes = np.zeros(len(residuals), np.intp)
        thresholds = []
        for depth in range(_DEPTH):
            gains, variances = histogram.gains(nodes[sample], residuals[sample], 2**depth)
            best = gains.argmax(axis=1)
            places = histogram.column_of_bin[best]
            starts = histogram.starts[places]
            for node, column in enumerate(self._in_use[places].tolist()):
                own_gains = gains[node, starts[node] :][: self._sizes[column] - 1]
                thresholds += self._threshold(column, own_gains, variances[node])
            goes_right = bins[places[nodes], np.arange(len(nodes))] > (best - starts)[nodes]
            nodes = 2 * nodes + goes_right

        sums = np.bincount(nodes, self._weights * residuals)
        sizes = np.bincount(nodes, self._weights)
        residuals -= _SHRINKAGE * (sums / (sizes + _PRIOR_ROWS))[nodes]
        return thresholds

    def _strongest_columns(self, residuals: Floats, sample: Rows) -> Rows:
        histogram = _Histogram(self._bins[:, sample], self._sizes, self._weights[sample])
        gains, _ = histogram.gains(np.zeros(len(sample), np.intp), residuals[sample], 1)
        best_gains = np.maximum.reduceat(gains[0], histogram.starts)
        return np.argsort(-best_gains, kind="stable")[:_COLUMNS_IN_A_TREE]

    def _threshold(self, column: int, gains: Floats, variance: float) -> list[Threshold]:
        """Return the span of a node's best splits, or nothing if they gain no more than noise."""
        noise = 2 * variance
        if len(gains) < 2 or gains.max() <= noise + _TINY:
            return []
        as_good = np.flatnonzero(gains >= gains.max() - noise)
        binned = self._columns[column]
        low, high = binned.tops[as_good[0]], binned.next_values[as_good[-1]]
        return [Threshold(column, float(low), float(high))]


class _Histogram:
    """Sums over (columns, rows) bin numbers, with the bins of all the columns side by side."""

    def __init__(self, bins: NDArray[np.uint8], sizes: Rows, weights: Floats) -> None:
        self.starts = sizes.cumsum() - sizes
        self.column_of_bin = np.repeat(np.arange(len(sizes)), sizes)
        self._places = np.add(bins.T, self.starts, order="C")
        self._weights = weights
        self._cell_weights = weights.repeat(len(bins))

    def gains(self, nodes: Rows, residuals: Floats, count: int) -> tuple[Floats, Floats]:
        """Return each split's fall in squared error, (nodes, bins), and each node's variance."""
        totals = np.bincount(nodes, self._weights, count) + _TINY
        means = np.bincount(nodes, self._weights * residuals, count) / totals
        centred = residuals - means[nodes]
        weighted = self._weights * centred
        variances = np.bincount(nodes, weighted * centred, count) / totals

        width = len(self.column_of_bin)
        places = (self._places + (nodes * width)[:, None]).ravel()
        sums = np.bincount(places, weighted.repeat(len(self.starts)), count * width)
        sizes = np.bincount(places, self._cell_weights, count * width)
        # Each column holds every row once, so the residuals' running sum starts it at 0 again.
        left_sums = sums.reshape(count, width).cumsum(axis=1)
        left_sizes = sizes.reshape(count, width).cumsum(axis=1)
        left_sizes += _PRIOR_ROWS - totals[:, None] * self.column_of_bin
        whole_sizes = totals[:, None] + 2 * _PRIOR_ROWS
        gains = left_sums**2 * whole_sizes / (left_sizes * (whole_sizes - left_sizes))
        return gains, variances
