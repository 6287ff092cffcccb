"""Makes a network from the weights of others."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..network import Network


def with_first_layer(network: Network, weights: Array, shift: Any = 0) -> Network:
    """A copy with other weights on its inputs, and `shift` added to its first biases."""
    *hidden, output = network.activations
    result = Network([weights.shape[1], *network.sizes[1:]], hidden, output, network.seed)
    layers = (weights, *network.weights[1:], network.biases[0] + shift, *network.biases[1:])
    for own, given in zip((*result.weights, *result.biases), layers, strict=True):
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
