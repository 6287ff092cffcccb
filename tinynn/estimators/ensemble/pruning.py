"""Finds the inputs that a trained team can do without, so that it predicts faster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ...network import Network
from ..problem import Problem
from ..rewiring import reach, with_first_layer
from ..splits.split import Rows
from .members import Member, outputs_of

# Squared changes in the outputs that a cut may make, as shares of the team's error.
_NEGLIGIBLE = 0.005
_NOISE = 0.5  # only if the held-out error does not rise
_SHARES_TO_CUT = (0.95, 0.87, 0.75, 0.5, 0.25)  # of the spare inputs
_MOST_ROWS = 20_000  # that the inputs' variances are taken on


def prune_inputs(
    problem: Problem, team: list[Member], seen: NDArray[np.bool_], judging: Sequence[Rows]
) -> tuple[list[Member], NDArray[np.bool_]]:
    """The team with zero weights on the spare inputs that matter least, and the features left.

    It makes the deepest cut that barely changes the outputs on each member's held-out rows.
    """
    features, spare, kept = problem.features, problem.spare[seen], seen.copy()
    if not spare.any():
        return team, kept
    judged, inputs = np.concatenate(judging), [features[rows][:, seen] for rows in judging]
    variances = features[:: -(-len(features) // _MOST_ROWS)].var(axis=0)[seen]
    networks = [member.network for member in team]
    weights = np.array([reach(net) @ net.weights[0] ** 2 * variances for net in networks])
    orders = np.argsort([*weights, weights.sum(axis=0)], kind="stable")
    *own, shared = (order[spare[order]] for order in orders)

    def without(cuts: Sequence[Rows]) -> list[Member]:
        return [
            replace(member, network=network, outputs=network.forward(rows, 1))
            for member, network, rows in zip(
                team, map(_zeroed, networks, cuts), inputs, strict=True
            )
        ]

    before = outputs_of(team)
    error = problem.error(judged, before)
    for share in _SHARES_TO_CUT:
        count = int(share * len(shared))
        # The team's ranking has seen every row, so only a member's own can be judged fairly.
        trial = without([order[:count] for order in own])
        pruned = without([shared[:count]] * len(team))
        gains = max(problem.error(judged, outputs_of(each)) for each in (trial, pruned)) <= error
        change = np.square(outputs_of(pruned) - before, dtype=np.float64).sum() / len(before)
        if change <= error * (_NOISE if gains else _NEGLIGIBLE):
            kept[np.flatnonzero(seen)[shared[:count]]] = False
            return pruned, kept
    return team, kept


def _zeroed(network: Network, inputs: Rows) -> Network:
    result = with_first_layer(network, network.weights[0])
    result.weights[0][:, inputs] = 0  # the inputs are nearly centred, so the biases stand
    return result
