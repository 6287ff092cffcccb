"""What a neuron does to its weighted sum z, and the slope of that."""

import math
from collections.abc import Callable

from .inputs import one_of

Activation = str | Callable[[float], float]  # a name, or your own function


def identity(z: float) -> float:
    return z


def step(z: float) -> float:
    return 1.0 if z >= 0.0 else 0.0


def sigmoid(z: float) -> float:
    try:
        return 1.0 / (1.0 + math.exp(-z))
    except OverflowError:  # z is below -709
        return 0.0


def relu(z: float) -> float:
    return z if z > 0.0 else 0.0


def silu(z: float) -> float:
    return z * sigmoid(z)


def softmax(sums: list[float]) -> list[float]:
    """A whole layer's sums as shares that add up to 1."""
    largest = max(sums)  # taking it off changes no share, and exp cannot overflow
    powers = [math.exp(z - largest) for z in sums]
    total = sum(powers)
    return [power / total for power in powers]


ACTIVATIONS: dict[str, Callable[[float], float]] = {
    "identity": identity,
    "step": step,
    "sigmoid": sigmoid,
    "tanh": math.tanh,
    "relu": relu,
    "silu": silu,
}

# Each slope is given the sum z and the output a, and uses whichever is handier.
SLOPES: dict[str, Callable[[float, float], float]] = {
    "identity": lambda z, a: 1.0,
    "step": lambda z, a: 0.0,
    "sigmoid": lambda z, a: a * (1.0 - a),
    "tanh": lambda z, a: 1.0 - a * a,
    "relu": lambda z, a: 1.0 if z > 0.0 else 0.0,
    "silu": lambda z, a: a + sigmoid(z) * (1.0 - a),
}


def function_of(activation: Activation) -> Callable[[float], float]:
    if callable(activation):
        return activation
    return ACTIVATIONS[one_of("activation", activation, ACTIVATIONS)]


def name_of(function: Callable[[float], float]) -> Activation:
    """The function's name among the activations or, if it has none, the function."""
    return next((name for name, known in ACTIVATIONS.items() if known is function), function)


def slope_of(activation: Activation) -> Callable[[float, float], float]:
    if callable(activation):  # there is no formula, so nudge the sum both ways
        return lambda z, a: (activation(z + 1e-6) - activation(z - 1e-6)) / 2e-6
    return SLOPES[activation]


def activate(activation: Activation, sums: list[float]) -> list[float]:
    """A layer's outputs."""
    return softmax(sums) if activation == "softmax" else list(map(function_of(activation), sums))


def pull_back(
    activation: Activation, sums: list[float], outputs: list[float], slopes: list[float]
) -> list[float]:
    """The chain rule: turn slopes by a layer's outputs into slopes by its sums."""
    if activation == "softmax":  # every output depends on every sum
        shared = sum(slope * a for slope, a in zip(slopes, outputs))
        return [a * (slope - shared) for slope, a in zip(slopes, outputs)]
    return [slope * own for slope, own in zip(slopes, map(slope_of(activation), sums, outputs))]
