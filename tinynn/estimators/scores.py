"""The two scores that tinynn reports: accuracy for classes and R² for numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def accuracy(actual: ArrayLike, predicted: ArrayLike, weights: NDArray[Any] | None = None) -> float:
    """The share of rows whose class is right."""
    return float(np.average(np.asarray(actual) == np.asarray(predicted), weights=weights))


def r2(actual: ArrayLike, predicted: ArrayLike, weights: NDArray[Any] | None = None) -> float:
    """The share of the variance that is explained, averaged over the targets.

    A target with no variance scores 1 if it is predicted exactly, else 0.
    """
    truth = np.asarray(actual, np.float64)
    truth = truth.reshape(len(truth), -1)
    errors = np.asarray(predicted, np.float64).reshape(truth.shape) - truth
    shifted = truth - truth[0]  # makes a constant target exactly 0
    deviations = shifted - np.average(shifted, axis=0, weights=weights)
    largest = np.abs(deviations).max(axis=0)
    varies = largest > 0
    unit = np.where(varies, largest, 1.0)  # keeps the squares from overflowing
    unexplained = np.average((errors / unit) ** 2, axis=0, weights=weights)
    variance = np.average((deviations / unit) ** 2, axis=0, weights=weights)
    shares = np.divide(unexplained, variance, out=(unexplained > 0) * 1.0, where=variance > 0)
    return float(1 - shares.mean())


def differences(targets: NDArray[Any], outputs: NDArray[Any]) -> NDArray[np.float64]:
    """Each output less what it should be, for (rows, targets) numbers or (rows,) class numbers."""
    errors = outputs.astype(np.float64)
    if targets.ndim == 1 and outputs.shape[1] > 1:
        errors[np.arange(len(targets)), targets] -= 1
    else:
        errors -= targets.reshape(errors.shape)
    return errors


def squared_errors(targets: NDArray[Any], outputs: NDArray[Any]) -> NDArray[np.float64]:
    """Each row's squared error."""
    errors = differences(targets, outputs)
    return np.einsum("ij,ij->i", errors, errors)  # type: ignore[no-any-return]
