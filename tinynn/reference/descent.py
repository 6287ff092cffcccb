"""Histories, and neuron.py's finite differences and gradient descent for any list of parameters."""

import math
from collections.abc import Callable, Iterable

from ..errors import DivergenceError
from ..history import History
from .inputs import Vector


def new_history(unit: str) -> History:
    return History([], [], unit, status="not judged", parameters=[], gradients=[])


def record(history: History, done: int, loss: float, rate: float) -> None:
    if not math.isfinite(loss):
        raise DivergenceError(
            f"The loss overflowed at {history.unit} {done} with rate={rate:g}. Try a smaller rate."
        )
    history.iterations.append(done)
    history.loss.append(loss)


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
    history = new_history("iteration")
    for iteration in range(iterations + 1):
        loss, slopes = measure(parameters)
        record(history, iteration, loss, rate)
        history.parameters.append(parameters)
        history.gradients.append(slopes)
        parameters = [value - rate * slope for value, slope in zip(parameters, slopes)]
    history.steps = iterations
    return history
