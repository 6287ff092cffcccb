"""Ridge regression, with its penalty chosen by generalised cross-validation (GCV)."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..network import Network

MOST_FEATURES = 1000  # a fit costs the cube of it
_PENALTIES = np.logspace(-12, 2, 29)  # beside the features' variances, which are about 1


class Linear(NamedTuple):
    slopes: Floats  # (features, outputs)
    intercepts: Floats

    def outputs(self, inputs: Array) -> Floats:
        return np.asarray(inputs @ self.slopes + self.intercepts)

    def as_network(self) -> Network:
        network = Network(self.slopes.shape, output="identity")
        network.weights[0][:] = self.slopes.T
        network.biases[0][:] = self.intercepts
        return network


def fit_ridge(inputs: Array, values: Array, weights: Floats, least_penalty: float = 0) -> Linear:
    """Fit (rows, outputs) values from (rows, features) inputs, by weighted least squares."""
    weights = weights / weights.sum()
    input_means = weights @ inputs
    value_means = weights @ values
    roots = np.sqrt(weights)[:, None]
    X = (inputs - input_means) * roots
    y = (values - value_means) * roots

    variances, directions = _principal_axes(X)
    covariances = directions.T @ (X.T @ y)
    penalties = np.maximum(_PENALTIES, least_penalty)
    shrinkage = 1 / (variances + penalties[:, None])  # (penalties, directions)
    explained = (2 * shrinkage - variances * shrinkage**2) @ np.square(covariances).sum(axis=1)
    # The difference of two nearly equal sums is rounding, below which no fit counts as closer.
    total = np.square(y).sum()
    residuals = np.maximum(total - explained, _PENALTIES[0] * total)
    spare_rows = len(X) - 1 - shrinkage @ variances
    errors = np.where(spare_rows > 1 / 2, residuals / np.maximum(spare_rows, 1 / 2) ** 2, np.inf)
    best = int(errors.argmin())
    slopes = directions @ (shrinkage[best, :, None] * covariances)
    return Linear(slopes, value_means - input_means @ slopes)


def _principal_axes(X: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues and eigenvectors of X.T @ X, through the smaller side of X."""
    if X.shape[1] > len(X):
        _, singular_values, directions = np.linalg.svd(X, full_matrices=False)
        return singular_values**2, directions.T
    variances, directions = np.linalg.eigh(X.T @ X)
    return variances.clip(0), directions
