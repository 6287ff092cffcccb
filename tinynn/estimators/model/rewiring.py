"""Makes networks from the weights of others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...arrays import Array, Floats, Mask
from ...network import Network


def with_first_layer(network: Network, weights: Array, shift: Any = 0) -> Network:
    """Return a copy with other weights on its inputs, and `shift` added to its first biases."""
    *hidden_activations, output_activation = network.activations
    sizes = [weights.shape[1], *network.sizes[1:]]
    result = Network(sizes, hidden_activations, output_activation, network.seed)
    for own, given in zip(result.weights, (weights, *network.weights[1:]), strict=True):
        own[:] = given
    for own, given in zip(result.biases, network.biases, strict=True):
        own[:] = given
    result.biases[0][:] += shift
    return result


def with_more_inputs(network: Network, own_inputs: Mask) -> Network:
    """Return the same function of more inputs, among which `own_inputs` marks its present ones."""
    weights = np.zeros((network.sizes[1], len(own_inputs)), np.float32)
    weights[:, own_inputs] = network.weights[0]
    return with_first_layer(network, weights)


def for_raw_inputs(network: Network, means: Array) -> Network:
    """Return a copy that takes the inputs as they were before `means` were subtracted."""
    return with_first_layer(network, network.weights[0], -network.weights[0] @ means)


def rescaled(network: Network, gain: Any, shift: Any = 0) -> Network:
    """Return a copy whose last layer's sums are multiplied by `gain`, and then shifted."""
    result = with_first_layer(network, network.weights[0])
    result.weights[-1][:] *= np.reshape(gain, (-1, 1))
    result.biases[-1][:] = network.biases[-1] * gain + shift
    return result


def plus_linear_path(networks: Sequence[Network], path: Network) -> list[Network]:
    """Return networks whose mean is the mean of these networks plus the linear path.

    A model is always a plain mean, so the path joins it as one more member.
    """
    count = len(networks)
    scaled = [rescaled(network, (count + 1) / count) for network in networks]
    return [*scaled, rescaled(path, count + 1)]


def split_linear_path(networks: Sequence[Network]) -> tuple[list[Network], Network | None]:
    """Undo `plus_linear_path`, if the networks end with a linear path."""
    *others, last = networks
    if len(last.sizes) > 2 or not others or len(others[0].sizes) == 2:
        return list(networks), None
    scaled = [rescaled(network, len(others) / len(networks)) for network in others]
    return scaled, rescaled(last, 1 / len(networks))


def widen(network: Network, wider: Network) -> None:
    """Make `wider` the same function. Its new neurons start with zero outgoing weights."""
    for layer, weights in enumerate(network.weights):
        outputs, inputs = weights.shape
        wider.weights[layer][:outputs] = 0
        wider.weights[layer][:outputs, :inputs] = weights
        wider.biases[layer][:outputs] = network.biases[layer]


def sensitivity(network: Network) -> Floats:
    """Return roughly how far the outputs move with each of the first layer's neurons."""
    squares = np.ones(network.sizes[-1])
    for weights in reversed(network.weights[1:]):
        squares = squares @ weights**2
    return np.sqrt(squares)
