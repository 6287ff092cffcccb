"""A model's outputs beside the targets, and the scores that they give."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...arrays import Array, Floats, Rows
from ..data.problem import HeldOut, Problem
from ..selection import RowLosses, clearly_lower
from ..tasks.task import Task

_BEYOND_DOUBT = 0.1  # of a constant's loss
_TINY = 1e-12


@dataclass(frozen=True)
class Evaluation:
    """Of rows that the model has not learned from."""

    task: Task
    targets: Array
    outputs: Array
    constant: Array  # the outputs of a model that ignores its inputs; one row will do
    weights: Floats
    units: Rows  # rows of one unit are not independent evidence
    last_values: Array | None = None  # in a panel, the outputs that repeat each series' last value
    # If the rows are one slice of a table, the targets of all of it, whose variance R² is of.
    population: Array | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "constant", np.broadcast_to(self.constant, self.outputs.shape))

    @classmethod
    def of(cls, problem: Problem, learning: Rows, held_out: HeldOut) -> Evaluation:
        """The constant is learned from the same `learning` rows as the model."""
        task, rows = problem.task, held_out.rows
        constant = task.constant(problem.targets[learning], problem.weights[learning])
        outputs = held_out.outputs.astype(np.float64)
        weights, units = problem.weights[rows], problem.split.units[rows]
        return cls(task, problem.targets[rows], outputs, constant, weights, units)

    @property
    def baseline(self) -> Array:
        """The outputs that the model's are set beside."""
        return self.constant if self.last_values is None else self.last_values

    def with_rows(self, targets: Array, outputs: Array, weights: Floats) -> Evaluation:
        """Return the evaluation with more rows, each a unit of its own."""
        new_units = self.units.max() + 1 + np.arange(len(targets))
        last_values = self.last_values
        if last_values is not None:
            last_values = np.concatenate([last_values, np.resize(self.constant, outputs.shape)])
        return Evaluation(
            self.task,
            np.concatenate([self.targets, targets]),
            np.concatenate([self.outputs, outputs]),
            self.constant[0],
            np.concatenate([self.weights, weights]),
            np.concatenate([self.units, new_units]),
            last_values,
            self.population,
        )

    def score(self, outputs: Array) -> tuple[float, float]:
        """Return the score of the model's or the constant's outputs, and its standard error."""
        values = self.task.row_scores(self.targets, outputs, self.weights)
        if self.population is not None:
            squares = np.square(self.task.expected(outputs) - self.targets)
            values = 1 - (squares / (self.population.var(axis=0) + _TINY)).mean(axis=1)
        scores = self._by_row(values)
        return scores.mean(), scores.standard_error()

    def metrics(self, outputs: Array) -> dict[str, float]:
        return self.task.metrics(self.targets, outputs, self.weights)

    def beats_constant(self, validated: bool = True) -> bool:
        """Return whether the model's loss is clearly lower. On training rows, lower will do."""
        model = self._by_row(self.task.errors(self.targets, self.outputs))
        constant = self._by_row(self.task.errors(self.targets, self.constant))
        # The constant's loss may differ so much among a few units that no gain would be clear.
        if model.mean() < _BEYOND_DOUBT * constant.mean():
            return True
        # Early stopping and selection have flattered the model, so it must win by twice the usual.
        return clearly_lower(model, constant, standard_errors=2 if validated else 0)

    def against_last_value(self) -> tuple[float, bool]:
        """Return the model's error over the last value's, and whether it is clearly lower.

        The error is the RMSE, or for classes the share of mistakes.
        """
        model, last = (
            self._by_row(1 - self.task.row_scores(self.targets, outputs, self.weights))
            for outputs in (self.outputs, self.baseline)
        )
        ratio = (model.mean() + _TINY) / (last.mean() + _TINY)
        has_classes = self.targets.ndim == 1
        return ratio if has_classes else math.sqrt(ratio), clearly_lower(model, last)

    def _by_row(self, values: Floats) -> RowLosses:
        return RowLosses(values, self.weights, self.units)
