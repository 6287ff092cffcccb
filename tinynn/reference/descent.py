"""Learning in two ideas: measure the slope of the loss, then step downhill."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from ..errors import DivergenceError
from .inputs import Matrix, Vector


@dataclass
class History:
    """What a run went through. Every entry is kept, and none is judged."""

    unit: str = "iteration"
    iterations: list[int] = field(default_factory=list)
    loss: Vector = field(default_factory=list)
    parameters: Matrix = field(default_factory=list)
    gradients: Matrix = field(default_factory=list)

    def record(self, iteration: int, loss: float, rate: float) -> None:
        if not math.isfinite(loss):
            raise DivergenceError(
                f"the loss overflowed at {self.unit} {iteration} with rate={rate:g}. "
                "Try a smaller rate."
            )
        self.iterations.append(iteration)
        self.loss.append(loss)


def finite_differences(
    loss_at: Callable[[Vector], float],
    parameters: Vector,
    eps: float,
    method: str,
    trained: Iterable[int],
) -> tuple[float, Vector]:
    """The loss and its slopes: nudge each trained parameter by eps and see what the loss does."""
    loss = loss_at(parameters)
    slopes = [0.0] * len(parameters)
    for i in trained:
        nudged = parameters.copy()
        nudged[i] = parameters[i] + eps
        raised = loss_at(nudged)
        if method == "forward":
            slopes[i] = (raised - loss) / eps
        else:
            nudged[i] = parameters[i] - eps
            slopes[i] = (raised - loss_at(nudged)) / (2.0 * eps)
    return loss, slopes


def gradient_descent(
    measure: Callable[[Vector], tuple[float, Vector]],
    parameters: Vector,
    iterations: int,
    rate: float,
) -> History:
    """Take all the slopes, move each parameter against its own, and repeat.

    Entry i of the history is the state after i updates, so the last one is the result.
    """
    history = History()
    for iteration in range(iterations + 1):
        loss, slopes = measure(parameters)
        history.record(iteration, loss, rate)
        history.parameters.append(parameters)
        history.gradients.append(slopes)
        parameters = [value - rate * slope for value, slope in zip(parameters, slopes)]
    return history
