"""Layers as one flat list of parameters, in the order of `tinynn.Network.parameters`."""

from collections.abc import Sequence

from .inputs import Vector
from .layers import Layer


def flatten(layers: list[Layer]) -> Vector:
    """Layer by layer: every neuron's first weight, every neuron's second, ..., the biases."""
    flat: Vector = []
    for layer in layers:
        for weights_of_one_input in zip(*layer.weights):
            flat += weights_of_one_input
        flat += layer.biases
    return flat


def unflatten(flat: Vector, sizes: Sequence[int], activations: Sequence[str]) -> list[Layer]:
    layers, start = [], 0
    for inputs, outputs, activation in zip(sizes, sizes[1:], activations):
        end = start + inputs * outputs
        weights = [flat[start + neuron : end : outputs] for neuron in range(outputs)]
        start = end + outputs
        layers.append(Layer(weights, flat[end:start], activation))
    return layers
