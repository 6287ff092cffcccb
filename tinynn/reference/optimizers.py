"""Ways to turn a gradient into the direction of a step, and the size of that step."""

import math

from .inputs import Vector


class Optimizer:
    """SGD or Adam, with the running averages that it carries from one step to the next."""

    def __init__(self, name: str, parameters: int) -> None:
        self.name = name
        self.steps = 0
        self.mean = [0.0] * parameters
        self.square = [0.0] * parameters

    def sgd(self, gradient: Vector, momentum: float) -> Vector:
        """Keep going the way we were, like a ball that rolls."""
        self.mean = [momentum * m + g for m, g in zip(self.mean, gradient)]
        return self.mean

    def adam(self, gradient: Vector, beta1: float, beta2: float) -> Vector:
        """Each parameter's average slope, in units of its own typical slope."""
        self.steps += 1
        self.mean = [beta1 * m + (1 - beta1) * g for m, g in zip(self.mean, gradient)]
        self.square = [beta2 * s + (1 - beta2) * g * g for s, g in zip(self.square, gradient)]
        # The averages start at 0, so early on they fall short by these factors.
        short1, short2 = 1 - beta1**self.steps, 1 - beta2**self.steps
        return [m / short1 / (math.sqrt(s / short2) + 1e-8) for m, s in zip(self.mean, self.square)]


def cosine(step: int, steps: int, warmup: float) -> float:
    """The share of the full rate to use: a straight climb to 1, then half a cosine down to 0."""
    climb = math.floor(warmup * steps)
    if step < climb:
        return (step + 1) / climb
    return (1 + math.cos(math.pi * (step - climb) / (steps - climb))) / 2
