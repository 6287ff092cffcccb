"""Histories, and neuron.py's finite differences for any list of parameters."""

import math
from collections.abc import Callable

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
    loss_at: Callable[[Vector], float], parameters: Vector, eps: float, method: str
) -> tuple[float, Vector]:
    """The loss and its slopes: nudge each parameter by eps and see what the loss does."""
    loss = loss_at(parameters)
    slopes = [0.0] * len(parameters)
    for i in range(len(parameters)):
        nudged = parameters.copy()
        nudged[i] = parameters[i] + eps
        raised = loss_at(nudged)
        if method == "forward":
            slopes[i] = (raised - loss) / eps
        else:
            nudged[i] = parameters[i] - eps
            slopes[i] = (raised - loss_at(nudged)) / (2.0 * eps)
    return loss, slopes
