"""An honest account of a fit: its score beside a constant's, and why it stopped."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Array, Floats, Rows
from ..history import History
from .problem import HeldOut, Problem
from .tasks.task import Task

METRICS = {"log_loss": "log loss", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}
_STANDARD_ERRORS = 1.0  # by which a model must beat the constant, since stopping flatters it


@dataclass(frozen=True)
class Evaluation:
    """A model's outputs beside the targets, on rows that it has not learned from."""

    task: Task
    targets: Array
    outputs: Array
    constant: Array  # outputs too, which may be given as one row
    weights: Floats
    units: Rows  # rows of one unit are not independent evidence

    def __post_init__(self) -> None:
        object.__setattr__(self, "constant", np.broadcast_to(self.constant, self.outputs.shape))

    @classmethod
    def of(cls, problem: Problem, held_out: HeldOut) -> Evaluation:
        """A row that several networks held out gets their mean."""
        rows, places, counts = np.unique(held_out.rows, return_inverse=True, return_counts=True)
        sums = np.column_stack([np.bincount(places, each) for each in held_out.outputs.T])
        outputs = sums / counts[:, None]
        learning = problem.split.learning
        constant = problem.task.constant(problem.targets[learning], problem.weights[learning])
        weights, units = problem.weights[rows], problem.split.units[rows]
        return cls(problem.task, problem.targets[rows], outputs, constant, weights, units)

    def score(self, outputs: Array) -> tuple[float, float]:
        """The reported score of the model's or the constant's outputs, and its standard error."""
        return self._mean(self.task.row_scores(self.targets, outputs, self.weights))

    def metrics(self, outputs: Array) -> dict[str, float]:
        return self.task.metrics(self.targets, outputs, self.weights)

    def beats_constant(self, standard_errors: float = _STANDARD_ERRORS) -> bool:
        constant_errors = self.task.errors(self.targets, self.constant)
        gain, doubt = self._mean(constant_errors - self.task.errors(self.targets, self.outputs))
        return gain > max(standard_errors * doubt, 0.002 * self._mean(constant_errors)[0])

    def _mean(self, values: Floats) -> tuple[float, float]:
        """With its standard error. A few units can agree by luck, so the rows' own is a floor."""
        mean = float(np.average(values, weights=self.weights))
        units = np.count_nonzero(np.bincount(self.units))
        pulls = self.weights * (values - mean) / self.weights.sum()
        between = np.square(np.bincount(self.units, pulls)).sum() * units / max(units - 1, 1)
        return mean, math.sqrt(max(between, np.square(pulls).sum()))


@dataclass(frozen=True)
class Result:
    rows: int
    validation_score: float | None  # None if no rows were held out
    validation_spread: float | None
    validation_metrics: dict[str, float]
    scope: str  # a sentence on the rows that the score speaks for
    baseline_score: float
    beats_constant: bool
    stop_reason: str
    histories: list[History]
    set_aside: tuple[int, ...] = ()  # rows whose target could not be real

    def describe(self, score_name: str) -> list[str]:
        """The scores, the rows that they speak for and the verdict, as lines of text."""
        lines, spread = [], self.validation_spread
        if self.validation_score is not None:
            score = f"{self.validation_score:.4f}" + ("" if spread is None else f" ± {spread:.4f}")
            lines += [
                f"Validation {score_name} {score}; a constant scores {self.baseline_score:.4f}."
            ]
        if metrics := self.validation_metrics.items():
            lines += [f"Also {', '.join(f'{METRICS.get(k, k)} {x:.4f}' for k, x in metrics)}."]
        verdict = [] if self.beats_constant else ["The model is no better than a constant."]
        return [*lines, self.scope, *verdict]

    def to_dict(self) -> dict[str, Any]:
        return {
            **vars(self),
            "validation_metrics": dict(self.validation_metrics),
            "set_aside": list(self.set_aside),
            "histories": [dict(vars(history)) for history in self.histories],
        }

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Result:
        score, spread = data["validation_score"], data["validation_spread"]
        return cls(
            int(data["rows"]),
            None if score is None else float(score),
            None if spread is None else float(spread),
            {str(name): float(value) for name, value in dict(data["validation_metrics"]).items()},
            str(data["scope"]),
            float(data["baseline_score"]),
            bool(data["beats_constant"]),
            str(data["stop_reason"]),
            list(map(_history_from_dict, data["histories"])),
            tuple(map(int, data["set_aside"])),
        )


def _history_from_dict(data: dict[str, Any]) -> History:
    loss, iterations = np.array(data["loss"], np.float64), np.array(data["iterations"], np.int64)
    history = History(loss, iterations, str(data["unit"]), str(data["status"]))
    if data["validation_loss"] is not None:
        history.validation_loss = np.array(data["validation_loss"], np.float64).reshape(loss.shape)
    if loss.ndim != 1 or not len(loss) or loss.shape != iterations.shape:
        raise ValueError("a training history is malformed.")
    history.best = None if data["best"] is None else int(data["best"])
    history.steps = int(data["steps"])
    return history
