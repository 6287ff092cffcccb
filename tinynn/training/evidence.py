"""Levenberg-Marquardt with the weight decay estimated from the data, by MacKay's evidence rule.

The evidence is the probability of the targets, given the network's shape and the decays. It needs
no held-out rows, but holds only if the rows' noise is independent.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .._native.network import NativeNetwork
from ..arrays import Array
from . import levenberg, matrices
from .losses import Dataset

_FIRST_DECAY = 3e-6
# The rule takes the model to be linear. A network overfits more readily, so it needs more decay.
_DECAY_FACTOR = 3
# In one iteration. A quick rise would switch off an input before its effect had been found.
_MOST_RISE, _MOST_FALL = 2, 10
_WIDEST_RATIO = 1e4  # of one group's decay to the overall one
_RESOLUTION = 1e-14  # of the curvature, as a share of its largest value
_TOLERATED_ROUNDING = 1e-6  # of the outputs; at this much, its penalty equals the loss
_TINY = 1e-30


@dataclass
class EvidenceState(levenberg.State):
    decays: Array | None = None  # of each input's weights, the first biases, and each later layer
    cost: float = math.inf  # -log(evidence) for each target value, which moves like log(error)


class EvidenceSolver(levenberg.Solver):
    """The decays vanish on exact data, regularise on noisy data, and switch off unused inputs."""

    state: EvidenceState

    def __init__(
        self, network: NativeNetwork, data: Dataset, distinct: int, state: EvidenceState
    ) -> None:
        """`distinct` counts the rows without their copies."""
        super().__init__(network, data, 0, state, float64=True)
        inputs, *layers = network.sizes
        counts = [layers[0]] * (inputs + 1) + [(a + 1) * b for a, b in pairwise(layers)]
        self._groups = np.repeat(np.arange(len(counts)), counts)
        self._values = distinct * layers[-1]
        if state.decays is None:
            state.decays = np.full(len(counts), _FIRST_DECAY)
        self._decay = state.decays[self._groups]

    def _after_step(self, curvature: Array, factor: Array, damping: Array) -> None:
        state, groups = self.state, self._groups
        assert state.decays is not None
        prior = self._decay + _RESOLUTION * curvature.diagonal().max()
        complexity = matrices.log_determinant(curvature, prior) - float(np.log(prior).sum())
        state.cost = (math.log(self.objective + _TINY) + complexity / self._values) / 2

        # For each parameter, the share that the data decide rather than the decay.
        determined = 1 - np.einsum("ij,ij->j", factor, factor) * (damping + self._decay)
        determined = determined.clip(_TINY)
        squares = np.square(self.network.parameters, dtype=float) + _TINY
        overall = determined.sum() / squares.sum()
        precisions = np.bincount(groups, determined) / np.bincount(groups, squares)
        precisions = precisions.clip(overall / _WIDEST_RATIO, overall * _WIDEST_RATIO)
        wanted = _DECAY_FACTOR * precisions * self.loss / max(self._values - determined.sum(), 1)
        state.decays = wanted.clip(state.decays / _MOST_FALL, state.decays * _MOST_RISE)
        # Large weights that cancel fit well in float64, but the exports compute in float32.
        rounding = levenberg.ROUNDING * curvature.diagonal() / _TOLERATED_ROUNDING**2
        self._decay = state.decays[groups] + self.loss * rounding
