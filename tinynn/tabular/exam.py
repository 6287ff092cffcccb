"""Tells whether a student is as good as its teachers, on rows that it has not learned from."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..network import Network
from .practice import Floats, Rows
from .problem import Problem
from .recipe import NETWORKS
from .scores import differences

_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.005, 0.04  # of the held-out squared error
_NOTICEABLE = 0.004  # a squared difference, however noisy the targets or the teachers
_STANDARD_ERRORS = 1.5
_DISAGREEMENT = 0.08  # of the variance among the teachers; their mean's own is 0.1 or 0.2 of that


class Exam:
    """A student passes by giving the teachers' outputs or, on real rows, errors as small as theirs.

    Each target of a regression is judged alone, or a noisy one would excuse a loss on a precise
    one. `judged` and `outputs` are the problem's held-out rows, and what the teachers that had not
    seen them gave.
    """

    def __init__(
        self,
        problem: Problem,
        teachers: Sequence[Network],
        judged: NDArray[np.intp],
        outputs: Floats,
        made_up: Rows,
        inputs_of: Callable[[Floats], Floats],
    ) -> None:
        self._teachers, self._inputs_of, self._summed = teachers, inputs_of, bool(problem.classes)
        self._made_up = made_up._replace(inputs=inputs_of(made_up.inputs))
        self._real: tuple[Rows, NDArray[np.float64]] | None = None
        weights = None if problem.weights is None else problem.weights[judged]
        errors = _mean(self._squares(problem.targets[judged], outputs), weights)
        # A loss below the noise in a score, or in the teachers' mean, could not be told from none.
        tolerance = np.clip(len(problem.targets) ** -0.5, _LEAST_TOLERANCE, _MOST_TOLERANCE)
        in_teachers = _DISAGREEMENT * _mean(self._variances(made_up.inputs), made_up.weights)
        self._allowed = np.maximum(tolerance * errors, in_teachers).clip(1e-12, _NOTICEABLE)

    def add_real(self, rows: Problem, outputs: Floats) -> None:
        """Rows that the student will not see, with the outputs of the teachers that did not."""
        # One network in each team gave those. The mean of all would have been this much better.
        gain = (NETWORKS - 1) / len(self._teachers) * self._variances(rows.features)
        real = Rows(self._inputs_of(rows.features), rows.targets, rows.weights)
        self._real = real, self._squares(rows.targets, outputs) - gain

    def shortfall(self, student: Network) -> float:
        """How much worse the student may be than the teachers, as a multiple of what is allowed."""
        inputs, targets, weights = self._made_up
        shortfalls = (
            _mean(self._squares(targets, student.forward(inputs, 1)), weights) / self._allowed
        )
        if self._real:
            (inputs, targets, weights), theirs = self._real
            excess = self._squares(targets, student.forward(inputs, 1)) - theirs
            mean = _mean(excess, weights)
            rows = len(excess) if weights is None else weights.sum() ** 2 / (weights**2).sum()
            doubt = _STANDARD_ERRORS * np.sqrt(_mean((excess - mean) ** 2, weights) / rows)
            # Real errors have to show that it is no worse, not just that it is little worse.
            by_errors = np.maximum(1 + 2 * (mean + doubt) / self._allowed, 0)
            shortfalls = np.minimum(shortfalls, by_errors)
        return float(shortfalls.mean())

    def _squares(self, targets: NDArray[Any], outputs: Floats) -> NDArray[np.float64]:
        """(rows, targets), or (rows, 1) for classes."""
        squares = np.square(differences(targets, outputs))
        return squares.sum(axis=1, keepdims=True) if self._summed else squares

    def _variances(self, features: Floats) -> NDArray[np.float64]:
        outputs = [teacher.forward(features, 1) for teacher in self._teachers]
        mean = sum(outputs[1:], outputs[0]) / len(outputs)
        return np.asarray(sum(self._squares(mean, each) for each in outputs) / (len(outputs) - 1))


def _mean(values: NDArray[np.float64], weights: NDArray[Any] | None) -> NDArray[np.float64]:
    return np.asarray(np.average(values, axis=0, weights=weights))
