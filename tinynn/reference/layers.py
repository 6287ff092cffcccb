"""Layers of neurons: values flow forward through them, and slopes flow back.

These are the ideas of csrc/layer.c, for any number of layers. Read neuron.py first.
"""

from dataclasses import dataclass
from typing import Any

from .activations import activate, pull_back
from .inputs import Matrix, Vector
from .neuron import weighted_sum


@dataclass
class Layer:
    """Neurons that all read the same inputs."""

    weights: Matrix  # weights[n][i] joins input i to neuron n
    biases: Vector
    activation: Any  # a name, or a function


def forward(layers: list[Layer], row: Vector) -> tuple[Matrix, Matrix]:
    """Take one row through the layers: each layer's outputs are the next layer's inputs.

    It returns each layer's weighted sums, and the values: the row, then each layer's outputs.
    """
    sums = []
    values = [row]
    for layer in layers:
        inputs = values[-1]
        layer_sums = []
        for weights, bias in zip(layer.weights, layer.biases):
            layer_sums.append(weighted_sum(weights, bias, inputs))
        sums.append(layer_sums)
        values.append(activate(layer.activation, layer_sums))
    return sums, values


def parameter_slopes(inputs: Vector, deltas: Vector) -> Vector:
    """The slopes of one layer's weights, input by input, and then of its biases.

    A neuron's delta is how fast the loss rises with its sum. A weight moves the sum by as much
    as its input, and the bias moves it by 1.
    """
    slopes = []
    for value in inputs:
        for delta in deltas:
            slopes.append(delta * value)
    return slopes + deltas


def input_slopes(layer: Layer, deltas: Vector) -> Vector:
    """Each neuron hands its delta back to each input, through the weight that joins the two."""
    slopes = [0.0] * len(layer.weights[0])
    for weights, delta in zip(layer.weights, deltas):
        for i, weight in enumerate(weights):
            slopes[i] += delta * weight
    return slopes


def backward(
    layers: list[Layer], sums: Matrix, values: Matrix, deltas: Vector
) -> tuple[Vector, Vector]:
    """Backpropagation: the chain rule, from the last layer's deltas back to the first layer.

    `sums` and `values` are from `forward`. It returns the slopes of all the parameters, first
    layer first, and the slopes of the row's inputs.
    """
    gradient: Vector = []
    for k in reversed(range(len(layers))):
        inputs = values[k]
        gradient = parameter_slopes(inputs, deltas) + gradient
        slopes = input_slopes(layers[k], deltas)
        if k > 0:  # these inputs are outputs of the layer before, so go through its activation
            deltas = pull_back(layers[k - 1].activation, sums[k - 1], inputs, slopes)
    return gradient, slopes
