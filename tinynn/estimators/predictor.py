"""Runs an encoder and its networks, a block of rows at a time."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..network import Ensemble, Network
from ..tables.encoder import Encoder
from .options import thread_count

_BLOCK = 2**19  # features encoded at a time in prediction, so that they stay in the cache


@dataclass(frozen=True, eq=False)
class Predictor:
    """From a table to the mean output of some networks."""

    encoder: Encoder
    networks: list[Network]
    _ensemble: Ensemble = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_ensemble", Ensemble(self.networks))

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.encoder, self.networks)

    def outputs(self, cells: NDArray[Any], n_jobs: Any) -> NDArray[Any]:
        """(rows, outputs), for a matrix from `encoder.cells`."""
        features, forward = self.encoder.features, self._ensemble.forward
        if len(cells) == 1:
            return forward(features(cells))
        threads = thread_count(n_jobs)
        blocks = self._blocks(len(cells))
        return np.concatenate([forward(features(cells, rows), threads) for rows in blocks])

    def slopes(self, cells: NDArray[Any], n_jobs: Any) -> NDArray[np.float64]:
        """d outputs / d columns: (rows, outputs, training columns)."""
        encoder, threads = self.encoder, None if len(cells) == 1 else thread_count(n_jobs)
        slopes = np.zeros((len(cells), self.networks[0].sizes[-1], len(encoder.columns)))
        used = slice(None) if len(encoder.positions) == slopes.shape[2] else encoder.positions
        for rows in self._blocks(len(cells)):
            by_feature = self._ensemble.jacobian(encoder.features(cells, rows), threads)
            slopes[rows, :, used] = encoder.encoding.chain(cells[rows], by_feature)
        return slopes

    def _blocks(self, rows: int) -> list[slice]:
        # An odd multiple of 32 rows fills whole vectors, and spreads the columns over the cache.
        step = max(_BLOCK // self.encoder.encoding.features // 32 | 1, 3) * 32
        return [slice(start, start + step) for start in range(0, rows, step)]
