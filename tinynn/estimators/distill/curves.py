"""Replaces the many pieces of each column with the few curves that trained networks draw with them.

A curve is a weighted sum of one column's pieces, so the encoder can make it as a single feature.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SPARE_CURVES = 20  # beyond one for each column with pieces
_FAINTEST = 1e-5  # of the variance that reaches the first layer
_DEVIATION, _STRONG = 0.5, 0.01  # a curve with a smaller share than this starts out smaller
_RIDGE = 1e-6


class Curves:
    """A student's inputs: the smooth features, and each curve in the place of one of its pieces.

    Args:
        sample: (rows, features), centred.
        smooth: (features,), False for a piece.
        columns: (features,), the column that each comes from.
        weights: (neurons, features), the first layers, each neuron scaled by how much it matters.
    """

    def __init__(
        self,
        sample: NDArray[np.float32],
        smooth: NDArray[np.bool_],
        columns: NDArray[np.intp],
        weights: NDArray[Any],
    ) -> None:
        self._involved = np.flatnonzero(np.isin(columns, columns[~smooth]))
        values = sample[:, self._involved].astype(np.float64)
        owners, pieces = columns[self._involved], ~smooth[self._involved]
        covariance = values.T @ values / len(values) + _RIDGE * np.eye(len(owners))
        covariance *= owners[:, None] == owners
        involved = weights[:, self._involved]
        shares, sums, trends = np.zeros(len(owners)), *np.zeros((2, *covariance.shape))
        for column in np.unique(owners):
            own, plain = (np.flatnonzero((owners == column) & kind) for kind in (pieces, ~pieces))
            # The smooth features stay, so only what they cannot follow needs a curve.
            crossed = covariance[plain[:, None], own]
            trend = np.linalg.solve(covariance[plain[:, None], plain], crossed)
            root = np.linalg.cholesky(covariance[own[:, None], own] - crossed.T @ trend)
            drawn = involved[:, own] @ root
            shares[own], directions = np.linalg.eigh(drawn.T @ drawn)
            sums[own[:, None], own] = np.linalg.solve(root.T, directions)
            trends[plain[:, None], own] = trend @ sums[own[:, None], own]
        shares /= np.einsum("ij,ij->j", weights, weights) @ sample.var(axis=0) + _RIDGE

        best = np.argsort(-shares, kind="stable")[: len(np.unique(owners)) + _SPARE_CURVES]
        best = best[shares[best] > _FAINTEST]
        deviations = _DEVIATION * np.minimum(shares[best] / _STRONG, 1) ** 0.25
        self.used = smooth.copy()
        self.used[self._involved[best]] = True
        places = (self.used.cumsum() - 1)[self._involved]
        self._places, self._plain_places = places[best], places[~pieces]
        self._sums, trends = sums[:, best] * deviations, trends[:, best] * deviations
        self._trends = trends[~pieces]
        self._residues = (self._sums - trends).astype(np.float32)
        # Least-squares estimates of the pieces, from the smooth features and from the curves.
        self._by_plain = np.linalg.solve(covariance[~pieces][:, ~pieces], covariance[~pieces])
        self._by_curve = self._residues.T @ covariance / deviations[:, None] ** 2

    def inputs(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """The inputs to train on, in which each curve lacks its trend: that trains faster."""
        inputs = features.T[self.used]
        inputs[self._places] = self._residues.T @ features.T[self._involved]
        return inputs.T

    def for_inputs(self, weights: NDArray[Any]) -> NDArray[Any]:
        """Weights that make nearly the same sums from `inputs` as these do from the features."""
        result, involved = weights[:, self.used], weights[:, self._involved]
        result[:, self._plain_places] = involved @ self._by_plain.T
        result[:, self._places] = involved @ self._by_curve.T
        return result

    def for_encoder(self, weights: NDArray[Any]) -> NDArray[Any]:
        """Weights that make the same sums from whole curves as these do from `inputs`."""
        result = weights.astype(np.float64)
        result[:, self._plain_places] -= weights[:, self._places] @ self._trends.T
        return result

    def sums(self) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
        """The features that the curves replace, and each curve's weight on every feature."""
        sums = np.zeros((len(self._places), len(self.used)))
        sums[:, self._involved] = self._sums.T
        return np.flatnonzero(self.used)[self._places], sums
