"""Makes a network from the weights of others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array
from ..network import Network


def rebuilt(network: Network, weights: Sequence[Any], biases: Sequence[Any]) -> Network:
    """A network with the same activations, and the sizes of the given layers."""
    *hidden, output = network.activations
    result = Network([weights[0].shape[1], *map(len, biases)], hidden, output, network.seed)
    for own, given in zip((*result.weights, *result.biases), (*weights, *biases), strict=True):
        own[:] = given
    return result


def widen(network: Network, wider: Network) -> None:
    """Makes `wider` the same function: new neurons start with zero outgoing weights."""
    for k, weights in enumerate(network.weights):
        outputs, inputs = weights.shape
        wider.weights[k][:outputs] = 0
        wider.weights[k][:outputs, :inputs] = weights
        wider.biases[k][:outputs] = network.biases[k]


def reach(network: Network) -> Array:
    """Roughly how much a squared change in each of the first layer's neurons moves the outputs."""
    squares = np.ones(network.sizes[-1])
    for weights in network.weights[:0:-1]:
        squares = squares @ weights**2
    return squares


def with_first_layer(network: Network, weights: Array) -> Network:
    """A network with other weights on its inputs."""
    return rebuilt(network, [weights, *network.weights[1:]], network.biases)
