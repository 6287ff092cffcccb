"""Finds the inputs that an ensemble can do without, so that it predicts faster."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ...arrays import Rows
from ...network import Ensemble
from ..problem import Problem, Solution
from ..rewiring import reach, with_first_layer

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
    before, (judged, outputs) = task.expected(forward(inputs, 1)), ensemble.held_out
    allowed = (
        _NEGLIGIBLE * np.square(task.residuals(problem.targets[judged], outputs)).sum(1).mean()
    )
    low, high = int((shares[order] == 0).sum()), len(order) + 1
    for _ in range(_TRIALS):  # a bisection for the number to cut
        middle = (low + high) // 2
        trial = inputs.copy()
        trial[:, order[:middle]] = mean[order[:middle]]
        change = np.square(task.residuals(before, forward(trial, 1))).sum(axis=1).mean()
        low, high = (middle, high) if change <= allowed else (low, middle)
    kept = ~np.isin(np.arange(len(spare)), order[:low])
    firsts = ((network, network.weights[0]) for network in networks)
    smaller = [with_first_layer(n, w[:, kept], w[:, ~kept] @ mean[~kept]) for n, w in firsts]
    curves = list(compress(ensemble.curves, kept[count:]))
    return replace(ensemble, networks=smaller, used=kept[:count], curves=curves)
