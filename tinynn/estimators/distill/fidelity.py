"""Tells whether a student gives its teachers' outputs, on rows that it has not learned from.

Its error on real rows would be no test, even on rows kept from it: the teachers have trained on
those, and pass on what they overfitted.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...network import Network
from ..problem import Problem, Solution
from ..tasks.classification import Classification
from .augmentation import Examples, Floats

_LEAST_TOLERANCE, _MOST_TOLERANCE = 0.01, 0.04  # of the held-out squared error
_NOTICEABLE = 0.004  # a squared difference, however noisy the targets or the teachers
_DISAGREEMENT = 0.08  # of the variance among the teachers; their mean's own is 0.1 or 0.2 of that


class Fidelity:
    """Each target of a regression is judged alone, or an easy one would excuse another."""

    def __init__(
        self,
        problem: Problem,
        ensemble: Solution,
        made_up: Examples,
        inputs_of: Callable[[Floats], Floats],
    ) -> None:
        teachers, (judged, outputs) = ensemble.networks, ensemble.held_out
        self._task = problem.task
        self._rows = made_up._replace(inputs=inputs_of(made_up.inputs))
        errors = self._mean_squares(problem.targets[judged], outputs, problem.weights_of(judged))
        variances = sum(self._gaps(teacher.forward(made_up.inputs, 1)) for teacher in teachers)
        # A loss below the noise in a score, or in the teachers' mean, could not be told from none.
        in_score = np.clip(len(problem.targets) ** -0.5, _LEAST_TOLERANCE, _MOST_TOLERANCE) * errors
        in_teachers = _DISAGREEMENT * variances / (len(teachers) - 1)
        self._allowed = np.maximum(in_score, in_teachers).clip(1e-12, _NOTICEABLE)

    def shortfall(self, student: Network) -> float:
        """How far the student is from the teachers, as a multiple of what is allowed."""
        return float((self._gaps(student.forward(self._rows.inputs, 1)) / self._allowed).max())

    def _gaps(self, outputs: Floats) -> NDArray[np.float64]:
        return self._mean_squares(self._rows.targets, outputs, self._rows.weights)

    def _mean_squares(
        self, targets: NDArray[Any], outputs: Floats, weights: NDArray[np.float64] | None
    ) -> NDArray[np.float64]:
        """One for each target, or one for all the classes."""
        means = np.average(self._task.residuals(targets, outputs) ** 2, axis=0, weights=weights)
        summed = isinstance(self._task, Classification)
        return np.asarray(means.sum(keepdims=True) if summed else means)
