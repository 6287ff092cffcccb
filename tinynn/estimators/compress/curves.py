"""Finds a few terms or curves of one column that give a first layer what all its features do.

A curve is a weighted sum of terms, such as ramps or categories, which the encoder computes as a
single feature. The terms come from forward selection, and the curves from principal components.
"""

import math
from typing import NamedTuple

import numpy as np

from ...arrays import Floats

_DEPENDENT = 1e-4  # of a term's variance: if the terms before it leave less, it adds nothing
TINY = 1e-30


class Curves(NamedTuple):
    order: list[int]  # the terms, the most useful first
    covariance: Floats  # (terms, terms), in that order
    crossed: Floats  # (terms, curves): their covariance with the ideal curves
    gains: Floats  # (terms, curves): the variance that the first t + 1 terms give to c + 1 curves

    def weights(self, terms: int, curves: int) -> Floats:
        """Return how the first `terms` add up to the first `curves`, each of deviation 1."""
        crossed = self.crossed[:terms, :curves]
        weights = np.linalg.solve(self.covariance[:terms, :terms], crossed)
        return np.asarray(weights / np.sqrt((weights * crossed).sum(axis=0).clip(TINY)))


def forward_selection(
    covariance: Floats, crossed: Floats, least_gain: float
) -> tuple[list[int], Floats]:
    """Choose terms while one adds `least_gain` to the variance of the neurons' sums.

    Args:
        covariance: (terms, terms).
        crossed: (terms, neurons), each term's covariance with what a neuron draws from the column.

    Returns:
        The chosen terms in order, and the neurons' loadings on what each adds to those before it.
    """
    variances = covariance.diagonal().copy()
    least_variances = _DEPENDENT * variances + TINY
    squares = np.square(crossed).sum(axis=1)  # of what the chosen terms leave of `crossed`
    factor = np.empty(covariance.shape)  # of a Cholesky factorisation, a row for each term chosen
    loadings = np.empty(crossed.shape)
    order: list[int] = []
    while True:
        gains = squares / np.where(variances > least_variances, variances, np.inf)
        best, count = int(gains.argmax()), len(order)
        if gains[best] <= least_gain:
            return order, loadings[:count]
        deviation, earlier = math.sqrt(variances[best]), factor[:count]
        row = (covariance[best] - earlier[:, best] @ earlier) / deviation
        loading = (crossed[best] - earlier[:, best] @ loadings[:count]) / deviation
        along = crossed @ loading - (loadings[:count] @ loading) @ earlier
        squares -= row * (2 * along - row * (loading @ loading))
        variances -= row**2
        factor[count], loadings[count] = row, loading
        order.append(best)


def find_curves(covariance: Floats, crossed: Floats, least_gain: float) -> Curves | None:
    """Return the principal components of the terms that `forward_selection` chooses, if any."""
    order, loadings = forward_selection(covariance, crossed, least_gain)
    if not order:
        return None
    _, deviations, directions = np.linalg.svd(loadings, full_matrices=False)
    directions = directions[: max(np.count_nonzero(deviations**2 > least_gain), 1)].T
    gains = np.square(loadings @ directions).cumsum(axis=0).cumsum(axis=1)
    return Curves(order, covariance[np.ix_(order, order)], crossed[order] @ directions, gains)
