"""What a network is trained toward, which is not always the task's own targets.

A network learns best from values of deviation 1, and may have to learn only what a linear path
leaves over. A loss that its solver lacks is reached by iteratively reweighted least squares (IRLS).
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Array, Floats
from ..network import Network
from .model.rewiring import rescaled

_LEAST_SCALE = 1e-7  # of scaled targets; below it lies float32's rounding


@dataclass(frozen=True)
class Objective:
    """The network learns `targets`, and its outputs times `scale` plus `center` are the task's."""

    targets: Array
    weights: Floats
    loss: str
    center: Any = 0
    scale: Any = 1

    @classmethod
    def standardised(cls, values: Array, weights: Floats, loss: str, rows: int) -> Objective:
        """Scale the values so that the first `rows`, which train, have mean 0 and deviation 1."""
        own = values[:rows].astype(np.float64)
        center = np.average(own, axis=0, weights=weights[:rows])
        variance = np.average((own - center) ** 2, axis=0, weights=weights[:rows])
        scale = np.sqrt(variance).clip(_LEAST_SCALE)
        return cls(values, weights, loss, center, scale).toward(values, weights)

    def toward(self, values: Array, weights: Floats) -> Objective:
        """Return the objective of other values, on the same scale."""
        targets = ((values - self.center) / self.scale).astype(np.float32)
        weights = (weights / weights.max()).clip(_LEAST_SCALE**2)
        return replace(self, targets=targets, weights=weights)

    def unscaled(self, network: Network) -> Network:
        """Return a copy of a trained network that gives the task's outputs."""
        return rescaled(network, self.scale, self.center)
