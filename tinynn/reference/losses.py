"""How wrong one row is. Each loss also gives its slopes by the last layer's weighted sums."""

import math
from collections.abc import Callable

from .activations import pull_back
from .inputs import Vector

Result = tuple[float, Vector]


def mse(activation: str, sums: Vector, outputs: Vector, targets: Vector) -> Result:
    errors = [a - y for a, y in zip(outputs, targets)]
    slopes = pull_back(activation, sums, outputs, [2.0 * e for e in errors])
    return mean([e * e for e in errors], slopes)


def mae(activation: str, sums: Vector, outputs: Vector, targets: Vector) -> Result:
    errors = [a - y for a, y in zip(outputs, targets)]
    slopes = pull_back(activation, sums, outputs, [float((e > 0) - (e < 0)) for e in errors])
    return mean([abs(e) for e in errors], slopes)


def cross_entropy(activation: str, sums: Vector, outputs: Vector, targets: Vector) -> Result:
    """-y log(output). It is taken from the sums, as an output can round to 0."""
    # The logarithm undoes the activation's exponential, so the slope is just the error.
    errors = [a - y for a, y in zip(outputs, targets)]
    if activation == "softmax":
        total = log_sum_exp(sums)
        return sum(y * (total - z) for z, y in zip(sums, targets)), errors
    return mean([log_sum_exp([0.0, z]) - y * z for z, y in zip(sums, targets)], errors)


def poisson(activation: str, sums: Vector, outputs: Vector, targets: Vector) -> Result:
    """Half the Poisson deviance, for counts. The output z is the logarithm of their mean."""
    losses, slopes = [], []
    for z, y in zip(sums, targets):
        expected, slope = limited_exp(z, 30 + math.log(max(y, 1)))
        losses.append(expected - y - (y * (z - math.log(y)) if y else 0))
        slopes.append(slope - y)
    return mean(losses, slopes)


def log(activation: str, sums: Vector, outputs: Vector, targets: Vector) -> Result:
    """Half the gamma deviance, which depends only on the ratio of y to the mean, exp(z)."""
    losses, slopes = [], []
    for z, y in zip(sums, targets):
        ratio, slope = limited_exp(math.log(y) - z, 30)
        losses.append(ratio - 1 - (math.log(y) - z))
        slopes.append(1 - slope)
    return mean(losses, slopes)


LOSSES: dict[str, Callable[[str, Vector, Vector, Vector], Result]] = {
    loss.__name__: loss for loss in (mse, mae, cross_entropy, poisson, log)
}
# The last activations that suit a loss, where not all do.
OUTPUTS = {"cross_entropy": ["sigmoid", "softmax"], "poisson": ["identity"], "log": ["identity"]}


def mean(losses: Vector, slopes: Vector) -> Result:
    """The mean of the outputs' losses, and its slopes."""
    return sum(losses) / len(losses), [slope / len(losses) for slope in slopes]


def limited_exp(z: float, limit: float) -> tuple[float, float]:
    """exp(z) and its slope. Past the limit it goes on in a straight line, not to overflow."""
    slope = math.exp(min(z, limit))
    return slope * (1 + max(z - limit, 0)), slope


def log_sum_exp(values: Vector) -> float:
    largest = max(values)
    return largest + math.log(sum(math.exp(value - largest) for value in values))
