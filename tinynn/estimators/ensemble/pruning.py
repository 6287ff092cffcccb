"""Finds the inputs that an ensemble can do without, so that it predicts faster."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ...arrays import Rows
from ...network import Ensemble
from ..problem import Problem, Solution
from ..rewiring import reach, rebuilt

_NEGLIGIBLE = 0.002  # of the held-out error: the change in the outputs that a cut may make
_TRIALS = 5


def pruned(problem: Problem, ensemble: Solution, rows: Rows) -> Solution:
    """Without as many of the spare features and curves as barely change its outputs on the rows."""
    networks, count = ensemble.networks, len(ensemble.used)
    spare = np.append(problem.spare, np.ones(len(ensemble.curves), bool))
    if not spare.any():
        return ensemble
    inputs = problem.inputs(rows, ensemble.used, ensemble.curves)
    mean, forward, task = inputs.mean(axis=0), Ensemble(networks).forward, problem.task
    shares = sum(reach(net) @ net.weights[0] ** 2 for net in networks) * inputs.var(axis=0)
    order = np.argsort(shares, kind="stable")[:-1]  # a network needs an input
    order = order[spare[order]]
    before = task.expected(forward(inputs, 1))
    allowed = (
        _NEGLIGIBLE
        * np.square(
            task.residuals(problem.targets[ensemble.held_out.rows], ensemble.held_out.outputs)
        )
        .sum(axis=1)
        .mean()
    )

    kept, low, high = (
        np.ones(len(spare), bool),
        int((shares[order] == 0).sum()),
        len(order) + 1,
    )
    for _ in range(_TRIALS):  # a bisection for the number to cut
        middle = (low + high) // 2
        trial = inputs.copy()
        trial[:, order[:middle]] = mean[order[:middle]]
        change = np.square(task.residuals(before, forward(trial, 1))).sum(axis=1).mean()
        low, high = (middle, high) if change <= allowed else (low, middle)
    kept[order[:low]] = False
    smaller = []
    for network in networks:
        (first, *weights), (bias, *biases) = network.weights, network.biases
        bias = bias + first[:, ~kept] @ mean[~kept]
        smaller.append(rebuilt(network, [first[:, kept], *weights], [bias, *biases]))
    curves = list(compress(ensemble.curves, kept[count:]))
    return replace(ensemble, networks=smaller, used=kept[:count], curves=curves)
