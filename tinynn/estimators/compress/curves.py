"""Finds a few curves over one column that give a first layer what all its features do.

A curve is a weighted sum of terms, such as ramps or categories, which the encoder computes as a
single feature. The terms come from forward selection, and the curves from principal components.
"""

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


def find_curves(covariance: Floats, crossed: Floats, least_gain: float) -> Curves | None:
    """Choose terms while one adds `least_gain` to the variance of the neurons' sums.

    Args:
        covariance: (terms, terms).
        crossed: (terms, neurons), each term's covariance with what a neuron draws from the column.
    """
    variances = covariance.diagonal().copy()
    least_variances = _DEPENDENT * variances + TINY
    unexplained = crossed.copy()
    factor = np.zeros(covariance.shape)  # of a Cholesky factorisation, a row for each term chosen
    order: list[int] = []
    loadings = []  # of the neurons on what each term adds to those before it
    while True:
        usable = np.where(variances > least_variances, variances, np.inf)
        gains = np.einsum("ij,ij->i", unexplained, unexplained) / usable
        best = int(gains.argmax())
        if gains[best] <= least_gain:
            break
        deviation, earlier = np.sqrt(variances[best]), factor[: len(order)]
        row = (covariance[best] - earlier[:, best] @ earlier) / deviation
        factor[len(order)] = row
        order.append(best)
        loadings.append(unexplained[best] / deviation)
        unexplained -= np.outer(row, loadings[-1])
        variances -= row**2
    if not order:
        return None
    _, deviations, directions = np.linalg.svd(np.array(loadings), full_matrices=False)
    directions = directions[: max(np.count_nonzero(deviations**2 > least_gain), 1)].T
    gains = np.square(loadings @ directions).cumsum(axis=0).cumsum(axis=1)
    return Curves(order, covariance[np.ix_(order, order)], crossed[order] @ directions, gains)
