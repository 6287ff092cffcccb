"""Takes from a trained team the inputs and neurons that it can do without, to predict faster."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .members import Member, outputs_of
from .rewiring import reach, rebuilt, with_first_layer

# Squared changes in the outputs that one cut may make, as shares of the team's squared error.
_NEGLIGIBLE = 0.005
_NOISE_IN_NEURONS, _NOISE_IN_INPUTS = 0.04, 0.5  # only if the held-out error does not rise
_SHARES_TO_CUT = (0.95, 0.87, 0.75, 0.5, 0.25)  # of the spare inputs
_MOST_ROWS = 20_000  # that the neurons are watched on
_NEURONS_AT_A_TIME = 8
_RIDGE = 1e-3  # of the layer's mean variance, so that a nearly dead neuron stands in for none


class Pruner:
    """Makes the deepest cuts that barely change the outputs on each member's held-out rows."""

    def __init__(
        self,
        team: Sequence[Member],
        inputs: NDArray[np.float32],
        judging: Sequence[NDArray[np.intp]],
        error_of: Callable[[NDArray[np.float32]], float],
    ) -> None:
        self._team = list(team)
        self._sample = inputs[:: -(-len(inputs) // _MOST_ROWS)]
        self._judged = [inputs[rows] for rows in judging]
        self._error_of = error_of

    def cut_inputs(self, spare: NDArray[np.bool_]) -> tuple[list[Member], NDArray[np.bool_]]:
        """The team with the spare inputs that weigh least silenced, and the inputs left."""
        networks, variances = [member.network for member in self._team], self._sample.var(axis=0)
        weights = np.array([reach(net) @ net.weights[0] ** 2 * variances for net in networks])
        orders = np.argsort([*weights, weights.sum(axis=0)], kind="stable")
        *own, shared = (order[spare[order]] for order in orders)
        kept = np.ones_like(spare)
        for share in _SHARES_TO_CUT if len(shared) else ():
            count = int(share * len(shared))
            # The team's ranking has seen every row, so only a member's own can be judged fairly.
            trial = self._with(
                [_silenced(net, order[:count]) for net, order in zip(networks, own, strict=True)]
            )
            gains = self._error_of(outputs_of(trial)) <= self._error_of(outputs_of(self._team))
            pruned = self._with([_silenced(network, shared[:count]) for network in networks])
            if self._harmless(pruned, _NOISE_IN_INPUTS if gains else _NEGLIGIBLE):
                self._team, kept[shared[:count]] = pruned, False
                break
        return self._team, kept

    def cut_neurons(self) -> list[Member]:
        """The team with each hidden layer narrowed, from the last to the first."""
        networks = [member.network for member in self._team]
        moments = [list(map(_moments, net.layer_outputs(self._sample)[:-1])) for net in networks]
        for layer in reversed(range(len(moments[0]))):
            means, covariances = map(np.array, zip(*(m[layer] for m in moments), strict=True))
            networks = [member.network for member in self._team]
            for pruned in map(self._with, _narrower(networks, layer, means, covariances)):
                if self._harmless(pruned, _NOISE_IN_NEURONS):
                    self._team = pruned
                    break
        return self._team

    def _with(self, networks: Sequence[Network]) -> list[Member]:
        return [
            replace(member, network=network, outputs=network.forward(rows, 1))
            for member, network, rows in zip(self._team, networks, self._judged, strict=True)
        ]

    def _harmless(self, pruned: Sequence[Member], noise: float) -> bool:
        before, after = outputs_of(self._team), outputs_of(pruned)
        change = float(np.square(after - before, dtype=np.float64).sum()) / len(before)
        error = self._error_of(before)
        return change <= error * (noise if self._error_of(after) <= error else _NEGLIGIBLE)


def _silenced(network: Network, inputs: NDArray[np.intp]) -> Network:
    result = with_first_layer(network, network.weights[0])
    result.weights[0][:, inputs] = 0  # the inputs are nearly centred, so the biases stand
    return result


def _moments(values: NDArray[np.float32]) -> tuple[NDArray[Any], NDArray[Any]]:
    centred = values.astype(np.float64)
    mean = centred.mean(axis=0)
    centred -= mean
    return mean, centred.T @ centred / len(values)


def _narrower(
    networks: Sequence[Network], layer: int, means: NDArray[Any], covariances: NDArray[Any]
) -> Iterator[list[Network]]:
    """The networks with ever more of a layer's neurons, which stand in for the others.

    The next neuron is the one that explains most of what the layer above still lacks.
    """
    team, width = np.arange(len(networks)), means.shape[1]
    above = np.array([network.weights[layer + 1].T for network in networks], np.float64)
    reaches = np.array([reach(network, layer + 1) for network in networks])
    ridge = _RIDGE * np.einsum("mii->m", covariances) / width + 1e-12
    covariances = covariances + ridge[:, None, None] * np.eye(width)
    wanted = covariances @ above  # each neuron's covariance with the sums above
    left, lacking = covariances.copy(), wanted.copy()
    chosen = np.zeros(means.shape, bool)
    for count in range(1, width - _NEURONS_AT_A_TIME + 1):
        variances = np.where(chosen, 1.0, np.einsum("mii->mi", left))
        gains = np.einsum("mij,mij,mj->mi", lacking, lacking, reaches) / variances
        best = np.where(chosen, -1.0, gains).argmax(axis=1)
        chosen[team, best] = True
        shares = (left[team, best] / variances[team, best, None])[:, :, None]
        lacking -= shares * lacking[team, best, None]
        left -= shares * left[team, best, None]
        if count % _NEURONS_AT_A_TIME:
            continue
        narrowed = []
        for at, (network, kept) in enumerate(zip(networks, chosen, strict=True)):
            merged = np.linalg.solve(covariances[at][kept][:, kept], wanted[at, kept])
            weights, biases = list(network.weights), list(network.biases)
            weights[layer : layer + 2] = weights[layer][kept], merged.T
            shift = means[at] @ above[at] - means[at, kept] @ merged
            biases[layer : layer + 2] = biases[layer][kept], biases[layer + 1] + shift
            narrowed.append(rebuilt(network, weights, biases))
        yield narrowed
