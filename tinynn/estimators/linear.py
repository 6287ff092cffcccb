"""A linear path beside the networks, which learn only what it leaves over."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .problem import HeldOut, Problem, Solution
from .rewiring import rebuilt

_MOST_ROWS = 20_000
_RIDGE = 1e-3  # for each row


def around_trend(problem: Problem, solve: Callable[[Problem], Solution]) -> Solution:
    """Trend features go on without end, so they take the linear path and no network sees them."""
    trend = problem.encoder.encoding.roles == "trend"
    if not trend.any():
        return solve(problem)
    slopes = _slopes(problem) * trend[:, None]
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


def _slopes(problem: Problem) -> NDArray[np.float64]:
    """(features, outputs), by ridge regression on all the smooth features together."""
    rows, smooth = problem.split.learning, problem.smooth
    rows = rows[:: len(rows) // _MOST_ROWS + 1]
    weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
    inputs = problem.features[rows][:, smooth].astype(np.float64)
    inputs -= np.average(inputs, axis=0, weights=weights)
    weighted = inputs.T * (weights / weights.sum())
    slopes = np.zeros((len(smooth), problem.task.outputs))
    slopes[smooth] = np.linalg.solve(
        weighted @ inputs + _RIDGE * np.eye(smooth.sum()), weighted @ problem.targets[rows]
    )
    return slopes
