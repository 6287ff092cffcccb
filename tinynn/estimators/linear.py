"""A linear path beside the networks, which learn only what it leaves over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .problem import HeldOut, Problem, Solution
from .rewiring import rebuilt
from .splits.split import Rows
from .tasks.task import Floats

_MOST_ROWS = 20_000
_RIDGE = 1e-3  # for each row


def around_trend(problem: Problem, solve: Callable[[Problem], Solution]) -> Solution:
    """Trend features go on without end, so they take the linear path and no network sees them."""
    trend = problem.encoder.encoding.roles == "trend"
    if not trend.any():
        return solve(problem)
    slopes = ridge(problem, problem.smooth, problem.split.learning)[0] * trend[:, None]
    offsets = problem.features[:, trend] @ slopes[trend]
    residuals = problem.targets - offsets
    scale = residuals[problem.split.learning].std(axis=0).clip(1e-6)
    rest = solve(replace(problem.keep(~trend), targets=(residuals / scale).astype(np.float32)))

    used, places = trend.copy(), np.flatnonzero(~trend)
    used[places] = rest.used
    curves = {int(places[at]): np.zeros(len(trend)) for at in rest.curves}
    for at, curve in rest.curves.items():
        curves[places[at]][places] = curve
    # The path is one more member of the mean, so every member is scaled to make that a sum.
    count, networks = len(rest.networks), []
    for network in rest.networks:
        weights, biases, gain = list(network.weights), list(network.biases), scale * (1 + 1 / count)
        weights[-1], biases[-1] = weights[-1] * gain[:, None], biases[-1] * gain
        first = np.zeros((len(biases[0]), used.sum()))
        first[:, ~trend[used]] = weights[0]
        networks.append(rebuilt(network, [first, *weights[1:]], biases))
    path = Network([int(used.sum()), len(scale)], output="identity")
    path.weights[0][:] = (count + 1) * slopes[used].T
    rows, outputs = rest.held_out
    held_out = HeldOut(rows, outputs * scale + offsets[rows])
    return replace(rest, networks=[*networks, path], held_out=held_out, used=used, curves=curves)


def ridge(problem: Problem, features: NDArray[np.bool_], rows: Rows) -> tuple[Floats, Floats]:
    """Slopes, (all features, outputs), and intercepts, from these features of these rows."""
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    weights, targets = weights / weights.sum(), problem.targets[rows]
    inputs = problem.features[rows][:, features].astype(np.float64)
    mean = weights @ inputs
    inputs -= mean
    weighted, slopes = inputs.T * weights, np.zeros((len(features), problem.task.outputs))
    gram = weighted @ inputs + _RIDGE * np.eye(len(mean))
    slopes[features] = np.linalg.solve(gram, weighted @ targets)
    return slopes, weights @ targets - mean @ slopes[features]
