"""The table of losses. A new one needs an entry here and a case in csrc/kernels/losses.h."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .library import lib

_SMALLEST = float(np.finfo(np.float32).tiny)  # the core takes anything smaller for 0


class Targets(NamedTuple):
    """What the loss of a constant depends on. Class numbers count as rows with a single 1."""

    y: Array
    weights: Array | None
    rows: Array | None  # those in use
    means: list[float]  # one for each output
    variance: float  # averaged over the outputs
    softmax: bool

    def in_use(self) -> tuple[Array, Array]:
        """A float64 copy of the rows in use, as (rows, outputs), and their weights."""
        rows = slice(None) if self.rows is None else self.rows
        y = self.y[rows].astype(np.float64)
        if y.shape[1] != len(self.means):
            y = (y == np.arange(len(self.means))) * 1.0
        return y, np.ones(len(y)) if self.weights is None else self.weights[rows].astype(np.float64)


def _entropy(targets: Targets) -> float:
    means = targets.means
    shares = means if targets.softmax else means + [1 - mean for mean in means]
    total = -sum(share * math.log(share) for share in shares if share > 0)
    return total if targets.softmax else total / len(means)


def _distance_from_median(targets: Targets) -> float:
    y, weights = targets.in_use()
    for column in y.T:
        order = column.argsort()
        column -= column[order[weights[order].cumsum().searchsorted(weights.sum() / 2)]]
    return float(np.average(np.abs(y).mean(axis=1), weights=weights))


def _poisson_deviance(targets: Targets) -> float:
    y, weights = targets.in_use()
    ratios = np.maximum(y, _SMALLEST) / np.maximum(targets.means, _SMALLEST)
    return max(0.0, float(np.average((y * np.log(ratios)).mean(axis=1), weights=weights)))


def _gamma_deviance(targets: Targets) -> float:
    y, weights = targets.in_use()
    return max(0.0, float(np.average(np.log(targets.means / y).mean(axis=1), weights=weights)))


@dataclass(frozen=True)
class Loss:
    code: int
    constant: Callable[[Targets], float]  # the loss of the best constant prediction
    outputs: tuple[str, ...] = ()  # the last activations that suit it, if not all do
    meaning: str = ""  # of those outputs
    low: float = -math.inf  # the range of its targets
    high: float = math.inf
    span: str = ""  # that range in words


_PROBABILITY = ("sigmoid", "softmax"), "probabilities"
_LOG_MEAN = ("identity",), "the logarithm of the mean"
LOSSES = {
    "mse": Loss(lib.TNN_MSE, lambda targets: targets.variance),
    "mae": Loss(lib.TNN_MAE, _distance_from_median),
    "cross_entropy": Loss(lib.TNN_CROSS_ENTROPY, _entropy, *_PROBABILITY, 0, 1, "from 0 to 1"),
    "poisson": Loss(lib.TNN_POISSON, _poisson_deviance, *_LOG_MEAN, 0, span="of 0 or more"),
    "log": Loss(lib.TNN_LOG, _gamma_deviance, *_LOG_MEAN, _SMALLEST, span="above 0"),
}
