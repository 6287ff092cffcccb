"""The formulas of the scores that tinynn reports."""

import numpy as np
from numpy.typing import ArrayLike

from ...arrays import Array, Floats


def accuracy(actual: ArrayLike, predicted: ArrayLike, weights: Array | None = None) -> float:
    """Return the share of rows whose class is right."""
    return float(np.average(np.asarray(actual) == np.asarray(predicted), weights=weights))


def r2(actual: ArrayLike, predicted: ArrayLike, weights: Array | None = None) -> float:
    """Return the share of the variance that is explained, averaged over the targets.

    A target with no variance scores 1 if it is predicted exactly, else 0.
    """
    return float(np.average(r2_by_row(actual, predicted, weights), weights=weights))


def r2_by_row(actual: ArrayLike, predicted: ArrayLike, weights: Array | None) -> Floats:
    """Return R² plus each row's influence on it, whose scatter gives its standard error."""
    truth = np.asarray(actual, np.float64)
    truth = truth.reshape(len(truth), -1)
    errors = np.asarray(predicted, np.float64).reshape(truth.shape) - truth
    shifted = truth - truth[0]  # makes a constant target exactly 0
    deviations = shifted - np.average(shifted, axis=0, weights=weights)
    largest = np.abs(deviations).max(axis=0)
    varies = largest > 0
    unit = np.where(varies, largest, 1.0)  # keeps the squares from overflowing
    errors, deviations = (errors / unit) ** 2, (deviations / unit) ** 2
    unexplained = np.average(errors, axis=0, weights=weights)
    variance = np.average(deviations, axis=0, weights=weights)
    shares = np.divide(unexplained, variance, out=(unexplained > 0) * 1.0, where=variance > 0)
    influence = (errors - shares * deviations) / np.where(variance > 0, variance, np.inf)
    return np.asarray(1 - (shares + influence).mean(axis=1))


def auc(positive: Array, ranked_by: Array, weights: Array) -> float:
    """Return the chance that a positive row ranks above a negative one. A tie counts half."""
    ranks = np.unique(ranked_by, return_inverse=True)[1]
    yes = np.bincount(ranks, weights * positive)
    no = np.bincount(ranks, weights * (1 - positive))
    return float(yes @ (no.cumsum() - no / 2) / (yes.sum() * no.sum()))
