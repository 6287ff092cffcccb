"""How wrong one row is. Each loss also gives its slopes by the last layer's weighted sums."""

import math

from .activations import pull_back
from .inputs import Vector


def row_loss(loss: str, activation: str, sums: Vector, outputs: Vector, targets: Vector) -> float:
    if loss == "mse":
        return sum([(a - y) * (a - y) for a, y in zip(outputs, targets)]) / len(outputs)
    # Cross-entropy is -y log(output). It is taken from the sums, as an output can round to 0.
    if activation == "softmax":
        total = log_sum_exp(sums)
        return sum(y * (total - z) for z, y in zip(sums, targets))
    return sum(log_sum_exp([0.0, z]) - y * z for z, y in zip(sums, targets)) / len(outputs)


def row_slopes(
    loss: str, activation: str, sums: Vector, outputs: Vector, targets: Vector
) -> Vector:
    errors = [a - y for a, y in zip(outputs, targets)]
    if loss == "mse":
        return pull_back(activation, sums, outputs, [2.0 * e / len(errors) for e in errors])
    # The logarithm undoes the activation's exponential, and only the error is left.
    return errors if activation == "softmax" else [e / len(errors) for e in errors]


def log_sum_exp(values: Vector) -> float:
    largest = max(values)
    return largest + math.log(sum(math.exp(value - largest) for value in values))
