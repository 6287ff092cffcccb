"""Runs an encoder and its networks, a block of rows at a time."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..._native.encode import CellPredictor, Float64Predictor
from ...arrays import Array, Floats
from ...network import Ensemble, Network
from ...tables.encoder import Encoder
from ..options import thread_count

_BLOCK = 2**19  # features encoded at a time in prediction, so that they stay in the cache
_VECTOR_ROWS = 32


@dataclass(frozen=True, eq=False)
class Predictor:
    """Turns a table's cells into the mean output of some networks.

    With `float64` it is smooth enough for finite differences, and slower on many rows.
    """

    encoder: Encoder
    networks: list[Network]
    float64: bool = False
    _ensemble: Ensemble = field(init=False, repr=False)
    _doubles: Float64Predictor = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_ensemble", Ensemble(self.networks))
        if self.float64:
            natives = [network._native for network in self.networks]
            doubles = Float64Predictor(natives, self.encoder.encoding)
            object.__setattr__(self, "_doubles", doubles)

    def __reduce__(self) -> tuple[Any, ...]:
        return Predictor, (self.encoder, self.networks, self.float64)

    def to_dict(self) -> dict[str, Any] | None:
        """Return what it holds besides its encoder and networks."""
        return None

    def outputs(self, cells: Array, n_jobs: Any) -> Array:
        """Return (rows, outputs), for a matrix from `encoder.cells`."""
        if self.float64:
            if len(cells) == 1:
                return self._in_float64(cells)
            return np.concatenate([self._in_float64(cells, r) for r in self._blocks(len(cells))])
        outputs = self._tabled.forward(cells, 1 if len(cells) == 1 else thread_count(n_jobs))
        if outputs is None:
            self.encoder.refuse(cells)
        return outputs

    def slopes(self, cells: Array, n_jobs: Any) -> Floats:
        """Return d outputs / d columns: (rows, outputs, training columns)."""
        encoder, threads = self.encoder, None if len(cells) == 1 else thread_count(n_jobs)
        slopes = np.zeros((len(cells), self.networks[0].sizes[-1], len(encoder.columns)))
        used = slice(None) if len(encoder.positions) == slopes.shape[2] else encoder.positions
        for rows in self._blocks(len(cells)):
            if self.float64:
                by_feature = self._in_float64(cells, rows, jacobian=True)
            else:
                by_feature = self._ensemble.jacobian(encoder.features(cells, rows), threads)
            slopes[rows, :, used] = encoder.encoding.chain(cells[rows], by_feature)
        return slopes

    @cached_property
    def _tabled(self) -> CellPredictor:
        table = self.encoder.lookup_table
        natives = [network._native for network in self.networks]
        return CellPredictor(natives, table.locator, table.lookup)

    def _in_float64(self, cells: Array, rows: slice = slice(None), jacobian: bool = False) -> Array:
        try:
            return self._doubles.forward(cells[rows], jacobian)
        except ValueError:
            self.encoder.features(cells, rows)  # which names an infinite cell
            raise

    def _blocks(self, rows: int) -> list[slice]:
        # An odd number of whole vectors spreads the columns over the cache.
        vectors = max(_BLOCK // self.encoder.encoding.features // _VECTOR_ROWS, 2) | 1
        step = vectors * _VECTOR_ROWS
        return [slice(start, start + step) for start in range(0, rows, step)]
