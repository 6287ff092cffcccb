"""The Regressor's solver="lm": one smooth network, fitted closely."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .columns import UNCLIPPED
from .problem import Options, Problem, Solution
from .ramps import Shape, binary_scale, deviation_of


def shape(options: Options, values: NDArray[np.float64], rows: int, columns: int) -> Shape:
    """Plain centring and scaling of a column's sorted values: no kinks and no clipping."""
    deviation = deviation_of(values)
    center, scale = binary_scale(float(values[0] + (values - values[0]).mean()), deviation)
    return Shape(center, scale, [[(-UNCLIPPED, UNCLIPPED, 1 / (deviation * scale))]], [])


def solve(options: Options, problem: Problem) -> Solution:
    features, targets = problem.features, problem.targets
    hidden = (32,) if options.hidden is None else options.hidden
    sizes = [features.shape[1], *hidden, targets.shape[1]]
    network = Network(sizes, options.activation or "tanh", "identity", options.seed)
    history = network.fit(
        features,
        targets,
        epochs=options.steps or 200,
        optimizer="lm",
        sample_weight=problem.weights,
        progress=options.progress,
        warn=False,
    )
    reason = f"Levenberg-Marquardt made {history.steps:,} steps."
    rows = np.arange(len(features))
    return Solution([network], [history], reason, rows, network.forward(features), held_out=False)
