"""Ways to turn a gradient into the direction of a step, and the size of that step."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise

from .inputs import Vector
from .soap import Rotation


class Optimizer:
    """SGD, Adam or SOAP, with the running averages that it carries from one step to the next."""

    def __init__(self, name: str, sizes: Sequence[int]) -> None:
        self.name, self.steps = name, 0
        self.rotations = [Rotation(*layer) for layer in pairwise(sizes)]
        self.mean = self.square = [0.0] * sum(layer.count for layer in self.rotations)
        self.unfilled = (1.0, 1.0)  # how much of each average is still the 0 it started from

    def sgd(self, gradient: Vector, momentum: float) -> Vector:
        """Keep going the way we were, like a ball that rolls."""
        if momentum == 0:
            return gradient
        self.mean = [momentum * m + g for m, g in zip(self.mean, gradient)]
        return self.mean

    def adam(self, gradient: Vector, beta1: float, beta2: float) -> Vector:
        """Each parameter's average slope, in units of its own typical slope."""
        self.mean = [beta1 * m + (1 - beta1) * g for m, g in zip(self.mean, gradient)]
        self.square = [beta2 * s + (1 - beta2) * g * g for s, g in zip(self.square, gradient)]
        self.unfilled = (beta1 * self.unfilled[0], beta2 * self.unfilled[1])
        full1, full2 = 1 - self.unfilled[0], 1 - self.unfilled[1]
        return [m / full1 / (math.sqrt(s / full2) + 1e-8) for m, s in zip(self.mean, self.square)]

    def soap(self, gradient: Vector, beta1: float, beta2: float) -> Vector:
        """Adam in rotated coordinates. They are refreshed at steps 0, 1, 2, 4, ..., 32, 64, 96."""
        refresh = self.steps % 32 == 0 or self.steps.bit_count() == 1
        gradient = [g for layer, part in self._split(gradient) for g in layer.rotate(part)]
        if refresh or self.steps % 4 == 0:
            for layer, part in self._split(gradient):
                layer.sample(part)
        parts = self._split(self.adam(gradient, beta1, beta2))
        direction = [d for layer, part in parts for d in layer.rotate(part, back=True)]
        if refresh:
            self.mean = [m for layer, part in self._split(self.mean) for m in layer.refresh(part)]
        self.steps += 1
        return direction

    def _split(self, flat: Vector) -> list[tuple[Rotation, Vector]]:
        ends = accumulate(layer.count for layer in self.rotations)
        return [(layer, flat[end - layer.count : end]) for layer, end in zip(self.rotations, ends)]


def shrink(weight: float, step: float) -> float:
    """The L1 penalty's move: one step toward 0, and no further."""
    return weight - max(-step, min(step, weight))


def cosine(step: int, steps: int, warmup: float) -> float:
    """The share of the full rate to use: a straight climb to 1, then half a cosine down to 0."""
    climb = math.floor(warmup * steps)
    if step < climb:
        return (step + 1) / climb
    return (1 + math.cos(math.pi * (step - climb) / (steps - climb))) / 2
