"""Layers of neurons: values flow forward through them, and slopes flow back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .activations import activate, pull_back
from .inputs import Matrix, Vector
from .neuron import weighted_sum


@dataclass
class Layer:
    weights: Matrix  # one row for each neuron
    biases: Vector
    activation: Any  # a name, or a function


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


def forward(layers: list[Layer], row: Vector) -> tuple[Matrix, Matrix]:
    """Each layer's weighted sums, and the values: the row itself, then each layer's outputs."""
    sums, values = [], [row]
    for layer in layers:
        sums.append([weighted_sum(w, b, values[-1]) for w, b in zip(layer.weights, layer.biases)])
        values.append(activate(layer.activation, sums[-1]))
    return sums, values


def backward(
    layers: list[Layer], sums: Matrix, values: Matrix, slopes: Vector
) -> tuple[Vector, Vector]:
    """Backpropagation. From slopes by the last layer's sums, those by parameters and by inputs."""
    by_parameters: Vector = []
    for k in reversed(range(len(layers))):
        # A weight matters as much as its input times its neuron's slope. A bias's input is 1.
        by_parameters[:0] = [value * slope for value in [*values[k], 1.0] for slope in slopes]
        # An input matters through every neuron that it feeds.
        slopes = [weighted_sum(fed, 0.0, slopes) for fed in zip(*layers[k].weights)]
        if k > 0:
            slopes = pull_back(layers[k - 1].activation, sums[k - 1], values[k], slopes)
    return by_parameters, slopes
